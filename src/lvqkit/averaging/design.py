"""A study's design as a weighted regression: the targets, the weights, and what is partialled out first."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.adjust import standardised
from lvqkit.outcomes.base import Outcome
from lvqkit.resampling.sample import Sample


@dataclass(frozen=True)
class Design:
    """Everything about n rows but their features."""

    outcome: Outcome
    row_weight: Array
    subjects: Array
    clusters: Array  # the subject in a paired design, else the centre; rows are compared only within them
    covariates: Array  # n x q, standardised; q may be 0
    has_centres: bool = False  # whether those are the clusters

    @classmethod
    def of(cls, sample: Sample) -> "Design":
        n_rows = len(sample.y)
        clusters = np.zeros(n_rows, dtype=int) if sample.centres is None else sample.centres
        if sample.is_paired:
            clusters = sample.subjects
        covariates = np.zeros((n_rows, 0)) if sample.covariates is None else standardised(sample.covariates)[0]
        has_centres = sample.centres is not None and not sample.is_paired
        return cls(sample.outcome, sample.weight_or_ones, sample.subjects, clusters, covariates, has_centres)

    def take(self, rows: Array) -> "Design":
        """The design of the rows with these indices."""
        parts = {name: getattr(self, name)[rows] for name in ("row_weight", "subjects", "clusters", "covariates")}
        return replace(self, outcome=self.outcome.take(rows), **parts)

    @cached_property
    def weight(self) -> Array:
        """The rows' weights in the regression. They sum to 1."""
        return self.outcome.regression_weights(self.row_weight)

    @property
    def effective_size(self) -> float:
        """Kish's effective number of subjects, 1 / Σ w²."""
        return float(1 / (np.bincount(self.subjects, self.weight) ** 2).sum())

    @cached_property
    def targets(self) -> Array:
        """What is regressed on the features, n x k: the outcome's targets, as `residuals`."""
        return self.residuals(self.outcome.targets)

    def residuals(self, values: Array) -> Array:
        """Columns without the clusters' means and the covariates' part, times √weight.

        Plain products of such columns are weighted partial covariances (Frisch, Waugh and Lovell).
        """
        residuals = self._within_clusters(values)
        if self.covariates.shape[1]:
            covariates = self._within_clusters(self.covariates).round(12)  # one that is constant in each is gone
            residuals -= covariates @ (np.linalg.pinv(covariates) @ residuals)
        return residuals

    def predictors(self, X: Array) -> Array:
        """As `residuals`, but with the differences between centres, so that a ridge learns to avoid their directions.

        They still say nothing of the targets, which are taken within the centres.
        """
        design = replace(self, clusters=np.zeros_like(self.clusters)) if self.has_centres else self
        return design.residuals(X)

    def prototypes(self, values: Array) -> Array:
        """The weighted mean of each column for each of the outcome's prototypes, prototypes x columns."""
        weights = self.outcome.memberships.T * self.row_weight
        return weights @ values / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)

    def held_out(self, scores: Array, train: Array, test: Array) -> Array:
        """The test rows' scores, centred and adjusted for the covariates by the training rows alone.

        The features were adjusted on all rows, with the outcome in the regression. Without a second adjustment here,
        that would tell held-out rows their outcome wherever a covariate is unbalanced (Nygaard et al. 2016).
        """
        training = self.take(train)
        if n_covariates := self.covariates.shape[1]:
            root = np.sqrt(training.weight)[:, None]
            terms = np.c_[training.covariates, training.outcome.terms]
            coefficients = np.linalg.lstsq(root * terms, root * scores[train])[0]
            scores = scores - self.covariates @ coefficients[:n_covariates]
        return scores[test] - training.weight @ scores[train]

    def outcome_effects(self, scores: Array) -> Array:
        """The coefficients of the targets in a regression of the scores on them and on the design."""
        return np.linalg.lstsq(self.targets, self.residuals(scores))[0]

    def squared_errors(self, scores: Array) -> Array:
        """Each row's weighted squared error, once a slope of 0 or more maps the scores (n x k) on the targets."""
        residuals = self.residuals(scores)
        covariance = max(float(np.vdot(residuals, self.targets)), 0.0)
        slope = covariance / max(float(np.vdot(residuals, residuals)), 1e-300)
        return ((self.targets - slope * residuals) ** 2).sum(axis=1)

    def _within_clusters(self, values: Array) -> Array:
        """Columns minus their weighted mean in each row's cluster, times √weight."""
        clusters = np.unique(self.clusters, return_inverse=True)[1]
        if clusters.any():
            shares = self.weight / np.bincount(clusters, self.weight)[clusters]
            means = sparse.csr_array((shares, (clusters, np.arange(len(clusters))))) @ values
            centred = values - means[clusters]
        else:
            centred = values - self.weight @ values
        centred *= np.sqrt(self.weight)[:, None]
        return centred
