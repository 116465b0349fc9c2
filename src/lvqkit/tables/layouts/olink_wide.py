"""Olink's wide NPX export: a row for each sample, under rows that describe the assays, with checks at its side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lvqkit._base.notes import Message, Note, Option, sample_names
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout, named, with_bookkeeping
from lvqkit.tables.layouts.olink import CONTROL_ASSAY, CONTROL_SAMPLE, READ_AS_NPX
from lvqkit.tables.layouts.shapes import start_of_block
from lvqkit.tables.options import Reading

_TOP = 20  # rows
_FOOTER = r"(?i)^(lod|missing data freq\.?|normali[sz]ation|max ?lod|plate ?lod|assay warning)$"


def fits(grid: Grid, reading: Reading) -> bool:
    return all(start_of_block(grid, mark, _TOP) is not None for mark in ("(?i)^Assay$", "(?i)^Olink ?ID$"))


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    header, last = (start_of_block(grid, mark, _TOP) or 0 for mark in ("(?i)^Assay$", "(?i)^Olink ?ID$"))
    assays, keys = grid.row(header), grid.row(last)
    is_protein = (keys.str.contains(r"^OID\d+") & ~assays.str.contains(CONTROL_ASSAY)).to_numpy()
    # Several panels may measure one protein, each by an assay of its own.
    is_shared = assays.is_duplicated().to_numpy()
    names = [
        f"{assay} ({keys[i] or i + 1})" if is_shared[i] and assay else assay for i, assay in enumerate(assays.to_list())
    ]
    body = grid.take(slice(max(header, last) + 1, None))
    samples = body.column(0)
    body = body.take(
        ((samples != "") & ~samples.str.contains(_FOOTER) & ~samples.str.contains(CONTROL_SAMPLE)).to_numpy()
    )
    table = replace(named(body, ["SampleID", *names[1:]], notes), kind="Olink NPX", sample="SampleID")
    notes.append(READ_AS_NPX)
    others = [name for name, place in table.columns.items() if place and not is_protein[place]]
    checks = [body.column(table.columns[name]) for name in others if "warning" in name.lower()]
    if (is_warned := np.any([cells.str.contains("(?i)warn|fail").to_numpy() for cells in checks], axis=0)).any():
        text, remedy = "Olink's quality control marks {names}, which are kept.", "Leave them out with {@where}."
        warned = sample_names(body.column(0).filter(is_warned), 30)
        notes.append(Note("quality_warnings", text, remedy, answers=[Option("where")], warning=True, names=warned))
    return with_bookkeeping(table, others)
