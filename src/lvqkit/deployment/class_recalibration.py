"""Recalibration of a test of two classes: its probabilities and its cut-off, for another site."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, Question, quoted
from lvqkit.core.calibration import cutoff_for, sharpened
from lvqkit.core.decision import Decision
from lvqkit.core.model import Model
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import FEWEST, FOLDS, Refit, check_signal
from lvqkit.evaluation.calibration import calibration_intercept, calibration_line
from lvqkit.evaluation.class_held_out import ClassHeldOut, ClassPredictions
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.checks.classes import few_for_cutoff
from lvqkit.plan.options import Plan
from lvqkit.training.splits import Sampling, stratified_folds

_ENOUGH_FOR_SLOPE = 25  # subjects of each class
_FLATTEST = 0.05  # above zero, so that the rows keep their order
_OTHER_POPULATION = np.log(3)  # between the log-odds of two prevalences


@dataclass(frozen=True)
class _Recipe:
    """How a model is to be recalibrated."""

    rule: Decision  # with the positive class, what the cut-off is for, and the prevalence
    is_balanced: bool
    fits_slope: bool

    def applied(self, model: Model, log_odds: Array, is_positive: Array) -> Model:
        """The model after a logistic recalibration to these log-odds of its link, with a new cut-off.

        It fits logit P(positive) = intercept + slope · log-odds, and moves the intercept to the prevalence.
        """
        rule = self.rule
        weight = np.ones(len(log_odds))
        slope = 1.0
        if self.fits_slope:
            # Platt's (1999) targets keep the slope finite where the classes do not overlap.
            doubt = 1 / (np.bincount(is_positive) + 2)
            targets = np.where(is_positive, 1 - doubt[1], doubt[0])
            slope = max(calibration_line(log_odds, targets, weight)[1], _FLATTEST)
        intercept = calibration_intercept(slope * log_odds, is_positive, weight)
        even = special.logit(is_positive.mean()) - intercept  # where a row is as likely in either class
        shift = special.logit(rule.prevalence) - even
        cutoff = even if self.is_balanced else -shift
        if rule.rule != "even":
            sensitivity = rule.target if rule.rule == "sensitivity" else None
            specificity = rule.target if rule.rule == "specificity" else None
            cutoff = cutoff_for(slope * log_odds, is_positive, sensitivity, specificity)
        shifts = tuple(float(shift) if c == rule.positive else 0.0 for c in range(2))
        return replace(sharpened(model, slope), decision=replace(rule, cutoff=float(cutoff)), prior_shift=shifts)


def class_refit(model: Model, cohort: Cohort, asked: Plan, is_even: bool) -> Refit:
    """Set a classifier's probabilities and cut-off for a cohort, and cross-validate that step."""
    old = cohort.predictor
    before = cohort.held_out
    X = cohort.rows.X
    assert isinstance(before, ClassHeldOut)
    truth = before.truth
    sampling = Sampling(truth.y, truth.groups)
    _check_cohort(before, sampling)
    assert truth.positive is not None
    is_positive = truth.y == truth.positive
    rule = replace(_rule(old, asked, is_even, truth.positive), prevalence=_prevalence(old, asked, is_positive))
    assert rule.prevalence is not None
    is_balanced = is_even or old.provenance is None or old.provenance.settings["balance"]
    recipe = _Recipe(rule, is_balanced, fits_slope=sampling.subjects_per_stratum.min() >= _ENOUGH_FOR_SLOPE)
    logits = replace(old.model, decision=None).logits(X)
    log_odds = logits[:, truth.positive] - logits[:, 1 - truth.positive]

    predictions = ClassPredictions(np.empty((len(X), 2)), np.empty(len(X), dtype=int))
    for train, test in stratified_folds(sampling, FOLDS, asked.seed):
        of_fold = recipe.applied(old.model, log_odds[train], is_positive[train])
        predictions.probabilities[test] = of_fold.probabilities(X[test])
        predictions.calls[test] = of_fold.predict(X[test])
    shares = np.where(np.arange(2) == truth.positive, rule.prevalence, 1 - rule.prevalence)
    truth = replace(truth, shares=shares, prevalence=rule.prevalence)
    after = ClassHeldOut(truth, predictions, ranking=before.predictions.probabilities)

    messages = _notes(recipe, asked, len(X))
    if rule.rule and rule.target:
        messages[:0] = few_for_cutoff(rule.rule, rule.target, is_positive, truth.groups)
    settings: dict[str, Any] = {
        name: rule.target if rule.rule == name else None for name in ("sensitivity", "specificity")
    }
    settings |= {"prevalence": rule.prevalence, "balance": recipe.is_balanced}
    new = recipe.applied(model, log_odds, is_positive)
    slope = new.link.sharpness / model.link.sharpness if recipe.fits_slope else None
    return Refit(new, replace(before, truth=truth), after, slope, settings, messages)


def _check_cohort(before: ClassHeldOut, sampling: Sampling) -> None:
    """Refuse a cohort that has more than two classes, no positive one, too few subjects or no signal."""
    truth = before.truth
    if len(truth.labels) != 2:
        text = "Recalibration is for two classes, and the model has {count}."
        raise InputError(
            Note(
                "many_classes",
                text,
                "Train a model of two with {@classes}.",
                answers=[Option("classes")],
                count=len(truth.labels),
            )
        )
    if truth.positive is None:
        raise InputError(
            Question(
                "positive",
                "Which class is the cut-off to find?",
                "Name it with {@positive}.",
                answers=[Option("positive")],
            )
        )
    for c, label in enumerate(truth.labels):
        count = len(np.unique(sampling.subjects[truth.y == c]))
        if count < FEWEST:
            text = "Too few rows to recalibrate: the class {label} has {count}, and each class needs {fewest} subjects."
            facts: dict[str, Any] = {"label": quoted(str(label)), "count": count, "fewest": FEWEST}
            raise InputError(Note("few_rows", text, "Collect more at this site.", **facts))
    check_signal(before)


def _rule(old: Predictor, asked: Plan, is_even: bool, positive: int) -> Decision:
    """What the new cut-off is for: the aim that was asked for, or else the model's own."""
    given = {"sensitivity": asked.sensitivity, "specificity": asked.specificity, "even": is_even}
    chosen = [name for name, value in given.items() if value]
    stored = old.model.decision
    choices = "one of {@sensitivity}, {@specificity} and {@balanced=True}."
    if len(chosen) > 1:
        raise InputError(Note("two_ways", "A cut-off can have only one aim.", "Give " + choices))
    if chosen:
        return Decision(positive, rule=chosen[0], target=asked.sensitivity or asked.specificity)
    if stored is None or stored.rule is None or stored.positive != positive:
        raise InputError(
            Question("cutoff_rule", "What is the cut-off for? The model does not say.", "{Pass} " + choices)
        )
    return stored


def _prevalence(old: Predictor, asked: Plan, is_positive: Array) -> float:
    """The prevalence that was given, or else the cohort's own. One far from the model's is a question."""
    share = float(is_positive.mean())
    stated = old.provenance and old.provenance.settings["prevalence"]
    if asked.prevalence is None and stated and abs(special.logit(share) - special.logit(stated)) > _OTHER_POPULATION:
        text = "How common is the positive class at this site? It is {own:.1%} of the cohort, and was {stated:.1%}."
        raise InputError(
            Question(
                "prevalence",
                text,
                "Give it with {@prevalence}.",
                answers=[Option("prevalence")],
                own=share,
                stated=stated,
            )
        )
    return asked.prevalence or share


def _notes(recipe: _Recipe, asked: Plan, n_rows: int) -> list[Message]:
    """Notes on a prevalence that was taken from the cohort, and on a slope that could not be fitted."""
    notes: list[Message] = []
    if asked.prevalence is None:
        text = "The probabilities are for this cohort's own share of the positive class, {share:.0%}."
        remedy = "If the site's patients have another, give {@prevalence}."
        notes.append(Note("own_prevalence", text, remedy, answers=[Option("prevalence")], share=recipe.rule.prevalence))
    if not recipe.fits_slope:
        text = "With under {enough} of a class among {n_rows} rows, only the level of the probabilities was set."
        notes.append(Note("intercept_only", text, enough=_ENOUGH_FOR_SLOPE, n_rows=n_rows))
    return notes
