"""The answer in plain words."""

from lvqkit._base.notes import counted
from lvqkit.deployment.cohort import Cohort, are_swapped
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.evaluation.performance import HeldOut
from lvqkit.evaluation.scores import Score, baseline_rule
from lvqkit.report.numbers import difference, rounded
from lvqkit.report.verdict import Outcome, is_weak, missed_class, outcome_of
from lvqkit.study.result import Analysis

METRICS = {"balanced_accuracy": "balanced accuracy", "accuracy": "accuracy", "f1_macro": "macro F1 score"}
_MEANINGS = {
    "balanced_accuracy": ", the mean share of each class that is called rightly,",
    "accuracy": "",
    "f1_macro": "",
}
_NOTICEABLE = 0.02  # of an AUC


def _interval(score: Score) -> str:
    return f"{score.value:.1%} (95% interval {score.low:.1%} to {score.high:.1%})"


def headline(analysis: Analysis) -> str:
    outcome = outcome_of(analysis)
    if outcome is Outcome.NOTHING:
        together = analysis.with_all.beats_chance
        return f"No feature stands above noise{', although together they predict better than chance' * together}."
    if outcome is Outcome.FAILED and analysis.n_above_noise:
        return f"{_above_noise(analysis)}, but a model does not predict the class clearly better than chance."
    if outcome is Outcome.FAILED:
        subject = "panel does" if analysis.plan.panel else "features do"
        return f"The {subject} not predict the class clearly better than chance."
    if outcome is Outcome.GOOD:
        return _finding(analysis)
    hedged = _finding(analysis).replace("better than chance", "only somewhat better than chance")
    return hedged + " The prediction is weak or uncertain." * ("somewhat" not in hedged)


def _above_noise(analysis: Analysis) -> str:
    count, total = analysis.n_above_noise, len(analysis.table.feature_names)
    return f"{count:,} of the {counted(total, 'feature')} {'stands' if count == 1 else 'stand'} above noise"


def _beside_the_test(analysis: Analysis) -> str:
    """What stands above noise, and what the model makes of it."""
    used, helping = len(analysis.short_list), len(analysis.helpers)
    included = len(analysis.selected) - analysis.n_above_noise
    if not len(analysis.selected):
        total = len(analysis.table.feature_names)
        where = "" if analysis.beats_chance else " at these centres"
        model = f"a model of {used:,} of the {total:,}"
        return f"No single feature stands above noise, but {model} does better than chance{where}."
    found = _above_noise(analysis) + (f"; {included} more you included" if included else "")
    if helping:
        return f"{found}. The model uses {counted(used, 'feature')}, of which {helping:,} only {_help(helping)}."
    return f"{found}, and the model needs {used:,} of them." if used < len(analysis.selected) else f"{found}."


def _help(count: int) -> str:
    return "helps" if count == 1 else "help"


def _finding(analysis: Analysis) -> str:
    total, kept = len(analysis.table.feature_names), len(analysis.selected)
    if analysis.noise and analysis.noise.n_rounds:
        return _beside_the_test(analysis)
    if analysis.plan.averages:
        kept = len(analysis.short_list)
    if not analysis.panel and (used := len(analysis.short_list)) < total and analysis.plan.sparsity:
        return f"The model chose {used:,} of the {counted(total, 'feature')}, and predicts better than chance."
    if analysis.panel and not analysis.beats_chance:
        return f"A panel of {kept:,} of the {counted(total, 'feature')} stands above noise."
    if analysis.panel:
        return f"A panel of {kept:,} of the {counted(total, 'feature')} predicts the class better than chance."
    return f"A classifier on {counted(kept, 'feature')} predicts the class better than chance."


def cohort_headline(cohort: Cohort) -> str:
    total = len(cohort.predictor.used_names)
    if are_swapped(cohort.held_out):
        return "The model is reliably wrong on this cohort: its labels may be swapped."
    if isinstance(cohort, Recalibrated):
        return "The model's probabilities and cut-off are now set for this cohort's site."
    moved = f"The scales differ from the training table's, in {len(cohort.shifts):,} of {counted(total, 'marker')}. "
    return moved * bool(cohort.shifts) + _cohort_finding(cohort.held_out)


def _cohort_finding(held_out: HeldOut) -> str:
    if held_out.overall["auc"] is None:
        return "The cohort lacks a class, so only some figures exist."
    if not held_out.beats_chance:
        return "On this cohort the model does not do clearly better than chance."
    text = f"On this cohort the model has {'a weak or uncertain' if is_weak(held_out) else 'an'} AUC of "
    missed = missed_class(held_out)
    return text + rounded(held_out.auc.value, "auc") + ("." if missed is None else f", and misses most of “{missed}”.")


def comparisons(analysis: Analysis) -> str:
    """What the figures are to be held against."""
    metric, lead = analysis.plan.scoring, analysis.auc_lead
    verdict = "is better" if lead.high < 0 else "is worse" if lead.low > 0 else "is not clearly better or worse"
    if lead.high >= 0 and lead.value < -_NOTICEABLE:
        verdict = "is better, although chance could explain that"
    text = [
        f"Logistic regression on all features, the usual choice, {verdict}. This model's AUC minus its AUC is "
        f"{difference(lead)}.",
        f"The {METRICS[metric]}{_MEANINGS[metric]} is {_interval(analysis.held_out.score)}.",
        f"{baseline_rule(metric).capitalize()} scores {analysis.baseline:.1%}"
        + f", and all features {analysis.with_all.score.value:.1%}" * analysis.plan.select
        + ".",
    ]
    if alone := analysis.with_covariates:
        text.append(
            f"The covariates alone ({', '.join(analysis.table.covariate_names)}) score {alone.score.value:.1%}."
        )
    return " ".join(text)


def model_name(analysis: Analysis) -> str:
    count = len(analysis.short_list)
    if not analysis.plan.select:
        return "Model of all features"
    if analysis.plan.panel is not None:
        return f"Panel of {count or analysis.plan.panel}" if count or analysis.plan.panel != "auto" else "Best panel"
    return f"Model of {counted(count, 'feature')}" if count else "Best few features"
