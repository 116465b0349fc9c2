"""From a model's linear predictor to the answer, for an outcome that is no class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lvqkit._base.arrays import Array

RISK_GROUPS = ("low", "high")


class Response(ABC):
    """What a linear predictor η means. η is 0 for the median training row."""

    kind: ClassVar[str]  # of outcome

    @abstractmethod
    def columns(self, eta: Array) -> dict[str, Array]:
        """The answer for each row, as the columns that `predict` writes."""

    @abstractmethod
    def facts(self, eta: Array) -> dict[str, Any]:
        """What the JSON of `predict` says of these rows' answers, with their counts as `predicted`."""

    @property
    @abstractmethod
    def question(self) -> str:
        """What the model answers, as the title of its calculator."""

    @property
    @abstractmethod
    def meaning(self) -> list[str]:
        """Sentences on how to read an answer."""


@dataclass(frozen=True)
class BaselineHazard(Response):
    """Proportional hazards: the risk of the event by time t is 1 − exp(−H(t) exp(η)).

    H is kept on an even grid and at the horizon, so that it holds no person's time.
    """

    kind = "survival"

    horizon: float
    times: Array  # rising, from 0
    cumulative_hazard: Array
    unit: str | None = None  # of the times, such as "days"

    def risk(self, eta: Array, time: float | Array | None = None) -> Array:
        """Each row's risk of the event by the horizon, or by another time, or by each of several (rows x times)."""
        hazard = np.interp(self.horizon if time is None else time, self.times, self.cumulative_hazard)
        return -np.expm1(-np.multiply.outer(np.exp(np.minimum(eta, 50.0)), hazard))

    @property
    def cutoff(self) -> float:
        """The risk by the horizon above which a row is in the high-risk group: the training rows' median."""
        return float(self.risk(np.zeros(1))[0])

    def columns(self, eta: Array) -> dict[str, Array]:
        groups = np.array(RISK_GROUPS, dtype=object)[(eta > 0).astype(int)]
        return {"risk": self.risk(eta), "risk_group": groups, "horizon": np.full(len(eta), self.horizon)}

    def facts(self, eta: Array) -> dict[str, Any]:
        n_high = int((eta > 0).sum())
        predicted = {"low risk": len(eta) - n_high, "high risk": n_high}
        return {"predicted": predicted, "horizon": self.horizon, "cutoff": self.cutoff}

    @property
    def question(self) -> str:
        return f"the risk of the event by {time_in_words(self.horizon, self.unit)}"

    @property
    def meaning(self) -> list[str]:
        return [
            f"The risk is that of the event by {time_in_words(self.horizon, self.unit)}.",
            f"The risk group is high above {100 * self.cutoff:.3g}%, the median risk in the model's study.",
        ]


@dataclass(frozen=True)
class Thresholds(Response):
    """Proportional odds: the probability of a level up to the k-th is 1 / (1 + exp(η − θ_k))."""

    kind = "ordered"

    labels: list[Any]  # from the lowest level to the highest
    thresholds: Array  # θ, rising

    def probabilities(self, eta: Array) -> Array:
        """Each row's probability of each level, rows x levels."""
        up_to = np.exp(-np.logaddexp(0.0, eta[:, None] - self.thresholds))
        return np.diff(up_to, axis=1, prepend=0.0, append=1.0)

    def columns(self, eta: Array) -> dict[str, Array]:
        probabilities = self.probabilities(eta)
        by_level = {f"probability_{label}": one for label, one in zip(self.labels, probabilities.T, strict=True)}
        return {"prediction": np.array(self.labels, dtype=object)[probabilities.argmax(axis=1)], **by_level}

    def facts(self, eta: Array) -> dict[str, Any]:
        counts = np.bincount(self.probabilities(eta).argmax(axis=1), minlength=len(self.labels))
        return {"predicted": dict(zip(map(str, self.labels), counts.tolist(), strict=True))}

    @property
    def question(self) -> str:
        return f"which level, from “{self.labels[0]}” to “{self.labels[-1]}”?"

    @property
    def meaning(self) -> list[str]:
        return ["The prediction is the most probable level, for the mix of levels in the model's study."]


@dataclass(frozen=True)
class Line(Response):
    """A straight line on the outcome's own scale or on that of ln(outcome + shift), with limits about it."""

    kind = "continuous"

    intercept: float
    slope: float
    limits: Array  # two residuals, between which 95% fall
    shift: float | None  # None for the outcome's own scale
    floor: float  # 0 for an outcome that is never negative, and else −∞
    split: float  # the study's median

    def values(self, eta: Array) -> Array:
        """Each row's prediction, its lower limit and its upper limit, in the outcome's unit: 3 x rows."""
        on_scale = self.intercept + self.slope * eta + np.r_[0.0, self.limits][:, None]
        values = on_scale if self.shift is None else np.exp(np.minimum(on_scale, 700.0)) - self.shift
        return np.maximum(values, self.floor)

    def columns(self, eta: Array) -> dict[str, Array]:
        return dict(zip(("prediction", "prediction_low", "prediction_high"), self.values(eta), strict=True))

    def facts(self, eta: Array) -> dict[str, Any]:
        return {"predicted": {"predicted": len(eta)}}

    @property
    def question(self) -> str:
        return "what value is to be expected?"

    @property
    def meaning(self) -> list[str]:
        typical = "" if self.shift is None else " The outcome is skewed, so the prediction is its median, not its mean."
        return [f"The true value lies within the interval for 95 of 100 subjects like those of the study.{typical}"]


def time_in_words(time: float, unit: str | None) -> str:
    """A time as "730 days" or, if its unit is not known, as "time 730"."""
    if unit is None:
        return f"time {time:g}"
    return f"{time:g} {unit.removesuffix('s') if time == 1 else unit}"


STORED = {"baseline_hazard": BaselineHazard, "thresholds": Thresholds, "line": Line}
