"""`lvqkit sweep`: how a trained model's error and eigenvalues depend on the penalty η."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option
from lvqkit._base.options import declared, flags_of
from lvqkit.api.caller import Caller, Running
from lvqkit.persistence.folders import RESULT, SWEEP, write_result
from lvqkit.persistence.output import csv_bytes, json_bytes
from lvqkit.plan.options import MULTICENTRE, Modelling, Plan
from lvqkit.tables.options import TableOptions

# A sweep varies the penalty itself, on random splits of the features as they are.
_NOT_FOR_A_SWEEP = ("regularization", "folds", "centre", "clinical", "subgroup", "assay", "outcome", "order", "time")
SWEEP_OPTIONS = [
    option
    for option in (*flags_of(TableOptions), declared(Plan)["scale"], *flags_of(Modelling, Running))
    if option.name not in _NOT_FOR_A_SWEEP and not option.is_read_by_model
]


def run_sweep(
    given: dict[str, Any], etas: Sequence[float] | None, splits: int, out: Path, caller: Caller
) -> tuple[dict[str, Any], str]:
    """Run a sweep and write its folder. Returns the result, and the verdict in words."""
    from lvqkit.api.planning import announced, planning
    from lvqkit.report.class_sweep import sweep_page
    from lvqkit.study.class_sweep import analyse_sweep

    if given.get("model") in ("auto", MULTICENTRE):
        text = "A sweep studies one trained model."
        remedy = "Choose {@model=gmlvq}, lgmlvq or grlvq."
        raise InputError(Note("unused_option", text, remedy, answers=[Option("model", "gmlvq")]))
    options = {"model": "gmlvq"} | given | {"select": False, "outcome": "classes"}
    with caller.workers(given), planning(options, None, out, [SWEEP], caller) as planned:
        run = planned.run
        with announced(planned, caller), caller.fitting(planned.running) as progress:
            analysis = analyse_sweep(planned.resolved, etas, splits, run.n_jobs, progress)
        result = analysis.summary(run.wording)
        rows = {name: column.tolist() for name, column in analysis.result.table().items()}
        files = {
            RESULT: json_bytes(result),
            SWEEP: csv_bytes(rows),
            **sweep_page(analysis, run.wording.public).files(run),
        }
        write_result(out, files, run.inputs, planned.running.force)
    return result, analysis.verdict()
