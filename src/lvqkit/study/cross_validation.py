"""The procedure in each fold; and again with other folds, where their draw would decide the score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.performance import HeldOut, Truth
from lvqkit.evaluation.scores import Answers
from lvqkit.parallel.tasks import Progress, run_tasks
from lvqkit.plan.folds import mixed_splits, splits_of
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.plan.rules import is_default
from lvqkit.study.fold import Fold, run_fold
from lvqkit.study.procedure import Fit
from lvqkit.tables.table import Table
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split

_SMALL, _WEAK = 200, 0.88  # subjects, and an AUC
_REPEATS, _REPEATS_IF_WIDE, _WIDE = 5, 3, 100_000  # cells


@dataclass(frozen=True)
class Folds:
    """A division of the rows. Its scores may be averaged with those of other divisions."""

    fold_of: Array  # for each row
    selections: Array  # folds x features
    uses: Array  # likewise, what each fold's model used
    held_out: dict[str, HeldOut]  # of the "result", and of each model beside it

    @classmethod
    def of(cls, splits: list[Split], parts: list[Fold], truth: Truth) -> "Folds":
        by_row = np.argsort(np.concatenate([test for _, test in splits]))
        held_out = {}
        for name in parts[0].answers:
            pooled = (np.concatenate(own)[by_row] for own in zip(*(part.answers[name] for part in parts), strict=True))
            held_out[name] = HeldOut(truth, Answers(*pooled))
        fold_of = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])[by_row]
        uses = np.array([part.used for part in parts])
        return cls(fold_of, np.array([part.support for part in parts]), uses, held_out)


def cross_validate(
    plan: Plan, table: Table, sample: Sample, truth: Truth, n_jobs: int | None, progress: Progress
) -> tuple[Fit, Folds, HeldOut | None]:
    """The fit to all rows, the folds and, for a study with centres, the result at centres that it has seen."""

    def run(stage: str, splits: Sequence[Split | None], compares: bool = True) -> list[Any]:
        tasks = [(plan, places, sample, split, compares) for split in splits]
        return run_tasks(run_fold, tasks, n_jobs, progress(stage, len(tasks)))

    places, splits = Places.of(table, plan), splits_of(plan, table)
    fit, *parts = run(f"{'Selecting' if plan.select else 'Training'}, on all rows and in each fold", [None, *splits])
    first = Folds.of(splits, parts, truth)
    if plan.centre is not None:
        splits = mixed_splits(plan, table)
        mixed = Folds.of(splits, run("Repeating with the centres mixed", splits, compares=False), truth)
        return fit, first, mixed.held_out["result"]
    is_small, is_wide = sample.units.max() < _SMALL and is_default(plan, "folds"), table.X.size >= _WIDE
    # The draw of the folds hardly moves a high score, so slow fits are spared.
    is_slow = is_wide or fit.projection is None or plan.panel == "auto"
    is_settled = is_slow and first.held_out["result"].auc.value >= _WEAK
    n_repeats = min(_REPEATS, _REPEATS_IF_WIDE) if is_wide else _REPEATS
    if not is_small or is_settled or n_repeats == 1:
        return fit, first, None
    seeds = np.random.default_rng(plan.seed).integers(2**32, size=n_repeats - 1)
    divisions = [splits_of(replace(plan, seed=seed), table) for seed in seeds]
    parts = run("Repeating with other folds", [split for own in divisions for split in own])
    others = [Folds.of(own, [parts.pop(0) for _ in own], truth) for own in divisions]
    held_out = {
        name: replace(own, repeats=tuple(other.held_out[name].answers for other in others))
        for name, own in first.held_out.items()
    }
    return fit, replace(first, held_out=held_out), None
