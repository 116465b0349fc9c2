"""Which level of a status is the event. A wrong guess turns every answer round, so few codings are trusted."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, Question, listed, quoted
from lvqkit.plan.checks.positive import level_words
from lvqkit.tables.checks.association import centred_ranks
from lvqkit.tables.columns.levels import index_among

_FREE = re.compile(r"\b(alive|living|censored|cens|survived|survivor|free|ned|none|lost|(no|non|not|without) \w+)\b")
_EVENT = re.compile(
    r"\b(dead|died|death|deceased|expired|dod|event|relapsed?|recurred|recurrence|progressed|progression|metastasis"
    r"|failed|failure|uncensored|verstorben|tot)\b"
)
_CODES = [("no", "yes"), ("n", "y"), ("false", "true"), ("nein", "ja"), ("0", "1"), ("1", "2"), ("0", "2")]
# Under such a name, a yes or a 1 may be either.
_OF_NO_EVENT = re.compile(r".*\b(cens\w*|cnsr|alive|living|survived|survivor|lost)\b.*|survival|.* free")
_MUCH_LATER = 0.75  # the chance that an event's time is longer than a censored one's
_MOST_LEVELS = 10


def status_findings(
    statuses: Array, time: Array, name: str, positive: str | None, censored: Sequence[str]
) -> Iterator[Message]:
    """Guess the level that is the event, unless it is given, and ask about any doubt or any further level.

    `statuses` are the rows' levels as text, and `name` is their column's.
    """
    levels = np.unique(statuses).tolist()
    if len(levels) > _MOST_LEVELS:
        text = "{name} has {count:,} different values, too many for a status such as 0 and 1, or alive and dead."
        remedy = "Give the status as {@target}, and the follow-up as {@time}."
        raise InputError(
            Note("no_status", text, remedy, answers=[Option("target")], name=quoted(name), count=len(levels))
        )
    named = [level_named(given, levels, "censored") for given in censored]
    others = [level for level in levels if level not in named]
    event = _event_among(others, name) if positive is None else level_named(positive, levels, "positive")
    if event in named:
        text = "{level} is given as both {@positive} and {@censored}."
        raise InputError(Note("two_roles", text, "Leave out one of them.", level=quoted(str(event))))
    is_coded = event is not None and not _EVENT.search(level_words(f"{name} {event}"))
    if event is None or (positive is None and is_coded and _are_much_later(statuses == event, time)):
        yield _which_event(others, name)
        return
    if positive is None:
        text = "The event is {level} in {name}. Any other row counts as free of it until its time."
        yield Guess("positive", text, answers=[Option("positive")], value=event, level=quoted(event), name=quoted(name))
    unexplained = [level for level in others if level != event]
    if len(levels) > 2 and (plain := _plainly_censored(unexplained, levels)) is not None:
        unexplained.remove(plain)
    for level in unexplained if len(levels) > 2 else ():
        yield _further_level(level, event, name)


def level_named(given: str, levels: list[str], option: str) -> str:
    """The level of the status that the user's name means. An unknown one is refused."""
    index = index_among(given, levels)
    if index < 0:
        facts: dict[str, Any] = {"option": Option(option, given), "names": listed(levels, 30)}
        raise InputError(Note("no_such_level", "{option} is no level of the status.", "They are {names}.", **facts))
    return levels[index]


def _event_among(levels: list[str], name: str) -> str | None:
    """The one level that is plainly the event, by its words or by a usual code; None if there is none."""
    spelled = [level_words(level) for level in levels]
    is_free = [bool(_FREE.search(text)) for text in spelled]
    events = [i for i, text in enumerate(spelled) if _EVENT.search(text) and not is_free[i]]
    if len(events) == 1:
        return levels[events[0]]
    if len(levels) == 2 and sum(is_free) == 1 and re.search("cens", spelled[is_free.index(True)]):
        return levels[is_free.index(False)]
    if _OF_NO_EVENT.fullmatch(level_words(name)):
        return None
    for absent, present in _CODES:
        if set(spelled) in ({absent, present}, {present}):
            return levels[spelled.index(present)]
    return None


def _plainly_censored(unexplained: list[str], levels: list[str]) -> str | None:
    """The first of these levels that is named as free of the event, or is the lowest of a status of numbers."""
    named = [level for level in unexplained if _FREE.search(level_words(level)) or level_words(level) == "no"]
    if all(level.isdigit() for level in levels) and min(levels, key=int) in unexplained:
        return min(levels, key=int)
    return min(named, key=len, default=None)


def _are_much_later(is_event: Array, time: Array) -> bool:
    """Whether the supposed events come far later than the censored times, by Mann and Whitney's U with z above 3."""
    n_events = int(is_event.sum())
    n_pairs = n_events * (len(time) - n_events)
    excess = float(centred_ranks(time)[is_event].sum())  # U less its expectation
    return excess > max((_MUCH_LATER - 0.5) * n_pairs, 3 * np.sqrt(n_pairs * (len(time) + 1) / 12))


def _which_event(levels: list[str], name: str) -> Message:
    """Ask which level is the event."""
    text = "Which level of {name} means that the event happened? It has {levels}."
    answers = [Option("positive"), *(Option("positive", level) for level in levels)]
    facts: dict[str, Any] = {"name": quoted(name), "levels": listed(levels)}
    return Question("positive", text, "Name it with {option}.", answers=answers, option=Option("positive"), **facts)


def _further_level(level: str, event: str, name: str) -> Message:
    """Ask what a third level of the status is."""
    text = "What does {level} in {name} mean? The event is {event}."
    remedy = "If it is the event too, {pass} {@merge}. If the follow-up ended without the event, {@censored}; for a "
    remedy += "competing event, such as another cause of death, the risks are then too high."
    answers = [Option("merge", f"{event}={level}"), Option("censored", level)]
    facts: dict[str, Any] = {"level": quoted(level), "name": quoted(name), "event": quoted(event)}
    return Question("further_status", text, remedy, columns=[name], answers=answers, **facts)
