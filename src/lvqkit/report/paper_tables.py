"""The tables that every kind of outcome has. Each is also saved, to be pasted into a paper."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, exclusions
from lvqkit.evaluation.held_out import Estimates, HeldOut, Measure, Truth
from lvqkit.report.numbers import in_brief, interval, number, rounded
from lvqkit.study.result import Result
from lvqkit.tables.cells.kinds import words
from lvqkit.tables.table import Table

_OF_A_PERSON = re.compile(r"age( .*)?|(sex|gender)( .*)?|male|female|bmi|smok\w+")
_SMALL_TABLE = 12  # columns, which are then all described
_MOST_LEVELS = 20  # of one column


@dataclass(frozen=True)
class PaperTable:
    """A table of texts, with the name of its file."""

    name: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    marked: list[int] = field(default_factory=list)  # rows that stand out


def measure_headings(held_out: HeldOut) -> list[str]:
    """The headings of a table's columns of measures."""
    return [measure.title for measure in held_out.tabled_measures]


def measure_cells(estimates: Estimates, measures: tuple[Measure, ...]) -> list[str]:
    """A cell for each measure, with its estimate and interval; empty for one that is lacking."""
    return [in_brief(estimates.get(measure.name), measure) for measure in measures]


def comparison_table(title: str, caption: str, held_out: HeldOut, models: Mapping[str, Estimates]) -> PaperTable:
    """A table of the measures of several models, of which the first stands out, and of guessing."""
    measures = held_out.measures
    rows = [[label, *measure_cells(estimates, measures)] for label, estimates in models.items()]
    rows.append(["Guessing", *("" if one.chance is None else rounded(one.chance, one) for one in measures)])
    return PaperTable("comparison", title, caption, ["Model", *measure_headings(held_out)], rows, [0])


def subgroup_table(result: Result, caption: str) -> Iterator[PaperTable]:
    """A table of the measures within each level of each subgroup, if there are any."""
    held_out = result.held_out
    rows = [
        [_level_name(name, level), f"{subgroup.n_rows:,}", *measure_cells(subgroup.estimates, held_out.measures)]
        for name, levels in result.subgroups.items()
        for level, subgroup in levels.items()
    ]
    if rows:
        yield PaperTable(
            "subgroups", "By subgroup", caption, ["Subgroup", "Samples", *measure_headings(held_out)], rows
        )


def flow_table(notes: list[Message], truth: Truth) -> PaperTable:
    """A table of how many samples there were, how many were left out for each reason, and how many were analysed."""
    lost = exclusions(notes)
    steps = [("In the table", len(truth) + sum(one.count for one in lost))]
    steps += [(f"Left out {one.reason}", one.count) for one in lost]
    steps.append(("Analysed", len(truth)))
    steps += [(f"  {name}", count) for name, count in truth.outcome.sizes.items()]
    rows = [[step, f"{count:,}"] for step, count in steps]
    return PaperTable("flow", "Flow of samples", "", ["Step", "Samples"], rows, [len(lost) + 1])


def participant_table(table: Table, truth: Truth) -> PaperTable:
    """A table that describes the participants in each stratum: their numbers, their own columns, and the gaps."""
    outcome = truth.outcome
    members = [outcome.strata == stratum for stratum in range(outcome.n_strata)]
    rows = [["Samples", *(f"{is_member.sum():,}" for is_member in members)]]
    if table.groups is not None:
        rows.append(["Subjects", *(f"{len(np.unique(table.groups[is_member])):,}" for is_member in members)])
    for name, values in _columns_about_people(table).items():
        rows += _description(name, values, members)
    gaps = np.isnan(table.X)
    rows.append(["Samples with a gap", *(_count(gaps[is_member].any(axis=1)) for is_member in members)])
    if gaps.any():
        rows.append(["Missing values", *(_count(gaps[is_member].ravel()) for is_member in members)])
    caption = "Measurements are given as the median and the quartiles, and the rest as counts."
    return PaperTable("participants", "Participants", caption, ["", *outcome.sizes], rows)


def _columns_about_people(table: Table) -> dict[str, Array]:
    """The columns that describe the participants, by name: as numbers or, for a category, as texts.

    They are the clinical columns, covariates, centres and subgroups, any named as age or sex, and all of a small table.
    """
    schema = table.input_schema
    X = table.inputs
    places: dict[str, list[int]] = {}
    for i, (column, _) in enumerate(schema.features):
        if X.shape[1] <= _SMALL_TABLE or column in schema.roles or _OF_A_PERSON.fullmatch(words(column)):
            places.setdefault(column, []).append(i)
    found = {}
    for column, indices in places.items():
        values = X[:, indices[0]]
        if levels := schema.levels.get(column):
            has_one_indicator = len(indices) == 1 < len(levels)
            codes = np.nan_to_num(values).astype(int) if has_one_indicator else X[:, indices].argmax(axis=1)
            texts = np.array([level or "(blank)" for level in levels])[codes]
            values = np.where(np.isnan(values), "", texts)
        found[schema.names.get(column, column)] = values
    if table.centres is not None:
        found[str(schema.centre)] = table.centres
    return found | {name: cells for name, cells in table.subgroups.items() if name not in found}


def _description(name: str, values: Array, members: list[Array]) -> Iterator[list[str]]:
    """A column's rows in the table of participants, with a cell for each mask in `members`.

    A measurement gets its quartiles, any other column a count of each level, and gaps a count of their own.
    """
    is_number = values.dtype.kind == "f"
    is_missing = np.isnan(values) if is_number else values == ""
    levels = np.unique(values[~is_missing])
    parts = [values[is_member & ~is_missing] for is_member in members]
    if is_number and len(levels) > 2:
        yield [name, *map(_quartiles, parts)]
    else:
        for level in levels[:_MOST_LEVELS].tolist():
            yield [_level_name(name, number(level) if is_number else level), *(_count(part == level) for part in parts)]
    if is_missing.any():
        yield [f"{name}: missing", *(_count(is_missing[is_member]) for is_member in members)]


def _level_name(column: str, level: str) -> str:
    """A level as "column: level". That of a condition, such as age>=60, already names its column."""
    return level if re.search("[<>=]", column) else f"{column}: {level}"


def _quartiles(values: Array) -> str:
    """Some values as "median (first quartile to third quartile)"; empty if there are none."""
    if not len(values):
        return ""
    median, first, third = np.quantile(values, [0.5, 0.25, 0.75])
    return f"{number(median)} ({interval(first, third, number)})"


def _count(mask: Array) -> str:
    """The number of true entries of a mask with their share, as "12 (30%)"; empty for an empty mask."""
    return f"{mask.sum():,} ({mask.mean():.0%})" if len(mask) else ""
