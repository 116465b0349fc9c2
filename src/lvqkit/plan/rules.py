"""Options that do not go together. One that would change nothing is refused."""

from collections.abc import Iterator

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, listed, quoted
from lvqkit._base.options import declared
from lvqkit.plan.options import MULTICENTRE, PARAMETERS, Plan, Selecting, by_assay

_NOT_OF_MODEL = {
    "auto": tuple(PARAMETERS),
    "glvq": ("rank", "regularization", "sparsity"),
    MULTICENTRE: tuple(PARAMETERS),
    "grlvq": ("rank",),
}


def is_default(plan: Plan, name: str) -> bool:
    return bool(getattr(plan, name) == declared(Plan)[name].default)


def inapplicable(plan: Plan) -> dict[str, Message]:
    """The options that have no effect under this plan, each with the reason."""
    found: dict[str, Message] = {}
    for names, text, other in _exemptions(plan):
        for name in names:
            remedy = "Leave out one of them."
            found.setdefault(name, Note("unused_option", text, remedy, option=Option(name), other=other))
    return found


def conflicts(plan: Plan) -> dict[str, Message]:
    """The options that were given and cannot stand, each with the reason."""
    found = {name: reason for name, reason in inapplicable(plan).items() if not is_default(plan, name)}
    for one in declared(Plan).values():
        for other in one.excludes:
            if not is_default(plan, one.name) and not is_default(plan, other):
                text, remedy = "{first} and {second} do one job in two ways.", "Give one of them."
                reason = Note("two_ways", text, remedy, first=Option(one.name), second=Option(other))
                found |= {one.name: reason, other: reason}
    return found


def check_rules(plan: Plan) -> None:
    assays = [one.name for one in plan.assay]
    for option in (one.name for one in declared(Plan).values() if one.is_by_assay):
        for name in by_assay(getattr(plan, option)).keys() - {"", *assays}:
            text = "{option} names the assay {name}, and no {@assay} has that name."
            remedy = "The assays are {assays}." if assays else "With one table, give the method alone."
            raise InputError(
                Note("no_such_assay", text, remedy, option=Option(option), name=quoted(name), assays=listed(assays))
            )
    for reason in conflicts(plan).values():
        raise InputError(reason)


def _exemptions(plan: Plan) -> Iterator[tuple[tuple[str, ...], str, Option]]:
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
    # A sparsity of 0 asks for no penalty, and these models have none.
    idle = tuple(name for name in _NOT_OF_MODEL.get(plan.model or "", ()) if (name, plan.sparsity) != ("sparsity", 0))
    yield idle, does_not_apply, Option("model", plan.model)
