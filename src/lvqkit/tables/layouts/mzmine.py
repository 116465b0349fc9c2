"""MZmine's feature lists: the export for GNPS, and the full one of version 3 and later."""

import re
from collections.abc import Sequence

from lvqkit._base.notes import Guess, Message, Option, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.names import plain_form

_OF_A_FILE = re.compile(r"(.+)[ .]Peak[ .](.+)|datafile:([^:]+):(.+)")


def _is_header(names: list[str]) -> bool:
    is_full = "id" in names and any(name.startswith("datafile:") for name in names)
    return is_full or (not {"row m/z", "row.m.z"}.isdisjoint(names) and any(map(_OF_A_FILE.fullmatch, names)))


def fits(grid: Grid, reading: Reading) -> bool:
    return marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    body, names = below(grid, marked_row(grid, reading, _is_header), reading, notes)
    found = {i: parts for i, name in enumerate(names) if (parts := _OF_A_FILE.fullmatch(name))}
    columns = {i: (parts[1] or parts[3], parts[2] or parts[4]) for i, parts in found.items()}
    has_areas = any(what == "area" for _, what in columns.values())
    block = (reading.block or ("area" if has_areas else "height")).removeprefix("Peak ")
    samples = {i: file for i, (file, what) in columns.items() if what == block}
    forms = [plain_form(name) for name in names]
    key = next((forms.index(one) for one in ("row.id", "id", "row.m.z") if one in forms), 0)
    text = "Read as an MZmine feature list, by peak {shown}. A zero or a gap is a peak that was not found."
    remedy = "Consider {@normalize=pqn} for dilution, and {@impute=low} for gaps."
    notes.append(
        Guess(
            "block",
            text,
            remedy,
            answers=[Option("block"), Option("normalize", "pqn"), Option("impute", "low")],
            shown=quoted(block),
        )
    )
    return Matrix(body, names, "MZmine", key, samples=samples, ignored=frozenset(columns), names_travel=False)
