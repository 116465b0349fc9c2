"""Rows with their labels, weights and groups, so that no split can separate one from the others."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, stats
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import has_fit_parameter

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError, checking_input
from lvqkit._base.protocols import Scoring
from lvqkit.core.rows import Chunk
from lvqkit.estimators.pipelines import final_step
from lvqkit.estimators.state import Stateful, forget
from lvqkit.estimators.weighted import block_factors, can_weigh, fit_weighted
from lvqkit.parallel.tasks import WithTable
from lvqkit.training.containers import is_frame, plain_labels, plain_rows
from lvqkit.training.inputs import Classes, check_in_memory, check_training_data, check_weights, group_codes


@dataclass(frozen=True)
class Sample(WithTable):
    y: Array
    weight: Array | None = None
    groups: Array | None = None  # integer codes
    covariates: Array | None = None  # what a selection is to allow for
    centres: Array | None = None  # integer codes. Rows are shuffled only within them
    blocks: Array | None = None  # for each column a code of its assay. Each is judged against its own noise
    spreads: Array | None = None  # what a model is to see of each column, if not a standard deviation of 1
    kept: Array | None = None  # a mask of the rows as they were given, if some had weight 0

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None) -> "Sample":
        """Check the parts against each other, and leave out rows of weight 0."""
        check_in_memory(X)
        with checking_input():
            y = column_or_1d(plain_labels(y))
            check_consistent_length(X, y, groups)
        weight = None if sample_weight is None else check_weights(sample_weight, len(y))
        sample = cls(X if is_frame(X) else np.asarray(plain_rows(X)), y, weight, group_codes(groups))
        if weight is not None and not weight.all():
            sample = replace(sample.take(np.flatnonzero(weight)), kept=weight > 0)
        sample.classes.check_several()
        return sample

    @classmethod
    def for_fit(
        cls, estimator: Stateful, X: Any, y: Any, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> "Sample":
        """As `of`, for an estimator's `fit`: it also records the features on the estimator."""
        forget(estimator, "column_names_", "schema_")
        return cls.of(*check_training_data(estimator, X, y), sample_weight, groups)

    @property
    def weight_or_ones(self) -> Array:
        return np.ones(len(self.y)) if self.weight is None else self.weight

    @property
    def classes(self) -> Classes:
        return Classes.encode(self.y, self.weight_or_ones)[0]

    @property
    def rows(self) -> Chunk:
        """As the core takes them, with class indices."""
        return Chunk(self.X, np.unique(self.y, return_inverse=True)[1], self.weight_or_ones)

    @property
    def units(self) -> Array:
        """For each row, the index of what must stay together: its group, or else the row itself."""
        return np.arange(len(self.y)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def rank_shares(self) -> Array:
        """Each cell's rank in its column, as a share between 0 and 1. Several tests read them."""
        X = np.asarray(plain_rows(self.X), dtype=float)
        missing = np.isnan(X)
        ranks = np.where(missing, np.nan, stats.rankdata(np.where(missing, np.inf, X), axis=0))
        return ranks / ((~missing).sum(axis=0) + 1)

    def take(self, rows: Array) -> "Sample":
        X = self.X.iloc[rows] if hasattr(self.X, "iloc") else self.X[rows]
        parts = (
            None if part is None else part[rows] for part in (self.weight, self.groups, self.covariates, self.centres)
        )
        return replace(Sample(X, self.y[rows], *parts), blocks=self.blocks, spreads=self.spreads)

    def columns(self, features: Array) -> "Sample":
        blocks, spreads = (None if part is None else part[features] for part in (self.blocks, self.spreads))
        return replace(self, X=self.X[:, features], blocks=blocks, spreads=spreads)

    @property
    def is_weighted(self) -> bool:
        """Whether some columns are to start with less say than others."""
        return self.blocks is not None or self.spreads is not None

    @property
    def unweighted(self) -> "Sample":
        return replace(self, blocks=None, spreads=None)

    @property
    def by_block(self) -> list[Array]:
        """A mask of the columns for each block."""
        codes = np.zeros(self.X.shape[1]) if self.blocks is None else self.blocks
        return [codes == code for code in np.unique(codes)]

    def averaged(self) -> "Sample":
        """One row for each group and class: the mean of its observed cells, with its rows' mean weight."""
        X = np.asarray(plain_rows(self.X), dtype=float)
        if self.groups is None:
            return replace(self, X=X)
        pairs = np.c_[self.groups, np.unique(self.y, return_inverse=True)[1]]
        _, first, cell, sizes = np.unique(pairs, axis=0, return_index=True, return_inverse=True, return_counts=True)
        member = sparse.csr_array((self.weight_or_ones, (cell.ravel(), np.arange(len(X)))))
        with np.errstate(invalid="ignore"):
            means = (member @ np.nan_to_num(X)) / (member @ ~np.isnan(X))
        covariates = None if self.covariates is None else member @ self.covariates / member.sum(axis=1)[:, None]
        centres = None if self.centres is None else self.centres[first]
        weight = member.sum(axis=1) / sizes
        return Sample(means, self.y[first], weight, self.groups[first], covariates, centres, self.blocks)

    def fit(self, estimator: BaseEstimator) -> Any:
        """A clone of the estimator, fitted to these rows with the weights and groups that it accepts."""
        if self.is_weighted and can_weigh(estimator) and np.ptp(factors := self._factors):
            return fit_weighted(estimator, factors, self.X, self.y, self.weight_or_ones, self.groups)
        prefix, last = final_step(estimator)
        extras = {"sample_weight": self.weight, "groups": self.groups}
        passed = {
            prefix + key: part for key, part in extras.items() if part is not None and has_fit_parameter(last, key)
        }
        with config_context(enable_metadata_routing=False):
            return clone(estimator).fit(self.X, self.y, **passed)

    @property
    def _factors(self) -> Array:
        spreads = np.ones(self.X.shape[1]) if self.spreads is None else self.spreads
        return spreads if self.blocks is None else spreads * block_factors(self.blocks)

    def accuracy(self, predicted: Array, balanced: bool = False) -> float:
        right, weight = predicted == self.y, self.weight_or_ones
        indices = np.unique(self.y, return_inverse=True)[1] if balanced else np.zeros(len(right), dtype=int)
        return float(np.mean(np.bincount(indices, weight * right) / np.bincount(indices, weight)))

    def score(self, fitted: BaseEstimator, scoring: Scoring) -> float:
        if scoring in ("accuracy", "balanced_accuracy"):
            # The usual case; scikit-learn's scorers spend longer on checks than a small model takes to predict.
            return self.accuracy(fitted.predict(self.X), scoring == "balanced_accuracy")
        scorer = check_scoring(scoring)
        takes = inspect.signature(scorer).parameters.values()
        weighs = self.weight is not None and any(
            one.name == "sample_weight" or one.kind == one.VAR_KEYWORD for one in takes
        )
        passed = {"sample_weight": self.weight} if weighs else {}
        with config_context(enable_metadata_routing=False):
            return float(scorer(fitted, self.X, self.y, **passed))


def check_scoring(scoring: Scoring) -> Any:
    if not callable(scoring) and scoring not in get_scorer_names():
        raise InputError(f"Unknown scoring {scoring!r}. Use a scikit-learn scorer such as 'balanced_accuracy'.")
    return get_scorer(scoring)


def reads_probabilities(scoring: Scoring) -> bool:
    return callable(scoring) or "log_loss" in scoring or "brier" in scoring
