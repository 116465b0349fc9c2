"""The selector of a small panel."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_choice, check_count
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note
from lvqkit._base.protocols import Folds, Scoring
from lvqkit.core.preprocessing.scale import with_scale
from lvqkit.estimators.configured import metric_of
from lvqkit.parallel.tasks import run_tasks
from lvqkit.resampling.partialling import residualised
from lvqkit.resampling.refits import lvq_of, seeded, with_settings
from lvqkit.resampling.sample import Sample, check_scoring
from lvqkit.selection.base import BaseSelector, inner_estimator
from lvqkit.selection.panel.elimination import for_elimination, panel_sizes
from lvqkit.selection.panel.search import (
    PanelSearch,
    border_bends,
    elimination_order,
    elimination_scores,
    one_standard_error,
    projection_order,
    projection_scores,
    size_curve,
    with_best_prototype_count,
)
from lvqkit.selection.panel.stability_selection import panel_members, suits_sparse_path
from lvqkit.selection.panel.stand_ins import MOST_TRIED, find_stand_ins
from lvqkit.selection.selected_model import fit_selected
from lvqkit.selection.summary import REJECTED, SELECTED, PanelFindings, Selection
from lvqkit.training.inputs import draw_seed, generator
from lvqkit.tuning.auto import AutoLVQ, fit_projected


class PanelSelector(BaseSelector):
    """Select a small panel.

    Features are added one at a time, each to reproduce best the score of `AutoLVQ`'s averaged model (projection).
    Where the border bends, and for "auto" on a narrow table, the features whose loss raises the cost least are
    dropped instead, again and again (elimination).

    Parameters
    ----------
    estimator : LVQ classifier or a pipeline that ends in one, optional
        By default `GMLVQ(scale="auto", class_weight="balanced")`, and a projected panel keeps the projection as its
        classifier. Earlier steps of a pipeline must keep each column in its place.
        `AutoLVQ` chooses a model before the selection, and again for the panel.
    n_features : int or "auto", default="auto"
        "auto" is the smallest panel that scores within one standard error of the best, less the members that do no
        better than shuffled copies. On a wide table it also keeps all that outlast the copies on halves of the rows.
        It is empty if nothing stands above noise. A number gives that many features, even from pure noise.
    include : list of names or positions, default=()
        Features that are kept whatever the data say, such as an established marker. They count towards
        `n_features`, and the others are chosen for what they add.
    cv : int, splitter or None, default=5
        The folds for the curve of score against size. None skips the curve, which needs a fixed `n_features`.
    scoring : str or scorer, default="balanced_accuracy"
    max_prototypes : int, default=8
        Few features often need a bent border. If the estimator has one prototype a class, the panel's classifier
        gets up to this many, as cross-validation finds useful.
    max_stand_ins : int, default=5
        How many left-out features are tried in the place of each panel feature.
    n_jobs : int, optional
        The result is the same for any number.
    random_state : int, optional

    Attributes
    ----------
    n_features_ : int
    status_ : ndarray of "selected" and "rejected"
        A rejected feature is not needed beside the panel. It may still be informative.
    ranking_ : ndarray of int
        1 for the feature that was added first, or dropped last.
    relevances_ : ndarray
        The diagonal of Λ in `estimator_`, and 0 outside the panel.
    stand_ins_ : dict
        For each of the first 30 panel features, the left-out features that could replace it, best first. Features
        are named if X had names, and else numbered.
    cv_results_ : dict of ndarray
        `n_features` (rising), `mean_test_score` and `se_test_score`, with the selection repeated in each fold.
        With "auto" these scores chose the size, so cross-validate the selector itself to estimate its performance.
    method_ : "projection" or "elimination"
    estimator_ : estimator or None
        The classifier on the panel, for use on `transform(X)`; None if the panel is empty.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import PanelSelector
    >>> X, y = load_wine(return_X_y=True)
    >>> panel = PanelSelector(n_features=3, cv=None, max_prototypes=1).fit(X, y)
    >>> panel.transform(X).shape
    (178, 3)
    """

    _fields: ClassVar[tuple[str, ...]] = ("n_features_", "stand_ins_", "cv_results_", "method_")

    stand_ins_: dict[Any, list[Any]]

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        n_features: int | str = "auto",
        include: Sequence[str | int] = (),
        cv: Folds | None = 5,
        scoring: Scoring = "balanced_accuracy",
        max_prototypes: int = 8,
        max_stand_ins: int = MOST_TRIED,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_features = n_features
        self.include = include
        self.cv = cv
        self.scoring = scoring
        self.max_prototypes = max_prototypes
        self.max_stand_ins = max_stand_ins
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Select a panel. Rows that share a value of `groups`, such as a subject, are never separated.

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
        """Order the features, choose the panel's size, and fit a classifier of the panel to `final`."""
        wanted = self._check_settings()
        included = self._included()
        if self.estimator is None:  # a scale sees no labels, so all the fits that compare features can share one
            sample = replace(sample, X=with_scale(sample.X, sample.weight_or_ones, "auto", for_all=False)[1])
        rng = generator(self.random_state)
        residuals = residualised(sample)
        estimator = inner_estimator(self.estimator, residuals, draw_seed(rng))
        fold_seed, seed = rng.integers(2**31, size=2)
        sizes = [size for size in panel_sizes(self.n_features_in_, wanted) if size >= included.sum()]
        splits = [] if self.cv is None else residuals.folds(self.cv, fold_seed)
        search = PanelSearch(estimator, sizes, included, self.max_prototypes, self.scoring, wanted, seed, self.n_jobs)

        self.method_, order = _ordered_features(search, residuals)
        score_fold = projection_scores if self.method_ == "projection" else elimination_scores
        fold_scores = run_tasks(score_fold, [(search, residuals, split) for split in splits], self.n_jobs)
        one_mistake = 1 / (len(self.classes_) * sample.sampling.subjects_per_stratum.min())
        self.cv_results_ = size_curve(sizes, fold_scores, one_mistake)
        self.n_features_ = wanted or one_standard_error(self.cv_results_)
        if not wanted:
            is_member = panel_members(estimator, sample, order, self.n_features_, rng, self.n_jobs) | included
            order = order[np.argsort(~is_member[order], kind="stable")]
            self.n_features_ = int(is_member.sum())

        self.ranking_ = np.argsort(order) + 1
        self.status_ = np.where(self.ranking_ <= self.n_features_, SELECTED, REJECTED)
        self.estimator_ = None
        self.relevances_ = np.zeros(self.n_features_in_)
        self.stand_ins_ = {}
        if self.n_features_ and final is not None:
            self._fit_panel(search, final, order[: self.n_features_])
        return self

    def _fit_panel(self, search: PanelSearch, sample: Sample, panel: Array) -> None:
        """Fit the classifier of a panel (its features' indices, the best first), and find their stand-ins."""
        kept = np.sort(panel)
        estimator = with_settings(search.estimator, scale="auto") if self.estimator is None else search.estimator
        if isinstance(self.estimator, AutoLVQ):
            last = seeded(self.estimator, search.seed)
        else:  # without sparsity, since it is to use the whole panel
            last = with_best_prototype_count(with_settings(estimator, sparsity=0), search, sample, kept)
        if self.estimator is None and self.method_ == "projection" and lvq_of(last).prototypes_per_class == 1:
            self.estimator_ = fit_projected(sample, self.support_, search.seed)
        else:
            self.estimator_ = fit_selected(last, sample, self.support_, search.seed)
        self.__dict__.update(self._inner_models())
        self.relevances_[kept] = lvq_of(self.estimator_).feature_importances_
        judge = for_elimination(estimator, sample, len(kept), self.max_prototypes)
        found = find_stand_ins(judge, sample, panel, self.max_stand_ins, self.n_jobs)
        names = list(getattr(self, "feature_names_in_", range(self.n_features_in_)))
        self.stand_ins_ = {names[feature]: [names[other] for other in others] for feature, others in found.items()}

    def _summary(self) -> Selection:
        """The fitted attributes as a `Selection`, with the details of the panel."""
        selection = super()._summary()
        method = getattr(self, "method_", "elimination")  # files of format 1 do not say
        return replace(selection, panel=PanelFindings(self.stand_ins_, self.cv_results_, method))

    def _check_settings(self) -> int | None:
        """Refuse a parameter of the wrong kind or range. Returns the size of the panel, if it is fixed."""
        check_scoring(self.scoring)
        check_count("max_prototypes", self.max_prototypes)
        check_count("max_stand_ins", self.max_stand_ins, 0)
        if isinstance(self.n_features, str):
            check_choice("n_features", self.n_features, ("auto",), "a number")
            if self.cv is None:
                raise InputError("n_features='auto' needs folds. Give cv, or a number for n_features.")
            return None
        size = check_count("n_features", self.n_features)
        check_panel_size(size, self.n_features_in_, int(self._included().sum()))
        return size


def check_panel_size(size: int, n_features: int, n_included: int) -> None:
    """Refuse a panel that is larger than the table, or too small for the features that must be included."""
    if size > n_features:
        text = "A panel of {size} is more than the table has (n_features={count})."
        raise InputError(Note("large_panel", text, "Ask for a smaller {@n_features}.", size=size, count=n_features))
    if size < n_included:
        text = "{@include} names {least} features, more than {@n_features=size}."
        raise InputError(Note("small_panel", text, "Ask for a larger panel.", least=n_included, size=size))


def _ordered_features(search: PanelSearch, sample: Sample) -> tuple[str, Array]:
    """The method that suits the table, "projection" or "elimination", and the features' indices in its order."""
    if suits_sparse_path(search.estimator, sample) or (search.wanted and _is_straight(search.estimator)):
        order = projection_order(search, sample)
        if not (search.wanted and border_bends(search, sample, order)):
            return "projection", order
    return "elimination", elimination_order(search, sample)


def _is_straight(estimator: BaseEstimator) -> bool:
    """Whether it has one prototype a class and one matrix that mixes the features, as the averaged model has."""
    lvq = lvq_of(estimator)
    metric = metric_of(lvq)
    is_one_matrix = metric.is_quadratic and metric.mixes_features and not metric.matrix_of(2).any()
    return is_one_matrix and lvq.prototypes_per_class == 1
