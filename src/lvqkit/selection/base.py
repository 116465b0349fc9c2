"""What the selectors share."""

from typing import Any

from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lvqkit.core.arrays import Array
from lvqkit.estimators.inputs import check_column_order
from lvqkit.selection.rules import SELECTED


class BaseSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):
    status_: Array

    @property
    def support_(self) -> Array:
        """A mask of the selected features."""
        check_is_fitted(self, "status_")
        return self.status_ == SELECTED

    def _get_support_mask(self) -> Array:
        return self.support_

    def transform(self, X: Any) -> Any:
        """Keep the selected columns."""
        check_column_order(self, X)
        return super().transform(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags
