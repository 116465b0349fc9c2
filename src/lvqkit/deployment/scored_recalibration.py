"""Recalibration of a linear predictor: its slope and its response, for another site."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note
from lvqkit.averaging.score_model import relinked
from lvqkit.core.model import Model
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import FEWEST, FOLDS, Refit, check_signal
from lvqkit.outcomes.scored import ScoredOutcome
from lvqkit.plan.options import Plan
from lvqkit.resampling.sample import Sample
from lvqkit.study.scored import ScoredTask
from lvqkit.study.tasks import task_of_model
from lvqkit.training.splits import stratified_folds


def scored_refit(model: Model, cohort: Cohort, asked: Plan, is_even: bool) -> Refit:
    """Fit a model's response anew to a cohort and, if that is large enough, its slope; and cross-validate that step."""
    before = cohort.held_out
    outcome = before.truth.outcome
    task = task_of_model(cohort.predictor, asked)
    assert isinstance(outcome, ScoredOutcome) and isinstance(task, ScoredTask)
    if is_even:
        raise InputError(Note("unused_option", "{@balanced=True} is for a test of two classes.", "Leave it out."))
    if outcome.n_informative < FEWEST:
        text = "Too few rows to recalibrate: the cohort has {count} {what}, and it takes {fewest}."
        remedy = "Collect more at this site."
        raise InputError(
            Note("few_rows", text, remedy, count=outcome.n_informative, what=outcome.informative, fewest=FEWEST)
        )
    check_signal(before)
    task = task.at_site(cohort.predictor)
    eta = cohort.predictor.model.linear_predictor(cohort.rows.X)
    fits_slope = outcome.n_informative >= task.fewest_for_slope

    def slope_in(rows: Array) -> float:
        return outcome.take(rows).calibrated_slope(eta[rows]) if fits_slope else 1.0

    sample = Sample(cohort.rows.X, outcome.strata, groups=before.truth.groups, scored=outcome)
    splits = stratified_folds(sample.sampling, FOLDS, asked.seed)
    parts = []
    for train, test in splits:
        slope = slope_in(train)
        parts.append(task.predict_from(outcome.take(train), slope * eta[train], slope * eta[test]))
    by_row = np.argsort(np.concatenate([test for _, test in splits]))
    after = before.truth.judge(parts[0].joined(parts).take(by_row))

    slope = slope_in(np.arange(len(eta)))
    median = float(np.median(eta))
    new = relinked(model, slope, median, task.response_of(outcome, slope * (eta - median)))
    messages: list[Message] = []
    if not fits_slope:
        text = "With under {enough} {what}, only the level of the predictions was set."
        messages.append(Note("intercept_only", text, enough=task.fewest_for_slope, what=outcome.informative))
    return Refit(new, before, after, slope if fits_slope else None, {}, messages)
