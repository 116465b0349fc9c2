"""Draw a figure once, for the page and as files."""

import io
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lvqkit.parallel.tasks import run_tasks
from lvqkit.plots.base import Display, keep_literal
from lvqkit.report.fonts import installed_fallbacks

_SETTINGS: dict[Any, Any] = {
    "font.size": 9.5,
    "svg.fonttype": "none",  # text stays text, which can be edited and which the browser has every letter for
    "pdf.fonttype": 42,  # TrueType, since journals refuse Type 3
    "svg.hashsalt": "lvqkit",
    "text.parse_math": False,
}
_DRAWING = threading.Lock()  # matplotlib's settings are the process's


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    draw: Callable[[Axes], Any]


def render(charts: list[Chart], n_jobs: int | None) -> list[dict[str, bytes]]:
    """Each chart's files, by their endings."""
    return run_tasks(_files, [(chart,) for chart in charts], n_jobs)


def _files(chart: Chart) -> dict[str, bytes]:
    fonts: dict[Any, Any] = {"font.family": ["sans-serif", *installed_fallbacks()]}
    svg, pdf = io.BytesIO(), io.BytesIO()
    with _DRAWING, style.context("default"), matplotlib.rc_context(_SETTINGS | fonts), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((5.6, 3.6), layout="constrained")
        ax = figure.add_subplot()
        if isinstance(display := chart.draw(ax), Display):
            figure.set_size_inches(display.size)
        for drawn in figure.axes:
            keep_literal(drawn)
        figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None})
        figure.set_layout_engine(None)  # the layout stands, and takes longer than the drawing
        figure.savefig(pdf, format="pdf", dpi=200, metadata={"CreationDate": None})
    return {"svg": svg.getvalue(), "pdf": pdf.getvalue()}
