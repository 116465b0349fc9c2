"""What a selection found, as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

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


def panel_selection(members: Array, n_features: int, stand_ins: dict[int, list[int]]) -> Selection:
    """The selection of a panel that was found by projection, given its members' indices and their stand-ins."""
    ranking = np.argsort(np.r_[members, np.setdiff1d(np.arange(n_features), members)]) + 1
    status = np.where(ranking <= len(members), SELECTED, REJECTED)
    return Selection(status, ranking, np.zeros(n_features), [], panel=PanelFindings(stand_ins, {}, "projection"))
