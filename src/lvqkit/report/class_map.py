"""The map of several classes: the held-out samples and the prototypes, in the plane that parts the classes most."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from lvqkit._base.arrays import Array
from lvqkit.evaluation.class_held_out import ClassHeldOut
from lvqkit.plots.base import class_style, wrapped
from lvqkit.report.figure import Chart, legend_below
from lvqkit.study.result import Analysis


def map_chart(analysis: Analysis, held_out: ClassHeldOut) -> Chart:
    """The chart of the held-out samples among the prototypes."""
    caption = (
        "Small marks are samples, each placed by a model that had not seen it, so the overlap is what new samples will "
        "show. Large marks are the final model's prototypes. The axes are the two directions that part them most."
    )
    return Chart(
        "map",
        "The map of the classes",
        caption,
        partial(_draw, *places(analysis, held_out), held_out.truth.labels),
        True,
    )


def places(analysis: Analysis, held_out: ClassHeldOut) -> tuple[Array, Array, Array]:
    """The places of some held-out rows (n x 2), their classes, and the places of the prototypes (classes x 2).

    Each fold has a metric of its own, but all give log-odds. For the averaged model those are linear in the
    projection Ωx, so a regression carries each row's held-out log-odds into the final model's space. A trained model's
    rows stay in the space of the log-odds, and its classes' means stand for its prototypes.
    """
    model = analysis.estimator.model_
    rows = analysis.resolved.overview.rows
    y = held_out.truth.y[rows]
    X = analysis.table.inputs[np.ix_(rows, analysis.inputs)]
    trained = _log_odds(model.probabilities(X))
    space = model.project(X) if analysis.is_averaged else trained
    means = np.array([space[y == c].mean(axis=0) for c in np.unique(y)])
    carry = np.linalg.lstsq(np.c_[trained, np.ones(len(rows))], space, rcond=1e-9)[0]
    points = np.c_[_log_odds(held_out.predictions.probabilities[rows]), np.ones(len(rows))] @ carry
    axes = np.linalg.svd(means - means.mean(axis=0), full_matrices=False).Vh[:2].T
    axes = np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))  # a model of one feature has only one
    return points @ axes, y, means @ axes


def _log_odds(probabilities: Array) -> Array:
    """The logarithms of the probabilities, centred in each row."""
    logs = np.log(np.maximum(probabilities, 1e-300))
    return logs - logs.mean(axis=1, keepdims=True)


def _draw(points: Array, y: Array, prototypes: Array, labels: list[object], ax: Axes) -> None:
    """Draw the rows as small marks and the prototypes as large ones, on axes of equal scale."""
    present = np.unique(y).tolist()
    for c in present:
        ax.scatter(
            points[y == c, 0],
            points[y == c, 1],
            s=8,
            alpha=0.55,
            linewidths=0,
            rasterized=len(y) > 1000,
            **class_style(c),
        )
    large = [
        ax.scatter(first, second, s=70, edgecolors="black", linewidths=0.9, zorder=3, **class_style(c))
        for c, (first, second) in zip(present, prototypes, strict=True)
    ]
    ax.set(xlabel="First direction", ylabel="Second direction", xticks=[], yticks=[])
    ax.set_aspect("equal", adjustable="datalim")
    legend_below(ax, large, wrapped([labels[c] for c in present], 20), 2)
