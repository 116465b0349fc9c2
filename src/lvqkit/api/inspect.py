"""`lvqkit inspect`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lvqkit.api.caller import Caller
from lvqkit.api.messages import Notice, notice_of
from lvqkit.persistence.folders import PLAN, RESULT, write_result
from lvqkit.persistence.output import json_bytes


@dataclass(frozen=True)
class Inspection:
    result: dict[str, Any]
    guesses: list[str]  # each with the option that overrules it
    notices: list[Notice]  # the other notes, and the warnings


def run_inspection(given: dict[str, Any], plan_path: Path | None, out: Path | None, caller: Caller) -> Inspection:
    from lvqkit.api.planning import plan_file, planning
    from lvqkit.plan.settings import settings_of
    from lvqkit.study.description import column_rows, intentions, readiness, table_facts

    with planning(given, plan_path, out, [PLAN], caller) as planned:
        resolved, run = planned.resolved, planned.run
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
    others = [notice_of(one, caller.wording) for one in resolved.table.messages if one not in resolved.guesses]
    return Inspection(result, [run.wording.sentence(guess) for guess in resolved.guesses], others)
