"""What any selector found, as plain data."""

from dataclasses import dataclass
from typing import Any

from lvqkit._base.arrays import Array

SELECTED, TENTATIVE, REJECTED = "selected", "tentative", "rejected"
BY_MODEL, BY_TEST, BY_USER = "model", "test", "include"


@dataclass(frozen=True)
class NoiseFindings:
    """Of a selection that judges each feature: against noise or, if there were no rounds, against a threshold."""

    evidence: Array
    hits: Array
    misses: Array
    n_rounds: int
    search: dict[str, Array]
    selected_by: Array | None
    q_values: Array | None


@dataclass(frozen=True)
class PanelFindings:
    """Of a selection that looks for a short list."""

    stand_ins: dict[Any, list[Any]]
    curve: dict[str, Array]
    method: str


@dataclass(frozen=True)
class Selection:
    status: Array
    ranking: Array
    relevances: Array
    names: list[str]
    noise: NoiseFindings | None = None
    panel: PanelFindings | None = None

    @property
    def support(self) -> Array:
        return self.status == SELECTED
