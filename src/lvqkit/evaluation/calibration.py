"""Whether probabilities can be taken at their word: the calibration intercept and slope (Van Calster et al. 2016)."""

import numpy as np
from scipy import optimize, special

from lvqkit._base.arrays import Array

_SUREST = 1e-12
_NOTICEABLE = 0.3  # of the intercept, and of the slope's distance from 1


def log_odds(probabilities: Array) -> Array:
    """log(p / (1 − p)), kept finite at 0 and 1."""
    return special.logit(probabilities.clip(_SUREST, 1 - _SUREST))


def calibration_intercept(logits: Array, is_case: Array, weight: Array) -> float:
    """The shift of the log-odds that makes the mean probability equal the share of cases.

    0 is right, and below it the probabilities are too high.
    """
    return float(optimize.brentq(lambda shift: weight @ (special.expit(logits + shift) - is_case), -100, 100))


def calibration_line(logits: Array, outcome: Array, weight: Array) -> tuple[float, float]:
    """The intercept and the slope of a weighted logistic regression of the outcome (from 0 to 1) on the log-odds."""
    design = np.c_[np.ones(len(logits)), logits]

    def cost(line: Array) -> tuple[float, Array]:
        fitted = design @ line
        log_loss = weight @ (np.logaddexp(0, fitted) - outcome * fitted)
        gradient = design.T @ (weight * (special.expit(fitted) - outcome))
        return log_loss, gradient

    intercept, slope = optimize.minimize(cost, [0.0, 1.0], jac=True, options={"gtol": 1e-9}).x
    return float(intercept), float(slope)


def calibration_slope(logits: Array, is_case: Array, weight: Array) -> float | None:
    """The slope of a logistic regression of the outcome on the log-odds; None if they separate the classes perfectly.

    1 is right, and below it the model is too sure.
    """
    of_cases = logits[is_case]
    of_controls = logits[~is_case]
    if of_cases.min() >= of_controls.max() or of_cases.max() <= of_controls.min():
        return None
    return calibration_line(logits, is_case, weight)[1]


def calibration_errors(logits: Array, is_case: Array, weight: Array, subjects: Array) -> tuple[float, float]:
    """The standard errors of the calibration intercept and slope, robust to the weights and to repeated subjects."""
    ones = np.ones((len(logits), 1))
    shifted = logits + calibration_intercept(logits, is_case, weight)
    (of_intercept,) = _sandwich_errors(ones, shifted, is_case, weight, subjects)
    design = np.c_[ones, logits]
    fitted = design @ calibration_line(logits, is_case, weight)
    _, of_slope = _sandwich_errors(design, fitted, is_case, weight, subjects)
    return of_intercept, of_slope


def _sandwich_errors(design: Array, fitted: Array, is_case: Array, weight: Array, subjects: Array) -> list[float]:
    """The standard errors of a logistic regression's coefficients, given its fitted log-odds.

    They are √diag(I⁻¹ Σ u u' I⁻¹), with I the information and u a subject's score (Liang and Zeger 1986).
    """
    information = design.T @ (design * (weight * _binomial_variance(fitted))[:, None])
    scores = np.zeros((subjects.max() + 1, design.shape[1]))
    np.add.at(scores, subjects, design * (weight * (is_case - special.expit(fitted)))[:, None])
    return np.linalg.norm(scores @ np.linalg.pinv(information), axis=0).tolist()


def is_miscalibrated(logits: Array, is_case: Array, weight: Array) -> bool:
    """Whether the calibration intercept or slope is off by more than 0.3, and by more than two standard errors."""
    weight = weight * weight.sum() / (weight @ weight)  # they now sum to Kish's effective number of rows
    intercept = calibration_intercept(logits, is_case, weight)
    information = weight @ _binomial_variance(logits + intercept)
    if abs(intercept) > max(_NOTICEABLE, 2 / np.sqrt(information + 1e-12)):
        return True
    if calibration_slope(logits, is_case, weight) is None:
        return False
    intercept, slope = calibration_line(logits, is_case, weight)
    working_weight = weight * _binomial_variance(intercept + slope * logits) + 1e-12
    information = working_weight @ (logits - np.average(logits, weights=working_weight)) ** 2
    return bool(abs(slope - 1) > max(_NOTICEABLE, 2 / np.sqrt(information)))


def _binomial_variance(logits: Array) -> Array:
    """p (1 − p) for the probabilities with these log-odds."""
    return special.expit(logits) * special.expit(-logits)
