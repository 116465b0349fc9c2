"""The centre of each row, and the column that plainly names it."""

import re
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Message, Option, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.spellings import YES_OR_NO, for_column
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.levels import Levels, unified
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading

_FEWEST_ROWS = 4  # of a centre, on average


def read_centres(layout: Layout, name: str, reading: Reading, notes: list[Message]) -> Array:
    levels = unified(Levels.of(layout.body, layout.columns[name], for_column(reading, name)), name, notes)
    check_complete(levels.codes < 0, layout, name, "centre")
    return np.array(levels.names)[levels.codes]


def centre_guess(layout: Layout, taken: set[str], reading: Reading) -> Iterator[Message]:
    """A guess if exactly one column is named as the centre and holds one for every row."""
    named = [name for name in layout.columns if name not in taken and kinds.may_name_a_set(name)]
    named = [name for name in named if kinds.named_as_centre(layout.title(name))]
    found = {name: Levels.of(layout.body, layout.columns[name], reading).unified() for name in named}
    found = {name: levels for name, levels in found.items() if _could_be_centres(levels)}
    if len(found) != 1:
        return
    ((name, levels),) = found.items()
    if (levels.codes >= 0).all() and not YES_OR_NO.issuperset(level.lower() for level in levels.names):
        text = "{name} names the centres ({levels}), so each is left out in turn for the score."
        answers = [Option("adjust", name), Option("keep", name)]
        yield Guess("centre", text, columns=[name], answers=answers, name=quoted(name), levels=listed(levels.names, 4))


def _could_be_centres(levels: Levels) -> bool:
    has_fractions = any(re.fullmatch(r"-?\d*[.,]\d+", name) for name in levels.names)
    return 1 < len(levels.names) <= len(levels.codes) / _FEWEST_ROWS and not has_fractions
