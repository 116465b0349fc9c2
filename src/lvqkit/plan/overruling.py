"""Flags or keywords that are given beside a plan. They win, and change no more than they must."""

from dataclasses import replace
from typing import Any

from lvqkit._base.options import declared, several
from lvqkit.plan.options import Plan
from lvqkit.plan.rules import conflicts
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.columns.given import COLUMN_OPTIONS, contradict

_OF_THE_TARGET = ("positive", "classes", "merge")


def overruled(stored: Plan, given: dict[str, Any]) -> Plan:
    """An option for columns gives them that role, and the other columns keep theirs. Any other replaces the key."""
    asked = Plan(**given)
    changes = {name: getattr(asked, name) for name in given}
    if "target" in given and _names(stored.target) not in (set(), _names(asked.target)):
        changes = {name: declared(Plan)[name].default for name in _OF_THE_TARGET} | changes
    plan = replace(stored, **(changes | _roles(stored, asked, set(given))))
    outdated = conflicts(plan).keys() - given.keys()
    return replace(plan, **{name: declared(Plan)[name].default for name in outdated})


def _roles(stored: Plan, asked: Plan, given: set[str]) -> dict[str, Any]:
    roles: dict[str, Any] = {"left_out": stored.left_out}
    for option, declaration in COLUMN_OPTIONS.items():
        rivals = [other for other in given.intersection(COLUMN_OPTIONS) if contradict(option, other)]
        taken = {name for other in rivals for name in _names(getattr(asked, other))}
        kept = [column for column in several(getattr(stored, option)) if loose(str(column)) not in taken]
        if asked.only and option in ("only", "keep", "clinical"):
            kept = [column for column in kept if loose(str(column)) in _names(asked.only) and option != "only"]
        elif option == "only" and not kept:
            kept = list(stored.only)  # an empty list would make every column a feature
        new = several(getattr(asked, option))
        if declaration.is_repeated:
            roles[option] = (*kept, *new)
        elif option not in given:
            roles[option] = next(iter(kept), None)
        else:  # yesterday's target must not become today's feature
            roles["left_out"] += tuple(map(str, kept))
    return roles


def _names(columns: Any) -> set[str]:
    return {loose(str(column)) for column in several(columns)}
