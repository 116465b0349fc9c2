"""Hospitals, batches and other sets of samples that follow the class, so that their effects pass for markers."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, Question, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.spellings import YES_OR_NO
from lvqkit.tables.checks.association import association, centred_ranks, cross_table, has_few_levels, most_telling
from lvqkit.tables.checks.base import NARROW, Column, Role, Samples, distinct_values, evenly_spaced, with_whole_numbers
from lvqkit.tables.checks.labels import MOST_CLASSES

_CHANCE = 0.01  # a p-value
_BY_LUCK = 0.002  # a p-value for all columns together
_SUSPECT = 0.1  # a p-value at which a place is not let into the model unasked
_NOTICEABLE = 0.1  # a share of the variance
_CLOSE = 0.25  # a share of the variance, which is an agreement in three rows of four
_MOST_CODES = 6
_MOST_MARKERS = 200  # that are tried
_MOST_ROWS = 5000  # on which they are tried
_LEVEL_OF_A_SET = re.compile(
    r"(?i)hospital|clinic\b|klinik|universit|cent(re|er)\b"
    r"|^(site|cent(re|er)|batch|plate|run|lab|study|cohort)[ _#-]*\w{1,3}$"
)
_INDICATOR = re.compile(r"(cent(re|er)|hospital|site) .+")


def places_as_features(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about features that say where or in which run a sample was measured."""
    free = [column for column in columns if not column.is_vouched_for and "only" not in column.options]
    free = [column for column in free if column.is_text or kinds.may_name_a_set(column.title)]
    for column in free:
        if kinds.named_as_bookkeeping(column.title):
            if len(distinct_values(column.values)) > 1:
                yield _run_question(column, samples)
        elif _names_sets(column):
            yield _place_finding(column, samples)
    yield from _centre_indicator_question(free)


def _run_question(column: Column, samples: Samples) -> Message:
    """Ask about a feature that is named as a run order, a plate, a well or a batch."""
    text = "Is {name} a run order, a plate, a well or a batch? It would be taken for a marker."
    if _follows_class(column, samples) and has_few_levels(column.values):
        remedy = "If so, {pass} {@adjust}, since it follows the class; if it is a measurement, {@keep}."
        answers = column.answers("adjust", "keep")
    else:
        remedy = "If so, {pass} {@drop} or {@adjust}; if it is a measurement, {@keep}."
        answers = column.answers("drop", "adjust", "keep")
    return Question("bookkeeping", text, remedy, columns=[column.name], answers=answers, name=quoted(column.name))


def _place_finding(column: Column, samples: Samples) -> Message:
    """Ask about a feature that may name the centres. If neither its name nor the class suggests harm, only note it."""
    if not kinds.named_as_centre(column.title) and association(column.values, samples.classes).p_value >= _SUSPECT:
        return _unused_centre_note(column)
    text = "Does {name} say at which hospital or in which study a sample was taken? It has {levels}."
    if _follows_class(column, samples):
        remedy = "If so, {pass} {@centre} or {@adjust}; if it describes the patient, {@keep}."
        answers = column.answers("centre", "adjust", "keep")
    else:
        remedy = "If so, {pass} {@centre} or {@drop}; if it describes the patient, {@keep}."
        answers = column.answers("centre", "drop", "keep")
    values: dict[str, Any] = {"name": quoted(column.name), "levels": listed(column.levels.names, 4)}
    return Question("centre_column", text, remedy, columns=[column.name], answers=answers, **values)


def _unused_centre_note(column: Column) -> Message:
    text = "If {name} names the hospitals or studies, {@centre} shows whether the result holds at a new one."
    answers = column.answers("centre")
    return Note("unused_centre", text, columns=[column.name], answers=answers, name=quoted(column.name))


def _centre_indicator_question(columns: list[Column]) -> Iterator[Message]:
    """Ask about indicators such as centre_Berlin and centre_Kiel, of which no row has two."""
    named = [column for column in columns if _INDICATOR.fullmatch(kinds.words(column.title))]
    marks = {column.name: column.levels.codes == 1 for column in named[:100] if column.levels.names == ["0", "1"]}
    if len(marks) > 1 and np.sum(list(marks.values()), axis=0).max() == 1:
        text = "Do {names} say at which centre a sample was taken? They would be taken for markers."
        remedy = "If so, make them one column for {@centre}, or give each to {@adjust}; if not, to {@keep}."
        answers = [Option("centre"), Option("adjust"), Option("keep")]
        yield Question("centre_column", text, remedy, columns=marks, answers=answers, names=listed(marks))


def confounders(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about sets of samples that follow the class. Leaving their column out leaves their effect in the markers."""
    if not 1 < len(samples.labels) <= MOST_CLASSES:
        return
    allowed = [column.name for column in columns if "allow_confounder" in column.options]
    suspects = [column for column in columns if column.name not in allowed and _may_confound(column, samples)]
    suspects += _lone_codes(columns)
    markers = _Markers(samples)
    for column in suspects:
        share, p_value = association(column.values, samples.classes)
        is_named = _names_sets(column) or kinds.named_as_bookkeeping(column.title)
        if p_value >= _BY_LUCK / len(suspects):  # Bonferroni's correction
            if column.role is Role.UNUSED and not column.options and _is_a_place(column):
                yield _unused_centre_note(column)
        elif not (is_named or column.role is Role.BOOKKEEPING):
            is_close = column.role is not Role.SPARE and share > _CLOSE
            fewest_markers = 2 if column.is_feature else 1
            if is_close and markers.explained_by(column) >= fewest_markers:
                yield _confounder_question(column, samples)
        elif column.role is Role.SPARE or (column.role is Role.BOOKKEEPING and _coincides(column, samples)):
            if share > _NOTICEABLE:
                allowed.append(column.name)
        elif _are_sets_apart(column, share) or markers.explained_by(column):
            yield _confounder_question(column, samples)
        elif share > _NOTICEABLE:
            allowed.append(column.name)
    if allowed:
        text = "A possible batch effect: the classes differ in {names}, for which nothing is adjusted."
        remedy = "Markers may differ for the same reason. Say so where you report this."
        yield Note("batch_effect", text, remedy, columns=allowed, warning=True, names=listed(allowed, 12))


def _may_confound(column: Column, samples: Samples) -> bool:
    """Whether a column could stand for places or batches, and so is worth testing against the class."""
    if column.is_feature:  # a patient's traits explain each other, so only a text that may be a place counts
        is_plain = column.is_text and not column.options and not _names_sets(column)
        return is_plain and has_few_levels(column.values) and not _is_yes_or_no(column)
    if kinds.named_as_bookkeeping(column.title):
        return True
    if column.role is Role.IDENTIFIER:
        return _names_sets(column)
    if column.is_text:
        cells = np.array([*column.levels.names, ""])[column.levels.codes]
        if np.array_equal(cells, samples.labels[samples.classes]):
            return False  # the class again is no news
    return column.role is Role.BOOKKEEPING or has_few_levels(column.values)


def _lone_codes(columns: list[Column]) -> list[Column]:
    """The one or two features, among many measurements, that hold a few codes such as 1 and 2, or years."""
    numeric = [column for column in columns if column.is_feature and not column.is_text]
    whole = with_whole_numbers(numeric, 20)
    if len(whole) > NARROW:
        return []
    coded = [column for column in whole if len(distinct_values(column.values)) <= _MOST_CODES]
    if len(coded) > min(2, len(numeric) / 5):
        return []
    positive = [column for column in coded if np.fmin.reduce(column.values) > 0]
    return [column for column in positive if not column.options and not _names_sets(column)]


def _confounder_question(column: Column, samples: Samples) -> Message:
    if _coincides(column, samples):
        text = "No level of {name} has more than one class, so its effect cannot be told from theirs."
        remedy = "Add samples that break that link. To go on with markers that may be its effect, "
        remedy += "{pass} {@allow_confounder}."
        answers = column.answers("allow_confounder")
    else:
        text = "{name} follows the class. Is it a hospital, a batch or another cause of differences in the markers? "
        text += "Its effect would pass for the class's, even if the column is left out."
        remedy = "If so, {pass} {@adjust}, or {@centre} for hospitals. To go on without, {pass} {@allow_confounder}."
        answers = column.answers("adjust", "centre", "allow_confounder")
    return Question("confounder", text, remedy, columns=[column.name], answers=answers, name=quoted(column.name))


def _are_sets_apart(column: Column, share: float) -> bool:
    """Whether the user's own column of places or batches follows the class closely enough to ask, whatever else."""
    return column.role is not Role.BOOKKEEPING and share > _NOTICEABLE and has_few_levels(column.values)


def _coincides(column: Column, samples: Samples) -> bool:
    """Whether each level of a column has one class, so that nothing can be adjusted."""
    known = ~np.isnan(column.values)
    counts = cross_table(np.unique(column.values[known], return_inverse=True)[1], samples.classes[known])
    return has_few_levels(column.values) and bool((np.count_nonzero(counts, axis=1) == 1).all())


def _follows_class(column: Column, samples: Samples) -> bool:
    """Whether a column's association with the class is both significant and noticeable."""
    share, p_value = association(column.values, samples.classes)
    return p_value < _CHANCE and share > _NOTICEABLE


def _is_a_place(column: Column) -> bool:
    """Whether a column's name may be that of a centre, and it has few levels."""
    return kinds.may_name_centre(column.title) and has_few_levels(column.values)


def _names_sets(column: Column) -> bool:
    """Whether a column's name, or most of its levels, are those of places or batches."""
    if _is_a_place(column):
        return True
    if not column.is_text or not has_few_levels(column.values):
        return False
    return 2 * sum(bool(_LEVEL_OF_A_SET.search(level)) for level in column.levels.names) > len(column.levels.names)


def _is_yes_or_no(column: Column) -> bool:
    return YES_OR_NO.issuperset(level.lower() for level in column.levels.names)


class _Markers:
    """The measurements that differ most between the classes, as ranks."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.rows = evenly_spaced(len(samples.X), _MOST_ROWS)

    @cached_property
    def ranks(self) -> Array:
        """The centred ranks, rows x markers."""
        columns = list(self.samples.X.T)
        chosen = most_telling(columns, self.samples.classes, _MOST_MARKERS)
        return np.array([centred_ranks(columns[i][self.rows]) for i in chosen]).T

    def explained_by(self, column: Column) -> int:
        """Count the markers that differ by this column within the classes, and not by class within its levels.

        Each is an F-test between nested linear models of the marker's ranks.
        """
        values = column.values[self.rows]
        known = ~np.isnan(values)
        ranks = self.ranks[known]
        by_class = _indicators_of(self.samples.classes[self.rows][known])
        by_column = _indicators_of(values[known]) if has_few_levels(values) else centred_ranks(values[known])[:, None]
        constant = np.ones((len(ranks), 1))
        both = np.hstack([constant, by_class, by_column])
        without_class = np.hstack([constant, by_column])
        is_marker = _f_test(ranks, constant, by_class) < 0.05 / self.samples.X.shape[1]
        follows_column = _f_test(ranks, by_class, both) < _CHANCE / (10 * max(is_marker.sum(), 1))
        still_follows_class = _f_test(ranks, without_class, both) < _CHANCE
        is_the_column = _residual_squares(ranks, without_class)[0] < 1e-9 * (ranks**2).sum(axis=0)
        return int((is_marker & follows_column & ~still_follows_class & ~is_the_column).sum())


def _indicators_of(codes: Array) -> Array:
    """The dummy variables of these codes, rows x levels."""
    return (codes[:, None] == np.unique(codes)).astype(float)


def _residual_squares(Y: Array, design: Array) -> tuple[Array, int]:
    """Each column's residual sum of squares, and the degrees of freedom."""
    coefficients, _, rank, _ = np.linalg.lstsq(design, Y)
    return ((Y - design @ coefficients) ** 2).sum(axis=0), len(Y) - int(rank)


def _f_test(Y: Array, smaller: Array, larger: Array) -> Array:
    """For each column of Y, the p-value of the F-test between two nested designs.

    F = ((RSS₀ − RSS₁) / (df₀ − df₁)) / (RSS₁ / df₁), where 0 is the smaller design and 1 the larger.
    """
    from scipy import special  # not at the top, since predicting needs no SciPy

    rss_0, df_0 = _residual_squares(Y, smaller)
    rss_1, df_1 = _residual_squares(Y, larger)
    df_added = df_0 - df_1
    if not df_added or not df_1:
        return np.ones(Y.shape[1])
    statistic = np.maximum(rss_0 - rss_1, 0) / df_added / np.maximum(rss_1 / df_1, 1e-12)
    return special.fdtrc(df_added, df_1, statistic)
