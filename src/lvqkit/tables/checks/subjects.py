"""Rows that belong together, as a table's names and numbers show: repeats, pairs and matched sets."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Question, quoted, sample_names
from lvqkit.tables.cells import kinds
from lvqkit.tables.checks.association import centred_ranks, cross_table
from lvqkit.tables.checks.base import Column, Samples, evenly_spaced, in_batches, with_whole_numbers
from lvqkit.tables.checks.labels import MOST_CLASSES
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.samples.subjects import (
    INDEPENDENT,
    OR_INDEPENDENT,
    are_pairs,
    are_subjects,
    counts_within_classes,
    stems_of,
)

_LOOKED_AT = 12  # columns of names
_COMPARED = 200  # measurements
_FEWEST_SETS = 8
_LARGEST_SET = 12  # rows
_NEARLY_ALL = 0.85  # of the sets
_REMEDY = "If so, {pass} {@groups}." + OR_INDEPENDENT


def repeated_names(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about the first identifier whose values or stems repeat as those of subjects do."""
    if not samples.may_hide_repeats:
        return
    columns = [column for column in columns if not column.is_feature or _has_rows_of_subjects(column)]
    for column in [column for column in columns if not kinds.named_as_bookkeeping(column.title)][:_LOOKED_AT]:
        levels = column.levels
        answers = [*column.answers("groups"), INDEPENDENT]
        if column.is_feature or are_subjects(levels, samples.classes):
            text = "Are rows that share a value of {name} from one subject? It has {count:,} values in {n_rows:,} rows."
            counts: dict[str, Any] = {"count": len(levels.names), "n_rows": len(levels.codes)}
            yield Question("subjects", text, _REMEDY, answers=answers, name=quoted(column.name), **counts)
            return
        stems = stems_of(levels, samples.classes)
        if stems is not None and _stems_are_subjects(stems, levels, samples):
            commonest = np.bincount(stems.codes[stems.codes >= 0]).argmax()
            names = dict.fromkeys(levels.names[code] for code in levels.codes[stems.codes == commonest])
            text = "Are rows such as {examples} in {name} from one subject?"
            examples = sample_names(list(names)[:2])
            yield Question("subjects", text, _REMEDY, answers=answers, name=quoted(column.name), examples=examples)
            return


def _has_rows_of_subjects(column: Column) -> bool:
    """Whether a category has many levels with the same few rows each, as people with their visits have."""
    if not column.is_text or column.options or kinds.may_name_centre(column.title):
        return False
    sizes = np.bincount(column.levels.codes[column.levels.codes >= 0])
    usual = np.median(sizes) if len(sizes) >= _FEWEST_SETS else 0
    return bool(1 < usual <= _LARGEST_SET and np.mean(sizes == usual) >= 0.75)


def _stems_are_subjects(stems: Levels, names: Levels, samples: Samples) -> bool:
    """Whether the stems of these names stand for subjects.

    Names such as case_1 and control_1 are usually counted apart, so there the rows must be alike too.
    """
    if are_subjects(stems, samples.classes):
        return True
    if are_pairs(stems, samples.classes) and not counts_within_classes(names):
        return True
    known = names.codes >= 0
    pairs = zip(names.codes[known].tolist(), stems.codes[known].tolist(), strict=True)
    endings = {names.names[name].replace(stems.names[stem], "") for name, stem in pairs}
    return len(endings) <= _LARGEST_SET and _are_alike(stems.codes, samples)


def _are_alike(sets: Array, samples: Samples) -> bool:
    """Whether the rows of a set resemble each other beyond their classes, by a permutation test within classes.

    The statistic is Σ (a set's sum of ranks)², over sets and measurements, with the ranks centred in each class. It
    must be four standard deviations above its mean under permutation.
    """
    rows = np.flatnonzero(sets >= 0)
    sets = sets[rows]
    classes = samples.classes[rows]
    compared = evenly_spaced(samples.X.shape[1], _COMPARED)
    ranks = np.array([centred_ranks(samples.X[rows, i]) for i in compared]).T
    members = [np.flatnonzero(classes == c) for c in np.unique(classes)]
    for in_class in members:
        ranks[in_class] -= ranks[in_class].mean(axis=0)

    def between_sets(labels: Array) -> float:
        sums = np.zeros((sets.max() + 1, ranks.shape[1]))
        np.add.at(sums, labels, ranks)
        return float((sums**2).sum())

    rng = np.random.default_rng(0)
    by_chance = []
    for _ in range(50):
        shuffled = sets.copy()
        for in_class in members:
            shuffled[in_class] = rng.permutation(sets[in_class])
        by_chance.append(between_sets(shuffled))
    return bool(between_sets(sets) > np.mean(by_chance) + 4 * np.std(by_chance) + 1e-9)


def matched_sets(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about the first column in which nearly every value has one case and its controls."""
    if not samples.may_hide_repeats or not 1 < len(samples.labels) <= MOST_CLASSES:
        return
    for column in _with_repeats(with_whole_numbers(columns, 4)):
        if not column.is_vouched_for and _are_matched(column.values, samples.classes):
            text = "Does {name} number the pairs or matched sets? Nearly each of its values has one row of a class, "
            text += "beside rows of another. They should be compared within their sets."
            answers = [*column.answers("groups"), INDEPENDENT]
            yield Question("subjects", text, _REMEDY, columns=[column.name], answers=answers, name=quoted(column.name))
            return


def _with_repeats(columns: list[Column]) -> Iterator[Column]:
    """The columns in which nearly every value stands in several rows. That rules most measurements out cheaply."""
    for batch, values in in_batches(columns):
        ordered = np.sort(values, axis=1)
        is_repeat = np.diff(ordered, axis=1, prepend=np.nan) == 0
        is_first = ~is_repeat & ~np.isnan(ordered)
        n_repeated = (is_first[:, :-1] & is_repeat[:, 1:]).sum(axis=1)
        yield from compress(batch, n_repeated / is_first.sum(axis=1).clip(1) >= _NEARLY_ALL)


def _are_matched(values: Array, classes: Array) -> bool:
    """Whether the values number small sets, of which nearly all have one row of a certain class beside other rows."""
    known = ~np.isnan(values)
    distinct, sets = np.unique(values[known], return_inverse=True)
    if not max(_FEWEST_SETS, len(values) / _LARGEST_SET) <= len(distinct) <= 0.6 * known.sum() or (distinct % 1).any():
        return False
    counts = cross_table(sets, classes[known])
    is_matched = (counts == 1) & (counts.sum(axis=1, keepdims=True) > 1)
    return bool(is_matched.mean(axis=0).max() >= _NEARLY_ALL)
