"""Quick tests for a bent border, which spare most tables the training of bent models."""

import numpy as np
from scipy import special

from lvqkit._base.arrays import Array
from lvqkit.averaging.average import Average
from lvqkit.core.metrics.quadratic import squared_distances
from lvqkit.core.rows import Chunk

_LEVEL = 0.001  # of each test
_MOST_ROWS = 3000
_MOST_COLUMNS = 1000
_FEW_COLUMNS = 100
_MOST_NEIGHBOURS = 1500  # rows, since each is compared with every other
_FEWEST_ROWS = 40
_NEIGHBOURS = 5
# The least correlation with the residuals that a trained model could turn into a gain.
_OF_A_PRODUCT = 0.15
_OF_NEIGHBOURS = 0.15
_LEAST_GAIN = 0.005  # of the Brier score. Where a straight model is nearly always right, a bend has little to add


def may_bend(average: Average, held_out: Chunk) -> bool:
    """Whether the residuals of the straight model follow a product of two columns, or those of similar rows."""
    rows = average.held_out_rows
    n_classes = average.design.outcome.n_strata
    if len(rows) < _FEWEST_ROWS or average.X.shape[1] >= len(average.X):
        return False
    if len(np.unique(average.design.outcome.strata[rows])) < n_classes:
        return False
    some = np.unique(np.linspace(0, len(rows) - 1, _MOST_ROWS).astype(int))
    design = average.design.take(rows[some])
    # Probabilities for the rows' own mix of classes. Under class weights, residuals would follow the score itself.
    class_weight = np.bincount(held_out.y, held_out.weight) / np.bincount(held_out.y)
    residuals = design.outcome.terms - special.softmax(held_out.X[some] - np.log(class_weight), axis=1)
    weight = design.row_weight / design.row_weight.sum()
    columns = np.argsort(-np.linalg.norm(average.coefficients, axis=1), kind="stable")[:_MOST_COLUMNS]
    X = average.X[np.ix_(rows[some], columns)]
    if n_classes == 2:
        residuals = residuals[:, 1:]
    if _follow_a_product(residuals, weight, X):
        return True
    fewer = slice(None, None, -(-len(X) // _MOST_NEIGHBOURS))
    return X.shape[1] <= _FEW_COLUMNS and _follow_neighbours(residuals[fewer], X[fewer], design.subjects[fewer])


def _follow_a_product(residuals: Array, weight: Array, X: Array) -> bool:
    """Score tests for each product x_i x_j, as in principal Hessian directions (Li 1992), with Bonferroni's bound."""
    n_tests = residuals.shape[1] * X.shape[1] * (X.shape[1] + 1) / 2
    critical = -special.ndtri(_LEVEL / 2 / n_tests)
    squares = X**2
    spreads = np.sqrt(squares.T @ (squares * weight[:, None]))
    for own in (residuals - weight @ residuals).T:
        weighted = (weight * own)[:, None]
        covariances = np.abs(X.T @ (X * weighted))
        errors = np.sqrt(squares.T @ (squares * weighted**2))
        is_large = covariances > _OF_A_PRODUCT * spreads * np.sqrt(weight @ own**2)
        if (is_large & (covariances > critical * errors)).any():
            return True
    return False


def _follow_neighbours(residuals: Array, X: Array, subjects: Array) -> bool:
    """Whether a row's residuals correlate with the mean of its nearest neighbours' among the other subjects."""
    distances = squared_distances(X, X)
    distances[subjects[:, None] == subjects] = np.inf
    nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    residuals = residuals - residuals.mean(axis=0)
    around = residuals[nearest].mean(axis=1)
    correlation = np.vdot(residuals, around) / max(np.linalg.norm(residuals) * np.linalg.norm(around), 1e-300)
    standard_error = np.sqrt(2 / len(np.unique(subjects)))  # neighbours are mostly each other's
    gain = correlation**2 * np.mean(residuals**2) * max(residuals.shape[1] / 2, 1)  # in the Brier score
    return bool(correlation > max(_OF_NEIGHBOURS, -special.ndtri(_LEVEL) * standard_error) and gain > _LEAST_GAIN)
