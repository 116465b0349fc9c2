"""Draw a figure once, for the page and as files."""

import io
import math
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, listed
from lvqkit.parallel.tasks import run_tasks
from lvqkit.plots.base import BLUE, GREY, Display, keep_literal
from lvqkit.report.numbers import percent

COLUMN = 3.5  # inches
_SETTINGS: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # or each drawing would measure the axes anew to place the title
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, which can be edited and which the browser has every letter for
    "pdf.fonttype": 42,  # TrueType, since journals refuse Type 3
    "svg.hashsalt": "lvqkit",
    "text.parse_math": False,
}
_FALLBACK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "Malgun Gothic")
_DRAWING = threading.RLock()  # matplotlib's settings are the process's


@dataclass(frozen=True)
class Chart:
    """A figure that has not been drawn yet."""

    name: str
    title: str
    caption: Message | str
    draw: Callable[[Axes], Any]
    is_for_paper: bool = False  # it is as wide as one column of a journal
    is_on_request: bool = False  # it is not in the report, and Python's `figure` draws it


def display_chart(name: str, title: str, caption: Message | str, make: Any, *args: Any, **options: Any) -> Chart:
    """The chart that one of the Displays of `lvqkit.plots` draws, as `make(*args, **options, ax=ax)`."""
    return Chart(name, title, caption, partial(_on_axes, partial(make, *args, **options)))


def _on_axes(make: Callable[..., Any], ax: Axes) -> Any:
    """Call a function that takes its axes as the keyword `ax`."""
    return make(ax=ax)


def figure_of(ax: Axes) -> Figure:
    """The figure that some axes are in."""
    assert isinstance(ax.figure, Figure)
    return ax.figure


def legend_below(ax: Axes, handles: list[Any], labels: list[str], n_columns: int = 1) -> None:
    """Put a legend under a figure, and make the figure taller by the legend's lines."""
    figure = figure_of(ax)
    legend = figure.legend(handles, ["."] * len(labels), loc="outside lower left", ncols=n_columns, borderaxespad=0.2)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # matplotlib would drop one that starts with an underscore
    n_lines = sum(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.16 * math.ceil(n_lines / n_columns))


def unit_square(ax: Axes, xlabel: str, ylabel: str) -> None:
    """Set both axes to run from 0 to 100%, label them, and draw the diagonal."""
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.6, zorder=0)
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    in_percent(ax)
    figure_of(ax).set_figheight(3.0)


def in_percent(ax: Axes) -> None:
    """Label the ticks of both axes in percent."""
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda value, _: percent(value))


def draw_decision_curve(ax: Axes, name: str, thresholds: Array, of_model: Array, of_all: Array, share: float) -> None:
    """Draw the net benefits of a model and of acting on all, for a population with this share of cases."""
    lines = ax.plot(thresholds, of_model, color=BLUE, lw=1.6)
    lines += ax.plot(thresholds, of_all, "k--", lw=0.9)
    lines.append(ax.axhline(0, color=GREY, lw=1.2, ls=":"))
    ax.set(xlabel="Risk at which you would act", ylabel="Net benefit", ylim=(-0.2 * share, 1.05 * share))
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.xaxis.set_major_formatter(lambda value, _: percent(value))
    figure_of(ax).set_figheight(2.7)
    legend_below(ax, lines, [name, "Act on all", "Act on none"])


def render(charts: list[Chart], n_jobs: int | None) -> list[dict[str, bytes]]:
    """Draw the charts in parallel. Returns each one's files, by their endings."""
    return run_tasks(_files, [(chart,) for chart in charts], n_jobs)


def drawn(chart: Chart, new_figure: Callable[..., Figure] = Figure) -> Figure:
    """Draw a chart on a new figure of the report's size and style."""
    with _styled(chart):
        figure = new_figure(figsize=(COLUMN, 3.3) if chart.is_for_paper else (5.6, 3.6), layout="constrained")
        if isinstance(display := chart.draw(figure.add_subplot()), Display):
            figure.set_size_inches(display.size)
        for ax in figure.axes:
            keep_literal(ax)
    return figure


def _files(chart: Chart) -> dict[str, bytes]:
    """Draw a chart, and save it as an SVG and as a PDF. Neither holds a date, so that a rerun gives the same bytes."""
    svg = io.BytesIO()
    pdf = io.BytesIO()
    with _styled(chart):
        figure = _laid_out(drawn(chart))
        figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None})
        figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
    return {"svg": svg.getvalue(), "pdf": pdf.getvalue()}


def _laid_out(figure: Figure) -> Figure:
    """Lay a figure out once and for all. Saving would otherwise draw it once more for each format, to measure it."""
    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure


@contextmanager
def _styled(chart: Chart) -> Iterator[None]:
    """Use the report's matplotlib settings and fonts, whatever the user's own are."""
    fonts: dict[Any, Any] = {"font.family": ["sans-serif", *_installed_fallbacks()]}
    fonts["font.size"] = 8 if chart.is_for_paper else 9.5
    with _DRAWING, style.context("default"), matplotlib.rc_context(_SETTINGS | fonts), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def undrawable(names: Iterable[str]) -> Iterator[Message]:
    """A warning of names with letters that no font for the figures has."""
    if not (foreign := [name for name in names if not name.isascii()]):
        return
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in ("DejaVu Sans", *_installed_fallbacks()))
    known = {chr(code) for font in fonts for code in font.get_charmap()}
    if lacking := [name for name in foreign if not known.issuperset("".join(name.split()))]:
        text = "No installed font has the letters of {names}, so the PDF figures show boxes. The report shows them."
        remedy = "Use the SVG figures, or install the font Noto Sans CJK."
        yield Note("missing_font", text, remedy, columns=lacking, names=listed(lacking, 3))


def _installed_fallbacks() -> list[str]:
    """The fonts for Chinese, Japanese and Korean letters that this machine has."""
    return [name for name in _FALLBACK_FONTS if name in set(font_manager.get_font_names())]
