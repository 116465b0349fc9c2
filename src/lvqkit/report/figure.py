"""Draw a figure once, for the page and as files."""

import base64
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lvqkit.plots.base import Display, keep_literal

_FALLBACK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "Malgun Gothic")
_SETTINGS: dict[Any, Any] = {
    "font.size": 9.5,
    "svg.fonttype": "none",  # text stays text, which can be edited and which the browser has every letter for
    "svg.hashsalt": "lvqkit",
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    draw: Callable[[Axes], Any]


def render(charts: Iterable[Chart], folder: Path) -> list[dict[str, str]]:
    installed = set(font_manager.get_font_names())
    fonts: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed), "sans-serif"]
    }
    with style.context("default"), matplotlib.rc_context(_SETTINGS | fonts), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return [_render(chart, folder) for chart in charts]


def _render(chart: Chart, folder: Path) -> dict[str, str]:
    figure = Figure((5.6, 3.6), layout="constrained")
    ax = figure.add_subplot()
    if isinstance(display := chart.draw(ax), Display):
        figure.set_size_inches(display.size)
    keep_literal(ax)
    folder.mkdir(exist_ok=True)
    svg = folder / f"{chart.name}.svg"
    figure.savefig(svg, dpi=200, metadata={"Date": None})
    figure.set_layout_engine(None)  # the layout stands, and takes longer than the drawing
    figure.savefig(svg.with_suffix(".png"), dpi=300, pil_kwargs={"compress_level": 2})
    image = base64.b64encode(svg.read_bytes()).decode()
    return {"name": chart.name, "title": chart.title, "caption": chart.caption, "image": image}
