"""What the commands for a study share: from a plan file and the options beside it to a resolved plan."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit._base.notes import WARNING, Option, Wording, refusals_in, refuse_if_open, renaming, worded
from lvqkit._base.options import declared, with_sources
from lvqkit.api.caller import Caller, Running, files_among, split_running, title_of
from lvqkit.persistence.folders import PLAN, REPORT, RESULT, check_folder
from lvqkit.plan.models import OPTION_FOR
from lvqkit.plan.options import Plan
from lvqkit.plan.overruling import overruled
from lvqkit.plan.resolving import Resolved, resolve
from lvqkit.plan.rules import is_default
from lvqkit.plan.toml_file import PlanFile, as_key, plan_bytes, read_plan
from lvqkit.report.run import Run


@dataclass(frozen=True)
class Planned:
    resolved: Resolved
    running: Running
    run: Run


@contextmanager
def planning(
    given: dict[str, Any], plan_path: Path | None, out: Path | None, files: Sequence[str], caller: Caller
) -> Iterator[Planned]:
    """`files` are those that will be written, beside the result and the report. Refusals get the caller's wording."""
    wording = renaming(OPTION_FOR, caller.wording)
    with refusals_in(wording):
        running, options = split_running(given)
        stored = None if plan_path is None else read_plan(plan_path / PLAN if plan_path.is_dir() else plan_path)
    with refusals_in(renaming(OPTION_FOR, _blaming(stored, options, caller.wording))):
        asked = Plan(**options) if stored is None else overruled(stored.plan, options)
        inputs = files_among(asked.data, asked.names, *asked.other_sources)
        if out is not None:
            check_folder(out, [RESULT, REPORT, *files], inputs, running.force)
        named = {*options, *(stored.keys if stored else ())}
        if stored is not None and stored.plan.centre is None and "model" not in options:
            named.discard("model")  # it was the default of a study without centres
        resolved = resolve(asked, stored, named)
        run = Run(title_of(asked.data), resolved.data_sha256, caller.command, wording, running.jobs, inputs)
        yield Planned(resolved, running, run)


@contextmanager
def announced(planned: Planned, caller: Caller) -> Iterator[None]:
    """Around the fitting: say how the table was read, and refuse if a question is open."""
    table, wording = planned.resolved.table, planned.run.wording
    caller.tell([worded(note, wording) for note in table.notes if not note.startswith(WARNING)])
    try:
        refuse_if_open(planned.resolved.questions)
        yield
    except InputError:  # warnings come with the result, and may explain why there is none
        caller.tell([WARNING + worded(warning, wording) for warning in table.warnings])
        raise


def plan_file(resolved: Resolved, folder: Path) -> bytes:
    return plan_bytes(resolved.plan, folder, resolved.data_sha256, resolved.reasons, resolved.questions)


def count_plans(resolved: Resolved, studies: Path | None) -> int:
    """The different plans for this table and outcome, this one among them."""
    plans = [resolved.plan]
    for path in studies.glob(f"[!.]*/{PLAN}") if studies else ():
        with suppress(InputError):
            stored = read_plan(path)
            is_same_file = stored.plan.data is not None and stored.plan.data.resolve() == resolved.plan.data
            if is_same_file or stored.data_sha256 == resolved.data_sha256:
                plans.append(stored.plan)
    of_outcome = (plan for plan in plans if plan.target == resolved.plan.target)
    return len(
        {
            replace(
                plan,
                data=None,
                samples=None,
                names=None,
                assay=with_sources(plan.assay, lambda _: Path()),
                paired=False,
            )
            for plan in of_outcome
        }
    )


def stored_options(folder: Path) -> dict[str, Any]:
    """What a result's plan sets, beyond the defaults."""
    plan = read_plan(folder / PLAN).plan
    return {name: getattr(plan, name) for name in declared(Plan) if not is_default(plan, name)}


def _blaming(stored: PlanFile | None, given: dict[str, Any], wording: Wording) -> Wording:
    """What the file has set is to be corrected there."""

    def worded_by_origin(option: Option) -> str:
        is_stored = option.name in declared(Plan) and option.name not in (*given, "select")
        if stored is not None and is_stored and not is_default(stored.plan, option.name):
            return f"{as_key(option)} in {stored.path}"
        return wording(option)

    return worded_by_origin
