"""Olink's NPX export: a long table, with control samples and control assays among its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, Private, listed, sample_names
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout, named
from lvqkit.tables.layouts.header import below, marked_row
from lvqkit.tables.layouts.long import widened
from lvqkit.tables.options import Reading

# Not a bare "control", which is what a study calls its healthy subjects.
CONTROL_SAMPLE = r"(?i)^(control.?sample|(sample|plate|neg(ative)?).?(control|ctrl)|ipc([^a-z]|$))"
CONTROL_ASSAY = r"(?i)^(inc(ubation)?|amp(lification)?|ext(ension)?|det(ection)?) (control|ctrl)"
READ_AS_NPX = Note(
    "olink", "Read as Olink NPX, which is normalised and on a log2 scale. Values below the limit of detection stay."
)
_KINDS = {"SampleType": "sample", "Sample_Type": "sample", "Sample Type": "sample", "AssayType": "assay"}
_CHECKS = {"QC_Warning": "SampleID", "SampleQC": "SampleID", "Assay_Warning": "Assay", "AssayQC": "Assay"}


def _is_header(names: list[str]) -> bool:
    return {"SampleID", "OlinkID", "Assay", "NPX"} <= set(names)


def fits(grid: Grid, reading: Reading) -> bool:
    return marked_row(grid, reading, _is_header) is not None


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
    table = named(*below(grid, marked_row(grid, reading, _is_header), reading, notes), notes)
    used = ("SampleID", "OlinkID", "Assay", *_KINDS, *_CHECKS)
    cells = pl.DataFrame({name: table.body.column(table.columns[name]) for name in used if name in table.columns})
    notes.append(READ_AS_NPX)
    kept = np.ones(len(cells), dtype=bool)
    for column, what, pattern in (("SampleID", "sample", CONTROL_SAMPLE), ("Assay", "assay", CONTROL_ASSAY)):
        is_control = cells[column].str.contains(pattern)
        for kind in (name for name in cells.columns if _KINDS.get(name) == what):
            # A study's own column of that name may hold "plasma", or "control" for its healthy subjects.
            if cells[kind].str.to_lowercase().eq(what).any():
                is_control = cells[kind].str.contains("(?i)control|ctrl")
        if is_control.any():
            names = _named(cells[column].filter(is_control), 12)
            notes.append(Note("controls", "Left out the control {what}s {names}.", what=what, names=names))
            kept &= ~is_control.to_numpy()
    if not kept.any():
        raise InputError(Note("only_controls", "The Olink file holds only controls.", "Check the export."))
    cells = cells.filter(kept)
    for check in (name for name in _CHECKS if name in cells.columns):
        if len(warned := cells[_CHECKS[check]].filter(cells[check].str.contains("(?i)warn|fail"))):
            text, remedy = "Olink's {check} marks {names}, which are kept.", "Leave them out with {@where} or {@drop}."
            names = _named(warned, 30)
            notes.append(
                Note(
                    "quality_warnings",
                    text,
                    remedy,
                    answers=[Option("where"), Option("drop")],
                    warning=True,
                    check=check,
                    names=names,
                )
            )
    # Several panels may measure one protein, each by an assay of its own.
    is_shared = pl.col("OlinkID").n_unique().over("Assay") > 1
    assays = cells.select(pl.when(is_shared).then(pl.format("{} ({})", "Assay", "OlinkID")).otherwise("Assay"))
    table = replace(table, body=table.body.take(kept))
    return replace(widened(table, "SampleID", "Assay", "NPX", reading, notes, assays.to_series()), kind="Olink NPX")


def _named(cells: pl.Series, most: int) -> Private | str:
    names = cells.unique(maintain_order=True).to_list()
    return sample_names(names, most) if cells.name == "SampleID" else listed(names, most)
