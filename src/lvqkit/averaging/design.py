"""A study's design as a regression: the target, the weights, and what is partialled out first."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.adjust import standardised
from lvqkit.validation.design import is_paired
from lvqkit.validation.sample import Sample


@dataclass(frozen=True)
class Design:
    """Everything about n rows but their features."""

    y: Array  # class indices
    n_classes: int
    row_weight: Array
    subjects: Array
    strata: Array  # the subject in a paired design, else the centre; classes are compared within them
    covariates: Array  # n x q, standardised; q may be 0
    has_centres: bool = False  # whether those are the strata

    @classmethod
    def of(cls, sample: Sample) -> "Design":
        labels, y = np.unique(sample.y, return_inverse=True)
        strata = np.zeros(len(y), dtype=int) if sample.centres is None else sample.centres
        if paired := is_paired(sample):
            strata = sample.units
        covariates = np.zeros((len(y), 0)) if sample.covariates is None else standardised(sample.covariates)[0]
        has_centres = sample.centres is not None and not paired
        return cls(y, len(labels), sample.weight_or_ones, sample.units, strata, covariates, has_centres)

    def take(self, rows: Array) -> "Design":
        names = ("y", "row_weight", "subjects", "strata", "covariates")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @cached_property
    def weight(self) -> Array:
        """The rows' weights with an equal total for each class. They sum to 1."""
        weight = self.row_weight / np.bincount(self.y, self.row_weight)[self.y]
        return weight / weight.sum()

    @property
    def effective_size(self) -> float:
        """Kish's effective number of subjects, 1 / Σ w²."""
        return float(1 / (np.bincount(self.subjects, self.weight) ** 2).sum())

    @cached_property
    def indicators(self) -> Array:
        """The class indicators, n x C."""
        return (self.y[:, None] == np.arange(self.n_classes)) * 1.0

    @cached_property
    def targets(self) -> Array:
        """What is regressed on the features: C − 1 orthonormal contrasts of the indicators, as `residuals`."""
        centring = np.eye(self.n_classes) - 1 / self.n_classes
        contrasts = np.linalg.qr(centring[:, 1:]).Q
        return self.residuals(self.indicators @ contrasts)

    def residuals(self, values: Array) -> Array:
        """Columns without the strata's means and the covariates' part, times √weight.

        Plain products of such columns are weighted partial covariances (Frisch, Waugh and Lovell).
        """
        residuals = self._within_strata(values)
        if self.covariates.shape[1]:
            covariates = self._within_strata(self.covariates).round(12)  # one that is constant in each is gone
            residuals -= covariates @ (np.linalg.pinv(covariates) @ residuals)
        return residuals

    def predictors(self, X: Array) -> Array:
        """As `residuals`, but with the differences between centres, so that a ridge learns to avoid their directions.

        They still say nothing of the targets, which are taken within the centres.
        """
        return (replace(self, strata=np.zeros_like(self.strata)) if self.has_centres else self).residuals(X)

    def class_means(self, values: Array) -> Array:
        """The weighted mean of each column in each class, C x columns."""
        member = self.indicators.T * self.row_weight
        return member @ values / np.maximum(member.sum(axis=1, keepdims=True), 1e-300)

    def held_out(self, scores: Array, train: Array, test: Array) -> Array:
        """The test rows' scores, centred and adjusted for the covariates by the training rows alone.

        The features were adjusted on all rows, with the class in the regression. Without a second adjustment here,
        that would tell held-out rows their class wherever a covariate is unbalanced (Nygaard et al. 2016).
        """
        own = self.take(train)
        if n_covariates := self.covariates.shape[1]:
            root = np.sqrt(own.weight)[:, None]
            coefficients = np.linalg.lstsq(root * np.c_[own.covariates, own.indicators], root * scores[train])[0]
            scores = scores - self.covariates @ coefficients[:n_covariates]
        return scores[test] - own.weight @ scores[train]

    def class_effects(self, scores: Array) -> Array:
        """The coefficients of the targets in a regression of the scores on them and on the design."""
        return np.linalg.lstsq(self.targets, self.residuals(scores))[0]

    def squared_errors(self, scores: Array) -> Array:
        """Each row's weighted squared error, once a slope of 0 or more maps the scores (n x (C − 1)) on the targets."""
        residuals = self.residuals(scores)
        slope = max(float(np.vdot(residuals, self.targets)), 0.0) / max(float(np.vdot(residuals, residuals)), 1e-300)
        return ((self.targets - slope * residuals) ** 2).sum(axis=1)

    def _within_strata(self, values: Array) -> Array:
        strata = np.unique(self.strata, return_inverse=True)[1]
        if strata.any():
            shares = self.weight / np.bincount(strata, self.weight)[strata]
            means = sparse.csr_array((shares, (strata, np.arange(len(strata))))) @ values
            centred = values - means[strata]
        else:
            centred = values - self.weight @ values
        centred *= np.sqrt(self.weight)[:, None]
        return centred
