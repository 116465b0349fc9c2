"""From a classifier's logits to the plan's answer: its cut-off, and the mix of classes that probabilities are for."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.calibration import cutoff_for
from lvqkit.core.decision import Decision
from lvqkit.core.rows import Chunk
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.state import with_fields
from lvqkit.plan.options import Plan
from lvqkit.resampling.sample import Sample


def with_decision(classifier: FittedLVQ, held_out: Chunk, sample: Sample, plan: Plan) -> FittedLVQ:
    """A calibrated classifier with the plan's cut-off, from its held-out logits, and the plan's mix of classes."""
    decision = decision_of(held_out, sample, plan)
    model = replace(classifier.model_, decision=decision, prior_shift=prior_shift(sample, plan))
    return with_fields(classifier, model_=model)


def decision_of(held_out: Chunk, sample: Sample, plan: Plan) -> Decision | None:
    """The cut-off that gives held-out logits the plan's sensitivity or specificity, or else even odds.

    None unless there are two classes, of which one is the positive one.
    """
    positive = positive_index(sample, plan)
    if positive is None or sample.outcome.n_strata > 2:
        return None
    cutoff = 0.0
    if len(np.unique(held_out.y)) == 2:
        log_odds = held_out.X[:, positive] - held_out.X[:, 1 - positive]
        cutoff = cutoff_for(log_odds, held_out.y == positive, plan.sensitivity, plan.specificity)
    rule = next((name for name in ("sensitivity", "specificity") if getattr(plan, name)), "even")
    return Decision(positive, cutoff, rule, target=plan.sensitivity or plan.specificity, prevalence=plan.prevalence)


def positive_index(sample: Sample, plan: Plan) -> int | None:
    """The index of the plan's positive class among the sample's classes, if it names one."""
    return None if plan.positive is None else list(sample.outcome.sizes).index(plan.positive)


def prior_shift(sample: Sample, plan: Plan) -> tuple[float, ...]:
    """What Bayes's rule adds to each class's logit: log(its assumed share / its share of the weight in training)."""
    weight = np.ones(sample.outcome.n_strata) if plan.balance else sample.classes.weight
    return tuple(np.log(assumed_shares(sample, plan) / (weight / weight.sum())).tolist())


def assumed_shares(sample: Sample, plan: Plan) -> Array:
    """The classes' shares that the probabilities are for: those of the prevalence, or else the table's own."""
    if plan.prevalence is not None:
        return np.where(np.arange(2) == positive_index(sample, plan), plan.prevalence, 1 - plan.prevalence)
    counts = np.bincount(sample.outcome.strata)
    return np.array(plan.class_shares) if len(plan.class_shares) == len(counts) else counts / counts.sum()
