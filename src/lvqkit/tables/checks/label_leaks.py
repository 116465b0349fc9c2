"""Columns that follow from the class, such as its copy, a stage, a counter or an earlier call."""

import re
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Question, listed
from lvqkit.tables.cells.kinds import MOST_LEVELS, RECENT_DAYS, words
from lvqkit.tables.cells.spellings import label_form
from lvqkit.tables.checks.association import cross_table, most_telling
from lvqkit.tables.checks.base import NARROW, Column, Role, Samples
from lvqkit.tables.checks.label_search import LabelSearch, told_together
from lvqkit.tables.checks.labels import MOST_CLASSES

_FEW_VALUES = 5  # whole numbers that are codes, where more are a measurement
_OF_A_MODEL = re.compile(r"\b(predict\w*|pred|prob(a|ability)?|posterior|classifi\w+|model|call|algorithm)\b")
_OF_A_PATIENT = re.compile(
    r"\b(stage|staging|grade|grading|tnm|figo|gleason|ajcc|stadium|therapy|treatment|severity)\b"
    r"|\b(chemo|chemotherapy|radiotherapy|resection)\b"
)
_HINT = re.compile(
    r"(?i)pred|prob|posterior|classifi|model|call|algorithm|stag|grad|tnm|figo|gleason|ajcc|stadi|therap|treat|sever"
    r"|chemo|resect"
)
_NOTHING = re.compile(r"(?i)|0|no|none|nil|normal|control|healthy|benign|not applicable")
_MOST_NAMED = 5  # columns that are named for a model; more are an assay's vocabulary, as "predicted protein" is
_LARGE = 4_000_000  # cells, in which only the columns that differ most are searched
_FEW_CLASSES = 5
_FEWEST_ROWS = 10  # of a class that has no record
_GENERIC = {"0", "1", "2", "yes", "no", "y", "n", "true", "false", "positive", "negative", "low", "high", "a", "b"}
_OF_LUNGS = re.compile(r"%|percent|pct|fev|fvc|dlco|tlc|pef|vo2")  # "FEV1 % predicted" is a measurement


def leaks(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about each column that may be bookkeeping or a consequence. A measurement that tells all is a finding."""
    if not 2 <= len(samples.labels) <= MOST_CLASSES:
        return
    hinted = [column for column in columns if _HINT.search(column.title)]
    named = {column for column in hinted if _OF_A_MODEL.search(words(column.title))}
    if len(named) > _MOST_NAMED:
        named = set()
    of_counts = _columns_of_counts(columns)
    if samples.X.size >= _LARGE:
        telling = set(most_telling([column.values for column in columns], samples.classes))
        columns = [column for i, column in enumerate(columns) if i in telling or column.is_text or column in named]
    search = LabelSearch([column.values for column in columns], samples.classes)
    label_forms = {label_form(str(label)) for label in samples.labels.tolist()}
    low = np.fmin.reduce(search.values, axis=1)
    high = np.fmax.reduce(search.values, axis=1)
    could_be_days = (low >= RECENT_DAYS[0]) & (high <= RECENT_DAYS[1])
    is_suspect = search.tells_all | _are_monotonic(search.values) | could_be_days
    asked = set()
    for i, column in enumerate(columns):
        if column.is_vouched_for or not (is_suspect[i] or column.is_text or column in named):
            continue
        values = search.values[i]
        doubt = None
        if search.tells_all[i]:
            doubt = _giveaway(column, values, search.y, column in of_counts)
        if doubt is None and column not in of_counts:
            doubt = _counter(values, search.y)
        if doubt is None:
            doubt = _earlier_call(column, values, search.y, label_forms, column in named)
        if doubt is not None:
            asked.add(i)
            yield _question(*doubt, [column])
    yield from _separating(columns, search, samples.labels, asked)


def _separating(columns: list[Column], search: LabelSearch, labels: Array, asked: set[int]) -> Iterator[Message]:
    """Warn of the columns that tell classes without error, alone or together."""
    telling = [i for i in np.flatnonzero(search.tells.any(axis=1)).tolist() if i not in asked]
    if whole := [columns[i] for i in telling if search.tells_all[i]]:
        yield _warning("separates", "{names} alone can tell the classes without error.", whole)
    if partial := [i for i in telling if not search.tells_all[i]]:
        told = listed(labels[search.present[search.tells[partial].any(axis=0)]].tolist())
        text = "{names} alone can tell the class {told} without error."
        yield _warning("separates_class", text, [columns[i] for i in partial], told=told)
    others = np.flatnonzero(search.has_few_levels & (search.n_levels > 1) & ~search.tells_all)
    if not len(others) or len(search.present) < 2:
        return
    joint, is_whole = told_together(search.values[others], search.y, len(columns))
    together = [columns[i] for i in others[joint]]
    if together and is_whole and all(column.is_text and not column.is_vouched_for for column in together):
        yield _question("giveaway", "Together, {names} give the label away.", together)
    elif {*others[joint].tolist()} <= {*telling, *asked}:
        return
    elif is_whole:
        yield _warning("separates_together", "Together, {names} can tell the classes without error.", together)
    else:
        yield _warning("separates_class", "Each class has one value of {names}.", together)


def records_of_one_class(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about columns such as a stage, which only the cases have."""
    if not 2 <= len(samples.labels) <= MOST_CLASSES:
        return
    for column in columns:
        is_named = bool(_HINT.search(column.title) and _OF_A_PATIENT.search(words(column.title)))
        # Among many classes, one often has a measurement at the end of its scale.
        is_small = len(columns) <= NARROW and len(samples.labels) <= _FEW_CLASSES
        is_plausible = is_named or column.is_text or column.role is Role.CLINICAL or is_small
        if column.is_vouched_for or not is_plausible:
            continue
        values = column.values
        if column.is_text:
            nothing = [code for code, level in enumerate(column.levels.names) if _NOTHING.fullmatch(level)]
            values = np.where(np.isin(values, nothing), 0.0, values + 1)
        if is_of_other_classes(values, samples.classes, is_named) or _is_zero_in_one_class(column, samples.classes):
            text = "One class has a single value of {names} that the others seldom have, as controls have no stage."
            yield _question("one_class_record", text, [column])


def _is_zero_in_one_class(column: Column, classes: Array) -> bool:
    """Whether an amount, such as a tumour's size, is 0 throughout one class and seldom elsewhere."""
    is_zero = column.values == 0
    if column.is_text or not is_zero.any() or len(np.unique(column.values[column.values > 0])) <= MOST_LEVELS:
        return False
    members = (classes == c for c in np.flatnonzero(np.bincount(classes) >= _FEWEST_ROWS))
    return any(is_zero[in_class].all() and np.mean(column.values[~in_class] > 0) >= 0.7 for in_class in members)


def is_of_other_classes(values: Array, classes: Array, is_named: bool) -> bool:
    """Whether a column of a few levels is empty or the same throughout one class, and mostly differs elsewhere.

    Unless it is named as a stage or a treatment, that value must be 0 or a gap, beside several other levels:
    a yes/no test may well be that specific.
    """
    cells = np.where(np.isnan(values), np.inf, values)
    levels, codes = np.unique(cells, return_inverse=True)
    if not 1 < len(levels) <= min(MOST_LEVELS, len(values) / 3) or (levels[np.isfinite(levels)] % 1).any():
        return False
    counts = cross_table(classes, codes)
    is_gap = np.isinf(levels)
    least_share_elsewhere = 0.4 if is_named else 0.7
    for in_class in counts[counts.sum(axis=1) >= _FEWEST_ROWS]:
        in_others = counts.sum(axis=0) - in_class
        mode = in_class.argmax()
        is_mode_or_gap = is_gap | (np.arange(len(levels)) == mode)
        is_constant = in_class[is_mode_or_gap].sum() >= 0.98 * in_class.sum()
        elsewhere = np.delete(np.where(is_gap, 0, in_others), mode)
        is_graded = is_named or (levels[mode] in (0, np.inf) and np.count_nonzero(elsewhere >= 2) >= 2)
        if is_constant and is_graded and elsewhere.sum() >= max(_FEWEST_ROWS, least_share_elsewhere * in_others.sum()):
            return True
    return False


def _question(code: str, text: str, columns: list[Column]) -> Message:
    names = [column.name for column in columns]
    remedy = "If it follows from the class or would not be known for a new sample, {pass} {@drop}; "
    remedy += "if it is a marker, {@keep}."
    return Question(code, text, remedy, columns=names, answers=columns[0].answers("drop", "keep"), names=listed(names))


def _warning(code: str, text: str, columns: list[Column], **values: str) -> Message:
    names = [column.name for column in columns]
    remedy = "That is a finding if it was measured without knowing the class; if not, {pass} {@drop}."
    answers = columns[0].answers("drop")
    return Note(code, text, remedy, columns=names, answers=answers, warning=True, names=listed(names, 12), **values)


def _columns_of_counts(columns: list[Column]) -> set[Column]:
    """The measurements of a wide table of counts or genotypes, in which whole numbers are no sign of a code."""
    assay = [column for column in columns if column.role is Role.FEATURE and not column.is_text]
    sampled = assay[:: max(1, len(assay) // NARROW)]
    are_whole = [not (column.values[:1000] % 1 > 0).any() for column in sampled]
    return set(assay) if len(assay) > NARROW and np.mean(are_whole) > 0.2 else set()


def _giveaway(column: Column, values: Array, y: Array, is_count: bool) -> tuple[str, str] | None:
    """The code and the text of a question, unless a column that tells every class is a plain measurement."""
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    are_whole = not (distinct % 1).any()
    is_copy = len(distinct) <= y.max() + 1 and len(np.unique(y[known])) > 1
    are_codes = are_whole and len(distinct) <= _FEW_VALUES
    are_scattered_codes = are_whole and known.mean() > 0.8 and not _are_ranges_apart(values, y)
    if column.is_text or is_copy or (not is_count and (are_codes or are_scattered_codes)):
        return "giveaway", "{names} gives the label away."
    return None


def _counter(values: Array, y: Array) -> tuple[str, str] | None:
    """The code and the text of a question, if a column is a counter or a date that follows the class."""
    known = ~np.isnan(values)
    distinct = np.unique(values[known])
    if (distinct % 1).any() or not _follows_class(values[known], y[known]):
        return None
    is_counter = len(distinct) > 0.95 * known.sum() and (_are_monotonic(values[None])[0] or _are_dense(values, y))
    is_date = RECENT_DAYS[0] <= distinct[0] <= distinct[-1] <= distinct[0] + 4000 <= RECENT_DAYS[1]
    if is_counter or is_date:
        return "counter", "{names} looks like a counter or a date, and follows the class."
    return None


def _earlier_call(
    column: Column, values: Array, y: Array, label_forms: set[str], is_named: bool
) -> tuple[str, str] | None:
    """The code and the text of a question, if a column looks like another model's call or score."""
    known = ~np.isnan(values)
    if not _follows_class(values[known], y[known]):
        return None
    distinct = np.unique(values[known])
    has_class_names = column.is_text and {*map(label_form, column.levels.names)} == label_forms
    is_output = column.is_text or len(distinct) <= len(label_forms) or 0 <= distinct[0] <= distinct[-1] <= 100
    is_of_model = is_named and is_output and not _OF_LUNGS.search(column.title.lower())
    if is_of_model or (has_class_names and not label_forms & _GENERIC):
        return "earlier_call", "{names} looks like an earlier call or score of the class."
    return None


def _are_monotonic(values: Array) -> Array:
    """For each of columns x rows, whether it nearly always rises, or nearly always falls, from row to row."""
    steps = np.diff(values, axis=1)
    return (np.maximum((steps > 0).mean(axis=1), (steps < 0).mean(axis=1)) >= 0.95) & (values.shape[1] >= 20)


def _are_dense(values: Array, y: Array) -> bool:
    """Whether the values nearly fill each class's range, as 1001 to 1050 in one and 2001 to 2050 in the other do."""
    known = ~np.isnan(values)
    spans = [np.ptp(values[known & (y == c)]) + 1 for c in np.unique(y[known])]
    return bool(sum(spans) <= 1.5 * len(y))


def _are_ranges_apart(values: Array, y: Array) -> bool:
    """Whether no two classes' ranges overlap."""
    by_class = [values[y == c] for c in range(y.max() + 1)]
    low = np.sort([np.fmin.reduce(part) for part in by_class])
    high = np.sort([np.fmax.reduce(part) for part in by_class])
    return bool((low[1:] > high[:-1]).all())


def _follows_class(values: Array, y: Array) -> bool:
    """Whether η², the classes' share of the variance of the dense ranks, is fair and more than chance would give."""
    if len(y) < 20 or not np.ptp(values):
        return False
    ranks = np.unique(values, return_inverse=True)[1].astype(float)
    ranks -= ranks.mean()
    share = (np.bincount(y, ranks) ** 2 / np.maximum(np.bincount(y), 1)).sum() / (ranks @ ranks)
    return bool(share > max(0.2, (y.max() + 12) / len(y)))
