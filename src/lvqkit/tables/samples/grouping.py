"""The groups of a table whose user named none, and the columns that only name them again."""

import re
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Message, Option, Question, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import TableOptions
from lvqkit.tables.samples.labels import Labelled, labelled_rows
from lvqkit.tables.samples.subjects import is_within, named_subjects, subject_finding, subject_stems, within_centres

_HINT = re.compile(
    r"(?i)id|name|pat|pt|sub|part|person|indiv|donor|volunt|proband|animal|mouse|rat|child|infant|woman"
    r"|pig|dog|cow|monkey|tier|mrn|nhs|sample|specimen|case|record"
)
_FEWEST_SUBJECTS = 6


def subject_findings(
    layout: Layout,
    target: str,
    groups: str | None,
    taken: set[str],
    options: TableOptions,
    trained_merges: dict[str, str] | None = None,
) -> Iterator[Message]:
    """Guess the column of the subjects if one clearly is, or ask about it. `taken` columns have another role."""
    titles = {name: layout.title(name) for name in layout.columns if name not in taken and _HINT.search(name)}
    people = [name for name, title in titles.items() if kinds.named_as_person(title)]
    samples = [name for name, title in titles.items() if kinds.named_as_sample(title)]
    if not people and not samples:
        return
    rows = labelled_rows(layout, target, groups, options, options, [], trained_merges)
    subjects = named_subjects(rows.layout, people, samples, options)
    if rows.groups is not None:
        codes = np.unique(rows.groups, return_inverse=True)[1]
        rivals = [name for name, own in subjects.items() if name in people and not is_within(own.codes, codes)]
        for name in rivals[:1]:
            text = "Rows with the same {name} are in different groups of {groups}. Are they from one subject?"
            answers = [Option("groups", name), Option("drop", name)]
            remedy = "If so, {pass} {@groups}; if not, {@drop}."
            yield Question("subjects", text, remedy, answers=answers, name=quoted(name), groups=quoted(str(groups)))
        return
    assert rows.y is not None
    classes = np.unique(rows.y, return_inverse=True)[1]
    # Whether the stems of such names are subjects is for the checks to ask.
    subjects = {name: levels for name, levels in subjects.items() if subject_stems(levels, classes) is None}
    if subjects:
        yield subject_finding(subjects, len(rows.layout.body))


def names_of_subjects(layout: Layout, categories: list[str], groups: Array, options: TableOptions) -> Iterator[Message]:
    """Guess that the categories which map one to one to the subjects, as surnames do, are identifiers."""
    subjects = np.unique(groups, return_inverse=True)[1]
    found = []
    for name in categories:
        levels = Levels.of(layout.body, layout.columns[name], options).unified()
        known = levels.codes >= 0
        n_subjects = len(np.unique(subjects[known]))
        is_many = len(levels.names) >= max(_FEWEST_SUBJECTS, 0.8 * n_subjects)
        if is_many and is_within(subjects[known], levels.codes[known]):
            found.append(name)
    if found:
        text = "Left out as identifier, since nearly each subject has its own: {names}."
        yield Guess("identifier", text, columns=found, answers=[Option("keep")], names=listed(found, 12))


def nested_subjects(rows: Labelled, name: str | None, centres: Array | None, notes: list[Message]) -> Array | None:
    """The subject of each row. Where their numbers start again at each centre, a number means one subject there."""
    if name is None or rows.groups is None or centres is None or rows.y is None:
        return rows.groups
    nested = within_centres(rows.groups, centres, rows.y)
    if nested is None:
        return rows.groups
    text = "The values of {name} start again at each centre, so rows are of one subject only within a centre."
    notes.append(Guess("groups", text, columns=[name], name=quoted(name)))
    return nested
