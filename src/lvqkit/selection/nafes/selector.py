"""The selector of all features that stand above noise."""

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
from lvqkit.selection.base import BaseSelector, inner_estimator
from lvqkit.selection.calibration import fit_selected
from lvqkit.selection.nafes.rules import hits_needed, rank, status_from_hits
from lvqkit.selection.noise import compare_with_noise
from lvqkit.selection.shifts import compare_shifts, q_values
from lvqkit.selection.summary import BY_MODEL, BY_TEST, BY_USER, SELECTED, TENTATIVE, NoiseFindings, Selection
from lvqkit.training.seeds import draw_seed, generator
from lvqkit.tuning.auto import AutoLVQ
from lvqkit.tuning.search import search_prototypes
from lvqkit.validation.design import residuals
from lvqkit.validation.inner import lvq_of, model_of, seeded, with_settings
from lvqkit.validation.sample import Sample, check_scoring
from lvqkit.validation.schemes import Scheme, resolve_scheme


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
    reject : {"full", "relaxed", None}, default="full"
        For local models. None: one hit selects. "relaxed": hits must at least equal misses. "full": a tie is tentative.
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
        reject: str | None = "full",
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
        self._check_settings()
        rng, seen, included = generator(self.random_state), residuals(sample), self._included()
        # Blocks get floors of their own, and so need no weights.
        unweighted = seen.unweighted
        estimator = inner_estimator(self.estimator, unweighted, seed := draw_seed(rng))
        scheme = resolve_scheme(self.validation)
        self.full_estimator_, self.search_results_ = search_prototypes(
            estimator,
            unweighted,
            scheme,
            self.scoring,
            self.termination,
            self.max_prototypes,
            self.tol,
            draw_seed(rng),
            self.n_jobs,
        )
        self._judge(sample, seen, rng)
        self.selected_by_ = np.where(included & ~self.support_, BY_USER, self.selected_by_)
        self.status_[included] = SELECTED
        self.ranking_ = rank(self.status_, self.hits_, self.relevances_)
        self.estimator_ = None
        if self.support_.any() and final is not None:
            self.estimator_ = fit_selected(self._final(estimator, final, seed), final, self.support_, seed)
        if lvq_of(self.full_estimator_).calibration != lvq_of(estimator).calibration:  # the search has skipped it
            self.full_estimator_ = unweighted.fit(with_settings(self.full_estimator_, calibration="auto"))
        self.__dict__.update(self._inner_models())
        return self

    def _final(self, estimator: BaseEstimator, sample: Sample, seed: int) -> BaseEstimator:
        if self.final_estimator is not None:
            estimator = inner_estimator(self.final_estimator, sample, seed)
        elif isinstance(self.estimator, AutoLVQ):
            return seeded(self.estimator, seed)
        # A model that has chosen once is not to choose again, and none is to drop what the user included.
        if self._included().any() or (self.final_estimator is None and not isinstance(self.threshold, str)):
            estimator = with_settings(estimator, sparsity=0)
        return with_settings(estimator, prototypes_per_class=lvq_of(self.full_estimator_).prototypes_per_class)

    def _summary(self) -> Selection:
        selection = super()._summary()
        # Files of format 1 hold neither.
        selected_by, q = getattr(self, "selected_by_", None), getattr(self, "q_values_", None)
        found = NoiseFindings(
            self.evidence_, self.hits_, self.misses_, self.n_rounds_, self.search_results_, selected_by, q
        )
        return replace(selection, noise=found)

    def _judge(self, sample: Sample, seen: Sample, rng: np.random.Generator) -> None:
        model = model_of(self.full_estimator_, self.n_features_in_)
        needed = hits_needed(model.n_matrices, self.reject)
        self.relevances_, self.q_values_ = lvq_of(self.full_estimator_).feature_importances_, q_values(sample)
        if isinstance(self.threshold, str):
            in_model, alone = self._against_noise(sample, seen, model, rng)
            evidence = np.maximum(in_model, alone)
            significant, by_model, self.evidence_ = evidence > 1, in_model > 1, np.sort(evidence, axis=0)[-needed]
        else:
            significant = by_model = model.relevances > self.threshold
            self.evidence_, self.n_rounds_ = np.full(self.n_features_in_, np.nan), 0
        self.hits_ = significant.sum(axis=0)
        self.misses_ = model.n_matrices - self.hits_
        self.status_ = status_from_hits(self.hits_, model.n_matrices, self.reject)
        if isinstance(self.threshold, str):
            self.status_[(self.q_values_ <= self.fdr) & ~self.support_] = TENTATIVE
        self.selected_by_ = np.where(self.support_, np.where(by_model.sum(axis=0) >= needed, BY_MODEL, BY_TEST), "")

    def _against_noise(
        self, sample: Sample, seen: Sample, model: Model, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """The evidence for each matrix and feature: from the model, and from the feature alone."""
        shifts = compare_shifts(sample, rng, self.n_jobs)
        served = (model.prototype_classes[model.matrix_of == matrix] for matrix in range(model.n_matrices))
        alone = np.array([shifts.evidence[np.unique(classes)].max(axis=0) for classes in served])
        spread_differs = shifts.widest is not None
        test = compare_with_noise(
            self.full_estimator_, seen, alone > 1, spread_differs, self.max_rounds, rng, self.n_jobs
        )
        self.n_rounds_ = test.n_rounds
        return test.evidence, alone

    def _check_settings(self) -> None:
        check_scoring(self.scoring)
        check_choice("termination", self.termination, ("score", "matrix"))
        check_choice("reject", self.reject, ("full", "relaxed", None))
        check_count("max_prototypes", self.max_prototypes)
        check_count("max_rounds", self.max_rounds, 8)
        check_number("tol", self.tol)
        check_share("fdr", self.fdr)
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ("noise",), "a number")
        else:
            check_number("threshold", self.threshold)
