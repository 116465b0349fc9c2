"""Options that do not go together. One that would change nothing is refused."""

from collections.abc import Iterator
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, listed, quoted
from lvqkit._base.options import declared
from lvqkit.plan.options import MULTICENTRE, OPTIONS_OF_KIND, PARAMETERS, Plan, Selecting, by_assay

# For each model, the options that it has no use for.
_NOT_OF_MODEL = {
    "auto": tuple(PARAMETERS),
    "glvq": ("rank", "regularization", "sparsity"),
    MULTICENTRE: tuple(PARAMETERS),
    "grlvq": ("rank",),
}


def is_default(plan: Plan, name: str) -> bool:
    return bool(getattr(plan, name) == declared(Plan)[name].default)


def of_other_kinds(plan: Plan) -> dict[str, Message]:
    """The options that the plan's kind of outcome does not have, each with the reason."""
    reasons: dict[str, Message] = {}
    text = "{option} does not apply where the outcome is {kind}. It is for {other}."
    for kind, names in OPTIONS_OF_KIND.items():
        for name in names:
            if name not in OPTIONS_OF_KIND[plan.outcome_kind]:
                facts: dict[str, Any] = {"option": Option(name), "kind": plan.outcome_kind}
                reasons.setdefault(
                    name, Note("unused_option", text, "Leave it out.", other=Option("outcome", kind), **facts)
                )
    if plan.model == "auto":  # every kind has that one
        reasons.pop("model", None)
    return reasons


def inapplicable(plan: Plan) -> dict[str, Message]:
    """The options that have no effect under this plan, each with the first reason."""
    reasons = of_other_kinds(plan)
    remedy = "Leave out one of them."
    for names, text, other in _exemptions(plan):
        for name in names:
            reasons.setdefault(name, Note("unused_option", text, remedy, option=Option(name), other=other))
    return reasons


def conflicts(plan: Plan) -> dict[str, Message]:
    """The options that were given and cannot stand, each with the reason."""
    reasons = {name: reason for name, reason in inapplicable(plan).items() if not is_default(plan, name)}
    for option in declared(Plan).values():
        for other in option.excludes:
            if not is_default(plan, option.name) and not is_default(plan, other):
                text = "{first} and {second} do one job in two ways."
                remedy = "Give one of them."
                reason = Note("two_ways", text, remedy, first=Option(option.name), second=Option(other))
                reasons |= {option.name: reason, other: reason}
    return reasons


def check_rules(plan: Plan) -> None:
    """Refuse a choice for an assay that the plan does not have, and options that cannot stand together."""
    assays = [assay.name for assay in plan.assay]
    options_by_assay = [option.name for option in declared(Plan).values() if option.is_by_assay]
    for option in options_by_assay:
        for name in by_assay(getattr(plan, option)).keys() - {"", *assays}:
            text = "{option} names the assay {name}, and no {@assay} has that name."
            remedy = "The assays are {assays}." if assays else "With one table, give the method alone."
            raise InputError(
                Note("no_such_assay", text, remedy, option=Option(option), name=quoted(name), assays=listed(assays))
            )
    for reason in conflicts(plan).values():
        raise InputError(reason)


def _exemptions(plan: Plan) -> Iterator[tuple[tuple[str, ...], str, Option]]:
    """Sets of options that have no effect, each with a message's text and the option that is the cause."""
    does_not_apply = "{option} does not apply to {other}."
    if not plan.select:
        yield (
            tuple(declared(Selecting)),
            "{option} is for a selection, and {other} makes none.",
            Option("select", False),
        )
    if plan.panel is not None:
        yield ("threshold", "fdr", "validation", "reject"), "{option} does not apply to a {other}.", Option("panel")
    if plan.normalize == "none" and plan.divide_by is None:
        yield ("logged",), "{option} matters only to {other}.", Option("normalize")
    if plan.threshold != "noise":
        yield ("fdr",), does_not_apply, Option("threshold", plan.threshold)
    if plan.model not in ("lgmlvq", "auto"):
        yield ("reject",), "{option} does not apply without local matrices ({other}).", Option("model", "lgmlvq")
    if plan.loss == "soft" or plan.sparsity:
        yield (
            ("beta",),
            "{option} does not apply to the soft loss ({other}).",
            Option("loss" if plan.loss else "sparsity"),
        )
    idle = _NOT_OF_MODEL.get(plan.model or "", ())
    if plan.sparsity == 0:  # that asks for no penalty, and these models have none
        idle = tuple(name for name in idle if name != "sparsity")
    yield idle, does_not_apply, Option("model", plan.model)
