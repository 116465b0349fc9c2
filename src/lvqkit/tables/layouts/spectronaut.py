"""Spectronaut's long report, in which only the user knows which quantity is meant."""

from collections.abc import Sequence

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.options import Reading

_SAMPLE, _VALUE = "R.FileName", "PG.Quantity"
_FEATURES = ("PG.ProteinAccessions", "PG.ProteinGroups")


def _is_header(names: list[str]) -> bool:
    return {_SAMPLE, _VALUE} <= set(names) and not set(names).isdisjoint(_FEATURES)


def fits(grid: Grid, reading: Reading) -> bool:
    return marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    _, names = below(grid, marked_row(grid, reading, _is_header), reading, [])
    option = Option("long", (_SAMPLE, next(name for name in _FEATURES if name in names), _VALUE))
    text = "This is a Spectronaut report, with a row for each run and protein."
    raise InputError(Note("looks_long", text, "{Pass} {@long}.", answers=[option]))
