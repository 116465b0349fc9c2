"""A form's files: what each is for by its content, and what that is in words."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from lvqkit._base.errors import InputError
from lvqkit._base.notes import listed
from lvqkit._base.wording import Wording
from lvqkit.api.caller import Notice, refusals_of
from lvqkit.deployment.opening import open_model
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.contents import Arrangement, Content, assay_names, content_of
from lvqkit.tables.schema import Schema

# What a file is for: one of these options, or an assay with its name after the sign.
DATA = "data"
SAMPLES = "samples"
ASSAY = "assay="


@dataclass(frozen=True)
class Described:
    """What several files hold, and what is wrong with single ones."""

    sentence: str = ""
    faults: dict[Path, Notice] = field(default_factory=dict)
    copies: Notice | None = None  # if two files measure the same things


def uses_by_content(paths: Sequence[Path], model: Path | None) -> dict[Path, str]:
    """What each file is for, in a study or for a saved model. One that cannot be read counts as a sample sheet."""
    schema = None if model is None else open_model(model)[0].schema
    if len(paths) == 1 and not (schema and schema.assay_names):
        return {paths[0]: DATA}
    contents = []
    for path in paths:
        with suppress(InputError):  # `described` says why
            contents.append(_content(path))
    if not contents:
        uses = {paths[0]: DATA}
    elif schema is not None:
        uses = _for_model(contents, schema)
    elif len(contents) == 1:
        uses = {contents[0].source: DATA}
    else:
        options = Arrangement.of(contents).options()
        uses = {options[DATA]: DATA} | {assay.source: ASSAY + assay.name for assay in options.get("assay", ())}
    return uses | {path: SAMPLES for path in sorted(paths, key=lambda path: path.name) if path not in uses}


def _for_model(contents: list[Content], schema: Schema) -> dict[Path, str]:
    """The table and the assays of new rows, which are the files that hold the most of the model's columns."""
    columns = [column for column, _ in schema.features]
    if not schema.assay_names:
        return {max(contents, key=lambda content: (_count(content, columns), content.name)).source: DATA}
    uses: dict[Path, str] = {}
    for name in schema.assay_names:
        own = [column.removeprefix(f"{name}:") for column in columns if column.startswith(f"{name}:")]
        free = [content for content in contents if content.source not in uses]
        stems = assay_names([content.name for content in free])
        fits = [(_count(content, own), loose(name) in loose(stem)) for content, stem in zip(free, stems, strict=True)]
        if fits and any(max(fits)):
            uses[free[fits.index(max(fits))].source] = ASSAY + name
    sheets = [content for content in contents if content.source not in uses]
    if sheets:
        uses[max(sheets, key=lambda content: (content.describing_share, content.name)).source] = DATA
    return uses


def _count(content: Content, columns: list[str]) -> int:
    """How many of these names a file has, along its top or down its side."""
    names = {*content.table.columns, *content.table.body.column(0)}
    return len(names.intersection(columns))


def described(uses: Mapping[Path, str], wording: Wording) -> Described:
    """What two or more files hold, under the uses that they have now."""
    if len(uses) < 2:
        return Described()
    contents = {}
    faults = {}
    for path in uses:
        try:
            contents[path] = _content(path)
        except InputError as error:
            faults[path] = refusals_of(error, wording)[0]
    tables = [content for path, content in contents.items() if uses[path] == DATA]
    sheets = [content for path, content in contents.items() if uses[path] == SAMPLES]
    assays = [content for path, content in contents.items() if uses[path].startswith(ASSAY)]
    arrangement = Arrangement([*tables, *sheets], assays) if assays else Arrangement(sheets, tables)
    if faults or not arrangement.sheets:
        return Described(faults=faults)
    if arrangement.twins and not assays:
        text = f"{listed(arrangement.twins)} measure the same things. Remove the one that is not to be used."
        return Described(copies=Notice(text))
    return Described(arrangement.sentence)


def _content(path: Path) -> Content:
    return _cached_content(path, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=6)
def _cached_content(path: Path, stamp: int) -> Content:
    """A file's content. `stamp` serves only as a key of the cache."""
    return content_of(path)
