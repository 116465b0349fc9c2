"""The procedure in each fold; and again with other folds, where their draw would decide the headline."""

from dataclasses import dataclass, replace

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
_REPEATS, _REPEATS_IF_WIDE, _WIDE = 7, 3, 100_000  # cells


@dataclass(frozen=True)
class Folds:
    """One division of the rows."""

    splits: list[Split]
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
        return cls(splits, fold_of, np.array([part.support for part in parts]), uses, held_out)


def cross_validate(
    plan: Plan, table: Table, sample: Sample, truth: Truth, n_jobs: int | None, progress: Progress
) -> tuple[Fit, list[Folds]]:
    """The fit to all rows, and each division, with the most typical first."""
    places = Places.of(table, plan)
    splits = splits_of(plan, table)
    tasks: list[tuple[object, ...]] = [(plan, places, sample, split) for split in [None, *splits]]
    stage = f"{'Selecting' if plan.select else 'Training'}, on all rows and in each fold"
    fit, *parts = run_tasks(run_fold, tasks, n_jobs, progress(stage, len(tasks)))
    first = Folds.of(splits, parts, truth)
    is_small = sample.units.max() < _SMALL and plan.centre is None and is_default(plan, "folds")
    if not is_small or (first.held_out["result"].auc.value >= _WEAK and first.selections.any(axis=1).all()):
        return fit, [first]
    seeds = np.random.default_rng(plan.seed).integers(
        2**32, size=(_REPEATS if table.X.size < _WIDE else _REPEATS_IF_WIDE) - 1
    )
    others = [splits_of(replace(plan, seed=seed), table) for seed in seeds]
    tasks = [(plan, places, sample, split, False) for own in others for split in own]
    outcomes = iter(run_tasks(run_fold, tasks, n_jobs, progress("Repeating with other folds", len(tasks))))
    divisions = _by_typicality([first, *(Folds.of(own, [next(outcomes) for _ in own], truth) for own in others)])
    if divisions[0] is not first:  # only the division that is reported needs the models beside the result
        splits = divisions[0].splits
        tasks = [(plan, places, sample, split) for split in splits]
        parts = run_tasks(run_fold, tasks, n_jobs, progress("Comparing with other models", len(tasks)))
        divisions[0] = Folds.of(splits, parts, truth)
    return fit, divisions


def with_mixed_folds(
    plan: Plan, table: Table, sample: Sample, truth: Truth, n_jobs: int | None, progress: Progress
) -> HeldOut:
    """The procedure at centres that it has seen."""
    splits = mixed_splits(plan, table)
    tasks = [(plan, Places.of(table, plan), sample, split, False) for split in splits]
    parts = run_tasks(run_fold, tasks, n_jobs, progress("Repeating with the centres mixed", len(tasks)))
    return Folds.of(splits, parts, truth).held_out["result"]


def _by_typicality(divisions: list[Folds]) -> list[Folds]:
    """To average their probabilities would score a committee, which does better than the one model that is saved."""
    figures = np.array([one.held_out["result"].draws.by_class[:, :2, 0].ravel() for one in divisions])
    distances = ((figures - figures.mean(axis=0)) ** 2).sum(axis=1)
    return [divisions[i] for i in np.argsort(distances, kind="stable")]
