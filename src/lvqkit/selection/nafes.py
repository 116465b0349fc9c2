"""Nafes: the selector of all features that stand above noise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_choice, check_count, check_number, check_share
from lvqkit._base.protocols import Scoring
from lvqkit.core.model import Model
from lvqkit.resampling.partialling import residualised
from lvqkit.resampling.refits import lvq_of, model_of, seeded, with_settings
from lvqkit.resampling.sample import Sample, check_scoring
from lvqkit.resampling.schemes import Scheme, resolve_scheme
from lvqkit.selection.base import BaseSelector, inner_estimator
from lvqkit.selection.exact_tests import exact_evidence
from lvqkit.selection.noise import compare_with_noise
from lvqkit.selection.permutation_test import permutation_test
from lvqkit.selection.rank_tests import q_values
from lvqkit.selection.selected_model import fit_selected
from lvqkit.selection.summary import BY_MODEL, BY_TEST, BY_USER, REJECTED, SELECTED, TENTATIVE, NoiseFindings, Selection
from lvqkit.training.inputs import draw_seed, generator
from lvqkit.tuning.auto import AutoLVQ
from lvqkit.tuning.prototype_search import search_prototypes

_EXACT_LEVEL = 0.005  # the family-wise error rate of the exact tests, beside that of the permutations


class NafesSelector(BaseSelector):
    """Select every feature whose learned relevance stands above noise.

    It searches the number of prototypes, ranks the features by relevance or by the hits of local matrices, and
    rejects those that get no more relevance than shuffled columns do. A feature that differs clearly between the
    classes on its own also counts, even if the model can do without it.

    Parameters
    ----------
    estimator : LVQ classifier or a pipeline that ends in one, optional
        By default `GMLVQ(class_weight="balanced")`. `LGMLVQ` also finds features that act only together. The search
        starts at its `prototypes_per_class`. Earlier steps of a pipeline must keep each column in its place.
        `AutoLVQ` chooses a model before the selection, and again for the selected features.
    final_estimator : LVQ classifier, optional
        What is fitted to the selected features, with the prototypes that the search chose. By default `estimator`.
        One with `sparsity` gives a short list: it uses only those that it needs.
    validation : {"mutation", "holdout", "cv"} or a scheme from `lvqkit.validation`, default="mutation"
        How the search scores a number of prototypes.
    scoring : str or scorer, default="balanced_accuracy"
    termination : {"score", "matrix"}, default="score"
        Stop the search when the score rises by at most `tol`, or when Λ moves by at most `tol`.
    max_prototypes : int, default=5
        The most prototypes a class that the search tries.
    tol : float, default=0.01
        The search keeps the fewest prototypes that score within `tol` of the best.
    threshold : "noise" or float, default="noise"
        A number selects by Λ_ii > threshold instead; 0 is the paper's literal rule: with
        `GMLVQ(loss="soft", sparsity="auto")` the model alone chooses, with no bound on false findings. Without
        `sparsity` it keeps nearly everything.
    fdr : float, default=0.05
        The false discovery rate at which a feature that is not selected is tentative, by its own test.
    reject : {"full", "relaxed", "none"}, default="full"
        For local models. "none": one hit selects. "relaxed": hits must at least equal misses. "full": a tie is
        tentative.
    include : list of names or positions, default=()
        Features that are kept whatever the data say, such as an established marker.
    max_rounds : int, default=24
        The most refits beside shuffled copies. More rounds settle more features near the floor.
    n_jobs : int, optional
        The result is the same for any number.
    random_state : int, optional

    Attributes
    ----------
    status_ : ndarray of "selected", "tentative" and "rejected"
        `transform` keeps only the selected features.
    ranking_ : ndarray of int
        1 for the first feature: by status, then hits, then relevance.
    relevances_ : ndarray
        The diagonal of Λ in `full_estimator_`.
    evidence_ : ndarray
        0 is what the best shuffled column typically gets, and above 1 selects. NaN with a fixed threshold.
    selected_by_ : ndarray of "model", "test", "include" and ""
        What chose each selected feature: the model, or else only the test of the feature alone.
    q_values_ : ndarray
        The least false discovery rate at which each feature, tested alone, differs between the classes.
    hits_, misses_ : ndarray of int
        In how many of the model's matrices the feature is significant, and is not.
    search_results_ : dict of ndarray
        `prototypes_per_class`, `score`, `matrix_change` and `chosen` for each step. The scores chose the model, so
        they do not estimate its performance.
    estimator_ : estimator or None
        The classifier refitted to the selected features, for use on `transform(X)`; None if none was selected.
    full_estimator_ : estimator
        The classifier that the search chose, on all features.
    n_rounds_ : int

    Examples
    --------
    >>> import numpy as np
    >>> from lvqkit import NafesSelector
    >>> X, y = np.random.RandomState(0).normal(size=(100, 4)), np.arange(100) % 2
    >>> X[:, 2] += 2 * y
    >>> NafesSelector(random_state=0).fit(X, y).get_feature_names_out().tolist()
    ['x2']
    """

    _fields: ClassVar[tuple[str, ...]] = (
        *("evidence_", "hits_", "misses_", "search_results_", "full_estimator_", "n_rounds_"),
        *("selected_by_", "q_values_"),
    )
    selected_by_: Array

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        final_estimator: BaseEstimator | None = None,
        validation: str | Scheme = "mutation",
        scoring: Scoring = "balanced_accuracy",
        termination: str = "score",
        max_prototypes: int = 5,
        tol: float = 0.01,
        threshold: float | str = "noise",
        fdr: float = 0.05,
        reject: str = "full",
        include: Sequence[str | int] = (),
        max_rounds: int = 24,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.final_estimator = final_estimator
        self.validation = validation
        self.scoring = scoring
        self.termination = termination
        self.max_prototypes = max_prototypes
        self.tol = tol
        self.threshold = threshold
        self.fdr = fdr
        self.reject = reject
        self.include = include
        self.max_rounds = max_rounds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Select features. Rows that share a value of `groups`, such as a subject, are never separated.

        If most groups have rows in several classes, the design is paired and the classes are compared within them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups, sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        sample = self._begin(X, y, groups, sample_weight)
        return self._select(sample, sample)

    def _select(self, sample: Sample, final: Sample | None) -> Self:
        """Search the number of prototypes, judge each feature, and fit a classifier of the selected ones to `final`."""
        self._check_settings()
        rng = generator(self.random_state)
        included = self._included()
        residuals = residualised(sample)
        unweighted = residuals.with_equal_columns  # each assay gets a floor of its own, and so needs no weight
        seed = draw_seed(rng)
        estimator = inner_estimator(self.estimator, unweighted, seed)
        self.full_estimator_, self.search_results_ = search_prototypes(
            estimator,
            unweighted,
            resolve_scheme(self.validation),
            self.scoring,
            self.termination,
            self.max_prototypes,
            self.tol,
            draw_seed(rng),
            self.n_jobs,
        )
        self._judge(sample, residuals, rng)
        self.selected_by_ = np.where(included & ~self.support_, BY_USER, self.selected_by_)
        self.status_[included] = SELECTED
        self.ranking_ = rank(self.status_, self.hits_, self.relevances_)
        self.estimator_ = None
        if self.support_.any() and final is not None:
            self.estimator_ = fit_selected(self._final_estimator(estimator, final, seed), final, self.support_, seed)
        if lvq_of(self.full_estimator_).calibration != lvq_of(estimator).calibration:  # the search has skipped it
            self.full_estimator_ = unweighted.fit(with_settings(self.full_estimator_, calibration="auto"))
        self.__dict__.update(self._inner_models())
        return self

    def _final_estimator(self, estimator: BaseEstimator, sample: Sample, seed: int) -> BaseEstimator:
        """The unfitted classifier for the selected features, with the number of prototypes that the search chose."""
        if self.final_estimator is not None:
            estimator = inner_estimator(self.final_estimator, sample, seed)
        elif isinstance(self.estimator, AutoLVQ):
            return seeded(self.estimator, seed)
        # A model that has chosen once is not to choose again, and none is to drop what the user included.
        has_chosen = self.final_estimator is None and self.threshold != "noise"
        if has_chosen or self._included().any():
            estimator = with_settings(estimator, sparsity=0)
        return with_settings(estimator, prototypes_per_class=lvq_of(self.full_estimator_).prototypes_per_class)

    def _summary(self) -> Selection:
        """The fitted attributes as a `Selection`, with the details of the test against noise."""
        selection = super()._summary()
        findings = NoiseFindings(
            evidence=self.evidence_,
            hits=self.hits_,
            misses=self.misses_,
            n_rounds=self.n_rounds_,
            search=self.search_results_,
            selected_by=getattr(self, "selected_by_", None),  # files of format 1 hold neither
            q_values=getattr(self, "q_values_", None),
            estimator=self.full_estimator_,
        )
        return replace(selection, noise=findings)

    def _judge(self, sample: Sample, residuals: Sample, rng: np.random.Generator) -> None:
        """Give each feature its hits, its evidence and its status, against noise or against the fixed threshold."""
        model = model_of(self.full_estimator_, self.n_features_in_)
        needed = hits_needed(model.n_matrices, self.reject)
        self.relevances_ = lvq_of(self.full_estimator_).feature_importances_
        self.q_values_ = q_values(sample)
        if self.threshold == "noise":
            in_model, alone = self._evidence(sample, residuals, model, rng)
            evidence = np.maximum(in_model, alone)
            is_hit = evidence > 1
            is_hit_by_model = in_model > 1
            self.evidence_ = np.sort(evidence, axis=0)[-needed]
        else:
            is_hit = is_hit_by_model = model.relevances > self.threshold
            self.evidence_ = np.full(self.n_features_in_, np.nan)
            self.n_rounds_ = 0
        self.hits_ = is_hit.sum(axis=0)
        self.misses_ = model.n_matrices - self.hits_
        self.status_ = status_from_hits(self.hits_, model.n_matrices, self.reject)
        if self.threshold == "noise":
            self.status_[(self.q_values_ <= self.fdr) & ~self.support_] = TENTATIVE
        selected_by = np.where(is_hit_by_model.sum(axis=0) >= needed, BY_MODEL, BY_TEST)
        self.selected_by_ = np.where(self.support_, selected_by, "")

    def _evidence(
        self, sample: Sample, residuals: Sample, model: Model, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The evidence from refits beside copies, and that from the permutation test: each matrices x features.

        Above 1 is a hit. A matrix gets the permutation test's best evidence among the classes that it serves.
        """
        by_permutation = permutation_test(sample, rng, self.n_jobs)
        served = (model.prototype_classes[model.matrix_of == matrix] for matrix in range(model.n_matrices))
        by_exact_test = exact_evidence(sample, _EXACT_LEVEL)
        by_class = np.where(
            by_exact_test > 1, np.maximum(by_exact_test, by_permutation.evidence), by_permutation.evidence
        )
        alone = np.array([by_class[np.unique(classes)].max(axis=0) for classes in served])
        by_model = compare_with_noise(
            self.full_estimator_, residuals, alone > 1, by_permutation.spreads_differ, self.max_rounds, rng, self.n_jobs
        )
        self.n_rounds_ = by_model.n_rounds
        return by_model.evidence, alone

    def _check_settings(self) -> None:
        """Refuse a parameter of the wrong kind or range."""
        check_scoring(self.scoring)
        check_choice("termination", self.termination, ("score", "matrix"))
        check_choice("reject", self.reject or "none", ("full", "relaxed", "none"))
        check_count("max_prototypes", self.max_prototypes)
        check_count("max_rounds", self.max_rounds, 8)
        check_number("tol", self.tol)
        check_share("fdr", self.fdr)
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ("noise",), "a number")
        else:
            check_number("threshold", self.threshold)


def hits_needed(n_matrices: int, reject: str) -> int:
    """The fewest hits that select a feature: in most of the matrices ("full"), in half ("relaxed"), or else in one."""
    if reject == "full":
        return n_matrices // 2 + 1
    return (n_matrices + 1) // 2 if reject == "relaxed" else 1


def status_from_hits(hits: Array, n_matrices: int, reject: str) -> Array:
    """Each feature's status. Enough hits select it; under full rejection, as many hits as misses are tentative."""
    is_tie = (2 * hits == n_matrices) & (reject == "full")
    return np.select([hits >= hits_needed(n_matrices, reject), is_tie], [SELECTED, TENTATIVE], REJECTED)


def rank(status: Array, hits: Array, relevances: Array) -> Array:
    """Each feature's rank, with 1 for the first: by status, then hits, then relevance."""
    order = np.lexsort((-relevances, -hits, status == REJECTED, status != SELECTED))
    return np.argsort(order) + 1
