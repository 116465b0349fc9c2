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
from lvqkit.estimators.configured import is_centred

NARROW_ASSAY = 30  # columns. A wider assay gets as much variance in all as this many have


def assay_factors(assays: Array) -> Array:
    """The factor on each column, given the code of its assay: min(1, √(30 / the assay's number of columns))."""
    return np.sqrt(np.minimum(NARROW_ASSAY / np.bincount(assays)[assays], 1.0))


def can_weigh(estimator: BaseEstimator) -> bool:
    """Whether `fit_weighted` takes this estimator: an LVQ classifier whose only preprocessing is to standardise."""
    return isinstance(estimator, BaseLVQ) and estimator.standardize and estimator.scale == "linear"


def fit_weighted(
    estimator: BaseLVQ, factors: Array, X: Array, y: Array, weight: Array, groups: Array | None
) -> BaseLVQ:
    """Fit a clone to the standardised columns times the factors.

    The result takes rows in the data's units, and its relevances include the factors.
    """
    moments = Moments.of(LocalRows.split(Chunk(X, y, weight)))
    standard = Standardize.of(moments, True, is_centred(estimator))
    fitted = clone(estimator).set_params(standardize=False)
    fitted = fitted.fit(standard.apply(X) * factors, y, weight, groups=groups)
    fitted.model_ = _with_factors_in_omega(fitted.model_, factors, standard)
    return fitted.set_params(standardize=estimator.standardize)


def _with_factors_in_omega(model: Model, factors: Array, standard: Standardize) -> Model:
    """Turn a model of the rows Dz, with D = diag(factors), into the same model of the standardised rows z.

    As Ω(Dz − w) = ΩD(z − D⁻¹w), Ω becomes ΩD and each prototype D⁻¹w. Ω is then scaled back to trace 1, and the link
    and the reach follow the change in the distances.
    """
    span = model.span
    omega = span.expand(model.omega) * factors
    prototypes = span.expand(model.prototypes) / factors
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
