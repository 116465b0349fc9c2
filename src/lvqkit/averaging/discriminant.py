"""From a linear score to prototypes, a metric and probabilities."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from lvqkit._base.arrays import Array
from lvqkit._base.protocols import ClassWeight
from lvqkit.averaging.average import Average
from lvqkit.averaging.design import Design
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.decision import MixtureLink
from lvqkit.core.metrics.matrix import Matrix
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.preprocessing.standardize import Standardize
from lvqkit.core.rows import Chunk
from lvqkit.estimators.classifiers import GMLVQ
from lvqkit.estimators.fitted import FittedLVQ

_LEAST_VARIANCE = 1e-3  # within the classes, of a score whose whole variance is 1
_LEAST_REACH = 25.0  # five standard deviations, squared


class Calibrated(NamedTuple):
    classifier: GMLVQ
    held_out: Chunk  # the logits of the inner folds' held-out rows, with their classes and weights


@dataclass(frozen=True)
class Discriminant:
    """A linear score of some columns, and what the same procedure gave held-out rows."""

    average: Average
    features: Array  # rising
    coefficients: Array  # features x (C − 1)
    held_out: Array  # the inner folds' held-out rows x (C − 1)
    pull: float = 0.0  # of the projection that gave it
    training_rows: Array | None = None  # if not all

    @classmethod
    def of_all(cls, average: Average) -> "Discriminant":
        X, design = average.X, average.design
        scores = [design.held_out(X @ coefficients, train, test) for train, test, coefficients in average.folds]
        held_out = np.vstack([np.zeros((0, design.n_classes - 1)), *scores])
        return cls(average, np.arange(X.shape[1]), average.coefficients, held_out)

    def calibrated(self, class_weight: ClassWeight) -> Calibrated:
        """A GMLVQ of rank C − 1 whose prototypes are the class means, with a link that is fitted to held-out rows.

        Its distance is Mahalanobis's between the scores, so a class between two others is not masked (Hastie, Buja
        and Tibshirani 1995).
        """
        average, (judged, scores) = self.average, self._judged
        distances = self._distances(scores)
        weight = judged.row_weight * average.classes.class_weights(class_weight)[judged.y]
        scale, offsets = _fit_link(distances, judged, weight / weight.sum())
        omega = (self.coefficients @ self.whitening).T
        if not omega.any():  # nothing differs between the classes
            omega = np.ones_like(omega) * average.varies[self.features] + 1e-300
            scale = 1e-300
        trace = max(float((omega**2).sum()), 1e-300)
        nearest = (self._distances(self._training_scores).min(axis=1), distances.min(axis=1))
        reach = 4 * max(np.quantile(own, 0.99) for own in nearest)  # of a squared distance, so twice as far
        coordinates = self._coordinates
        model = Model(
            coordinates,
            Matrix(),
            coordinates.span.reduce(self._means),
            np.arange(len(offsets)),
            coordinates.span.reduce(omega)[None] / np.sqrt(trace),
            MixtureLink(np.full(len(offsets), scale * trace), offsets),
            max(reach, _LEAST_REACH) / trace,
        )
        classifier = GMLVQ(n_components=min(omega.shape), loss="soft", class_weight=class_weight, monotone=True)
        classifier = classifier._given(model, average.classes)
        return Calibrated(classifier, Chunk(offsets - scale * distances, judged.y, weight))

    @property
    def optimism(self) -> float:
        """The share of the score's class difference in the training rows that held-out rows do not show.

        It matters only with covariates, and is 0 without. The adjustment spares whatever the training rows put down
        to the class. So that share of it is really the covariates' effect, and would let them predict new rows.
        """
        design, (judged, scores) = self.average.design, self._judged
        if not design.covariates.shape[1]:
            return 0.0
        trained, held_out = design.class_effects(self._training_scores), judged.class_effects(scores)
        shown = float(np.vdot(held_out, trained)) / max(float(np.vdot(trained, trained)), 1e-300)
        return float(np.clip(1 - shown, 0.0, 1.0))

    @cached_property
    def whitening(self) -> Array:
        """W with WWᵀ the inverse of the held-out scores' covariance within the classes, (C − 1) x rank."""
        judged, scores = self._judged
        offsets = scores - judged.class_means(scores)[judged.y]
        covariance = offsets.T @ (offsets * judged.weight[:, None])
        n_scores = len(covariance)
        # As if each dimension had one more row of the mean variance, for classes of few rows.
        floor = np.trace(covariance) / len(scores) + _LEAST_VARIANCE / n_scores
        whitening = np.linalg.inv(np.linalg.cholesky(covariance + floor * np.eye(n_scores))).T
        if len(self.features) >= n_scores:
            return whitening
        return whitening @ np.linalg.svd(self.coefficients @ whitening, full_matrices=False).Vh.T

    @cached_property
    def _judged(self) -> tuple[Design, Array]:
        """The held-out rows with their scores or, if a class was too small to split, the training rows."""
        design, rows = self.average.design, self.average.held_out_rows
        if len(np.unique(design.y[rows])) < design.n_classes:
            return design, self._training_scores
        judged, every = design.take(rows), np.arange(len(rows))
        if design.covariates.shape[1]:  # what is left of their effect would flatter the calibration
            return judged, judged.held_out(self.held_out, every, every)
        return judged, self.held_out

    @cached_property
    def _X(self) -> Array:
        X = self.average.X
        return X if len(self.features) == X.shape[1] else X[:, self.features]

    @cached_property
    def _means(self) -> Array:
        design, rows = self.average.design, self.training_rows
        return design.class_means(self._X) if rows is None else design.take(rows).class_means(self._X[rows])

    @property
    def _training_scores(self) -> Array:
        return self._X @ self.coefficients - self._means.mean(axis=0) @ self.coefficients

    def _distances(self, scores: Array) -> Array:
        """From scores that are centred between the classes to each prototype, rows x C."""
        prototypes = (self._means - self._means.mean(axis=0)) @ self.coefficients @ self.whitening
        return (((scores @ self.whitening)[:, None] - prototypes) ** 2).sum(axis=2)

    @property
    def _coordinates(self) -> Coordinates:
        average, features = self.average, self.features
        standard = Standardize(average.standard.mean[features], average.standard.scale[features])
        varies = average.varies[features]
        ranks = average.ranks.on(features)
        steps = (ranks,) if len(ranks.columns) else ()
        return Coordinates(standard, Span(varies if varies.any() else ~varies), steps)


def is_averaged(classifier: FittedLVQ) -> bool:
    """Whether a fitted classifier is the averaged model, which no solver has trained."""
    return classifier.n_iter_ == 0


def _fit_link(distances: Array, design: Design, weight: Array) -> tuple[float, Array]:
    """The scale a and the offsets b for which p(c) ∝ exp(b_c − a·d_c) has the least weighted cross-entropy.

    A row of a class of n counts as right only (n + 1)/(n + 2) of the time (Platt's targets), which keeps a finite.
    A prior of density √a keeps it above zero, so that probabilities still order the rows (Chung et al. 2013).
    """
    doubt = 1 / (np.bincount(design.y) + 2.0)[design.y, None]
    targets = np.where(design.indicators, 1 - doubt, doubt / (design.n_classes - 1))
    centred = distances - distances.mean(axis=1, keepdims=True)
    spread = float(np.sqrt(weight @ (centred**2).mean(axis=1)))
    if spread < 1e-12:
        return 1.0, np.log(weight @ targets)
    centred /= spread
    prior = 0.5 / design.effective_size

    def cost(parameters: Array) -> tuple[float, Array]:
        log_scale, offsets = parameters[0], parameters[1:]
        log_probabilities = special.log_softmax(offsets - np.exp(log_scale) * centred, axis=1)
        errors = weight[:, None] * (np.exp(log_probabilities) - targets)
        by_log_scale = -np.exp(log_scale) * np.vdot(errors, centred) - prior
        value = -weight @ (targets * log_probabilities).sum(axis=1) - prior * log_scale
        return value, np.r_[by_log_scale, errors.sum(axis=0)]

    bounds = [(-10.0, 10.0)] + [(None, None)] * design.n_classes
    best = optimize.minimize(cost, np.zeros(design.n_classes + 1), jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(np.exp(best[0])) / spread, best[1:]
