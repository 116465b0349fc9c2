"""Merged MetaPhlAn profiles, in which each rank repeats the whole community."""

from collections.abc import Sequence

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, counted, listed
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import transposed
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading

_RANKS = {"k": "kingdom", "p": "phylum", "c": "class", "o": "order", "f": "family", "g": "genus", "s": "species"}
_RANKS |= {"t": "strain"}


def _is_header(names: list[str]) -> bool:
    return names[0] in ("clade_name", "#clade_name")


def fits(grid: Grid, reading: Reading) -> bool:
    top = grid.at(np.arange(min(len(grid), 100)), np.array(0))
    lineages = top.filter(top.str.contains(r"^[kd]__[^|]*\|p__"))
    if 2 * len(lineages) < len(top) - 10 or not len(lineages) or reading.long is not None:
        return False
    if marked_row(grid, reading, _is_header) is not None:
        return True
    # Version 2 has no fixed header. LEfSe's input looks the same, but brings its classes and means all ranks.
    is_stacked = lineages.str.replace(r"\|[^|]*$", "").is_in(top.implode()).any()
    return is_stacked and (reading.samples is not None or not reading.transpose)


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix | Layout:
    if reading.transpose and any("|" in name for name in wanted):  # for a model that knows whole lineages
        return transposed.read(grid, reading, wanted, notes)
    body, names = below(grid, marked_row(grid, reading, _is_header), reading, notes)
    clades = body.column(0).str.replace(r"^.*\|", "")
    ranks = clades.str.extract("^([a-z])__").replace_strict(_RANKS | {"d": "kingdom"}, default="").fill_null("")
    present = [rank for rank in _RANKS.values() if rank in ranks]
    learned = [_RANKS[name[0]] for name in wanted if name[1:3] == "__" and name[0] in _RANKS]
    rank = reading.taxon_rank or next(iter(learned), "species" if "species" in present else (present or [""])[-1])
    if rank not in present:
        text, remedy = "The table has no rank {asked!r}.", "Give {@taxon_rank} one of {names}."
        raise InputError(
            Note("no_such_rank", text, remedy, answers=[Option("taxon_rank")], asked=rank, names=listed(present, 8))
        )
    used = (ranks == rank).to_numpy()
    text = "Read as MetaPhlAn profiles, at the rank of {shown}, without the {rows} of other ranks or none."
    remedy = "The values are shares of a whole: consider {@normalize=clr}."
    notes.append(
        Guess(
            "taxon_rank",
            text,
            remedy,
            answers=[Option("taxon_rank"), Option("normalize", "clr")],
            shown=rank,
            rows=counted(int((~used).sum()), "row"),
        )
    )
    return Matrix(body.take(used), names, "MetaPhlAn", 0, clades.filter(used))
