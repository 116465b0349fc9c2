"""A GEO series matrix: lines about the series and its samples, and then a row for each probe."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, Question, listed
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import NUMBER_LIKE
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import plain
from lvqkit.tables.layouts.margins import check_lengths
from lvqkit.tables.layouts.matrix import FeatureRows
from lvqkit.tables.options import Reading

_SAMPLE = "!Sample_"


def fits(grid: Grid, reading: Reading) -> bool:
    return grid.names is None and grid.at(np.array([0]), np.array(0))[0].startswith(("!Series_", _SAMPLE))


def read(grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows | Layout:
    by_line = not wanted or any(name.startswith(_SAMPLE) or NUMBER_LIKE.fullmatch(name) for name in wanted[:1])
    if reading.transpose and reading.samples is None and by_line:  # the class is given as a line of the file
        return plain.read_transposed(grid, reading, notes)
    whole = _whole(grid)
    first_column = whole.column(0)
    described = attributes(grid)
    header = first_column.index_of("ID_REF")
    if header is None or first_column[header + 1 :].str.starts_with("!").all():
        text = "This GEO series matrix has no table of values, as is usual for sequencing."
        remedy = "Read the series' file of counts, and give this one as {@samples}."
        raise InputError(Note("no_values", text, remedy, answers=[Option("samples")]))
    end = first_column.str.to_lowercase().index_of("!series_matrix_table_end")
    if end is None and reading.last_row is None:
        text = "The series matrix lacks its last line, so probes may be missing."
        remedy = "Download it again, or name its last row with {@last_row}."
        notes.append(Question("cut_short", text, remedy, answers=[Option("last_row")]))
    names = whole.row(header).to_list()
    body = whole.take(slice(header + 1, end))
    body = body.take(body.rows <= grid.rows[-1])
    if not len(body):
        text = "No probe is left in the series matrix."
        raise InputError(Note("no_values", text, "Check it, and {@last_row}.", answers=[Option("last_row")]))
    check_lengths(body, names)
    samples = {i: name for i, name in enumerate(names) if i and name}
    accessions = described.pop("geo_accession", names[1:])
    if described and (len(set(accessions) - {""}) != len(samples) or not set(accessions) >= set(samples.values())):
        text = "The samples of the line !Sample_geo_accession are not those of the line ID_REF."
        raise InputError(Note("other_samples", text, "Download the file again."))
    place = {accession: i for i, accession in enumerate(accessions)}
    described = {key: [texts[place[name]] for name in samples.values()] for key, texts in described.items()}
    text = "Read as a GEO series matrix. Its values are as the submitters processed them, usually normalised already."
    notes.append(Note("geo", text + " The samples are described by {names}.", names=listed(described, 12)))
    return FeatureRows(body, names, "GEO series matrix", key=0, samples=samples, attributes=described)


def attributes(grid: Grid) -> dict[str, list[str]]:
    """What the !Sample_ lines say, with the characteristics first."""
    grid = _whole(grid)
    lines = grid.take(grid.column(0).str.starts_with(_SAMPLE).to_numpy())
    if len(lines):
        check_lengths(lines, [])
    traits: dict[str, list[str]] = defaultdict(lambda: [""] * (grid.width - 1))
    others: dict[str, list[str]] = defaultdict(lambda: [""] * (grid.width - 1))
    for title, *cells in (lines.row(row).to_list() for row in range(len(lines))):
        title = title.removeprefix(_SAMPLE)
        # Cell by cell: where a sample lacks a characteristic, its later ones move up a line.
        for i, cell in enumerate(cells):
            if not cell:
                continue
            key, colon, value = (part.strip() for part in cell.partition(":"))
            if title.startswith("characteristics") and colon and key:
                texts = traits[key if title.endswith("ch1") else f"{key} ({title[-3:]})"]
            else:
                texts = others[title]
                value = cell
            texts[i] = f"{texts[i]}; {value}" if texts[i] else value
    return {(f"{key} (characteristic)" if key in others else key): texts for key, texts in traits.items()} | others


def _whole(grid: Grid) -> Grid:
    """The grid with the lines that were taken for comments put back."""
    return replace(grid, rows=np.arange(len(grid.lines))).without_blank_rows()
