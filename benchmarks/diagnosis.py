"""Do the cut-off and the test for shifts keep what they promise?

python benchmarks/diagnosis.py --data FOLDER
"""

from pathlib import Path
from typing import Any

import numpy as np
from common import in_runs, load, print_table, run

from lvqkit import Table
from lvqkit.core.reference import Reference
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places, sample_of
from lvqkit.study.tasks import task_of
from lvqkit.training.splits import stratified_folds

SHIFTS = np.array([1.0, 0.7, 0.0, 0.0])


def cohort(seed: int, n_subjects: int, repeats: int = 1) -> Table:
    """Each feature has variance 1, of which a subject's rows share 80%."""
    rng, subjects = np.random.default_rng(seed), np.arange(n_subjects).repeat(repeats)
    X = 0.8**0.5 * rng.normal(size=(n_subjects, 4))[subjects] + 0.2**0.5 * rng.normal(size=(len(subjects), 4))
    return Table(X + np.outer(subjects % 2, SHIFTS), subjects % 2, list("abcd"), subjects if repeats > 1 else None)


def trained(table: Table, seed: int, is_saved: bool = False, **options: Any) -> tuple[HeldOut, Any]:
    """The held-out figures of `lvqkit train`, without the rest of a study; and the model of all rows."""
    sample = sample_of(table)
    task = task_of(Plan(select=False, scale="linear", positive="1", seed=seed, **options))

    def model_of(rows: Any) -> Any:
        _, prepared = task.prepare(sample.take(rows), Places.of(table, task.plan))
        return task.fit(prepared).estimator.model_

    splits = stratified_folds(sample.sampling, 5, seed)
    parts = [task.predict(model_of(train), table.X[test]) for train, test in splits]
    predictions = parts[0].joined(parts).take(np.argsort(np.concatenate([test for _, test in splits])))
    return task.truth(sample, None, None).judge(predictions), model_of(np.arange(len(table.y))) if is_saved else None


def cutoff(_: Path) -> None:
    found = in_runs(
        lambda seed: trained(cohort(seed, 400), seed, sensitivity=0.9)[0].estimates["sensitivity"].value, 30
    )
    print_table(["`--sensitivity 0.9`, 200 cases, 30 studies", "Mean", "SD"], [["Held out", found.mean(), found.std()]])


def shifts(folder: Path) -> None:
    X, y, _ = load(folder, "breast_lipids")

    def alarms(seed: int) -> tuple[bool, bool]:
        part, rest = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
        references = (
            Reference.of(X[rows], np.ones(X.shape[1], bool), y[rows], np.ones(2), X[rows])
            for rows in (slice(None), rest)
        )
        return tuple(reference.shifted(X[part], y[part]).any() for reference in references)

    print_table(
        ["Draws of 100 with any of 138 lipids called shifted", "Against all rows", "Against the other half"],
        [["A random half of the training cohort", *in_runs(alarms, 100).sum(axis=0)]],
    )


if __name__ == "__main__":
    run(__doc__, {"cutoff": cutoff, "shifts": shifts})
