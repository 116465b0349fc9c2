"""Which rows are of one subject, as far as the table's names tell. A split between them would flatter the score."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Message, Option, Question, quoted
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading

_FEWEST = 4  # subjects; fewer values are a kind of donor, or the class itself
_FEWEST_UNNAMED = 6  # likewise, in a column that is not named for people
_MOST_ROWS = 20  # of a typical stem; more are a plate or a year
_LOOKED_AT = 12  # columns
# What follows or precedes a subject's name: P01_rep1, P01a, P01r1, rep1_P01.
_AFFIXES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"[-_. ]*(rep(licate)?|visit|run|week|day|time)[-_. ]*\d+$",
        r"[-_. /]+[^-_. /]+$",
        r"(?<=\d)[a-z]{1,4}\d{0,2}$",
        r"^(rep(licate)?|visit|run|r|v|t)[-_. ]?\d+[-_. ]",
    )
]
_LAST_PART = re.compile(r"(.+)[-_. ]([^-_. ]+)")
_BEFORE_A_NUMBER = re.compile(r"^.*\D(?=\d+$)")  # as in saliva_pre_1 and saliva_post_1
_OF_A_VISIT = re.compile(r"(?i)(?<![a-z])(pre|post|before|after|baseline|tumou?r|adjacent|left|right)(?![a-z])")
_RESTARTS = 0.3  # of the subjects, whose number another centre has too
INDEPENDENT = Option("independent_rows", True)
OR_INDEPENDENT = " If each row is a subject of its own, {pass} {@independent_rows}."


def named_subjects(layout: Layout, people: list[str], samples: list[str], reading: Reading) -> dict[str, Levels]:
    """The columns that are named for people, or else for samples, and whose values repeat. The likeliest is first."""
    candidates: dict[str, Levels] = {}
    for names in (people, samples):
        for name in names[:_LOOKED_AT]:
            levels = Levels.of(layout.body, layout.columns[name], reading).unified()
            if _could_name_subjects(levels, is_person=names is people):
                candidates[name] = levels
        if candidates:
            break
    return dict(sorted(candidates.items(), key=lambda pair: len(pair[1].names)))


def _could_name_subjects(levels: Levels, is_person: bool) -> bool:
    """Whether many levels repeat. A few words are kinds of donor or of sample, and fractions are a measurement."""
    count = len(levels.names)
    n_filled = int((levels.codes >= 0).sum())
    if count == n_filled or any(re.fullmatch(r"-?\d*[.,]\d+", level) for level in levels.names):
        return False
    if not is_person:
        return count >= max(_FEWEST_UNNAMED, n_filled / _MOST_ROWS)
    return count >= (_FEWEST if all(re.search(r"\d|^.$", level) for level in levels.names) else 2 * _FEWEST)


def subject_finding(subjects: dict[str, Levels], n_rows: int) -> Message:
    """A guess if one of these columns clearly names the subjects, and else a question."""
    (name, levels), *others = subjects.items()
    values: dict[str, Any] = {"name": quoted(name), "count": len(levels.names), "n_rows": n_rows}
    if rivals := [other for other, other_levels in others if not is_within(other_levels.codes, levels.codes)]:
        text = "{name} has {count:,} values in {n_rows:,} rows, and {rival} repeats otherwise."
        remedy = "Name the column of the subjects with {@groups}." + OR_INDEPENDENT
        return Question(
            "subjects", text, remedy, answers=[Option("groups"), INDEPENDENT], rival=quoted(rivals[0]), **values
        )
    if (levels.codes < 0).any():
        text = "{name} has {count:,} values in {n_rows:,} rows, and some empty cells."
        remedy = "If it names the subjects, fill it in." + OR_INDEPENDENT
        return Question("subjects", text, remedy, answers=[INDEPENDENT], **values)
    text = "{name} has {count:,} values in {n_rows:,} rows, so rows that share one are kept together."
    return Guess("groups", text, columns=[name], answers=[INDEPENDENT], **values)


def stems_of(levels: Levels, classes: Array | None) -> Levels | None:
    """The names without what tells a subject's rows apart, if that leaves many small groups."""
    if len(levels.names) < _FEWEST_UNNAMED or all(re.fullmatch(r"-?\d+", name) for name in levels.names[:100]):
        return None
    for names, affix in product(_without_endings(levels.names), (*_AFFIXES, _BEFORE_A_NUMBER)):
        stems = levels.renamed([affix.sub("", name) or name for name in names])
        sizes = np.bincount(stems.codes[stems.codes >= 0])
        if not _FEWEST_UNNAMED <= len(sizes) <= 0.85 * len(levels.names) or np.median(sizes) > _MOST_ROWS:
            continue
        if affix is not _BEFORE_A_NUMBER or (classes is not None and are_pairs(stems, classes)):
            return stems
    return None


def _without_endings(names: list[str]) -> Iterator[list[str]]:
    """The names, and then without each last part that all share (.raw, _plasma) or that counts the rows (_S12)."""
    while True:
        yield names
        parts = [_LAST_PART.fullmatch(name) for name in names]
        endings = {part[2].lower() for part in parts if part}
        are_counters = len(endings) > 0.85 * len(names) and all(re.fullmatch(r"s\d+", ending) for ending in endings)
        if not all(parts) or not (len(endings) == 1 or are_counters):
            return
        names = [part[1] for part in parts if part]


def subject_stems(levels: Levels, classes: Array | None) -> Levels | None:
    """The stems of a column that names rows rather than subjects. A few names that are typed twice do not hide that."""
    n_filled = int((levels.codes >= 0).sum())
    stems = stems_of(levels, classes) if len(levels.names) > 0.85 * n_filled else None
    if stems is None or len(levels.names) == n_filled:
        return stems
    return stems if classes is not None and (are_subjects(stems, classes) or are_pairs(stems, classes)) else None


def counts_within_classes(levels: Levels) -> bool:
    """Whether names end with a number that may restart in each class, as case_1 and control_1 do."""
    names = levels.names[:: max(1, len(levels.names) // 100)]
    prefixes = {_BEFORE_A_NUMBER.match(name) and re.sub(r"\d+$", "", name) for name in names}
    are_visits = all(prefix and _OF_A_VISIT.search(prefix) for prefix in prefixes)
    return None not in prefixes and len(prefixes) <= _FEWEST_UNNAMED and not are_visits


def possible_stems(name: str) -> set[str]:
    """The name itself, and each subject's name that it could hold."""
    return {name, re.sub(r"^0+(?=\d+$)", "", name), *(affix.sub("", name) or name for affix in _AFFIXES)}


def is_within(fine: Array, coarse: Array) -> bool:
    """Whether rows that agree in the first codes agree in the second."""
    known = fine >= 0
    return len(np.unique(np.c_[fine, coarse][known], axis=0)) == len(np.unique(fine[known]))


def are_subjects(levels: Levels, classes: Array) -> bool:
    """Whether the repeats nearly always share their class, as batches and sites do not."""
    known = levels.codes >= 0
    codes = levels.codes[known]
    n_repeats = len(codes) - len(np.unique(codes))
    n_mixed = len(np.unique(np.c_[codes, classes[known]], axis=0)) - len(np.unique(codes))
    is_many = len(levels.names) >= max(_FEWEST_UNNAMED, 2 * len(np.unique(classes[known])))
    return is_many and n_repeats >= max(5, 0.1 * len(codes)) and n_mixed <= 0.05 * n_repeats


def are_pairs(levels: Levels, classes: Array) -> bool:
    """Whether most rows are in sets that have one row in each of several classes."""
    known = (levels.codes >= 0) & (classes >= 0)
    codes = levels.codes[known]
    sizes = np.bincount(codes)
    n_classes = np.bincount(np.unique(np.c_[codes, classes[known]], axis=0)[:, 0])
    is_pair = (sizes > 1) & (n_classes == sizes)
    # By chance, half of all pairs of rows have two classes.
    is_regular = is_pair.sum() >= max(_FEWEST_UNNAMED, 0.9 * (sizes > 1).sum())
    return bool(is_regular and sizes[is_pair].sum() >= 0.4 * len(codes))


def within_centres(subjects: Array, centres: Array, y: Array) -> Array | None:
    """Each row's subject as "centre: number" if each centre numbers its own subjects, and else None.

    A subject who really was at two centres has one class in both.
    """
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in (subjects, centres, y)])
    n_centres = np.bincount(np.unique(codes[:, :2], axis=0)[:, 0])
    n_classes = np.bincount(np.unique(codes[:, [0, 2]], axis=0)[:, 0])
    is_shared = n_centres > 1
    if n_centres[is_shared].sum() < _RESTARTS * n_centres.sum() or np.mean(n_classes[is_shared] > 1) < 0.1:
        return None
    return np.array([f"{centre}: {subject}" for centre, subject in zip(centres, subjects, strict=True)])
