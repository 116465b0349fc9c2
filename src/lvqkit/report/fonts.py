"""The figures' fonts."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from lvqkit._base.notes import Note, listed

_FALLBACK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "Malgun Gothic")
_COMMON = {*map(chr, range(32, 127)), *"−–…×·±≤≥²ηβλΛΩ"}


def undrawable(names: Iterable[str]) -> Iterator[Note]:
    """A warning of names with letters that no font for the figures has."""
    if not (foreign := [name for name in names if not name.isascii()]):
        return
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in ("DejaVu Sans", *installed_fallbacks()))
    known = {chr(code) for font in fonts for code in font.get_charmap()}
    if lacking := [name for name in foreign if not known.issuperset("".join(name.split()))]:
        text = "No installed font has the letters of {names}, so the PDF figures show boxes. The report shows them."
        remedy = "Use the SVG figures, or install the font Noto Sans CJK."
        yield Note("missing_font", text, remedy, columns=lacking, names=listed(lacking, 3))


def installed_fallbacks() -> list[str]:
    return [name for name in _FALLBACK_FONTS if name in set(font_manager.get_font_names())]


@contextmanager
def small_font() -> Iterator[Path]:
    """The common letters alone. Cutting a PDF's few out of the whole font's 6,000 takes longer than its drawing."""
    options = subset.Options(layout_features=[], legacy_kern=True, glyph_names=True, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    whole = font_manager.findfont("DejaVu Sans:style=normal:weight=normal")
    with tempfile.TemporaryDirectory() as folder, subset.load_font(whole, options) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(_COMMON))
        cutter.subset(font)
        subset.save_font(font, str(path := Path(folder, "common.ttf")), options)
        yield path


def use_where_it_serves(path: Path, figure: Figure) -> None:
    if not path.exists():  # on a cluster
        return
    for text in figure.findobj(Text):
        is_regular = text.get_fontweight() == text.get_fontstyle() == "normal"
        if is_regular and text.get_text() and _COMMON.issuperset(text.get_text().replace("\n", "")):
            text.set_fontproperties(font_manager.FontProperties(fname=path, size=text.get_fontsize()))
