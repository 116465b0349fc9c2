"""Ridge regression with an outcome's own likelihood, such as ridge Cox: what a reader would have tried instead."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.preprocessing.standardize import Moments
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.outcomes.scored import ScoredOutcome
from lvqkit.parallel.threads import row_threads
from lvqkit.resampling.sample import Sample
from lvqkit.training.splits import inner_folds

_PRIOR_VARIANCES = np.geomspace(0.03, 8, 5)  # of the linear predictor. The penalty is the number of features over it
_TUNING_FOLDS = 3


def ridge_coordinates(X: Array) -> Coordinates:
    """The standardised columns of X. A wide table is rotated onto its rows' span, which a ridge does not notice."""
    rows = LocalRows.split(Chunk(X, np.zeros(len(X), dtype=int), np.ones(len(X))))
    coordinates = Coordinates.from_moments(Moments.of(rows), scaled=True)
    return coordinates.onto_span(rows, wide=True) if coordinates.span.n_dimensions > len(X) else coordinates


def ridge_predictors(train: Sample, X: Array, seed: int) -> tuple[Array, Array]:
    """Fit a ridge regression on all features, with the penalty of the least loss in inner folds.

    Returns its linear predictor for the training rows, and for the rows X. With centres, each has its own intercepts.
    """
    outcome = train.outcome
    assert isinstance(outcome, ScoredOutcome)
    coordinates = ridge_coordinates(train.X)
    Z = coordinates.encode(train.X)
    penalties = coordinates.span.active.sum() / np.array(_PRIOR_VARIANCES)
    centres = np.zeros(len(Z), dtype=int) if train.centres is None else train.centres
    losses = np.zeros(len(penalties))
    with row_threads():
        for inner, test in inner_folds(train.sampling, seed)[:_TUNING_FOLDS]:
            training = outcome.take(inner)
            held_out = outcome.take(test)
            coefficients = None
            for i, penalty in enumerate(penalties):
                coefficients = training.regression(Z[inner], centres[inner], penalty, coefficients)
                losses[i] += held_out.loss(Z[test] @ coefficients)[0]
        coefficients = outcome.regression(Z, centres, penalties[losses.argmin()])
    return Z @ coefficients, coordinates.encode(X) @ coefficients
