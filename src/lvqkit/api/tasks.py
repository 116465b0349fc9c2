"""What the commands do."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lvqkit._base.errors import InputError
from lvqkit._base.notes import WARNING, Note, refusals_in, renaming, worded
from lvqkit._base.options import check_options
from lvqkit.api.frozen import open_model
from lvqkit.api.request import Caller, Request
from lvqkit.persistence.folders import (
    FEATURES,
    HELD_OUT,
    MODEL,
    REPORT,
    RESULT,
    SWEEP,
    check_file,
    check_folder,
    write_result,
)
from lvqkit.persistence.output import csv_bytes, json_bytes
from lvqkit.persistence.writer import write_files

if TYPE_CHECKING:
    from lvqkit.api.study import Study
    from lvqkit.parallel.tasks import Progress
    from lvqkit.report.page import Run
    from lvqkit.study.settings import Settings
    from lvqkit.tables.table import Table

_PREDICTIONS = b",far_from_prototypes,imputed_cells"  # in the header


def run_study(request: Request, caller: Caller, select: bool) -> "Study":
    from lvqkit.api.study import Study
    from lvqkit.report.fonts import undrawable
    from lvqkit.study.analysis import analyse

    with _workers(request, caller):
        with _working(request, caller, select, [FEATURES, HELD_OUT, MODEL]) as (table, settings, run, progress):
            analysis = analyse(table, settings, run.n_jobs, progress)
        lacking = undrawable([*table.feature_names, *map(str, analysis.held_out.truth.labels)])
        study = Study(replace(analysis, warnings=[*analysis.warnings, *lacking]), run, request)
        if request.out is not None:
            study.save(request.out, force=request.running.force)
    return study


def run_sweep(
    request: Request, caller: Caller, etas: Sequence[float] | None, splits: int
) -> tuple[dict[str, Any], str]:
    """Returns the result, and the verdict in words."""
    from lvqkit.report.page import sweep_report
    from lvqkit.study.sweep import analyse_sweep

    if request.design.adjust:
        text = "A sweep cannot {@adjust} for covariates."
        raise InputError(worded(Note("unused_option", text, "Leave them out with {@drop}."), caller.wording))
    with _workers(request, caller):
        with _working(request, caller, True, [SWEEP]) as (table, settings, run, progress):
            analysis = analyse_sweep(table, settings, etas, splits, run.n_jobs, progress)
        report = sweep_report(analysis, run)
    result = analysis.summary(run.wording)
    rows = {name: column.tolist() for name, column in analysis.result.table().items()}
    files = {RESULT: json_bytes(result), SWEEP: csv_bytes(rows), **report}
    assert request.out is not None
    with refusals_in(run.wording):
        write_result(request.out, files, request.inputs, request.running.force)
    return result, analysis.verdict()


def describe_table(request: Request, caller: Caller) -> dict[str, Any]:
    from lvqkit.study.description import column_rows, table_facts
    from lvqkit.tables.overview import overview_of, with_look

    with refusals_in(caller.wording):
        if request.out is not None:
            check_folder(request.out, [RESULT, REPORT], request.inputs, request.running.force)
        table = _table(request)
        look = overview_of(table)
        table = with_look(table, look)
        facts = table_facts(table, caller.wording) | {"look": look.to_dict(), "feature_names": table.feature_names}
        facts["columns"] = column_rows(table)
        if request.out is not None:
            from lvqkit.report.page import Run, look_report

            run = Run(request.source, request.sha256(table.X), caller.command, caller.wording, 1)
            write_result(request.out, look_report(table, look, facts, run), request.inputs, request.running.force)
    return facts


def predict_file(
    model: Path, request: Request, caller: Caller, identifiers: Sequence[str], min_confidence: float, explain: bool
) -> dict[str, Any]:
    """Write the predictions, and return their summary."""
    from lvqkit.deployment.prediction import predict_rows
    from lvqkit.tables.new_rows import read_new_rows

    out = request.out
    assert out is not None
    with refusals_in(caller.wording):
        if out.is_dir() or out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".tsv"):
            raise InputError(
                Note("not_csv", "{@out} must name a CSV file, such as predictions.csv, not {out}.", out=out)
            )
        predictor, read = open_model(model)
        check_file(out, _PREDICTIONS, [*read, *request.inputs], request.running.force)
        rows = read_new_rows(request.data, predictor.schema, request.reading, request.target, identifiers)
        result = predict_rows(predictor, rows, min_confidence, explain)
    write_files(out.parent, {out.name: csv_bytes(result.columns)})
    return result.summary | {"notes": [worded(note, caller.wording) for note in result.summary["notes"]]}


def _table(request: Request) -> "Table":
    from lvqkit.tables.table import Table, table_of

    if isinstance(request.data, Table):
        return request.data
    return table_of(request.data, request.target, request.columns, request.design, request.reading)


def _workers(request: Request, caller: Caller) -> AbstractContextManager[None]:
    from lvqkit.parallel.workers import own_workers

    return own_workers() if caller.owns_process else nullcontext()


@contextmanager
def _working(
    request: Request, caller: Caller, select: bool, files: list[str]
) -> Iterator[tuple["Table", "Settings", "Run", "Progress"]]:
    """Check all that can be checked before the work, read the table, and say how it was read."""
    from lvqkit.parallel.cluster import on_cluster
    from lvqkit.report.page import Run
    from lvqkit.study.settings import OPTION_FOR, Settings

    running, wording = request.running, renaming(OPTION_FOR, caller.wording)
    with refusals_in(wording):
        check_options(running)
        if not isinstance(running.jobs, Integral) or not running.jobs:
            remedy = "Give a number of processes, or -1 for one on each core."
            raise InputError(Note("bad_value", "{@jobs} cannot be {value!r}.", remedy, value=running.jobs))
        chosen = asdict(request.modelling) | asdict(request.selecting) | asdict(request.preparing)
        settings = Settings(**chosen, **asdict(request.diagnosing), select=select, seed=running.seed)
        if request.out is not None:
            check_folder(request.out, [RESULT, REPORT, *files], request.inputs, running.force)
        table = _table(request)
        caller.tell([worded(note, wording) for note in table.notes if not note.startswith(WARNING)])
        run = Run(request.source, request.sha256(table.X), caller.command, wording, running.jobs)
        cluster = nullcontext() if running.scheduler is None else on_cluster(running.scheduler, running.jobs)
        try:
            with cluster, caller.progress() as progress:
                yield table, settings, run, progress
        except InputError:  # warnings come with the result, and may explain why there is none
            caller.tell([WARNING + worded(warning, wording) for warning in table.warnings])
            raise
