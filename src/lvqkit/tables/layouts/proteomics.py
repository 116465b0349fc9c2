"""The exports of proteomics: MaxQuant, Perseus, Olink, SomaScan, Luminex and Spectronaut."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, Private, listed, quoted, sample_names
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout, named, with_bookkeeping
from lvqkit.tables.layouts import shapes
from lvqkit.tables.layouts.header import KnownByHeader, below
from lvqkit.tables.layouts.long import widened
from lvqkit.tables.layouts.margins import check_lengths
from lvqkit.tables.layouts.matrix import FeatureRows, candidates
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.names import Names, plain_form

# Not a bare "control", which is what a study calls its healthy subjects.
_OLINK_CONTROL_SAMPLE = r"(?i)^(control.?sample|(sample|plate|neg(ative)?).?(control|ctrl)|ipc([^a-z]|$))"
_OLINK_CONTROL_ASSAY = r"(?i)^(inc(ubation)?|amp(lification)?|ext(ension)?|det(ection)?) (control|ctrl)"
_READ_AS_NPX = Note(
    "olink", "Read as Olink NPX, which is normalised and on a log2 scale. Values below the limit of detection stay."
)
_OLINK_TYPES = {"SampleType": "sample", "Sample_Type": "sample", "Sample Type": "sample", "AssayType": "assay"}
_OLINK_CHECKS = {"QC_Warning": "SampleID", "SampleQC": "SampleID", "Assay_Warning": "Assay", "AssayQC": "Assay"}


class MaxQuant(KnownByHeader):
    """MaxQuant's proteinGroups.txt: several blocks with a column for each sample, and rows that are no findings."""

    _KEYS = ("protein.ids", "majority.protein.ids")
    _BLOCKS = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")  # the best first

    def is_header(self, names: list[str]) -> bool:
        return any(plain_form(name) in self._KEYS for name in names if name.lower().endswith("ids"))

    def fits(self, grid: Grid, reading: Reading) -> bool:
        header = self.header_row(grid, reading)
        if header is None:
            return False
        names = grid.names or grid.row(header).to_list()
        return any(self._samples(names, block) for block in self._BLOCKS)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        body, names = self.body_and_names(grid, reading, notes)
        forms = Names(names).plain
        blocks = [block for block in self._BLOCKS if self._samples(names, block)]
        block = reading.block or blocks[0]
        key = next(forms.index(form) for form in self._KEYS if form in forms)
        samples = self._samples(names, block)
        text = "Read as MaxQuant protein groups, from the columns {shown}."
        remedy = "They are normalised already." if block == self._BLOCKS[0] else "Consider {@normalize=pqn}."
        answers = [Option("block"), Option("normalize", "pqn")]
        notes.append(Guess("block", text, remedy, answers=answers, shown=quoted(block)))
        text = "A zero means that a protein was not measured, mostly for being scarce, so it stays as the lowest value."
        remedy = "To fill such cells instead, {pass} {@missing=0} and {@impute=low}."
        notes.append(Note("zeros_are_low", text, remedy, answers=[Option("missing", 0), Option("impute", "low")]))
        endings = tuple(f".{plain_form(name)}" for name in samples.values())
        ignored = frozenset(i for i, form in enumerate(forms) if form.endswith(endings))
        # A group's further members vary from search to search.
        leading = body.column(key).str.replace(";.*", "")
        return FeatureRows(body, names, "MaxQuant protein groups", key, leading, samples, ignored)

    def _samples(self, names: Sequence[str], block: str) -> dict[int, str]:
        """The columns of a block, each with the name of its sample."""
        pattern = re.compile("[ ._]".join(map(re.escape, block.split())) + "[ ._](?!peptides$)(.+)", re.IGNORECASE)
        return {i: match[1] for i, match in enumerate(map(pattern.fullmatch, names)) if match}


class Perseus:
    """A matrix of Perseus, with rows under its header that give each column's type and the samples' groupings."""

    _MARK = r"^#!\{([^}]*)\}"

    def fits(self, grid: Grid, reading: Reading) -> bool:
        return shapes.row_of_mark(grid, r"^#!\{Type\}", 5) is not None

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        titles = grid.column(0).str.extract(self._MARK)
        rows = {titles[row]: grid.row(row).str.replace(self._MARK, "") for row in titles.is_not_null().arg_true()}
        grid = grid.take(titles.is_null().to_numpy())
        if MaxQuant().fits(grid, reading):
            matrix = MaxQuant().read(grid, reading, wanted, notes)
        else:
            matrix = FeatureRows(*below(grid, None, reading, notes))
        samples = {i: name for i, name in candidates(matrix, reading.block).items() if rows["Type"][i] == "E"}
        groupings = {title[2:]: cells for title, cells in rows.items() if title.startswith(("C:", "N:"))}
        attributes = {name: [cells[i] for i in samples] for name, cells in groupings.items()}
        return replace(matrix, kind="Perseus", samples=samples, attributes=attributes)


class OlinkLong(KnownByHeader):
    """Olink's NPX export: a long table, with control samples and control assays among its rows."""

    def is_header(self, names: list[str]) -> bool:
        return {"SampleID", "OlinkID", "Assay", "NPX"} <= set(names)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
        table = named(*self.body_and_names(grid, reading, notes), notes)
        used = ("SampleID", "OlinkID", "Assay", *_OLINK_TYPES, *_OLINK_CHECKS)
        cells = pl.DataFrame({name: table.body.column(table.columns[name]) for name in used if name in table.columns})
        notes.append(_READ_AS_NPX)
        is_kept = self._are_no_controls(cells, notes)
        cells = cells.filter(is_kept)
        for check in (name for name in _OLINK_CHECKS if name in cells.columns):
            warned = cells[_OLINK_CHECKS[check]].filter(cells[check].str.contains("(?i)warn|fail"))
            if len(warned):
                text = "Olink's {check} marks {names}, which are kept."
                remedy = "Leave them out with {@where} or {@drop}."
                answers = [Option("where"), Option("drop")]
                facts: dict[str, Any] = {"check": check, "names": self._listed(warned, 30)}
                notes.append(Note("quality_warnings", text, remedy, answers=answers, warning=True, **facts))
        # Several panels may measure one protein, each by an assay of its own.
        is_shared = pl.col("OlinkID").n_unique().over("Assay") > 1
        assays = cells.select(pl.when(is_shared).then(pl.format("{} ({})", "Assay", "OlinkID")).otherwise("Assay"))
        table = replace(table, body=table.body.take(is_kept))
        return replace(widened(table, "SampleID", "Assay", "NPX", reading, notes, assays.to_series()), kind="Olink NPX")

    def _are_no_controls(self, cells: pl.DataFrame, notes: list[Message]) -> Array:
        """A mask of the rows that are of neither a control sample nor a control assay."""
        is_kept = np.ones(len(cells), dtype=bool)
        controls = (("SampleID", "sample", _OLINK_CONTROL_SAMPLE), ("Assay", "assay", _OLINK_CONTROL_ASSAY))
        for column, what, pattern in controls:
            is_control = cells[column].str.contains(pattern)
            for type_column in (name for name in cells.columns if _OLINK_TYPES.get(name) == what):
                # A study's own column of that name may hold "plasma", or "control" for its healthy subjects.
                if cells[type_column].str.to_lowercase().eq(what).any():
                    is_control = cells[type_column].str.contains("(?i)control|ctrl")
            if is_control.any():
                names = self._listed(cells[column].filter(is_control), 12)
                notes.append(Note("controls", "Left out the control {what}s {names}.", what=what, names=names))
                is_kept &= ~is_control.to_numpy()
        if not is_kept.any():
            raise InputError(Note("only_controls", "The Olink file holds only controls.", "Check the export."))
        return is_kept

    def _listed(self, cells: pl.Series, most: int) -> Private | str:
        """The different names in these cells, for a message. Those of samples are private."""
        names = cells.unique(maintain_order=True).to_list()
        return sample_names(names, most) if cells.name == "SampleID" else listed(names, most)


class OlinkWide:
    """Olink's wide NPX export: a row for each sample, under rows that describe the assays, with checks at its side."""

    _MARKS = ("(?i)^Assay$", "(?i)^Olink ?ID$")
    _TOP = 20  # rows in which the marks are looked for
    _FOOTER = r"(?i)^(lod|missing data freq\.?|normali[sz]ation|max ?lod|plate ?lod|assay warning)$"

    def fits(self, grid: Grid, reading: Reading) -> bool:
        return all(shapes.row_of_mark(grid, mark, self._TOP) is not None for mark in self._MARKS)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
        assay_row, key_row = (shapes.row_of_mark(grid, mark, self._TOP) or 0 for mark in self._MARKS)
        assays = grid.row(assay_row)
        keys = grid.row(key_row)
        is_protein = (keys.str.contains(r"^OID\d+") & ~assays.str.contains(_OLINK_CONTROL_ASSAY)).to_numpy()
        # Several panels may measure one protein, each by an assay of its own.
        is_shared = (assays.is_duplicated() & (assays != "")).to_numpy()
        names = [f"{assay} ({keys[i] or i + 1})" if is_shared[i] else assay for i, assay in enumerate(assays.to_list())]
        body = grid.take(slice(max(assay_row, key_row) + 1, None))
        samples = body.column(0)
        is_sample = (samples != "") & ~samples.str.contains(self._FOOTER) & ~samples.str.contains(_OLINK_CONTROL_SAMPLE)
        body = body.take(is_sample.to_numpy())
        table = replace(named(body, ["SampleID", *names[1:]], notes), kind="Olink NPX", sample="SampleID")
        notes.append(_READ_AS_NPX)
        others = [name for name, place in table.columns.items() if place and not is_protein[place]]
        checks = [body.column(table.columns[name]) for name in others if "warning" in name.lower()]
        is_warned = np.any([cells.str.contains("(?i)warn|fail").to_numpy() for cells in checks], axis=0)
        if is_warned.any():
            text = "Olink's quality control marks {names}, which are kept."
            remedy = "Leave them out with {@where}."
            warned = sample_names(body.column(0).filter(is_warned), 30)
            notes.append(Note("quality_warnings", text, remedy, answers=[Option("where")], warning=True, names=warned))
        return with_bookkeeping(table, others)


class SomaScan:
    """SomaScan's ADAT file."""

    _START = r"^\^TABLE_BEGIN$"
    _TOP = 100  # rows, of which the proteins' annotations are some twenty
    _CONTROL = r"(?i)hybridi[sz]ation|non.?biotin|non.?cleavable|spuriomer"

    def fits(self, grid: Grid, reading: Reading) -> bool:
        return shapes.row_of_mark(grid, self._START) is not None

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
        rows = shapes.between_marks(grid, self._START, None, reading, notes)
        header = next(iter(rows.take(slice(self._TOP)).column(0).ne("").arg_true()), 0)
        corner = shapes.corner_above(rows, header) or 0
        annotations = shapes.labelled(rows.take(slice(header)), corner)
        if "SeqId" not in annotations or header + 1 == len(rows):
            text = "The ADAT file lacks its row SeqId, or its samples."
            raise InputError(Note("no_values", text, "Check that the file is whole."))
        # Several reagents may bind one protein.
        ids = annotations["SeqId"]
        targets = annotations.get("Target", ids)
        distinct = targets.zip_with(targets.is_unique() | (ids == ""), targets + " (" + ids + ")")
        proteins = distinct.zip_with(targets != "", ids)
        names = [*rows.row(header)[:corner], "", *proteins[corner + 1 :]]
        body = rows.take(slice(header + 1, None))
        check_lengths(body, names)
        if "SampleType" in names:
            body = body.take(shapes.are_samples(body.column(names.index("SampleType")).to_list(), notes))
        notes.append(Note("adat", "Read as a SomaScan ADAT file. Proteins are named by their targets."))
        table = shapes.after_attributes(body, names, corner + 1, annotations, "SomaScan ADAT", notes)
        is_control = annotations.get("Type", ids).str.contains(self._CONTROL).to_numpy()
        controls = [name for name, place in table.columns.items() if is_control[place]]
        table = with_bookkeeping(table, controls, kinds.CONTROL_PROBE)
        return replace(table, sample="SampleId" if "SampleId" in table.columns else None)


class Luminex:
    """The export of Luminex xPONENT: a block for each kind of value, with a row for each well."""

    KIND = "Luminex xPONENT"
    _MARK = "^DataType:$"

    def fits(self, grid: Grid, reading: Reading) -> bool:
        return shapes.row_of_mark(grid, self._MARK, 500) is not None

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
        marks = grid.column(0).str.contains(f"{self._MARK}|^-- CRC").arg_true().to_list()
        parts = (grid.take(slice(*ends)) for ends in zip(marks, [*marks[1:], None], strict=True))
        blocks = {"".join(part.row(0)[1:]): part for part in parts if len(part) > 2 and "Sample" in part.row(1)}
        at_header = next((name for name, part in blocks.items() if part.line(1) == reading.header), "Median")
        block = reading.block or at_header
        if block not in blocks:
            text = "The Luminex export has no block {block}. It has {names}."
            facts: dict[str, Any] = {"block": quoted(block), "names": listed(blocks, 12) or "none with samples"}
            raise InputError(Note("no_values", text, "Name one with {@block}.", answers=[Option("block")], **facts))
        text = "Read as a Luminex export, from the block {shown}."
        notes.append(Guess("block", text, answers=[Option("block")], shown=quoted(block)))
        body, names = below(blocks[block].take(slice(1, None)), 0, reading, notes)
        types = body.column(names.index("Sample")).str.replace(r"[\d_]+$", "")  # as in Standard1
        table = named(body.take(shapes.are_samples(types.to_list(), notes)), names, notes)
        return shapes.among_bookkeeping(replace(table, sample="Sample"), "(Location|Total Events|Notes)$", self.KIND)


class Spectronaut(KnownByHeader):
    """Spectronaut's long report. It is refused with a suggestion, since only the user knows which quantity is meant."""

    _SAMPLE = "R.FileName"
    _FEATURES = ("PG.ProteinAccessions", "PG.ProteinGroups")
    _VALUE = "PG.Quantity"

    def is_header(self, names: list[str]) -> bool:
        return {self._SAMPLE, self._VALUE} <= set(names) and not set(names).isdisjoint(self._FEATURES)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
        _, names = self.body_and_names(grid, reading, [])
        feature = next(name for name in self._FEATURES if name in names)
        option = Option("long", (self._SAMPLE, feature, self._VALUE))
        text = "This is a Spectronaut report, with a row for each run and protein."
        raise InputError(Note("looks_long", text, "{Pass} {@long}.", answers=[option]))
