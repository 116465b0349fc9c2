"""From a linear score to a classifier: the class means as prototypes, a metric and probabilities."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from lvqkit._base.arrays import Array
from lvqkit._base.protocols import ClassWeight
from lvqkit.averaging.design import Design
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.core.decision import MixtureLink
from lvqkit.core.metrics.matrix import Matrix
from lvqkit.core.model import Model
from lvqkit.core.rows import Chunk
from lvqkit.estimators.classifiers import GMLVQ
from lvqkit.estimators.configured import holding
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.training.inputs import Classes

_LEAST_VARIANCE = 1e-3  # within the classes, of a score whose whole variance is 1
_LEAST_REACH = 25.0  # five standard deviations, squared


class Discriminant(NamedTuple):
    """A calibrated classifier, and the logits that it stands for in the inner folds."""

    classifier: GMLVQ
    held_out: Chunk  # those logits, with their rows' classes and weights


def discriminant_of(score: LinearScore, classes: Classes, class_weight: ClassWeight) -> Discriminant:
    """A GMLVQ of rank C − 1 whose prototypes are the class means, with a link that is fitted to held-out rows.

    Its distance is Mahalanobis's between the scores, so a class between two others is not masked (Hastie, Buja and
    Tibshirani 1995).
    """
    design, held_out_scores = score.for_calibration
    y = design.outcome.strata
    whitening = _whitening(score)
    distances = _distances(held_out_scores, score, whitening)
    weight = design.row_weight * classes.class_weights(class_weight)[y]
    scale, offsets = _fit_link(distances, design, weight / weight.sum())
    omega = (score.coefficients @ whitening).T
    if not omega.any():  # nothing differs between the classes
        omega = np.ones_like(omega) * score.average.varies[score.features] + 1e-300
        scale = 1e-300
    trace = max(float((omega**2).sum()), 1e-300)
    nearest = (_distances(score.training_scores, score, whitening).min(axis=1), distances.min(axis=1))
    reach = 4 * max(np.quantile(part, 0.99) for part in nearest)  # of a squared distance, so twice as far
    coordinates = score.coordinates
    model = Model(
        coordinates,
        Matrix(),
        coordinates.span.reduce(score.prototypes),
        np.arange(len(offsets)),
        coordinates.span.reduce(omega)[None] / np.sqrt(trace),
        MixtureLink(np.full(len(offsets), scale * trace), offsets),
        max(reach, _LEAST_REACH) / trace,
    )
    classifier = GMLVQ(n_components=min(omega.shape), loss="soft", class_weight=class_weight, monotone=True)
    return Discriminant(holding(classifier, model, classes), Chunk(offsets - scale * distances, y, weight))


def _whitening(score: LinearScore) -> Array:
    """W with WWᵀ the inverse of the held-out scores' covariance within the classes, (C − 1) x rank."""
    design, scores = score.for_calibration
    offsets = scores - design.prototypes(scores)[design.outcome.strata]
    covariance = offsets.T @ (offsets * design.weight[:, None])
    n_scores = len(covariance)
    # As if each dimension had one more row of the mean variance, for classes of few rows.
    floor = np.trace(covariance) / len(scores) + _LEAST_VARIANCE / n_scores
    whitening = np.linalg.inv(np.linalg.cholesky(covariance + floor * np.eye(n_scores))).T
    if len(score.features) >= n_scores:
        return whitening
    return whitening @ np.linalg.svd(score.coefficients @ whitening, full_matrices=False).Vh.T


def _distances(scores: Array, score: LinearScore, whitening: Array) -> Array:
    """The squared Mahalanobis distances from scores, centred between the classes, to each prototype: rows x C."""
    prototypes = (score.prototypes - score.prototypes.mean(axis=0)) @ score.coefficients @ whitening
    return (((scores @ whitening)[:, None] - prototypes) ** 2).sum(axis=2)


def is_averaged(classifier: FittedLVQ) -> bool:
    """Whether a fitted classifier is the averaged model, which no solver has trained."""
    return classifier.n_iter_ == 0


def _fit_link(distances: Array, design: Design, weight: Array) -> tuple[float, Array]:
    """The scale a and the offsets b for which p(c) ∝ exp(b_c − a·d_c) has the least weighted cross-entropy.

    A row of a class of n counts as right only (n + 1)/(n + 2) of the time (Platt's targets), which keeps a finite.
    A prior of density √a keeps it above zero, so that probabilities still order the rows (Chung et al. 2013).
    """
    y = design.outcome.strata
    n_classes = design.outcome.n_strata
    doubt = 1 / (np.bincount(y) + 2.0)[y, None]
    targets = np.where(design.outcome.terms, 1 - doubt, doubt / (n_classes - 1))
    centred = distances - distances.mean(axis=1, keepdims=True)
    spread = float(np.sqrt(weight @ (centred**2).mean(axis=1)))
    if spread < 1e-12:
        return 1.0, np.log(weight @ targets)
    centred /= spread
    prior = 0.5 / design.effective_size

    def cost(parameters: Array) -> tuple[float, Array]:
        log_scale = parameters[0]
        offsets = parameters[1:]
        log_probabilities = special.log_softmax(offsets - np.exp(log_scale) * centred, axis=1)
        errors = weight[:, None] * (np.exp(log_probabilities) - targets)
        by_log_scale = -np.exp(log_scale) * np.vdot(errors, centred) - prior
        value = -weight @ (targets * log_probabilities).sum(axis=1) - prior * log_scale
        return value, np.r_[by_log_scale, errors.sum(axis=0)]

    bounds = [(-10.0, 10.0)] + [(None, None)] * n_classes
    best = optimize.minimize(cost, np.zeros(n_classes + 1), jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(np.exp(best[0])) / spread, best[1:]
