"""AUC, sensitivity and specificity of each class against the rest, with intervals that respect groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.scores import WORTH, Score

FIGURES = ("auc", "sensitivity", "specificity")
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")  # a tie counts as half
_DRAWS, _FEWEST_DRAWS, _CELLS = 2000, 200, 10**7


class Answers(NamedTuple):
    probabilities: Array
    predicted: Array


@dataclass(frozen=True)
class Diagnostics:
    """A figure that does not exist, for lack of a class, is None."""

    overall: dict[str, Score | None]  # for the positive class, or else the means of the classes'
    by_class: list[dict[str, Score | None]]
    auc_draws: Array  # the estimate first. Those of the same rows and seed are paired

    def auc_beyond(self, other: "Diagnostics") -> Score | None:
        return score_of(self.auc_draws - other.auc_draws)


def diagnose(
    y: Array, answers: Answers, groups: Array | None, positive: int | None, are_folds: bool, seed: int
) -> Diagnostics:
    """By a Bayesian bootstrap over rows or groups."""
    n_classes, worth = answers.probabilities.shape[1], WORTH if are_folds else 1.0
    parts = [
        [_figures(y == c, answers.probabilities[:, c], answers.predicted == c, *weights) for c in range(n_classes)]
        for weights in _weights(np.arange(len(y)) if groups is None else groups, worth, n_classes, seed)
    ]
    draws: Array = np.concatenate(parts, axis=-1)
    exists = ~np.isnan(draws[..., :1])
    with np.errstate(invalid="ignore"):
        overall = np.nansum(draws, axis=0) / exists.sum(axis=0) if positive is None else draws[positive]

    def named(figures: Array) -> dict[str, Score | None]:
        return dict(zip(FIGURES, map(score_of, figures), strict=True))

    return Diagnostics(named(overall), [named(own) for own in draws], overall[0])


def score_of(draws: Array) -> Score | None:
    """From an estimate and its draws."""
    if np.isnan(value := float(draws[0])):
        return None
    low, high = np.quantile(draws[1:], [0.025, 0.975]).tolist()
    return Score(value, min(low, value), max(high, value))


def as_plain(scores: dict[str, Score | None]) -> dict[str, Any]:
    values = {name: score and score.value for name, score in scores.items()}
    return values | {f"{name}_interval": score and [score.low, score.high] for name, score in scores.items()}


def predictive_values(figures: dict[str, Score | None], prevalence: float) -> dict[str, float | None]:
    sensitivity, specificity = figures["sensitivity"], figures["specificity"]
    if sensitivity is None or specificity is None:
        return {"ppv": None, "npv": None}
    found, cleared = prevalence * sensitivity.value, (1 - prevalence) * specificity.value
    named = found + 1 - prevalence - cleared
    return {
        "ppv": found / named if named > 1e-12 else None,
        "npv": cleared / (1 - named) if named < 1 - 1e-12 else None,
    }


def _weights(units: Array, worth: float, n_classes: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """Columns of the rows' weights and of four imagined ones, which keep a perfect figure from looking certain: half an
    observation of each side that is answered rightly, and half that is not. The first is the estimate itself."""
    units, rng = np.unique(units, return_inverse=True)[1], np.random.default_rng(seed)
    yield np.ones((len(units), 1)), np.zeros((4, 1))
    count, step = int(np.clip(_CELLS // (len(units) * n_classes), _FEWEST_DRAWS, _DRAWS)), max(1, 10**6 // len(units))
    for size in np.diff(np.arange(0, count, step), append=count):
        shape = units.max() + 1, size
        # Half a squared normal is Gamma(½), and far quicker to draw.
        drawn = rng.standard_normal(shape) ** 2 / 2 if worth == 0.5 else rng.gamma(worth, size=shape)
        yield (
            drawn[units],
            rng.gamma(0.5, size=(4, size)) * len(units) / (units.max() + 1),
        )


def _figures(is_own: Array, probability: Array, named: Array, weights: Array, imagined: Array) -> Array:
    others = np.flatnonzero(~is_own)[np.argsort(probability[~is_own])]
    own, rest, (a, b, c, d) = weights[is_own], weights[others], imagined
    upto = np.zeros((len(rest) + 1, weights.shape[1]))
    np.cumsum(rest, axis=0, out=upto[1:])
    below = sum(upto[np.searchsorted(probability[others], probability[is_own], side)] for side in _SIDES)
    n_own, n_rest = own.sum(axis=0), upto[-1]
    with np.errstate(invalid="ignore"):
        pairs, real_pairs = (n_own + a / 2) * (n_rest + c / 2), n_own * n_rest
        auc = (np.einsum("ij,ij->j", own, below) + pairs - real_pairs) / 2 / pairs
        sensitivity = (named[is_own] @ own + a) / (n_own + a + b)
        return np.array([auc, sensitivity, (~named[others] @ rest + c) / (n_rest + c + d)])
