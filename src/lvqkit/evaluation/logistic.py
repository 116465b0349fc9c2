"""Penalised logistic regression: what a reader would have tried instead."""

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from lvqkit._base.arrays import Array
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.preprocessing.standardize import Moments
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.parallel.threads import row_threads
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import inner_folds

_ENOUGH, _FEW_COEFFICIENTS, _TUNING_FOLDS = 10_000, 150, 3
_INVERSE_STRENGTHS = np.geomspace(0.003, 3, 4)
_TAKES_ALPHA = "alpha" in LogisticRegression().get_params()


def logistic_probabilities(
    train: Sample, X: Array, balance: bool, seed: int, every_row: bool = False
) -> tuple[Array, Array]:
    """For the rows X, on all features, with the ridge penalty of the least held-out log-loss.

    Also gives the training rows' own, from the folds that chose it: NaN where none held a row out, unless `every_row`.
    """
    y, shares = train.classes.indices_of(train.y, "y"), train.classes.class_weights("balanced" if balance else None)
    weight = shares[y] * train.weight_or_ones
    rows = LocalRows.split(Chunk(train.X, y, np.ones(len(y))))
    coordinates = Coordinates.from_moments(Moments.of(rows), scaled=True)
    if coordinates.span.n_dimensions > len(y):  # a ridge does not notice a rotation, which makes a wide table narrow
        coordinates = coordinates.onto_span(rows, wide=True)
    Z, losses = coordinates.encode(train.X), np.zeros(len(_INVERSE_STRENGTHS))
    held_out = np.full((len(_INVERSE_STRENGTHS), len(y), len(shares)), np.nan)
    # Newton's method needs few steps, and each is cheap while the coefficients are few.
    solver = "newton-cholesky" if len(shares) == 2 and Z.shape[1] <= _FEW_COEFFICIENTS else "lbfgs"
    with row_threads(), config_context(skip_parameter_validation=True, assume_finite=True):
        for inner, held in inner_folds(train, seed)[: None if every_row else _TUNING_FOLDS]:
            model = LogisticRegression(solver=solver, tol=1e-3, max_iter=_ENOUGH, warm_start=True)
            for i, C in enumerate(_INVERSE_STRENGTHS):
                model.set_params(**_ridge(C)).fit(Z[inner], y[inner], weight[inner])
                held_out[i, held] = model.predict_proba(Z[held])
                right = held_out[i, held, y[held]]
                losses[i] -= weight[held] @ np.log(np.maximum(right, 1e-3))
        best = _INVERSE_STRENGTHS[losses.argmin()] if losses.any() else 1.0
        model = LogisticRegression(solver=solver, max_iter=_ENOUGH, **_ridge(best))
        return model.fit(Z, y, weight).predict_proba(coordinates.encode(X)), held_out[losses.argmin()]


def _ridge(C: float) -> dict[str, float]:
    """From scikit-learn 1.10 on, the penalty is given by its strength, and before by the inverse."""
    return {"alpha": 1 / C} if _TAKES_ALPHA else {"C": C}
