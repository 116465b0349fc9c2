"""One concordance for several centres, by a random-effects meta-analysis.

That of all rows together would reward a model for knowing how common the disease is at each centre. So it is taken
within each, and then pooled.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import HELD_OUT_WORTH, Bootstrap, Estimate
from lvqkit.evaluation.calibration import log_odds

_FEWEST_TO_PREDICT = 3  # studies


class CentreConcordance(NamedTuple):
    """The concordance within one centre."""

    bootstrap: Bootstrap
    draws: Array
    n_pairs: float  # of rows whose order the outcome tells

    @property
    def n_rows(self) -> int:
        return len(self.bootstrap.strata)


@dataclass(frozen=True)
class PooledConcordance:
    """The mean concordance of centres at large."""

    estimate: Estimate
    new_centre: tuple[float, float] | None  # the 95% prediction interval
    draws: Array  # for comparing two models at these centres


@dataclass(frozen=True)
class MetaAnalysis:
    """The pooled mean of several studies."""

    mean: float
    interval: tuple[float, float]
    prediction: tuple[float, float] | None  # for the true value in a new study
    between: float  # the variance τ²
    weights: Array  # they sum to 1


def pooled_concordance(centres: list[CentreConcordance]) -> PooledConcordance | None:
    """The random-effects mean of the centres' concordances, pooled on the logit scale; None without centres."""
    if not centres:
        return None
    if len(centres) == 1:
        (only,) = centres
        estimate = only.bootstrap.estimate(only.draws)
        assert estimate is not None
        return PooledConcordance(estimate, None, only.draws)
    logits, variances = np.array([_logit_and_variance(centre) for centre in centres]).T
    pooled = meta_analysis(logits, variances)
    # Each centre also trains the models that score the others. From six centres on, t no longer makes up for that.
    least_margin = special.ndtri(0.975) / np.sqrt(HELD_OUT_WORTH * np.sum(1 / variances))

    def from_logits(interval: tuple[float, float]) -> tuple[float, float]:
        margin = max(interval[1] - pooled.mean, least_margin)
        return float(special.expit(pooled.mean - margin)), float(special.expit(pooled.mean + margin))

    mean = float(special.expit(pooled.mean))
    n_draws = min(len(centre.draws) for centre in centres)
    offsets = pooled.weights @ [centre.draws[:n_draws] - centre.draws[0] for centre in centres]
    estimate = Estimate(mean, *from_logits(pooled.interval))
    new_centre = pooled.prediction and from_logits(pooled.prediction)
    return PooledConcordance(estimate, new_centre, mean + offsets / np.sqrt(HELD_OUT_WORTH))


def stratified_concordance(centres: list[CentreConcordance], bootstrap: Bootstrap) -> Estimate | None:
    """The mean concordance at just these centres, with van Elteren's (1960) weights: pairs / (rows + 1)."""
    if not centres:
        return None
    weights = [centre.n_pairs / (centre.n_rows + 1) for centre in centres]
    n_draws = min(len(centre.draws) for centre in centres)
    mean = np.average([centre.draws[:n_draws] for centre in centres], axis=0, weights=weights)
    recentred = np.clip(mean[0] + mean[1:] - mean[1:].mean(), 0, 1)  # each centre's pseudo-counts pull towards 1/2
    return bootstrap.estimate(np.r_[mean[0], recentred])


def meta_analysis(estimates: Array, variances: Array) -> MetaAnalysis:
    """The random-effects mean of two or more studies, with weights 1 / (variance + τ²) and τ² by REML.

    The interval is Knapp and Hartung's (2003), and is never let be narrower than without their factor.
    """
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
    return MetaAnalysis(mean, around_mean(squared_error), prediction, between, weights / weights.sum())


def _reml(estimates: Array, variances: Array) -> float:
    """The restricted maximum likelihood estimate of τ², the variance between studies."""

    def deviance(between: float) -> float:
        weights = 1 / (variances + between)
        mean = np.average(estimates, weights=weights)
        return float(np.log(weights.sum()) - np.log(weights).sum() + weights @ (estimates - mean) ** 2)

    most = np.ptp(estimates) ** 2 + 1e-9
    found = optimize.minimize_scalar(deviance, bounds=(0.0, most), method="bounded", options={"xatol": 1e-10})
    return min(0.0, float(found.x), key=deviance)


def _logit_and_variance(centre: CentreConcordance) -> tuple[float, float]:
    """The logit of a centre's concordance, and its bootstrap variance.

    A perfect concordance is taken to lack half a pair. No variance is below that of a useless marker, which is
    Mann and Whitney's (n + 1) / (12 pairs), times 16 for the logit scale.
    """
    least = 0.5 / (centre.n_pairs + 1)
    logit = float(special.logit(np.clip(centre.draws[0], least, 1 - least)))
    null_variance = 16 * (centre.n_rows + 1) / (12 * centre.n_pairs)
    return logit, max(float(np.var(log_odds(centre.draws[1:]))), null_variance)
