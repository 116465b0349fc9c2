"""What the selectors share."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError, checking_input
from lvqkit.averaging.discriminant import is_averaged
from lvqkit.estimators.classifiers import GMLVQ
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.pipelines import final_step, with_names
from lvqkit.estimators.state import Stateful, with_fields
from lvqkit.resampling.refits import checked_lvq, seeded
from lvqkit.resampling.sample import Sample
from lvqkit.selection.summary import SELECTED, Selection
from lvqkit.training.inputs import check_in_memory, check_new_data, feature_names_of, matched_by_name
from lvqkit.tuning.auto import AutoLVQ


class BaseSelector(ClassifierMixin, SelectorMixin, MetaEstimatorMixin, Stateful):
    """A selector also classifies, so that cross-validating it scores the selection together with its model."""

    _fields: ClassVar[tuple[str, ...]] = (
        "status_",
        "ranking_",
        "relevances_",
        "estimator_",
        "class_prior_",
    )
    status_: Array
    ranking_: Array
    relevances_: Array
    estimator_: BaseEstimator
    classes_: Array
    class_prior_: Array
    include: Sequence[str | int]
    # Forgetting to route groups would leak subjects without any error, so they are requested by default.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    @property
    def support_(self) -> Array:
        """A mask of the selected features."""
        check_is_fitted(self, "status_")
        return self.status_ == SELECTED

    def _get_support_mask(self) -> Array:
        return self.support_

    def transform(self, X: ArrayLike) -> Array:
        """Keep the selected columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        array-like of shape (n_samples, n_selected)
        """
        check_in_memory(X)
        check_is_fitted(self, "status_")
        with checking_input():
            return super().transform(matched_by_name(self, X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the selected columns.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of all columns, if the selector was fitted without them.

        Returns
        -------
        ndarray of str
        """
        return super().get_feature_names_out(
            getattr(self, "column_names_", None) if input_features is None else input_features
        )

    def predict(self, X: ArrayLike) -> Array:
        """Classify whole rows by their selected features; if there are none, as the largest class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[indices]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Class probabilities from the selected features of whole rows; if there are none, the classes' shares.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        support = self.support_
        X = check_new_data(self, X)
        if self.estimator_ is None:
            return np.tile(self.class_prior_, (len(X), 1))
        return self.estimator_.predict_proba(X[:, support])

    def _begin(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, sample_weight: ArrayLike | None) -> Sample:
        """Check the arguments of `fit`, and record the features and the classes."""
        sample = Sample.for_fit(self, X, y, sample_weight, groups)
        classes = sample.classes
        self.classes_ = classes.labels
        self.class_prior_ = classes.weight / classes.weight.sum()
        return sample

    def _select(self, sample: Sample, final: Sample | None) -> Self:
        """Select features in `sample`, and fit a classifier of them to `final` if that is given."""
        raise NotImplementedError

    def _included(self) -> Array:
        """A mask of the features that `include` names."""
        names = feature_names_of(self)
        included = np.zeros(self.n_features_in_, dtype=bool)
        for one in [self.include] if isinstance(self.include, str | Integral) else self.include:
            if one not in (names if isinstance(one, str) else range(len(names))):
                raise InputError(f"include has {one!r}, which is no feature's name or position.")
            included[names.index(one) if isinstance(one, str) else one] = True
        return included

    def _summary(self) -> Selection:
        check_is_fitted(self, "status_")
        return Selection(
            self.status_, self.ranking_, self.relevances_, feature_names_of(self), estimator=self.estimator_
        )

    def _named(self, names: Array) -> Self:
        return with_fields(self, column_names_=names, **self._inner_models(names))

    def _inner_models(self, names: Array | None = None) -> dict[str, BaseEstimator]:
        """Copies of the fitted inner models that know their columns' names, by the attribute that holds each."""
        names = np.array(feature_names_of(self), dtype=object) if names is None else names
        columns = {"estimator_": names[self.support_], "full_estimator_": names}
        return {
            key: with_names(vars(self)[key], own) for key, own in columns.items() if vars(self).get(key) is not None
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def select_in(selector: BaseSelector, sample: Sample, final: Sample | None) -> Selection:
    """Run a selector on a study's sample, which may have covariates, centres and assays.

    A classifier of the selected features is fitted to `final`, if that is given.
    """
    checked = selector._begin(sample.X, sample.y, sample.groups, sample.weight)
    checked = replace(checked, covariates=sample.covariates, centres=sample.centres, assays=sample.assays)
    return findings_of(selector._select(checked, final))


def findings_of(selector: BaseSelector) -> Selection:
    """What a fitted selector found."""
    return selector._summary()


def classifier_in(fitted: BaseEstimator) -> FittedLVQ | None:
    """The LVQ classifier that predicts for a fitted selector, pipeline or `AutoLVQ`; None if nothing was selected."""
    if isinstance(fitted, BaseSelector):
        fitted = fitted.estimator_
    last = final_step(fitted)[1]
    return last.best_estimator_ if isinstance(last, AutoLVQ) else last


def inner_estimator(estimator: BaseEstimator, sample: Sample, seed: int) -> BaseEstimator:
    """A checked copy of the user's estimator, or the default, with a seed. For `AutoLVQ`, a trained model."""
    if estimator is None:
        estimator = GMLVQ(class_weight="balanced")
    if isinstance(estimator, AutoLVQ):
        chosen = sample.fit(seeded(estimator, seed))
        estimator = chosen.best_estimator_
        if is_averaged(estimator):  # which has no cost to judge features by
            estimator = GMLVQ(scale=estimator.scale, class_weight=estimator.class_weight, monotone=True)
    last = checked_lvq(estimator)
    if not (isinstance(last.prototype_init, str) and isinstance(last.omega_init, str)):
        raise InputError("A selector refits on other columns, so prototype_init and omega_init cannot be arrays.")
    return seeded(estimator, seed)
