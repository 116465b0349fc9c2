"""What all displays share: colours, axes and literal text."""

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
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#999999"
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

            ax = pyplot.subplots(figsize=self.size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
        self._draw(ax)
        keep_literal(ax)
        self.ax_, self.figure_ = ax, ax.figure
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
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def shorten(name: object, width: int = 32) -> str:
    """A long name keeps both its ends, since either may be what sets it apart."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    return text if len(text) <= width else f"{text[: width // 2 - 1]}…{text[-(width // 2) :]}"


def shorten_all(names: Sequence[object], width: int) -> list[str]:
    """Names that the cut would make equal are shown from where they differ; failing that, they are numbered."""
    cut, texts = [shorten(name, width) for name in names], []
    for name, text in zip(names, cut, strict=True):
        alike = {str(other) for other, its in zip(names, cut, strict=True) if its == text}
        start = len(commonprefix(list(alike))) - 6 if len(alike) > 1 else 0  # noqa: RUF071 (these are not paths)
        texts.append(text if start <= width // 3 else f"{text[: width // 3]}…{_from(name, start, width - width // 3)}")
    return [f"{text} [{texts[: i + 1].count(text)}]" if texts.count(text) > 1 else text for i, text in enumerate(texts)]


def wrapped(names: Sequence[object], width: int) -> list[str]:
    """On several lines, where cutting would hide too much."""
    parted = (text.replace("_", "_ ") if len(text) > width else text for text in shorten_all(names, WHOLE))
    return [textwrap.fill(text, width).replace("_ ", "_") for text in parted]


def _from(name: object, start: int, width: int) -> str:
    rest = shorten(str(name)[start:], 10**6)
    return rest if len(rest) < width else rest[: width - 2] + "…"


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"


def top_of(keys: Array, top: int) -> Array:
    """The indices of the smallest keys, in order."""
    return np.argsort(keys, kind="stable")[: check_count("top", top)]


def name_rows(ax: Axes, names: Sequence[object], suffixes: Sequence[str] | None = None) -> None:
    """One row for each name, the first at the top."""
    texts = shorten_all(names, 40)
    ax.set_yticks(range(len(names)), map("".join, zip(texts, suffixes or [""] * len(texts), strict=True)), fontsize=8.5)
    ax.set_ylim(len(names) - 0.4, -0.6)


def rows_size(n_rows: int, extra: float = 1.2) -> tuple[float, float]:
    return 5.6, max(2.0, extra + 0.18 * n_rows)


def ring(ax: Axes, x: float, y: float) -> Any:
    """Mark the chosen point."""
    return ax.scatter([x], [y], s=160, facecolors="none", edgecolors=RED, linewidths=1.8, zorder=3)


def _legend_layout(labels: Sequence[object]) -> tuple[list[str], int]:
    """The texts and the number of columns."""
    texts = shorten_all(labels, WHOLE)
    return texts, max(1, min(len(texts), 56 // (max(map(len, texts)) + 6)))


def legend_height(labels: Sequence[object]) -> float:
    """In inches."""
    return 0.19 * -(-len(labels) // _legend_layout(labels)[1])


def legend_above(ax: Axes, handles: Sequence[Any], labels: Sequence[object]) -> None:
    """Outside the axes, where it hides nothing."""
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
    if not 0 <= matrix < model.n_matrices:
        raise InputError(f"matrix must be from 0 to {model.n_matrices - 1} for this model, not {matrix}.")
    return matrix


def selection_of(selector: BaseSelector | Selection, findings: str, kind: str) -> Selection:
    """What a fitted selector found, if that includes these `findings`."""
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
    lvq = final_step(estimator)[1]
    if isinstance(lvq, BaseSelector):
        raise InputError("This display needs a classifier. Give the selector's estimator_, and its transform of X.")
    if not isinstance(lvq, FittedLVQ) or not hasattr(lvq, "model_"):
        raise InputError(f"This display needs a fitted LVQ classifier, not {estimator!r}. Call fit first.")
    return lvq


def names_of(fitted: FittedLVQ | Selection, feature_names: Sequence[str] | None) -> list[str]:
    own = fitted.names if isinstance(fitted, Selection) else feature_names_of(fitted)
    if feature_names is not None and len(feature_names) != len(own):
        raise InputError(f"There are {len(feature_names)} feature_names for {len(own)} features.")
    return [str(name) for name in (own if feature_names is None else feature_names)]
