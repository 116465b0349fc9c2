"""What other cut-offs would give: the ROC curve with its band, a table of some, and the net benefit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import Bootstrap
from lvqkit.evaluation.scores import Score, as_plain, predictive_values

YOUDEN = "Youden's point"
GRID = np.linspace(0, 1, 101) ** 1.5  # of false-alarm rates, closer where a curve is steep
_AIMS = (0.95, 0.9, 0.8)


@dataclass(frozen=True)
class CutOff:
    probability: float  # from which a row is called positive
    aims: list[str]
    figures: dict[str, Score | None]  # the sensitivity, the specificity and the predictive values

    def plain(self) -> dict[str, Any]:
        return {"cutoff": self.probability, "aims": self.aims, **as_plain(self.figures)}


@dataclass(frozen=True)
class Roc:
    false_rates: Array
    true_rates: Array
    band: Array  # the 95% limits of the sensitivity at each rate of the `GRID`
    cutoffs: list[CutOff]  # rising


def roc_of(probability: Array, is_positive: Array, prevalence: float, bootstrap: Bootstrap) -> Roc:
    false_rates, true_rates, thresholds = roc_curve(is_positive, probability, drop_intermediate=False)
    aims = _aims(false_rates, true_rates)
    places = sorted(aims, reverse=True)
    order = np.argsort(-probability)
    n_called = np.searchsorted(-probability[order], -thresholds, "right")
    at_grid, at_cutoffs = [], []
    for weights, (found, missed, cleared, alarmed), _ in bootstrap.weights(2):
        hits, alarms = (_upto(weights[order] * own[order, None])[n_called] for own in (is_positive, ~is_positive))
        sensitivity = (hits + found) / (hits[-1] + found + missed)
        specificity = (alarms[-1] - alarms + cleared) / (alarms[-1] + cleared + alarmed)
        at_cutoffs.append([sensitivity[places], specificity[places]])
        rates = (alarms + alarmed) / (alarms[-1] + alarmed)
        at_grid += [np.interp(GRID, x, y, left=0.0) for x, y in zip(rates.T, sensitivity.T, strict=True)]
    cutoffs = []
    for place, sensitivity, specificity in zip(places, *np.concatenate(at_cutoffs, axis=-1), strict=True):
        draws = {"sensitivity": sensitivity, "specificity": specificity}
        draws |= predictive_values(sensitivity, specificity, prevalence)
        figures = {name: bootstrap.interval(own) for name, own in draws.items()}
        cutoffs.append(CutOff(float(thresholds[place]), aims[place], figures))
    return Roc(false_rates, true_rates, bootstrap.limits(np.array(at_grid)), cutoffs)


def _upto(weights: Array) -> Array:
    return np.vstack((np.zeros(weights.shape[1]), weights.cumsum(axis=0)))


def _aims(false_rates: Array, true_rates: Array) -> dict[int, list[str]]:
    """The points of the curve that are worth a row, each with what it reaches. The first point calls no row."""
    places = {YOUDEN: 1 + int((true_rates - false_rates)[1:].argmax())}
    for aim in _AIMS:
        places[f"sensitivity {aim:.0%}"] = int(np.argmax(true_rates >= aim - 1e-9))
        places[f"specificity {aim:.0%}"] = int(np.count_nonzero(false_rates <= 1 - aim + 1e-9)) - 1
    aims: dict[int, list[str]] = {}
    for name, place in places.items():
        if place:
            aims.setdefault(place, []).append(name)
    return aims


def net_benefit(risk: Array, is_positive: Array, prevalence: float, thresholds: Array) -> Array:
    """Of acting from each threshold on: the cases found for each person tested, less the false alarms at the
    threshold's odds (Vickers and Elkin 2006)."""
    acts = risk[:, None] >= thresholds
    found, alarmed = acts[is_positive].mean(axis=0), acts[~is_positive].mean(axis=0)
    return prevalence * found - (1 - prevalence) * alarmed * thresholds / (1 - thresholds)


def at_prevalence(probability: Array, assumed: float, prevalence: float) -> Array:
    """Probabilities that assumed one share of cases, for another."""
    case, other = probability * prevalence / assumed, (1 - probability) * (1 - prevalence) / (1 - assumed)
    return case / (case + other)
