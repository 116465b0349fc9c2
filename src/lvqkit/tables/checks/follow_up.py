"""Columns that come from a follow-up. A time ends with its event, and so passes for the best marker."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Question, counted, quoted
from lvqkit.tables.cells.kinds import words
from lvqkit.tables.checks.association import association, most_telling
from lvqkit.tables.checks.base import NARROW, Column, Role, Samples, distinct_values
from lvqkit.tables.checks.restatements import correlated

_UNIT = r"(time|days?|weeks?|months?|years?|yrs?|mos?|duration|period|(?<= )[dwmyt])"
_ENDPOINT = r"(follow ?up|fu|fup|surv(ival)?|os|pfs|dfs|rfs|efs|dmfs|dss|css|mfs|pfi|dfi|ttp|tte|nachbeobachtung\w*)"
_EVENT = r"(death|event|relapse|recurrence|progression|metastasis|failure|censor\w*|last \w+( \w+)?)"
_FOLLOW_UP = re.compile(
    rf"(\w+ ){{0,3}}{_ENDPOINT}( ?(in )?{_UNIT})+( total| (from|since|after) \w+)?"
    rf"|(\w+ ){{0,3}}(follow ?up|survival|ttp|tte)|(os|pfs|dfs|rfs|efs|dmfs|fu)"
    rf"|({_UNIT}|t) (of )?{_ENDPOINT}|({_UNIT}|t) ?(to|until|till|2) ?{_EVENT}( \w+)?|{_EVENT} ?{_UNIT}( {_UNIT})?"
    rf"|person {_UNIT}|{_UNIT} (in|on) study|{_UNIT} at risk"
    r"|len ?fol|(observation|obs) ?(time|period)|überlebenszeit"
)
_SOME_TIME = re.compile(rf"(n )?(time|days|weeks|months|years|duration|t|[rdsf] ?time)( (in )?{_UNIT})?")
_HINT = re.compile(
    r"(?i)time|day|week|month|year|yr|dur|period|fol|fu|surv|zeit|beob|death|event|relap|recur|progr|metast|fail|censor"
    r"|os|[pdrem]fs|[dc]ss|[pd]fi|tt[pe]|\bt\b"
)
_EVENT_OUTCOME = re.compile(
    r"\b(dea(th|d)|died|deceased|alive|living|mortality|event|relapsed?|recurr\w+|progress\w+|surviv\w+|censor\w*"
    r"|vital|fustat|fstat|os|pfs|dfs|rfs)\b"
)
_STATUS = re.compile(
    rf"(\w+ )?{_ENDPOINT} ?(event|status|ind|indicator|cens\w*|cnsr)( \w+)?|os|pfs|dfs|rfs|efs|dmfs|dss|pfi|dfi"
    r"|((event|status|any|distant|local|all cause|cancer|hospital) )?"
    r"(death|dead|died|deceased|mortality|relapsed?|recur|recurred|recurrence|progressed|progression|event|censored|cens)"
    r"( (status|event|ind|indicator|flag|yn))?|(vital|survival|follow ?up) status|fu?stat|cause of death"
    r"|(\d+ ?(years?|yrs?|y|months?|days?|d) )(survival|mortality|death|relapse|recurrence|os|dfs)"
    r"|(survival|survived|alive|mortality|death|dead|died|relapse|recurrence) (at |by |within )?\d+ ?\w*"
)
_SAME_TIME = 0.95  # a correlation with the follow-up time
_CHANCE = 0.01  # for all columns together
_FEWEST_TIMES = 10
_FEWEST_YEARS = 4  # different values, under a name that leaves no doubt
_WIDE = 1000  # columns of a file
_MOST_ALIKE = 2  # columns of that shape; more are a kind of measurement


def follow_up_times(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about columns that are named as a follow-up time, or that end with the event as one does."""
    if (
        samples.options.outcome_kind != "classes" or not 2 <= len(samples.labels) <= 3
    ):  # a third level may be a competing event
        return
    numeric = [column for column in columns if column.numbers is not None and not column.is_vouched_for]
    is_event = _names_an_event(samples)
    named = [column for column in numeric if _HINT.search(column.title) and _is_named(column, samples, is_event)]
    for column in named or _shaped_like_follow_up(numeric, samples, is_event):
        n_early = _count_left_early(column.values, samples.classes)
        if "drop" in column.options:
            if n_early and is_event:
                yield _censored_warning(column, n_early)
        elif column.role is not Role.UNUSED or (n_early and is_event):
            is_this_event = is_event or association(column.values, samples.classes).p_value < _CHANCE
            yield _question(column) if is_this_event else _other_event_question(column)


def second_outcomes(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Beside a follow-up time, ask about columns that are named as another outcome or its time, or repeat this time."""
    if samples.time is None:
        return
    free = [column for column in columns if not column.is_vouched_for]
    named = [column for column in free if _is_named_as_outcome(column, samples)]
    copies = correlated([column for column in free if not column.is_text], samples.time, _SAME_TIME)
    text = "Is {name} another outcome, or the time of one? It would not be known when the sample is taken, and would "
    text += "pass for the best marker."
    remedy = "If so, {pass} {@drop}. If it is known by then, {@keep}."
    for column in dict.fromkeys([*named, *copies]):
        answers = column.answers("drop", "keep")
        yield Question("second_outcome", text, remedy, columns=[column.name], answers=answers, name=quoted(column.name))


def _is_named_as_outcome(column: Column, samples: Samples) -> bool:
    """Whether a column is named as a status and has few levels, or is named as a follow-up time and could be one."""
    if not _HINT.search(column.title) and not _STATUS.fullmatch(words(column.title)):
        return False
    if _STATUS.fullmatch(words(column.title)) and len(distinct_values(column.values)) < _FEWEST_TIMES:
        return True
    return not column.is_text and _is_named(column, samples, is_event=True)


def _question(column: Column) -> Message:
    """Ask about a time that ends with the outcome's event."""
    text = "Is {name} the time for which each subject was followed? It ends with the event, so it would pass for a "
    text += "marker, and those who left early would count as free of the event."
    remedy = "If so, {pass} {@time} for a prognosis. If the outcome is already the event by one fixed time, {@drop}. "
    remedy += "If the column is known when the sample is taken, {@keep}."
    answers = column.answers("time", "drop", "keep")
    return Question("follow_up", text, remedy, columns=[column.name], answers=answers, name=quoted(column.name))


def _other_event_question(column: Column) -> Message:
    """Ask about a follow-up time that does not end with the outcome."""
    text = "Is {name} the time for which each subject was followed? It would not be known for a new sample."
    remedy = "If so, {pass} {@drop}, also for its event's column. If it is known when the sample is taken, {@keep}."
    answers = column.answers("drop", "keep")
    return Question("follow_up", text, remedy, columns=[column.name], answers=answers, name=quoted(column.name))


def _censored_warning(column: Column, n_early: int) -> Message:
    """Warn that subjects who were censored early count as free of the event."""
    text = "By {name}, {count} without the event left while events were still common, and count as free of it."
    remedy = "For a prognosis that counts them rightly, {pass} {@time} in place of {@drop}."
    values: dict[str, Any] = {"name": quoted(column.name), "count": counted(n_early, "subject")}
    return Note("censored", text, remedy, columns=[column.name], answers=column.answers("time"), warning=True, **values)


def _names_an_event(samples: Samples) -> bool:
    """Whether the target's name or its labels speak of an event, such as a death or a relapse."""
    names = [str(samples.options.target), *map(str, samples.labels.tolist())]
    is_coded_status = words(names[0]) == "status" and samples.labels.dtype.kind == "i"
    return is_coded_status or any(_EVENT_OUTCOME.search(words(name)) for name in names)


def _is_named(column: Column, samples: Samples, is_event: bool) -> bool:
    """Whether a column is named as a follow-up time, and could hold one.

    A plain "time" may be that of a visit or of clotting, unless the outcome speaks for a follow-up.
    """
    if _FOLLOW_UP.fullmatch(words(column.title)):
        return _could_be_times(column.values, _FEWEST_YEARS)
    if not _could_be_times(column.values) or not _SOME_TIME.fullmatch(words(column.title)):
        return False
    return is_event or association(column.values, samples.classes).p_value < _CHANCE


def _could_be_times(values: Array, fewest: int = _FEWEST_TIMES) -> bool:
    """Whether there are enough different values, and none is negative."""
    distinct = distinct_values(values)
    return len(distinct) >= fewest and bool(distinct[0] >= 0)


def _shaped_like_follow_up(columns: list[Column], samples: Samples, is_event: bool) -> list[Column]:
    """The one or two columns that are distributed as a follow-up time is, and differ between two classes."""
    if len(samples.labels) != 2:
        return []
    if not is_event:  # among the thousands of an assay, some marker has that shape
        widths = Counter(column.file for column in columns)
        columns = [column for column in columns if widths[column.file] <= _WIDE]
    likely = [columns[i] for i in most_telling([column.values for column in columns], samples.classes, NARROW)]
    shaped = [column for column in likely if _ends_with_event(column.values, samples.classes, is_event)]
    if len(shaped) > _MOST_ALIKE:
        return []
    level = _CHANCE / max(len(columns), 1)
    return [column for column in shaped if association(column.values, samples.classes).p_value < level]


def _ends_with_event(values: Array, classes: Array, is_event: bool) -> bool:
    """Whether one class's values start near zero and thin out, while the other's run up to a sharp end.

    Events begin at once, and the end of a study cuts all other times off. A marker has a tail there instead: beyond
    its third quartile a normal one reaches as far as its middle half is wide, and an even spread half as far.
    """
    if not _could_be_times(values):
        return False
    events, others = _events_and_others(values, classes)
    if min(len(events), len(others)) < _FEWEST_TIMES:
        return False
    first_quartile, median, third_quartile, end = np.quantile(others, [0.25, 0.5, 0.75, 0.98])
    early_event, median_event, late_event = np.quantile(events, [0.1, 0.5, 0.98])
    starts_at_once = early_event < 0.15 * end and median_event < 0.5 * end and np.mean(events == 0) < 0.1
    # The more else speaks for a follow-up, the softer its end may be.
    if is_event:
        longest_tail = 1.5  # interquartile ranges
    elif median > 3 * median_event:
        longest_tail = 1.3
    else:
        longest_tail = 0.85
    has_short_tail = end - third_quartile <= longest_tail * (third_quartile - first_quartile)
    is_cut_off = has_short_tail and np.nanmax(values) < 1.4 * end and late_event > 0.5 * end
    thins_out = late_event - median_event > 1.3 * (median_event - events.min()) or first_quartile > 0.9 * end
    is_a_share = end <= 1 or 90 < end < 100
    is_plausible = is_event or (thins_out and not is_a_share)
    return bool(starts_at_once and is_cut_off and median > 1.5 * median_event and is_plausible)


def _events_and_others(values: Array, classes: Array) -> tuple[Array, Array]:
    """The times of the class with the shortest median, and those of the class with the longest."""
    parts = [values[(classes == c) & ~np.isnan(values)] for c in range(classes.max() + 1)]
    parts.sort(key=lambda part: np.median(part) if len(part) else np.inf)
    return parts[0], parts[-1]


def _count_left_early(values: Array, classes: Array) -> int:
    """How many without the event were followed for less time than nine in ten of the events took."""
    events, others = _events_and_others(values, classes)
    return int((others < np.quantile(events, 0.9)).sum()) if len(events) else 0
