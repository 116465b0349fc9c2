"""Scales, covariates and the commands' defaults.

python benchmarks/designs.py --data FOLDER
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import five_folds, in_runs, path_of, print_table, run
from joblib import Parallel, delayed
from sets import OMICS, OTHERS, study
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

from lvqkit import GMLVQ, NafesSelector, analyze, read_table
from lvqkit.core.preprocessing.base import applied
from lvqkit.core.preprocessing.scale import fit_scale
from lvqkit.plan.models import short_list_sparsity
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places, sample_of
from lvqkit.study.tasks import task_of
from lvqkit.tables.table import Table


def scales(folder: Path) -> None:
    def scores(name: str) -> Any:
        X, y = study(folder, name)
        folds = [
            split for seed in range(4) for split in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y)
        ]
        models = [
            GMLVQ(scale=scale, class_weight="balanced", calibration="training") for scale in ("linear", "rank", "auto")
        ]
        return [cross_val_score(model, X, y, cv=folds, scoring="balanced_accuracy").mean() for model in models]

    sets = {
        "Six omics studies": OMICS,
        "Six other studies": OTHERS,
        "Six further sets": ["colon", "golub", "hepatitis", "pima", "wdbc", "dermatology"],
    }
    rows = ([title, *np.mean(Parallel(-1)(map(delayed(scores), names)), axis=0)] for title, names in sets.items())
    print_table(["GMLVQ, four times five folds", "linear", "rank", "auto"], rows)


def confounded(seed: int, n_true: int, numeric: bool) -> tuple[int, int]:
    """The true and the other columns that the study's procedure selects."""
    rng, y = np.random.default_rng(seed), np.arange(200) % 2
    covariate = rng.normal(size=200) + 2.07 * y if numeric else np.where(rng.random(200) < 0.85, y, 1 - y)
    X = rng.normal(size=(200, 30))
    X[:, :n_true] += 1.2 * y[:, None]
    X[:, 15:] += (0.8 if numeric else 2) * covariate[:, None]
    table: Table = read_table(pl.DataFrame(X, orient="row").with_columns(c=covariate, y=y), target="y", adjust="c")
    plan = Plan(seed=seed, sparsity=0)
    support = task_of(plan).fit(task_of(plan).prepare(sample_of(table), Places.of(table, plan))[1]).support
    return support[:n_true].sum(), support[n_true:].sum()


def covariates(_: Path) -> None:
    def row(numeric: bool) -> list[Any]:
        found, null = (in_runs(lambda s, k=k: confounded(s, k, numeric), runs) for k, runs in ((3, 20), (0, 100)))
        return [((found[:, 0] == 3) & (found[:, 1] <= 1)).sum(), (null[:, 1] > 0).sum()]

    header = ["Covariate", "All three, and at most one other, of 20 runs", "No true column: any selected, of 100 runs"]
    print_table(header, [["A batch", *row(False)], ["A number", *row(True)]])


def defaults(folder: Path) -> None:
    sparse = GMLVQ(loss="soft", sparsity="auto", class_weight="balanced")

    def outcomes(name: str) -> Any:
        (X, y), found = study(folder, name), []
        for train, test in five_folds(y):
            Z = applied(fit_scale(X[train], np.ones(len(train)), "auto"), X)
            selector = NafesSelector(random_state=0).fit(Z[train], y[train])
            kept, count = selector.support_, selector.full_estimator_.prototypes_per_class
            answers = [(selector.predict(Z[test]), kept.sum())]
            for model, columns in (
                (clone(sparse).set_params(prototypes_per_class=count, sparsity=short_list_sparsity(len(train))), kept),
                (sparse, slice(None)),
            ):
                fitted = clone(model).fit(Z[train][:, columns], y[train]) if Z[0, columns].size else None
                answers.append(
                    (fitted.predict(Z[test][:, columns]), (fitted.feature_importances_ > 0).sum())
                    if fitted
                    else answers[0]
                )
            found.append([(balanced_accuracy_score(y[test], predicted), size) for predicted, size in answers])
        return np.mean(found, axis=0)

    means = [np.mean(Parallel(-1)(map(delayed(outcomes), names)), axis=0) for names in (OMICS, OTHERS)]
    titles = [
        "All that stand above noise",
        "The sparse model's among those (`--model gmlvq`)",
        "The sparse model's among all",
    ]
    print_table(
        ["Score, features in the model", "Six omics studies", "Six other studies"],
        ([title, *("{:.3f}, {:.1f}".format(*mean[i]) for mean in means)] for i, title in enumerate(titles)),
    )


def speed(folder: Path) -> None:
    def seconds(scale: str) -> float:
        with tempfile.TemporaryDirectory() as out:
            flags = ["--target=class", f"--scale={scale}", f"--out={out}"]
            start = time.perf_counter()
            command = [sys.executable, "-m", "lvqkit", "select", path_of(folder, "prostate"), *flags]
            subprocess.run(command, check=True, capture_output=True)
            return time.perf_counter() - start

    auto, linear = np.min([[seconds("auto"), seconds("linear")] for _ in range(2)], axis=0)
    print_table(["`select` on prostate", "Time"], [["`--scale auto` against linear", f"{auto / linear:.2f}x"]])


def growth(_: Path) -> None:
    def cost(n_rows: int, n_columns: int) -> Any:
        X, y = np.random.default_rng(0).normal(size=(n_rows, n_columns)), np.arange(n_rows) % 2
        X[:, :3] += 1.2 * y[:, None]
        tracemalloc.start()
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            analyze(Table(X, y, [f"x{i}" for i in range(n_columns)]), "y", jobs=1, folds=2)
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([seconds, peak])

    cost(40, 4)  # for the imports
    sizes = {
        "2,000 to 20,000 rows of 20": [(2000, 20), (20_000, 20)],
        "500 to 5,000 columns of 100": [(100, 500), (100, 5000)],
    }
    rows = (
        [title, *(f"{ratio:.1f}x" for ratio in cost(*large) / cost(*small))] for title, (small, large) in sizes.items()
    )
    print_table(["A whole `select`, ten times the size", "Time", "Memory"], rows)


if __name__ == "__main__":
    run(__doc__, {"scales": scales, "covariates": covariates, "defaults": defaults, "speed": speed, "growth": growth})
