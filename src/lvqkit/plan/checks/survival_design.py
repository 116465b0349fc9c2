"""Whether a follow-up can be learned from and scored: its columns, its events, its subjects and its horizon."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Message, Note, Option, Question, counted, quoted
from lvqkit.core.response import time_in_words
from lvqkit.outcomes.survival import SurvivalOutcome, default_horizon
from lvqkit.plan.checks.status import status_findings
from lvqkit.plan.options import Plan
from lvqkit.tables.columns.times import unit_of
from lvqkit.tables.samples.subjects import INDEPENDENT, OR_INDEPENDENT
from lvqkit.tables.table import Table

FEWEST_EVENTS = 10
_FEWEST_BY_HORIZON = 3  # events
_FEW_AT_HORIZON = 10  # rows that are still followed


def outcome_of(plan: Plan, table: Table) -> SurvivalOutcome:
    """A table's follow-up, once it is known which status is the event."""
    assert table.time is not None
    return SurvivalOutcome(table.y.astype(str) == plan.positive, table.time)


def status_and_time(plan: Plan, table: Table) -> Iterator[Message]:
    """Ask for the columns of the status and the time, and find the level that is the event."""
    if table.y is None:
        text = "Which column says whether the event happened?"
        yield Question("no_target", text, "Name it with {@target}.", answers=[Option("target")])
    elif table.time is None:
        yield no_time()
    else:
        statuses = table.y.astype(str)
        yield from status_findings(statuses, table.time, str(table.schema.target), plan.positive, plan.censored)


def no_time() -> Message:
    """The question for the column of the follow-up times."""
    return Question(
        "no_time", "Which column holds the follow-up time?", "Name it with {@time}.", answers=[Option("time")]
    )


def enough_events(plan: Plan, table: Table) -> Iterator[Message]:
    """Ask for at least ten events at several times, and for one row a subject."""
    outcome = outcome_of(plan, table)
    if outcome.n_informative < FEWEST_EVENTS:
        text = "Too few events: {level} stands in {count} of {name}, and a prognosis needs at least {fewest}."
        remedy = "Check {@positive}, or follow more subjects for longer."
        facts: dict[str, Any] = {"level": quoted(str(plan.positive)), "name": quoted(str(table.schema.target))}
        yield Question(
            "few_events", text, remedy, count=counted(outcome.n_informative, "row"), fewest=FEWEST_EVENTS, **facts
        )
    elif not np.ptp(outcome.time):
        text = "Every row has the same time in {name}, so there is no follow-up to learn from."
        remedy = "Check {@time}, or leave it out to predict the status as a class."
        yield Question("one_time", text, remedy, answers=[Option("time")], name=quoted(str(table.schema.time)))
    yield from one_row_a_subject(table.groups, table.schema.groups)


def one_row_a_subject(groups: Array | None, name: str | None) -> Iterator[Message]:
    """Ask if some subject has several rows, which would count its event more than once."""
    if groups is not None and (n_repeated := int((np.unique(groups, return_counts=True)[1] > 1).sum())):
        text = "There are several rows for {count}{where}, and a prognosis takes one row for each subject."
        remedy = "Keep each one's first sample, as with {@where}, and count the time from it." + OR_INDEPENDENT
        where = f" of {quoted(name)}" if name else ""
        answers = [Option("where"), INDEPENDENT]
        yield Question(
            "repeated_follow_up", text, remedy, answers=answers, count=counted(n_repeated, "subject"), where=where
        )


def horizon(plan: Plan, table: Table) -> Iterator[Message]:
    """Choose a horizon, or check the one that was given."""
    outcome = outcome_of(plan, table)
    unit = unit_of(table.schema.time)
    if plan.horizon is None:
        chosen = default_horizon(outcome, unit)
        text = "Risks are given by {when}, a round time that enough subjects reach."
        yield Guess("horizon", text, answers=[Option("horizon")], value=chosen, when=time_in_words(chosen, unit))
        return
    yield from reachable_horizon(outcome, plan.horizon)
    if (n_events := outcome.until(plan.horizon).n_informative) < _FEWEST_BY_HORIZON:
        text = "By the horizon of {horizon:g} there are only {count}; half of all events came by {median:g}."
        remedy = "Give a later {@horizon}, in the unit of the follow-up."
        facts: dict[str, Any] = {"horizon": plan.horizon, "median": outcome.median_event_time}
        yield Question(
            "early_horizon", text, remedy, answers=[Option("horizon")], count=counted(n_events, "event"), **facts
        )


def reachable_horizon(outcome: SurvivalOutcome, horizon: float) -> Iterator[Message]:
    """Ask about a horizon beyond the longest follow-up, and warn of one that few subjects reach."""
    longest = float(outcome.time.max())
    n_followed = int((outcome.time >= horizon).sum())
    if horizon > longest:
        text = "The horizon of {horizon:g} is beyond the longest follow-up, {longest:g}."
        remedy = "Check the unit of the times. If it is right, {pass} an earlier one, such as {@horizon}."
        earlier = default_horizon(outcome)
        answers = [Option("horizon", int(earlier) if earlier.is_integer() else earlier)]
        yield Question("late_horizon", text, remedy, answers=answers, horizon=horizon, longest=longest)
    elif n_followed < _FEW_AT_HORIZON:
        text = "The follow-up reaches the horizon in only {count}, so the risks by then and their scores are unsure."
        count = counted(n_followed, "subject")
        yield Note("few_at_horizon", text, "An earlier {@horizon} is safer.", warning=True, count=count)
