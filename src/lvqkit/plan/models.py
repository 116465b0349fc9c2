"""The estimators that a plan stands for."""

from dataclasses import replace
from typing import Any

from sklearn.base import BaseEstimator

from lvqkit._base.notes import Option
from lvqkit.estimators.angle import AngleLVQ
from lvqkit.estimators.classifiers import GLVQ, GMLVQ, GRLVQ, LGMLVQ
from lvqkit.estimators.multicentre import MultiCentreLVQ
from lvqkit.plan.options import MULTICENTRE, PARAMETERS, Plan
from lvqkit.plan.rules import is_default
from lvqkit.selection.nafes.selector import NafesSelector
from lvqkit.selection.panel.selector import PanelSelector
from lvqkit.tuning.auto import AutoLVQ

_MODELS = {
    "glvq": GLVQ,
    "grlvq": GRLVQ,
    "gmlvq": GMLVQ,
    "lgmlvq": LGMLVQ,
    "angle": AngleLVQ,
    MULTICENTRE: MultiCentreLVQ,
}


def short_list_sparsity(n_rows: int) -> float:
    """Among features that all carry signal, this strength does as well as a cross-validated one, and far sooner.
    It falls with the rows as a lasso's should."""
    return 0.8 / n_rows**0.5


def classifier_of(plan: Plan) -> BaseEstimator:
    """The model as the options describe it."""
    weights = "balanced" if plan.balance else None
    if plan.model == "auto":
        # An empty mapping gives every class the factor 1, where None would follow the scoring.
        classifier = AutoLVQ(scoring=plan.scoring, scale="linear", class_weight=weights or {}, random_state=plan.seed)
    else:
        classifier = _MODELS[plan.model](class_weight=weights, random_state=plan.seed)
    # The study calibrates by itself, on held-out rows that also know of the selection.
    settings: dict[str, Any] = {"calibration": "training", "monotone": True}
    settings |= {name: getattr(plan, option) for option, name in PARAMETERS.items() if not is_default(plan, option)}
    if plan.sparsity and plan.loss is None:
        settings["loss"] = "soft"
    return classifier.set_params(**{name: settings[name] for name in settings.keys() & classifier.get_params()})


def selecting_classifier(plan: Plan) -> BaseEstimator:
    """The one whose relevances a selection reads. They have to be trained ones."""
    return classifier_of(replace(plan, model="gmlvq") if plan.model == MULTICENTRE else plan)


def wants_short_list(plan: Plan) -> bool:
    """Whether the selection is a test against noise, after which a sparse model is the default."""
    return plan.select and plan.panel is None and plan.threshold == "noise" and plan.sparsity is None


def short_list_obstacle(plan: Plan) -> tuple[Option, str] | None:
    """The option that rules such a model out, and why."""
    if plan.include:
        return Option("include"), "a sparse model could drop what was included"
    if plan.paired:
        return Option("groups"), "a sparse model does not compare within subjects"
    if plan.model == MULTICENTRE:
        return Option("centre"), "that holds better at a new centre"
    if plan.model != "gmlvq":
        return Option("model", plan.model), "only gmlvq finds one by default"
    if plan.loss == "margin":
        return Option("loss", "margin"), "a sparse model needs the soft loss"
    return None


def has_short_list(plan: Plan) -> bool:
    return wants_short_list(plan) and short_list_obstacle(plan) is None


def final_classifier(plan: Plan, n_units: int) -> BaseEstimator:
    """The one that predicts, for a table of this many rows or groups."""
    classifier = classifier_of(plan)
    if has_short_list(plan):
        return classifier.set_params(loss="soft", sparsity=short_list_sparsity(n_units))
    if plan.paired and plan.model == "gmlvq" and (plan.loss, plan.sparsity, plan.beta) == (None, None, None):
        # Where subjects differ far more than classes, the margin loss loses the direction between the classes.
        return classifier.set_params(loss="soft")
    return classifier


def procedure_of(plan: Plan, included: tuple[int, ...], n_units: int, in_full: bool) -> BaseEstimator:
    """What is fitted to the rows. Repeats skip the extras that change no selection and no prediction."""
    last = final_classifier(plan, n_units)
    if not in_full and last.get_params().get("sparsity"):
        last.set_params(history="least")
    if not plan.select:
        return last
    if plan.model == MULTICENTRE:  # which is fitted once the selection stands
        last = selecting_classifier(plan)
    shared: dict[str, Any] = {"scoring": plan.scoring, "include": included, "random_state": plan.seed}
    if plan.panel is not None:
        if not in_full:
            shared |= {"max_stand_ins": 0, "cv": 5 if plan.panel == "auto" else None}
        return PanelSelector(last, n_features=plan.panel, **shared)
    first = selecting_classifier(plan)
    return NafesSelector(
        first,
        final_estimator=None if last.get_params() == first.get_params() else last,
        validation=plan.validation,
        reject=None if plan.reject == "none" else plan.reject,
        threshold=plan.threshold,
        fdr=plan.fdr,
        **shared,
    )
