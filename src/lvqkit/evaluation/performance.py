"""How well a model did on rows that it had not seen: those of the folds, or of another cohort."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.diagnostics import Answers, Diagnostics, as_plain, diagnose, predictive_values
from lvqkit.evaluation.scores import Score, is_clearly_better, score_with_interval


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


@dataclass(frozen=True)
class HeldOut:
    truth: Truth
    answers: Answers

    @cached_property
    def score(self) -> Score:
        truth = self.truth
        return score_with_interval(
            truth.y, self.answers.predicted, truth.groups, truth.scoring, truth.seed, truth.are_folds
        )

    @cached_property
    def diagnostics(self) -> Diagnostics:
        truth = self.truth
        return diagnose(truth.y, self.answers, truth.groups, truth.positive, truth.are_folds, truth.seed)

    def beats(self, other: "HeldOut") -> bool:
        truth, ahead, behind = self.truth, self.answers.predicted, other.answers.predicted
        return is_clearly_better(truth.y, ahead, behind, truth.groups, truth.scoring, truth.seed)

    def figures(self) -> dict[str, Any]:
        """For `score` in the JSON."""
        truth, found = self.truth, self.diagnostics
        errors = self.answers.probabilities - (truth.y[:, None] == np.arange(len(truth.labels)))
        figures = as_plain(found.overall) | {"brier": float(truth.weight @ (errors**2).sum(axis=1) / 2)}
        if truth.prevalence is not None:
            figures |= predictive_values(found.overall, truth.prevalence)
        by_class = zip(map(str, truth.labels), map(as_plain, found.by_class), strict=True)
        return figures | {"by_class": dict(by_class)}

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
