"""What a selection found, as plain data."""

from dataclasses import dataclass
from typing import Any

from lvqkit._base.arrays import Array

# A feature's status.
SELECTED = "selected"
TENTATIVE = "tentative"
REJECTED = "rejected"
# What selected it.
BY_MODEL = "model"
BY_TEST = "test"
BY_USER = "include"


@dataclass(frozen=True)
class NoiseFindings:
    """The details of a selection that judges each feature: against noise or, with no rounds, against a threshold."""

    evidence: Array
    hits: Array
    misses: Array
    n_rounds: int
    search: dict[str, Array]
    selected_by: Array | None
    q_values: Array | None
    estimator: Any  # the fitted model of all features, whose relevances were judged


@dataclass(frozen=True)
class PanelFindings:
    """The details of a selection that looks for a small panel."""

    stand_ins: dict[Any, list[Any]]
    curve: dict[str, Array]
    method: str


@dataclass(frozen=True)
class Selection:
    """The status, the rank and the relevance of each feature."""

    status: Array
    ranking: Array
    relevances: Array
    names: list[str]
    noise: NoiseFindings | None = None
    panel: PanelFindings | None = None
    estimator: Any = None  # fitted to the selected features, if one was asked for

    @property
    def support(self) -> Array:
        """A mask of the selected features."""
        return self.status == SELECTED
