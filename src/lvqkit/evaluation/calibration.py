"""Whether probabilities can be taken at their word."""

import numpy as np
from scipy import optimize, special

from lvqkit._base.arrays import Array

_SUREST = 1e-12
_NOTICEABLE = 0.3


def log_odds(probabilities: Array) -> Array:
    return special.logit(probabilities.clip(_SUREST, 1 - _SUREST))


def calibration_intercept(logits: Array, is_positive: Array, weight: Array) -> float:
    """What the log-odds lack on average: 0 is right, and below it the risks are too high."""
    return float(optimize.brentq(lambda shift: weight @ (special.expit(logits + shift) - is_positive), -100, 100))


def calibration_line(logits: Array, outcome: Array, weight: Array) -> tuple[float, float]:
    """The intercept and the slope of the logistic regression of the outcome on the log-odds."""
    design = np.c_[np.ones(len(logits)), logits]

    def cost(line: Array) -> tuple[float, Array]:
        fitted = design @ line
        return weight @ (np.logaddexp(0, fitted) - outcome * fitted), design.T @ (
            weight * (special.expit(fitted) - outcome)
        )

    intercept, slope = optimize.minimize(cost, [0.0, 1.0], jac=True, options={"gtol": 1e-9}).x
    return float(intercept), float(slope)


def calibration_slope(logits: Array, is_positive: Array, weight: Array) -> float | None:
    """1 is right, and below it the model is too sure. None if the classes do not overlap, when any steeper one fits."""
    own, others = logits[is_positive], logits[~is_positive]
    if own.min() >= others.max() or own.max() <= others.min():
        return None
    return calibration_line(logits, is_positive, weight)[1]


def is_miscalibrated(logits: Array, is_positive: Array, weight: Array) -> bool:
    """Whether the intercept or the slope is off by enough to matter, and by more than twice its standard error."""
    weight = weight * weight.sum() / (weight @ weight)  # as so many rows of equal weight
    intercept = calibration_intercept(logits, is_positive, weight)
    information = weight @ _variance(logits + intercept)
    if abs(intercept) > max(_NOTICEABLE, 2 / np.sqrt(information + 1e-12)):
        return True
    if calibration_slope(logits, is_positive, weight) is None:
        return False
    intercept, slope = calibration_line(logits, is_positive, weight)
    own = weight * _variance(intercept + slope * logits) + 1e-12
    information = own @ (logits - np.average(logits, weights=own)) ** 2
    return bool(abs(slope - 1) > max(_NOTICEABLE, 2 / np.sqrt(information)))


def _variance(logits: Array) -> Array:
    return special.expit(logits) * special.expit(-logits)
