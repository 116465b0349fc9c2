"""The rows that a plan holds out."""

import numpy as np

from lvqkit.plan.options import Plan
from lvqkit.tables.table import Table
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split, centre_folds, folds

MOST_LEFT_OUT_ALONE = 10  # centres


def splits_of(plan: Plan, table: Table) -> list[Split]:
    """With centres, each fold is one of them or, if they are many, several."""
    if table.centres is None:
        return mixed_splits(plan, table)
    centres = np.unique(table.centres, return_inverse=True)[1]
    return centre_folds(Sample(table.X, table.y, centres=centres), MOST_LEFT_OUT_ALONE, plan.seed)


def mixed_splits(plan: Plan, table: Table) -> list[Split]:
    """Ordinary folds, which have every centre on both sides."""
    return folds(Sample.of(table.X, table.y, groups=table.groups), plan.folds, plan.seed)
