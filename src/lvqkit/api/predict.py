"""A saved model for new rows: `predict`, `lvqkit predict`, and the calculator of `lvqkit export`."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lvqkit._base.errors import InputError, refusals_in
from lvqkit._base.notes import Note, counted
from lvqkit._base.options import Options, declared, flags_of, option
from lvqkit._base.wording import PYTHON
from lvqkit.api.caller import Caller, Running, files_among, split_running
from lvqkit.persistence.folders import check_file, check_unedited
from lvqkit.persistence.output import csv_bytes
from lvqkit.persistence.writer import write_files
from lvqkit.tables.options import Reading

if TYPE_CHECKING:
    from lvqkit.deployment.prediction import Prediction
    from lvqkit.persistence.predictor import Predictor

Library = Literal["pandas", "polars"]
_PREDICTIONS = b",far_from_prototypes,imputed_cells"  # the part of the header that marks a file as ours


@dataclass(frozen=True, kw_only=True)
class Asking(Options):
    """The options for what the predictions hold."""

    title = "The predictions"

    target: str | None = option(
        None,
        "The column of true classes to score against. By default the one that the model learned, if it is there.",
        label="Outcome",
    )
    id: tuple[str, ...] = option(
        (), "A column to copy to the output. By default those that look like identifiers.", label="Identifier"
    )
    min_confidence: float = option(
        0.0, "Leave the prediction empty where the largest probability is below this.", label="Least confidence"
    )
    explain: bool = option(False, "Add the winning and the rival prototype, and each feature's contribution.")
    same_units: tuple[str, ...] = option(
        (), "A column, or all, that is in the training table's unit although its values are far larger or smaller."
    )


PREDICT_OPTIONS = [*flags_of(Asking, Reading), declared(Running)["force"]]


def predict(
    model: Any,
    data: Any,
    *,
    min_confidence: float = 0.0,
    explain: bool = False,
    same_units: str | Iterable[str] = (),
    **reading: Any,
) -> Any:
    """Predict new rows as `lvqkit predict` does. A row that the model cannot judge gets no call, and the reason.

    Parameters
    ----------
    model : path, Study, or fitted classifier or selector
    data : data frame or path
        It needs only the columns that the model uses, by name and in any order.
    min_confidence : float, default=0
        Leave the prediction missing where its probability is below this.
    explain : bool, default=False
        Add the winning and the rival prototype, and each feature's contribution.
    same_units : str or list of str
        Columns, or "all", whose values are in the training table's units although they are far larger or smaller.
    **reading
        The keywords of `read_table` for how a file is written, such as `sheet`.

    Returns
    -------
    data frame
        Of pandas, with its index, if `data` was; and else of polars.

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True)
    >>> model = lvqkit.GMLVQ().fit(flowers.data, flowers.target)
    >>> lvqkit.predict(model, flowers.frame.iloc[::60, ::-1])["prediction"].tolist()
    [0, 1, 2]
    """
    asking = Asking(min_confidence=min_confidence, explain=explain, same_units=same_units)  # type: ignore[arg-type]
    return predictions(model, data, asking, "polars", Reading(**reading))


def predictions(model: Any, data: Any, asking: Asking, library: Library, reading: Reading) -> Any:
    """The predictions as a data frame of the data's own library or, for a path, of `library`."""
    import narwhals as nw

    from lvqkit.deployment.opening import open_model
    from lvqkit.deployment.prediction import predict_rows
    from lvqkit.tables.new_rows import read_new_rows

    with refusals_in(PYTHON):
        predictor, _ = open_model(model)
        rows = read_new_rows(data, predictor.schema, reading)
        result = predict_rows(predictor, rows, asking.min_confidence, asking.explain, asking.same_units)
    for message in result.messages:
        if message.is_warning:
            warnings.warn(PYTHON.sentence(message), stacklevel=3)
    frame = nw.from_dict(result.columns, backend=library_of(data) or library).to_native()
    has_index = library_of(data) == "pandas" and len(frame) == len(data)
    return frame.set_axis(data.index) if has_index else frame


def library_of(data: object) -> Library | None:
    """The library of a data frame; None for a path."""
    if hasattr(data, "iloc"):
        return "pandas"
    return "polars" if hasattr(data, "columns") else None


def run_prediction(model: Path, given: dict[str, Any], out: Path, caller: Caller) -> dict[str, Any]:
    """Write the predictions, and return their summary."""
    from lvqkit.deployment.opening import open_model

    with refusals_in(caller.wording):
        running, options = split_running(given)
        reading = Reading(**{name: options[name] for name in declared(Reading) if name in options})
        if out.is_dir() or out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".tsv"):
            raise InputError(
                Note("not_csv", "{@out} must name a CSV file, such as predictions.csv, not {out}.", out=out)
            )
        predictor, model_files = open_model(model)
        check_file(
            out, _PREDICTIONS, [*model_files, *files_among(given["data"], *reading.other_sources)], running.force
        )
        result, identifiers = predicted(predictor, options)
        check_unedited(out, [*result.columns, *identifiers, *predictor.schema.identifiers])
    write_files(out.parent, {out.name: csv_bytes(result.columns)})
    caller.say(result.messages)
    return result.summary | {"notes": [caller.wording.line(message) for message in result.messages]}


def predicted(predictor: "Predictor", options: dict[str, Any]) -> tuple["Prediction", list[str]]:
    """The predictions for the options of the command, and the names of the columns that identify their rows."""
    from lvqkit.deployment.prediction import predict_rows
    from lvqkit.tables.new_rows import read_new_rows

    asking = Asking(**{name: options[name] for name in declared(Asking) if name in options})
    reading = Reading(**{name: options[name] for name in declared(Reading) if name in options})
    rows = read_new_rows(options["data"], predictor.schema, reading, asking.target, asking.id)
    result = predict_rows(predictor, rows, asking.min_confidence, asking.explain, asking.same_units)
    return result, list(rows.identifiers)


def prediction_lines(summary: dict[str, Any]) -> list[str]:
    """The summary of some predictions in words."""
    counts = ", ".join(_count_of(str(label), count) for label, count in summary["predicted"].items())
    undecided = f"; {summary['undecided']} undecided" if summary["undecided"] else ""
    lines = [f"{counted(summary['n_samples'], 'row')}: {counts}{undecided}", *summary["meaning"]]
    score = summary["score"]
    if score:
        text = "Against the labels of {n_scored} rows: accuracy {accuracy:.3f}, balanced {balanced_accuracy:.3f}"
        lines += [text.format(**score), "If the model learned from these rows, that is too optimistic."]
    return lines


def _count_of(label: str, count: int) -> str:
    """A count and its label, which is set apart if it is a number too."""
    return f"{count} of class {label}" if label[:1].isdigit() else f"{count} {label}"


def run_export(model: Path, out: Path, force: bool, caller: Caller) -> None:
    """Write a model as a calculator, and say what to mind before it is passed on."""
    from lvqkit.core.reference import few_rows_held
    from lvqkit.deployment.opening import open_model
    from lvqkit.report.calculator import MARK, calculator_page, is_useless

    with refusals_in(caller.wording):
        if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
            raise InputError(Note("not_html", "{@out} must name a page, such as calculator.html, not {out}.", out=out))
        predictor, model_files = open_model(model)
        check_file(out, MARK, model_files, force)
        write_files(out.parent, {out.name: calculator_page(predictor)})
    if is_useless(predictor):
        text = "On held-out rows this model was not clearly better than chance. The page says so."
        caller.say([Note("chance", text, warning=True)])
    if predictor.provenance is not None:
        caller.say(few_rows_held(sum(predictor.provenance.classes.values())))
