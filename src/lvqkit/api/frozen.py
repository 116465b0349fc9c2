"""What is done with a finished model: `validate`, and the calculator."""

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lvqkit._base.checks import check_count, check_share
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, refusals_in
from lvqkit._base.options import Diagnosing, Running
from lvqkit._base.reading import Columns, Design, Reading
from lvqkit.api.request import Caller, Request
from lvqkit.persistence.folders import HELD_OUT, MODEL, REPORT, RESULT, check_file, check_folder
from lvqkit.persistence.writer import recover, write_files

if TYPE_CHECKING:
    from lvqkit.api.validation import Validation
    from lvqkit.persistence.predictor import Predictor


def validate(
    model: Any,
    data: Any,
    *,
    target: str | int | None = None,
    groups: str | None = None,
    positive: str | None = None,
    prevalence: float | None = None,
    where: str | Iterable[str] | Mapping[str, Any] = (),
    merge: str | Iterable[str] | Mapping[Any, Any] = (),
    classes: Iterable[Any] = (),
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    seed: int = 0,
    **reading: Any,
) -> "Validation":
    """Score a finished model on another cohort, with nothing refitted, as `lvqkit validate` does.

    Parameters
    ----------
    model : path, Study or fitted classifier
        A path is a model file or a result folder.
    data : path, or pandas or polars data frame
        It needs the model's columns, by name, and the true classes.
    target, groups : column, optional
        By default the columns that the model was trained with.
    positive : str, optional
        By default the model's positive class.
    prevalence : float, optional
        For the predictive values. By default the model's, if it has one.
    where, merge, classes
        As in `analyze`. The model's own merges apply by themselves.
    out : path, optional
        A folder to save the result in.
    force : bool, default=False
    seed : int, default=0
        For the intervals.
    **reading
        The keywords of `read_table` for how a file is written, such as `sheet`.

    Returns
    -------
    Validation

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).frame
    >>> study = lvqkit.analyze(flowers[::2], "target", select=False, jobs=1)
    >>> lvqkit.validate(study, flowers[1::2]).to_dict()["score"]["auc"] > 0.95
    True
    """
    for name in reading.keys() - {one.name for one in fields(Reading)}:
        raise TypeError(f"validate() has no keyword {name!r}.")
    given: dict[str, Any] = {"where": where, "merge": merge, "classes": classes}
    request = Request(
        data,
        target,
        None if out is None else Path(out),
        running=Running(seed, jobs=1, force=force),
        columns=Columns(groups),
        reading=Reading(**reading),
        design=Design(**given),
        diagnosing=Diagnosing(positive, prevalence=prevalence),
    )
    result = run_validation(model, request, Caller("lvqkit.validate(model, data)"))
    for warning in result.to_dict()["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return result


def run_validation(model: Any, request: Request, caller: Caller) -> "Validation":
    from lvqkit.api.validation import Validation
    from lvqkit.deployment.cohort import validated
    from lvqkit.report.page import Run
    from lvqkit.tables.new_rows import read_new_rows

    asked, running = request.diagnosing, request.running
    with refusals_in(caller.wording):
        predictor, read = open_model(model)
        if asked.prevalence is not None:
            check_share("prevalence", asked.prevalence)
        if request.out is not None:
            check_folder(request.out, [RESULT, REPORT, HELD_OUT], [*read, *request.inputs], running.force)
        chosen = request.design, request.columns.groups
        rows = read_new_rows(request.data, predictor.schema, request.reading, request.target, (), *chosen)
        cohort = validated(predictor, rows, asked.positive, asked.prevalence, check_count("seed", running.seed, 0))
    run = Run(request.source, request.sha256(rows.X), caller.command, caller.wording, 1)
    result = Validation(cohort, run, [*read, *request.inputs])
    if request.out is not None:
        result.save(request.out, force=running.force)
    return result


def export_model(model: Path, out: Path, force: bool, caller: Caller) -> None:
    from lvqkit.report.calculator import MARK, calculator_page

    with refusals_in(caller.wording):
        if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
            raise InputError(Note("not_html", "{@out} must name a page, such as calculator.html, not {out}.", out=out))
        predictor, read = open_model(model)
        check_file(out, MARK, read, force)
        write_files(out.parent, {out.name: calculator_page(predictor)})


def open_model(model: Any) -> tuple["Predictor", list[Path]]:
    """Also gives the file that was read, if any."""
    from lvqkit.persistence.predictor import Predictor

    if isinstance(model, str | os.PathLike):
        path = Path(model) / MODEL if Path(model).is_dir() else Path(model)
        if not path.exists():
            recover(path.parent)
        return Predictor.read(path), [path]
    from lvqkit.api.study import Study
    from lvqkit.persistence.model_file import predictor_in

    fitted = model.model if isinstance(model, Study) else model
    if fitted is None or (predictor := predictor_in(fitted)) is None:
        raise InputError("No feature was selected, so there is no model.")
    return predictor, []
