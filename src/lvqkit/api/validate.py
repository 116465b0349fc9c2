"""`validate` and `recalibrate`, in Python and as commands: a finished model on another cohort."""

import hashlib
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lvqkit._base.errors import refusals_in, refuse_if_open
from lvqkit._base.keywords import check_keywords, with_keywords
from lvqkit._base.notes import Message
from lvqkit._base.options import Declaration, declared, flags_of
from lvqkit._base.paths import expanded
from lvqkit.api.caller import Caller, Command, Running, files_among, split_running, title_of
from lvqkit.api.predict import library_of
from lvqkit.persistence.folders import HELD_OUT, MODEL, REPORT, RESULT, check_folder
from lvqkit.plan.options import Plan
from lvqkit.report.run import RunRecord
from lvqkit.tables.options import Reading

if TYPE_CHECKING:
    from lvqkit.api.results import Recalibration, Validation
    from lvqkit.deployment.cohort import Cohort
    from lvqkit.persistence.predictor import Predictor

_HELP = {
    "target": "The column of the true outcome. By default the one that the model learned.",
    "time": "For a prognosis: the column of the follow-up times. By default the model's.",
    "horizon": "For a prognosis: the time by which risks are judged. By default the model's.",
    "censored": declared(Plan)["censored"].help,
    "groups": "The column of subjects, by default the model's. If it is named, those that trained it are left out.",
    "independent_rows": "The subjects are other people, although they have the names of training subjects.",
    "where": "Keep the rows with COLUMN=VALUE.",
    "merge": "CLASS=LABEL counts a label as one of the model's classes.",
    "classes": "Score only these classes.",
    "subgroup": declared(Plan)["subgroup"].help,
    "positive": "The class that sensitivity is about, or the status that is the event. By default the model's.",
    "prevalence": "The positive class's share in the population, for predictive values.",
    "seed": "For the intervals.",
}
VALIDATE_OPTIONS = [
    *(replace(declared(Plan)[name], help=text, group="The cohort") for name, text in _HELP.items()),
    *flags_of(Reading),
    declared(Running)["force"],
]
_GROUP = "The new probabilities and cut-off"
_RECALIBRATE_HELP = {
    "prevalence": "The positive class's share among the site's patients. By default its share of the cohort.",
    "sensitivity": "Choose the cut-off for this sensitivity. By default the model's own aim holds.",
    "specificity": "Or for this specificity.",
}
RECALIBRATE_OPTIONS = [
    *(replace(declared(Plan)[name], help=text, group=_GROUP) for name, text in _RECALIBRATE_HELP.items()),
    Declaration(
        "balanced", bool, False, _GROUP, "Or so that sensitivity and specificity count alike.", "Balanced cut-off"
    ),
    *(option for option in VALIDATE_OPTIONS if option.name not in _RECALIBRATE_HELP),
]


def validate(
    model: Any,
    data: Any,
    *,
    target: str | int | None = None,
    groups: str | None = None,
    independent_rows: bool = False,
    positive: str | None = None,
    prevalence: float | None = None,
    time: str | int | None = None,
    horizon: float | None = None,
    censored: str | Iterable[str] = (),
    where: str | Iterable[str] | Mapping[str, Any] = (),
    merge: str | Iterable[str] | Mapping[Any, Any] = (),
    classes: Iterable[Any] = (),
    subgroup: str | Iterable[str] = (),
    against: Any = None,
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
        It needs the model's columns, by name, and the true outcome.
    target, groups : column, optional
        By default those that the model was trained with. Naming the `groups` leaves out the subjects that trained it.
    independent_rows : bool, default=False
        The cohort's subjects are other people, although they have the names of training subjects.
    positive : str, optional
        By default the model's positive class.
    prevalence : float, optional
        For the predictive values. By default the model's, if it has one.
    time, horizon, censored
        For a prognosis, as in `analyze`. By default the model's.
    where, merge, classes
        As in `analyze`. The model's own merges apply by themselves.
    subgroup : str or list of str
        As in `analyze`.
    against : path, Study or fitted classifier, optional
        Another model, to be compared with this one on the same rows.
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
    for name in reading.keys() - declared(Reading).keys():
        raise TypeError(f"validate() has no keyword {name!r}.")
    given = {"data": data, "target": target, "groups": groups, "where": where, "merge": merge, "classes": classes}
    given |= {
        "independent_rows": independent_rows,
        "positive": positive,
        "prevalence": prevalence,
        "time": time,
        "horizon": horizon,
        "censored": censored,
        "subgroup": subgroup,
        "seed": seed,
        "force": force,
    }
    caller = Caller(Command(lambda arguments, options: "lvqkit.validate(model, data)"))
    result = run_validation(model, given | reading, None if out is None else expanded(out), caller, against)
    for warning in result.to_dict()["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return result


def run_validation(
    model: Any, given: dict[str, Any], out: Path | None, caller: Caller, against: Any = None
) -> "Validation":
    """Score a model on a cohort, perhaps against another, and save the result if there is a folder for it."""
    from lvqkit.api.results import Validation
    from lvqkit.deployment.opening import open_model

    with refusals_in(caller.wording):
        running, options = split_running(given)
        asked = Plan(**options)
        predictor, model_files = open_model(model)
        rival = None
        if against is not None:
            rival, rival_files = open_model(against)
            model_files += rival_files
        cohort, run = _scored_cohort(predictor, model_files, asked, out, [HELD_OUT], running, caller, rival)
        result = Validation(cohort, run, library_of(asked.data) or "polars")
        if out is not None:
            result.save(out, force=running.force)
    return result


def _scored_cohort(
    predictor: "Predictor",
    model_files: list[Path],
    asked: Plan,
    out: Path | None,
    files: list[str],
    running: Running,
    caller: Caller,
    rival: "Predictor | None" = None,
) -> tuple["Cohort", RunRecord]:
    """Read a cohort as each model would, refuse if a question is open, and score the models on it.

    `files` are those that will be written to `out`, beside the result and the report.
    """
    from lvqkit.deployment.cohort import check_comparable, compared, open_questions, validated
    from lvqkit.study.tasks import task_of_model
    from lvqkit.tables.digest import sha256_of
    from lvqkit.tables.new_rows import read_new_rows

    inputs = [*model_files, *files_among(asked.data, *asked.other_sources)]
    if out is not None:
        check_folder(out, [RESULT, REPORT, *files], inputs, running.force)
    task = task_of_model(predictor, asked)
    models = [(predictor, task.plan)]
    if rival is not None:
        check_comparable(predictor, rival)
        models.append((rival, task.rival_plan(predictor)))
    schemas = [model.schema for model, _ in models]
    tables = [
        read_new_rows(plan.data, model.schema, plan, plan.target, cohort=plan, rivals=schemas) for model, plan in models
    ]
    questions: list[Message] = []
    for (model, plan), rows in zip(models, tables, strict=True):
        questions += [question for question in open_questions(model, rows, plan) if question not in questions]
    refuse_if_open(questions)
    cohorts = [validated(model, rows, plan) for (model, plan), rows in zip(models, tables, strict=True)]
    cohort = cohorts[0] if rival is None else compared(*cohorts)
    data_sha256 = sha256_of(asked.data, asked.other_sources)
    command = caller.command.public(cohort.messages)
    return cohort, RunRecord(title_of(asked.data), data_sha256, command, caller.wording, 1, inputs)


@with_keywords(RECALIBRATE_OPTIONS)
def recalibrate(model: Any, data: Any, *, out: str | os.PathLike[str] | None = None, **options: Any) -> "Recalibration":
    """Set a model's probabilities and cut-off, or its risks, for a new site, as `lvqkit recalibrate` does.

    The features and the order in which it puts rows stay the same, and so does the model that is given.

    Parameters
    ----------
    model : path, Study or fitted classifier
        Not of three or more classes.
    data : path, or pandas or polars data frame
        The site's rows, with the model's columns and the true outcome: at least ten of each class, or events.
    out : path, optional
        A folder to save the new model and its report in.
    **options
        The options of the command, with `_` for `-`.

    Returns
    -------
    Recalibration

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_breast_cancer
    >>> rows = load_breast_cancer(as_frame=True).frame
    >>> study = lvqkit.analyze(rows[::2], "target", only="mean radius", positive=0, select=False, jobs=1)
    >>> local = lvqkit.recalibrate(study, rows[1::2], prevalence=0.05)
    >>> local.to_dict()["score"]["assumed_prevalence"]
    0.05
    """
    check_keywords(recalibrate, options)
    caller = Caller(Command(lambda arguments, options: "lvqkit.recalibrate(model, data)"))
    result = run_recalibration(model, options | {"data": data}, None if out is None else expanded(out), caller)
    for warning in result.to_dict()["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return result


def run_recalibration(model: Any, given: dict[str, Any], out: Path | None, caller: Caller) -> "Recalibration":
    """Recalibrate a model to a cohort, and save the result if there is a folder for it."""
    from lvqkit.api.results import Recalibration
    from lvqkit.deployment.class_recalibration import class_refit
    from lvqkit.deployment.opening import open_classifier
    from lvqkit.deployment.recalibration import recalibrated
    from lvqkit.deployment.scored_recalibration import scored_refit
    from lvqkit.persistence.model_file import model_bytes, predictor_of

    with refusals_in(caller.wording):
        running, options = split_running(given)
        is_even = bool(options.pop("balanced", False))
        asked = Plan(**options)
        classifier, model_files = open_classifier(model)
        predictor = predictor_of(classifier, classifier.schema_)
        cohort, run = _scored_cohort(predictor, model_files, asked, out, [HELD_OUT, MODEL], running, caller)
        old_file = model_files[0].read_bytes() if model_files else model_bytes(classifier)
        origin = {"data": run.data_hash, "model": hashlib.sha256(old_file).hexdigest()}
        refit = class_refit if predictor.model.response is None else scored_refit
        at_new_site = recalibrated(classifier, cohort, refit(classifier.model_, cohort, asked, is_even), origin)
        result = Recalibration(at_new_site, run, library_of(asked.data) or "polars")
        if out is not None:
            result.save(out, force=running.force)
    return result
