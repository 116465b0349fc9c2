"""What each of several files or sheets holds: the description of the samples, or measurements."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Option, Question, counted, listed, quoted
from lvqkit._base.options import Named
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.formats import WorkbookSheet, read_grid, read_sheets
from lvqkit.tables.layout import Layout, named
from lvqkit.tables.layouts.clinical import RedCap
from lvqkit.tables.layouts.header import below
from lvqkit.tables.layouts.known import LAYOUTS
from lvqkit.tables.layouts.linked_sheets import linked
from lvqkit.tables.layouts.margins import trimmed
from lvqkit.tables.layouts.matrix import numeric_columns
from lvqkit.tables.options import Reading
from lvqkit.tables.samples.joining import find_join
from lvqkit.tables.samples.names import Names
from lvqkit.tables.samples.sheet import Sheet
from lvqkit.tables.schema import CLINICAL

_Reading = TypeVar("_Reading", bound=Reading)
_LOOKED_AT = 60  # columns at each end of a table; the numbers between them are measurements
_MOST_CODES = 10  # columns of a few whole numbers; more are genotypes or counts
_MOST_CODE_LEVELS = 6
_AN_ASSAY = 10  # measurements, which are more than a chart's
_OF_A_PERSON = re.compile(r"(.* )?(age|sex|gender|bmi|weight|height|time|days|months|years|date|futime)( .*)?")
_OF_SAMPLES = re.compile(r"(?i)sample|pheno|clinic|subject|patient|meta ?data|design|groups")


@dataclass(frozen=True)
class Content:
    """A file or a sheet, with its columns sorted by what they look like."""

    name: str
    source: Any
    table: Layout  # as it stands, not yet turned
    categories: list[str]  # columns of a few levels, any of which could be an outcome
    descriptions: list[str]  # those, and the other columns that are about the people
    measurements: list[str]
    has_key: bool  # some column has another value in each row
    is_export: bool  # of an instrument or a repository

    @property
    def describing_share(self) -> float:
        """The share of its columns that describe the samples. A bare list of names has one half."""
        return (len(self.descriptions) + 0.5) / (len(self.descriptions) + len(self.measurements) + 1)

    @property
    def is_mostly_measurements(self) -> bool:
        return self.is_export or len(self.measurements) > len(self.descriptions)

    def has(self, column: str) -> bool:
        """Whether it has a column of this name, in any letter case."""
        return loose(column) in map(loose, self.table.columns)

    def is_matrix_of(self, other: "Content") -> bool:
        """Whether its header names the samples that the other has in rows."""
        header = Names(list(self.table.columns))
        if not other.has_key or header.count > 20 * len(other.table.body) or not self.is_mostly_measurements:
            return False
        join = Sheet(other.table, None).join(header)
        return join is not None and 2 * join.match.size >= min(len(self.measurements), len(other.table.body))

    def shares_samples_with(self, other: "Content") -> bool:
        """Whether its header or one of its columns names the other's samples."""
        with suppress(InputError):  # which the reading will give again
            return self.is_matrix_of(other) or find_join(self.table, Sheet(other.table, None)) is not None
        return True

    def features_beside(self, sheet: "Content") -> list[str]:
        """The names of what it measures: down its side if it is a matrix of the sheet's samples."""
        return self.table.body.column(0).to_list() if self.is_matrix_of(sheet) else self.measurements


def content_of(source: Any, encoding: str | None = None) -> Content:
    """What a file or a data frame holds."""
    name = source.name if isinstance(source, Path) else "a data frame"
    return _content(name, source, read_grid(source, Reading(encoding=encoding), [], [], is_sheet=True))


def _content(name: str, source: Any, grid: Grid) -> Content:
    grid = trimmed(grid, None)
    is_export = any(reader.fits(grid, Reading()) for reader in LAYOUTS if not isinstance(reader, RedCap))
    body, names = below(grid, None, Reading(), [])
    table = named(body, names, [])
    is_numeric = numeric_columns(body)
    columns = list(table.columns)
    ends = list(dict.fromkeys([*columns[:_LOOKED_AT], *columns[-_LOOKED_AT:]]))
    n_levels = {column: body.column(table.columns[column]).n_unique() for column in ends}
    numbers = [column for column in columns if is_numeric[table.columns[column]]]
    most_levels = min(kinds.MOST_LEVELS, len(body) / 2)
    texts = [column for column in ends if not is_numeric[table.columns[column]]]
    codes = [column for column in ends if column not in texts and 1 < n_levels[column] <= _MOST_CODE_LEVELS]
    if len(codes) > _MOST_CODES and len(codes) > 3 * len(texts):
        codes = []
    categories = [column for column in [*texts, *codes] if 1 < n_levels[column] <= most_levels]
    descriptions = list(dict.fromkeys([*categories, *filter(_is_about_people, ends)]))
    naming = [column for column in ends if kinds.named_as_identifier(column, n_levels[column], len(body))]
    unmeasured = {*descriptions, *naming}
    measurements = [column for column in numbers if column not in unmeasured]
    keys = [column for column in [*columns[:1], *texts, *naming] if n_levels[column] > 0.9 * len(body)]
    return Content(name, source, table, categories, descriptions, measurements, bool(keys), is_export)


def _is_about_people(column: str) -> bool:
    is_personal = bool(_OF_A_PERSON.fullmatch(kinds.words(column)))
    return is_personal or kinds.named_as_bookkeeping(column) or kinds.named_as_centre(column)


@dataclass(frozen=True)
class Arrangement:
    """Several files by what they are for. Their order and their sizes have no say in it."""

    sheets: list[Content]  # the likeliest sample sheet first
    assays: list[Content]  # by their names

    @classmethod
    def of(cls, contents: Sequence[Content]) -> "Arrangement":
        """The arrangement of two or more contents, which has at least one of each kind."""
        by_name = sorted(contents, key=lambda content: content.name)
        matrices = [one for one in by_name if any(one.is_matrix_of(other) for other in by_name if other.categories)]

        def fitness_as_sheet(content: Content) -> tuple[bool, bool, bool, float]:
            is_matrix = content.is_export or any(content is matrix for matrix in matrices)
            return not is_matrix, content.has_key, bool(content.categories), content.describing_share

        sheet, *others = sorted(by_name, key=fitness_as_sheet, reverse=True)
        assays = [other for other in others if other.is_mostly_measurements]
        if not assays:
            widest = max([sheet, *others], key=lambda content: len(content.table.columns))
            return cls([other for other in [sheet, *others] if other is not widest], [widest])
        further = [other for other in others if not other.is_mostly_measurements]
        return cls([sheet, *further], sorted(assays, key=lambda content: content.name))

    def options(self, has_assays: bool = False) -> dict[str, Any]:
        """The options `data`, `samples` and `assay`. One table of measurements is the data, unless it `has_assays`."""
        sheets = [sheet.source for sheet in self.sheets]
        if len(self.assays) == 1 and not has_assays:
            return {"data": self.assays[0].source, "samples": tuple(sheets)}
        names = assay_names([assay.name for assay in self.assays])
        assays = tuple(Named(name, assay.source) for name, assay in zip(names, self.assays, strict=True))
        return {"data": sheets[0], "assay": assays} | ({"samples": tuple(sheets[1:])} if sheets[1:] else {})

    @property
    def sentence(self) -> str:
        """What each file holds, with counts."""
        sheet = self.sheets[0]
        parts = [f"{quoted(one.name)} describes {counted(len(one.table.body), 'sample')}" for one in self.sheets]
        for assay in self.assays:
            count = counted(len(assay.features_beside(sheet)), "measurement")
            parts.append(f"{quoted(assay.name)} holds {'measurements' if assay.is_export else count}")
        return "; ".join(parts) + "."

    @property
    def twins(self) -> list[str]:
        """The names of two of them that measure the same things, as a table and its corrected copy do; or none."""
        contents = [*self.sheets, *self.assays]
        features = [set(content.features_beside(self.sheets[0])) for content in contents]
        for i, first in enumerate(features):
            for j, second in enumerate(features[:i]):
                if len(first & second) >= max(3, 0.9 * max(len(first), len(second))):
                    return sorted([contents[i].name, contents[j].name])
        return []


def assay_names(file_names: Sequence[str]) -> list[str]:
    """A different name for each file: its name up to the first dot or, where those are alike, what differs."""
    parts = [re.sub("[:=]", " ", name).strip(". ").split(".") for name in file_names]
    names: list[str] = []
    for own in parts:
        rivals = [other for other in parts if other is not own and loose(other[0]) == loose(own[0])]
        telling = (part for part in own if all(part not in other for other in rivals))
        stem = name = next(telling, own[0]).strip() or "assay"
        while loose(name) in (CLINICAL, *map(loose, names)):
            name = f"{stem} {len(names) + 1}"
            stem = name
        names.append(name)
    return names


def with_joined_sheets(
    source: Any,
    reading: _Reading,
    target: str | None,
    notes: list[Message],
    known: Collection[str] = (),
    has_assays: bool = False,
) -> tuple[Any, _Reading]:
    """The source and the reading for a workbook whose samples are on one sheet and whose measurements are on others.

    Any other source stays as it is, and so does a workbook of which one sheet is the study or has a model's `known`
    columns. For a model that `has_assays`, a single sheet of measurements is an assay too.
    """
    grids = {} if reading.other_sources else read_sheets(source, 2)
    if len(grids) < 2 or linked(grids, reading.sheet, []) is not None:
        return source, reading
    contents = []
    for name, grid in grids.items():
        with suppress(InputError):  # a sheet of explanations
            contents.append(_content(name, WorkbookSheet(Path(source), name), grid))
    with_target = [content for content in contents if target and content.has(target)]
    is_whole = any(set(known) <= content.table.columns.keys() for content in with_target or contents)
    arrangement = None if known and is_whole else _of_sheets(contents, with_target, reading.sheet)
    if arrangement is None:
        return source, reading
    if arrangement.twins:
        text = "Which sheet is the study? {names} measure the same things."
        names = listed(arrangement.twins)
        notes.append(Question("sheet", text, "Name it with {@sheet}.", answers=[Option("sheet")], names=names))
    notes.append(Guess("sheet", "The sheets were joined: {how}", answers=[Option("sheet")], how=arrangement.sentence))
    options = arrangement.options(has_assays)
    return options.pop("data"), replace(reading, sheet=None, **options)


def _of_sheets(contents: list[Content], with_target: list[Content], chosen: str | int | None) -> Arrangement | None:
    """The sheet of the samples, with the sheets that measure them, or with the `chosen` one; None if there are none."""
    if len(contents) < 2 or len(with_target) > 1:
        return None
    sheet = next(iter(with_target), None) or Arrangement.of(contents).sheets[0]
    others = [content for content in contents if content is not sheet and content.is_mostly_measurements]
    if chosen is not None:
        others = [content for content in others if loose(content.name) == loose(str(chosen))]
    assays = [content for content in others if sheet.has_key and content.shares_samples_with(sheet)]
    n_measured = sum(len(assay.features_beside(sheet)) for assay in assays)
    is_a_study = sheet.is_mostly_measurements and 3 * len(sheet.measurements) > n_measured
    # A list of features matches a table's header just as a list of samples matches a matrix's.
    may_list_features = not with_target and any(assay.categories for assay in assays)
    if not assays or is_a_study or (may_list_features and not _OF_SAMPLES.search(sheet.name)):
        return None
    return Arrangement([sheet], sorted(assays, key=lambda content: content.name))


def left_out_measurements(
    reading: Reading, layout: Layout, features: Collection[str], outcome: Collection[str], asked: Collection[str]
) -> Iterator[Message]:
    """Ask about each sample sheet that holds measurements, unless the user has given a role to one of them."""
    # A pipe cannot be read a second time.
    sources = [source for source in reading.samples or () if not isinstance(source, Path) or source.is_file()]
    for source in sources:
        content = content_of(source, reading.encoding)
        names = [name for name in content.measurements if name in layout.attributes and name not in outcome]
        is_an_assay = len(names) >= max(_AN_ASSAY, 3 * len(content.descriptions)) or not content.descriptions
        if len(names) < 2 or not set(names).isdisjoint(asked) or not (is_an_assay or len(names) > len(features)):
            continue
        yield Question(
            "sheet_of_measurements",
            "{sheet} is given as a sample sheet, so its {count} would be left out: {names}. Should they be studied?",
            "If so, give each file of measurements as an {@assay}, or name them with {keep}; if not, with {drop}.",
            answers=[Option("keep", tuple(names)), Option("drop", tuple(names))],
            sheet=quoted(content.name),
            count=counted(len(names), "measurement"),
            names=listed(names),
            keep=Option("keep"),
            drop=Option("drop"),
        )
