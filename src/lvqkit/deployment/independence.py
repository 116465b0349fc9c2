"""Which of a cohort's rows and subjects trained a model. Only those that it has never seen can test it."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Option, Private, Question, counted, listed, quoted
from lvqkit.core.fingerprints import seen_names, seen_rows
from lvqkit.core.reference import Reference
from lvqkit.plan.options import Plan
from lvqkit.tables.cells.spellings import label_form
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.samples.subjects import possible_stems


@dataclass(frozen=True)
class Overlap:
    """What a cohort shares with a model's training rows."""

    training_rows: Array  # a mask of the cohort's rows
    of_training_subjects: Array  # a mask of its other rows that are from training subjects
    questions: tuple[Message, ...] = ()


def overlap_of(reference: Reference | None, rows: NewRows, asked: Plan) -> Overlap:
    """Find the training rows by their values, and the training subjects by their names in any column."""
    no_rows = np.zeros(len(rows.X), dtype=bool)
    if reference is None:
        return Overlap(no_rows, no_rows)
    is_seen = seen_rows(rows.X, reference.fingerprints, reference.rounded)
    if asked.independent_rows or not reference.all_subjects:
        return Overlap(is_seen, no_rows)
    matches = {column: _are_known(cells, reference) & ~is_seen for column, cells in rows.names.items()}
    column = max(matches, key=lambda name: matches[name].sum(), default=None)
    if column is None or not matches[column].any():
        return Overlap(is_seen, no_rows)
    if asked.groups is not None and column == rows.subject_column:
        return Overlap(is_seen, matches[column])
    known = np.unique(rows.names[column][matches[column]]).tolist()
    text = "In {name}, {count} of this cohort{examples} have the names of training subjects. Are they the same people?"
    question = Question(
        "shared_subjects",
        text,
        "If so, {pass} {@groups} to leave them out; if only the names agree, {@independent_rows}.",
        answers=[Option("groups", column), Option("independent_rows", True)],
        name=quoted(column),
        count=counted(len(known), "subject"),
        examples=Private(f", such as {listed(known, 3)},", ""),
    )
    return Overlap(is_seen, no_rows, (question,))


def _are_known(cells: Array, reference: Reference) -> Array:
    """A mask of the cells that name a training subject, as a whole or by their stem."""
    names, codes = np.unique(cells.astype(str), return_inverse=True)
    spellings = [{label_form(stem) for stem in possible_stems(name) if stem} for name in names.tolist()]
    is_known = np.any([seen_names(spellings, prints) for prints in reference.all_subjects], axis=0)
    return is_known[codes]
