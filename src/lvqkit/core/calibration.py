"""How sure a model should be. Each function returns a new model."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.decision import SMOOTHING, Link, nearest_by_class, softmax
from lvqkit.core.model import Model
from lvqkit.core.rows import Chunk, Rows, Sums

_FLATTEST = 1e-3  # above zero, so that probabilities still order the classes
_EDGES = np.geomspace(1, 1e5, 200)


def calibrated(model: Model, distances: Rows, class_sizes: Array) -> Model:
    """Fitted to blocks that hold each row's distance to each prototype, with weights that sum to 1.

    The reach only grows, so that a second calibration on held-out rows still covers the training rows.
    """
    (typical,) = distances.sum(_mean_distance, model.prototype_classes)
    link, edges = model.link.started(float(typical)), max(SMOOTHING * float(typical), 1e-300) * _EDGES
    (shares,) = distances.sum(_nearest_histogram, edges)
    reach = 2 * float(edges[np.searchsorted(np.cumsum(shares[:-2]), 0.99)])
    if model.link.is_learned:
        return replace(model, reach=max(reach, model.reach))
    sharpness = fit_sharpness(distances.map(_with_logits, link, model.prototype_classes), class_sizes)
    return replace(model, link=link.sharpened(sharpness), reach=max(reach, model.reach))


def sharpened(model: Model, factor: float) -> Model:
    return replace(model, link=model.link.sharpened(factor))


def cutoff_for(log_odds: Array, is_positive: Array, sensitivity: float | None, specificity: float | None) -> float:
    """From held-out log-odds. A new row falls below the k-th of n with the chance k/(n + 1), hence these quantiles."""
    if sensitivity is not None:
        return float(np.quantile(log_odds[is_positive], 1 - sensitivity, method="weibull"))
    return 0.0 if specificity is None else float(np.quantile(log_odds[~is_positive], specificity, method="weibull"))


def fit_sharpness(logits: Rows, class_sizes: Array, start: float = 5.0) -> float:
    """The factor on the logits with the least cross-entropy, by Newton's method inside a shrinking bracket.

    A row of a class of n counts as right only (n + 1)/(n + 2) of the time (Platt's targets). That keeps the
    factor finite on separable data.
    """
    (wanted,) = logits.sum(_target_logit, 1.0 / (class_sizes + 2.0))
    sharpness, low, high = start, _FLATTEST, 1e6
    for _ in range(60):
        expected, variance = logits.sum(_logit_moments, sharpness)
        low, high = (low, sharpness) if expected > wanted else (sharpness, high)
        proposal = sharpness + (wanted - expected) / max(variance, 1e-300)
        if abs(proposal - sharpness) < 1e-5 * sharpness:
            return float(proposal)
        sharpness = proposal if low < proposal < high else np.sqrt(low * high)
    return float(sharpness)


def _mean_distance(block: Chunk, prototype_classes: Array) -> Sums:
    return (block.weight @ nearest_by_class(block.X, prototype_classes).mean(axis=1),)


def _nearest_histogram(block: Chunk, edges: Array) -> Sums:
    """A quantile is no sum over blocks, but a histogram is."""
    return (np.bincount(np.searchsorted(edges, block.X.min(axis=1)), block.weight, len(edges) + 1),)


def _with_logits(block: Chunk, link: Link, prototype_classes: Array) -> Chunk:
    return block._replace(X=link.logits(block.X.astype(float, copy=False), prototype_classes))


def _target_logit(block: Chunk, doubt: Array) -> Sums:
    own = block.X[np.arange(len(block.y)), block.y]
    others = (block.X.sum(axis=1) - own) / (block.X.shape[1] - 1)
    return (block.weight @ (own + doubt[block.y] * (others - own)),)


def _logit_moments(block: Chunk, sharpness: float) -> Sums:
    weighted = softmax(sharpness * block.X) * block.X
    mean = weighted @ np.ones(block.X.shape[1])
    return block.weight @ mean, block.weight @ (np.vecdot(weighted, block.X) - mean**2)
