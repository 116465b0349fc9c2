"""Which features a sparse model keeps: the path on all rows, and in folds to choose a point on it."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.simplest import simplest_within
from lvqkit.core.decision import softmax
from lvqkit.core.metrics.base import column_lengths
from lvqkit.core.objective import Parameters
from lvqkit.core.rows import Chunk
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.solvers.path import STRENGTHS, pruned, relaxed, sparse_path
from lvqkit.training.cross_fitting import Calibration
from lvqkit.training.false_features import false_share
from lvqkit.training.splits import Dealing, Sampling, Split, inner_folds

_PRUNING_ERRORS = 0.5  # the choice of a strength has already given away a whole one
_Refit = tuple[Array, Parameters]  # a mask of the features, and the solution on them
_SHARES = 0.8 ** np.arange(8)  # of the features, that pruning leaves
_FOLDS = 5
_FALSE_SHARE = 0.2  # of the features at a strength, that chance may account for
_SURE_ERRORS = 4.0  # the most log-loss that is given away to get there
_ENOUGH_ROWS = 10  # for each feature, from which the folds alone keep noise out
_WORST_LOSS = 3.0  # of one held-out row, so that a wild value in it does not choose the features
_UNTESTED = 0.05  # the strength if no class can spare a row


@dataclass(frozen=True)
class Sparse:
    support: Array
    strength: float
    path: dict[str, Array]
    sharpening: float  # from held-out rows, which had no part in choosing the features either


def strengths_for(sparsity: float | str, objective: SoftObjective, keeps_path: bool) -> Array:
    """Under one full matrix and straight borders a column can return, so the way to a strength does not matter."""
    if isinstance(sparsity, str):
        return STRENGTHS
    classes = objective.prototype_classes
    is_straight = objective.metric.matrix_of(len(classes))[-1] == 0 and len(classes) == classes[-1] + 1
    if objective.metric.mixes_features and is_straight and not keeps_path:
        return np.array([sparsity])
    return np.append(STRENGTHS[sparsity > STRENGTHS], sparsity)


def choose_features(
    objective: SoftObjective,
    rank: int,
    strengths: Array,
    is_auto: bool,
    sizes: Array,
    groups: Array | None,
    calibrates: bool,
) -> Sparse:
    """At the last of the strengths or, if `is_auto`, at the best."""
    points = list(sparse_path(objective, rank, strengths))
    squares = np.array([column_lengths(point.omega) ** 2 for point in points])
    path = {
        "sparsity": strengths,
        "n_features": (squares > 0).sum(axis=1),
        "relevances": squares / squares.sum(axis=1, keepdims=True),
    }
    if not (is_auto or calibrates):
        return Sparse(squares[-1] > 0, float(strengths[-1]), path, 1.0)
    data = objective.rows.gather()
    splits = inner_folds(Sampling(data.y, groups), Dealing(data.X, np.bincount(objective.prototype_classes)), _FOLDS)
    if not splits:
        chosen = int(np.searchsorted(strengths, _UNTESTED)) if is_auto else -1
        return Sparse(squares[chosen] > 0, float(strengths[chosen]), path, 1.0)
    parts = [train for train, _ in splits]
    refits = [_refits(objective.on_rows(rows), rank, strengths, is_auto) for rows in parts]
    curve, factors = _scored(objective, splits, refits, sizes, groups)
    if not is_auto:
        return Sparse(squares[-1] > 0, float(strengths[-1]), path, factors[-1])

    # The folds share their rows, so with few of them they can favour a model that is half noise.
    chosen, has_few_rows = _sparsest(curve), sizes.sum() < _ENOUGH_ROWS * len(objective.variances)
    while has_few_rows and chosen < _sparsest(curve, _SURE_ERRORS):
        if false_share(objective, points[chosen], strengths[chosen], groups) <= _FALSE_SHARE:
            break
        chosen += 1

    # A penalty that is weak enough to keep the differences of correlated features also lets noise in. Without the
    # penalty those differences grow and the noise does not, so it can then be pruned.
    smaller = [
        list(pruned(objective.on_rows(rows), *own[chosen], _SHARES)) for rows, own in zip(parts, refits, strict=True)
    ]
    by_share, factors = _scored(objective, splits, smaller, sizes, groups)
    step = _sparsest(by_share, _PRUNING_ERRORS)
    *_, (support, _) = pruned(objective, *relaxed(objective, points[chosen]), _SHARES[: step + 1])
    return Sparse(support, float(strengths[chosen]), path | curve, factors[step])


def _sparsest(curve: dict[str, Array], n_errors: float = 1.0) -> int:
    """The last that is within so many standard errors of the best."""
    return len(curve["log_loss"]) - 1 - simplest_within(-curve["log_loss"][::-1], n_errors * curve["log_loss_se"][::-1])


def _refits(objective: SoftObjective, rank: int, strengths: Array, at_all: bool) -> list[_Refit]:
    """To the features that each strength keeps, or the last alone."""
    refits: list[_Refit] = []
    for point in (
        deque(sparse_path(objective, rank, strengths), maxlen=1)
        if not at_all
        else sparse_path(objective, rank, strengths)
    ):
        is_same = refits and np.array_equal(refits[-1][0], column_lengths(point.omega) > 0)
        refits.append(refits[-1] if is_same else relaxed(objective, point))
    return refits


def _scored(
    objective: SoftObjective, splits: list[Split], refits: list[list[_Refit]], sizes: Array, groups: Array | None
) -> tuple[dict[str, Array], list[float]]:
    """From each fold's sequence of refits: the held-out curve, and the best sharpness at each step."""
    data = objective.rows.gather()
    scored = np.sort(np.concatenate([test for _, test in splits]))
    logits = np.zeros((len(refits[0]), len(data.y), len(sizes)))
    for (_, held), own in zip(splits, refits, strict=True):
        unseen = data.X[held]
        logits[:, held] = [objective.logits(unseen.compress(used, axis=1), refit) for used, refit in own]
    blocks = [Chunk(one[scored], data.y[scored], data.weight[scored]) for one in logits]
    factors = [Calibration(block, sizes).factor for block in blocks]
    return _curve(blocks, factors, sizes, None if groups is None else groups[scored]), factors


def _curve(blocks: list[Chunk], factors: list[float], sizes: Array, groups: Array | None) -> dict[str, Array]:
    """The log-loss at each strength's best sharpness, and the standard error of its difference from the least.

    At a fixed sharpness it would measure how overconfident a refit is, and not how well it parts the classes.
    """
    y, weight = blocks[0].y, blocks[0].weight / blocks[0].weight.sum()
    rights = [softmax(factor * block.X)[np.arange(len(y)), y] for block, factor in zip(blocks, factors, strict=True)]
    losses = -np.log(np.maximum(rights, np.exp(-_WORST_LOSS) / (len(sizes) / 2)))
    means = losses @ weight
    surprises = losses - losses[means.argmin()] - (means - means.min())[:, None]
    if groups is None:  # a row of weight 3 is three observations
        variances = surprises**2 @ (weight * (np.bincount(y, weight, len(sizes)) / sizes)[y])
    else:
        variances = np.array([(np.bincount(groups, weight * one) ** 2).sum() for one in surprises])
    return {"log_loss": means, "log_loss_se": np.sqrt(variances)}
