"""The figures within parts of the held-out rows, such as the women or the early stages."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import FIGURES
from lvqkit.evaluation.performance import HeldOut
from lvqkit.evaluation.scores import Score, as_plain


@dataclass(frozen=True)
class Subgroup:
    classes: dict[str, int]  # the rows of each
    figures: dict[str, Score | None]

    def plain(self) -> dict[str, Any]:
        return {"n": sum(self.classes.values()), "classes": self.classes, **as_plain(self.figures)}


Subgroups = dict[str, dict[str, Subgroup]]  # by column and level


def subgroups_of(held_out: HeldOut, columns: dict[str, Array]) -> Subgroups:
    """An empty text is no level."""
    return {
        name: {level: _subgroup(held_out, cells == level) for level in np.unique(cells).tolist() if level}
        for name, cells in columns.items()
    }


def _subgroup(held_out: HeldOut, is_member: Array) -> Subgroup:
    """A level that one class has alone, such as a stage, gets its AUC against all rows of the other classes."""
    truth, own = held_out.truth, held_out.of_rows(is_member)
    present = np.unique(own.truth.y)
    if len(present) > 1:
        return Subgroup(own.truth.sizes, own.headline | {"auc": _auc(own, truth.about)})
    against_rest = held_out.of_rows(is_member | (truth.y != present[0]))
    if truth.about is not None:
        return Subgroup(own.truth.sizes, own.headline | {"auc": _auc(against_rest, truth.about)})
    figures = dict.fromkeys(FIGURES) | {"sensitivity": own.by_class[present[0]]["sensitivity"]}
    return Subgroup(own.truth.sizes, figures | {"auc": _auc(against_rest, present[0])})


def _auc(held_out: HeldOut, about: int | None) -> Score | None:
    if held_out.truth.centres is not None:
        return held_out.auc_at_these_centres(about)
    return (held_out.overall if about is None else held_out.by_class[about])["auc"]


def subgroup_facts(subgroups: Subgroups) -> dict[str, Any]:
    """For the JSON."""
    plain = {name: {level: one.plain() for level, one in levels.items()} for name, levels in subgroups.items()}
    return {"subgroups": plain} if plain else {}
