"""How sure a study's model is, and its cut-off: both from rows held out inside its own training rows."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.averaging.discriminant import Discriminant
from lvqkit.core.calibration import cutoff_for, sharpened, tempering
from lvqkit.core.decision import Decision
from lvqkit.core.model import Model
from lvqkit.core.rows import Chunk
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.state import with_fields
from lvqkit.plan.options import Plan
from lvqkit.selection.calibration import held_out_logits
from lvqkit.validation.sample import Sample


def calibrate_averaged(discriminant: Discriminant, sample: Sample, plan: Plan) -> FittedLVQ:
    """The classifier of a discriminant, with the plan's cut-off and mix of classes."""
    classifier, held_out = discriminant.calibrated("balanced" if plan.balance else None)
    return _with_rule(classifier, classifier.model_, held_out, sample, plan)


def calibrate_trained(classifier: FittedLVQ, support: Array, sample: Sample, plan: Plan) -> FittedLVQ:
    """Temper a classifier of the features in the mask `support`, and give it the plan's cut-off and mix of classes."""
    held_out = held_out_logits(classifier, support, sample, plan.seed)
    factor = tempering(held_out)
    held_out = held_out._replace(X=factor * held_out.X)
    return _with_rule(classifier, sharpened(classifier.model_, factor), held_out, sample, plan)


def _with_rule(classifier: FittedLVQ, model: Model, held_out: Chunk, sample: Sample, plan: Plan) -> FittedLVQ:
    decision = decision_of(held_out, sample, plan)
    return with_fields(classifier, model_=replace(model, decision=decision, prior_shift=prior_shift(sample, plan)))


def decision_of(held_out: Chunk, sample: Sample, plan: Plan) -> Decision | None:
    """The plan's rule for any model, from its held-out logits."""
    positive = positive_index(sample, plan)
    if positive is None or len(sample.classes.labels) > 2:
        return None
    cutoff = 0.0
    if len(np.unique(held_out.y)) == 2:
        log_odds = held_out.X[:, positive] - held_out.X[:, 1 - positive]
        cutoff = cutoff_for(log_odds, held_out.y == positive, plan.sensitivity, plan.specificity)
    return Decision(
        positive,
        cutoff,
        rule="sensitivity" if plan.sensitivity else "specificity" if plan.specificity else "even",
        target=plan.sensitivity or plan.specificity,
        prevalence=plan.prevalence,
    )


def positive_index(sample: Sample, plan: Plan) -> int | None:
    names = [str(label) for label in sample.classes.labels.tolist()]
    return None if plan.positive is None else names.index(plan.positive)


def prior_shift(sample: Sample, plan: Plan) -> tuple[float, ...]:
    """What Bayes's rule adds to each class's logit, from the weights in training to the mix that is assumed."""
    return tuple(np.log(assumed_shares(sample, plan) / _trained_shares(sample, plan)).tolist())


def assumed_shares(sample: Sample, plan: Plan) -> Array:
    """The mix of classes that the probabilities are for: that of the prevalence, or else the table's own."""
    if plan.prevalence is None:
        counts = np.unique(sample.y, return_counts=True)[1]
        return np.array(plan.class_shares) if len(plan.class_shares) == len(counts) else counts / counts.sum()
    return np.where(np.arange(2) == positive_index(sample, plan), plan.prevalence, 1 - plan.prevalence)


def _trained_shares(sample: Sample, plan: Plan) -> Array:
    weight = np.ones(len(sample.classes.labels)) if plan.balance else sample.classes.weight
    return weight / weight.sum()
