"""What a form shows while it is being filled in: the table as it was read, and what would be done with it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message
from lvqkit._base.options import declared
from lvqkit._base.wording import Wording
from lvqkit.api.caller import Caller, Command, Notice, files_among, notice_of, refusals_of
from lvqkit.api.look import Look
from lvqkit.api.predict import predicted
from lvqkit.api.validate import run_recalibration, run_validation
from lvqkit.deployment.opening import open_model
from lvqkit.plan.options import Plan
from lvqkit.study.description import column_rows, intentions, size_in_words
from lvqkit.study.resolving import resolve
from lvqkit.tables.cells.kinds import ATTRIBUTE, MOST_LEVELS
from lvqkit.tables.columns.features import numbers_of
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.formats import sheet_names
from lvqkit.tables.layout import Layout
from lvqkit.tables.new_rows import new_layout, with_known_assays
from lvqkit.tables.options import Reading, TableOptions
from lvqkit.tables.read import layout_of

_TOP_ROWS = 5  # of the corner that is shown
_LEFT_COLUMNS = 12
_MOST_OFFERED = 200  # columns in a list
_AT_AN_END = 20  # of them, in a wider table
_NAMES_AN_OUTCOME = re.compile(r"(?i)^(outcome|target|response|y|age|time|days|months|years)(\b|_)")
_MOST_CLASSES = 100
_Options = tuple[tuple[str, Any], ...]


@dataclass
class Preview:
    """A table and its plan, as far as the options allow. `messages` say why it goes no further."""

    messages: list[Notice] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    layout: str = ""
    n_rows: int = 0
    columns: list[str] = field(default_factory=list)
    corner: list[list[str]] = field(default_factory=list)  # the first cells, under their names
    offered: list[str] = field(default_factory=list)  # as many columns as a list can bear, likely outcomes first
    n_notable: int = 0  # how many of them have few values, describe the samples or hold text
    levels: dict[str, int] = field(default_factory=dict)  # of the target, in all rows
    classes: list[str] = field(default_factory=list)  # that are compared
    roles: dict[str, dict[str, Any]] = field(default_factory=dict)  # for each column, as `inspect` gives it
    describing: list[str] = field(default_factory=list)  # the columns about the samples that are left out
    guessed: dict[str, Any] = field(default_factory=dict)  # the options that the plan has changed
    plan: list[str] = field(default_factory=list)
    verdict: str = ""
    kind: str = ""  # of the outcome
    absent: list[str] = field(default_factory=list)  # a model's columns that new rows lack
    look: Callable[[], Look] | None = None  # which only one step shows


def preview_study(given: dict[str, Any], wording: Wording) -> Preview:
    """The preview of a study, from options with plain values. It is cached and shared: do not change it."""
    return _cached_preview(tuple(given.items()), wording, _stamp(_files_of(given)))


def preview_rows(task: str, models: tuple[Path, ...], given: dict[str, Any], wording: Wording) -> Preview:
    """The preview of new rows for a model, and perhaps a rival. The task is tried, so that ready means that it runs."""
    return _cached_trial(task, models, tuple(given.items()), wording, _stamp([*models, *_files_of(given)]))


def _files_of(given: dict[str, Any]) -> list[Path]:
    assay_files = [assay.source for assay in given.get("assay", ())]
    return files_among(given["data"], given.get("names"), *given.get("samples", ()), *assay_files)


@lru_cache(maxsize=8)
def _cached_trial(
    task: str, models: tuple[Path, ...], options: _Options, wording: Wording, stamp: tuple[int, ...]
) -> Preview:
    """Read new rows, and do their task without saving it. `stamp` serves only as a key of the cache."""
    given = dict(options)
    model, *rivals = models
    preview = Preview(sheets=sheet_names(given["data"]))
    try:
        reading = Reading(**{name: value for name, value in given.items() if name in declared(Reading)})
        predictor, _ = open_model(model)
        schema = predictor.schema
        preview.kind = predictor.model.outcome_kind
        preview.guessed = {"target": schema.target, "groups": schema.groups, "time": schema.time}
        layout = new_layout(given["data"], schema, with_known_assays(reading, schema), given.get("target"), True, [])
        _show_layout(preview, layout, reading, given.get("target", schema.target))
        preview.classes = list(preview.levels)
        preview.absent = list(dict.fromkeys(name for name, _ in schema.features if name not in layout.columns))
        caller = Caller(Command(), wording)
        if task == "predict":
            predicted(predictor, given)
        elif task == "validate":
            run_validation(model, given, None, caller, next(iter(rivals), None))
        else:
            run_recalibration(model, given, None, caller)
        preview.verdict = "Ready to run."
    except InputError as error:
        preview.messages = refusals_of(error, wording)
    return preview


def assays_of_model(model: Path) -> list[str]:
    """The names of a model's assays; none if it cannot be opened."""
    with suppress(InputError):  # the preview says why
        return open_model(model)[0].schema.assay_names
    return []


def _stamp(files: list[Path]) -> tuple[int, ...]:
    """A key for the caches that changes when one of the files does, or when a file is put beside them."""
    return tuple(path.stat().st_mtime_ns for file in files for path in (file, file.parent) if path.exists())


@lru_cache(maxsize=2)  # each holds a table
def _cached_preview(options: _Options, wording: Wording, stamp: tuple[int, ...]) -> Preview:
    """Read the table and resolve its plan. `stamp` serves only as a key of the cache."""
    given = dict(options)
    preview = Preview(sheets=sheet_names(given["data"]))
    try:
        # A fault in another option must not hide the table.
        for_reading = (*declared(Reading), "target", "names")
        reading = TableOptions(**{name: given[name] for name in given if name in for_reading})
        layout, layout_notes = _cached_layout(given["data"], reading, stamp)
        _show_layout(preview, layout, reading, reading.target)
        if reading.target is None:
            preview.messages = [notice_of(note, wording) for note in layout_notes]
            return preview

        def read(data: Path, plan: Plan, notes: list[Message]) -> Layout:
            notes += layout_notes
            return layout

        asked = Plan(**given)
        resolved = resolve(asked, None, given.keys(), read)
    except InputError as error:
        preview.messages = refusals_of(error, wording)
        return preview
    table = resolved.table
    reasons = {name: wording.cause(note) for note in table.messages if note.is_guess for name in note.columns}
    guessed = (name for name in declared(Plan) if getattr(resolved.plan, name) != getattr(asked, name))
    return replace(
        preview,
        messages=[notice_of(note, wording) for note in (*resolved.questions, *table.messages)],
        classes=[] if table.halves is not None else np.unique(table.y).astype(str)[:_MOST_CLASSES].tolist(),
        roles={row["column"]: row | {"reason": reasons.get(row["column"])} for row in column_rows(table)},
        describing=[name for name, role in table.roles.items() if role == ATTRIBUTE],
        guessed={name: getattr(resolved.plan, name) for name in guessed},
        plan=intentions(resolved),
        verdict=f"Ready to run, on {size_in_words(table)}.",
        kind=resolved.plan.outcome_kind,
        look=partial(Look.of, resolved, layout, preview.offered[: preview.n_notable]),
    )


@lru_cache(maxsize=2)
def _cached_layout(data: Path, reading: TableOptions, stamp: tuple[int, ...]) -> tuple[Layout, list[Message]]:
    """A table's layout, and the notes from reading it. `stamp` serves only as a key of the cache."""
    notes: list[Message] = []
    return layout_of(data, reading, notes), notes


def _show_layout(preview: Preview, layout: Layout, reading: Reading, target: str | int | None) -> None:
    """Fill in what needs no plan: the table's size, its corner, its columns and the target's levels."""
    preview.layout = layout.kind
    preview.n_rows = len(layout.body)
    preview.columns = list(layout.columns)
    names = preview.columns[:_LEFT_COLUMNS]
    places = np.array([layout.columns[name] for name in names])
    top = range(min(_TOP_ROWS, preview.n_rows))
    preview.corner = [names, *(layout.body.at(np.array([row]), places).to_list() for row in top)]
    notable = _notable_columns(layout, reading)
    # A measured outcome is no notable column. It is named as one, or stands at an end of the table.
    likely = [*notable, *filter(_NAMES_AN_OUTCOME.search, preview.columns)][: _MOST_OFFERED - 2 * _AT_AN_END]
    is_wide = len(preview.columns) > _MOST_OFFERED
    others = [*preview.columns[:_AT_AN_END], *preview.columns[-_AT_AN_END:]] if is_wide else preview.columns
    preview.offered = list(dict.fromkeys([*(likely if is_wide else notable), *others]))
    preview.n_notable = len(set(notable).intersection(preview.offered))
    with suppress(InputError):  # whoever needs the target says so
        column = layout.columns[Finder(layout).find("" if target is None else target, "target")]
        levels = Levels.of(layout.body, column, reading).unified()
        sizes = np.bincount(levels.codes[levels.codes >= 0]).tolist()
        preview.levels = dict(zip(levels.names, sizes, strict=False)) if len(sizes) <= _MOST_CLASSES else {}


def _notable_columns(layout: Layout, reading: Reading) -> list[str]:
    """The columns that may be more than a measurement: categories, the sample sheet's, codes, and other texts."""
    numbers = numbers_of(layout, reading)
    most_levels = min(MOST_LEVELS, len(layout.body) // 2)
    with_text = set((numbers.text_at // max(len(layout.body), 1)).tolist())
    texts = [name for name, place in layout.columns.items() if place in with_text][:_MOST_OFFERED]
    categories = [name for name in texts if 1 < layout.body.column(layout.columns[name]).n_unique() <= most_levels]
    attributes = [name for name in layout.columns if name in layout.attributes]
    n_rises = np.count_nonzero(np.diff(np.sort(numbers.values, axis=1), axis=1) > 0, axis=1)
    is_mostly_whole = (np.floor(numbers.values) == numbers.values).mean(axis=1) > 0.5
    is_code = (n_rises > 0) & (n_rises < most_levels) & is_mostly_whole
    coded = [name for name, place in layout.columns.items() if is_code[place] and place not in layout.measured]
    # Among many counts or genotypes, an outcome stands at one end of the table.
    return list(dict.fromkeys([*categories, *attributes, *coded[:10], *coded[-10:], *texts]))
