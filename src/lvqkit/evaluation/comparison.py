"""Held-out scores side by side: of two models on the same rows, or of one model in parts of the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.evaluation.measure import Estimates

NOTICEABLE = 0.02  # a difference in concordance


@dataclass(frozen=True)
class Comparison:
    """Two models on the same rows."""

    ours: HeldOut
    other: HeldOut
    label: str = ""  # of the other, as in the middle of a sentence
    p_value: float | None = None  # that ours holds no information beyond the other's columns, if that was tested

    @property
    def adds_value(self) -> bool:
        """Whether that test is significant at 5%, and ours beats chance."""
        return self.p_value is not None and self.p_value < 0.05 and self.ours.beats_chance

    @property
    def title(self) -> str:
        """The other model's label, as at the start of a sentence."""
        return self.label[0].upper() + self.label[1:]

    @cached_property
    def leads(self) -> Estimates:
        """For each measure, ours minus the other's, with its paired interval."""
        ours = _paired_draws(self.ours)
        other = _paired_draws(self.other)
        return {name: self.ours.truth.bootstrap.difference(ours[name], other[name]) for name in ours}

    @property
    def lead(self) -> Estimate:
        """Our concordance minus the other's. It needs `has_concordance`."""
        lead = self.leads[self.ours.measure.name]
        assert lead is not None
        return lead

    @property
    def is_clear(self) -> bool:
        """Whether ours is clearly ahead, and also beats chance: the other may lie below one half by bad luck."""
        return self.lead.low > 0 and self.ours.beats_chance

    @property
    def is_negligible(self) -> bool:
        """Whether our lead is neither clear nor larger than 0.02."""
        return not self.is_clear and self.lead.value <= NOTICEABLE


class Subgroup(NamedTuple):
    """The estimates within a part of the rows, such as the women or one centre."""

    sizes: dict[str, int]  # the rows of each stratum
    estimates: Estimates

    @property
    def n_rows(self) -> int:
        return sum(self.sizes.values())


def subgroups_of(held_out: HeldOut, levels: Array) -> dict[str, Subgroup]:
    """The subgroup of each level, given each row's level as text. An empty text is no level."""
    members = {level: levels == level for level in np.unique(levels).tolist() if level}
    return {
        level: Subgroup(held_out.truth.outcome.take(is_member).sizes, held_out.subgroup_estimates(is_member))
        for level, is_member in members.items()
    }


def _paired_draws(held_out: HeldOut) -> dict[str, Array]:
    """Each measure's draws for comparing two models. With centres, those of the concordance are the pooled ones."""
    return held_out.draws | ({held_out.measure.name: held_out.pooled.draws} if held_out.pooled else {})
