"""How many of the features on a sparse path chance alone would put there (as Breheny 2019 does for the lasso)."""

import math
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

_NULL_COLUMNS = 2000  # to count among
_MOST_DRAWS = 32  # copies of the table to take them from


def false_share(objective: SoftObjective, point: Parameters, strength: float, groups: Array | None) -> float:
    """The number of null columns that would enter the solution `point`, as a share of the columns in it.

    The null columns are copies of the table with rows mirrored about the mean. One enters if its gradient outweighs
    the penalty. If m of a copy's p columns enter on average, the share is m/(p − m) × columns left out / columns used.
    """
    data = objective.rows.gather()
    lengths = column_lengths(point.omega)
    is_used = lengths > 0
    width = len(lengths)
    prototypes, omega, offsets = on_columns(point, is_used)
    omega = np.concatenate((omega, np.zeros_like(point.omega)), axis=-1)
    threshold = penalty_at(objective, strength).strength * lengths.sum()
    one_per_class = np.ones(objective.prototype_classes[-1] + 1, dtype=int)
    n_draws = min(math.ceil(_NULL_COLUMNS / width), _MOST_DRAWS)
    n_entering = []
    for signs in fixed_signs(Sampling(data.y, groups), data.X, n_draws):
        null_columns = signs[:, None] * data.X
        rows = LocalRows.split(data._replace(X=np.hstack((data.X[:, is_used], null_columns))))
        class_means = cluster_means(rows, one_per_class, int(is_used.sum()) + width)
        null_prototypes = class_means[objective.prototype_classes, -width:]
        widened = Parameters(np.hstack((prototypes, null_prototypes)), omega, offsets)
        _, gradient = replace(objective, rows=rows).with_free_omega(widened)
        n_entering.append(np.count_nonzero(column_lengths(gradient.omega)[-width:] > threshold))
    # The columns that stay out count as null. For each null column that does, so many enter.
    odds = np.mean(n_entering) / max(width - np.mean(n_entering), 1.0)
    return float(odds * np.sum(~is_used) / is_used.sum())
