"""Decide what each column is, and turn the usable ones into features."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit, check_shape
from lvqkit._base.notes import Guess, Message, Note, Option, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import Numbers, read_numbers
from lvqkit.tables.cells.spellings import TICKS, column_codes, for_column
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels, indicators, unified
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading
from lvqkit.tables.schema import Schema

DROPPED = "dropped"
_FEATURES = (kinds.NUMBER, kinds.CATEGORY)
_ROLE_OF_OPTION = {"categorical": kinds.CATEGORY, "drop": DROPPED}
_TOP = 5000  # rows
_COUNTED = 200  # rows


def numbers_of(layout: Layout, reading: Reading, doubt_points: bool = True) -> Numbers:
    """Read a layout's cells as numbers, with gaps also for the codes that were given for single columns."""
    numbers = read_numbers(layout.body, reading, doubt_points)
    for column, code in column_codes(reading):
        name = Finder(layout).get(column)
        if name is not None and re.fullmatch(r"-?\d+([.,]\d+)?", code):
            values = numbers.values[layout.columns[name]]
            values[np.isclose(values, float(code.replace(",", ".")), rtol=1e-7, atol=0)] = np.nan
    return numbers


def column_kind(layout: Layout, numbers: Numbers, name: str, reading: Reading) -> str:
    """What a column's name and cells show it to be: a number, a category, an identifier, a date and so on."""
    column = layout.columns[name]
    values = numbers.values[column]
    limits = numbers.limit_rows(column)
    declared = layout.body.declared.get(column)
    if declared not in (None, kinds.CATEGORY):
        return str(declared)
    if _is_tick_box(layout, column, values, reading):
        return kinds.CATEGORY
    # Limits count as text here, so that bands such as <50 and >=50 stay categories.
    text_rows = np.append(numbers.text_rows(column), limits)
    if not len(text_rows) and not declared and column not in layout.body.categorical:
        is_first = name == next(iter(layout.columns))
        return kinds.kind_of_numbers(name, values, is_first, layout.has_header)
    # The top of a long column shows what kind it is, unless all its text is further down.
    rows = np.union1d(np.arange(min(len(values), 20_000)), text_rows[:1000])
    top = layout.body.take(rows)
    filled = Levels.of(top, column, reading).codes >= 0
    if not filled.any():
        return kinds.EMPTY
    text = top.column(column).filter(filled)
    if declared:
        return kinds.kind_of_levels(name, text)
    is_text = np.isin(rows, limits) | (column in layout.body.categorical)
    return kinds.kind_of_text(name, text, np.where(is_text, np.nan, values[rows])[filled])


def _is_tick_box(layout: Layout, column: int, values: Array, reading: Reading) -> bool:
    """Whether a column has one mark for yes and a blank for no. Filled with the mean, it would be a constant."""
    if len(values) < 10 or (values[~np.isnan(values)] != 1).any():
        return False
    if layout.body.take(slice(99)).column(column).n_unique() > 4:
        return False
    names = Levels.of_feature(layout.body, column, reading).unified().names
    return len(names) == 2 and names[0] == "" and names[1].lower() in TICKS


def column_roles(
    layout: Layout,
    numbers: Numbers,
    asked: dict[str, str],
    reading: Reading,
    notes: list[Message],
    unwanted: dict[str, str],
) -> Iterator[tuple[str, str]]:
    """Yield each column's name and role, and then note those that were left out.

    `asked` has the option in which the user named a column, and `unwanted` what one is in place of a feature.
    """
    doubtful = _doubtful(layout, numbers)
    left_out = defaultdict(list)
    for name, column in layout.columns.items():
        role = asked.get(name)
        if role is None and name in (layout.sample, layout.sheet_key):
            role = kinds.IDENTIFIER
        elif role in (None, "keep"):
            role = _kind_as_read(layout, numbers, name, role == "keep", doubtful[column], reading)
            if role not in _FEATURES and not (role == kinds.IDENTIFIER and name in layout.attributes):
                left_out[role].append(name)
        role = _ROLE_OF_OPTION.get(str(role), str(role))
        if role in _FEATURES:
            role = unwanted.get(name, role)
        if role == kinds.NUMBER and doubtful[column]:
            numbers.check(layout.body, column, name)
        yield name, role
    notes += (_left_out_guess(kind, names) for kind, names in left_out.items())


def _left_out_guess(kind: str, names: list[str]) -> Message:
    text = "Left out as {kind}: {names}."
    remedy = ""
    answers = [Option("keep")]
    if kind == kinds.ATTRIBUTE:
        text = "Left out, since they describe the samples: {names}."
        remedy = "To let one predict too, give it as {@clinical}."
        answers = [Option("clinical")]
    elif kind == kinds.UNREADABLE:
        text = "Left out, since their cells are not single numbers or texts: {names}."
        answers = []
    option = "identifier" if kind in kinds.IDENTIFYING else "left_out"
    return Guess(option, text, remedy, columns=names, answers=answers, kind=kind, names=listed(names, 12))


def _doubtful(layout: Layout, numbers: Numbers) -> Array:
    """A mask of the columns whose cells need a closer look. Most of a wide table's do not."""
    body = layout.body
    low, high = numbers.ends
    with np.errstate(invalid="ignore"):
        could_count = (high - low < 1.5 * len(body)) & (high - low >= 0.5 * len(body)) & (low == np.round(low))
    tops = np.sort(numbers.values[could_count, :_COUNTED], axis=1)
    could_count[could_count] = ~(tops[:, 1:] == tops[:, :-1]).any(axis=1)  # a counter repeats no number
    doubtful = ~np.isfinite(low) | ~np.isfinite(high) | could_count | ((low == 1) & (high == 1))
    doubtful[np.append(numbers.text_at, numbers.limits_at) // len(body)] = True
    doubtful[[*numbers.doubts, *body.categorical, *body.declared, 0]] = True
    return doubtful


def _kind_as_read(
    layout: Layout, numbers: Numbers, name: str, is_kept: bool, is_doubtful: bool, reading: Reading
) -> str:
    """A column's kind, given what the layout knows of it and whether the user has kept it."""
    column = layout.columns[name]
    if name in layout.attributes and not is_kept:
        return _attribute_role(layout, numbers, name, reading)
    if column in layout.measured and not np.isnan(numbers.ends[0, column]):
        return kinds.NUMBER
    if column in layout.measured and not is_kept:  # a row of text in a matrix, such as its samples' batches
        if not len(numbers.text_rows(column)):
            return kinds.EMPTY
        return kinds.NUMBER if column_kind(layout, numbers, name, reading) == kinds.NUMBER else kinds.ATTRIBUTE
    if not is_doubtful and not kinds.name_is_telling(name):
        return kinds.NUMBER
    kind = column_kind(layout, numbers, name, reading)
    if is_kept and kind not in _FEATURES:
        return kinds.CATEGORY if len(numbers.text_rows(column)) or column in layout.body.declared else kinds.NUMBER
    return kind


def _attribute_role(layout: Layout, numbers: Numbers, name: str, reading: Reading) -> str:
    """The kind of a column about the samples. An identifier stays one, so that repeated subjects are noticed."""
    if layout.bookkeeping.get(layout.columns[name]) == kinds.CONTROL_PROBE:
        return kinds.CONTROL_PROBE
    if column_kind(layout, numbers, name, reading) != kinds.IDENTIFIER:
        return kinds.ATTRIBUTE
    is_named_so = kinds.named_as_identifier(name, len(layout.body), 0)
    cells = layout.body.column(layout.columns[name])
    names_samples = cells.n_unique() > 1 and (is_named_so or cells.is_duplicated().any())
    return kinds.IDENTIFIER if names_samples else kinds.ATTRIBUTE


def build_features(
    layout: Layout, numbers: Numbers, roles: dict[str, str], reading: Reading, notes: list[Message]
) -> tuple[Array, Schema, dict[str, Levels]]:
    """The features, their schema and the levels of each category. It overwrites `numbers`."""
    used = {name: layout.columns[name] for name, role in roles.items() if role in _FEATURES}
    schema = Schema(
        features=[],
        units={
            name: numbers.units[i] for name, i in used.items() if i in numbers.units and roles[name] == kinds.NUMBER
        },
        identifiers=[name for name, role in roles.items() if role in (*kinds.IDENTIFYING, "groups", "centre")],
        unnamed_columns=None if layout.has_header else list(layout.columns),
        repeated=sorted(layout.repeated),
        missing=list(reading.missing),
        not_missing=list(reading.not_missing),
        detection_limits=reading.detection_limits,
    )
    features: list[Array] = []
    categories: dict[str, Levels] = {}
    for name, column in used.items():
        if roles[name] == kinds.NUMBER:
            features.append(numbers.values[column])
            schema.features.append((name, None))
            continue
        levels = unified(Levels.of_feature(layout.body, column, for_column(reading, name)), name, notes)
        remedy = "If it names the samples, leave it out with {@drop}."
        check_limit("LVQKIT_MAX_LEVELS", len(levels.names), f"The column {quoted(name)} has", remedy)
        wanted = levels.indicated
        check_shape(len(layout.body), len(features) + len(wanted))
        features.extend(indicators(levels.codes, wanted))
        categories[name] = levels
        schema.features.extend((name, levels.names[i]) for i in wanted)
        schema.levels[name] = levels.names
    if not features:
        reasons: dict[str, Any] = {f"reason_{i}": note for i, note in enumerate(notes)}
        text = " ".join(["No column is left to learn from.", *(f"{{{key}}}" for key in reasons)])
        raise InputError(Note("no_features", text, **reasons))
    measured = [name for name in used if name not in schema.levels]
    lows, highs = numbers.ends[:, [used[name] for name in measured]]
    X = np.array(features).T if schema.levels else _packed(numbers.values, list(used.values())).T
    places = {column: i for i, (column, _) in enumerate(schema.features)}
    for name, low, high in zip(measured, lows.tolist(), highs.tolist(), strict=True):
        if low < high:
            schema.ranges[name] = [low, high]
        if _is_yes_or_no(X[:, places[name]], low, high):
            schema.binary.append(name)
    notes += _conversions(numbers, used, schema)
    notes += _spellings_of_gaps(layout, X, places)
    return X, schema, categories


def _packed(values: Array, columns: list[int]) -> Array:
    """Move these columns of columns x rows together, in place, which saves a second copy of a large table."""
    start = min(columns)
    for place, column in enumerate(columns, start):
        if place != column:
            values[place] = values[column]
    return values[start : start + len(columns)]


def _is_yes_or_no(values: Array, low: float, high: float) -> bool:
    """Whether the only values are 0 and 1, or 1 and 2."""
    return (low, high) in ((0, 1), (1, 2)) and not (values % 1 > 0).any()


def _spellings_of_gaps(layout: Layout, X: Array, places: dict[str, int]) -> Iterator[Message]:
    """Name the words that were read as missing, in the top rows of the columns that have most."""
    top = np.isnan(X[:_TOP])
    counts = top.sum(axis=0)
    gappy = sorted((name for name, i in places.items() if counts[i]), key=lambda name: -counts[places[name]])[:50]
    rows, which = np.nonzero(top[:, [places[name] for name in gappy]])
    if not gappy:
        return
    cells = layout.body.at(rows, np.array([layout.columns[name] for name in gappy])[which]).unique()
    if words := sorted(set(cells) - {""}):
        yield Guess("missing", "Counted as missing: {words}.", answers=[Option("not_missing")], words=listed(words))


def _conversions(numbers: Numbers, used: dict[str, int], schema: Schema) -> Iterator[Message]:
    """Say how cells became numbers: decimal commas, units, detection limits, tick boxes and categories."""
    measured = {name: i for name, i in used.items() if name not in schema.levels}
    if commas := [name for name, i in measured.items() if numbers.has_commas[i]]:
        yield Guess(
            "decimal", "Commas in numbers were read as decimal marks.", answers=[Option("decimal")], columns=commas
        )
    if schema.units:
        names = listed(f"{column} ({unit})" for column, unit in schema.units.items())
        yield Note("units", "Read as numbers, without their units: {names}.", columns=schema.units, names=names)
    if limited := [name for name, i in measured.items() if len(numbers.limits_at) and len(numbers.limit_rows(i))]:
        text = "Read <x as {value} and >x or *x as x, in {names} ({@detection_limits})."
        value = "half of x" if schema.detection_limits == "half" else "x"
        yield Note("detection_limits", text, columns=limited, value=value, names=listed(limited, 12))
    if ticked := [name for name, levels in schema.levels.items() if "" in levels]:
        text = "Read as tick boxes, in which a blank means no: {names} ({@missing=})."
        yield Note("tick_boxes", text, columns=ticked, names=listed(ticked, 12))
    if categories := [name for name, levels in schema.levels.items() if "" not in levels]:
        text = "Read as categories, with an indicator for each level: {names}."
        yield Guess("categorical", text, answers=[Option("drop")], columns=categories, names=listed(categories, 12))
