"""How many of the features on a sparse path chance alone would put there (as Breheny 2019 does for the lasso)."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import column_lengths
from lvqkit.core.objective import Parameters
from lvqkit.core.rows import LocalRows
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.core.starts import cluster_means
from lvqkit.solvers.path import penalty_at
from lvqkit.solvers.proximal import on_columns
from lvqkit.training.splits import Sampling, fixed_signs

_COPIES, _MOST_DRAWS = 2000, 32  # useless columns to count among, and copies of the table to take them from


def false_share(objective: SoftObjective, point: Parameters, strength: float, groups: Array | None) -> float:
    """The number of useless columns that would enter the solution `point`, as a share of the columns in it.

    They are copies of the table with rows mirrored about the mean. One enters if its gradient outweighs the penalty.
    """
    data, lengths = objective.rows.gather(), column_lengths(point.omega)
    used, width = lengths > 0, len(lengths)
    prototypes, omega, offsets = on_columns(point, used)
    omega = np.concatenate((omega, np.zeros_like(point.omega)), axis=-1)
    pull = penalty_at(objective, strength).strength * lengths.sum()
    one_each = np.ones(objective.prototype_classes[-1] + 1, dtype=int)
    counts = []
    for signs in fixed_signs(Sampling(data.y, groups), data.X, min(-(-_COPIES // width), _MOST_DRAWS)):
        rows = LocalRows.split(data._replace(X=np.hstack((data.X[:, used], signs[:, None] * data.X))))
        means = cluster_means(rows, one_each, int(used.sum()) + width)[objective.prototype_classes, -width:]
        widened = Parameters(np.hstack((prototypes, means)), omega, offsets)
        _, gradient = replace(objective, rows=rows).with_free_omega(widened)
        counts.append(np.count_nonzero(column_lengths(gradient.omega)[-width:] > pull))
    # The columns that stay out count as useless. For each useless one that does, so many enter.
    odds = np.mean(counts) / max(width - np.mean(counts), 1.0)
    return float(odds * np.sum(~used) / used.sum())
