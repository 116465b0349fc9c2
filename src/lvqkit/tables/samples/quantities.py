"""A target that has an order: how an amount is recognised and read, and how levels are put in order."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.halves import HALVES, median_split
from lvqkit._base.notes import Guess, Message, Note, Option, Question, listed, quoted
from lvqkit._base.ordering import natural_order
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import Numbers
from lvqkit.tables.cells.spellings import for_column, missing_spellings
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.levels import Levels, index_among
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import TableOptions

_AN_AMOUNT = re.compile(r"[<>≤≥]? ?(?P<number>[-+−]?\d*[.,]?\d+([eE][-+]?\d+)?)[\d.,]* ?(%|[^\W\d_][^\d]{0,7})?")
_NAMES_A_CLASS = re.compile(r"(?i)class|label|type|categor|cluster|group|code|digit|letter|species")
_FEW = 10  # different values, and rows for each
_OF_CLASSES = ("positive", "classes", "merge", "sensitivity", "specificity", "prevalence")


def continuous_guess(layout: Layout, target: str, options: TableOptions) -> Iterator[Message]:
    """Guess that a target of many different numbers is an amount, unless the options or its name speak of classes."""
    is_open = (
        options.outcome is None and options.outcome_kind == "classes" and options.target not in options.categorical
    )
    if not is_open or any(getattr(options, name, None) for name in _OF_CLASSES):
        return
    levels = Levels.of(layout.body, layout.columns[target], for_column(options, target))
    values = _rough_values(levels.names)
    values = values[~np.isnan(values)]
    are_whole = not (values % 1).any()
    most = kinds.MOST_LEVELS if are_whole and len(layout.body) >= _FEW * len(values) else _FEW
    if len(values) <= max(most, 0.8 * len(levels.names)) or (are_whole and _NAMES_A_CLASS.search(target)):
        return
    text = "{name} has {count:,} different numbers, so it is predicted as an amount."
    answers = [Option("outcome", "ordered"), Option("outcome", "classes")]
    yield Guess("outcome", text, answers=answers, value="continuous", name=quoted(target), count=len(values))


def rough_halves(layout: Layout, target: str, options: TableOptions) -> Levels:
    """Whether each amount is in the lower or the upper half, before the file's decimal mark is known. A gap gets −1."""
    reading = for_column(options, target)
    levels = Levels.of(layout.body, layout.columns[target], reading)
    gaps = set(missing_spellings(reading, among_numbers=True))
    is_gap = np.array([*(name.lower() in gaps for name in levels.names), True])[levels.codes]
    if is_gap.all():
        return Levels([], np.full(len(is_gap), -1))
    values = np.nan_to_num(_rough_values(levels.names))[levels.codes]
    return Levels(list(HALVES), np.where(is_gap, -1, values > median_split(values[~is_gap])))


def _rough_values(texts: Sequence[str]) -> Array:
    """The number with which each text starts, whatever its decimal mark; NaN for a text that is no amount."""
    matches = (_AN_AMOUNT.fullmatch(text) for text in texts)
    return np.array([float(one["number"].replace(",", ".").replace("−", "-")) if one else np.nan for one in matches])


def read_amounts(layout: Layout, numbers: Numbers, target: str) -> Array:
    """Each row's amount. A text, a date and an identifier are refused."""
    column = layout.columns[target]
    amounts = numbers.values[column].copy()
    remedy = "Choose another {@target}, or another kind of {@outcome}."
    answers = [Option("target"), Option("outcome")]
    if np.isnan(amounts).mean() > 0.5 and column not in numbers.doubts:
        text = "{name} does not hold numbers, so it is no amount."
        raise InputError(Note("not_amounts", text, remedy, answers=answers, name=quoted(target)))
    numbers.check(layout.body, column, target)
    check_complete(np.isnan(amounts), layout, target, "continuous outcome")
    kind = kinds.kind_of_numbers(target, amounts, target == next(iter(layout.columns)), layout.has_header)
    if kind in (*kinds.IDENTIFYING, kinds.DATE):
        text = "{name} looks like {what}, and not like an amount that could be predicted."
        what = "a date" if kind == kinds.DATE else "an identifier"
        raise InputError(
            Note("not_amounts", text, "Check {@target}.", answers=answers[:1], name=quoted(target), what=what)
        )
    return amounts


def halves_of(amounts: Array) -> Array:
    """For each amount, the label of its half."""
    return np.array(HALVES)[(amounts > median_split(amounts)).astype(int)]


def level_order(y: Array, target: str, order: Sequence[str]) -> list[str]:
    """The target's levels from the lowest to the highest: as they were given, or else by their numbers.

    A given level that no row has is left out.
    """
    levels = np.unique(y).astype(str).tolist()
    facts: dict[str, Any] = {"name": quoted(target), "levels": listed(levels, 30)}
    if len(levels) > kinds.MOST_LEVELS:
        text = "{name} has {count:,} different values, too many for levels."
        remedy = "If it is an amount, {pass} {@outcome}; if not, check {@target}."
        answers = [Option("outcome", "continuous")]
        raise InputError(Note("many_classes", text, remedy, answers=answers, count=len(levels), **facts))
    if not order:
        if (natural := natural_order(levels)) is None:
            text = "In which order are the levels of {name}? They are {levels}."
            remedy = "Give each as {@order}, from the lowest to the highest."
            raise InputError(Question("order", text, remedy, answers=[Option("order")], **facts))
        return natural
    if len(order) == 1 and index_among(order[0], levels) < 0:
        order = re.split(r"\s*[,;<]\s*", order[0])
    ordered = [levels[index] for given in order if (index := index_among(given, levels)) >= 0]
    for problem, names in (
        ("repeats", [level for level in levels if ordered.count(level) > 1]),
        ("omits", [level for level in levels if level not in ordered]),
    ):
        if names:
            text = "{@order} {problem} {names}. The levels of {name} are {levels}."
            remedy = "Name each once, from the lowest to the highest; {@classes} leaves a level out."
            raise InputError(Note("bad_order", text, remedy, problem=problem, names=listed(names), **facts))
    return ordered


def level_places(y: Array, order: list[str]) -> Array:
    """For each row, the place of its level in the order."""
    levels, codes = np.unique(y, return_inverse=True)
    return np.array([order.index(level) for level in levels.astype(str).tolist()])[codes]
