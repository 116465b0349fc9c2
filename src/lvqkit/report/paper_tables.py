"""The tables that every kind of outcome has. Each is also saved, to be pasted into a paper."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, exclusions
from lvqkit.evaluation.held_out import HeldOut, Truth
from lvqkit.evaluation.measure import Estimates, Measure
from lvqkit.report.numbers import in_brief, interval, number, rounded
from lvqkit.study.result import Result
from lvqkit.tables.cells.kinds import words
from lvqkit.tables.schema import Schema

_OF_A_PERSON = re.compile(r"age( .*)?|(sex|gender)( .*)?|male|female|bmi|smok\w+")
_CLINICAL_TABLE = 40  # columns, which are then all described
_FEW_CODES = 4  # whole numbers, which are counted as a category's levels are
_MOST_MARKERS = 30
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


def participant_table(schema: Schema, X: Array, markers: Array, others: dict[str, Array], truth: Truth) -> PaperTable:
    """The first table of a paper: each variable in all and in each stratum, and its gaps.

    X has the schema's columns, among which are the model's `markers`. `others` are further variables, by name.
    """
    outcome = truth.outcome
    members = [np.ones(len(X), dtype=bool), *(outcome.strata == stratum for stratum in range(outcome.n_strata))]
    rows = [["Samples", *(f"{is_member.sum():,}" for is_member in members), ""]]
    if truth.groups is not None:
        rows.append(["Subjects", *(f"{len(np.unique(truth.groups[is_member])):,}" for is_member in members), ""])
    variables = _variables(schema, X, markers)
    for name, values in (variables | {name: cells for name, cells in others.items() if name not in variables}).items():
        rows += _description(name, values, members)
    header = ["", "All", *outcome.sizes, "Missing"]
    has_gap = np.zeros(len(X), dtype=bool)
    for values in variables.values():
        has_gap |= np.isnan(values) if values.dtype.kind == "f" else values == ""
    if has_gap.any():
        rows.append(["Any of these missing", *(counted_share(has_gap[is_member]) for is_member in members), ""])
    else:
        header.pop()
        rows = [row[:-1] for row in rows]
    caption = "Values are medians (quartiles) or counts (shares)."
    return PaperTable("participants", "Participants", caption, header, rows)


def _variables(schema: Schema, X: Array, markers: Array) -> dict[str, Array]:
    """The columns that describe the participants, by name: as numbers or, for a category, as texts.

    They are all columns of a clinical table. Beside an assay, they are the clinical columns, the covariates, any named
    as age or sex, and the model's first markers.
    """
    is_clinical_table = len({column for column, _ in schema.features}) <= _CLINICAL_TABLE
    shown = {schema.features[i][0] for i in markers[:_MOST_MARKERS]}
    places: dict[str, list[int]] = {}
    for i, (column, _) in enumerate(schema.features):
        if is_clinical_table or column in shown or column in schema.roles or _OF_A_PERSON.fullmatch(words(column)):
            places.setdefault(column, []).append(i)
    found = {}
    for column, indices in places.items():
        values = X[:, indices[0]]
        if column in schema.levels:
            indicated = [schema.features[i][1] for i in indices]
            rest = [level for level in schema.levels[column] if level not in indicated]
            names = [level or "(blank)" for level in (*indicated, *(rest if len(rest) == 1 else ["other"]))]
            texts = np.array(names)[np.c_[X[:, indices], np.full(len(X), 0.5)].argmax(axis=1)]
            values = np.where(np.isnan(values), "", texts)
        found[schema.names.get(column, column)] = values
    return found


def _description(name: str, values: Array, members: list[Array]) -> Iterator[list[str]]:
    """A variable's rows in the table of participants, with a cell for each mask in `members` and one for its gaps.

    A measurement gets its quartiles, a yes/no column the count of its second value, and a category one for each level.
    """
    is_number = values.dtype.kind == "f"
    is_missing = np.isnan(values) if is_number else values == ""
    levels = np.unique(values[~is_missing]).tolist()
    parts = [values[is_member & ~is_missing] for is_member in members]
    n_missing = f"{is_missing.sum():,}"
    if is_number and (len(levels) > _FEW_CODES or (len(levels) > 2 and any(level % 1 for level in levels))):
        yield [name, *map(_quartiles, parts), n_missing]
    elif len(levels) == 2:
        label = name if levels == [0, 1] else _level_name(name, number(levels[1]) if is_number else levels[1])
        yield [label, *(counted_share(part == levels[1]) for part in parts), n_missing]
    else:
        yield [name, *([""] * len(members)), n_missing]
        for level in levels[:_MOST_LEVELS]:
            yield [f"  {number(level) if is_number else level}", *(counted_share(part == level) for part in parts), ""]


def _level_name(column: str, level: str) -> str:
    """A level as "column: level". That of a condition, such as age>=60, already names its column."""
    return level if re.search("[<>=]", column) else f"{column}: {level}"


def _quartiles(values: Array) -> str:
    """Some values as "median (first quartile to third quartile)"; empty if there are none."""
    if not len(values):
        return ""
    median, first, third = np.quantile(values, [0.5, 0.25, 0.75])
    return f"{number(median)} ({interval(first, third, number, '–' if first >= 0 else ' to ')})"


def counted_share(mask: Array) -> str:
    """The number of true entries of a mask with their share, as "12 (30%)"; empty for an empty mask."""
    return f"{mask.sum():,} ({mask.mean():.0%})" if len(mask) else ""
