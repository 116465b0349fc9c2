"""The rows that a plan holds out."""

from dataclasses import replace

import numpy as np

from lvqkit.plan.options import Plan
from lvqkit.tables.table import Table
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split, folds

MOST_LEFT_OUT_ALONE = 10  # centres


def splits_of(plan: Plan, table: Table) -> list[Split]:
    """With centres, each fold is one of them or, if they are many, several."""
    sample = Sample.of(table.X, table.y, groups=table.groups)
    if table.centres is None:
        return folds(sample, plan.folds, plan.seed)
    names, codes = np.unique(table.centres, return_inverse=True)
    if len(names) > MOST_LEFT_OUT_ALONE:
        return folds(replace(sample, groups=codes), plan.folds, plan.seed)
    return [(np.flatnonzero(codes != k), np.flatnonzero(codes == k)) for k in range(len(names))]
