"""Which rows are of one subject, as far as the table's names tell. A split between them would flatter the score."""

import re
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Note, Question, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading

_FEWEST, _FEWEST_UNNAMED = 4, 6  # subjects; fewer values are a kind of donor, or the class itself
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
OR_INDEPENDENT = " If each row is a subject of its own, pass {@independent_rows=True}."


def named_subjects(layout: Layout, candidates: list[str], reading: Reading) -> dict[str, Levels]:
    """The columns that are named for a person or a sample and whose values repeat, with the likeliest first."""
    found: dict[str, Levels] = {}
    for is_named in (kinds.named_as_person, kinds.named_as_sample):
        for name in [name for name in candidates if is_named(name)][:_LOOKED_AT]:
            levels = Levels.of(layout.body, layout.columns[name], reading).unified()
            if _could_name_subjects(levels, is_person=is_named is kinds.named_as_person):
                found[name] = levels
        if found:
            break
    return dict(sorted(found.items(), key=lambda pair: len(pair[1].names)))


def _could_name_subjects(levels: Levels, is_person: bool) -> bool:
    """A few words are kinds of donor or of sample, and fractions are a measurement."""
    count, n_filled = len(levels.names), int((levels.codes >= 0).sum())
    if count == n_filled or any(re.fullmatch(r"-?\d*[.,]\d+", level) for level in levels.names):
        return False
    if not is_person:
        return count >= max(_FEWEST_UNNAMED, n_filled / _MOST_ROWS)
    return count >= (_FEWEST if all(re.search(r"\d|^.$", level) for level in levels.names) else 2 * _FEWEST)


def subject_finding(subjects: dict[str, Levels], n_rows: int) -> Note:
    """A guess if one of these columns clearly names the subjects, and else a question."""
    (name, levels), *others = subjects.items()
    facts = {"shown": quoted(name), "name": name, "count": len(levels.names), "n_rows": n_rows}
    text = "{shown} has {count:,} values in {n_rows:,} rows"
    if rivals := [other for other, own in others if not is_within(own.codes, levels.codes)]:
        remedy = "Name the column of the subjects with {@groups}." + OR_INDEPENDENT
        return Question(
            "subjects",
            text + ", and {rival} repeats otherwise.",
            remedy,
            columns=(),
            warning=False,
            rival=quoted(rivals[0]),
            **facts,
        )
    if (levels.codes < 0).any():
        remedy = "If it names the subjects, fill it in." + OR_INDEPENDENT
        return Question("subjects", text + ", and some empty cells.", remedy, columns=(), warning=False, **facts)
    text += ", so rows that share one are kept together ({@independent_rows})."
    return Guess("groups", text, columns=[name], warning=False, **facts)


def other_repeats(layout: Layout, identifiers: list[str], y: Array, reading: Reading) -> Iterator[Question]:
    """Identifiers that repeat, wholly or in their stems, within the classes."""
    for name in identifiers[:_LOOKED_AT]:
        levels = Levels.of(layout.body, layout.columns[name], reading)
        if _are_subjects(levels, y):
            text = (
                "Are rows that share a value of {shown} from one subject? It has {count:,} values in {n_rows:,} rows."
            )
            examples = ""
        elif (stems := stems_of(levels)) is not None and _are_subjects(stems, y):
            text = "Are rows such as {examples} in {shown} from one subject?"
            commonest = np.bincount(stems.codes[stems.codes >= 0]).argmax()
            examples = listed([levels.names[code] for code in levels.codes[stems.codes == commonest][:2]])
        else:
            continue
        remedy = "If so, pass {@groups=name}." + OR_INDEPENDENT
        count = len(levels.names)
        yield Question(
            "subjects", text, remedy, shown=quoted(name), name=name, count=count, n_rows=len(y), examples=examples
        )
        return


def stems_of(levels: Levels) -> Levels | None:
    """The names without what tells a subject's rows apart, if that leaves many small groups."""
    if len(levels.names) < _FEWEST_UNNAMED or all(re.fullmatch(r"-?\d+", name) for name in levels.names[:100]):
        return None
    for affix in _AFFIXES:
        stems = levels.renamed([affix.sub("", name) or name for name in levels.names])
        sizes = np.bincount(stems.codes[stems.codes >= 0])
        if _FEWEST_UNNAMED <= len(sizes) <= 0.85 * len(levels.names) and np.median(sizes) <= _MOST_ROWS:
            return stems
    return None


def possible_stems(name: str) -> set[str]:
    return {name, *(affix.sub("", name) or name for affix in _AFFIXES)}


def is_within(fine: Array, coarse: Array) -> bool:
    """Whether rows that agree in the first codes agree in the second."""
    known = fine >= 0
    return len(np.unique(np.c_[fine, coarse][known], axis=0)) == len(np.unique(fine[known]))


def _are_subjects(levels: Levels, y: Array) -> bool:
    """Whether the repeats nearly always share their class, as batches and sites do not."""
    known = levels.codes >= 0
    codes = levels.codes[known]
    classes = np.unique(y[known], return_inverse=True)[1]
    n_repeats = len(codes) - len(np.unique(codes))
    n_mixed = len(np.unique(np.c_[codes, classes], axis=0)) - len(np.unique(codes))
    is_many = len(levels.names) >= max(_FEWEST_UNNAMED, 2 * len(np.unique(classes)))
    return is_many and n_repeats >= max(5, 0.1 * len(codes)) and n_mixed <= 0.05 * n_repeats
