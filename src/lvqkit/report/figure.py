"""Draw a figure once, for the page and as files."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NameObject

from lvqkit._base.notes import Message
from lvqkit.parallel.tasks import run_tasks
from lvqkit.plots.base import Display, keep_literal
from lvqkit.report.fonts import installed_fallbacks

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
_BATCHES = 2  # however many workers there are, so that the files are the same
_DRAWING = threading.RLock()  # matplotlib's settings are the process's


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: Message | str
    draw: Callable[[Axes], Any]
    is_for_paper: bool = False  # it is as wide as one column of a journal


def figure_of(ax: Axes) -> Figure:
    assert isinstance(ax.figure, Figure)
    return ax.figure


def legend_below(ax: Axes, handles: list[Any], labels: list[str], n_columns: int = 1) -> None:
    """The figure grows by its lines."""
    figure = figure_of(ax)
    legend = figure.legend(handles, ["."] * len(labels), loc="outside lower left", ncols=n_columns, borderaxespad=0.2)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # matplotlib would drop one that starts with an underscore
    n_lines = sum(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.16 * -(-n_lines // n_columns))


def render(charts: list[Chart], n_jobs: int | None) -> list[dict[str, bytes]]:
    """Each chart's files, by their endings."""
    batches = run_tasks(_files, [(charts[first::_BATCHES],) for first in range(_BATCHES)], n_jobs)
    return [batches[i % _BATCHES][i // _BATCHES] for i in range(len(charts))]


def drawn(chart: Chart, new_figure: Callable[..., Figure] = Figure) -> Figure:
    with _styled(chart):
        figure = new_figure(figsize=(COLUMN, 3.3) if chart.is_for_paper else (5.6, 3.6), layout="constrained")
        if isinstance(display := chart.draw(figure.add_subplot()), Display):
            figure.set_size_inches(display.size)
        for ax in figure.axes:
            keep_literal(ax)
    return figure


def _files(charts: list[Chart]) -> list[dict[str, bytes]]:
    """To embed a font takes longer than to draw a figure, so they share one PDF, which is then cut into its pages."""
    if not charts:
        return []
    book, svgs = io.BytesIO(), []
    with _styled(charts[0]), PdfPages(book, metadata={"CreationDate": None}) as pages:
        for chart in charts:
            with _styled(chart):
                figure = _laid_out(drawn(chart))
                figure.savefig(svg := io.BytesIO(), format="svg", dpi=200, metadata={"Date": None})
                pages.savefig(figure, dpi=200)
            svgs.append(svg.getvalue())
    return [{"svg": svg, "pdf": _alone(page)} for svg, page in zip(svgs, PdfReader(book).pages, strict=True)]


def _laid_out(figure: Figure) -> Figure:
    """For good. Saving would otherwise draw the figure once more for each format, only to measure it."""
    engine = figure.get_layout_engine()
    if engine is not None:
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure


def _alone(page: PageObject) -> bytes:
    """Without the images and marks of the other pages, which all share one list."""
    resources: Any = page["/Resources"]
    drawing: Any = page.get_contents()
    placed = set(re.findall(rb"(/\S+)\s+Do\b", drawing.get_data()))
    own = DictionaryObject({name: one for name, one in resources["/XObject"].items() if name.encode() in placed})
    page[NameObject("/Resources")] = DictionaryObject({**resources, NameObject("/XObject"): own})
    writer, pdf = PdfWriter(), io.BytesIO()
    writer.add_page(page)
    writer.write(pdf)
    return pdf.getvalue()


@contextmanager
def _styled(chart: Chart) -> Iterator[None]:
    own: dict[Any, Any] = {"font.family": ["sans-serif", *installed_fallbacks()]}
    own["font.size"] = 8 if chart.is_for_paper else 9.5
    with _DRAWING, style.context("default"), matplotlib.rc_context(_SETTINGS | own), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
