"""What all displays share: colours, axes and literal text."""

import textwrap
from collections.abc import Sequence
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.text import Text

from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.validation.sample import final_step

# Okabe and Ito's colours stay apart in the common kinds of colour blindness; shapes repeat what they say.
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#999999"
_COLOURS = (BLUE, RED, GREEN, ORANGE, PINK, SKY, "#444444")
_MARKERS = "o^sDvP<X>*"
STATUS_STYLES: dict[str, dict[str, Any]] = {
    "selected": {"color": BLUE, "marker": "o"},
    "tentative": {"color": ORANGE, "marker": "D"},
    "rejected": {"color": GREY, "marker": "X"},
}


class Display:
    """A figure's numbers. `plot` draws them, and can be called again on other axes."""

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or on a new figure, and keep both as `ax_` and `figure_`."""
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


def shorten(name: Any, width: int = 32) -> str:
    """A long name keeps both its ends, since either may be what sets it apart."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    return text if len(text) <= width else f"{text[: width // 2 - 1]}…{text[-(width // 2) :]}"


def wrapped(text: str, width: int = 44) -> str:
    return textwrap.fill(text, width)


def name_rows(ax: Axes, names: Sequence[Any]) -> None:
    """One row for each name, the first at the top."""
    ax.set_yticks(range(len(names)), [shorten(name) for name in names], fontsize=9)
    ax.set_ylim(len(names) - 0.4, -0.6)


def rows_size(n_rows: int, extra: float = 1.2) -> tuple[float, float]:
    return 5.6, max(2.2, extra + 0.2 * n_rows)


def legend_above(ax: Axes, handles: Sequence[Any], labels: Sequence[Any]) -> None:
    """Outside the axes, where it hides nothing."""
    texts = [shorten(label, 30) for label in labels]
    columns = max(1, min(len(texts), 40 // (max(map(len, texts)) + 5)))
    legend = ax.legend(
        handles,
        ["."] * len(texts),  # set below, because matplotlib drops labels that start with an underscore
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        fontsize=9,
        columnspacing=1.0,
        handletextpad=0.4,
        borderaxespad=0.1,
    )
    for text, label in zip(legend.get_texts(), texts, strict=True):
        text.set_text(label)


def fitted_lvq(estimator: Any) -> FittedLVQ:
    """The fitted LVQ model itself, also from the end of a pipeline."""
    lvq = final_step(estimator)[1]
    if not isinstance(lvq, FittedLVQ) or not hasattr(lvq, "model_"):
        raise ValueError(f"This display needs a fitted LVQ classifier, not {estimator!r}. Call fit first.")
    return lvq


def names_of(fitted: Any, feature_names: Sequence[str] | None) -> list[str]:
    if feature_names is None:
        feature_names = getattr(fitted, "feature_names_in_", [f"x{i}" for i in range(fitted.n_features_in_)])
    if len(feature_names) != fitted.n_features_in_:
        raise ValueError(f"There are {len(feature_names)} feature_names for {fitted.n_features_in_} features.")
    return [str(name) for name in feature_names]
