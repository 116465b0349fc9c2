"""The search for columns from which the label can be read off, alone or together."""

from itertools import combinations
from math import comb, lgamma, log

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.tables.cells.kinds import MOST_LEVELS
from lvqkit.tables.checks.base import evenly_spaced

_CELLS = 500_000  # that the search looks at
_SLIPS = 0.02  # the share of rows that may break a rule
_PAIRED = 24  # columns that are tried in pairs
_PAIRED_ROWS = 2000  # on which they are tried


class LabelSearch:
    """Which classes each column tells without error, in up to some thousand rows."""

    def __init__(self, columns: list[Array], classes: Array) -> None:
        rows = evenly_spaced(len(classes), max(300, _CELLS // len(columns)))
        self.present, self.y = np.unique(classes[rows], return_inverse=True)
        self.values = np.array([column[rows] for column in columns])  # columns x rows
        self.n_levels = 1 + (np.diff(np.sort(self.values, axis=1), axis=1) > 0).sum(axis=1)
        self.has_few_levels = self.n_levels <= min(MOST_LEVELS, len(rows) // 3)
        self.tells: Array = np.zeros((len(columns), len(self.present)), dtype=bool)  # columns x classes
        if len(self.present) > 1:
            n_levels = np.where(self.has_few_levels, self.n_levels, 1)
            self.tells = _told_alone(self.values, n_levels, self.has_few_levels, self.y)
        self.tells_all: Array = self.tells.sum(axis=1) == len(self.present)


def _log_multinomial(*sizes: int | np.integer) -> float:
    """The log of the multinomial coefficient n! / Π n_i!: the ways to deal n rows into parts of these sizes."""
    return lgamma(sum(sizes) + 1) - sum(lgamma(size + 1) for size in sizes)


def _told_alone(values: Array, n_levels: Array, has_few_levels: Array, y: Array) -> Array:
    """For each column and class: whether a few values, being empty, or ranges that do not meet tell the class."""
    sizes = np.bincount(y)
    member = (y[:, None] == np.arange(len(sizes))).astype(float)
    # Beyond what so many columns would hit by chance.
    surprise = np.array([_log_multinomial(n, len(y) - n) for n in sizes]) - log(100 * len(values) * len(sizes))
    told = _read_off(values, has_few_levels, member) & (surprise > (n_levels[:, None] + 1) * log(2))
    low = np.array([np.fmin.reduce(values[:, y == c], axis=1) for c in range(len(sizes))])
    high = np.array([np.fmax.reduce(values[:, y == c], axis=1) for c in range(len(sizes))])
    are_ranges_apart = (np.sort(low, axis=0)[1:] > np.sort(high, axis=0)[:-1]).all(axis=0)
    is_mostly_filled = np.isnan(values).mean(axis=1) < 0.2
    told[are_ranges_apart & is_mostly_filled & (surprise.max() > 0)] = True
    return told


def _read_off(values: Array, has_few_levels: Array, member: Array) -> Array:
    """For each column and class, whether the levels where the class leads hold nearly all its rows and few others."""
    missing = np.isnan(values)
    # A column of many values counts as two levels: filled and empty.
    cells = np.where(has_few_levels[:, None], values, 0.0)
    remaining = np.where(missing, np.inf, cells)
    true_positives = np.zeros((len(values), member.shape[1]))
    called_positive = np.zeros_like(true_positives)
    active = np.flatnonzero(has_few_levels | missing.any(axis=1))
    while len(active):  # each pass takes the lowest remaining level of every column
        in_level = remaining[active] == np.fmin.reduce(remaining[active], axis=1)[:, None]
        counts = in_level @ member
        level_sizes = counts.sum(axis=1, keepdims=True)
        leads = 2 * counts > level_sizes
        true_positives[active] += np.where(leads, counts, 0.0)
        called_positive[active] += np.where(leads, level_sizes, 0.0)
        remaining[active] = np.where(in_level, np.nan, remaining[active])
        active = active[~np.isnan(remaining[active]).all(axis=1)]
    errors = called_positive + member.sum(axis=0) - 2 * true_positives
    smaller_side = np.minimum(member.sum(axis=0), len(member) - member.sum(axis=0))
    return errors <= _SLIPS * smaller_side


def told_together(values: Array, y: Array, n_columns: int) -> tuple[list[int], bool]:
    """The factors from which the label was joined, or else a pair that decides it; and whether they tell all of it."""
    rows = evenly_spaced(len(y), _PAIRED_ROWS)
    values = values[:, rows]
    y = y[rows]
    # How far the classes' means lie apart puts the likely columns first, however many there are.
    centred = np.nan_to_num(values - np.nansum(values, axis=1, keepdims=True) / len(y), nan=0.0)
    between = sum(centred[:, y == c].sum(axis=1) ** 2 / (y == c).sum() for c in np.unique(y))
    eta_squared = between / ((centred**2).sum(axis=1) + 1e-300)
    likely = np.sort(np.argsort(-eta_squared, kind="stable")[:_PAIRED]).tolist()
    codes = {i: _codes(values[i]) for i in likely}
    if factors := [i for i in likely if _decides([y], codes[i], n_columns)]:
        return factors, len(factors) > 1 and _decides([codes[i] for i in factors], y, 1)
    pairs = (pair for pair in combinations(likely, 2) if _decides([codes[i] for i in pair], y, comb(n_columns, 2)))
    return list(next(pairs, ())), True


def _codes(column: Array) -> Array:
    """Each value's index among the different values, or -1 for a gap."""
    return np.where(np.isnan(column), -1, np.unique(column, return_inverse=True)[1])


def _decides(causes: list[Array], effect: Array, n_tried: int) -> bool:
    """Whether rows that agree in `causes` agree in `effect`, more than chance allows among `n_tried` such tests."""
    known = np.min([*causes, effect], axis=0) >= 0
    if known.mean() < 0.7:
        return False
    effect = effect[known]
    cells = np.zeros(known.sum(), dtype=int)
    for cause in causes:
        cells = np.unique(cells * (cause.max() + 1) + cause[known], return_inverse=True)[1]
    sizes = np.bincount(effect)
    counts = np.bincount(cells * len(sizes) + effect, minlength=(cells.max() + 1) * len(sizes)).reshape(-1, len(sizes))
    slips = len(effect) - counts.max(axis=1).sum()
    by_chance = (
        len(counts) * log(max(2, len(sizes))) + _log_multinomial(slips, len(effect) - slips) + log(100 * n_tried)
    )
    return bool(slips <= _SLIPS * (len(effect) - sizes.max()) and _log_multinomial(*sizes) > by_chance)
