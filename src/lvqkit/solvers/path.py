"""The sparse path: from all features to one, each solution the start of the next."""

from collections.abc import Iterable, Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import column_lengths, normalized
from lvqkit.core.objective import Parameters
from lvqkit.core.penalties.columns import ColumnLasso
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.core.starts import cluster_means
from lvqkit.solvers.proximal import Descent, on_columns

STRENGTHS = np.geomspace(0.002, 2, 14)
# The ridge keeps correlated features together, and at the dense end must not hide weak ones.
_MOST_RIDGE = 0.15
_RIDGE_A_STRENGTH = 2.0
# Without mixing the odds are linear in the squares of Ω: the penalty bites far sooner, and a ridge is one more lasso.
_WITHOUT_MIXING = 0.1
_TOLERANCE = 0.05  # of the strength
_WITHOUT_PATH = 0.4  # of that, where no weaker strengths have led up to it
_REFIT_TOLERANCE = 5e-3


def sparse_path(
    objective: SoftObjective, rank: int, strengths: Array, tolerance: float = _TOLERANCE
) -> Iterator[Parameters]:
    """The solution at each of the rising strengths. The objective's columns must be features, not rotated ones.

    The prototypes are the classes' means or cluster centres. If they could move, they would carry the signal in
    place of Ω, and escape the penalty.
    """
    prototypes = cluster_means(objective.rows, np.bincount(objective.prototype_classes), len(objective.variances))
    omega = objective.metric.sparse_start(objective.rows.gather(), prototypes, rank)
    descent = Descent(*objective.started(prototypes, normalized(omega)))
    if len(strengths) == 1:
        tolerance *= _WITHOUT_PATH
    for strength in strengths:
        penalty = penalty_at(objective, strength)
        yield descent.solve(penalty, tolerance * min(penalty.strength / objective.unit, 1.0))


def penalty_at(objective: SoftObjective, strength: float) -> ColumnLasso:
    """The penalty at a strength of the path, in the units of the objective's distances."""
    if not objective.metric.mixes_features:
        return ColumnLasso(_WITHOUT_MIXING * strength * objective.unit)
    ridge = min(_MOST_RIDGE, _RIDGE_A_STRENGTH * strength)
    return ColumnLasso(strength * objective.unit, ridge * objective.unit)


def relaxed(objective: SoftObjective, parameters: Parameters) -> tuple[Array, Parameters]:
    """A mask of the columns in use, and the solution on them without the penalty, which has shrunk them."""
    used = column_lengths(parameters.omega) > 0
    return used, _unpenalised(objective.on_columns(used), on_columns(parameters, used))


def pruned(
    objective: SoftObjective, used: Array, refit: Parameters, shares: Iterable[float]
) -> Iterator[tuple[Array, Parameters]]:
    """Prune what `relaxed` gives to falling shares of its columns, the shortest first. Yields each mask and refit."""
    count = used.sum()
    for share in shares:
        longest_first = np.argsort(-column_lengths(refit.omega), kind="stable")
        ranks = np.argsort(longest_first)
        stays = ranks < np.ceil(share * count)
        if not stays.all():
            used = Span(used).expand(stays) > 0
            refit = _unpenalised(objective.on_columns(used), on_columns(refit, stays))
        yield used, refit


def _unpenalised(objective: SoftObjective, start: Parameters) -> Parameters:
    """The solution without the penalty on the columns."""
    return Descent(objective, start).solve(ColumnLasso(0.0), _REFIT_TOLERANCE)
