"""The answer as lines of plain text."""

from collections.abc import Iterator
from typing import Any

from lvqkit._base.notes import counted, listed, quoted
from lvqkit.evaluation.scores import baseline_rule

_MOST_NAMES = 20
COMPARATORS = {
    "logistic": "logistic regression",
    "against": "the other model",
    "clinical": "the clinical columns alone",
}
_SCORES = {"selected": "features selected in each fold", "all": "all features", "covariates": "the covariates alone"}


def shown_names(result: dict[str, Any], key: str) -> list[str]:
    return [result.get("names", {}).get(name, name) for name in result[key]]


def score_lines(result: dict[str, Any]) -> Iterator[str]:
    """From what `result.json` holds."""
    if "stand_ins" in result and result["selected"]:
        yield "Features outside the panel may still be informative."
    elif "selected" in result and "stand_ins" not in result:
        yield from _list_lines(result)
        yield ", ".join(f"{len(result[status])} {status}" for status in ("selected", "tentative", "rejected"))
    if "stability" in result and result["short_list"]:
        yield from _stability_lines(result["stability"], result["score"]["folds"])
    if not result["short_list"]:
        yield "No model was saved. More samples may show a weak effect; to use all features together, train a model."
    if "model_choice" in result and result["settings"]["loss"] is not None:  # a trained model has won
        yield result["model_choice"]
    score = result["score"]
    count = result["settings"]["repeats"]
    repeats = f" (the mean of {count} divisions)" if count > 1 else ""
    yield ""
    yield f"Held-out {score['metric'].replace('_', ' ')} over {score['folds']} folds{repeats}, with 95% intervals:"
    for key, name in _SCORES.items():
        if key in score:
            low, high = score[f"{key}_interval"]
            yield f"  {score[key]:.3f} ({low:.3f} to {high:.3f})  {name}"
    yield f"  {score['baseline']:.3f}{'':19}{baseline_rule(score['metric'])} (baseline)"
    yield from figure_lines(result)
    if clinical := result["comparators"].get("clinical"):
        gain = "{:.3f} ({:.3f} to {:.3f})".format(clinical["auc_difference"], *clinical["auc_difference_interval"])
        yield f"  {gain}  added to that, on the {counted(clinical['n'], 'row')} that have them all"
    if len(score["by_size"]) > 2 and result["short_list"]:
        aucs = (f"{own['n_features']:,}: {own['auc']:.3f}" for own in score["by_size"])
        yield f"The AUC by the number of features: {', '.join(aucs)}"
    if "assays" in result:
        yield "The AUC of each assay alone:"
        for name, own in result["assays"].items():
            auc = "{:.3f} ({:.3f} to {:.3f})".format(own["auc"], *own["auc_interval"])
            yield f"  {auc}  {name}, which has {own['relevance_share']:.0%} of the relevance"
    if "centres" in result:
        yield "The AUC is taken within each centre, and pooled:"
        yield from _part_lines(result["centres"])
        yield "  {:.3f} ({:.3f} to {:.3f})  by ordinary folds, at centres that the model has seen".format(
            score["auc_mixed_folds"], *score["auc_mixed_folds_interval"]
        )
    if "paired" in score:
        yield "The design is paired. Held-out subjects whose rows are put in the right order (chance is 0.5):"
        yield "  {:.3f} ({:.3f} to {:.3f})".format(score["paired"], *score["paired_interval"])


def _list_lines(result: dict[str, Any]) -> Iterator[str]:
    used, helping = shown_names(result, "short_list"), shown_names(result, "only_helping")
    if helping:
        if shown := [name for name in used if name not in helping]:
            yield f"In the model, and selected: {listed(shown, _MOST_NAMES)}."
        yield f"In the model only to help, and not shown to matter: {listed(helping, _MOST_NAMES)}."
    elif 0 < len(used) < len(result["selected"]):
        yield f"The model uses {listed(used, _MOST_NAMES)}."


def _stability_lines(stability: dict[str, Any], n_folds: int) -> Iterator[str]:
    if (index := stability["short_list_index"]) is not None:
        yield f"Stability over {n_folds} folds: {max(index, 0):.2f} (0 is chance, 1 is always the same)"
    if stability["over"] == "halves" and stability["index"] is not None:
        yield f"Stability of the selection over {stability['count']} halves: {max(stability['index'], 0):.2f}"


def figure_lines(result: dict[str, Any]) -> Iterator[str]:
    score, positive = result["score"], result["positive"]
    shown = [(score, "auc", "AUC"), (score, "sensitivity", "sensitivity"), (score, "specificity", "specificity")]
    if positive is not None:
        yield f"With {quoted(positive)} as the positive class:"
    elif len(score["by_class"]) == 2:
        yield "With no class named as the positive one:"
        shown[1:] = [
            (own, "sensitivity", f"sensitivity for {quoted(label)}") for label, own in score["by_class"].items()
        ]
    else:
        yield "Each class against the rest, on average:"
    predictive = {"ppv": "positive predictive value", "npv": "negative predictive value"}
    shown += [(score, key, name) for key, name in predictive.items() if key in score]
    shown += [(other, "auc", f"AUC of {COMPARATORS[name]}") for name, other in result.get("comparators", {}).items()]
    shown += [(own, "auc", "AUC in the model's own study") for own in [result.get("training")] if own]
    for figures, key, name in shown:
        if figures[key] is not None:
            low, high = figures[f"{key}_interval"]
            yield f"  {figures[key]:.3f} ({low:.3f} to {high:.3f})  {name}"
    for name, levels in result.get("subgroups", {}).items():
        yield f"The AUC by {quoted(name)}:"
        yield from _part_lines(levels)


def _part_lines(parts: dict[str, dict[str, Any]]) -> Iterator[str]:
    for name, own in parts.items():
        auc = "" if own["auc"] is None else "{:.3f} ({:.3f} to {:.3f})".format(own["auc"], *own["auc_interval"])
        rates = [f"{key} {own[key]:.0%}" for key in ("sensitivity", "specificity") if own[key] is not None]
        yield f"  {auc:22}  {name}: {', '.join([counted(own['n'], 'row'), *rates])}"
