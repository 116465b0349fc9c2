"""The paragraph for a paper's methods, and the sources that it cites."""

import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, counted, exclusions
from lvqkit._base.wording import PYTHON
from lvqkit.core.preprocessing.base import Step
from lvqkit.core.preprocessing.scale import FEW_ROWS
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.shrinkage import ANCHOR_BETA, MOST_MIXED
from lvqkit.plan.models import classifier_of
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import roles_of
from lvqkit.plan.steps import in_words
from lvqkit.report.assays import assay_methods
from lvqkit.report.numbers import percent
from lvqkit.report.words import METRICS
from lvqkit.study.description import class_sizes
from lvqkit.study.preparation import sample_of
from lvqkit.study.result import Analysis
from lvqkit.study.sweep import SweepAnalysis
from lvqkit.tables.table import Table
from lvqkit.validation.design import is_paired

_MODELS = {
    "GLVQ": "generalized learning vector quantization (GLVQ) [glvq]",
    "GRLVQ": "generalized relevance learning vector quantization (GRLVQ) [glvq] [grlvq]",
    "GMLVQ": "generalized matrix learning vector quantization (GMLVQ) [glvq] [gmlvq]",
    "LGMLVQ": "localized generalized matrix learning vector quantization (LGMLVQ) [glvq] [gmlvq]",
    "AngleLVQ": "matrix learning vector quantization [glvq] [gmlvq] with a distance based on angles (angle LVQ)",
}
_SCHEMES = {"mutation": "mutation validation", "holdout": "holdout validation", "cv": "cross-validation"}
_PANELS = {
    "projection": "by forward selection to reproduce the score of an averaged ridge discriminant [projection]",
    "elimination": "by backward elimination, each time dropping the features whose replacement by a ridge regression "
    "on the others raised the cost least",
}
_WEIGHTED = " with 8 penalties and 4 scalings of the features, weighted by their scores in an inner cross-validation."
_AT_CENTRES = " with 4 strong penalties and 3 scalings of the features, for the classes' differences within centres."
_SOURCES = {
    "glvq": "Sato A, Yamada K (1996). Generalized learning vector quantization. Advances in Neural Information "
    "Processing Systems 8, 423–429.",
    "grlvq": "Hammer B, Villmann T (2002). Generalized relevance learning vector quantization. Neural Networks "
    "15(8–9), 1059–1068.",
    "gmlvq": "Schneider P, Biehl M, Hammer B (2009). Adaptive relevance matrices in learning vector quantization. "
    "Neural Computation 21(12), 3532–3561.",
    "penalty": "Schneider P, Bunte K, Stiekema H, Hammer B, Villmann T, Biehl M (2010). Regularization in matrix "
    "relevance learning. IEEE Transactions on Neural Networks 21(5), 831–840; first as Machine Learning Reports "
    "02/2008.",
    "soft": "Seo S, Obermayer K (2003). Soft learning vector quantization. Neural Computation 15(7), 1589–1604.",
    "nafes": "Otoo NA (2023). Prototype-based feature selection with the Nafes package. Preprint, viXra:2309.0076.",
    "discriminant": "Hastie T, Buja A, Tibshirani R (1995). Penalized discriminant analysis. The Annals of Statistics "
    "23(1), 73–102.",
    "projection": "Piironen J, Paasiniemi M, Vehtari A (2020). Projective inference in high-dimensional problems: "
    "prediction and feature selection. Electronic Journal of Statistics 14(1), 2155–2197.",
    "centres": "Steyerberg EW, Harrell FE (2016). Prediction models need appropriate internal, internal-external, and "
    "external validation. Journal of Clinical Epidemiology 69, 245–247.",
    "knapp": "Knapp G, Hartung J (2003). Improved tests for a random effects meta-regression with a single covariate. "
    "Statistics in Medicine 22(17), 2693–2710.",
    "bootstrap": "Rubin DB (1981). The Bayesian bootstrap. The Annals of Statistics 9(1), 130–134.",
    "shuffles": "Westfall PH, Young SS (1993). Resampling-based multiple testing. Wiley.",
    "stability": "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection algorithms. Journal of "
    "Machine Learning Research 18(174), 1–54.",
    "fdr": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful approach "
    "to multiple testing. Journal of the Royal Statistical Society B 57(1), 289–300.",
}


def methods(analysis: Analysis) -> dict[str, object]:
    plan = analysis.plan
    sentences = [_data(analysis.table, plan, analysis.steps), *_selection(analysis)]
    sentences += _classifier(analysis)
    scheme = f"stratified {analysis.n_folds}-fold cross-validation"
    if plan.centre is not None:
        scheme = f"leaving out whole centres ({plan.centre}) in {analysis.n_folds} folds [centres]"
    sentences.append(
        f"Performance was estimated by {scheme}, with {'the selection and ' * plan.select}all fitting repeated "
        "inside each fold."
    )
    if (count := len(analysis.held_out.divisions)) > 1:
        sentences.append(f"This was repeated with {count} random divisions, and their scores were averaged.")
    if analysis.n_empty_folds:
        sentences.append(
            f"The {counted(analysis.n_empty_folds, 'fold')} that selected nothing predicted the classes' shares."
        )
    sentences += _diagnosis(analysis)
    sentences += assay_methods(analysis)
    if plan.centre is not None:
        sentences.append(
            "Samples were weighted so that every centre had the same mix of classes. The AUC was computed within each "
            "centre and pooled on the logit scale with random effects (REML, modified Hartung-Knapp interval) [knapp]."
        )
    sentences += _subgroups(plan.subgroup)
    if analysis.paired:
        sentences.append(
            "The design was paired: features were compared within subjects, and the paired score is the share of "
            "held-out subjects whose samples the model put in the right order."
        )
    return _cited(sentences)


def cohort_methods(cohort: Cohort) -> dict[str, object]:
    truth = cohort.held_out.truth
    text = (
        "The finished model was applied to them. Its preprocessing, calibration and cut-off were not refitted. "
        "Intervals are from a Bayesian bootstrap over "
        f"{'samples' if truth.groups is None else 'groups'}."
    )
    if isinstance(cohort, Recalibrated):
        text = (
            f"The finished model was recalibrated on them: the "
            f"intercept{' and slope' * (cohort.slope is not None)} of its log-odds and its cut-off were refitted, for "
            f"a prevalence of {truth.prevalence:.3g}. Figures are from a 5-fold cross-validation of that step, with "
            "intervals from a Bayesian bootstrap."
        )
    text += (
        " A marker was called shifted if the level or the spread of its training-rank scores differed from the "
        "training samples' within the classes (t-tests, family-wise error rate 2%)."
    ) * (cohort.predictor.reference is not None)
    text += " A second model was compared with it by a paired bootstrap." * (cohort.against is not None)
    samples = _samples(truth.sizes, truth.groups, cohort.messages)
    return _cited([*samples, text, *_subgroups(cohort.subgroups)])


def _subgroups(names: Iterable[str]) -> list[str]:
    return [f"The same predictions were also scored by {', '.join(names)}."] if names else []


def sweep_methods(analysis: SweepAnalysis) -> dict[str, object]:
    result, plan = analysis.result, analysis.resolved.plan
    sweep = (
        f"We trained {_MODELS[type(classifier_of(plan)).__name__]} with {len(result.etas)} values of the "
        f"log-determinant penalty η [penalty] on {len(result.test_errors)} stratified random splits, each with a "
        f"third held out. The error is one minus the {METRICS[plan.scoring]}. We chose the largest η within one "
        "standard error of the best, paired by split."
    )
    return _cited([_data(analysis.resolved.table, plan, ()), sweep])


def _cited(sentences: Iterable[str]) -> dict[str, object]:
    """With the sources numbered in the order in which they come."""
    numbers: dict[str, int] = {}
    pattern = rf"\[({'|'.join(_SOURCES)})\]"
    text = re.sub(pattern, lambda key: f"[{numbers.setdefault(key[1], len(numbers) + 1)}]", " ".join(sentences))
    return {"methods": re.sub(r"(?<=\d)\] \[", ", ", text), "references": [_SOURCES[key] for key in numbers]}


def versions() -> str:
    libraries = [f"{name} {version(name)}" for name in ("NumPy", "SciPy", "scikit-learn")]
    return f"lvqkit {__version__} (Python {platform.python_version()}, {', '.join(libraries)})"


def _samples(sizes: dict[str, int], groups: Array | None, notes: list[Message]) -> Iterator[str]:
    subjects = "" if groups is None else f" from {counted(len(np.unique(groups)), 'subject')}"
    by_class = "; ".join(f"{label}, n = {size:,}" for label, size in sizes.items())
    yield f"We analysed {counted(sum(sizes.values()), 'sample')}{subjects} ({by_class}) with {versions()}."
    if lost := exclusions(notes):
        yield "We left out " + " and ".join(f"{counted(one.count, 'sample')} {one.reason}" for one in lost) + "."


def _data(table: Table, plan: Plan, fitted: Sequence[Step]) -> str:
    return " ".join(
        [
            *_samples(class_sizes(table), table.groups, table.messages),
            *(PYTHON.sentence(note) for note in table.messages if note.code == "merged"),
            f"There {'was' if table.X.shape[1] == 1 else 'were'} {counted(table.X.shape[1], 'candidate feature')}.",
            *([f"Of their values, {percent(gaps)} were missing."] if (gaps := np.isnan(table.X).mean()) else []),
            *_steps(table, plan, fitted),
            "All of this was fitted to the training samples only."
            + " Classes were given equal weight." * plan.balance
            + " The samples of a subject were kept together in every split." * (table.groups is not None),
        ]
    )


def _steps(table: Table, plan: Plan, fitted: Sequence[Step]) -> Iterator[str]:
    if plan.only:
        yield "The features were chosen in advance."
    if clinical := roles_of(table)["clinical"]:
        yield f"The clinical features were {', '.join(clinical)}."
    yield from in_words(plan, table, lambda step: step.account(table, fitted))
    if names := table.covariate_names:
        yield (
            f"Each feature was regressed on the class and on {', '.join(names)}, and the covariates' part was "
            "subtracted; tests used the class's coefficient in that regression."
        )
    yield f"Features were {'divided by their standard deviations' if plan.model == 'angle' else 'standardised'}."


def _classifier(analysis: Analysis) -> Iterator[str]:
    plan = analysis.plan
    has_centres = plan.centre is not None and not plan.paired
    if analysis.trained is not None:
        yield f"The classifier was {_model(analysis.trained)}."
        if plan.averages:
            yield "It was chosen over an averaged ridge discriminant by an inner cross-validation (AutoLVQ)."
    elif plan.averages:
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
            yield (
                "It was reduced to a short list by forward selection of the features that reproduced its score "
                "[projection]. The Nafes selection was made on all samples, and had no part in that list."
            )


def _model(lvq: FittedLVQ) -> str:
    most = int(np.bincount(lvq.model_.prototype_classes).max())
    rank = f", a rank of {lvq.model_.eigenvalues.shape[1]}" if lvq.n_components else ""
    loss = "the loss of robust soft LVQ [soft]" if lvq.loss == "soft" else f"a softplus loss (β = {lvq.beta:g})"
    penalty = f" and a log-determinant penalty (η = {lvq.regularization_:.2g}) [penalty]" * bool(lvq.regularization_)
    text = f"{_MODELS[type(lvq).__name__]} with {counted(most, 'prototype')} per class{rank}, {loss}{penalty}"
    if share := lvq.shrinkage:
        text += f", joined with {_MODELS['GRLVQ']} (β = {ANCHOR_BETA:g}), which gave {share:.0%} of the log-odds"
        text += f", on its {MOST_MIXED} most relevant features" * (lvq.model_.span.n_dimensions == MOST_MIXED)
    if not lvq.sparsity:
        return text
    chosen = ", the sparsest within one standard error of the best cross-validated log-loss, and then pruned"
    chosen *= lvq.sparsity == "auto"
    return (
        f"{text}, fitted to the {counted(int((lvq.feature_importances_ > 0).sum()), 'feature')} left by a squared "
        f"group-lasso penalty on the columns of its matrix (strength {lvq.sparsity_:.2g}{chosen})"
    )


def _selection(analysis: Analysis) -> Iterator[str]:
    plan = analysis.plan
    if analysis.noise and analysis.on_all:
        yield f"Features were selected by the Nafes procedure [nafes], from {_model(analysis.on_all)}."
        if plan.averages and analysis.trained is not None:
            yield f"Further prototypes were tried by {_SCHEMES[plan.validation]}."
        else:
            yield f"The number of prototypes was chosen by {_SCHEMES[plan.validation]}."
    if analysis.noise and analysis.noise.n_rounds:
        is_wide = analysis.table.X.shape[1] > len(sample_of(analysis.table).averaged().y)
        yield (
            f"A feature counted as relevant if, over {analysis.noise.n_rounds} refits beside permuted copies of all "
            "features, it clearly exceeded the best copy, or if its ranks differed between a class and the rest "
            f"(1,000 permutations, nominal family-wise error rate {'at most 5' if is_wide else 1}%) "
            f"[shuffles]. Others were called tentative at a false discovery rate of {100 * plan.fdr:g}% [fdr], by "
            "t-tests of their normal scores."
        )
    elif analysis.noise:
        yield f"A feature was kept if its relevance exceeded {plan.threshold:g}, with no test against noise."
    if plan.select and plan.centre is not None:
        yield "Features were compared within centres."
    elif plan.select and not plan.paired and is_paired(sample_of(analysis.table)):
        yield "Features were compared within groups."
    if plan.include:
        yield f"Included in advance: {', '.join(analysis.table.schema.names.get(key, key) for key in plan.include)}."
    if analysis.panel and not len(analysis.selected):
        yield f"Panels were sought {_PANELS[analysis.panel.method]}. None did better than chance."
    elif analysis.panel:
        yield f"A panel of {counted(len(analysis.selected), 'feature')} was found {_PANELS[analysis.panel.method]}."
        yield (
            "Its size came from a cross-validated curve, and each member had to do better than permuted copies."
            if plan.panel == "auto"
            else "Its size was set by us."
        )


def _diagnosis(analysis: Analysis) -> Iterator[str]:
    plan, truth = analysis.plan, analysis.held_out.truth
    about = "each class against the rest" if truth.positive is None else f"{truth.labels[truth.positive]} as positive"
    yield (
        f"The AUC, sensitivity and specificity, with {about}, are from the held-out predictions. Their 95% intervals "
        f"are from a Bayesian bootstrap [bootstrap] over {'samples' if truth.groups is None else 'subjects'}, each at "
        "half weight to allow for the overlap of the folds."
    )
    yield "Probabilities were calibrated by a cross-validation inside the training samples."
    for name in ("sensitivity", "specificity"):
        if target := getattr(plan, name):
            yield f"It also gave the cut-off, for a {name} of {target:g}."
    if analysis.classifier is not None and (cutoff := analysis.classifier.model_.cutoff_probability):
        yield f"The cut-off was a probability of {cutoff:.3g}."
    if plan.select:
        yield "The stability of the features was measured over the folds [stability]."
    if plan.prevalence:
        yield f"Probabilities and predictive values are for a prevalence of {plan.prevalence:g}."
    else:
        yield "Probabilities are for the study's own mix of classes."
    yield "The comparator was ridge logistic regression on all features."
    yield "It had the same folds, preprocessing and rule for its cut-off."
