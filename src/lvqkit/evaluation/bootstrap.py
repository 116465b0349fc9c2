"""The one bootstrap behind every interval: Bayesian, over rows or groups. The same rows and seed give paired draws."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse, special

from lvqkit._base.arrays import Array
from lvqkit.evaluation.scores import WORTH, Answers, Score, from_confusion

FIGURES = ("auc", "sensitivity", "specificity")
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")  # a tie counts as half
# A long table has narrow intervals, whose ends fewer draws place as precisely.
_DRAWS, _FEWEST_DRAWS, _CELLS = 2000, 200, 4 * 10**6
# Two procedures that are refitted to few rows differ by chance, beyond what their held-out rows show (Bates, Hastie
# and Tibshirani 2024). This, divided by the subjects of a class, is added to the standard error of their difference
# near one half. Towards 0 or 1 it shrinks as the spread of a proportion does.
_REFIT_ERROR = 1.2


@dataclass(frozen=True)
class Draws:
    """Along the last axis, the estimate and then its draws. NaN where a class is lacking."""

    by_class: Array  # classes x `FIGURES`, each class against the rest
    score: Array


@dataclass(frozen=True)
class Bootstrap:
    y: Array
    groups: Array | None
    are_folds: bool
    seed: int
    _drawn: dict[int, list[tuple[Array, Array, Array]]] = field(default_factory=dict, init=False, repr=False)

    def draws(self, answers: Answers, metric: str) -> Draws:
        n_classes = answers.probabilities.shape[1]
        cells = (self.y * n_classes + answers.predicted, np.arange(len(self.y)))
        in_cell = sparse.csr_array((np.ones(len(self.y)), cells), shape=(n_classes**2, len(self.y)))
        by_class, scores = [], []
        for weights, imagined, imagined_by_class in self.weights(n_classes):
            by_class.append(
                [
                    _figures(self.y == c, answers.probabilities[:, c], answers.predicted == c, weights, imagined)
                    for c in range(n_classes)
                ]
            )
            confusions = (in_cell @ weights).T.reshape(-1, n_classes, n_classes)
            scores.append(from_confusion(confusions + imagined_by_class, metric))
        return Draws(np.concatenate(by_class, axis=-1), np.concatenate(scores))

    def interval(self, draws: Array) -> Score | None:
        return None if np.isnan(draws[0]) else Score(float(draws[0]), *self.limits(draws).tolist())

    def limits(self, draws: Array) -> Array:
        """Percentiles down the first axis, moved out as far as Student's t is from the normal (Hesterberg 2015)."""
        tail = special.ndtr(-self._reach)
        low, high = np.nanquantile(draws[1:], [tail, 1 - tail], axis=0)
        return np.array([np.minimum(low, draws[0]), np.maximum(high, draws[0])])

    def difference(self, first: Array, second: Array) -> Score | None:
        gaps = first - second
        value = float(gaps[0])
        if np.isnan(value):
            return None
        level = np.clip(np.nanmean([first, second]), 0, 1)  # of the draws, which never make a figure certain
        refitting = _REFIT_ERROR / self._class_size * 2 * np.sqrt(level * (1 - level)) * self.are_folds
        margin = self._reach * float(np.hypot(np.nanstd(gaps[1:]), refitting))
        return Score(value, max(value - margin, -1.0), min(value + margin, 1.0))

    @cached_property
    def _units(self) -> Array:
        return np.arange(len(self.y)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def _class_sizes(self) -> Array:
        """In subjects."""
        return np.unique(np.unique(np.c_[self.y, self._units], axis=0)[:, 0], return_counts=True)[1]

    @property
    def _class_size(self) -> float:
        return float(1 / np.mean(1 / self._class_sizes))

    @property
    def fewest(self) -> int:
        """The subjects of the smallest class."""
        return int(self._class_sizes.min())

    @cached_property
    def _reach(self) -> float:
        """Of a 95% interval, in standard errors."""
        size = max(self._class_size, 2.0)
        return float(special.stdtrit(2 * (size - 1), 0.975) * np.sqrt(size / (size - 1)))

    def weights(self, n_classes: int) -> list[tuple[Array, Array, Array]]:
        """Drawn once, for all the models that are scored on these rows."""
        if n_classes not in self._drawn:
            self._drawn[n_classes] = list(self._weights(n_classes))
        return self._drawn[n_classes]

    def _weights(self, n_classes: int) -> Iterator[tuple[Array, Array, Array]]:
        """Columns of the rows' weights, and the weights of imagined rows, which keep a perfect figure from looking
        certain: half a subject of each side that is answered rightly, and half that is not. The estimate is first."""
        units, rng = self._units, np.random.default_rng(self.seed)
        n_units = int(units.max()) + 1
        yield np.ones((len(units), 1)), np.zeros((4, 1)), np.zeros((1, n_classes, n_classes))
        # For the score, the classes share one right and one wrong subject.
        shares = np.where(np.eye(n_classes, dtype=bool), 1.0, 1.0 / (n_classes - 1)) / n_classes
        is_present = np.bincount(self.y, minlength=n_classes)[:n_classes, None] > 0
        count = int(np.clip(_CELLS // (len(units) * n_classes), _FEWEST_DRAWS, _DRAWS))
        step = max(1, 10**6 // max(len(units), n_classes**2))
        rows_a_unit = len(units) / n_units
        for size in np.diff(np.arange(0, count, step), append=count):
            weights = rng.gamma(WORTH if self.are_folds else 1.0, size=(n_units, size))[units]
            imagined = rows_a_unit * rng.gamma(0.5, size=(4, size))
            yield weights, imagined, rows_a_unit * rng.gamma(shares, size=(size, n_classes, n_classes)) * is_present


def _figures(is_own: Array, probability: Array, named: Array, weights: Array, imagined: Array) -> Array:
    others = np.flatnonzero(~is_own)[np.argsort(probability[~is_own])]
    own, rest = weights[is_own], weights[others]
    found, missed, cleared, alarmed = imagined
    upto = np.zeros((len(rest) + 1, weights.shape[1]))
    np.cumsum(rest, axis=0, out=upto[1:])
    below = sum(upto[np.searchsorted(probability[others], probability[is_own], side)] for side in _SIDES)
    n_own, n_rest = own.sum(axis=0), upto[-1]
    with np.errstate(invalid="ignore"):
        # An imagined row ties with all others.
        pairs = (n_own + found / 2) * (n_rest + cleared / 2)
        auc = (np.einsum("ij,ij->j", own, below) + pairs - n_own * n_rest) / 2 / pairs
        sensitivity = (named[is_own] @ own + found) / (n_own + found + missed)
        specificity = (~named[others] @ rest + cleared) / (n_rest + cleared + alarmed)
    return np.array([auc, sensitivity, specificity])
