"""What the estimators share whose outcome is modelled by one linear predictor."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_choice, check_count
from lvqkit._base.errors import checking_input
from lvqkit.averaging.average import Average, weighing_folds
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.averaging.projection import Projection
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.scale import SCALES, with_scale
from lvqkit.core.relevance import prototype_shares
from lvqkit.estimators.state import Stateful, forget, with_fields
from lvqkit.outcomes.scored import ScoredOutcome
from lvqkit.parallel.threads import row_threads
from lvqkit.resampling.sample import Sample
from lvqkit.training.inputs import check_new_data, draw_seed, feature_names_of, generator, group_codes

_FOLDS = 5


class ScoredLVQ(Stateful, ABC):
    """The averaged model for an outcome with one target. A subclass checks X and `y`, and adds the link."""

    _fields: ClassVar[tuple[str, ...]] = ("model_", "prototype_labels_", "selection_", "reference_", "provenance_")
    model_: Model
    prototype_labels_: Array
    n_features: int | str | None
    scale: str
    random_state: Seed

    @abstractmethod
    def _link(self, score: LinearScore) -> dict[str, Any]:
        """The fitted attributes for a linear score: its `model_`, with the link, and the `prototype_labels_`."""

    def _fit(self, X: Array, outcome: ScoredOutcome, groups: ArrayLike | None = None) -> Self:
        """Scale the columns, average the ridge regressions, project them on `n_features`, and fit the link."""
        check_choice("scale", self.scale, SCALES)
        if isinstance(self.n_features, str):
            check_choice("n_features", self.n_features, ("auto",), "a number or None")
        elif self.n_features is not None:
            check_count("n_features", self.n_features)
        forget(self, "column_names_", "schema_", "selection_", "reference_", "provenance_")
        with checking_input():
            check_consistent_length(X, outcome.strata, groups)
        steps, scaled = with_scale(X, np.ones(len(X)), self.scale, feature_names_of(self), for_all=False)
        sample = Sample(scaled, outcome.strata, groups=group_codes(groups), scored=outcome)
        splits = weighing_folds(sample, _FOLDS, draw_seed(generator(self.random_state)))
        with row_threads():
            score = self._projected(Average.fit(sample, splits, np.full(X.shape[1], self.scale == "auto")))
            fields = self._link(score)
        coordinates = fields["model_"].coordinates.among(np.isin(np.arange(X.shape[1]), score.features))
        self.__dict__.update(fields, model_=replace(fields["model_"], coordinates=coordinates).after(*steps))
        return self

    def _projected(self, average: Average) -> LinearScore:
        """The average's score of all columns, or its projection on the short list or on `n_features` columns."""
        if self.n_features is None:
            return LinearScore.of_all(average)
        n_columns = average.X.shape[1]
        size = 0 if isinstance(self.n_features, str) else min(self.n_features, n_columns)
        projection = Projection.fit(average, np.zeros(n_columns, dtype=bool), size)
        return projection.of_size(size or projection.short_size)

    def _checked(self, X: ArrayLike) -> Array:
        """New rows as an array with the fitted columns."""
        check_is_fitted(self, "model_")
        return check_new_data(self, X)

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the data's units, in the order of `prototype_labels_`."""
        check_is_fitted(self, "model_")
        return self.model_.coordinates.decode(self.model_.prototypes)

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share in separating the prototypes. They sum to 1."""
        check_is_fitted(self, "model_")
        return prototype_shares(self.model_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def linked(estimator: ScoredLVQ, score: LinearScore) -> ScoredLVQ:
    """A fitted copy of the estimator that holds a linear score, and takes just that score's columns."""
    return with_fields(estimator, n_features_in_=len(score.features), **estimator._link(score))
