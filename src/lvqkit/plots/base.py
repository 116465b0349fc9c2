"""What all displays share: colours, axes and literal text."""

import math
import textwrap
from collections.abc import Sequence
from os.path import commonprefix
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count
from lvqkit._base.errors import InputError
from lvqkit.core.model import Model
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.pipelines import EarlierSteps, final_step
from lvqkit.selection.base import BaseSelector, findings_of
from lvqkit.selection.summary import Selection
from lvqkit.training.inputs import check_new_data, feature_names_of

# Okabe and Ito's colours stay apart in the common kinds of colour blindness; shapes repeat what they say.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PINK = "#CC79A7"
SKY = "#56B4E9"
GREY = "#999999"
_COLOURS = (BLUE, RED, GREEN, ORANGE, PINK, SKY, "#444444")
WHOLE = 48  # letters, up to which a class's name is not cut
_MARKERS = "o^sDvP<X>*"
STATUS_STYLES: dict[str, dict[str, Any]] = {
    "selected": {"color": BLUE, "marker": "o"},
    "tentative": {"color": ORANGE, "marker": "D"},
    "rejected": {"color": GREY, "marker": "X"},
}


class Display:
    """A figure's numbers. `plot` draws them, and can be called again on other axes."""

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or on a new figure, and keep both as `ax_` and `figure_`.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        self
        """
        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(figsize=self.size, layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
        self._draw(ax)
        keep_literal(ax)
        self.ax_ = ax
        self.figure_ = ax.figure
        return self

    @property
    def size(self) -> tuple[float, float]:
        """A figure size that suits the content, in inches."""
        return 5.6, 3.4

    def _draw(self, ax: Axes) -> None:
        raise NotImplementedError


def keep_literal(ax: Axes) -> None:
    """Stop matplotlib from reading a name with dollar signs as a formula."""
    for text in ax.findobj(Text):
        text.set_parse_math(False)


def class_style(index: int) -> dict[str, Any]:
    """The colour and the marker of the class or series with this index, as matplotlib's keywords."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def shorten(name: object, width: int = 32) -> str:
    """A printable name of at most `width` letters. It keeps both its ends, since either may be what sets it apart."""
    text = _printable(str(name))
    half = width // 2
    return text if len(text) <= width else f"{text[: half - 1]}…{text[-half:]}"


def shorten_all(names: Sequence[object], width: int) -> list[str]:
    """Shorten names so that they stay distinct.

    Names that the cut would make equal are shown from just before where they differ; failing that, they are numbered.
    """
    shortened = [shorten(name, width) for name in names]
    head = width // 3
    texts = []
    for name, text in zip(names, shortened, strict=True):
        alike = {str(other) for other, other_text in zip(names, shortened, strict=True) if other_text == text}
        start = len(commonprefix(list(alike))) - 6 if len(alike) > 1 else 0  # noqa: RUF071 (these are not paths)
        if start > head:
            text = f"{text[:head]}…{_excerpt(name, start, width - head)}"
        texts.append(text)
    distinct = []
    for i, text in enumerate(texts):
        occurrence = texts[: i + 1].count(text)
        distinct.append(f"{text} [{occurrence}]" if texts.count(text) > 1 else text)
    return distinct


def wrapped(names: Sequence[object], width: int) -> list[str]:
    """Break names into lines of `width` letters, also at underscores, where cutting them would hide too much."""
    breakable = (text.replace("_", "_ ") if len(text) > width else text for text in shorten_all(names, WHOLE))
    return [textwrap.fill(text, width).replace("_ ", "_") for text in breakable]


def _excerpt(name: object, start: int, width: int) -> str:
    """A name from the letter at `start` on, cut at its end to under `width` letters."""
    rest = _printable(str(name)[start:])
    return rest if len(rest) < width else rest[: width - 2] + "…"


def _printable(text: str) -> str:
    """The text with a space for each character that cannot be printed."""
    return "".join(character if character.isprintable() else " " for character in text)


def number(value: float) -> str:
    """A number for a label: whole from 100 to a million, and otherwise to three significant digits."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"


def top_of(keys: Array, top: int) -> Array:
    """The indices of the smallest keys, in order."""
    return np.argsort(keys, kind="stable")[: check_count("top", top)]


def name_rows(ax: Axes, names: Sequence[object], suffixes: Sequence[str] | None = None) -> None:
    """Label the y axis with one row for each name, the first at the top. A suffix follows its name uncut."""
    texts = shorten_all(names, 40)
    if suffixes:
        texts = [text + suffix for text, suffix in zip(texts, suffixes, strict=True)]
    ax.set_yticks(range(len(names)), texts, fontsize=8.5)
    ax.set_ylim(len(names) - 0.4, -0.6)


def rows_size(n_rows: int, extra: float = 1.2) -> tuple[float, float]:
    """The size in inches of a figure of so many named rows, with `extra` height for its axis and legend."""
    return 5.6, max(2.0, extra + 0.18 * n_rows)


def ring(ax: Axes, x: float, y: float) -> Any:
    """Mark the chosen point."""
    return ax.scatter([x], [y], s=160, facecolors="none", edgecolors=RED, linewidths=1.8, zorder=3)


def _legend_layout(labels: Sequence[object]) -> tuple[list[str], int]:
    """A legend's texts, and the number of columns in which they fit the width of a figure."""
    texts = shorten_all(labels, WHOLE)
    column_width = max(map(len, texts)) + 6  # in letters, with room for the marker
    return texts, max(1, min(len(texts), 56 // column_width))


def legend_height(labels: Sequence[object]) -> float:
    """The height in inches that `legend_above` needs for these labels."""
    _, n_columns = _legend_layout(labels)
    return 0.19 * math.ceil(len(labels) / n_columns)


def legend_above(ax: Axes, handles: Sequence[Any], labels: Sequence[object]) -> None:
    """Draw a legend above the axes, where it hides nothing."""
    texts, columns = _legend_layout(labels)
    legend = ax.legend(
        handles,
        ["."] * len(texts),  # set below, because matplotlib drops labels that start with an underscore
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        fontsize=8.5,
        markerscale=0.8,
        columnspacing=1.0,
        handletextpad=0.4,
        borderaxespad=0.1,
    )
    for text, label in zip(legend.get_texts(), texts, strict=True):
        text.set_text(label)


def check_matrix(model: Model, matrix: int) -> int:
    """Refuse the index of a matrix that the model does not have. Returns the index."""
    if not 0 <= matrix < model.n_matrices:
        raise InputError(f"matrix must be from 0 to {model.n_matrices - 1} for this model, not {matrix}.")
    return matrix


def selection_of(selector: BaseSelector | Selection, findings: str, kind: str) -> Selection:
    """A fitted selector's `Selection`. Refuses one without the field `findings`, and asks for a selector of `kind`."""
    if isinstance(selector, BaseSelector) and hasattr(selector, "status_"):
        selector = findings_of(selector)
    if not isinstance(selector, Selection) or getattr(selector, findings) is None:
        raise InputError(f"This display needs a fitted {kind}, not {type(selector).__name__}.")
    return selector


def rows_for(estimator: BaseEstimator, X: ArrayLike) -> Array:
    """X as the LVQ model at the end of a pipeline sees it."""
    return check_new_data(fitted_lvq(estimator), EarlierSteps.of(estimator).transform(X))


def fitted_lvq(estimator: BaseEstimator) -> FittedLVQ:
    """The fitted LVQ model itself, also from the end of a pipeline."""
    _, lvq = final_step(estimator)
    if isinstance(lvq, BaseSelector):
        raise InputError("This display needs a classifier. Give the selector's estimator_, and its transform of X.")
    if not isinstance(lvq, FittedLVQ) or not hasattr(lvq, "model_"):
        raise InputError(f"This display needs a fitted LVQ classifier, not {estimator!r}. Call fit first.")
    return lvq


def names_of(fitted: FittedLVQ | Selection, feature_names: Sequence[str] | None) -> list[str]:
    """The features' names for a figure: those given, or else those of the fit."""
    names = fitted.names if isinstance(fitted, Selection) else feature_names_of(fitted)
    if feature_names is None:
        return [str(name) for name in names]
    if len(feature_names) != len(names):
        raise InputError(f"There are {len(feature_names)} feature_names for {len(names)} features.")
    return [str(name) for name in feature_names]
