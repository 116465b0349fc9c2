"""The tables of a report. Each is also saved, to be pasted into a paper."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, exclusions
from lvqkit.evaluation.bootstrap import FIGURES
from lvqkit.evaluation.curves import YOUDEN
from lvqkit.evaluation.performance import HeldOut, Truth
from lvqkit.evaluation.scores import Score, predictive_values
from lvqkit.evaluation.subgroups import Subgroups
from lvqkit.report.numbers import number, percent, score_in, with_interval
from lvqkit.tables.cells.kinds import words
from lvqkit.tables.table import Table

_OF_A_PERSON = re.compile(r"age( .*)?|(sex|gender)( .*)?|male|female|bmi|smok\w+")
_SMALL_TABLE, _MOST_LEVELS = 12, 20  # columns, which are then all described; and levels of one


@dataclass(frozen=True)
class PaperTable:
    name: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    marked: list[int] = field(default_factory=list)  # rows that stand out


def comparison_table(
    title: str, caption: str, truth: Truth, models: Mapping[str, Mapping[str, Score | None]]
) -> PaperTable:
    """The first row stands out."""
    rows = [*([label, *_cells(figures)] for label, figures in models.items()), ["Guessing", "0.50", "", ""]]
    return PaperTable("comparison", title, caption, ["Model", *_headings(truth)], rows, [0])


def _headings(truth: Truth) -> list[str]:
    if truth.about is None:
        return ["AUC", "Mean sensitivity", "Mean specificity"]
    return ["AUC", "Sensitivity" + f" for “{truth.labels[truth.about]}”" * (truth.positive is None), "Specificity"]


def stored_figures(facts: dict[str, Any]) -> dict[str, Score | None]:
    return {name: score_in(facts, name) for name in FIGURES}


def _cells(figures: Mapping[str, Score | None]) -> list[str]:
    return [with_interval(figures[name], name) for name in FIGURES]


def class_table(held_out: HeldOut) -> Iterator[PaperTable]:
    truth = held_out.truth
    if len(truth.labels) > 2:
        sizes = truth.sizes.items()
        rows = [[label, f"{n:,}", *_cells(own)] for (label, n), own in zip(sizes, held_out.by_class, strict=True)]
        caption = "Each class is set against all the others."
        yield PaperTable(
            "classes", "By class", caption, ["Class", "Samples", "AUC", "Sensitivity", "Specificity"], rows
        )


def centre_table(held_out: HeldOut) -> PaperTable:
    rows = []
    for name, own in held_out.by_centre.items():
        calibration = own.calibration_figures()
        lines = (calibration[f"calibration_{part}"] for part in ("intercept", "slope"))
        rows.append(
            [name, f"{len(own.truth.y):,}", *_cells(own.headline), *("" if x is None else f"{x:z.2f}" for x in lines)]
        )
    caption = "Where the probabilities mean what they say, the calibration intercept is 0 and the slope is 1."
    return PaperTable(
        "centres", "By centre", caption, ["Centre", "Samples", *_headings(held_out.truth), "Intercept", "Slope"], rows
    )


def subgroup_table(subgroups: Subgroups, truth: Truth) -> Iterator[PaperTable]:
    rows = [
        [
            level if re.search("[<>=]", name) else f"{name}: {level}",
            f"{sum(own.classes.values()):,}",
            *_cells(own.figures),
        ]
        for name, levels in subgroups.items()
        for level, own in levels.items()
    ]
    if rows:
        caption = (
            "A level that only one class has, such as a stage, gets its AUC against all samples of the other class."
        )
        yield PaperTable("subgroups", "By subgroup", caption, ["Subgroup", "Samples", *_headings(truth)], rows)


def cutoff_table(held_out: HeldOut, in_use: float | None) -> Iterator[PaperTable]:
    if held_out.roc is None:
        return
    truth = held_out.truth
    assert truth.about is not None
    _, sensitivity, specificity = held_out.draws.by_class[truth.about]
    draws = predictive_values(sensitivity, specificity, truth.stated_prevalence)
    own = held_out.by_class[truth.about] | {name: truth.bootstrap.interval(one) for name, one in draws.items()}
    entries = [(0.5 if in_use is None else in_use, "in use", own)]
    entries += [(one.probability, ", ".join(one.aims), one.figures) for one in held_out.roc.cutoffs]
    names = ("sensitivity", "specificity", "ppv", "npv")
    rows = [[aim, percent(at), *(with_interval(figures[name], name) for name in names)] for at, aim, figures in entries]
    caption = (
        f"A sample is called {truth.labels[truth.about]} from this probability on. PPV and NPV, the predictive "
        "values, are the shares of positive and of negative calls that are right, at a prevalence of "
        f"{percent(truth.stated_prevalence)}{'' if truth.prevalence else ', as in these samples'}. Youden's point has "
        "the greatest sum of sensitivity and specificity. All cut-offs but the one in use were picked on these same "
        "samples, so their figures are a little too good."
    )
    marked = [i for i, (_, aim, _) in enumerate(entries) if not i or YOUDEN in aim]
    header = ["Cut-off", "Probability", "Sensitivity", "Specificity", "PPV", "NPV"]
    yield PaperTable("cutoffs", "Cut-offs", caption, header, rows, marked)


def flow_table(notes: list[Message], truth: Truth) -> PaperTable:
    lost = exclusions(notes)
    rows = [["In the table", len(truth.y) + sum(one.count for one in lost)]]
    rows += [[f"Left out {one.reason}", one.count] for one in lost]
    rows += [["Analysed", len(truth.y)], *([f"  {label}", n] for label, n in truth.sizes.items())]
    cells = [[str(step), f"{count:,}"] for step, count in rows]
    return PaperTable("flow", "Flow of samples", "", ["Step", "Samples"], cells, [len(lost) + 1])


def participant_table(table: Table, truth: Truth) -> PaperTable:
    members = [truth.y == c for c in range(len(truth.labels))]
    rows = [["Samples", *(f"{own.sum():,}" for own in members)]]
    if table.groups is not None:
        rows.append(["Subjects", *(f"{len(np.unique(table.groups[own])):,}" for own in members)])
    for name, values in _described(table).items():
        rows += _description(name, values, members)
    gaps = np.isnan(table.X)
    rows.append(["Samples with a gap", *(_count(gaps[own].any(axis=1)) for own in members)])
    if gaps.any():
        rows.append(["Missing values", *(_count(gaps[own].ravel()) for own in members)])
    caption = "Measurements are given as the median and the quartiles, and the rest as counts."
    return PaperTable("participants", "Participants", caption, ["", *map(str, truth.labels)], rows)


def _described(table: Table) -> dict[str, Array]:
    """The columns about the people, as numbers or as texts."""
    schema, X = table.input_schema, table.inputs
    places: dict[str, list[int]] = {}
    for i, (column, _) in enumerate(schema.features):
        if X.shape[1] <= _SMALL_TABLE or column in schema.roles or _OF_A_PERSON.fullmatch(words(column)):
            places.setdefault(column, []).append(i)
    found = {}
    for column, own in places.items():
        found[schema.names.get(column, column)] = values = X[:, own[0]]
        if levels := schema.levels.get(column):
            codes = np.nan_to_num(values).astype(int) if len(own) == 1 < len(levels) else X[:, own].argmax(axis=1)
            texts = np.array([level or "(blank)" for level in levels])[codes]
            found[schema.names.get(column, column)] = np.where(np.isnan(values), "", texts)
    if table.centres is not None:
        found[str(schema.centre)] = table.centres
    return found | {name: cells for name, cells in table.subgroups.items() if name not in found}


def _description(name: str, values: Array, members: list[Array]) -> Iterator[list[str]]:
    is_missing = np.isnan(values) if values.dtype.kind == "f" else values == ""
    levels, parts = np.unique(values[~is_missing]), [values[own & ~is_missing] for own in members]
    if values.dtype.kind == "f" and len(levels) > 2:
        yield [name, *map(_quartiles, parts)]
    else:
        for level in levels[:_MOST_LEVELS].tolist():
            shown = number(level) if isinstance(level, float) else level
            yield [
                shown if re.search("[<>=]", name) else f"{name}: {shown}",
                *(_count(part == level) for part in parts),
            ]
    if is_missing.any():
        yield [f"{name}: missing", *(_count(is_missing[own]) for own in members)]


def _quartiles(values: Array) -> str:
    return "{} ({} to {})".format(*map(number, np.quantile(values, [0.5, 0.25, 0.75]))) if len(values) else ""


def _count(mask: Array) -> str:
    return f"{mask.sum():,} ({mask.mean():.0%})" if len(mask) else ""
