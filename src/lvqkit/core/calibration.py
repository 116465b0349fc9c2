"""Calibration: the sharpness of a model's probabilities, its reach and its cut-off. No model is changed in place."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.decision import SMOOTHING, Link, nearest_by_class, softmax
from lvqkit.core.model import Model
from lvqkit.core.rows import Chunk, Rows, Sums

_FLATTEST = 1e-3  # above zero, so that probabilities still order the classes
_STEEPEST = 1e6
_MOST_NEWTON_STEPS = 60
_EDGES = np.geomspace(1, 1e5, 200)  # of the histogram of distances, as multiples of the first edge


def calibrated(model: Model, distances: Rows, class_sizes: Array) -> Model:
    """Fit a model's link and reach to each row's distance to each prototype. The rows' weights sum to 1.

    The reach is twice the 99th percentile of the distance to the nearest prototype. It only grows, so that a second
    calibration on held-out rows still covers the training rows.
    """
    mean_distance = float(distances.sum(_mean_distance, model.prototype_classes)[0])
    edges = max(SMOOTHING * mean_distance, 1e-300) * _EDGES
    (shares,) = distances.sum(_nearest_histogram, edges)
    percentile = float(edges[np.searchsorted(np.cumsum(shares[:-2]), 0.99)])
    reach = max(2 * percentile, model.reach)
    if model.link.is_learned:
        return replace(model, reach=reach)
    link = model.link.started(mean_distance)
    sharpness = fit_sharpness(distances.map(_with_logits, link, model.prototype_classes), class_sizes)
    return replace(model, link=link.sharpened(sharpness), reach=reach)


def sharpened(model: Model, factor: float) -> Model:
    """The model with its logits multiplied by a factor."""
    return replace(model, link=model.link.sharpened(factor))


def cutoff_for(log_odds: Array, is_positive: Array, sensitivity: float | None, specificity: float | None) -> float:
    """The cut-off on held-out log-odds that gives a sensitivity or a specificity; 0 if neither is asked for.

    A new row falls below the k-th of n with the chance k/(n + 1), hence Weibull's quantiles.
    """
    if sensitivity is not None:
        return float(np.quantile(log_odds[is_positive], 1 - sensitivity, method="weibull"))
    if specificity is not None:
        return float(np.quantile(log_odds[~is_positive], specificity, method="weibull"))
    return 0.0


def fit_sharpness(logits: Rows, class_sizes: Array, start: float = 5.0) -> float:
    """The factor s on the logits l with the least cross-entropy, by Newton's method inside a shrinking bracket.

    With p = softmax(s l) and the targets t, the cross-entropy has the derivative E_p[l] − E_t[l] and the second
    derivative Var_p[l], each a weighted sum over the rows. A row of a class of n counts as right only (n + 1)/(n + 2)
    of the time (Platt 1999). That keeps the factor finite on separable data.
    """
    (target,) = logits.sum(_target_logit, 1.0 / (class_sizes + 2.0))
    sharpness = start
    low = _FLATTEST
    high = _STEEPEST
    for _ in range(_MOST_NEWTON_STEPS):
        expected, variance = logits.sum(_logit_moments, sharpness)
        if expected > target:
            high = sharpness
        else:
            low = sharpness
        proposal = sharpness + (target - expected) / max(variance, 1e-300)
        if abs(proposal - sharpness) < 1e-5 * sharpness:
            return float(proposal)
        sharpness = proposal if low < proposal < high else np.sqrt(low * high)
    return float(sharpness)


def _mean_distance(chunk: Chunk, prototype_classes: Array) -> Sums:
    """The weighted sum of each row's mean distance to the classes."""
    return (chunk.weight @ nearest_by_class(chunk.X, prototype_classes).mean(axis=1),)


def _nearest_histogram(chunk: Chunk, edges: Array) -> Sums:
    """A weighted histogram of the distances to the nearest prototype. Unlike a quantile, it is a sum over chunks."""
    bins = np.searchsorted(edges, chunk.X.min(axis=1))
    return (np.bincount(bins, chunk.weight, len(edges) + 1),)


def _with_logits(chunk: Chunk, link: Link, prototype_classes: Array) -> Chunk:
    """The chunk with logits in place of its distances."""
    return chunk._replace(X=link.logits(chunk.X.astype(float, copy=False), prototype_classes))


def _target_logit(chunk: Chunk, doubt: Array) -> Sums:
    """The weighted sum of E_t[l]. The target t spreads the `doubt` of a row's class evenly over the other classes."""
    logits = chunk.X
    true_logit = logits[np.arange(len(chunk.y)), chunk.y]
    mean_of_others = (logits.sum(axis=1) - true_logit) / (logits.shape[1] - 1)
    return (chunk.weight @ (true_logit + doubt[chunk.y] * (mean_of_others - true_logit)),)


def _logit_moments(chunk: Chunk, sharpness: float) -> Sums:
    """The weighted sums of E_p[l] and Var_p[l], for p = softmax(sharpness x l)."""
    logits = chunk.X
    weighted = softmax(sharpness * logits) * logits
    mean = weighted @ np.ones(logits.shape[1])
    variance = np.vecdot(weighted, logits) - mean**2
    return chunk.weight @ mean, chunk.weight @ variance
