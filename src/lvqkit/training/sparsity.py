"""Which features a sparse model keeps: the path on all rows, and in folds to choose a point on it."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.simplest import simplest_within
from lvqkit.core.calibration import tempering
from lvqkit.core.decision import softmax
from lvqkit.core.metrics.base import column_lengths
from lvqkit.core.rows import Block
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.solvers.path import STRENGTHS, relaxed, sparse_path
from lvqkit.training.folds import dealt_folds, splits_of

_FOLDS = 5
_WORST_LOSS = 3.0  # of one held-out row, so that a wild value in it does not choose the features
_UNTESTED = 0.05  # the strength if no class can spare a row


@dataclass(frozen=True)
class Sparse:
    support: Array
    strength: float
    path: dict[str, Array]
    sharpening: float  # from held-out rows, which had no part in choosing the features either


def choose_features(
    objective: SoftObjective, rank: int, sparsity: float | str, sizes: Array, groups: Array | None, calibrates: bool
) -> Sparse:
    strengths = STRENGTHS if isinstance(sparsity, str) else np.append(STRENGTHS[sparsity > STRENGTHS], sparsity)
    squares = np.array([column_lengths(point.omega) ** 2 for point in sparse_path(objective, rank, strengths)])
    path = {
        "sparsity": strengths,
        "n_features": (squares > 0).sum(axis=1),
        "relevances": squares / squares.sum(axis=1, keepdims=True),
    }
    chosen, factor = len(strengths) - 1, 1.0
    if isinstance(sparsity, str) or calibrates:
        data = objective.rows.gather()
        folds = dealt_folds(data, groups, np.bincount(objective.prototype_classes), _FOLDS)
        if (scored := folds >= 0).any():
            logits = _held_out_logits(objective, rank, strengths, folds, isinstance(sparsity, str))
            blocks = [Block(one[scored], data.y[scored], data.weight[scored]) for one in logits]
            factors = [tempering(block, sizes) for block in blocks]
            if isinstance(sparsity, str):
                path |= _curve(blocks, factors, sizes, None if groups is None else groups[scored])
                chosen -= simplest_within(-path["log_loss"][::-1], path["log_loss_se"][::-1])
            factor = factors[chosen - len(strengths)]
        elif isinstance(sparsity, str):
            chosen = int(np.searchsorted(strengths, _UNTESTED))
    return Sparse(squares[chosen] > 0, float(strengths[chosen]), path, factor)


def _held_out_logits(objective: SoftObjective, rank: int, strengths: Array, folds: Array, at_all: bool) -> Array:
    """For each strength, or the last alone: each row's logits from a refit to the features that its fold kept."""
    data, owner = objective.rows.gather(), objective.prototype_classes
    logits = np.zeros((len(strengths) if at_all else 1, len(folds), owner[-1] + 1))
    for rows, held in splits_of(folds):
        inner, unseen, last = objective.on_rows(rows), data.X[held], None
        for step, point in enumerate(sparse_path(inner, rank, strengths), len(logits) - len(strengths)):
            if step < 0:
                continue
            if last is None or not np.array_equal(last, column_lengths(point.omega) > 0):
                last, refit = relaxed(inner, point)
                answers = inner.logits(unseen.compress(last, axis=1), refit)
            logits[step, held] = answers
    return logits


def _curve(blocks: list[Block], factors: list[float], sizes: Array, groups: Array | None) -> dict[str, Array]:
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
