"""A prognosis by `select` and `train` beside scikit-survival's models, and on problems with a known answer.

python benchmarks/prognosis.py --data FOLDER

It needs scikit-survival. The peers get ranked columns and the study's own folds. A concordance is the mean over the
folds, since the peers' scores of different folds cannot be compared.
"""

import resource
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import in_runs, path_of, print_table, run
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import lvqkit

SETS = [
    "nki70",
    "dlbcl_rosenwald",
    "mantle_lymphoma",
    "ovarian_studies",
    "rotterdam",
    "colon_trial",
    "veteran",
    "whas500",
]
_SEEDS = 2
_MOST_ROWS = 1000


def analyzed(X: Any, event: Any, times: Any, **options: Any) -> Any:
    frame = pl.DataFrame(X, schema=[f"x{i}" for i in range(X.shape[1])])
    frame = frame.with_columns(pl.Series("event", event.astype(int)), pl.Series("time", times))
    with warnings.catch_warnings(action="ignore"):
        return lvqkit.analyze(frame, "event", time="time", **({"normalize": "none", "jobs": 1} | options))


def concordance(y: Any, score: Any) -> float:
    return concordance_index_censored(y["event"], y["time"], score)[0]


def tuned_cox(X: Any, y: Any, new: Any, l1_ratio: float) -> Any:
    """The scores of new rows, with the penalty of the best concordance in five inner folds."""
    alphas = np.geomspace(0.5, 0.01, 12) if l1_ratio == 1 else np.geomspace(X.shape[1], 0.001 * X.shape[1], 10) / 3
    model = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, alphas=alphas, tol=1e-5, max_iter=2000)
    scores = np.zeros(len(alphas))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y["event"]):
        coefficients = model.fit(X[train], y[train]).coef_
        scores += [
            concordance(y[test], X[test] @ coefficients[:, min(i, coefficients.shape[1] - 1)])
            for i in range(len(alphas))
        ]
    coefficients = model.fit(X, y).coef_
    return new @ coefficients[:, min(scores.argmax(), coefficients.shape[1] - 1)]


def peers(X: Any, y: Any, new: Any) -> list[Any]:
    """The scores of new rows by a ridge Cox model, a Cox lasso and a survival forest."""
    ranks = make_pipeline(QuantileTransformer(n_quantiles=min(len(X), 200)), SimpleImputer(), StandardScaler())
    X, new = ranks.fit_transform(X), ranks.transform(new)
    forest = RandomSurvivalForest(100, min_samples_leaf=10, low_memory=True, random_state=0).fit(X, y)
    return [tuned_cox(X, y, new, 1e-4), tuned_cox(X, y, new, 1), forest.predict(new)]


def studies(folder: Path) -> None:
    def figures(name: str, seed: int) -> Any:
        table = lvqkit.read_table(path_of(folder, name), target="event", time="time", independent_rows=True)
        rows = np.sort(np.random.default_rng(0).permutation(len(table.X))[:_MOST_ROWS])
        X, y = table.X[rows], Surv.from_arrays(table.y[rows] == 1, table.time[rows])
        held_out = analyzed(X, y["event"], y["time"], seed=seed, independent_rows=True).held_out
        by_fold = []
        for fold in held_out["fold"].unique():
            is_held = (held_out["fold"] == fold).to_numpy()
            ours = [held_out[column].to_numpy()[is_held] for column in ("risk", "risk_by_all_features")]
            by_fold.append(
                [concordance(y[is_held], one) for one in (*ours, *peers(X[~is_held], y[~is_held], X[is_held]))]
            )
        return np.mean(by_fold, axis=0)

    runs = in_runs(lambda i: figures(SETS[i // _SEEDS], i % _SEEDS), _SEEDS * len(SETS))
    means = runs.reshape(len(SETS), _SEEDS, -1).mean(axis=1)
    rows = [[name, *own.tolist()] for name, own in zip(SETS, means, strict=True)]
    header = ["Concordance", "`select`", "`train`", "Ridge Cox", "Cox lasso", "Forest"]
    print_table(header, [*rows, ["Mean", *means.mean(axis=0).tolist()]])


def simulated(rng: Any, n_rows: int, n_columns: int, effect: float, dropout: float = 0.0) -> tuple[Any, Any, Any, Any]:
    """X, the events, the times and the true hazards. Three columns count, and about 60% of the rows are censored."""
    X = rng.normal(size=(n_rows, n_columns))
    hazard = np.exp(effect * X[:, :3].sum(axis=1))
    until_event = rng.exponential(1 / hazard)
    until_loss = rng.exponential(0.6 * np.exp(dropout * X[:, -1]))
    return X, until_event <= until_loss, np.minimum(until_event, until_loss), hazard


def planted(_: Path) -> None:
    def figures(effect: float, seed: int) -> list[float]:
        rng = np.random.default_rng(seed)
        X, event, times, _ = simulated(rng, 400, 100, effect)
        study = analyzed(X, event, times, seed=seed)
        result = study.to_dict()
        selected = set(result["selected"])
        new, new_event, new_times, hazard = simulated(rng, 4000, 100, effect)
        risk = study.model.predict_risk(
            pl.DataFrame(new, schema=[f"x{i}" for i in range(100)])[study.model.feature_names_in_]
        )
        error = np.abs(risk + np.expm1(-hazard * result["horizon"])).mean()
        low, high = result["score"]["concordance_interval"]
        is_covered = low <= concordance(Surv.from_arrays(new_event, new_times), risk) <= high
        return [1 - event.mean(), {"x0", "x1", "x2"} <= selected and len(selected) <= 4, error, is_covered]

    header = ["Log hazard ratio", "Censored", "All three, and at most one more", "Error of a risk", "Interval covers"]
    print_table(
        header,
        ([effect, *in_runs(lambda seed, own=effect: figures(own, seed), 50).mean(axis=0)] for effect in (0.7, 0.5)),
    )


def noise(_: Path) -> None:
    def figures(dropout: float, seed: int) -> list[float]:
        result = analyzed(*simulated(np.random.default_rng(seed), 210, 50, 0, dropout)[:3], seed=seed).to_dict()
        low, high = result["score"]["concordance_interval"]
        return [bool(result["selected"]), bool(result["short_list"]), low <= 0.5 <= high]

    cases = {"Noise": 0.0, "A column predicts the censoring": 1.0}
    rows = (
        [name, *in_runs(lambda seed, own=dropout: figures(own, seed), 100).mean(axis=0)]
        for name, dropout in cases.items()
    )
    print_table(["Of 100 runs", "Something selected", "A model saved", "Interval covers 0.5"], rows)


def speed(_: Path) -> None:
    def seconds(function: Any, *args: Any, **options: Any) -> float:
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            function(*args, **options).to_dict()
        return time.perf_counter() - start

    def row(n_rows: int, n_columns: int) -> list[Any]:
        X, event, times, _ = simulated(np.random.default_rng(0), n_rows, n_columns, 0.5)
        ours = seconds(analyzed, X, event, times)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        classes = seconds(lvqkit.analyze, pl.DataFrame(X).with_columns(pl.Series("event", event)), "event", jobs=1)
        return [f"{n_rows:,} x {n_columns:,}", ours, ours / classes, peak]

    row(100, 10)  # which loads the libraries
    shapes = [(150, 20), (200, 2000), (1250, 30), (5000, 30), (20_000, 30)]
    print_table(["Table", "Seconds", "Ratio to two classes", "Peak so far, GB"], (row(*shape) for shape in shapes))


if __name__ == "__main__":
    run(__doc__, {"studies": studies, "planted": planted, "noise": noise, "speed": speed})
