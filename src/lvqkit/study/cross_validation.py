"""The procedure in each fold; and again with other folds, where their draw would decide the score."""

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
) -> tuple[Fit, Folds]:
    """The fit to all rows, and the folds."""
    places = Places.of(table, plan)
    splits = splits_of(plan, table)
    tasks: list[tuple[object, ...]] = [(plan, places, sample, split) for split in [None, *splits]]
    stage = f"{'Selecting' if plan.select else 'Training'}, on all rows and in each fold"
    outcomes: list[Any] = run_tasks(run_fold, tasks, n_jobs, progress(stage, len(tasks)))
    fit, first = outcomes[0], Folds.of(splits, outcomes[1:], truth)
    is_small = sample.units.max() < _SMALL and plan.centre is None and is_default(plan, "folds")
    # A trained model is slow, and the draw of the folds hardly moves a high score.
    is_settled = fit.projection is None and first.held_out["result"].auc.value >= _WEAK
    n_repeats = _REPEATS if table.X.size < _WIDE else min(_REPEATS, _REPEATS_IF_WIDE)
    if not is_small or is_settled or n_repeats == 1:
        return fit, first
    seeds = np.random.default_rng(plan.seed).integers(2**32, size=n_repeats - 1)
    divisions = [splits_of(replace(plan, seed=seed), table) for seed in seeds]
    tasks = [(plan, places, sample, split) for own in divisions for split in own]
    outcomes = run_tasks(run_fold, tasks, n_jobs, progress("Repeating with other folds", len(tasks)))
    others = [Folds.of(own, [outcomes.pop(0) for _ in own], truth) for own in divisions]
    held_out = {
        name: replace(own, repeats=tuple(other.held_out[name].answers for other in others))
        for name, own in first.held_out.items()
    }
    return fit, replace(first, held_out=held_out)


def with_mixed_folds(
    plan: Plan, table: Table, sample: Sample, truth: Truth, n_jobs: int | None, progress: Progress
) -> HeldOut:
    """The procedure at centres that it has seen."""
    splits = mixed_splits(plan, table)
    tasks = [(plan, Places.of(table, plan), sample, split, False) for split in splits]
    parts: list[Any] = run_tasks(run_fold, tasks, n_jobs, progress("Repeating with the centres mixed", len(tasks)))
    return Folds.of(splits, parts, truth).held_out["result"]
