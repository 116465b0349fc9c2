"""How sure a result is, and what to do next, in a few plain sentences."""

from collections.abc import Iterator
from enum import Enum, auto

from lvqkit._base.notes import Message, Note, counted, listed
from lvqkit.deployment.cohort import Cohort, are_swapped
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.evaluation.performance import HeldOut
from lvqkit.report.centres import new_centre_sentence
from lvqkit.report.numbers import difference, rounded
from lvqkit.study.result import Analysis

_USEFUL, _SURELY_USEFUL = 0.7, 0.57  # an AUC, and the lower end of its interval
_STEADY, _UNSTEADY = 0.75, 0.5  # a stability index
_FEW, _LONG_LIST = 30, 20  # subjects of a class, and features
# For the first of these warnings that a study has.
_CAVEATS = {
    "batch_effect": "the classes differ in a batch or site that is not adjusted for. The markers may be its effect.",
    "censored": "some subjects left before their event could be seen, and count as free of it.",
    "separates": "one column parts the classes perfectly. Check that it is not part of the diagnosis.",
    "separates_together": "a few columns together part the classes perfectly. Check that they do not define them.",
    "separates_class": "one column sets a class apart perfectly. Check that it is not part of the diagnosis.",
    "unbalanced_covariates": "the classes also differ in the covariates, which may flatter the score.",
    "totals_follow_class": "values tend to be higher in one class, which may be dilution and not biology.",
    "gaps_follow_class": "values are missing more often in one class, which may flatter the score.",
    "doubtful_marker": "a marker may have filled-in gaps, or repeat another column. See below.",
    "few_for_cutoff": "there are too few samples to show that the cut-off meets its target.",
}


class Outcome(Enum):
    NOTHING = auto()
    FAILED = auto()  # a panel or a classifier that is not clearly better than chance
    WEAK = auto()
    GOOD = auto()


def outcome_of(analysis: Analysis) -> Outcome:
    if not analysis.has_finding:
        was_tested = analysis.classifier is None and analysis.plan.panel_size is None
        return Outcome.NOTHING if was_tested and not analysis.n_above_noise else Outcome.FAILED
    return Outcome.WEAK if is_weak(analysis.held_out) and not _is_clear_within_subjects(analysis) else Outcome.GOOD


def is_weak(held_out: HeldOut) -> bool:
    """The mean of a few centres has a wide interval even where each is clear."""
    is_unsure = held_out.auc.low < _SURELY_USEFUL if held_out.truth.centres is None else not held_out.beats_chance
    return held_out.auc.value < _USEFUL or is_unsure


def missed_class(held_out: HeldOut) -> str | None:
    """A class of which most samples get another call."""
    rates = {label: own["sensitivity"] for label, own in zip(held_out.truth.sizes, held_out.by_class, strict=True)}
    return next((label for label, rate in rates.items() if rate is not None and rate.value < 0.5), None)


def _is_clear_within_subjects(analysis: Analysis) -> bool:
    return analysis.paired is not None and analysis.paired.low > _SURELY_USEFUL


def certainty(analysis: Analysis) -> Iterator[str]:
    held_out, index = analysis.held_out, analysis.short_list_stability
    if not analysis.has_finding:
        best = max(held_out.auc.high, analysis.with_all.auc.high)
        yield f"This does not prove that there is no effect: an AUC of up to {rounded(best, 'auc')} is still possible."
        return
    if not held_out.is_beyond_covariates:
        yield "The covariates may account for the AUC, so the predictions may owe nothing to the features."
    elif not analysis.beats_chance and held_out.beats_chance_at_these_centres:
        yield "It is better than chance at these centres, but the AUC's range for centres at large includes 0.5."
    elif not analysis.beats_chance:
        yield "The AUC's range includes 0.5, so the predictions may be no better than chance."
    elif held_out.by_centre:
        yield new_centre_sentence(held_out)
    if index is not None:
        how = "much the same" if index >= _STEADY else "partly other" if index >= _UNSTEADY else "largely other"
        yield f"Other samples would give {how} features (stability {max(index, 0):.2f} of 1)."


def _grave_caveat(warnings: list[Message]) -> str | None:
    codes = {warning.code for warning in warnings}
    return next((text for code, text in _CAVEATS.items() if code in codes), None)


def caveat(analysis: Analysis, warnings: list[Message]) -> str:
    if grave := _grave_caveat(warnings):
        return grave
    truth, index = analysis.held_out.truth, analysis.short_list_stability
    if outcome_of(analysis) is Outcome.WEAK:
        return f"the true AUC could be as low as {rounded(analysis.held_out.auc.low, 'auc')}."
    if index is not None and index < _UNSTEADY:
        return "the list of features is not settled, although the score holds."
    if (fewest := truth.bootstrap.fewest) < _FEW:
        return f"one class has only {counted(fewest, 'sample' if truth.groups is None else 'subject')}."
    if truth.centres is not None:
        return "the cut-off may not suit a new site."
    return "it was tested only within this study."


def next_step(analysis: Analysis, warnings: list[Message]) -> Message:
    outcome = outcome_of(analysis)
    if not analysis.has_finding and analysis.n_above_noise:
        text = "Treat these features as leads for a larger study. They are too weak for a model, so none was saved."
    elif not analysis.has_finding and analysis.plan.select and analysis.with_all.beats_chance:
        text = "Report no single marker. All features together do predict: for that model, use {@select=False}."
    elif outcome is Outcome.NOTHING:
        text = "Report that nothing was found, and name no marker. To look for a weak effect, collect more samples."
    elif outcome is Outcome.FAILED:
        text = "Do not use this model. Trying other settings until one works would give a false finding."
    elif outcome is Outcome.WEAK:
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
    return Note("next_step", text)


def cohort_certainty(cohort: Cohort) -> Iterator[str]:
    auc, training = cohort.held_out.overall["auc"], cohort.training
    if auc and training and not isinstance(cohort, Recalibrated):
        earlier = f"the {rounded(training['auc'], 'auc')} of the model's own study"
        if auc.low <= training["auc"] <= auc.high:
            yield f"The AUC is in line with {earlier}. Chance is 0.5."
        else:
            yield f"The AUC is {'below' if auc.high < training['auc'] else 'above'} {earlier}. Chance is 0.5."
    if cohort.against is not None and cohort.other_units:
        yield f"The two models cannot be compared yet: check first the units of {listed(cohort.other_units)}."
    elif cohort.against is not None and (lead := cohort.leads["auc"]):
        how = "better than" if lead.low > 0 else "worse than" if lead.high < 0 else "not clearly different from"
        yield f"It is {how} the other model: its lead in AUC is {difference(lead)}."
    truth = cohort.held_out.truth
    if cohort.n_unreadable:
        total = counted(cohort.n_unreadable + len(truth.y), "row")
        yield f"The model gave no call for {cohort.n_unreadable:,} of {total}."
    if (fewest := truth.bootstrap.fewest) < _FEW:
        yield f"One class has only {counted(fewest, 'sample' if truth.groups is None else 'subject')} here."


def cohort_next_step(cohort: Cohort) -> Message:
    held_out = cohort.held_out
    if isinstance(cohort, Recalibrated):
        text = "Use the new model at this site, and check it on further samples ({@validate})."
    elif are_swapped(held_out):
        text = "Check how the cohort's classes are coded, and run this again."
    elif held_out.overall["auc"] is None:
        text = "Add samples of the other class. One rate alone says little."
    elif cohort.shifts or cohort.other_units:
        text = "Check the units and the assay of the markers that moved."
        text += " If they are right, set the model for this site ({@recalibrate})." * held_out.beats_chance
    elif not held_out.beats_chance:
        text = "Do not use the model here. Report that it was not confirmed."
    elif is_weak(held_out):
        text = "Report these figures. They are too weak or too uncertain to use the model as a test here."
    elif held_out.is_miscalibrated:
        text = "Before you use its probabilities here, set them for this site ({@recalibrate})."
    else:
        text = "Report these figures as the model's performance. They count for more than those of its own study."
    return Note("next_step", text)
