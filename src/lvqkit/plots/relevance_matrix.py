from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.plots.base import Display, check_matrix, fitted_lvq, name_rows, names_of, top_of


@dataclass(eq=False)
class RelevanceMatrixDisplay(Display):
    """A heat map of Λ among the most relevant features.

    Parameters
    ----------
    names : list of str
    matrix : ndarray of shape (n_names, n_names)

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars
    >>> from lvqkit.plots import RelevanceMatrixDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> RelevanceMatrixDisplay.from_estimator(GMLVQ().fit(X, y), top=3).matrix.shape
    (3, 3)
    """

    names: list[str]
    matrix: Array

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        *,
        matrix: int | None = None,
        feature_names: Sequence[str] | None = None,
        top: int = 15,
        relevances: ArrayLike | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw a classifier's Λ.

        Parameters
        ----------
        estimator : fitted classifier, or a pipeline that ends in one
        matrix : int, optional
            Which of a local model's matrices. By default, their mean.
        feature_names : sequence of str, optional
        top : int, default=15
            The most features shown.
        relevances : array-like, optional
            One for each feature, to order them by in place of the diagonal of Λ.
        ax : matplotlib Axes, optional

        Returns
        -------
        RelevanceMatrixDisplay
        """
        lvq = fitted_lvq(estimator)
        model = lvq.model_
        names = names_of(lvq, feature_names)
        chosen = slice(None) if matrix is None else [check_matrix(model, matrix)]
        relevances = model.relevances[chosen].mean(axis=0) if relevances is None else np.asarray(relevances)
        shown = top_of(-relevances, top)
        mean_matrix = model.relevance_matrices(shown)[chosen].mean(axis=0)
        return cls([names[i] for i in shown], mean_matrix).plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return 5.6, max(2.6, 0.7 + 0.2 * len(self.names))

    def _draw(self, ax: Axes) -> None:
        largest = np.abs(self.matrix).max()
        numbers = range(1, len(self.names) + 1)
        edges = np.arange(len(self.names) + 1) - 0.5
        mesh = ax.pcolormesh(edges, edges, self.matrix, cmap="RdBu_r", vmin=-largest, vmax=largest)
        name_rows(ax, self.names, [f" ({number})" for number in numbers])
        ax.set_xticks(range(len(self.names)), map(str, numbers), fontsize=7)
        ax.set(ylim=(edges[-1], edges[0]), xlabel="The same features, by number")
        ax.figure.colorbar(mesh, ax=ax, label="Entry of Λ")
