from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.plots.base import BLUE, Display, class_style, fitted_lvq, legend_above, legend_height


@dataclass(eq=False)
class EigenvalueDisplay(Display):
    """The falling eigenvalues of Λ.

    Parameters
    ----------
    eigenvalues : ndarray
        One row for each matrix.
    labels : list of str
        For local models, the class of each matrix.

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars
    >>> from lvqkit.plots import EigenvalueDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> EigenvalueDisplay.from_estimator(GMLVQ().fit(X, y)).eigenvalues.shape
    (1, 5)
    """

    eigenvalues: Array
    labels: list[str]

    @classmethod
    def from_estimator(cls, estimator: BaseEstimator, *, top: int = 20, ax: Axes | None = None) -> Self:
        """Draw a classifier's eigenvalues.

        Parameters
        ----------
        estimator : fitted classifier, or a pipeline that ends in one
        top : int, default=20
            The most eigenvalues shown.
        ax : matplotlib Axes, optional

        Returns
        -------
        EigenvalueDisplay
        """
        lvq = fitted_lvq(estimator)
        _, first_prototypes = np.unique(lvq.model_.matrix_of, return_index=True)  # of each matrix
        labels = [str(label) for label in lvq.prototype_labels_[first_prototypes]]
        return cls(np.atleast_2d(lvq.eigenvalues_)[:, :top], labels).plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return 5.6, 2.6 + legend_height(list(dict.fromkeys(self.labels)))

    def _draw(self, ax: Axes) -> None:
        positions = np.arange(1, self.eigenvalues.shape[1] + 1)
        if len(self.eigenvalues) == 1:
            ax.bar(positions, self.eigenvalues[0], color=BLUE)
        else:
            classes = list(dict.fromkeys(self.labels))
            lines = {}
            for label, values in zip(self.labels, self.eigenvalues, strict=True):
                (lines[label],) = ax.plot(positions, values, lw=1, ms=4, **class_style(classes.index(label)))
            legend_above(ax, list(lines.values()), list(lines))
        ax.set(xlabel="Direction", ylabel="Eigenvalue of Λ", ylim=(0, None), xlim=(0.4, len(positions) + 0.6))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
