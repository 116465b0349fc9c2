"""The figures' fonts."""

from collections.abc import Iterable, Iterator

from matplotlib import font_manager

from lvqkit._base.notes import Message, Note, listed

_FALLBACK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "Malgun Gothic")


def undrawable(names: Iterable[str]) -> Iterator[Message]:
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
