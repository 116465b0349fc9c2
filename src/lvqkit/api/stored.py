"""A stored `result.json` in a few words, for lists and comparisons of studies."""

from typing import Any

from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.report.numbers import in_brief
from lvqkit.study.tasks import measures_of

_CLASSES = "classes"  # the only kind of outcome in results that name none
_MOST_NAMED = 6


def result_in_brief(result: dict[str, Any]) -> str:
    """A result's outcome and its held-out concordance; empty if it has none."""
    measure = measures_of(result.get("outcome", _CLASSES))[0]
    concordance = in_brief(Estimate.read(result["score"], measure.name), measure)
    if not concordance:
        return ""
    return ": ".join(filter(None, [_outcome_in_words(result), f"held-out {measure.label} {concordance}"]))


def result_figures(result: dict[str, Any]) -> dict[str, str]:
    """A result's outcome, size and measures, each under its title. What it lacks is empty."""
    kind = result.get("outcome", _CLASSES)
    positive = result.get("positive") or result.get("settings", {}).get("positive")
    figures = {"Predicts": _outcome_in_words(result), "Rows": f"{result['n_samples']:,}"}
    measures = measures_of(kind)
    if kind == _CLASSES and positive is None:  # the others are then of no class in particular
        measures = measures[:1]
    elif kind == _CLASSES:
        figures["Positive class"] = str(positive)
    if horizon := result.get("horizon"):
        figures["Risks by the time"] = f"{horizon:g}"
    return figures | {one.title: in_brief(Estimate.read(result["score"], one.name), one) for one in measures}


def _outcome_in_words(result: dict[str, Any]) -> str:
    """The first classes or, for another kind of outcome, its column if the result names it."""
    if result.get("outcome", _CLASSES) == _CLASSES:
        return ", ".join(list(result["classes"])[:_MOST_NAMED])
    return str(result["settings"].get("target") or "")
