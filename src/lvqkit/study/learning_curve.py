"""The learning curve: the same procedure, in the same folds, with fewer training rows."""

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit.evaluation.held_out import HeldOut, Truth
from lvqkit.parallel.tasks import Progress, run_tasks
from lvqkit.plan.roles import Places
from lvqkit.resampling.sample import Sample
from lvqkit.study.cross_validation import RESULT, Folds, run_fold
from lvqkit.study.task import Task
from lvqkit.training.splits import Split, random_half

_HALVINGS = 2
_FEWEST = 6  # informative rows and subjects to train on


def learning_curve(
    task: Task, places: Places, sample: Sample, truth: Truth, folds: Folds, n_jobs: int | None, progress: Progress
) -> dict[int, HeldOut]:
    """The held-out predictions from a quarter and from half of each fold's training subjects, by their mean rows.

    A size is left out if it leaves too little to learn from.
    """
    rng = np.random.default_rng(task.plan.seed)
    is_held = folds.fold_of == np.unique(folds.fold_of)[:, None]
    splits: list[Split] = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in is_held]
    curve = {}
    for halving in range(1, _HALVINGS + 1):
        splits = [(train[random_half(sample.take(train).sampling, rng)], test) for train, test in splits]
        parts = (sample.outcome.take(train) for train, _ in splits)
        n_subjects = min(len(np.unique(sample.subjects[train])) for train, _ in splits)
        if min(part.n_informative for part in parts) < _FEWEST or n_subjects < 2 * _FEWEST:
            break
        calls = [(task, places, sample, split, False) for split in splits]
        try:
            done = run_tasks(run_fold, calls, n_jobs, progress(f"Learning from 1/{2**halving} of the rows", len(calls)))
        except InputError:  # so few rows may have no column that varies, or too few for a step
            break
        size = round(float(np.mean([len(train) for train, _ in splits])))
        curve[size] = Folds.of(splits, done, truth).held_out[RESULT]  # type: ignore[arg-type]
    return dict(sorted(curve.items()))
