"""Random effects: REML, with Hartung and Knapp's interval, which is never let be narrower than without it."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from lvqkit._base.arrays import Array

_FEWEST_TO_PREDICT = 3  # studies


@dataclass(frozen=True)
class Pooled:
    mean: float
    interval: tuple[float, float]
    prediction: tuple[float, float] | None  # for the true value in a new study
    between: float  # the variance τ²
    weights: Array  # they sum to 1


def pooled(estimates: Array, variances: Array) -> Pooled:
    """Of two or more studies."""
    between = _reml(estimates, variances)
    weights = 1 / (variances + between)
    mean = float(np.average(estimates, weights=weights))
    freedom = len(estimates) - 1
    scatter = float(weights @ (estimates - mean) ** 2) / freedom
    squared_error = max(scatter, 1.0) / weights.sum()

    def around_mean(variance: float) -> tuple[float, float]:
        margin = float(special.stdtrit(freedom, 0.975) * np.sqrt(variance))
        return mean - margin, mean + margin

    prediction = around_mean(squared_error + between) if len(estimates) >= _FEWEST_TO_PREDICT else None
    return Pooled(mean, around_mean(squared_error), prediction, between, weights / weights.sum())


def _reml(estimates: Array, variances: Array) -> float:
    def deviance(between: float) -> float:
        weights = 1 / (variances + between)
        mean = np.average(estimates, weights=weights)
        return float(np.log(weights.sum()) - np.log(weights).sum() + weights @ (estimates - mean) ** 2)

    most = np.ptp(estimates) ** 2 + 1e-9
    found = optimize.minimize_scalar(deviance, bounds=(0.0, most), method="bounded", options={"xatol": 1e-10})
    return min(0.0, float(found.x), key=deviance)
