"""The sentences of a methods paragraph that are about classes. [key] cites a source of `report.methods`."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.notes import counted
from lvqkit.core.preprocessing.scale import FEW_ROWS
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.shrinkage import ANCHOR_BETA, MOST_MIXED
from lvqkit.evaluation.class_held_out import ClassHeldOut, ClassTruth
from lvqkit.evaluation.class_measures import SCORINGS
from lvqkit.plan.models import classifier_of
from lvqkit.plan.roles import sample_of
from lvqkit.study.class_sweep import SweepAnalysis
from lvqkit.study.result import Analysis

_MODELS = {
    "GLVQ": "generalized learning vector quantization (GLVQ) [glvq]",
    "GRLVQ": "generalized relevance learning vector quantization (GRLVQ) [glvq] [grlvq]",
    "GMLVQ": "generalized matrix learning vector quantization (GMLVQ) [glvq] [gmlvq]",
    "LGMLVQ": "localized generalized matrix learning vector quantization (LGMLVQ) [glvq] [gmlvq]",
    "AngleLVQ": "matrix learning vector quantization [glvq] [gmlvq] with a distance based on angles (angle LVQ)",
}
_SCHEMES = {"mutation": "mutation validation", "holdout": "holdout validation", "cv": "cross-validation"}
_WEIGHTED = ", weighted by an inner cross-validation."
_AT_CENTRES = " with 4 strong penalties and 3 scalings of the features, for the classes' differences within centres."


def selection_methods(analysis: Analysis) -> Iterator[str]:
    """Sentences on the Nafes selection, if one was run: its model, and its test against noise or its threshold."""
    plan = analysis.plan
    noise = analysis.noise
    sample = sample_of(analysis.table)
    if noise:
        model = "a regularised GMLVQ [penalty]" if plan.averages else _model_in_words(noise.estimator)
        yield f"Features were selected by the Nafes procedure [nafes], from {model}."
        if not plan.averages:
            yield f"The number of prototypes was chosen by {_SCHEMES[plan.validation]}."
    if noise and noise.n_rounds:
        is_wide = analysis.table.X.shape[1] > sample.sampling.subjects_per_stratum.sum()
        yield (
            f"A feature had to exceed the best permuted copy over {noise.n_rounds} refits, or differ by class "
            f"(1,000 permutations, nominal family-wise error rate {'at most 5' if is_wide else 1}%) "
            f"[shuffles]. Others were called tentative at a false discovery rate of {100 * plan.fdr:g}% [fdr], by "
            "rank or exact tests."
        )
    elif noise:
        yield f"A feature was kept if its relevance exceeded {plan.threshold:g}, with no test against noise."
    if plan.select and plan.centre is None and not plan.paired and sample.is_paired:
        yield "Features were compared within groups."


def classifier_methods(analysis: Analysis) -> Iterator[str]:
    """Sentences on the classifier: a trained one with its settings, or else how the averaged one was made."""
    plan = analysis.plan
    if analysis.trained is not None:
        yield f"The classifier was {_model_in_words(analysis.trained)}."
        if plan.averages:
            yield "It was chosen over an averaged ridge discriminant by an inner cross-validation (AutoLVQ)."
        return
    if not plan.averages:
        return
    has_centres = plan.centre is not None and not plan.paired
    yield (
        "The classifier (AutoLVQ) was a matrix learning vector quantization model [gmlvq] with the class means as "
        "prototypes. Its matrix was the average of ridge discriminants [discriminant]"
        + (_AT_CENTRES if has_centres else _WEIGHTED)
    )
    is_ranked = plan.of_assay().column_scale == "auto" and not plan.adjust
    if is_ranked and len(analysis.table.X) >= FEW_ROWS:
        halfway = "the mean of each feature's standardised value and its standardised percentile"
        yield "It read each feature's percentile." if has_centres else f"It read {halfway}."
    if plan.adjust:
        yield "The adjustment spared the classes' difference only as far as inner folds confirmed it."
    if plan.select and plan.panel is None:
        yield ("Its features were chosen by forward selection, to reproduce that score [projection].")


def diagnosis_methods(analysis: Analysis, held_out: ClassHeldOut) -> Iterator[str]:
    """Sentences on the measures and their intervals, the calibration, the cut-off, the comparator and any pairing."""
    plan = analysis.plan
    truth = held_out.truth
    about = "each class against the rest" if truth.positive is None else f"{truth.labels[truth.positive]} as positive"
    *others, last = (measure.label for measure in held_out.measures)
    yield (
        f"The held-out {', '.join(others)} and {last}, with {about}, have 95% intervals from a Bayesian bootstrap "
        f"[bootstrap] over {'samples' if truth.groups is None else 'subjects'}, widened for the overlap of the folds."
    )
    yield "Probabilities were calibrated by a cross-validation inside the training samples."
    for name in ("sensitivity", "specificity"):
        if target := getattr(plan, name):
            yield f"It also gave the cut-off, for a {name} of {target:g}."
    if analysis.model is not None and (cutoff := analysis.model.cutoff_probability):
        yield f"The cut-off was {cutoff:.3g}."
    if plan.prevalence:
        yield f"Probabilities and predictive values are for a prevalence of {plan.prevalence:g}."
    yield "The comparator was ridge logistic regression on all features, treated alike."
    if plan.paired:
        yield "Odds ratios are from conditional logistic regression (Firth's if separated), with Wald intervals."
    else:
        within = "" if plan.centre is None else " within centres"
        yield f"Odds ratios are from logistic regression{within} (Firth's if separated), with Wald intervals."
    if plan.paired:
        yield (
            "The design was paired: features were compared within subjects, and the paired score is the share of "
            "held-out subjects whose samples the model put in the right order."
        )


def cohort_methods(cohort: Cohort, truth: ClassTruth) -> Iterator[str]:
    """Sentences that say whether a finished model was only applied to a cohort, or was recalibrated on it."""
    if isinstance(cohort, Recalibrated):
        refitted = "intercept" if cohort.slope is None else "intercept and slope"
        yield (
            f"The finished model was recalibrated on them: the {refitted} of its log-odds and its cut-off were "
            f"refitted, for a prevalence of {truth.prevalence:.3g}. Figures are from a 5-fold cross-validation of that "
            "step, with intervals from a Bayesian bootstrap."
        )
    else:
        yield "The finished model was applied to them. Its preprocessing, calibration and cut-off were not refitted."
        yield f"Intervals are from a Bayesian bootstrap over {'samples' if truth.groups is None else 'groups'}."


def sweep_methods(analysis: SweepAnalysis) -> str:
    """Sentences on a sweep: the model, the values of η, the splits, and the rule that chose one."""
    result = analysis.result
    plan = analysis.resolved.plan
    return (
        f"We trained {_MODELS[type(classifier_of(plan)).__name__]} with {len(result.etas)} values of the "
        f"log-determinant penalty η [penalty] on {len(result.test_errors)} stratified random splits, each with a "
        f"third held out. The error is one minus the {SCORINGS[plan.scoring].label}. We chose the largest η within one "
        "standard error of the best, paired by split."
    )


def _model_in_words(lvq: FittedLVQ) -> str:
    """A trained classifier in words: its kind, prototypes, rank, loss and penalty, and any shrinkage or sparsity."""
    most = int(np.bincount(lvq.model_.prototype_classes).max())
    text = f"{_MODELS[type(lvq).__name__]} with {counted(most, 'prototype')} per class"
    if lvq.n_components:
        text += f", a rank of {lvq.model_.eigenvalues.shape[1]}"
    text += ", the loss of robust soft LVQ [soft]" if lvq.loss == "soft" else f", a softplus loss (β = {lvq.beta:g})"
    if lvq.regularization_:
        text += f" and a log-determinant penalty (η = {lvq.regularization_:.2g}) [penalty]"
    if lvq.shrinkage:
        text += (
            f", joined with {_MODELS['GRLVQ']} (β = {ANCHOR_BETA:g}), which gave {lvq.shrinkage:.0%} of the log-odds"
        )
        if lvq.model_.span.n_dimensions == MOST_MIXED:
            text += f", on its {MOST_MIXED} most relevant features"
    if lvq.sparsity:
        strength = f"strength {lvq.sparsity_:.2g}"
        if lvq.sparsity == "auto":
            strength += ", the sparsest within one standard error of the best cross-validated log-loss, and then pruned"
        kept = counted(int((lvq.feature_importances_ > 0).sum()), "feature")
        text += (
            f", fitted to the {kept} left by a squared group-lasso penalty on the columns of its matrix ({strength})"
        )
    return text
