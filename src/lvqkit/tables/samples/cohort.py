"""The rows of a cohort that a finished model is to be scored on, and their subjects."""

from dataclasses import dataclass

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option
from lvqkit.tables.checks.rows import without_summaries
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import TableOptions
from lvqkit.tables.samples.centres import centre_guess
from lvqkit.tables.samples.contrasts import filtered
from lvqkit.tables.samples.grouping import nested_subjects, subject_findings
from lvqkit.tables.samples.labels import Labelled, labelled_rows
from lvqkit.tables.schema import Schema


@dataclass(frozen=True)
class CohortRows:
    rows: Labelled
    target: str
    groups: str | None
    centre: str | None
    subjects: Array | None
    compared: dict[str, Array]  # as `Filtered` has them


def cohort_rows(
    layout: Layout, schema: Schema, target: str | int | None, options: TableOptions, notes: list[Message]
) -> CohortRows:
    """Choose the rows as a study does. The target and the subjects are by default in the model's own columns."""
    finder = Finder(layout)
    target = schema.target if target is None else target
    if target is None:
        text = "The model does not know which column holds the class."
        raise InputError(Note("no_target", text, "Give a {@target}.", answers=[Option("target")]))
    target = finder.find(target, "target")
    groups = finder.get(schema.groups or "") if options.groups is None else finder.find(options.groups, "groups")
    conditions = filtered(layout, options.where, options, notes)
    layout = without_summaries(conditions.layout, target, notes)
    taken = {target, *(name for name, _ in schema.features)}
    if groups is None:
        findings = list(subject_findings(layout, target, None, taken, options, schema.merged))
        notes += (finding for finding in findings if finding.is_guess or not options.independent_rows)
        groups = next((finding.columns[0] for finding in findings if finding.is_guess), None)
    rows = labelled_rows(layout, target, groups, options, options, notes, schema.merged)
    guessed = (guess.columns[0] for guess in centre_guess(rows.layout, taken, options))
    centre = finder.get(schema.centre or "") or next(guessed, None)
    centres = None if centre is None else Levels.of(rows.layout.body, layout.columns[centre], options).unified().codes
    subjects = nested_subjects(rows, groups, centres, notes)
    return CohortRows(rows, target, groups, centre, subjects, conditions.compared)
