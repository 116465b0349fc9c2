"""Which features a sparse model keeps: the path on all rows, and in folds to choose a point on it."""

from collections import deque
from collections.abc import Iterable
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

_Refit = tuple[Array, Parameters]  # a mask of the features, and the solution on them

_FOLDS = 5
_UNTESTED = 0.05  # the strength if no class can spare a row
_WORST_LOSS = 3.0  # of one held-out row, so that a wild value in it does not choose the features
_ENOUGH_ROWS = 10  # for each feature, from which the folds alone keep noise out
_FALSE_SHARE = 0.2  # of the features at a strength, that chance may account for
_SURE_ERRORS = 4.0  # standard errors: the most log-loss that is given away to get there
_SHARES = 0.8 ** np.arange(8)  # of the features, that pruning leaves
_PRUNING_ERRORS = 0.5  # standard errors; the choice of a strength has already given away a whole one


@dataclass(frozen=True)
class Sparse:
    """The features that a sparse model keeps, and how they were chosen."""

    support: Array  # a mask of the objective's columns
    strength: float
    path: dict[str, Array]  # as in a classifier's `path_`
    sharpening: float  # the factor on the logits, from held-out rows that had no part in choosing the features either


def strengths_for(sparsity: float | str, objective: SoftObjective, keeps_path: bool) -> Array:
    """The rising strengths to solve at: all for "auto", and otherwise the weaker ones that lead up to `sparsity`.

    Under one full matrix and straight borders a column can return, so the way to a strength does not matter. The
    weaker ones are then skipped, unless the path is to be kept.
    """
    if isinstance(sparsity, str):
        return STRENGTHS
    classes = objective.prototype_classes
    has_one_matrix = objective.metric.matrix_of(len(classes))[-1] == 0
    has_one_prototype_a_class = len(classes) == classes[-1] + 1
    if objective.metric.mixes_features and has_one_matrix and has_one_prototype_a_class and not keeps_path:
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
    """Choose the features that the last of the strengths keeps or, if `is_auto`, choose by cross-validation.

    That takes the greatest strength whose held-out log-loss is within one standard error of the least, and prunes its
    features. `sizes` are the observations of each class. With `calibrates`, a given strength is cross-validated too,
    for the factor on the logits.
    """
    points = list(sparse_path(objective, rank, strengths))
    squares = np.array([column_lengths(point.omega) ** 2 for point in points])
    supports = squares > 0  # strengths x columns
    path = {
        "sparsity": strengths,
        "n_features": supports.sum(axis=1),
        "relevances": squares / squares.sum(axis=1, keepdims=True),
    }
    if not (is_auto or calibrates):
        return Sparse(supports[-1], float(strengths[-1]), path, 1.0)
    data = objective.rows.gather()
    splits = inner_folds(Sampling(data.y, groups), Dealing(data.X, np.bincount(objective.prototype_classes)), _FOLDS)
    if not splits:
        chosen = int(np.searchsorted(strengths, _UNTESTED)) if is_auto else -1
        return Sparse(supports[chosen], float(strengths[chosen]), path, 1.0)
    refits = [_refits(objective.on_rows(train), rank, strengths, at_each=is_auto) for train, _ in splits]
    curve, factors = _cross_validate(objective, splits, refits, sizes, groups)
    if not is_auto:
        return Sparse(supports[-1], float(strengths[-1]), path, factors[-1])

    # The folds share their rows, so with few of them they can favour a model that is half noise.
    chosen = _sparsest(curve)
    has_few_rows = sizes.sum() < _ENOUGH_ROWS * len(objective.variances)
    while has_few_rows and chosen < _sparsest(curve, _SURE_ERRORS):
        if false_share(objective, points[chosen], strengths[chosen], groups) <= _FALSE_SHARE:
            break
        chosen += 1

    # A penalty that is weak enough to keep the differences of correlated features also lets noise in. Without the
    # penalty those differences grow and the noise does not, so it can then be pruned.
    pruned_refits = [
        list(pruned(objective.on_rows(train), *fold_refits[chosen], _SHARES))
        for (train, _), fold_refits in zip(splits, refits, strict=True)
    ]
    pruning_curve, factors = _cross_validate(objective, splits, pruned_refits, sizes, groups)
    step = _sparsest(pruning_curve, _PRUNING_ERRORS)
    is_used, refit = relaxed(objective, points[chosen])
    support, _ = list(pruned(objective, is_used, refit, _SHARES[: step + 1]))[-1]
    return Sparse(support, float(strengths[chosen]), path | curve, factors[step])


def _sparsest(curve: dict[str, Array], n_errors: float = 1.0) -> int:
    """The index of the last point on a curve whose log-loss is within so many standard errors of the least."""
    scores = -curve["log_loss"][::-1]  # the sparsest first
    tolerances = n_errors * curve["log_loss_se"][::-1]
    return len(scores) - 1 - simplest_within(scores, tolerances)


def _refits(objective: SoftObjective, rank: int, strengths: Array, at_each: bool) -> list[_Refit]:
    """Refit without the penalty to the features that a strength keeps: at each strength, or at the last alone."""
    points: Iterable[Parameters] = sparse_path(objective, rank, strengths)
    if not at_each:
        points = deque(points, maxlen=1)
    refits: list[_Refit] = []
    for point in points:
        has_same_features = refits and np.array_equal(refits[-1][0], column_lengths(point.omega) > 0)
        refits.append(refits[-1] if has_same_features else relaxed(objective, point))
    return refits


def _cross_validate(
    objective: SoftObjective, splits: list[Split], refits: list[list[_Refit]], sizes: Array, groups: Array | None
) -> tuple[dict[str, Array], list[float]]:
    """Score each fold's sequence of refits on its held-out rows.

    Returns the curve of the log-loss along the sequence, and the best factor on the logits at each step.
    """
    data = objective.rows.gather()
    scored = np.sort(np.concatenate([test for _, test in splits]))
    logits = np.zeros((len(refits[0]), len(data.y), len(sizes)))  # steps x rows x classes
    for (_, test), fold_refits in zip(splits, refits, strict=True):
        X_test = data.X[test]
        logits[:, test] = [objective.logits(X_test.compress(is_used, axis=1), refit) for is_used, refit in fold_refits]
    held_out = [Chunk(step_logits[scored], data.y[scored], data.weight[scored]) for step_logits in logits]
    factors = [Calibration(chunk, sizes).factor for chunk in held_out]
    scored_groups = None if groups is None else groups[scored]
    return _log_loss_curve(held_out, factors, sizes, scored_groups), factors


def _log_loss_curve(
    held_out: list[Chunk], factors: list[float], sizes: Array, groups: Array | None
) -> dict[str, Array]:
    """The log-loss of each step's held-out logits, and the standard error of its difference from the least.

    The log-loss is −Σ wᵢ ln pᵢ, for weights that sum to 1 and the probability pᵢ of row i's own class. Let rᵢ be the
    row's loss minus its loss at the best step, less the mean of that. The variance is Σ wᵢ vᵢ rᵢ², where vᵢ is the
    weight of one observation of the row's class. With groups it is the sum over the groups of (Σ wᵢ rᵢ)².

    Each step's logits are multiplied by its own factor. At a fixed sharpness the log-loss would measure how
    overconfident a refit is, and not how well it parts the classes.
    """
    y = held_out[0].y
    weight = held_out[0].weight / held_out[0].weight.sum()
    n_classes = len(sizes)
    rows = np.arange(len(y))
    probabilities = [softmax(factor * chunk.X)[rows, y] for chunk, factor in zip(held_out, factors, strict=True)]
    least_probability = np.exp(-_WORST_LOSS) / (n_classes / 2)
    losses = -np.log(np.maximum(probabilities, least_probability))  # steps x rows
    means = losses @ weight
    residuals = losses - losses[means.argmin()] - (means - means.min())[:, None]
    if groups is None:
        observation_weights = np.bincount(y, weight, n_classes) / sizes  # a row of weight 3 is three observations
        variances = residuals**2 @ (weight * observation_weights[y])
    else:
        variances = np.array([(np.bincount(groups, weight * of_step) ** 2).sum() for of_step in residuals])
    return {"log_loss": means, "log_loss_se": np.sqrt(variances)}
