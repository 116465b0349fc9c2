"""The exports of metabolomics: MZmine, Biocrates, Metabolon, MS-DIAL and mwTab."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, counted, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import shapes
from lvqkit.tables.layouts.header import KnownByHeader, below
from lvqkit.tables.layouts.margins import body_from, check_lengths
from lvqkit.tables.layouts.matrix import FeatureRows
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.names import plain_form


class MZmine(KnownByHeader):
    """MZmine's feature lists: the export for GNPS, and the full one of version 3 and later."""

    _OF_A_FILE = re.compile(r"(.+)[ .]Peak[ .](.+)|datafile:([^:]+):(.+)")  # a sample's file, and a quantity

    def is_header(self, names: list[str]) -> bool:
        if "id" in names and any(name.startswith("datafile:") for name in names):
            return True
        return not {"row m/z", "row.m.z"}.isdisjoint(names) and any(map(self._OF_A_FILE.fullmatch, names))

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        body, names = self.body_and_names(grid, reading, notes)
        matches = enumerate(map(self._OF_A_FILE.fullmatch, names))
        columns = {i: (match[1] or match[3], match[2] or match[4]) for i, match in matches if match}
        has_areas = any(quantity == "area" for _, quantity in columns.values())
        default = "area" if has_areas else "height"
        block = (reading.block or default).removeprefix("Peak ")
        samples = {i: file for i, (file, quantity) in columns.items() if quantity == block}
        forms = [plain_form(name) for name in names]
        key = next((forms.index(form) for form in ("row.id", "id", "row.m.z") if form in forms), 0)
        text = "Read as an MZmine feature list, by peak {shown}. A zero or a gap is a peak that was not found."
        remedy = "Consider {@normalize=pqn} for dilution, and {@impute=low} for gaps."
        answers = [Option("block"), Option("normalize", "pqn"), Option("impute", "low")]
        notes.append(Guess("block", text, remedy, answers=answers, shown=quoted(block)))
        return FeatureRows(body, names, "MZmine", key, samples=samples, ignored=frozenset(columns), names_travel=False)


class Biocrates(KnownByHeader):
    """Biocrates' MetIDQ export."""

    _LAST_ATTRIBUTE = "measurement time"
    _STATUS = " status"  # ends the name of a column that gives a metabolite's status
    _NO_VALUE = r"(?i)^([-+]?(infinity|inf|∞)|[<>] ?(lod|lloq|uloq))$"
    _TOP = 200  # rows, in which those of the limits are

    def is_header(self, names: list[str]) -> bool:
        spelled = {name.lower() for name in names}
        if self._LAST_ATTRIBUTE not in spelled:
            return False
        return "plate bar code" in spelled or sum(name + self._STATUS in spelled for name in spelled) > 2

    def fits(self, grid: Grid, reading: Reading) -> bool:
        return grid.names is None and super().fits(grid, reading)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> Layout:
        header = self.header_row(grid, reading) or 0
        names = grid.row(header).to_list()
        spelled = [name.lower() for name in names]
        corner = spelled.index(self._LAST_ATTRIBUTE)
        early = [name for name in names[:corner] if name.lower() + self._STATUS in spelled]
        if early:
            text = "In a Biocrates export the metabolites follow 'Measurement Time', but here {names} come before it."
            raise InputError(Note("reordered", text, "Keep the export's order of columns.", names=listed(early)))
        is_void = grid.cells.str.strip_chars().str.contains(self._NO_VALUE).fill_null(False)
        rows = replace(grid, cells=grid.cells.set(is_void, None)).take(slice(header + 1, None))
        top = np.arange(min(len(rows), self._TOP))
        is_empty = (rows.at(top[:, None], np.arange(corner)) == "").to_numpy().reshape(len(top), corner)
        describing = top[is_empty.all(axis=1)]
        body = body_from(rows.take(np.delete(np.arange(len(rows)), describing)), 0, 0, reading, notes)
        check_lengths(body, names)
        if "sample type" in spelled:
            body = body.take(shapes.are_samples(body.column(spelled.index("sample type")).to_list(), notes))
        annotations = shapes.labelled(rows.take(describing), corner)
        table = shapes.after_attributes(body, names, corner + 1, annotations, "Biocrates", notes)
        statuses = {name for name in table.columns if name.lower().endswith(self._STATUS)}
        amounts = [place for name, place in table.columns.items() if place > corner and name not in statuses]
        n_void = int(is_void.to_numpy().reshape(grid.width, -1)[amounts][:, body.rows].sum())
        text = "Read as a Biocrates export. Infinite or beyond a limit, and so missing: {cells}."
        notes.append(Note("biocrates", text, cells=counted(n_void, "cell")))
        return replace(table, attributes=table.attributes | statuses)


class Metabolon(KnownByHeader):
    """Metabolon's older sheet, whose header has each sample's group. The current workbook is in `linked_sheets`."""

    _NAMING = ("sample name", "sample id", "client identifier")

    def is_header(self, names: list[str]) -> bool:
        spelled = {kinds.words(name) for name in names}
        return "biochemical" in spelled and not spelled.isdisjoint(("pathway sortorder", "super pathway", "comp id"))

    def fits(self, grid: Grid, reading: Reading) -> bool:
        header = self.header_row(grid, reading)
        return header is not None and shapes.corner_above(grid, header) is not None

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        header = self.header_row(grid, reading) or 0
        corner = shapes.corner_above(grid, header) or 0
        body, names = below(grid, header, reading, [])
        attributes = shapes.labelled(grid.take(slice(header)), corner)
        rows = {kinds.words(name): cells for name, cells in attributes.items()}
        naming = next((rows[name] for name in self._NAMING if name in rows), next(iter(attributes.values())))
        samples = {i: name for i, name in enumerate(naming) if i > corner and name}
        group = "Group in header" if "group" in rows else "Group"
        text = "Read as a Metabolon sheet. The header's row gives each sample's {group}."
        notes.append(Note("metabolon", text, group=quoted(group)))
        key = [kinds.words(name) for name in names].index("biochemical")
        attributes[group] = pl.Series(names)
        return shapes.under_attributes(FeatureRows(body, names, "Metabolon", key), corner, attributes, samples)


class MsDial(KnownByHeader):
    """MS-DIAL's alignment table."""

    def is_header(self, names: list[str]) -> bool:
        return "alignment id" in map(kinds.words, names)

    def fits(self, grid: Grid, reading: Reading) -> bool:
        header = self.header_row(grid, reading)
        return header is not None and shapes.corner_above(grid, header) is not None

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        header = self.header_row(grid, reading) or 0
        corner = shapes.corner_above(grid, header) or 0
        body, names = below(grid, header, reading, [])
        attributes = shapes.labelled(grid.take(slice(header)), corner)
        # Each class's mean and spread follow the samples, and are marked where a sample has its batch.
        summaries = {i for cells in attributes.values() for i in cells.is_in(["Average", "Stdev"]).arg_true()}
        places = np.array([i for i in range(corner + 1, len(names)) if names[i] and i not in summaries], dtype=int)
        if "File type" in attributes and len(places):
            places = places[shapes.are_samples(attributes["File type"].gather(places).to_list(), notes)]
        notes.append(Note("msdial", "Read as an MS-DIAL alignment, without its columns of averages and deviations."))
        samples = {i: names[i] for i in places.tolist()}
        key = [kinds.words(name) for name in names].index("alignment id")
        matrix = FeatureRows(body, names, "MS-DIAL", key, names_travel=False)
        return shapes.under_attributes(matrix, corner, attributes, samples)


class MwTab:
    """The Metabolomics Workbench's mwTab."""

    _START = r"^(MS_METABOLITE|NMR_METABOLITE|NMR_BINNED)_DATA_START$"
    _END = r"^(MS_METABOLITE|NMR_METABOLITE|NMR_BINNED)_DATA_END$"

    def fits(self, grid: Grid, reading: Reading) -> bool:
        return shapes.row_of_mark(grid, self._START) is not None

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        rows = shapes.between_marks(grid, self._START, self._END, reading, notes)
        names = rows.row(0).to_list()
        samples = {i: name for i, name in enumerate(names) if i and name}
        listing = grid.take(grid.rows_with(0, "SUBJECT_SAMPLE_FACTORS"))
        lines = [listing.row(row).to_list() for row in range(len(listing))] if grid.width > 3 else []
        factor_texts = {sample: text for _, _, sample, text, *_ in lines}
        first_feature = 1
        if rows.row(1)[0].lower() == "factors":
            factor_texts |= zip(names, rows.row(1), strict=True)
            first_feature = 2
        levels = [self._levels(factor_texts.get(name, "")) for name in names]
        factors = dict.fromkeys(factor for i in samples for factor in levels[i])
        attributes = {factor: pl.Series([of_sample.get(factor, "") for of_sample in levels]) for factor in factors}
        subjects = {sample: subject for _, subject, sample, *_ in lines if subject not in ("", "-")}
        if subjects.keys() >= set(samples.values()):
            attributes.setdefault("Subject", pl.Series([subjects.get(name, "") for name in names]))
        notes.append(Note("mwtab", "Read as mwTab. The samples' factors are {names}.", names=listed(attributes, 12)))
        matrix = FeatureRows(rows.take(slice(first_feature, None)), names, "mwTab", 0)
        return shapes.under_attributes(matrix, 0, attributes, samples)

    def _levels(self, cell: str) -> dict[str, str]:
        """The level of each factor in a cell such as `diet:A | line:B`."""
        pairs = (part.partition(":") for part in cell.split("|"))
        return {factor.strip(): level.strip() for factor, colon, level in pairs if colon}
