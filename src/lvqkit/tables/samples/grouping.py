"""The groups of a table whose user named none."""

import numpy as np

from lvqkit._base.notes import Guess, Question, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import TableOptions
from lvqkit.tables.samples.labels import labelled_rows
from lvqkit.tables.samples.subjects import is_within, named_subjects, subject_finding


def with_subjects(
    layout: Layout, given: dict[str, list[str]], options: TableOptions, notes: list[str]
) -> dict[str, list[str]]:
    """With the subjects' column as the groups, if one clearly is. Dropping it does not make its rows independent."""
    (target,), groups = given["target"], next(iter(given["groups"]), None)
    taken = {
        name for option, names in given.items() if groups or option not in ("drop", "categorical") for name in names
    }
    candidates = [name for name, place in layout.columns.items() if name not in taken and place not in layout.measured]
    candidates = [name for name in candidates if kinds.named_as_person(name) or kinds.named_as_sample(name)]
    if not candidates:
        return given
    rows = labelled_rows(layout, target, groups, options, options, [])
    subjects = named_subjects(rows.layout, candidates, options)
    if rows.groups is not None:
        codes = np.unique(rows.groups, return_inverse=True)[1]
        for name in [
            name for name, own in subjects.items() if kinds.named_as_person(name) and not is_within(own.codes, codes)
        ][:1]:
            text = "Rows with the same {shown} are in different groups of {groups}. Are they from one subject?"
            remedy = "If so, pass {@groups=name}; if not, {@drop=name}."
            notes.append(Question("subjects", text, remedy, shown=quoted(name), name=name, groups=quoted(str(groups))))
        return given
    if not subjects:
        return given
    notes.append(finding := subject_finding(subjects, len(rows.layout.body)))
    return given | {"groups": list(finding.columns)} if isinstance(finding, Guess) else given
