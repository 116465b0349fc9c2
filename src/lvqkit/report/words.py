"""The answer in plain words."""

from lvqkit._base.notes import counted
from lvqkit.deployment.cohort import Cohort, are_swapped
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.evaluation.scores import Score, baseline_rule
from lvqkit.study.result import Analysis

METRICS = {"balanced_accuracy": "balanced accuracy", "accuracy": "accuracy", "f1_macro": "macro F1 score"}
_NOTICEABLE = 0.02  # of an AUC


def _interval(score: Score) -> str:
    return f"{score.value:.1%} (95% interval {score.low:.1%} to {score.high:.1%})"


def headline(analysis: Analysis) -> str:
    total, kept = len(analysis.table.feature_names), len(analysis.features)
    if analysis.classifier is None:
        together = analysis.with_all.beats_chance
        return f"No feature stands above noise{', although together they predict better than chance' * together}."
    if not analysis.has_finding:
        subject = "panel does" if analysis.plan.panel else "features do"
        return f"The {subject} not predict the class clearly better than chance."
    if analysis.noise and analysis.noise.n_rounds and (above := analysis.n_above_noise) < kept:
        return f"{above:,} of the {counted(total, 'feature')} stand above noise; {kept - above} more you included."
    if analysis.noise and analysis.noise.n_rounds:
        used = len(analysis.short_list)
        short = f", and the model needs {used:,} of them" * (used < kept)
        return f"{kept:,} of the {counted(total, 'feature')} {'stands' if kept == 1 else 'stand'} above noise{short}."
    if not analysis.panel and (used := len(analysis.short_list)) < total and analysis.plan.sparsity:
        return f"The model chose {used:,} of the {counted(total, 'feature')}, and predicts better than chance."
    if analysis.panel:
        return f"A panel of {kept:,} of the {counted(total, 'feature')} predicts the class better than chance."
    return f"A classifier on {counted(kept, 'feature')} predicts the class better than chance."


def cohort_headline(cohort: Cohort) -> str:
    auc, total = cohort.held_out.overall["auc"], len(cohort.predictor.used_names)
    if are_swapped(cohort.held_out):
        return "The model is reliably wrong on this cohort: its labels may be swapped."
    if isinstance(cohort, Recalibrated):
        return "The model's probabilities and cut-off are now set for this cohort's site."
    if cohort.shifts:
        return f"The scales differ from the training table's, in {len(cohort.shifts):,} of {counted(total, 'marker')}."
    if auc is None:
        return "The cohort lacks a class, so only some figures exist."
    if auc.low <= 0.5:
        return "On this cohort the model does not do clearly better than chance."
    return f"On this cohort the model has an AUC of {auc.value:.2f}."


def nothing_found(analysis: Analysis) -> str:
    metric, unit = analysis.plan.scoring, "rows" if analysis.table.groups is None else "groups"
    text = f"None did better than shuffled columns do. A weak effect may need more {unit} to show. "
    return (
        f"{text * (analysis.classifier is None)}With all features, the {METRICS[metric]} on unseen {unit} is "
        f"{_interval(analysis.with_all.score)}. {baseline_rule(metric).capitalize()} scores {analysis.baseline:.1%}."
    )


def comparisons(analysis: Analysis) -> str:
    """What the figures are to be held against."""
    metric, lead, auc = analysis.plan.scoring, analysis.auc_lead, analysis.logistic.overall["auc"]
    assert auc is not None
    verdict = "is better" if lead.high < 0 else "is worse" if lead.low > 0 else "is not clearly better or worse"
    if lead.high >= 0 and lead.value < -_NOTICEABLE:
        verdict = "is better, although chance could explain that"
    text = [
        f"Logistic regression on all features {verdict}: its AUC is {auc.value:.3f}. This model's lead is "
        f"{lead.value:+z.3f} ({lead.low:+z.3f} to {lead.high:+z.3f}).",
        f"The {METRICS[metric]} is {_interval(analysis.held_out.score)}.",
        f"{baseline_rule(metric).capitalize()} scores {analysis.baseline:.1%}"
        + f", and all features {analysis.with_all.score.value:.1%}" * analysis.plan.select
        + ".",
    ]
    if alone := analysis.with_covariates:
        text.append(
            f"The covariates alone ({', '.join(analysis.table._covariate_names)}) score {alone.score.value:.1%}."
        )
    return " ".join(text)
