"""The subject and the centre of each row, and guesses at their columns where the user has named none."""

import re
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Message, Option, Question, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.spellings import YES_OR_NO, for_column
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.levels import Levels, unified
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading, TableOptions
from lvqkit.tables.samples.labels import Labelled, labelled_rows
from lvqkit.tables.samples.subjects import is_within, named_subjects, subject_finding, subject_stems, within_centres

_HINT = re.compile(
    r"(?i)id|name|pat|pt|sub|part|person|indiv|donor|volunt|proband|animal|mouse|rat|child|infant|woman"
    r"|pig|dog|cow|monkey|tier|mrn|nhs|sample|specimen|case|record"
)
_FEWEST_SUBJECTS = 6
_FEWEST_ROWS = 4  # of a centre, on average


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
    rows = labelled_rows(layout, target, groups, options, [], trained_merges)
    subjects = named_subjects(rows.layout, people, samples, options)
    if rows.groups is not None:
        codes = np.unique(rows.groups, return_inverse=True)[1]
        rivals = [name for name, levels in subjects.items() if name in people and not is_within(levels.codes, codes)]
        if rivals:
            name = rivals[0]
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
    identifiers = []
    for name in categories:
        levels = Levels.of(layout.body, layout.columns[name], options).unified()
        known = levels.codes >= 0
        n_subjects = len(np.unique(subjects[known]))
        is_many = len(levels.names) >= max(_FEWEST_SUBJECTS, 0.8 * n_subjects)
        if is_many and is_within(subjects[known], levels.codes[known]):
            identifiers.append(name)
    if identifiers:
        text = "Left out as identifier, since nearly each subject has its own: {names}."
        yield Guess("identifier", text, columns=identifiers, answers=[Option("keep")], names=listed(identifiers, 12))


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


def read_centres(layout: Layout, name: str, reading: Reading, notes: list[Message]) -> Array:
    """The centre of each row, from the column of this name, which must have no gaps."""
    levels = unified(Levels.of(layout.body, layout.columns[name], for_column(reading, name)), name, notes)
    check_complete(levels.codes < 0, layout, name, "centre")
    return np.array(levels.names)[levels.codes]


def centre_guess(layout: Layout, taken: set[str], reading: Reading) -> Iterator[Message]:
    """Guess the column of the centres, if exactly one is named so and holds a centre for every row."""
    named = [name for name in layout.columns if name not in taken and kinds.may_name_a_set(name)]
    named = [name for name in named if kinds.named_as_centre(layout.title(name))]
    candidates = {name: Levels.of(layout.body, layout.columns[name], reading).unified() for name in named}
    candidates = {name: levels for name, levels in candidates.items() if _could_be_centres(levels)}
    if len(candidates) != 1:
        return
    ((name, levels),) = candidates.items()
    if (levels.codes >= 0).all() and not YES_OR_NO.issuperset(level.lower() for level in levels.names):
        text = "{name} names the centres ({levels}), so each is left out in turn for the score."
        answers = [Option("adjust", name), Option("keep", name)]
        yield Guess("centre", text, columns=[name], answers=answers, name=quoted(name), levels=listed(levels.names, 4))


def _could_be_centres(levels: Levels) -> bool:
    has_fractions = any(re.fullmatch(r"-?\d*[.,]\d+", name) for name in levels.names)
    return 1 < len(levels.names) <= len(levels.codes) / _FEWEST_ROWS and not has_fractions
