"""Columns from which the label can be read off, alone or together."""

import re
from collections.abc import Iterator
from itertools import combinations
from math import comb, lgamma, log

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, Option, Question, listed
from lvqkit.tables.cells.kinds import MOST_LEVELS, RECENT_DAYS, words
from lvqkit.tables.cells.spellings import label_form

MOST_CLASSES = 50
_CELLS = 500_000  # that the search looks at
_SLIPS = 0.02  # the share of rows that may break a rule
_PAIRED, _PAIRED_ROWS = 24, 2000  # the columns that are tried in pairs, and on how many rows
_FEW_VALUES = 5  # whole numbers that are codes, where more are a measurement
_FEW_COLUMNS = 100
_OF_A_MODEL = re.compile(r"predict|\bpred\b|\bprob(a|ability)?\b|posterior|classifi|\bmodel\b|\bcall\b|algorithm")
_GENERIC = {"0", "1", "2", "yes", "no", "y", "n", "true", "false", "positive", "negative", "low", "high", "a", "b"}
_OF_LUNGS = re.compile(r"%|percent|pct|fev|fvc|dlco|tlc|pef|vo2")  # "FEV1 % predicted" is a measurement
_ANSWERS = (
    "If it follows from the class or would not be known for a new sample, pass {drop}; if it is a marker, {keep}."
)


def leaks(columns: dict[str, Array], y: Array, levels: dict[str, list[str]], of_assay: set[str]) -> Iterator[Note]:
    """A question for each column that may be bookkeeping or a consequence. A measurement that tells all is a finding.

    `levels` are those of the categories, and `of_assay` the columns that a layout shows to be measurements.
    """
    names = list(columns)
    rows = np.unique(np.linspace(0, len(y) - 1, max(300, _CELLS // len(names))).astype(int))
    labels, y = np.unique(y[rows], return_inverse=True)
    if not 2 <= len(labels) <= MOST_CLASSES:
        return
    values = np.array([column[rows] for column in columns.values()])
    n_levels = 1 + (np.diff(np.sort(values, axis=1), axis=1) > 0).sum(axis=1)
    few = n_levels <= min(MOST_LEVELS, len(y) // 3)
    told = _told_alone(values, np.where(few, n_levels, 1), few, y)
    whole = told.sum(axis=1) == len(labels)
    label_forms = {label_form(str(label)) for label in labels.tolist()}
    asked = set()
    is_named = np.array([name in levels or bool(_OF_A_MODEL.search(name.lower().replace("_", " "))) for name in names])
    could_be_days = (np.fmin.reduce(values, axis=1) >= RECENT_DAYS[0]) & (
        np.fmax.reduce(values, axis=1) <= RECENT_DAYS[1]
    )
    for i in np.flatnonzero(whole | _rise(values) | is_named | could_be_days).tolist():
        name = names[i]
        doubt = (
            None
            if name in of_assay
            else _doubt(name, values[i], y, whole[i], levels.get(name), label_forms, len(names) <= _FEW_COLUMNS)
        )
        if doubt is not None:
            asked.add(i)
            yield _question(doubt, [name])
    if found := [i for i in np.flatnonzero(told.any(axis=1)).tolist() if i not in asked]:
        classes = labels[told[~whole].any(axis=0)].tolist()
        what = ["the classes"] * bool(whole[found].any()) + [f"the class {listed(classes)}"] * bool(classes)
        yield _warning("{shown} alone can tell {what} without error.", [names[i] for i in found], " or ".join(what))
    others = np.flatnonzero(few & (n_levels > 1) & ~whole)
    joint, is_whole = _told_together(values[others], y, len(names)) if len(others) else ([], False)
    together = [names[i] for i in others[joint]]
    if together and is_whole and all(name in levels for name in together):
        yield _question("Together, {shown} give the label away.", together)
    elif not {*others[joint].tolist()} <= {*found, *asked}:
        text = "Together, {shown} can tell {what}." if is_whole else "Each class has one value of {shown}."
        yield _warning(text, together, "the classes without error")


def _doubt(
    name: str,
    values: Array,
    y: Array,
    tells_all: bool,
    levels: list[str] | None,
    label_forms: set[str],
    is_of_few: bool,
) -> str | None:
    """Why a column is no plain marker, as the text of a note."""
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    are_whole = not (distinct % 1).any()
    if tells_all and (levels is not None or (are_whole and len(distinct) <= _FEW_VALUES)):
        return "{shown} gives the label away."
    if tells_all and known.mean() > 0.8 and are_whole and not _are_ranges_apart(values, y):
        return "{shown} gives the label away."
    if tells_all and known.mean() <= 0.8 and is_of_few:  # among many, it may be a protein that one class lacks
        return "Whether {shown} is empty gives the label away."
    if not _follows(values[known], y[known]):
        return None
    are_counted = are_whole and len(distinct) > 0.95 * known.sum() and (_rise(values[None])[0] or _are_dense(values, y))
    if are_counted or (
        are_whole and RECENT_DAYS[0] <= distinct[0] <= distinct[-1] <= distinct[0] + 4000 <= RECENT_DAYS[1]
    ):
        return "{shown} looks like a counter or a date, and follows the class."
    has_class_names = levels is not None and {*map(label_form, levels)} == label_forms and not label_forms & _GENERIC
    is_output = levels is not None or len(distinct) <= len(label_forms) or 0 <= distinct[0] <= distinct[-1] <= 100
    if has_class_names or (is_output and _OF_A_MODEL.search(words(name)) and not _OF_LUNGS.search(name.lower())):
        return "{shown} looks like an earlier call or score of the class."
    return None


def _rise(values: Array) -> Array:
    """For each column, whether it rises or falls from row to row."""
    steps = np.diff(values, axis=1)
    return (np.maximum((steps > 0).mean(axis=1), (steps < 0).mean(axis=1)) >= 0.95) & (values.shape[1] >= 20)


def _are_dense(values: Array, y: Array) -> bool:
    """Such as 1001 to 1050 in one class and 2001 to 2050 in the other."""
    spans = (np.ptp(own[~np.isnan(own)]) + 1 for own in (values[y == c] for c in np.unique(y[~np.isnan(values)])))
    return bool(sum(spans) <= 1.5 * len(y))


def _are_ranges_apart(values: Array, y: Array) -> bool:
    low, high = (np.sort([end.reduce(values[y == c]) for c in range(y.max() + 1)]) for end in (np.fmin, np.fmax))
    return bool((low[1:] > high[:-1]).all())


def _follows(values: Array, y: Array) -> bool:
    """Whether the class explains a fair share of its ranks' variance, and more than chance would."""
    if len(y) < 20 or not np.ptp(values):
        return False
    ranks = np.unique(values, return_inverse=True)[1] * 1.0
    ranks -= ranks.mean()
    share = (np.bincount(y, ranks) ** 2 / np.maximum(np.bincount(y), 1)).sum() / (ranks @ ranks)
    return bool(share > max(0.2, (y.max() + 12) / len(y)))


def _question(text: str, names: list[str]) -> Question:
    drop, keep = (Option(option, names[0], is_users=True) for option in ("drop", "keep"))
    return Question("giveaway", text, _ANSWERS, columns=names, shown=listed(names), drop=drop, keep=keep)


def _warning(text: str, names: list[str], what: str) -> Note:
    remedy = "That is a finding if it was measured without knowing the class; if not, pass {@drop=name}."
    return Note(
        "separates", text, remedy, columns=names, warning=True, shown=listed(names, 12), name=names[0], what=what
    )


def _log_ways(*sizes: int | np.integer) -> float:
    """Of dealing rows into parts of these sizes."""
    return lgamma(sum(sizes) + 1) - sum(lgamma(size + 1) for size in sizes)


def _told_alone(values: Array, n_levels: Array, few: Array, y: Array) -> Array:
    """For each column and class: whether a few values, being empty, or ranges that do not meet tell the class."""
    sizes = np.bincount(y)
    member = (y[:, None] == np.arange(len(sizes))) * 1.0
    # Beyond what so many columns would hit by chance.
    surprise = np.array([_log_ways(n, len(y) - n) for n in sizes]) - log(100 * len(values) * len(sizes))
    told = _read_off(values, few, member) & (surprise > (n_levels[:, None] + 1) * log(2))
    low, high = (
        np.array([end.reduce(values[:, y == c], axis=1) for c in range(len(sizes))]) for end in (np.fmin, np.fmax)
    )
    apart = (np.sort(low, axis=0)[1:] > np.sort(high, axis=0)[:-1]).all(axis=0) & (np.isnan(values).mean(axis=1) < 0.2)
    told[apart & (surprise.max() > 0)] = True
    return told


def _read_off(values: Array, few: Array, member: Array) -> Array:
    """For each column and class, whether the levels where the class leads hold nearly all its rows and few others."""
    missing = np.isnan(values)
    # A column of many values counts as two levels: filled and empty.
    left = np.where(missing, np.inf, np.where(few[:, None], values, 0.0))
    found, claimed = np.zeros((2, len(values), member.shape[1]))
    active = np.flatnonzero(few | missing.any(axis=1))
    while len(active):
        level = left[active] == np.fmin.reduce(left[active], axis=1)[:, None]
        counts = level @ member
        leads = 2 * counts > counts.sum(axis=1, keepdims=True)
        found[active] += counts * leads
        claimed[active] += counts.sum(axis=1, keepdims=True) * leads
        left[active] = np.where(level, np.nan, left[active])
        active = active[~np.isnan(left[active]).all(axis=1)]
    errors = claimed + member.sum(axis=0) - 2 * found
    smaller_side = np.minimum(member.sum(axis=0), len(member) - member.sum(axis=0))
    return errors <= _SLIPS * smaller_side


def _told_together(values: Array, y: Array, n_columns: int) -> tuple[list[int], bool]:
    """The factors from which the label was joined, or else a pair that decides it; and whether they tell all of it."""
    rows = np.unique(np.linspace(0, len(y) - 1, _PAIRED_ROWS).astype(int))
    values, y = values[:, rows], y[rows]
    # How far the classes' means lie apart puts the likely columns first, however many there are.
    centred = np.nan_to_num(values - np.nansum(values, axis=1, keepdims=True) / len(y), nan=0.0)
    between = sum(centred[:, y == c].sum(axis=1) ** 2 / (y == c).sum() for c in np.unique(y))
    likely = np.sort(np.argsort(-between / ((centred**2).sum(axis=1) + 1e-300), kind="stable")[:_PAIRED]).tolist()
    codes = {i: _codes(values[i]) for i in likely}
    if factors := [i for i in likely if _decides([y], codes[i], n_columns)]:
        return factors, len(factors) > 1 and _decides([codes[i] for i in factors], y, 1)
    pairs = (pair for pair in combinations(likely, 2) if _decides([codes[i] for i in pair], y, comb(n_columns, 2)))
    return list(next(pairs, ())), True


def _codes(column: Array) -> Array:
    return np.where(np.isnan(column), -1, np.unique(column, return_inverse=True)[1])


def _decides(causes: list[Array], effect: Array, n_tried: int) -> bool:
    """Whether rows that agree in `causes` agree in `effect`, more than chance allows among `n_tried` such tests."""
    known = np.min([*causes, effect], axis=0) >= 0
    if known.mean() < 0.7:
        return False
    cells, effect = np.zeros(known.sum(), dtype=int), effect[known]
    for cause in causes:
        cells = np.unique(cells * (cause.max() + 1) + cause[known], return_inverse=True)[1]
    sizes = np.bincount(effect)
    counts = np.bincount(cells * len(sizes) + effect, minlength=(cells.max() + 1) * len(sizes)).reshape(-1, len(sizes))
    slips = len(effect) - counts.max(axis=1).sum()
    by_chance = len(counts) * log(max(2, len(sizes))) + _log_ways(slips, len(effect) - slips) + log(100 * n_tried)
    return bool(slips <= _SLIPS * (len(effect) - sizes.max()) and _log_ways(*sizes) > by_chance)
