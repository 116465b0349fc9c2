"""How well a model did on rows that it had not seen: those of the folds, or of another cohort."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import FIGURES, Bootstrap, Draws
from lvqkit.evaluation.calibration import calibration_intercept, calibration_slope, log_odds
from lvqkit.evaluation.scores import Answers, Score, as_plain


@dataclass(frozen=True)
class Truth:
    labels: list[Any]
    y: Array
    groups: Array | None
    positive: int | None
    shares: Array  # of the classes, as the probabilities assume them
    prevalence: float | None
    scoring: str
    seed: int
    are_folds: bool

    @property
    def weight(self) -> Array:
        """Of each row, in a population with those shares."""
        weight = self.shares[self.y] / np.bincount(self.y)[self.y]
        return weight / weight.sum()

    @property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.y, self.groups, self.are_folds, self.seed)


@dataclass(frozen=True)
class HeldOut:
    truth: Truth
    answers: Answers

    @cached_property
    def draws(self) -> Draws:
        return self.truth.bootstrap.draws(self.answers, self.truth.scoring)

    @cached_property
    def overall_draws(self) -> Array:
        """Of the `FIGURES`: for the positive class, or else the means of the classes'."""
        by_class = self.draws.by_class
        if self.truth.positive is not None:
            return by_class[self.truth.positive]
        exists = ~np.isnan(by_class[..., :1])
        with np.errstate(invalid="ignore"):
            return np.where(exists, by_class, 0).sum(axis=0) / exists.sum(axis=0)

    @cached_property
    def score(self) -> Score:
        score = self.truth.bootstrap.interval(self.draws.score)
        assert score is not None
        return score

    @cached_property
    def overall(self) -> dict[str, Score | None]:
        """A figure that does not exist, for lack of a class, is None."""
        return self._named(self.overall_draws)

    @property
    def auc(self) -> Score:
        """Of rows of several classes."""
        auc = self.overall["auc"]
        assert auc is not None
        return auc

    @property
    def beats_chance(self) -> bool:
        """By the AUC, which no cut-off moves."""
        return self.overall["auc"] is not None and self.auc.low > 0.5

    def auc_beyond(self, other: "HeldOut") -> Score:
        """Of another model's answers for the same rows."""
        lead = self.truth.bootstrap.difference(self.overall_draws[0], other.overall_draws[0])
        assert lead is not None
        return lead

    def figures(self) -> dict[str, Any]:
        """For `score` in the JSON."""
        truth = self.truth
        errors = self.answers.probabilities - (truth.y[:, None] == np.arange(len(truth.labels)))
        figures = as_plain(self.overall) | {"brier": float(truth.weight @ (errors**2).sum(axis=1) / 2)}
        figures |= self.calibration_figures()
        if truth.prevalence is not None:
            figures |= as_plain(self._predictive_values(truth.prevalence))
        by_class = (as_plain(self._named(own)) for own in self.draws.by_class)
        return figures | {"by_class": dict(zip(map(str, truth.labels), by_class, strict=True))}

    def calibration_figures(self) -> dict[str, float | None]:
        """For two classes, weighted to the prevalence that the probabilities assume."""
        truth = self.truth
        if len(truth.labels) != 2 or len(np.unique(truth.y)) != 2:
            return dict.fromkeys(("calibration_slope", "calibration_intercept", "assumed_prevalence"))
        about = 1 if truth.positive is None else truth.positive
        fitted_to = log_odds(self.answers.probabilities[:, about]), truth.y == about, truth.weight
        return {
            "calibration_slope": calibration_slope(*fitted_to),
            "calibration_intercept": calibration_intercept(*fitted_to),
            "assumed_prevalence": float(truth.shares[about]),
        }

    def _named(self, draws: Array) -> dict[str, Score | None]:
        return dict(zip(FIGURES, map(self.truth.bootstrap.interval, draws), strict=True))

    def _predictive_values(self, prevalence: float) -> dict[str, Score | None]:
        """They follow from the two likelihood ratios, and so do their intervals."""
        _, sensitivity, specificity = self.overall_draws
        found, missed = prevalence * sensitivity, prevalence * (1 - sensitivity)
        cleared, alarmed = (1 - prevalence) * specificity, (1 - prevalence) * (1 - specificity)
        with np.errstate(invalid="ignore"):
            values = {"ppv": found / (found + alarmed), "npv": cleared / (cleared + missed)}
        return {name: self.truth.bootstrap.interval(draws) for name, draws in values.items()}

    def calibration(self) -> tuple[Array, Array]:
        """For groups of rows: the probability of the positive class, or else of the answer, and how often it held."""
        (probabilities, _), truth = self.answers, self.truth
        about = probabilities.argmax(axis=1) if truth.positive is None else np.full(len(truth.y), truth.positive)
        claimed, weight = probabilities[np.arange(len(about)), about], truth.weight
        groups = np.array_split(np.argsort(claimed, kind="stable"), min(len(about), np.clip(len(about) // 25, 2, 10)))
        first, second = (
            np.array([np.average(v[g], weights=weight[g]) for g in groups]) for v in (claimed, about == truth.y)
        )
        return first, second

    def columns(self) -> dict[str, list[Any]]:
        labels, (probabilities, predicted) = np.array(self.truth.labels, dtype=object), self.answers
        named = {f"probability_{label}": own.tolist() for label, own in zip(labels, probabilities.T, strict=True)}
        return {"truth": labels[self.truth.y].tolist(), "prediction": labels[predicted].tolist(), **named}
