"""What a study's model is held against. Each gets the same rows, and the same rule for its cut-off."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.decision import shifted, softmax
from lvqkit.core.rows import Chunk
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.evaluation.logistic import logistic_probabilities
from lvqkit.evaluation.scores import Answers
from lvqkit.plan.options import Plan
from lvqkit.study.calibration import assumed_shares, calibrate_trained, decision_of, prior_shift
from lvqkit.validation.sample import Sample

_ENOUGH = 8  # rows of each class


def by_logistic(train: Sample, X: Array, plan: Plan) -> Answers:
    probabilities, held_out = logistic_probabilities(train, X, plan.balance, plan.seed, plan.moves_cutoff)
    logits, inner = (np.log(np.maximum(part, 1e-300)) for part in (probabilities, held_out))
    known = ~np.isnan(inner[:, 0])
    y = train.classes.indices_of(train.y, "y")
    decision = decision_of(Chunk(inner[known], y[known], np.ones(known.sum())), train, plan)
    decisive = logits if decision is None else decision.from_cutoff(logits)
    return Answers(softmax(shifted(logits, prior_shift(train, plan))), decisive.argmax(axis=1))


def by_chart(train: Sample, X: Array, plan: Plan, is_measured: Array | bool = False) -> Answers:
    """Logistic regression on clinical columns or covariates, from the rows that are measured, if those are enough."""
    if min(np.sum(is_measured & (train.y == label)) for label in train.classes.labels) >= _ENOUGH:
        train = train.take(np.flatnonzero(is_measured))  # filled gaps would weaken it
    varies = np.fmin.reduce(train.X) < np.fmax.reduce(train.X)
    return by_logistic(train, X, plan) if varies.any() else by_shares(train, X, plan)


def by_classifier(classifier: FittedLVQ, X: Array) -> Answers:
    return Answers(classifier.model_.probabilities(X), classifier.model_.predict(X))


def by_trained(fitted: FittedLVQ, train: Sample, X: Array, plan: Plan) -> Answers:
    """Only its order of the rows and its calls are read, so it is calibrated only for a cut-off."""
    if plan.moves_cutoff:
        fitted = calibrate_trained(fitted, np.ones(X.shape[1], dtype=bool), train, plan)
    return by_classifier(fitted, X)


def by_shares(train: Sample, X: Array, plan: Plan) -> Answers:
    return Answers(np.tile(assumed_shares(train, plan), (len(X), 1)), np.full(len(X), train.classes.weight.argmax()))
