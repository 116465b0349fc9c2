from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.plots.base import (
    Display,
    check_matrix,
    class_style,
    fitted_lvq,
    legend_above,
    legend_height,
    names_of,
    rows_for,
    shorten,
)
from lvqkit.training.inputs import Classes

_GRID = 240  # points along each side of the receptive fields
_MOST_POINTS = 3000  # rows that are drawn


@dataclass(eq=False)
class ProjectionDisplay(Display):
    """Rows and prototypes on the two leading directions of a matrix, over the prototypes' receptive fields.

    Parameters
    ----------
    points, prototypes : ndarray with two columns
    point_classes, prototype_classes, fields : ndarray of int
        Indices into `classes`. `fields` is a grid that covers `extent`.
    extent : tuple of four floats
    classes, axis_names : list of str

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars
    >>> from lvqkit.plots import ProjectionDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> ProjectionDisplay.from_estimator(GMLVQ().fit(X, y), X, y).points.shape
    (100, 2)
    """

    points: Array
    point_classes: Array
    prototypes: Array
    prototype_classes: Array
    fields: Array
    extent: tuple[float, float, float, float]
    classes: list[str]
    axis_names: list[str]

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: ArrayLike,
        y: ArrayLike,
        *,
        matrix: int = 0,
        feature_names: Sequence[str] | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw rows as a classifier sees them. Diagonal models show their two most relevant features.

        With one matrix, the fields are those of the projected prototypes. With local matrices, they are the model's
        decisions in the plane through that matrix's prototypes.

        Parameters
        ----------
        estimator : fitted classifier, or a pipeline that ends in one
        X, y : array-like
        matrix : int, default=0
            Which of a local model's matrices.
        feature_names : sequence of str, optional
        ax : matplotlib Axes, optional

        Returns
        -------
        ProjectionDisplay
        """
        lvq = fitted_lvq(estimator)
        model = lvq.model_
        check_matrix(model, matrix)
        X = rows_for(estimator, X)
        classes, _ = Classes.encode(lvq.classes_, np.ones(len(lvq.classes_)))
        indices = classes.indices_of(np.asarray(y), "y")
        shown = np.sort(np.random.default_rng(0).permutation(len(X))[:_MOST_POINTS])
        plane, axis_names = _plane(model, matrix, names_of(lvq, feature_names))
        points = model.coordinates.encode(X[shown]) @ plane.T
        prototypes = model.prototypes @ plane.T
        if not plane[1].any():
            points[:, 1] = np.random.default_rng(0).uniform(-1, 1, len(points))
        low, high = _limits(points, prototypes)
        grid = np.stack(np.meshgrid(*np.linspace(low, high, _GRID).T), axis=-1).reshape(-1, 2)
        distances = model.metric.in_plane(grid, plane, model.prototypes, model.omega, matrix)
        fields = model.link.logits(distances, model.prototype_classes).argmax(axis=1).reshape(_GRID, _GRID)
        extent = (low[0], high[0], low[1], high[1])
        labels = [str(label) for label in lvq.classes_]
        display = cls(points, indices[shown], prototypes, model.prototype_classes, fields, extent, labels, axis_names)
        return display.plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return 5.6, 4.0 + legend_height(self.classes)

    def _draw(self, ax: Axes) -> None:
        styles = [class_style(c) for c in range(len(self.classes))]
        tints = 1 - 0.14 * (1 - np.array([to_rgb(style["color"]) for style in styles]))
        ax.imshow(tints[self.fields], origin="lower", extent=self.extent, aspect="auto", interpolation="none")
        handles = []
        for c, style in enumerate(styles):
            rows = self.points[self.point_classes == c].T
            ax.scatter(rows[0], rows[1], s=13, alpha=0.6, linewidths=0, rasterized=len(self.points) > 1000, **style)
            prototypes = self.prototypes[self.prototype_classes == c].T
            marks = ax.scatter(
                prototypes[0], prototypes[1], s=110, edgecolors="black", linewidths=1.4, zorder=3, **style
            )
            handles.append(marks)
        ax.set(xlim=self.extent[:2], ylim=self.extent[2:], xlabel=self.axis_names[0], ylabel=self.axis_names[1])
        legend_above(ax, handles, self.classes)


def _plane(model: Model, matrix: int, names: list[str]) -> tuple[Array, list[str]]:
    """The two leading rows of Ω in training coordinates, and their names. At rank 1 the second is zero."""
    axes, leading = model.metric.plane(model.axes[matrix])
    if leading is not None:
        labels = [f"{shorten(names[i], 40)}, weighted" for i in leading]
    else:
        labels = [f"Direction {i} (eigenvalue {value:.2f})" for i, value in enumerate(np.vecdot(axes, axes), 1)]
    plane = model.span.reduce(axes)
    if len(plane) == 1 or not plane[1].any():
        return np.vstack((plane[:1], 0 * plane[:1])), [labels[0], "Random offset, to part the rows"]
    return plane, labels


def _limits(points: Array, prototypes: Array) -> tuple[Array, Array]:
    """The lower left and upper right corners of a box around the points and prototypes, with a margin."""
    drawn = np.vstack((points, prototypes))
    low = drawn.min(axis=0)
    high = drawn.max(axis=0)
    margin = 0.06 * (high - low) + 1e-3 * (high - low).max() + 1e-12
    return low - margin, high + margin
