"""What other cut-offs would give: the ROC curve with its band, a table of some cut-offs, and the net benefit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from sklearn.metrics import roc_curve

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import Bootstrap, as_plain
from lvqkit.evaluation.class_measures import SENSITIVITY, SPECIFICITY, predictive_values
from lvqkit.evaluation.measure import Estimates

YOUDEN = "Youden's point"
GRID = np.linspace(0, 1, 101) ** 1.5  # of false positive rates, closer where a curve is steep
_AIMS = (0.95, 0.9, 0.8)


@dataclass(frozen=True)
class CutOff:
    """A point of the ROC curve that reaches some aims."""

    probability: float  # from which a row is called positive
    aims: list[str]
    estimates: Estimates  # of the sensitivity, the specificity and the predictive values

    def plain(self) -> dict[str, Any]:
        """The cut-off as the JSON has it."""
        return {"cutoff": self.probability, "aims": self.aims, **as_plain(self.estimates)}


@dataclass(frozen=True)
class Roc:
    """A receiver operating characteristic curve."""

    false_positive_rates: Array
    true_positive_rates: Array
    band: Array  # the 95% limits of the sensitivity at each rate of the `GRID`
    cutoffs: list[CutOff]  # rising


def roc_of(probability: Array, is_case: Array, prevalence: float, bootstrap: Bootstrap) -> Roc:
    """The ROC curve of some probabilities, with a pointwise bootstrap band and the estimates at notable cut-offs."""
    false_positive_rates, true_positive_rates, thresholds = roc_curve(is_case, probability, drop_intermediate=False)
    aims = _notable_points(false_positive_rates, true_positive_rates)
    points = sorted(aims, reverse=True)
    order = np.argsort(-probability)
    n_called = np.searchsorted(-probability[order], -thresholds, "right")
    on_grid = []
    at_points = []
    for weights, pseudo, _ in bootstrap.batches:
        # Each of these is thresholds x replicates. At the last threshold, all rows are called.
        true_positives = _running_totals(weights[order] * is_case[order, None])[n_called]
        false_positives = _running_totals(weights[order] * ~is_case[order, None])[n_called]
        true_negatives = false_positives[-1] - false_positives
        positives = true_positives[-1] + pseudo.true_positives + pseudo.false_negatives
        negatives = false_positives[-1] + pseudo.true_negatives + pseudo.false_positives
        sensitivity = (true_positives + pseudo.true_positives) / positives
        specificity = (true_negatives + pseudo.true_negatives) / negatives
        at_points.append([sensitivity[points], specificity[points]])
        rates = (false_positives + pseudo.false_positives) / (false_positives[-1] + pseudo.false_positives)
        on_grid += [np.interp(GRID, x, y, left=0.0) for x, y in zip(rates.T, sensitivity.T, strict=True)]
    cutoffs = []
    for point, sensitivity, specificity in zip(points, *np.concatenate(at_points, axis=-1), strict=True):
        draws = {SENSITIVITY.name: sensitivity, SPECIFICITY.name: specificity}
        draws |= predictive_values(sensitivity, specificity, prevalence)
        estimates = {name: bootstrap.estimate(one) for name, one in draws.items()}
        cutoffs.append(CutOff(float(thresholds[point]), aims[point], estimates))
    return Roc(false_positive_rates, true_positive_rates, bootstrap.limits(np.array(on_grid)), cutoffs)


def _running_totals(weights: Array) -> Array:
    """The sums of the first 0, 1, 2, ... rows of a matrix."""
    return np.vstack((np.zeros(weights.shape[1]), weights.cumsum(axis=0)))


def _notable_points(false_positive_rates: Array, true_positive_rates: Array) -> dict[int, list[str]]:
    """The indices of the ROC points that are worth a row in a table, each with the aims that it reaches.

    They are Youden's point, and the best points with a sensitivity or a specificity of 80, 90 and 95%. The first point
    of the curve calls no row, and is left out.
    """
    points = {YOUDEN: 1 + int((true_positive_rates - false_positive_rates)[1:].argmax())}
    for aim in _AIMS:
        points[f"sensitivity {aim:.0%}"] = int(np.argmax(true_positive_rates >= aim - 1e-9))
        points[f"specificity {aim:.0%}"] = int(np.count_nonzero(false_positive_rates <= 1 - aim + 1e-9)) - 1
    aims: dict[int, list[str]] = {}
    for name, point in points.items():
        # Of several aims for one rate, the highest comes first, and says it all.
        is_implied = any(earlier.split()[0] == name.split()[0] for earlier in aims.get(point, []))
        if point > 0 and not is_implied:
            aims.setdefault(point, []).append(name)
    return aims


def placement_variances(score: Array, is_case: Array) -> tuple[float, float]:
    """The variances of the cases' and of the controls' placements (DeLong et al. 1988).

    A placement is the share of the other side that a row is ranked above. Each side gets one more row of the variance
    1/12, that of guessing, so that a few perfect rows do not promise certainty.
    """
    ranks = stats.rankdata(score)
    variances = []
    for side in (is_case, ~is_case):
        placements = (ranks[side] - stats.rankdata(score[side])) / (~side).sum()
        variances.append(float((placements.var() * side.sum() + 1 / 12) / side.sum()))
    return variances[0], variances[1]


def net_benefit(risk: Array, is_case: Array, prevalence: float, thresholds: Array) -> Array:
    """The net benefit of acting where the risk reaches each threshold t (Vickers and Elkin 2006).

    That is prevalence x sensitivity − (1 − prevalence) x (1 − specificity) x t / (1 − t).
    """
    acts = risk[:, None] >= thresholds
    true_positive_rate = acts[is_case].mean(axis=0)
    false_positive_rate = acts[~is_case].mean(axis=0)
    return prevalence * true_positive_rate - (1 - prevalence) * false_positive_rate * thresholds / (1 - thresholds)


def at_prevalence(probability: Array, assumed: float, prevalence: float) -> Array:
    """Convert probabilities that assumed one prevalence to another, by Bayes's rule."""
    case = probability * prevalence / assumed
    control = (1 - probability) * (1 - prevalence) / (1 - assumed)
    return case / (case + control)
