"""How sure a result is, and what to do next, in a few plain sentences."""

from collections.abc import Iterator
from enum import Enum, auto

import numpy as np

from lvqkit._base.notes import Message, Note, counted, listed
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.evaluation.comparison import NOTICEABLE, Comparison
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.report.centres import new_centre_sentence
from lvqkit.report.next_study import cohort_size
from lvqkit.report.numbers import difference, rounded
from lvqkit.report.presentations import presentation_of
from lvqkit.study.result import Analysis

_STEADY = 0.75  # the share of the folds that use the model's features again
_UNSTEADY = 0.5
_LONG_LIST = 20  # features
# For the first of these warnings that a study has.
_CAVEATS = {
    "batch_effect": "the outcome goes with a batch or site that is not adjusted for. The markers may be its effect.",
    "censored": "some subjects left before their event could be seen, and count as free of it.",
    "separates": "one column parts the classes perfectly. Check that it is not part of the diagnosis.",
    "separates_together": "a few columns together part the classes perfectly. Check that they do not define them.",
    "separates_class": "one column sets a class apart perfectly. Check that it is not part of the diagnosis.",
    "computed_outcome": "the features give the outcome almost exactly. Check that it is not computed from them.",
    "levels_out_of_order": "the markers do not put the levels in the given order.",
    "unbalanced_covariates": "the outcome also goes with the covariates, which may flatter the score.",
    "totals_follow_class": "values tend to be higher in one class, which may be dilution and not biology.",
    "gaps_follow_class": "values are missing more often in one class, which may flatter the score.",
    "doubtful_marker": "a marker may have filled-in gaps, or repeat another column. See below.",
    "few_for_cutoff": "there are too few samples to show that the cut-off meets its target.",
}


class Verdict(Enum):
    """What a study comes to."""

    NOTHING = auto()
    FAILED = auto()  # a panel or a model that is not clearly better than chance
    WEAK = auto()
    GOOD = auto()


def verdict_of(analysis: Analysis) -> Verdict:
    """Whether a study found nothing, has a model that failed, a weak one or a good one."""
    if not analysis.has_finding:
        was_tested = analysis.estimator is None and analysis.plan.panel_size is None
        return Verdict.NOTHING if was_tested and not analysis.n_above_noise else Verdict.FAILED
    paired = analysis.held_out.within_subjects
    is_clear_in_pairs = paired is not None and paired.estimate.low > analysis.held_out.useful[1]
    return Verdict.WEAK if is_weak(analysis.held_out) and not is_clear_in_pairs else Verdict.GOOD


def is_weak(held_out: HeldOut) -> bool:
    """Whether the concordance is below that of a useful model, or could be far below it.

    The mean of a few centres has a wide interval even where each is clear, so it need only beat chance.
    """
    concordance = held_out.concordance
    least_value, least_limit = held_out.useful
    is_unsure = concordance.low < least_limit if held_out.truth.centres is None else not held_out.beats_chance
    return concordance.value < least_value or is_unsure


def certainty(analysis: Analysis) -> Iterator[str]:
    """Sentences on how sure a study is: of beating chance, of holding at a new centre, and of its features."""
    held_out = analysis.held_out
    measure = held_out.measure
    if not analysis.has_finding:
        best = rounded(max(held_out.concordance.high, analysis.with_all.concordance.high), measure)
        yield f"This does not prove that there is no effect: {measure.with_article} of up to {best} is still possible."
        return
    if not held_out.is_beyond_covariates:
        yield f"The covariates may account for the {measure.label}, so the predictions may owe nothing to the features."
    elif not analysis.beats_chance and held_out.beats_chance_at_these_centres:
        yield (
            f"It is better than chance at these centres, but the {measure.label}'s range for centres at large "
            "includes 0.5."
        )
    elif not analysis.beats_chance:
        yield f"The {measure.label}'s range includes 0.5, so the predictions may be no better than chance."
    elif held_out.by_centre:
        yield new_centre_sentence(held_out)
    if (reuse := analysis.reuse) is not None:
        how = "largely other"
        if reuse >= _UNSTEADY:
            how = "much the same" if reuse >= _STEADY else "partly other"
        yield f"Other samples would give {how} features: the model's were used again in {reuse:.0%} of the repeats."
    single = analysis.by_size.get(1)
    if single and analysis.n_variables(analysis.short_list) > 1 and Comparison(held_out, single).is_negligible:
        (best,) = analysis.names([int(np.nanargmax(np.abs(analysis.markers.concordance - 0.5)))])
        value = rounded(single.concordance.value, measure)
        yield f"The best single marker, here {best}, does about as well ({measure.label} {value})."


def comparisons(analysis: Analysis) -> str:
    """A paragraph on how the model does beside the comparator and, by the plan's scoring, beside guessing."""
    comparator = analysis.comparator
    lead = comparator.lead
    measure = analysis.held_out.measure.label
    if lead.high < 0:
        verdict = "is better"
    elif lead.value < -NOTICEABLE:
        verdict = "may be better"
    else:
        verdict = "is worse" if lead.low > 0 else "is not clearly better or worse"
    sentences = [
        f"{comparator.title} {verdict}: this model's lead in {measure} is {difference(lead)}.",
        *presentation_of(analysis).score_sentences(analysis),
    ]
    return " ".join(sentences)


def _grave_caveat(warnings: list[Message]) -> str | None:
    """The words for the gravest of these warnings that can undo a finding; None if there is no such warning."""
    codes = {warning.code for warning in warnings}
    return next((text for code, text in _CAVEATS.items() if code in codes), None)


def caveat(analysis: Analysis, warnings: list[Message]) -> str:
    """The one main caveat of a finding: a grave warning, weakness, instability, few subjects, or its narrow test."""
    held_out = analysis.held_out
    reuse = analysis.reuse
    if grave := _grave_caveat(warnings):
        return grave
    if verdict_of(analysis) is Verdict.WEAK:
        low = rounded(held_out.concordance.low, held_out.measure)
        return f"the true {held_out.measure.label} could be as low as {low}."
    if reuse is not None and reuse < _UNSTEADY:
        return "the list of features is not settled."
    if too_few := presentation_of(analysis).too_few():
        return f"{too_few}."
    if held_out.truth.centres is not None:
        return presentation_of(analysis).centre_caveat
    return "it was tested only within this study."


def next_step(analysis: Analysis, warnings: list[Message]) -> Message:
    """The advice on what to do after a study, by its verdict and its warnings."""
    verdict = verdict_of(analysis)
    if not analysis.has_finding and analysis.n_above_noise:
        text = "Treat these features as leads for a larger study. They are too weak for a model, so none was saved."
    elif not analysis.has_finding and analysis.plan.select and analysis.with_all.beats_chance:
        text = "Report no single marker. All features together do predict: for that model, use {@select=False}."
    elif verdict is Verdict.NOTHING:
        text = "Report that nothing was found, and name no marker. To look for a weak effect, collect more samples."
    elif verdict is Verdict.FAILED:
        text = "Do not use this model. Trying other settings until one works would give a false finding."
    elif verdict is Verdict.WEAK:
        text = (
            "Treat these features as leads for a larger study. The model is too weak or too uncertain to use as a test."
        )
    elif _grave_caveat(warnings):
        text = "First settle the main caveat. Then test the model on a new cohort ({@validate})."
    elif analysis.noise and not len(analysis.selected):
        text = "Report the model, and no single marker. Then test it on a new cohort ({@validate})."
    elif len(analysis.short_list) > _LONG_LIST:
        text = "For a shorter list, ask for a panel ({@panel}). Then test the model on a new cohort ({@validate})."
    else:
        text = "Test the model on a new cohort before relying on it ({@validate})."
    if verdict in (Verdict.GOOD, Verdict.WEAK):
        return Note("next_step", text + " {size}", size=cohort_size(analysis))
    return Note("next_step", text)


def cohort_certainty(cohort: Cohort) -> Iterator[str]:
    """Sentences on a cohort's concordance beside the model's own study and another model, and on rows that are few."""
    measure = cohort.held_out.measure
    here = cohort.held_out.estimates[measure.name]
    trained = cohort.training[measure.name] if cohort.training else None
    if here and trained and not isinstance(cohort, Recalibrated):
        where = "in line with"
        if not here.low <= trained.value <= here.high:
            where = "below" if here.high < trained.value else "above"
        earlier = rounded(trained.value, measure)
        yield f"The {measure.label} is {where} the {earlier} of the model's own study. Chance is 0.5."
    if cohort.against is not None and cohort.other_units:
        yield f"The two models cannot be compared yet: check first the units of {listed(cohort.other_units)}."
    elif cohort.against is not None and (lead := cohort.against.leads[measure.name]):
        how = "not clearly different from"
        if not lead.low <= 0 <= lead.high:
            how = "better than" if lead.low > 0 else "worse than"
        yield f"It is {how} the other model: its lead in {measure.label} is {difference(lead)}."
    if cohort.n_unreadable:
        total = counted(cohort.n_unreadable + len(cohort.held_out.truth), "row")
        yield f"The model gave no call for {cohort.n_unreadable:,} of {total}."
    if too_few := presentation_of(cohort).too_few():
        yield f"{too_few.capitalize()} here."


def cohort_next_step(cohort: Cohort) -> Message:
    """The advice on what to do after scoring or recalibrating a model on a cohort."""
    held_out = cohort.held_out
    if isinstance(cohort, Recalibrated) and cohort.is_needless:
        text = "Keep the earlier model: it was not clearly off here, and the new one predicts no better."
        if cohort.model.decision is not None:
            text += " Use the new one only if you need its cut-off or its prevalence."
    elif isinstance(cohort, Recalibrated):
        text = "Use the new model at this site, and check it on further samples ({@validate})."
    elif held_out.is_reversed:
        _, text = presentation_of(cohort).if_reversed
    elif not held_out.has_concordance:
        _, text = presentation_of(cohort).without_concordance
    elif cohort.is_unharmed and presentation_of(cohort).too_few():
        text = "Report these figures with their intervals, and only as a first check: the cohort is small."
    elif cohort.shifts and cohort.is_unharmed:
        text = "Report these figures, and that the markers differ from the study's: the model held in spite of that."
    elif cohort.shifts or cohort.other_units:
        text = "Look at the markers that moved: either these subjects differ, or the units or the assay do."
        if cohort.other_units:
            text = "Check the units and the assay of the markers that moved."
        if held_out.beats_chance:
            text += " If the measurements are right, set the model for this site ({@recalibrate})."
    elif not held_out.beats_chance:
        text = "Do not use the model here. Report that it was not confirmed."
    elif is_weak(held_out):
        text = "Report these figures. They are too weak or too uncertain to use the model as a test here."
    elif held_out.is_miscalibrated:
        text = "Before you use its predictions here, set them for this site ({@recalibrate})."
    else:
        text = "Report these figures as the model's performance. They count for more than those of its own study."
    return Note("next_step", text)
