from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.plots.base import (
    GREY,
    Display,
    class_style,
    fitted_lvq,
    legend_above,
    legend_height,
    name_rows,
    names_of,
    number,
    rows_for,
    top_of,
)


@dataclass(eq=False)
class PrototypeDisplay(Display):
    """The prototypes on the most relevant features.

    Parameters
    ----------
    names : list of str
    values : ndarray of shape (n_prototypes, n_features)
        In the data's units. The lowest and the highest label each feature.
    offsets : ndarray of shape (n_prototypes, n_features)
        From the mean. They place the prototypes.
    labels : list of str
        The class of each prototype.
    xlabel : str
    means : ndarray, optional
        The offsets of the classes' means.

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars
    >>> from lvqkit.plots import PrototypeDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> PrototypeDisplay.from_estimator(GMLVQ().fit(X, y), X, y, top=3).values.shape
    (2, 3)
    """

    names: list[str]
    values: Array
    offsets: Array
    labels: list[str]
    xlabel: str
    means: Array | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        *,
        feature_names: Sequence[str] | None = None,
        top: int = 15,
        relevances: ArrayLike | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw a classifier's prototypes.

        Parameters
        ----------
        estimator : fitted classifier, or a pipeline that ends in one
        X, y : array-like, optional
            They add the classes' means, which prototypes often overshoot.
        feature_names : sequence of str, optional
        top : int, default=15
            The most features shown.
        relevances : array-like, optional
            One for each feature, to order them by in place of the diagonal of Λ.
        ax : matplotlib Axes, optional

        Returns
        -------
        PrototypeDisplay
        """
        lvq = fitted_lvq(estimator)
        relevances = lvq.feature_importances_ if relevances is None else np.asarray(relevances)
        shown = top_of(-relevances, top)
        names = names_of(lvq, feature_names)
        coordinates = lvq.model_.coordinates
        middle = coordinates.standard.middle
        unit = "Standard deviations" if (coordinates.standard.scale != 1).any() else "Distance"
        means = None
        if X is not None or y is not None:
            if X is None or y is None or np.shape(X)[0] != np.shape(y)[0]:
                raise InputError("X and y go together, and need the same number of rows.")
            Z = (coordinates.standardize(rows_for(estimator, X)) - middle)[:, shown]
            is_member = np.asarray(y) == lvq.classes_[:, None]  # classes x rows
            with np.errstate(invalid="ignore"):  # a class without rows gets no mark
                means = is_member @ Z / is_member.sum(axis=1, keepdims=True)
        values = lvq.prototypes_[:, shown]
        offsets = (coordinates.span.expand(lvq.model_.prototypes) - middle)[:, shown]
        labels = [str(label) for label in lvq.prototype_labels_]
        return cls([names[i] for i in shown], values, offsets, labels, f"{unit} from the mean", means).plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return 5.6, max(2.2, 0.8 + 0.28 * len(self.names)) + legend_height(list(dict.fromkeys(self.labels)))

    def _draw(self, ax: Axes) -> None:
        rows = np.arange(len(self.names))
        classes = list(dict.fromkeys(self.labels))
        low = self.offsets.min(axis=0)
        high = self.offsets.max(axis=0)
        ax.axvline(0, color="0.85", lw=0.8, zorder=0)
        ax.hlines(rows, low, high, color=GREY, lw=0.8, zorder=1)
        handles = []
        for c, label in enumerate(classes):
            style = class_style(c)
            offsets = self.offsets[np.array(self.labels) == label]
            handles.append(ax.scatter(offsets.ravel(), np.tile(rows, len(offsets)), s=28, alpha=0.9, lw=0, **style))
            if self.means is not None:
                ax.scatter(
                    self.means[c], rows + 0.36, s=12, lw=0.7, marker=style["marker"], fc="none", ec=style["color"]
                )
        _write_values(ax, self.values.min(axis=0), low, shift=-6, align="right")
        _write_values(ax, self.values.max(axis=0), high, shift=6, align="left")
        drawn = self.offsets if self.means is None else np.vstack((self.offsets, self.means))
        left = np.nanmin(drawn)
        right = np.nanmax(drawn)
        margin = 0.36 * (right - left) + 1e-9
        ax.set(xlim=(left - margin, right + margin), xlabel=self.xlabel)
        name_rows(ax, self.names)
        legend_above(ax, handles, classes)


def _write_values(ax: Axes, values: Array, positions: Array, shift: int, align: str) -> None:
    """Write one value in each row, `shift` points to the right of its position."""
    for row, (value, x) in enumerate(zip(values, positions, strict=True)):
        ax.annotate(number(value), (x, row), (shift, 0), textcoords="offset points", ha=align, va="center", fontsize=8)
