"""What the commands for a study share: from a plan file and the options beside it to a resolved plan."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lvqkit._base.errors import InputError, refusals_in, refuse_if_open
from lvqkit._base.notes import Note, Option, listed
from lvqkit._base.options import Declaration, declared, with_sources
from lvqkit._base.paths import expanded
from lvqkit._base.wording import Wording
from lvqkit.api.caller import Caller, Running, files_among, split_running, title_of
from lvqkit.persistence.folders import PLAN, REPORT, RESULT, check_folder
from lvqkit.persistence.writer import recover
from lvqkit.plan.editing import Editor, overruled
from lvqkit.plan.options import OPTION_FOR, Plan
from lvqkit.plan.rules import is_default
from lvqkit.plan.toml_file import ANSWERED_BY_DEFAULT, IN_A_PLAN, PlanFile, as_key, plan_bytes, read_plan, relocated
from lvqkit.report.run import RunRecord
from lvqkit.study.resolving import Resolved, reasons, resolve
from lvqkit.tables.contents import Arrangement, content_of


@dataclass(frozen=True)
class Planned:
    """A resolved plan, with how it is to be run and what its report says of the run."""

    resolved: Resolved
    running: Running
    run: RunRecord


@contextmanager
def planning(
    given: dict[str, Any], plan_path: Path | None, out: Path | None, files: Sequence[str], caller: Caller
) -> Iterator[Planned]:
    """A context with the resolved plan, in which refusals get the caller's wording.

    `files` are those that will be written to `out`, beside the result and the report.
    """
    wording = caller.wording.renaming(OPTION_FOR)
    with refusals_in(wording):
        running, options = split_running(given)
        stored = None
        if plan_path is not None:
            plan_path = plan_path / PLAN if plan_path.is_dir() else plan_path
            recover(plan_path.parent)
            stored = read_plan(plan_path)
    with refusals_in(_blaming(stored, options, caller.wording).renaming(OPTION_FOR)):
        asked = Plan(**options) if stored is None else overruled(stored.plan, options)
        inputs = files_among(asked.data, asked.names, *asked.other_sources)
        if out is not None:
            check_folder(out, [RESULT, REPORT, *files], inputs, running.force)
        resolved = resolve(asked, stored, options.keys())
        command = caller.command.public(resolved.table.messages)
        run = RunRecord(title_of(asked.data), resolved.data_sha256, command, wording, running.jobs, inputs)
        yield Planned(resolved, running, run)


@contextmanager
def announced(planned: Planned, caller: Caller) -> Iterator[None]:
    """A context for the fits, which first says how the table was read, and refuses if a question is open."""
    messages = planned.resolved.table.messages
    caller.say(message for message in messages if not message.is_warning)
    try:
        refuse_if_open(planned.resolved.questions)
        yield
    except InputError:  # warnings come with the result, and may explain why there is none
        caller.say(message for message in messages if message.is_warning)
        raise


def with_files(given: dict[str, Any], paths: Sequence[Path], caller: Caller) -> dict[str, Any]:
    """The options with a study's files. Of several, each gets the role that its content shows, and that is said."""
    if len(paths) < 2:
        return given | {"data": paths[0]} if paths else given
    with refusals_in(caller.wording):
        for path in paths:
            if not expanded(path).exists():
                remedy = "Check the path. A value with spaces needs quotes."
                raise InputError(Note("no_file", "There is no file {path}.", remedy, path=path))
        if given.keys() & {"samples", "assay"}:
            text = "Several files are given, and also {@samples} or {@assay}."
            raise InputError(Note("two_ways", text, "Name the roles of all files but the table, or of none."))
        arrangement = Arrangement.of([content_of(path, given.get("encoding")) for path in paths])
        if arrangement.twins:
            text = "{names} measure the same things."
            remedy = "Give one of them or, if they are two assays, give each as an {@assay}."
            raise InputError(Note("twin_files", text, remedy, names=listed(arrangement.twins)))
        caller.say([Note("files", "{how}", how=arrangement.sentence)])
    return given | arrangement.options()


def plan_file(resolved: Resolved, folder: Path) -> bytes:
    """The content of a resolved plan's `plan.toml` in this folder."""
    return plan_bytes(
        resolved.plan,
        folder,
        resolved.data_sha256,
        reasons(resolved.guesses, IN_A_PLAN),
        resolved.questions,
        resolved.named,
    )


def count_plans(resolved: Resolved, studies: Path | None) -> int:
    """The number of different plans for this table and outcome in a folder of studies, this one among them."""
    plans = [resolved.plan]
    paths = studies.glob(f"[!.]*/{PLAN}") if studies else ()
    for path in paths:
        with suppress(InputError):
            stored = read_plan(path)
            is_same_file = stored.plan.data is not None and stored.plan.data.resolve() == resolved.plan.data
            if is_same_file or stored.data_sha256 == resolved.data_sha256:
                plans.append(stored.plan)
    return len({_choices_of(plan) for plan in plans if plan.target == resolved.plan.target})


def _choices_of(plan: Plan) -> Plan:
    """A plan without the places of its files, and without what follows from the table."""
    assays = with_sources(plan.assay, lambda _: Path())
    return replace(plan, data=None, samples=None, names=None, assay=assays, paired=False, class_shares=())


def stored_options(folder: Path) -> dict[str, Any]:
    """The options that a result's plan sets, but for the defaults that are no answers."""
    stored = read_plan(folder / PLAN)
    answers = stored.answers("").intersection(ANSWERED_BY_DEFAULT)
    return {
        name: getattr(stored.plan, name)
        for name in declared(Plan)
        if name in answers or not is_default(stored.plan, name)
    }


def portable_plan(folder: Path, data_folder: str) -> tuple[bytes, dict[Path, str]]:
    """A result's plan as it reads with its files in a subfolder, and the new place of each of those."""
    plan = read_plan(folder / PLAN).plan
    places = places_in(data_folder, files_among(plan.data, plan.names, *plan.other_sources))
    return relocated(folder / PLAN, plan, places), places


def places_in(folder: str, paths: Sequence[Path]) -> dict[Path, str]:
    """A place in a folder for each file. Those that share a name get a subfolder each."""
    names = Counter(path.name.casefold() for path in set(paths))
    places = {}
    for number, path in enumerate(dict.fromkeys(paths), 1):
        is_alone = names[path.name.casefold()] == 1
        places[path] = f"{folder}/{path.name}" if is_alone else f"{folder}/{number}/{path.name}"
    return places


def form_editor(
    declarations: Mapping[str, Declaration], read: Callable[[Declaration, list[str]], Any], is_study: bool
) -> Editor:
    """The plan's editor for a form, which holds texts for `read`, and names columns just as the table spells them."""
    return Editor(declarations, read, column_key=str, is_study=is_study)


def _blaming(stored: PlanFile | None, given: dict[str, Any], wording: Wording) -> Wording:
    """A wording that names an option as a key of the plan file if it was set there, where it is to be corrected."""

    def worded_by_origin(option: Option) -> str:
        is_stored = option.name in declared(Plan) and option.name not in (*given, "select")
        if stored is not None and is_stored and not is_default(stored.plan, option.name):
            return f"{as_key(option)} in {stored.path}"
        return wording.option(option)

    return replace(wording, option=worded_by_origin)
