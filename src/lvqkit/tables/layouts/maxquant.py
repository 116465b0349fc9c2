"""MaxQuant's proteinGroups.txt: several blocks with a column for each sample, and rows that are no findings."""

import re
from collections.abc import Sequence

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, counted, listed, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.matrix import Matrix
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.names import Names, plain_form

_KEYS = ("protein.ids", "majority.protein.ids")
_BLOCKS = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")  # the best first
_FLAGS = ("reverse", "potential.contaminant", "contaminant", "only.identified.by.site")


def _is_header(names: list[str]) -> bool:
    return any(plain_form(name) in _KEYS for name in names if name.lower().endswith("ids"))


def fits(grid: Grid, reading: Reading) -> bool:
    header = marked_row(grid, reading, _is_header)
    return header is not None and any(_block(grid.names or grid.row(header).to_list(), one) for one in _BLOCKS)


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Matrix:
    body, names = below(grid, marked_row(grid, reading, _is_header), reading, notes)
    forms, blocks = Names(names).plain, [block for block in _BLOCKS if _block(names, block)]
    block, key = reading.block or blocks[0], next(forms.index(one) for one in _KEYS if one in forms)
    samples, flags = _block(names, block), [i for i, form in enumerate(forms) if form in _FLAGS]
    flagged = body.column(key).str.contains("^(REV|CON)__").to_numpy()
    flagged = np.any([flagged, *((body.column(i) == "+").to_numpy() for i in flags)], axis=0)
    if flagged.all():
        text = "Every protein group is a decoy, a contaminant or identified only by a site."
        raise InputError(Note("no_features", text, "Check the search."))
    text = "Read as MaxQuant protein groups, from the columns {shown}."
    remedy = "They are normalised already." if block == _BLOCKS[0] else "Consider {@normalize=pqn}."
    notes.append(
        Guess("block", text, remedy, answers=[Option("block"), Option("normalize", "pqn")], shown=quoted(block))
    )
    if flagged.any():
        text = "Left out {rows} as decoys, contaminants or identified only by a site: {names}."
        rows, shown = counted(int(flagged.sum()), "protein group"), listed(body.column(key).filter(flagged))
        notes.append(Note("flagged_proteins", text, rows=rows, names=shown))
    text = "A zero means that a protein was not measured, mostly for being scarce, so it stays as the lowest value."
    notes.append(
        Note(
            "zeros_are_low",
            text,
            "To fill such cells instead, {pass} {@missing=0} and {@impute=low}.",
            answers=[Option("missing", 0), Option("impute", "low")],
        )
    )
    body, endings = body.take(~flagged), tuple(f".{plain_form(name)}" for name in samples.values())
    ignored = frozenset([*flags, *(i for i, form in enumerate(forms) if form.endswith(endings))])
    # A group's further members vary from search to search.
    leading = body.column(key).str.replace(";.*", "")
    return Matrix(body, names, "MaxQuant protein groups", key, leading, samples, ignored)


def _block(names: Sequence[str], block: str) -> dict[int, str]:
    pattern = re.compile("[ ._]".join(map(re.escape, block.split())) + "[ ._](?!peptides$)(.+)", re.IGNORECASE)
    return {i: found[1] for i, name in enumerate(names) if (found := pattern.fullmatch(name))}
