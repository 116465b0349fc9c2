"""The rows of a cohort that a finished model is to be scored on, and their subjects."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import Numbers
from lvqkit.tables.checks.base import Column, Role
from lvqkit.tables.checks.rows import without_summaries
from lvqkit.tables.columns.features import column_kind
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import TableOptions
from lvqkit.tables.samples.contrasts import filtered
from lvqkit.tables.samples.grouping import centre_guess, nested_subjects, subject_findings
from lvqkit.tables.samples.labels import Labelled, labelled_rows
from lvqkit.tables.schema import Schema

_FEW_VALUES = 6  # more are a measurement's, or the names of subjects


@dataclass(frozen=True)
class CohortRows:
    """A cohort's labelled rows, the columns of their class, subject and centre, and the subject of each."""

    rows: Labelled
    target: str
    groups: str | None
    centre: str | None
    subjects: Array | None
    compared: dict[str, Array]  # as `Filtered` has them
    time: str | None  # the column of the follow-up times


def cohort_rows(
    layout: Layout, schema: Schema, target: str | int | None, options: TableOptions, notes: list[Message]
) -> CohortRows:
    """Choose the rows as a study does. The target and the subjects are by default in the model's own columns."""
    finder = Finder(layout)
    if target is None:
        target = schema.target
    if target is None:
        text = "The model does not know which column holds the outcome."
        raise InputError(Note("no_target", text, "Give a {@target}.", answers=[Option("target")]))
    target = finder.find(target, "target")
    time = schema.time if options.time is None else options.time
    time = None if time is None else finder.find(time, "time")
    groups = finder.get(schema.groups or "") if options.groups is None else finder.find(options.groups, "groups")
    conditions = filtered(layout, options.where, options, notes)
    layout = without_summaries(conditions.layout, target, notes)
    taken = {target, str(time), *(name for name, _ in schema.features)}
    if groups is None:
        findings = list(subject_findings(layout, target, None, taken, options, schema.merged))
        notes += (finding for finding in findings if finding.is_guess or not options.independent_rows)
        groups = next((finding.columns[0] for finding in findings if finding.is_guess), None)
    rows = labelled_rows(layout, target, groups, options, notes, schema.merged)
    guessed = (guess.columns[0] for guess in centre_guess(rows.layout, taken, options))
    centre = finder.get(schema.centre or "") or next(guessed, None)
    centres = None
    if centre is not None:
        centres = Levels.of(rows.layout.body, layout.columns[centre], options).unified().codes
    subjects = nested_subjects(rows, groups, centres, notes)
    return CohortRows(rows, target, groups, centre, subjects, conditions.compared, time)


def spare_measurements(unused: list[Column]) -> list[Array]:
    """The values of the measurements that the model does not read. They show repeated rows too."""
    numeric = [column.values for column in unused if column.role is Role.SPARE and not column.is_text]
    return [values for values in numeric if len(np.unique(values)) > _FEW_VALUES]


def possible_subject_names(
    cohort: CohortRows, layout: Layout, unused: list[Column], numbers: Numbers, options: TableOptions
) -> dict[str, Array]:
    """The cells of each column that may name a cohort's subjects. That of the groups is first."""
    spare = [column for column in unused if column.role is Role.SPARE]
    texts = [column.name for column in spare if column.is_text and len(column.levels.names) > _FEW_VALUES]
    identifiers = [column.name for column in unused if column.role is Role.IDENTIFIER]
    identifiers += [column.name for column in spare if kinds.named_as_person(column.title) and column.name not in texts]
    identifiers = [name for name in identifiers if not _is_counter(layout, numbers, name, options)]
    names = {name: layout.body.column(layout.columns[name]).to_numpy() for name in (*identifiers, *texts)}
    if cohort.groups is None or cohort.rows.groups is None:
        return names
    names.pop(cohort.groups, None)
    return {cohort.groups: cohort.rows.groups} | names


def _is_counter(layout: Layout, numbers: Numbers, name: str, options: TableOptions) -> bool:
    """Whether a column only counts the rows, and so would meet any study's patient numbers."""
    if kinds.named_as_person(name) or kinds.named_as_sample(name):
        return False
    return column_kind(layout, numbers, name, options) == kinds.COUNTER
