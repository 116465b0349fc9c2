"""A fit in which some columns start with less say than others."""

from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator, clone

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.preprocessing.standardize import Moments, Standardize
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.estimators.base import BaseLVQ

NARROW_ASSAY = 30  # columns. A wider assay gets as much variance in all as this many have


def assay_factors(assays: Array) -> Array:
    """The factor on each column, given the code of its assay: min(1, √(30 / the assay's number of columns))."""
    return np.sqrt(np.minimum(NARROW_ASSAY / np.bincount(assays)[assays], 1.0))


def can_weigh(estimator: BaseEstimator) -> bool:
    return isinstance(estimator, BaseLVQ) and estimator.standardize and estimator.scale == "linear"


def fit_weighted(
    estimator: BaseLVQ, factors: Array, X: Array, y: Array, weight: Array, groups: Array | None
) -> BaseLVQ:
    """A clone that is trained on the standardised columns times the factors. It takes plain rows, and its relevances
    hold the factors."""
    standard = Standardize.of(Moments.of(LocalRows.split(Chunk(X, y, weight))), True, estimator._centres)
    fitted = clone(estimator).set_params(standardize=False).fit(standard.apply(X) * factors, y, weight, groups=groups)
    fitted.model_ = _with_factors_in_omega(fitted.model_, factors, standard)
    return fitted.set_params(standardize=estimator.standardize)


def _with_factors_in_omega(model: Model, factors: Array, standard: Standardize) -> Model:
    span = model.span
    omega, prototypes = span.expand(model.omega) * factors, span.expand(model.prototypes) / factors
    if span.basis is not None:
        directions = np.c_[span.basis * factors[span.active, None], prototypes[:, span.active].T]
        span = Span(span.active, np.linalg.qr(directions).Q)
    trace = float((omega**2).sum() / len(omega))
    ratio = 1 / trace if model.metric.is_quadratic else 1.0  # of the new distances to the old
    return replace(
        model,
        coordinates=replace(model.coordinates, standard=standard, span=span),
        prototypes=span.reduce(prototypes),
        omega=span.reduce(omega) / np.sqrt(trace),
        link=model.link.stretched(ratio),
        reach=model.reach * ratio,
    )
