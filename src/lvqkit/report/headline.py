"""The answer in one plain sentence."""

from lvqkit._base.notes import counted
from lvqkit.deployment.cohort import Cohort, shifted_variables
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.report.numbers import rounded
from lvqkit.report.presentations import presentation_of
from lvqkit.report.verdict import Verdict, is_weak, verdict_of
from lvqkit.study.result import Analysis


def headline(analysis: Analysis) -> str:
    """What a study found, in a sentence or two that are hedged as its verdict requires."""
    verdict = verdict_of(analysis)
    outcome = analysis.held_out.truth.outcome.noun
    if verdict is Verdict.NOTHING and analysis.with_all.beats_chance:
        return "No single feature is clearly linked to the outcome, although together they predict better than chance."
    if verdict is Verdict.NOTHING:
        return "No feature is clearly linked to the outcome."
    if verdict is Verdict.FAILED and analysis.n_above_noise:
        return f"{_above_noise(analysis)}, but a model does not predict {outcome} clearly better than chance."
    if verdict is Verdict.FAILED:
        subject = "panel does" if analysis.plan.panel else "features do"
        return f"The {subject} not predict {outcome} clearly better than chance."
    finding = _finding(analysis)
    if verdict is Verdict.GOOD:
        return finding
    if "better than chance" in finding:
        return finding.replace("better than chance", "only somewhat better than chance")
    return f"{finding} The prediction is weak or uncertain."


def _above_noise(analysis: Analysis) -> str:
    """Words such as "3 of the 20 features are clearly linked to the outcome"."""
    count = analysis.n_above_noise
    total = counted(analysis.n_variables(), "feature")
    return f"{count:,} of the {total} {'is' if count == 1 else 'are'} clearly linked to the outcome"


def _finding(analysis: Analysis) -> str:
    """The unhedged headline of a study that has a model: what was tested, chosen or put in a panel."""
    if analysis.noise and analysis.noise.n_rounds:
        return _finding_of_test(analysis)
    n_features = analysis.n_variables()
    n_used = analysis.n_variables(analysis.short_list)
    n_kept = n_used if analysis.plan.averages else analysis.n_variables(analysis.selected)
    total = counted(n_features, "feature")
    outcome = analysis.held_out.truth.outcome.noun
    if not analysis.panel and analysis.plan.sparsity and n_used < n_features:
        return f"The model chose {n_used:,} of the {total}, and predicts better than chance."
    if analysis.panel and not analysis.beats_chance:
        return f"A panel of {n_kept:,} of the {total} is clearly linked to the outcome."
    if analysis.panel:
        return f"A panel of {n_kept:,} of the {total} predicts {outcome} better than chance."
    model = presentation_of(analysis).model_noun
    return f"A {model} on {counted(n_kept, 'feature')} predicts {outcome} better than chance."


def _finding_of_test(analysis: Analysis) -> str:
    """A sentence on how many features are clearly linked to the outcome, and on how many the model uses."""
    n_used = analysis.n_variables(analysis.short_list)
    n_selected = analysis.n_variables(analysis.selected)
    if not n_selected:
        where = "" if analysis.beats_chance else " at these centres"
        model = f"a model of {n_used:,} of the {analysis.n_variables():,}"
        return f"No single feature is clearly linked to the outcome, but {model} does better than chance{where}."
    found = _above_noise(analysis)
    if n_included := n_selected - analysis.n_above_noise:
        found += f"; {n_included} more you included"
    if n_helping := analysis.n_variables(analysis.only_helping):
        return f"{found}. The model also uses {counted(n_helping, 'other')}."
    return f"{found}, and the model needs {n_used:,} of them." if n_used < n_selected else f"{found}."


def cohort_headline(cohort: Cohort) -> str:
    """What a finished model did on a cohort, in a sentence, beside one on any markers that have shifted."""
    if cohort.held_out.is_reversed:
        return presentation_of(cohort).if_reversed[0]
    if isinstance(cohort, Recalibrated):
        gain = ", which gained nothing" if cohort.is_needless else ""
        return f"The model's {presentation_of(cohort).recalibrated} are now set for this cohort's site{gain}."
    if not cohort.shifts:
        return _cohort_finding(cohort)
    n_shifted = len(shifted_variables(cohort.predictor, cohort.shifts))
    share = f"{n_shifted:,} of {counted(len(cohort.predictor.used_columns), 'marker')}"
    if cohort.other_units:
        return f"The scales differ from the training table's, in {share}. {_cohort_finding(cohort)}"
    differing = f"The cohort differs from the training table in {share}."
    return f"{_cohort_finding(cohort)} {differing}" if cohort.has_held else f"{differing} {_cohort_finding(cohort)}"


def _cohort_finding(cohort: Cohort) -> str:
    """A sentence that gives a cohort's concordance, or says that it has none or that it does not beat chance."""
    held_out = cohort.held_out
    presentation = presentation_of(cohort)
    if not held_out.has_concordance:
        return presentation.without_concordance[0]
    provenance = cohort.predictor.provenance
    model = f"the model of {provenance.study}" if provenance and provenance.study else "the model"
    if not held_out.beats_chance:
        return f"On this cohort {model} does not do clearly better than chance."
    measure = held_out.measure
    name = f"a weak or uncertain {measure.label}" if is_weak(held_out) else measure.with_article
    value = rounded(held_out.concordance.value, measure)
    finding = f"On this cohort {model} has {name} of {value}{presentation.cohort_remark()}"
    trained = cohort.training[measure.name] if cohort.training else None
    if trained is None:
        return f"{finding}."
    verdict = "It may have fallen"
    if cohort.has_held:
        verdict = "It seems to hold" if presentation.too_few() else "It held"
    if held_out.concordance.high < trained.value and not cohort.has_held:
        verdict = "It fell"
    return f"{finding}. {verdict}: its own study had {rounded(trained.value, measure)}."


def model_name(analysis: Analysis) -> str:
    """What tables and legends call a study's model, such as "Panel of 5"."""
    plan = analysis.plan
    count = analysis.n_variables(analysis.short_list)
    if not plan.select:
        return "Model of all features"
    if plan.panel is None:
        return f"Model of {counted(count, 'feature')}" if count else "Best few features"
    size = count or plan.panel_size
    return f"Panel of {size}" if size else "Best panel"
