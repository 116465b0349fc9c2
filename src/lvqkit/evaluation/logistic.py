"""Penalised logistic regression: what a reader would have tried instead."""

import numpy as np
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from lvqkit._base.arrays import Array
from lvqkit.evaluation.ridge import ridge_coordinates
from lvqkit.parallel.threads import row_threads
from lvqkit.resampling.sample import Sample
from lvqkit.training.splits import inner_folds

_MOST_STEPS = 10_000
_FEW_COEFFICIENTS = 150
_TUNING_FOLDS = 3
_INVERSE_STRENGTHS = np.geomspace(0.003, 3, 4)
_TAKES_ALPHA = "alpha" in LogisticRegression().get_params()


def logistic_probabilities(
    train: Sample, X: Array, balance: bool, seed: int, every_row: bool = False
) -> tuple[Array, Array]:
    """Fit a ridge logistic regression on all features, with the penalty of the least log-loss in inner folds.

    Returns the class probabilities of the rows X, and those that the inner folds gave the training rows. The latter
    are NaN where no fold held a row out, unless `every_row` is asked for.
    """
    y = train.outcome.strata
    class_weights = train.classes.class_weights("balanced" if balance else None)
    weight = class_weights[y] * train.weight_or_ones
    coordinates = ridge_coordinates(train.X)
    Z = coordinates.encode(train.X)
    log_losses = np.zeros(len(_INVERSE_STRENGTHS))
    held_out = np.full((len(_INVERSE_STRENGTHS), len(y), len(class_weights)), np.nan)
    # Newton's method needs few steps, and each is cheap while the coefficients are few.
    solver = "newton-cholesky" if len(class_weights) == 2 and Z.shape[1] <= _FEW_COEFFICIENTS else "lbfgs"
    with row_threads(), config_context(skip_parameter_validation=True, assume_finite=True):
        for inner, test in inner_folds(train.sampling, seed)[: None if every_row else _TUNING_FOLDS]:
            model = LogisticRegression(solver=solver, tol=1e-3, max_iter=_MOST_STEPS, warm_start=True)
            for i, C in enumerate(_INVERSE_STRENGTHS):
                model.set_params(**_ridge(C)).fit(Z[inner], y[inner], weight[inner])
                held_out[i, test] = model.predict_proba(Z[test])
                of_true_class = held_out[i, test, y[test]]
                log_losses[i] -= weight[test] @ np.log(np.maximum(of_true_class, 1e-3))
        best = _INVERSE_STRENGTHS[log_losses.argmin()] if log_losses.any() else 1.0
        model = LogisticRegression(solver=solver, max_iter=_MOST_STEPS, **_ridge(best)).fit(Z, y, weight)
        return model.predict_proba(coordinates.encode(X)), held_out[log_losses.argmin()]


def _ridge(C: float) -> dict[str, float]:
    """The keyword for a ridge penalty of 1/C: `alpha` from scikit-learn 1.10 on, and `C` before."""
    return {"alpha": 1 / C} if _TAKES_ALPHA else {"C": C}
