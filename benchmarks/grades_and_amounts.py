"""Ordered and continuous outcomes beside a lasso, a ridge and a forest, and on problems with a known answer.

python benchmarks/grades_and_amounts.py --data FOLDER

The peers regress the outcome on ranked columns, in the study's own folds. A concordance is the mean over the folds.
"""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import in_runs, path_of, print_table, run
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

import lvqkit

SETS = {
    "ordered": ["liver_lipids", "glucose_microbiome", "nafld_fibrosis", "retinopathy_grade"],
    "continuous": ["riboflavin", "labour_onset", "urine_age", "prostate_psa"],
}
_SEEDS = 3


def analyzed(X: Any, y: Any, kind: str, groups: Any = None, **options: Any) -> Any:
    frame = pl.DataFrame(X, schema=[f"x{i}" for i in range(X.shape[1])]).with_columns(pl.Series("y", y))
    options |= {"independent_rows": True} if groups is None else {"groups": "subject"}
    frame = frame if groups is None else frame.with_columns(pl.Series("subject", groups))
    with warnings.catch_warnings(action="ignore"):
        return lvqkit.analyze(frame, "y", outcome=kind, normalize="none", jobs=1, **options)


def concordance(y: Any, score: Any) -> float:
    return float(np.mean((np.sign(score[:, None] - score)[y[:, None] > y] + 1) / 2))


def peers(X: Any, y: Any, groups: Any, new: Any) -> list[Any]:
    ranks = make_pipeline(QuantileTransformer(n_quantiles=min(len(X), 200)), SimpleImputer(), StandardScaler())
    X, new = ranks.fit_transform(X), ranks.transform(new)
    folds = list(GroupKFold(5, shuffle=True, random_state=0).split(X, y, groups))
    models = [
        LassoCV(alphas=np.geomspace(0.5, 0.01, 12) * y.std(), cv=folds, tol=1e-3),
        RidgeCV(np.geomspace(0.01, 100, 9) * X.shape[1], cv=folds),
        RandomForestRegressor(
            100, max_features=0.33 if X.shape[1] < 100 else "sqrt", min_samples_leaf=3, random_state=0
        ),
    ]
    return [model.fit(X, y).predict(new) for model in models]


def score_of(held_out: Any) -> Any:
    """The prediction of an amount, or the expected index of a level."""
    levels = [name for name in held_out.columns if name.startswith("probability_")]
    return held_out[levels].to_numpy() @ np.arange(len(levels)) if levels else held_out["prediction"].to_numpy()


def studies(folder: Path) -> None:
    def figures(kind: str, name: str, seed: int) -> Any:
        table = lvqkit.read_table(
            path_of(folder, name), target="class" if kind == "ordered" else "outcome", outcome=kind
        )
        X, y = table.X, table.y
        subjects = np.arange(len(y)) if table.groups is None else table.groups
        options = {"groups": table.groups, "seed": seed, "select": False}
        ours = analyzed(X, y, kind, **options).held_out
        by_fold = []
        for fold in ours["fold"].unique():
            is_held = (ours["fold"] == fold).to_numpy()
            scores = [score_of(ours)[is_held], *peers(X[~is_held], y[~is_held], subjects[~is_held], X[is_held])]
            by_fold.append([concordance(y[is_held], score) for score in scores])
        as_classes = np.nan
        if kind == "ordered":
            plain = analyzed(X, y, "classes", **options).held_out
            parts = ((plain["fold"] == fold).to_numpy() for fold in plain["fold"].unique())
            as_classes = np.mean([concordance(y[rows], score_of(plain)[rows]) for rows in parts])
        return [*np.mean(by_fold, axis=0), as_classes]

    for kind, names in SETS.items():
        runs = in_runs(lambda i, kind=kind: figures(kind, SETS[kind][i // _SEEDS], i % _SEEDS), _SEEDS * len(names))
        means = runs.reshape(len(names), _SEEDS, -1).mean(axis=1)
        rows = [[name, *own.tolist()] for name, own in zip(names, means, strict=True)]
        header = [kind.capitalize(), "`train`", "Lasso", "Ridge", "Forest", "As classes"]
        print_table(header, [*rows, ["Mean", *means.mean(axis=0).tolist()]])


def simulated(rng: Any, n_rows: int, n_columns: int, effect: float, kind: str) -> tuple[Any, Any]:
    """Three columns count. A level is a quarter of the latent amount's range of quantiles."""
    X = rng.normal(size=(n_rows, n_columns))
    latent = effect * X[:, :3].sum(axis=1) + rng.normal(size=n_rows)
    if kind == "ordered":
        return X, np.digitize(latent / np.sqrt(1 + 3 * effect**2), [-0.67, 0, 0.67])
    return X, np.exp(latent) if kind == "log-normal" else latent


def planted(_: Path) -> None:
    def figures(kind: str, seed: int) -> list[float]:
        rng = np.random.default_rng(seed)
        study = analyzed(
            *simulated(rng, 200, 100, 0.5, kind), kind if kind == "ordered" else "continuous", seed=seed, folds=3
        )
        selected = set(study.to_dict()["selected"])
        is_found = {"x0", "x1", "x2"} <= selected and len(selected) <= 4
        if kind == "ordered":
            return [is_found, np.nan, np.nan]
        new, y = simulated(rng, 4000, 100, 0.5, kind)
        frame = pl.DataFrame(new, schema=[f"x{i}" for i in range(100)])
        low, high = study.model.predict_interval(frame[study.model.feature_names_in_]).T
        covered = np.mean((low <= y) & (y <= high))
        return [is_found, covered, 0.92 <= covered <= 0.98]

    header = ["3 of 100 columns, 200 rows", "All three found", "Within the interval", "Runs with 92 to 98%"]
    kinds = ("ordered", "normal", "log-normal")
    print_table(
        header, ([kind, *in_runs(lambda seed, own=kind: figures(own, seed), 30).mean(axis=0)] for kind in kinds)
    )


def noise(_: Path) -> None:
    def figures(kind: str, seed: int) -> list[float]:
        X, y = simulated(np.random.default_rng(seed), 80, 100, 0, kind)
        result = analyzed(X, y, kind if kind == "ordered" else "continuous", seed=seed, folds=3).to_dict()
        return [bool(result["selected"]), bool(result["short_list"])]

    rows = (
        [kind, *in_runs(lambda seed, own=kind: figures(own, seed), 100).mean(axis=0)]
        for kind in ("ordered", "log-normal")
    )
    print_table(["Of 100 runs on noise", "Something selected", "A model saved"], rows)


def speed(_: Path) -> None:
    def seconds(X: Any, y: Any, kind: str) -> float:
        start = time.perf_counter()
        analyzed(X, y, kind).to_dict()
        return time.perf_counter() - start

    def row(n_rows: int, n_columns: int) -> list[Any]:
        X, levels = simulated(np.random.default_rng(0), n_rows, n_columns, 0.5, "ordered")
        _, amounts = simulated(np.random.default_rng(0), n_rows, n_columns, 0.5, "normal")
        classes = seconds(X, levels // 2, "classes")
        return [
            f"{n_rows:,} x {n_columns:,}",
            seconds(X, levels, "ordered") / classes,
            seconds(X, amounts, "continuous") / classes,
        ]

    row(100, 10)  # which loads the libraries
    print_table(
        ["Time over that of two classes", "Ordered", "Continuous"],
        (row(*shape) for shape in [(150, 20), (200, 2000), (1250, 30), (5000, 30)]),
    )


if __name__ == "__main__":
    run(__doc__, {"studies": studies, "planted": planted, "noise": noise, "speed": speed})
