"""What a fitted classifier can do and show, all read from its frozen model."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from lvqkit._base.arrays import Array
from lvqkit._base.errors import checking_input
from lvqkit.core.explanation import Explanation, explain
from lvqkit.core.losses.base import Loss
from lvqkit.core.model import Model
from lvqkit.estimators.state import Stateful
from lvqkit.training.inputs import check_new_data, feature_names_of, is_dask


class FittedLVQ(ClassifierMixin, Stateful):
    """The predictions and fitted attributes of a classifier, all derived from its `model_`."""

    _fields: ClassVar[tuple[str, ...]] = (
        "model_",
        "regularization_",
        "history_",
        "n_iter_",
        "class_count_",
        "class_weight_sum_",
        "selection_",
        "sparsity_",
        "path_",
        "reference_",
        "provenance_",
    )
    model_: Model
    classes_: Array
    sparsity_: float
    path_: dict[str, Array]
    n_components: int | None = None
    loss: str | Loss = "margin"
    sparsity: float | str = 0

    def predict(self, X: ArrayLike) -> Array:
        """The most probable label, unless the model is from a study with a cut-off or a prevalence.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        model = self._model
        classes = self.classes_
        return self._by_row(lambda rows: classes[model.predict(rows)], X)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Class probabilities.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return self._by_row(self._model.probabilities, X)

    def decision_function(self, X: ArrayLike) -> Array:
        """The log-odds of the second of two classes; with more, each class's log-odds against the nearest.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
        """
        logits = self._by_row(self._model.logits, X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def distances(self, X: ArrayLike) -> Array:
        """The learned distance from each row to each prototype.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_prototypes)
        """
        return self._by_row(self._model.distances, X)

    def is_far(self, X: ArrayLike) -> Array:
        """Whether each row is so far from every prototype that its prediction should not be trusted.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of bool of shape (n_samples,)
        """
        return self._by_row(self._model.is_far, X)

    def explain(self, X: ArrayLike) -> Explanation:
        """For each row, the winning and the rival prototype, and each feature's part in the gap between them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        Explanation
        """
        model = self._model
        return explain(model, check_new_data(self, X), self.classes_, feature_names_of(self))

    def _by_row(self, function: Callable[[Array], Array], X: ArrayLike) -> Any:
        """Check X and apply a function to its rows. A Dask array gives a lazy result."""
        if not is_dask(X):
            return function(check_new_data(self, X))
        from lvqkit.training.chunks import map_rows

        return map_rows(function, self._check_chunks(X, reset=False))

    @checking_input()
    def _check_chunks(self, X: ArrayLike, reset: bool) -> Any:
        """Check a Dask array, and give it in chunks of whole rows. With `reset`, record its number of columns."""
        from lvqkit.training.chunks import in_row_chunks

        return validate_data(self, in_row_chunks(X), reset=reset, skip_check_array=True)

    @property
    def _model(self) -> Model:
        """The frozen model. Raises `NotFittedError` before a fit."""
        check_is_fitted(self, "model_")
        return self.model_

    # These are derived when asked for, so that a fit on wide data forms no features x features matrix.

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the data's units, in the order of `classes_`.

        Training places them to draw the border, so they often exaggerate their class, even to impossible values.
        """
        return self._model.coordinates.decode(self._model.prototypes)

    @property
    def prototype_labels_(self) -> Array:
        """The class of each prototype."""
        indices = self._model.prototype_classes
        return self.classes_[indices]

    @property
    def omega_(self) -> Array:
        """Ω on the standardised features, or a stack of them for a local model."""
        model = self._model
        return _unstacked(self._padded(model.metric.shown(model.omega, model.span), axis=1))

    @property
    def relevance_matrix_(self) -> Array:
        """Λ = ΩᵀΩ, with trace 1, or a stack of them for a local model."""
        return _unstacked(self._model.relevance_matrices())

    @property
    def eigenvalues_(self) -> Array:
        """The eigenvalues of Λ, falling; one row for each matrix of a local model."""
        return _unstacked(self._padded(self._model.eigenvalues, axis=1))

    @property
    def feature_importances_(self) -> Array:
        """The diagonal of Λ, averaged over the matrices of a local model. It sums to 1."""
        return self._model.relevances.mean(axis=0)

    @property
    def sigma_(self) -> Array | float:
        """With the soft loss, the width σ of the mixture's components: one for each matrix of a local model."""
        scales, _ = self._mixture
        _, first_prototypes = np.unique(self._model.matrix_of, return_index=True)
        return _unstacked(1 / np.sqrt(2 * scales[first_prototypes]))

    @property
    def offsets_(self) -> Array:
        """With the soft loss, what each prototype adds to its log-odds."""
        _, offsets = self._mixture
        return offsets

    @property
    def _mixture(self) -> tuple[Array, Array]:
        """Each prototype's scale 1/2σ² and its offset, in the odds exp(offset − scale × distance)."""
        if not self._model.link.is_learned:
            raise AttributeError("Only a model with loss='soft' or shrinkage has sigma_ and offsets_.")
        return self._model.link.terms(len(self._model.prototypes))

    def _padded(self, array: Array, axis: int) -> Array:
        """The array with zeros along an axis, for the components that were asked for beyond the rank of the data."""
        n_missing = (self.n_components or 0) - array.shape[axis]
        if n_missing <= 0:
            return array
        widths = [(0, 0)] * array.ndim
        widths[axis] = (0, n_missing)
        return np.pad(array, widths)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _unstacked(stack: Array) -> Array:
    """The only entry of a stack of one, and otherwise the stack."""
    return stack[0] if len(stack) == 1 else stack
