"""Forward selection for straight borders: add the feature that moves the class means furthest apart."""

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.validation.inner import lvq_of, model_of, rough_settings, with_settings
from lvqkit.validation.sample import Sample

_HALF_TRUST = 100  # the observations at which correlations count half
_MANY = 1000  # observations, from which on the model's own cost is the better guide
_LEAST_VARIANCE = 0.02  # of a feature's whole, added within the classes, so that no rare value looks perfect


def prefers_forward(estimator: BaseEstimator, sample: Sample) -> bool:
    lvq = lvq_of(estimator)
    metric = lvq._metric(np.ones(2, dtype=int))
    is_one_matrix = metric.is_quadratic and metric.mixes_features and not metric.matrix_of(2).any()
    return is_one_matrix and lvq.prototypes_per_class == 1 and not lvq.sparsity and sample.units.max() < _MANY


def forward_order(estimator: BaseEstimator, sample: Sample, included: Array, n_steps: int) -> Array:
    """The included features, others as they are added up to `n_steps`, and the rest by what each would add next."""
    fitted = sample.fit(with_settings(estimator, **rough_settings(estimator)))
    Z = model_of(fitted, sample.X.shape[1]).coordinates.standardize(sample.X)
    trust = 1 - _HALF_TRUST / (sample.units.max() + 1 + _HALF_TRUST)
    return added_in_turn(Z, sample.classes.indices_of(sample.y, "y"), sample.weight_or_ones, trust, included, n_steps)


def added_in_turn(Z: Array, y: Array, weight: Array, trust: float, included: Array, n_steps: int) -> Array:
    """The distance is Mahalanobis's, with the correlations within the classes multiplied by `trust`. Each step lowers
    Σ exp(−d²/8) over the pairs of classes most: Bhattacharyya's bound on the error, which no easy class can fill.

    A step regresses its feature out of all the others, as one of Cholesky's does.
    """
    member = (y == np.arange(y.max() + 1)[:, None]) * weight
    means = member @ Z / member.sum(axis=1, keepdims=True)
    offsets = (Z - means[y]) * np.sqrt(weight / weight.sum())[:, None]
    spread = np.sqrt(np.einsum("ij,ij->j", offsets, offsets) + _LEAST_VARIANCE * Z.var(axis=0) + 1e-20)
    offsets, means, left = offsets / spread, means / spread, np.ones(Z.shape[1])
    apart, factors, is_free = np.zeros((len(means), len(means))), np.zeros((0, Z.shape[1])), np.ptp(Z, axis=0) > 0
    order: list[int] = []
    while True:
        pairs = (-(apart[c, :c, None] + (means[:c] - means[c]) ** 2 / left) / 8 for c in range(1, len(means)))
        bounds = np.logaddexp.reduce([special.logsumexp(one, axis=0) for one in pairs])
        rest = np.setdiff1d(np.arange(len(left)), order)
        rest = rest[np.lexsort((bounds[rest], ~is_free[rest], ~included[rest]))]
        if len(order) >= n_steps or not len(rest):
            return np.array([*order, *rest])
        order.append(best := rest[0])
        root = np.sqrt(left[best])
        factor, gaps = (trust * offsets[:, best] @ offsets - factors[:, best] @ factors) / root, means[:, best] / root
        apart += np.subtract.outer(gaps, gaps) ** 2
        means, left, factors = means - np.outer(gaps, factor), left - factor**2, np.vstack((factors, factor))
