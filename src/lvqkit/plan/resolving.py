"""From what was asked for to the plan that will run. Every guess is made here, and nothing is fitted."""

import difflib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Exclusion, Guess, Note, Question, listed
from lvqkit._base.options import several, with_sources
from lvqkit.core.preprocessing.base import levelled
from lvqkit.plan.checks import classes, design, model, near_copies, positive
from lvqkit.plan.options import Plan, by_assay
from lvqkit.plan.roles import IDENTIFIER, LEFT_OUT, Places, roles_of
from lvqkit.plan.rules import check_rules
from lvqkit.plan.steps import check_steps, steps_of
from lvqkit.plan.toml_file import PlanFile
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.checks.copies import copies_of
from lvqkit.tables.checks.gaps import IF_LOW
from lvqkit.tables.columns.features import DROPPED
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.given import COLUMN_OPTIONS, with_column_names
from lvqkit.tables.digest import sha256_of
from lvqkit.tables.layout import Layout
from lvqkit.tables.overview import Overview, overview_of, with_look
from lvqkit.tables.read import layout_of, table_of
from lvqkit.tables.schema import CLINICAL
from lvqkit.tables.table import Table

Check = Callable[[Plan, Table], Iterable[Note]]
# In this order, each on the plan as the earlier ones left it. They can count on classes that can be learned.
_CHECKS: tuple[Check, ...] = (
    classes.two_classes,
    positive.positive_class,
    classes.enough_for_cutoff,
    near_copies.near_copies,
    design.pairing,
    design.covariates,
    design.centres,
    model.model,
)


@dataclass(frozen=True)
class Resolved:
    """A plan, and what travels beside it. The table's notes include the guesses."""

    plan: Plan
    table: Table
    overview: Overview
    data_sha256: str
    guesses: list[Guess]
    questions: list[Question]

    @property
    def reasons(self) -> dict[str, str]:
        """For each option that was guessed."""
        found: dict[str, list[str]] = {}
        for guess in self.guesses:
            found.setdefault(guess.code, []).append(guess.reason)
        return {name: " ".join(texts) for name, texts in found.items()}


def resolve(
    asked: Plan,
    stored: PlanFile | None = None,
    named: Collection[str] = (),
    read: Callable[[Path, Plan, list[str]], Layout] = layout_of,
) -> Resolved:
    """`named` are the options that were set, perhaps to their defaults, which answers a question about them."""
    check_rules(asked)
    if asked.data is None:
        raise InputError(Note("no_data", "No table is given.", "Give one, or a {@plan} that names one."))
    notes: list[str] = []
    layout = read(asked.data, asked, notes)
    data_sha256 = sha256_of(asked.data, asked.other_sources)
    if stored is not None and stored.data_sha256 not in (None, data_sha256):
        text = "The data have changed since {name} was written, so the result may differ from the one that it gave."
        notes.append(Note("data_changed", text, warning=True, name=stored.path.name))
    else:  # in other data, a column that was left out may be gone
        for option in (IDENTIFIER, LEFT_OUT):
            for name in getattr(asked, option):
                Finder(layout).find(name, option)
    plan = with_column_names(layout, asked)
    table = table_of(layout, plan, notes)
    if not plan.independent_rows:
        table = _without_copies(table)
    plan = _completed(plan, table)

    findings = list(_findings(classes.learnable_classes, plan, table))
    checks = _CHECKS if "model" in named else (model.for_centres, *_CHECKS)
    for check in () if findings else checks:
        for finding in _findings(check, plan, table):
            findings.append(finding)
            if isinstance(finding, Guess):
                changes: dict[str, Any] = {finding.code: finding.facts["value"]}
                plan = replace(plan, **changes)
    unfit_values = list(_findings(check_steps, plan, table))
    table = replace(table, notes=[*table.notes, *findings, *unfit_values])
    table, overview = _looked_at(plan, table, can_level=not unfit_values)
    if "low" in by_assay(plan.impute).values():
        table = replace(table, notes=[_without_advice(note, IF_LOW) for note in table.notes])
    if "normalize" in named:
        table = replace(
            table, notes=[_as_warning(note, "totals_follow_class", by_assay(plan.normalize)) for note in table.notes]
        )
    # A layout names its block or its rank also where the user chose it.
    chosen = {name for name in named if isinstance(getattr(asked, name, None), str)}
    guesses = [note for note in table.notes if isinstance(note, Guess) and note.code not in chosen]
    said = [note for note in table.notes if not isinstance(note, Question)]
    return Resolved(plan, replace(table, notes=said), overview, data_sha256, guesses, table.questions)


def _without_copies(table: Table) -> Table:
    copies, originals = copies_of(table.X, table.y)
    if not len(copies):
        return table
    text = "Copies count once: left out {rows}, such as {second}, which repeats {first} ({@independent_rows})."
    first, second = (table._row_name(rows[0]).lower() for rows in (originals, copies))
    guess = Guess("copies", text, rows=Exclusion(len(copies), "as copies of other rows"), first=first, second=second)
    return replace(table._without(copies), notes=[*table.notes, guess])


def _without_advice(note: str, advice: str) -> str:
    """That has been followed."""
    if not isinstance(note, Note) or advice not in note.remedy:
        return note
    remedy = note.remedy.replace(advice, "")
    return Note(note.code, note.text, remedy, columns=note.columns, warning=note.is_warning, **note.facts)


def _as_warning(note: str, code: str, answered: dict[str, str]) -> str:
    if not isinstance(note, Question) or note.code != code:
        return note
    if "" not in answered and note.facts["assay"] not in answered:
        return note
    return Note(
        code,
        note.text.partition(" Is ")[0],
        "The values were left as they are.",
        columns=(),
        warning=True,
        **note.facts,
    )


def _findings(check: Check, plan: Plan, table: Table) -> Iterator[Note]:
    try:
        yield from check(plan, table)
    except InputError as error:
        cause = error.args[0]
        if isinstance(cause, Note):
            yield Question(cause.code, cause.text, cause.remedy, columns=cause.columns, warning=False, **cause.facts)
        else:
            yield Question("refused", "{cause}", cause=cause)


def _looked_at(plan: Plan, table: Table, can_level: bool) -> tuple[Table, Overview]:
    levelling = [step for step in steps_of(plan, Places.of(table, plan)) if step.is_levelling]
    rows = None
    if levelling:
        steps = [one for step in levelling for one in step.fitted(table._with_covariates)] if can_level else []
        rows = levelled(steps, table._with_covariates)[:, : table.X.shape[1]]
    overview = overview_of(table, rows, {step.assay for step in levelling})
    return with_look(table, overview, bool(levelling)), overview


def _completed(plan: Plan, table: Table) -> Plan:
    """With the roles that reading gave, names as the table spells them, and files by paths that hold anywhere."""
    roles = roles_of(table)
    plan = replace(plan, groups=table._schema.groups) if plan.groups is None else plan
    plan = replace(plan, centre=table._schema.centre) if plan.centre is None else plan
    named = {
        column for option in COLUMN_OPTIONS for column in several(getattr(plan, option)) if option != "categorical"
    }
    implied = {name for name in roles[LEFT_OUT] if plan.only and table.roles[name] == DROPPED}
    if plan.positive is not None and table.y is not None:
        names = [str(label) for label in np.unique(table.y).tolist()]
        plan = replace(plan, positive=positive.class_named(plan.positive, names))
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
    """A data frame or a pipe has none. A link is not followed, since it moves with its folder."""
    return source.parent.resolve() / source.name if isinstance(source, Path) and source.is_file() else None


def _feature_named(name: str, table: Table) -> str:
    if name not in table.feature_names and name in table._shown_names:
        return table.feature_names[table._shown_names.index(name)]
    known = [*(column for column, _ in table._schema.features), *table.feature_names]
    for same in (str, loose):
        for found in (one for one in known if same(one) == same(name)):
            return found
    near = listed(difflib.get_close_matches(name, table.feature_names, cutoff=0.3))
    remedy = "It is read as: {role}." if name in table.roles else "The nearest are {near}." * bool(near)
    text = "{@include=name} names no feature."
    raise InputError(Note("no_such_column", text, remedy, name=name, near=near, role=table.roles.get(name)))
