"""What each assay adds to the others, and what all of them add to the clinical columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.performance import HeldOut
from lvqkit.evaluation.scores import Score, as_plain
from lvqkit.plan.roles import Places
from lvqkit.tables.schema import CLINICAL
from lvqkit.tables.table import Table

NOTICEABLE = 0.02  # of an AUC
_FEWEST = 5  # rows of each class, for a comparison
_ALONE, _WITHOUT = "alone:", "without:"


@dataclass(frozen=True)
class Gain:
    """Of a model over one that has less to go on, for the same rows."""

    whole: HeldOut
    part: HeldOut

    @cached_property
    def auc(self) -> Score:
        return self.whole.auc_beyond(self.part)

    @property
    def is_clear(self) -> bool:
        """A model can beat one that chance has put below one half, and still be of no use."""
        return self.auc.low > 0 and self.whole.beats_chance

    @property
    def is_negligible(self) -> bool:
        return not self.is_clear and self.auc.value <= NOTICEABLE


@dataclass(frozen=True)
class Assay:
    features: Array
    over_it: Gain  # of the whole model, over this assay alone
    from_it: Gain | None  # and over all the rest, if there is any

    @property
    def alone(self) -> HeldOut:
        return self.over_it.part

    @property
    def does_as_well(self) -> bool:
        return self.from_it is not None and self.over_it.is_negligible and self.alone.beats_chance

    def plain(self) -> dict[str, Any]:
        gains = {"auc_difference": self.over_it.auc, "auc_added": self.from_it.auc if self.from_it else None}
        return {"n_features": len(self.features), **as_plain(self.alone.overall | {"score": self.alone.score} | gains)}


def parts_of(places: Places) -> dict[str, Array]:
    """Masks of the features that are scored beside the whole."""
    parts = {}
    for name, features in places.assays.items():
        parts[_ALONE + name] = np.isin(np.arange(places.features.stop), features)
        parts[_WITHOUT + name] = ~parts[_ALONE + name]
    return {name: part for name, part in parts.items() if part.any()}


def assays_of(places: Places, held_out: Mapping[str, HeldOut]) -> dict[str, Assay]:
    gains = {name: Gain(held_out["result"], own) for name, own in held_out.items()}
    return {name: Assay(own, gains[_ALONE + name], gains.get(_WITHOUT + name)) for name, own in places.assays.items()}


def added_value(table: Table, places: Places, held_out: Mapping[str, HeldOut]) -> Gain | None:
    """On the rows that have every clinical column. Elsewhere a marker gains by standing in for the gaps."""
    if CLINICAL not in held_out:
        return None
    rows = np.flatnonzero(~np.isnan(table.X[:, places.having(CLINICAL)]).any(axis=1))
    gain = Gain(held_out["result"].of_rows(rows), held_out[CLINICAL].of_rows(rows))
    return gain if min(gain.whole.truth.sizes.values()) >= _FEWEST and gain.whole.overall["auc"] else None
