"""Rows with their outcomes, weights and subjects, so that no split can separate one from the others."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, stats
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import PredefinedSplit, check_cv
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import has_fit_parameter

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count
from lvqkit._base.errors import InputError, checking_input
from lvqkit._base.protocols import Folds, Scoring
from lvqkit.core.rows import Chunk
from lvqkit.estimators.pipelines import final_step
from lvqkit.estimators.state import Stateful, forget
from lvqkit.estimators.weighted import assay_factors, can_weigh, fit_weighted
from lvqkit.outcomes.base import Outcome, common_strata
from lvqkit.outcomes.classes import ClassOutcome
from lvqkit.parallel.tasks import WithTable
from lvqkit.training.containers import is_frame, plain_labels, plain_rows
from lvqkit.training.inputs import Classes, check_in_memory, check_training_data, check_weights, group_codes
from lvqkit.training.splits import Sampling, Split, stratified_folds


@dataclass(frozen=True)
class Sample(WithTable):
    """The features X (n x p) and the outcome y of some rows, with what else is known of the rows and the columns."""

    y: Array
    weight: Array | None = None
    groups: Array | None = None  # integer codes of the subjects
    covariates: Array | None = None  # what a selection is to allow for
    centres: Array | None = None  # integer codes. Rows are permuted only within them
    assays: Array | None = None  # for each column a code of its assay. Each is judged against its own noise
    spreads: Array | None = None  # the standard deviation that a model is to see of each column, if not 1
    kept: Array | None = None  # a mask of the rows as they were given, if some had weight 0
    scored: Outcome | None = None  # an outcome that is no class. y then holds its strata

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None) -> "Sample":
        """Check a user's rows and class labels against each other, and leave out rows of weight 0."""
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

    @cached_property
    def outcome(self) -> Outcome:
        return ClassOutcome.of(self.y) if self.scored is None else self.scored

    @cached_property
    def sampling(self) -> Sampling:
        """What the splits of these rows go by."""
        strata = self.outcome.fold_strata
        if self.scored is not None and self.groups is not None:  # a class cannot be merged, since it must be learned
            strata = common_strata(strata, self.groups)
        return Sampling(strata, self.groups, self.centres, self.outcome.stratum_labels)

    @property
    def subjects(self) -> Array:
        """For each row, the index of its subject. Without groups, each row is a subject."""
        return self.sampling.subjects

    @property
    def n_subjects(self) -> int:
        return int(self.subjects.max()) + 1

    @property
    def is_paired(self) -> bool:
        """Whether most subjects have rows in more than one class. With fewer, too many rows would lack a partner."""
        if self.groups is None or not self.outcome.can_be_paired:
            return False
        return bool(self.sampling.spans_strata.mean() > 0.5)

    @property
    def weight_or_ones(self) -> Array:
        return np.ones(len(self.y)) if self.weight is None else self.weight

    @property
    def classes(self) -> Classes:
        return Classes.encode(self.y, self.weight_or_ones)[0]

    @property
    def chunk(self) -> Chunk:
        """The rows as the core takes them, with the indices of their strata."""
        return Chunk(self.X, self.outcome.strata, self.weight_or_ones)

    @cached_property
    def percentiles(self) -> Array:
        """Each cell's rank in its column over the number of observed cells plus 1; NaN for a gap."""
        X = np.asarray(plain_rows(self.X), dtype=float)
        is_missing = np.isnan(X)
        ranks = stats.rankdata(np.where(is_missing, np.inf, X), axis=0)
        return np.where(is_missing, np.nan, ranks) / ((~is_missing).sum(axis=0) + 1)

    def take(self, rows: Array) -> "Sample":
        """The rows with these indices."""
        X = self.X.iloc[rows] if hasattr(self.X, "iloc") else self.X[rows]
        return self._with_rows(X, rows)

    def _with_rows(self, X: Any, rows: Array) -> "Sample":
        """A sample of the features X, and of all else that is known of the rows with these indices."""
        parts = {name: getattr(self, name) for name in ("y", "weight", "groups", "covariates", "centres")}
        taken = {name: part[rows] for name, part in parts.items() if part is not None}
        return replace(self, X=X, kept=None, scored=None if self.scored is None else self.scored.take(rows), **taken)

    def columns(self, features: Array) -> "Sample":
        """The same rows with only these features."""
        assays = None if self.assays is None else self.assays[features]
        spreads = None if self.spreads is None else self.spreads[features]
        return replace(self, X=self.X[:, features], assays=assays, spreads=spreads)

    @property
    def weighs_columns(self) -> bool:
        """Whether some columns are to start with less weight in a model than others."""
        return self.assays is not None or self.spreads is not None

    @property
    def with_equal_columns(self) -> "Sample":
        """The same rows, of which a model weighs all columns alike."""
        return replace(self, assays=None, spreads=None)

    @property
    def assay_masks(self) -> list[Array]:
        """For each assay, a mask of its columns. Without assays, one mask of all."""
        codes = np.zeros(self.X.shape[1]) if self.assays is None else self.assays
        return [codes == code for code in np.unique(codes)]

    def subject_means(self) -> "Sample":
        """One row for each subject and stratum: the mean of its observed cells, with its rows' mean weight."""
        X = np.asarray(plain_rows(self.X), dtype=float)
        if self.groups is None:
            return replace(self, X=X)
        pairs = np.c_[self.groups, self.outcome.strata]
        _, first, pair_of, sizes = np.unique(pairs, axis=0, return_index=True, return_inverse=True, return_counts=True)
        membership = sparse.csr_array((self.weight_or_ones, (pair_of.ravel(), np.arange(len(X)))))
        totals = membership.sum(axis=1)
        with np.errstate(invalid="ignore"):
            means = (membership @ np.nan_to_num(X)) / (membership @ ~np.isnan(X))
        covariates = None if self.covariates is None else membership @ self.covariates / totals[:, None]
        return replace(self._with_rows(means, first), weight=totals / sizes, covariates=covariates, spreads=None)

    def folds(self, cv: Folds, seed: int) -> list[Split]:
        """The folds for a user's `cv`: a number, a scikit-learn splitter or a list of splits."""
        if isinstance(cv, Number | str) or cv is None:
            return stratified_folds(self.sampling, check_count("cv", cv, 2), seed)
        with checking_input():
            splits = list(check_cv(cv).split(self.X, self.y, self.groups))
        if self.kept is not None and (isinstance(cv, PredefinedSplit) or not hasattr(cv, "split")):
            place = np.cumsum(self.kept) - 1
            splits = [(place[train][self.kept[train]], place[test][self.kept[test]]) for train, test in splits]
        if self.groups is not None and any(np.isin(self.groups[a], self.groups[b]).any() for a, b in splits):
            raise InputError("cv puts rows of one group on both sides of a split. Give a number, or a group splitter.")
        return splits

    def fit(self, estimator: BaseEstimator) -> Any:
        """A clone of the estimator, fitted to these rows with the weights and groups that it accepts."""
        if self.weighs_columns and can_weigh(estimator) and np.ptp(factors := self._column_factors):
            return fit_weighted(estimator, factors, self.X, self.y, self.weight_or_ones, self.groups)
        prefix, last = final_step(estimator)
        extras = {"sample_weight": self.weight, "groups": self.groups}
        passed = {
            prefix + key: part for key, part in extras.items() if part is not None and has_fit_parameter(last, key)
        }
        with config_context(enable_metadata_routing=False):
            return clone(estimator).fit(self.X, self.y, **passed)

    @property
    def _column_factors(self) -> Array:
        spreads = np.ones(self.X.shape[1]) if self.spreads is None else self.spreads
        return spreads if self.assays is None else spreads * assay_factors(self.assays)

    def accuracy(self, predicted: Array, balanced: bool = False) -> float:
        """The weighted share of right labels or, if `balanced`, its mean over the classes."""
        weight = self.weight_or_ones
        is_right = predicted == self.y
        parts = self.outcome.strata if balanced else np.zeros(len(is_right), dtype=int)
        return float(np.mean(np.bincount(parts, weight * is_right) / np.bincount(parts, weight)))

    def score(self, fitted: BaseEstimator, scoring: Scoring) -> float:
        """A fitted estimator's score on these rows, with their weights if the scorer takes any."""
        if scoring in ("accuracy", "balanced_accuracy"):
            # The usual case; scikit-learn's scorers spend longer on checks than a small model takes to predict.
            return self.accuracy(fitted.predict(self.X), scoring == "balanced_accuracy")
        scorer = check_scoring(scoring)
        parameters = inspect.signature(scorer).parameters.values()
        takes_weights = any(one.name == "sample_weight" or one.kind == one.VAR_KEYWORD for one in parameters)
        passed = {"sample_weight": self.weight} if takes_weights and self.weight is not None else {}
        with config_context(enable_metadata_routing=False):
            return float(scorer(fitted, self.X, self.y, **passed))


def check_scoring(scoring: Scoring) -> Any:
    """The scikit-learn scorer for a name or a callable."""
    if not callable(scoring) and scoring not in get_scorer_names():
        raise InputError(f"Unknown scoring {scoring!r}. Use a scikit-learn scorer such as 'balanced_accuracy'.")
    return get_scorer(scoring)


def reads_probabilities(scoring: Scoring) -> bool:
    """Whether a scoring may depend on how well the probabilities are calibrated."""
    return callable(scoring) or "log_loss" in scoring or "brier" in scoring
