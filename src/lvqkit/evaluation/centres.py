"""One AUC for several centres. That of all rows together would reward a model for knowing how common the disease is
at each, so it is taken within each and then pooled."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import Bootstrap
from lvqkit.evaluation.calibration import log_odds
from lvqkit.evaluation.meta_analysis import pooled
from lvqkit.evaluation.scores import WORTH, Score


@dataclass(frozen=True)
class PooledAuc:
    score: Score
    new_centre: tuple[float, float] | None  # the 95% prediction interval
    draws: Array  # for comparing two models at these centres


def pooled_auc(trials: list[tuple[Bootstrap, Array]], about: int | None) -> PooledAuc | None:
    """From each centre's rows and the draws of its AUC, which is about one class or else the classes' mean."""
    if not trials:
        return None
    if len(trials) == 1:
        rows, draws = trials[0]
        score = rows.interval(draws)
        assert score is not None
        return PooledAuc(score, None, draws)
    estimates, variances = np.array([_on_logit_scale(rows.y, about, draws) for rows, draws in trials]).T
    result = pooled(estimates, variances)
    # Each centre also trains the models that score the others. From six centres on, t no longer makes up for that.
    least = special.ndtri(0.975) / np.sqrt(WORTH * np.sum(1 / variances))

    def as_aucs(interval: tuple[float, float]) -> tuple[float, float]:
        margin = max(interval[1] - result.mean, least)
        return float(special.expit(result.mean - margin)), float(special.expit(result.mean + margin))

    mean = float(special.expit(result.mean))
    count = min(len(draws) for _, draws in trials)
    offsets = result.weights @ [draws[:count] - draws[0] for _, draws in trials]
    new_centre = result.prediction and as_aucs(result.prediction)
    return PooledAuc(Score(mean, *as_aucs(result.interval)), new_centre, mean + offsets / np.sqrt(WORTH))


def stratified_auc(trials: list[tuple[Bootstrap, Array]], about: int | None) -> Array | None:
    """The draws of the centres' mean AUC, with van Elteren's weights."""
    if not trials:
        return None
    weights = [_n_pairs(rows.y, about) / (len(rows.y) + 1) for rows, _ in trials]
    count = min(len(draws) for _, draws in trials)
    mean = np.average([draws[:count] for _, draws in trials], axis=0, weights=weights)
    return np.r_[mean[0], np.clip(mean[0] + mean[1:] - mean[1:].mean(), 0, 1)]


def _n_pairs(y: Array, about: int | None) -> float:
    n_own = len(y) / len(np.unique(y)) if about is None else int(np.count_nonzero(y == about))
    return n_own * (len(y) - n_own)


def _on_logit_scale(y: Array, about: int | None, draws: Array) -> tuple[float, float]:
    """An AUC and its variance. A perfect one lacks half a pair, and none is surer than a useless test's would be."""
    pairs = _n_pairs(y, about)
    least = 0.5 / (pairs + 1)
    of_useless_test = 16 * (len(y) + 1) / (12 * pairs)
    return float(special.logit(np.clip(draws[0], least, 1 - least))), max(
        float(np.var(log_odds(draws[1:]))), of_useless_test
    )
