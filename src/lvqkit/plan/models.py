"""The estimators that a plan stands for."""

from typing import Any

from sklearn.base import BaseEstimator, clone

from lvqkit.estimators.angle import AngleLVQ
from lvqkit.estimators.classifiers import GLVQ, GMLVQ, GRLVQ, LGMLVQ
from lvqkit.plan.options import PARAMETERS, Plan
from lvqkit.plan.rules import is_default
from lvqkit.selection.base import BaseSelector
from lvqkit.selection.nafes import NafesSelector
from lvqkit.selection.panel.selector import PanelSelector
from lvqkit.tuning.choice import Search

_TRAINED = {"glvq": GLVQ, "grlvq": GRLVQ, "gmlvq": GMLVQ, "lgmlvq": LGMLVQ, "angle": AngleLVQ}


def short_list_sparsity(n_rows: int) -> float:
    """The sparsity that finds a short list: 0.8 / √n, which falls with the rows as a lasso's penalty should.

    Among features that all carry signal, it does as well as a cross-validated strength, and far sooner.
    """
    return 0.8 / n_rows**0.5


def search_of(plan: Plan) -> Search:
    """How the averaged model is fitted, and whether trained ones may take its place."""
    weights = "balanced" if plan.balance else None
    return Search(plan.scoring, weights, plan.seed, tries_trained=plan.model_name == "auto")


def classifier_of(plan: Plan) -> BaseEstimator:
    """The trained model that the options describe or, beside the averaged model, the GMLVQ that a selection reads."""
    kind = GMLVQ if plan.averages else _TRAINED[plan.model_name]
    classifier = kind(class_weight="balanced" if plan.balance else None, random_state=plan.seed)
    # The study calibrates by itself, on held-out rows that also know of the selection.
    settings: dict[str, Any] = {"calibration": "training", "monotone": True}
    settings |= {name: getattr(plan, option) for option, name in PARAMETERS.items() if not is_default(plan, option)}
    if plan.sparsity and plan.loss is None:
        settings["loss"] = "soft"
    return classifier.set_params(**{name: settings[name] for name in settings.keys() & classifier.get_params()})


def has_sparse_step(plan: Plan) -> bool:
    """Whether a sparse GMLVQ finds a short list among the features that stand above noise."""
    is_tested = plan.select and plan.panel is None and plan.threshold == "noise"
    is_open = plan.model_name == "gmlvq" and plan.sparsity is None and plan.loss != "margin"
    # It could drop what was included, and does not compare within subjects.
    return is_tested and is_open and not plan.include and not plan.paired


def final_classifier(plan: Plan, n_subjects: int) -> BaseEstimator:
    """The trained model that predicts, for a table of this many subjects."""
    classifier = classifier_of(plan)
    if has_sparse_step(plan):
        return classifier.set_params(loss="soft", sparsity=short_list_sparsity(n_subjects))
    is_loss_open = plan.loss is None and plan.sparsity is None and plan.beta is None
    if plan.paired and plan.model_name == "gmlvq" and is_loss_open:
        # Where subjects differ far more than classes, the margin loss loses the direction between the classes.
        return classifier.set_params(loss="soft")
    return classifier


def selector_of(
    plan: Plan, first: BaseEstimator, last: BaseEstimator, included: tuple[int, ...], in_full: bool
) -> BaseSelector:
    """The selector that reads the classifier `first`, and fits `last` to what it selects.

    Unless `in_full`, it skips the extras that change no selection and no prediction.
    """
    if not in_full and last.get_params().get("sparsity"):
        last = clone(last).set_params(history="least")
    shared: dict[str, Any] = {"scoring": plan.scoring, "include": included, "random_state": plan.seed}
    if plan.panel is not None:
        if not in_full:
            shared |= {"max_stand_ins": 0, "cv": 5 if plan.panel == "auto" else None}
        return PanelSelector(last, n_features=plan.panel, **shared)
    return NafesSelector(
        first,
        final_estimator=None if last.get_params() == first.get_params() else last,
        validation=plan.validation,
        reject=plan.reject,
        threshold=plan.threshold,
        fdr=plan.fdr,
        **shared,
    )
