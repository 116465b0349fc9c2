"""Only rows and people that a model has never seen can test it."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Question, counted, listed
from lvqkit.core.fingerprints import seen_names, seen_rows
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.options import Plan
from lvqkit.tables.cells.spellings import label_form, loose
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.samples.subjects import possible_stems


@dataclass(frozen=True)
class Overlap:
    """Masks of a cohort's rows."""

    training_rows: Array
    of_training_subjects: Array  # their other rows


def overlap_of(predictor: Predictor, rows: NewRows, asked: Plan) -> Overlap:
    reference = predictor.reference
    none = np.zeros(len(rows.X), dtype=bool)
    if reference is None:
        return Overlap(none, none)
    seen = seen_rows(rows.X, reference.fingerprints, reference.rounded)
    column = next((name for name in rows.identifiers if loose(name) == loose(reference.subject_column or "")), None)
    cells = rows.groups if asked.groups is not None or column is None else np.array(rows.identifiers[column])
    if reference.subjects is None or cells is None or asked.independent_rows:
        return Overlap(seen, none)
    names, codes = np.unique(cells, return_inverse=True)
    spellings = [{label_form(stem) for stem in possible_stems(name) if stem} for name in names.tolist()]
    shared = seen_names(spellings, reference.subjects)[codes] & ~seen
    if shared.any() and asked.groups is None:
        known = np.unique(cells[shared]).tolist()
        text = "{count} of this cohort, such as {names}, have the names of training subjects. Are they the same people?"
        remedy = "If so, pass {@groups=column} to leave them out; if only the names agree, {@independent_rows=True}."
        count, name = counted(len(known), "subject"), column or reference.subject_column
        raise InputError(Question("shared_subjects", text, remedy, count=count, names=listed(known, 3), column=name))
    return Overlap(seen, shared)
