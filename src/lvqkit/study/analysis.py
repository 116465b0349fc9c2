"""Select and train on all rows, and score the same procedure on rows that it never saw."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lvqkit.core.arrays import Array
from lvqkit.io.table import Table
from lvqkit.study.scores import Score, majority_baseline, score_with_interval
from lvqkit.study.settings import Settings
from lvqkit.study.target import sample_of
from lvqkit.validation.parallel import run_tasks
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split, folds

# Told the name of a stage and its number of steps; returns what to call after each step.
Progress = Callable[[str, int], Callable[[], None]]


@dataclass(frozen=True)
class HeldOut:
    """For every row, the class probabilities from the fold in which it was held out."""

    probabilities: Array
    score: Score


@dataclass(frozen=True)
class Analysis:
    table: Table
    settings: Settings
    selector: Any
    n_folds: int
    baseline: float
    with_all: HeldOut
    with_selected: HeldOut
    warnings: list[str]


@dataclass(frozen=True)
class _Fold:
    with_all: Array
    with_selected: Array


def analyse(table: Table, settings: Settings, n_jobs: int | None, progress: Progress) -> Analysis:
    sample = sample_of(table)
    splits = folds(sample, settings.folds, settings.seed)
    with warnings.catch_warnings(record=True) as caught:
        tasks = [(settings, sample, split) for split in [None, *splits]]
        selector, *parts = run_tasks(
            _run, tasks, n_jobs, progress("Selecting, on all rows and in each fold", len(tasks))
        )
    y = sample.classes.indices_of(sample.y, "y")
    by_row = np.argsort(np.concatenate([test for _, test in splits]))

    def pooled(by_fold: list[Array]) -> HeldOut:
        probabilities = np.vstack(by_fold)[by_row]
        predicted = probabilities.argmax(axis=1)
        return HeldOut(probabilities, score_with_interval(y, predicted, sample.groups, settings.scoring, settings.seed))

    return Analysis(
        table=table,
        settings=settings,
        selector=selector,
        n_folds=len(splits),
        baseline=majority_baseline(y, settings.scoring),
        with_all=pooled([part.with_all for part in parts]),
        with_selected=pooled([part.with_selected for part in parts]),
        warnings=list(dict.fromkeys(str(warning.message) for warning in caught)),
    )


def _run(settings: Settings, sample: Sample, split: Split | None) -> Any:
    if split is None:
        return sample.fit(settings.selector())
    train, test = (sample.take(rows) for rows in split)
    selector = train.fit(settings.selector())
    if selector.estimator_ is None:
        # With no feature to go on, the procedure can only name the largest class.
        sizes = train.classes.n_rows
        with_selected = np.tile(sizes / sizes.sum(), (len(test.y), 1))
    else:
        with_selected = selector.estimator_.predict_proba(test.X[:, selector.support_])
    return _Fold(selector.full_estimator_.predict_proba(test.X), with_selected)
