"""A study and its inspection: `analyze`, `lvqkit select`, `lvqkit train` and `lvqkit inspect`."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lvqkit._base.keywords import check_keywords, with_keywords
from lvqkit._base.options import declared, flags_of
from lvqkit._base.paths import expanded
from lvqkit.api.caller import Caller, Command, Notice, Running, notice_of
from lvqkit.persistence.folders import FEATURES, HELD_OUT, MODEL, PLAN, RESULT, write_result
from lvqkit.persistence.output import json_bytes
from lvqkit.plan.options import Plan

if TYPE_CHECKING:
    from lvqkit.api.results import Study

_SELECT = replace(declared(Plan)["select"], help="False uses all features, as `lvqkit train` does.")
_KEYWORDS = [_SELECT, *(option for option in flags_of(Plan, Running) if option.name != "target")]


@with_keywords(_KEYWORDS)
def analyze(
    data: Any = None,
    target: str | int | None = None,
    *,
    plan: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> "Study":
    """Select features, train a classifier and score the whole procedure on held-out rows, as `lvqkit select` does.

    Every flag of the command is a keyword, with the same default and the same result. What may make the result wrong
    is given as a warning, and is also kept in it.

    Parameters
    ----------
    data : path, or pandas or polars data frame
        The table, with one row for each sample. By default the plan's.
    target : str or int
        The column that holds the class, by name or by position. By default the plan's.
    plan : path, optional
        A `plan.toml`, or the folder that holds it. Keywords that are given beside it win.
    out : path, optional
        A folder to save the result in.
    **options
        The options of the command, with `_` for `-`, which the manual lists below.

    Returns
    -------
    Study

    Raises
    ------
    InputError
        If the input cannot be used, or a question is open. Nothing has then been fitted or written.

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_wine
    >>> study = lvqkit.analyze(load_wine(as_frame=True).frame, "target", panel=3, folds=3, jobs=1)
    >>> len(study.to_dict()["selected"])
    3
    """
    check_keywords(analyze, options)
    named = {name: value for name, value in {"data": data, "target": target}.items() if value is not None}
    arguments = [] if data is None else [data]
    caller = Caller(Command(_as_call, arguments, {"target": target, "plan": plan} | options))
    study = run_study(named | options, _path(plan), _path(out), caller)
    for warning in study.to_dict()["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return study


def run_study(given: dict[str, Any], plan_path: Path | None, out: Path | None, caller: Caller) -> "Study":
    """Resolve a plan, fit and score it, and save the study if there is a folder for it."""
    from lvqkit.api.planning import announced, count_plans, planning
    from lvqkit.api.predict import library_of
    from lvqkit.api.results import Study
    from lvqkit.report.figure import undrawable
    from lvqkit.study.analysis import analyse

    with caller.workers(given), planning(given, plan_path, out, [PLAN, FEATURES, HELD_OUT, MODEL], caller) as planned:
        with announced(planned, caller), caller.fitting(planned.running) as progress:
            analysis = analyse(planned.resolved, planned.running.jobs, progress)
        font_warnings = undrawable([*analysis.table.schema.shown_names, *analysis.held_out.truth.outcome.sizes])
        analysis = replace(analysis, warnings=[*analysis.warnings, *font_warnings])
        run = replace(planned.run, n_plans=count_plans(planned.resolved, caller.studies))
        study = Study(analysis, run, library_of(given.get("data")) or "polars")
        if out is not None:
            study.save(out, force=planned.running.force)
    return study


def _path(given: str | os.PathLike[str] | None) -> Path | None:
    return None if given is None else expanded(given)


def _as_call(arguments: Sequence[Any], keywords: Mapping[str, Any]) -> str:
    """The call of `analyze` that repeats a study."""
    shown = [f"{name}={_shown(value, name)}" for name, value in keywords.items() if value is not None]
    return f"lvqkit.analyze({', '.join([*(_shown(data, 'data') for data in arguments), *shown])})"


def _shown(value: object, name: str) -> str:
    """An argument as it is written in that call. A data frame goes by its keyword, since its text would show rows."""
    if isinstance(value, str | os.PathLike):
        return repr(os.fspath(value))
    return name if name in ("data", "samples", "names", "assay") else repr(value)


@dataclass(frozen=True)
class Inspection:
    """How a table is read, and what a study would do with it."""

    result: dict[str, Any]
    guesses: list[str]  # each with the option that overrules it
    notices: list[Notice]  # the other notes, and the warnings


def run_inspection(given: dict[str, Any], plan_path: Path | None, out: Path | None, caller: Caller) -> Inspection:
    """Resolve a plan without fitting it, and write it with a report if there is a folder for them."""
    from lvqkit.api.planning import plan_file, planning
    from lvqkit.plan.settings import settings_of
    from lvqkit.study.description import column_rows, intentions, readiness, table_facts

    with planning(given, plan_path, out, [PLAN], caller) as planned:
        resolved = planned.resolved
        run = planned.run
        result = table_facts(resolved, run.wording) | {
            "verdict": readiness(resolved),
            "questions": [run.wording.sentence(question) for question in resolved.questions],
            "plan": intentions(resolved),
            "settings": settings_of(resolved.plan, resolved.table),
            "look": resolved.overview.to_dict(),
            "feature_names": resolved.table.feature_names,
            "columns": column_rows(resolved.table),
        }
        if out is not None:
            from lvqkit.report.contents import inspection_page

            files = {RESULT: json_bytes(result), PLAN: plan_file(resolved, out)}
            report = inspection_page(resolved, result, run.wording.public).files(replace(run, n_jobs=1))
            write_result(out, files | report, run.inputs, planned.running.force)
    guesses = [run.wording.sentence(guess) for guess in resolved.guesses]
    others = [message for message in resolved.table.messages if message not in resolved.guesses]
    return Inspection(result, guesses, [notice_of(message, caller.wording) for message in others])
