"""The default `select` and `train` beside a lasso, a ridge and a forest, and on problems with a known answer.

python benchmarks/default.py --data FOLDER

The peers get ranked columns and the study's own folds. An AUC is that of all held-out rows together, averaged over
three divisions into folds. The model's recipe was not tuned on the sets in `SET_ASIDE`.
"""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import rivals
from common import in_runs, load, print_table, run
from scipy import stats
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split

import lvqkit

TUNED_ON = [
    *("cachexia", "urine_sex", "crc_microbiome", "breast_lipids", "alzheimer_csf", "lung_serum", "colon"),
    *("heart_failure", "pima", "wdbc"),
]
SET_ASIDE = ["breast_lipids_external", "diabetes_microbiome", "ilpd", "qsar_biodeg", "hepatitis"]
BENT = ["phoneme", "dermatology", "vertebral", "segmentation"]
_MOST_ROWS, _SEEDS = 600, 3


def table_of(folder: Path, name: str) -> tuple[Any, Any]:
    X, y, _ = load(folder, name)
    if len(y) <= _MOST_ROWS:
        return X, y
    return tuple(train_test_split(X, y, train_size=_MOST_ROWS, stratify=y, random_state=0)[::2])


def analyzed(X: Any, y: Any, **options: Any) -> Any:
    frame = pl.DataFrame(X, schema=[f"x{i}" for i in range(X.shape[1])]).with_columns(pl.Series("class", y))
    with warnings.catch_warnings(action="ignore"):
        return lvqkit.analyze(frame, "class", normalize="none", jobs=1, **options)


def peer_figures(model: Any, X: Any, y: Any, fold_of: Any) -> tuple[float, float]:
    """The AUC and, for a tuned linear model, the mean number of its coefficients."""
    probabilities, sizes = np.empty(len(y)), []
    for is_held in fold_of == np.unique(fold_of)[:, None]:
        fitted = clone(model).fit(X[~is_held], y[~is_held])
        probabilities[is_held] = fitted.predict_proba(X[is_held])[:, 1]
        if isinstance(fitted[-1], GridSearchCV):
            sizes.append(np.count_nonzero(fitted[-1].best_estimator_.coef_))
    return roc_auc_score(y, probabilities), np.mean(sizes or [np.nan])


def peers() -> dict[str, Any]:
    def tuned(strengths: Any, **settings: Any) -> Any:
        model = LogisticRegression(class_weight="balanced", solver="liblinear", random_state=0, **settings)
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        return rivals.ranked(GridSearchCV(model, {"C": strengths}, scoring="neg_log_loss", cv=folds))

    return {
        "lasso": tuned(np.geomspace(0.01, 10, 10), l1_ratio=1),
        "ridge": tuned(np.geomspace(0.0003, 10, 10)),
        "forest": rivals.ranked(RandomForestClassifier(300, class_weight="balanced", random_state=0)),
    }


def _print_by_set(folder: Path, header: list[str], figures: Callable[[Any, Any, int], list[float]]) -> None:
    for title, names in (("Tuned on", TUNED_ON), ("Set aside", SET_ASIDE)):
        tables = [table_of(folder, name) for name in names]
        runs = in_runs(lambda i, own=tables: figures(*own[i // _SEEDS], i % _SEEDS), _SEEDS * len(names))
        means = runs.reshape(len(names), _SEEDS, -1).mean(axis=1)
        rows = [[name, *own.tolist()] for name, own in zip(names, means, strict=True)]
        print_table([title, *header], [*rows, ["Mean", *means.mean(axis=0).tolist()]])


def two_classes(folder: Path) -> None:
    def figures(X: Any, y: Any, seed: int) -> list[float]:
        analysis = analyzed(X, y, seed=seed)._analysis
        # Beside a selection, the model of all features is that of `train`.
        short, dense = (own.concordance_by_repeat[0] for own in (analysis.held_out, analysis.with_all))
        size = analysis.fold_uses.sum(axis=1).mean()
        lasso, ridge, forest = (peer_figures(model, X, y, analysis.fold_of) for model in peers().values())
        return [short, dense, lasso[0], ridge[0], forest[0], size, lasso[1], size / lasso[1]]

    header = ["`select`", "`train`", "Lasso", "Ridge", "Forest", "Features", "The lasso's", "Ratio"]
    _print_by_set(folder, header, figures)


def panels(folder: Path) -> None:
    def figures(X: Any, y: Any, seed: int) -> list[float]:
        analysis = analyzed(X, y, seed=seed, panel=5)._analysis
        others = (peer_figures(model, X, y, analysis.fold_of)[0] for model in rivals.panels(5, X.shape[1]).values())
        return [analysis.held_out.concordance_by_repeat[0], *others]

    _print_by_set(folder, ["`select --panel 5`", "F-test", "RFE"], figures)


def xor(n_noise: int) -> tuple[Any, Any]:
    X = np.random.default_rng(0).normal(size=(400, 2 + n_noise))
    return X, (X[:, 0] * X[:, 1] > 0) * 1


def bent(folder: Path) -> None:
    tables = {name: load(folder, name)[:2] for name in BENT} | {f"XOR + {n}": xor(n) for n in (4, 18)}

    def aucs(X: Any, y: Any) -> list[float]:
        plans = [{"select": select, "model": model} for select in (True, False) for model in ("auto", "gmlvq")]
        return in_runs(lambda i: analyzed(X, y, **plans[i]).to_dict()["score"]["auc"], len(plans)).tolist()

    header = ["AUC", "`select`", "with `gmlvq`", "`train`", "with `gmlvq`"]
    print_table(header, ([name, *aucs(*table)] for name, table in tables.items()))


def shifted(seed: int, n_rows: int, n_columns: int, shifts: Any) -> tuple[Any, Any]:
    X, y = np.random.default_rng(seed).normal(size=(n_rows, n_columns)), np.arange(n_rows) % 2
    X[:, : len(shifts)] += np.outer(y, shifts)
    return X, y


def known(_: Path) -> None:
    graded = np.linspace(1.5, 0.5, 6)

    def relevances(seed: int, select: bool) -> list[float]:
        shares = analyzed(*shifted(seed, 600, 20, graded), select=select)._analysis.relevances
        return [stats.spearmanr(shares[:6], graded).statistic, shares[6:].sum()]

    def size(seed: int, n_columns: int) -> int:
        return len(analyzed(*shifted(seed, 200, n_columns, [1.5] * 3)).to_dict()["short_list"])

    rows = []
    for name, select in (("select", True), ("train", False)):
        order, noise = in_runs(lambda seed, own=select: relevances(seed, own), 10).T
        rows.append([f"`{name}`, 6 graded columns of 20: rank correlation with the truth", f"{order.mean():.2f}"])
        rows.append(
            ["The share of the 14 noise columns, on average and at most", f"{noise.mean():.1%}, {noise.max():.1%}"]
        )
    for width in (40, 1000):
        sizes = in_runs(lambda seed, own=width: size(seed, own), 20)
        rows.append([f"3 strong columns of {width:,}: a short list of at most 6", f"{(sizes <= 6).sum()} of 20"])
    print_table(["Simulated", "Result"], rows)


def noise(_: Path) -> None:
    def outcome(seed: int, shape: tuple[int, int]) -> list[bool]:
        study = analyzed(*shifted(seed, *shape, []))
        result = study.to_dict()
        low, high = result["score"]["auc_interval"]
        return [study.model is not None, bool(result["selected"]), low <= 0.5 <= high]

    rows = (
        [f"{shape[0]} x {shape[1]}", *in_runs(lambda seed, own=shape: outcome(seed, own), 100).sum(axis=0)]
        for shape in ((30, 10), (60, 300), (240, 30))
    )
    print_table(["Pure noise, 100 runs", "A model is saved", "Something is selected", "The interval covers 0.5"], rows)


if __name__ == "__main__":
    run(__doc__, {"two_classes": two_classes, "panels": panels, "bent": bent, "known": known, "noise": noise})
