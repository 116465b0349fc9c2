"""From what was asked for to the plan that will run. Every guess is made here, and nothing is fitted."""

import difflib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, Severity, listed
from lvqkit._base.options import several, with_sources
from lvqkit._base.wording import Wording
from lvqkit.core.preprocessing.base import levelled
from lvqkit.plan.options import Plan, by_assay
from lvqkit.plan.roles import IDENTIFIER, LEFT_OUT, Places, roles_of
from lvqkit.plan.rules import check_rules
from lvqkit.plan.steps import check_steps, steps_of
from lvqkit.plan.toml_file import PlanFile
from lvqkit.study.task import Check, Task
from lvqkit.study.tasks import task_of
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.columns.features import DROPPED
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.given import COLUMN_OPTIONS, with_column_names
from lvqkit.tables.digest import sha256_of
from lvqkit.tables.layout import Layout
from lvqkit.tables.overview import Overview, Treatment, overview_of, with_overview
from lvqkit.tables.read import layout_of, table_of
from lvqkit.tables.schema import CLINICAL
from lvqkit.tables.table import Table


@dataclass(frozen=True)
class Resolved:
    """A plan, and what travels beside it. The table's messages include the guesses, and no question."""

    plan: Plan
    table: Table
    overview: Overview
    data_sha256: str
    guesses: list[Message]
    questions: list[Message]
    named: frozenset[str]  # the options that the user has set, perhaps to their defaults

    @property
    def task(self) -> Task:
        """What the study does for its kind of outcome."""
        return task_of(self.plan)


def resolve(
    asked: Plan,
    stored: PlanFile | None = None,
    named: Collection[str] = (),
    read: Callable[[Path, Plan, list[Message]], Layout] = layout_of,
) -> Resolved:
    """Read a plan's table and run all checks on both. Guesses change the plan, and questions are collected.

    `named` are the options that the user has set beside the plan. Even a default answers a question about it.
    """
    check_rules(asked)
    if asked.data is None:
        raise InputError(Note("no_data", "No table is given.", "Give one, or a {@plan} that names one."))
    notes: list[Message] = []
    layout = read(asked.data, asked, notes)
    data_sha256 = sha256_of(asked.data, asked.other_sources)
    named = {*named, *(stored.answers(data_sha256) if stored else ())}
    if stored is not None and stored.data_sha256 not in (None, data_sha256):
        text = "The data have changed since {name} was written, so the result may differ from the one that it gave."
        notes.append(Note("data_changed", text, warning=True, name=stored.path.name))
    else:  # in other data, a column that was left out may be gone
        for option in (IDENTIFIER, LEFT_OUT):
            for name in getattr(asked, option):
                Finder(layout).find(name, option)
    plan = with_column_names(layout, asked)
    table = table_of(layout, plan, notes)
    if table.halves is not None:  # which may have been a guess
        plan = replace(plan, outcome="continuous")
        check_rules(plan)
    task = task_of(_completed(plan, table))
    plan = task.completed(table)

    plan, findings = _checked(task, plan, table)
    unfit_values = list(_findings(check_steps, plan, table))
    messages = [message for message in table.messages if not _is_filled_low(message, plan, table)]
    table = replace(table, messages=[*messages, *findings, *unfit_values])
    table, overview = _looked_at(plan, table, named, can_level=not unfit_values)
    # A layout names its block or its rank also where the user chose it.
    chosen = {name for name in named if isinstance(getattr(asked, name, None), str)}
    guesses = [message for message in table.messages if message.is_guess and message.code not in chosen]
    questions = [message for message in table.messages if message.is_question]
    table = replace(table, messages=[message for message in table.messages if not message.is_question])
    return Resolved(plan, table, overview, data_sha256, guesses, questions, frozenset(named))


def reasons(guesses: Iterable[Message], wording: Wording) -> dict[str, str]:
    """For each option that was guessed, the reasons in words."""
    found: dict[str, list[str]] = {}
    for guess in guesses:
        found.setdefault(guess.code, []).append(wording.cause(guess))
    return {name: " ".join(texts) for name, texts in found.items()}


def _is_filled_low(message: Message, plan: Plan, table: Table) -> bool:
    """Whether the message is about gaps of which the user has said that they are low values."""
    if Option("impute", "low") not in message.answers or not message.columns:
        return False
    assays = {table.schema.assays.get(name, "") for name in message.columns}
    return all(plan.of_assay(assay).impute == "low" for assay in assays)


def _checked(task: Task, plan: Plan, table: Table) -> tuple[Plan, list[Message]]:
    """Run a task's checks in order. Returns the plan with their guesses, and their messages."""
    findings: list[Message] = []
    for check in (*task.outcome_checks, *task.checks):
        for finding in _findings(check, plan, table):
            findings.append(finding)
            if finding.is_guess:
                changes: dict[str, Any] = {finding.code: finding.values["value"]}
                plan = replace(plan, **changes)
        if check in task.outcome_checks and any(finding.is_question for finding in findings):
            break
    return plan, findings


def _findings(check: Check, plan: Plan, table: Table) -> Iterator[Message]:
    """The messages of one check. An `InputError` that it raises becomes a question."""
    try:
        yield from check(plan, table)
    except InputError as error:
        yield from (message.changed(severity=Severity.QUESTION) for message in error.messages)


def _looked_at(plan: Plan, table: Table, named: Collection[str], can_level: bool) -> tuple[Table, Overview]:
    """The overview of the data, after any normalisation, and the table with the messages that this look adds."""
    levelling = [step for step in steps_of(plan, Places.of(table, plan)) if step.is_levelling]
    rows = None
    if levelling:
        steps = [one for step in levelling for one in step.fitted(table.inputs)] if can_level else []
        rows = levelled(steps, table.inputs)[:, : table.X.shape[1]]
    vouched = set(by_assay(plan.normalize)) if "normalize" in named else set()
    if "" in vouched:
        vouched.update(table.schema.assay_names)
    fills_low = "low" in by_assay(plan.impute).values()
    overview = overview_of(table, Treatment(rows, {step.assay for step in levelling}, vouched, fills_low))
    return with_overview(table, overview, bool(levelling)), overview


def _completed(plan: Plan, table: Table) -> Plan:
    """The plan with the roles that reading gave, names as the table spells them, and absolute paths."""
    roles = roles_of(table)
    plan = replace(plan, groups=table.schema.groups) if plan.groups is None else plan
    plan = replace(plan, centre=table.schema.centre) if plan.centre is None else plan
    named = {
        column for option in COLUMN_OPTIONS for column in several(getattr(plan, option)) if option != "categorical"
    }
    implied = {name for name in roles[LEFT_OUT] if plan.only and table.roles[name] == DROPPED}
    return replace(
        plan,
        data=_lasting_path(plan.data),
        samples=tuple(filter(None, map(_lasting_path, plan.samples or ()))) or None,
        names=_lasting_path(plan.names),
        assay=with_sources(plan.assay, lambda source: _lasting_path(source) or Path("(a data frame)")),
        clinical=tuple(dict.fromkeys([*roles[CLINICAL], *plan.clinical])),
        identifier=tuple(name for name in roles[IDENTIFIER] if name not in named),
        left_out=tuple(name for name in roles[LEFT_OUT] if name not in named and name not in implied),
        include=tuple(dict.fromkeys(_feature_named(name, table) for name in plan.include)),
    )


def _lasting_path(source: object) -> Path | None:
    """A file's absolute path; None for a data frame or a pipe. A link is kept, since it moves with its folder."""
    return source.parent.resolve() / source.name if isinstance(source, Path) and source.is_file() else None


def _feature_named(name: str, table: Table) -> str:
    """The feature or column that a user's name means, perhaps in another letter case. An unknown one is refused."""
    if name not in table.feature_names and name in table.schema.shown_names:
        return table.feature_names[table.schema.shown_names.index(name)]
    known = [*(column for column, _ in table.schema.features), *table.feature_names]
    for same in (str, loose):
        for found in (one for one in known if same(one) == same(name)):
            return found
    near = listed(difflib.get_close_matches(name, table.feature_names, cutoff=0.3))
    remedy = "The nearest are {near}." if near else ""
    if name in table.roles:
        remedy = "It is read as: {role}."
    text = "{@include=name} names no feature."
    raise InputError(Note("no_such_column", text, remedy, name=name, near=near, role=table.roles.get(name)))
