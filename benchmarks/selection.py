"""Our selectors on problems with a known answer, beside the usual ones, and beside the Nafes paper.

python benchmarks/selection.py --data FOLDER
"""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import five_folds, load, padded_wdbc, print_table, run
from joblib import Parallel, delayed
from peers import run_peer
from sklearn.base import clone
from sklearn.feature_selection import RFECV
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lvqkit import GMLVQ, GRLVQ, LGMLVQ, NafesSelector, PanelSelector
from lvqkit.selection.stability import stability_index

MADELON = [28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455, 472, 475, 493]
LOGISTIC = LogisticRegression(class_weight="balanced", max_iter=2000)
SCALED = make_pipeline(SimpleImputer(), StandardScaler())
LOCAL = LGMLVQ(class_weight="balanced")


def lasso(C: float = 1.0) -> Any:
    return OneVsRestClassifier(LogisticRegression(C=C, l1_ratio=1, solver="liblinear", class_weight="balanced"))


def strengths(fitted: Any) -> Any:
    return np.abs([one.coef_[0] for one in fitted.estimators_]).sum(axis=0)


def lasso_tuned(Z: Any, y: Any) -> Any:
    search = GridSearchCV(lasso(), {"estimator__C": np.geomspace(0.01, 10, 7)}, scoring="balanced_accuracy").fit(Z, y)
    return np.flatnonzero(strengths(search.best_estimator_))


def one_fold(method: Any, X: Any, y: Any, train: Any, test: Any) -> dict[str, Any]:
    """A selector classifies with its own model. Features from a function or a peer go to logistic regression."""
    warnings.simplefilter("ignore")
    start = time.process_time()
    if hasattr(method, "fit"):
        fitted = clone(method).fit(X[train], y[train])
        result = {"features": fitted.get_support(indices=True), "seconds": time.process_time() - start}
        return result | {"predicted": fitted.predict(X[test])}
    Z = clone(SCALED).fit(X[train]).transform(X)
    result = method if isinstance(method, dict) else {"features": method(Z[train], y[train])}
    result = {"seconds": time.process_time() - start} | result
    Z = Z[:, result["features"]]
    return result | {"predicted": clone(LOGISTIC).fit(Z[train], y[train]).predict(Z[test])}


def measure(method: Any, X: Any, y: Any, n_real: int | None = None) -> dict[str, float]:
    splits = five_folds(y)
    methods = run_peer(*method, X, y, splits) if isinstance(method, tuple) else [method] * len(splits)
    folds = Parallel(-1)(delayed(one_fold)(m, X, y, *split) for m, split in zip(methods, splits, strict=True))
    masks = np.array([np.isin(np.arange(X.shape[1]), fold["features"]) for fold in folds])
    pairs = [(y[test], fold["predicted"]) for fold, (_, test) in zip(folds, splits, strict=True)]
    return {
        "balanced": float(np.mean([balanced_accuracy_score(*pair) for pair in pairs])),
        "accuracy": float(np.mean([accuracy_score(*pair) for pair in pairs])),
        "size": masks.sum(axis=1).mean(),
        "noise": masks[:, n_real or X.shape[1] :].sum(axis=1).mean(),
        "stability": stability_index(masks) or float("nan"),
        "seconds": float(np.mean([fold["seconds"] for fold in folds])),
    }


def panel(size: int | str, estimator: Any = None) -> PanelSelector:
    return PanelSelector(estimator, n_features=size, cv=5 if size == "auto" else None, max_stand_ins=0, random_state=0)


def literal_rule(kind: Any, validation: str = "mutation") -> NafesSelector:
    sparse = kind(loss="soft", sparsity="auto", class_weight="balanced")
    return NafesSelector(sparse, threshold=0, validation=validation, random_state=0)


def signal(folder: Path) -> None:
    methods = {
        "NafesSelector": NafesSelector(random_state=0),
        "NafesSelector, LGMLVQ": NafesSelector(LOCAL, random_state=0),
        'PanelSelector, "auto"': panel("auto"),
        "RFECV": lambda Z, y: np.flatnonzero(RFECV(LOGISTIC, scoring="balanced_accuracy").fit(Z, y).support_),
        "L1, tuned": lasso_tuned,
        "mRMR, 20 features": ("mrmr", "20"),
        "Boruta": ("boruta", ""),
    }
    results = ((title, measure(method, *padded_wdbc(), n_real=30)) for title, method in methods.items())
    print_table(
        ["WDBC + 30 noise columns", "Balanced accuracy", "Size", "Noise kept", "Stability", "CPU seconds"],
        (
            [title, r["balanced"], f"{r['size']:.1f}", f"{r['noise']:.1f}", r["stability"], f"{r['seconds']:.2f}"]
            for title, r in results
        ),
    )


def paper(folder: Path) -> None:
    # Accuracy in per cent and the number of features, at the last step of the paper's Table 1.
    published = {
        "wdbc": {"GMLVQ": ["94.65, 17", "94.15, 21"], "LGMLVQ": ["94.90, 23", "88.89, 13"]},
        "ozone": {"GMLVQ": ["93.04, 42", "93.50, 45"], "LGMLVQ": ["92.90, 41", "93.50, 48"]},
    }

    def rows() -> Iterator[list[Any]]:
        for name, by_model in published.items():
            X, y, _ = load(folder, name)
            runs = [
                (f"{model}, {scheme}", figures, NafesSelector(estimator, validation=scheme, random_state=0))
                for (model, both), estimator in zip(by_model.items(), (None, LOCAL), strict=True)
                for scheme, figures in zip(("mutation", "holdout"), both, strict=True)
            ]
            runs.append(("Literal rule: GMLVQ, mutation", by_model["GMLVQ"][0], literal_rule(GMLVQ)))
            runs.append(("Literal rule: GMLVQ, holdout", by_model["GMLVQ"][1], literal_rule(GMLVQ, "holdout")))
            for title, figures, selector in [*runs, ("PanelSelector", "", panel(8 if name == "wdbc" else 10))]:
                r = measure(selector, X, y)
                yield [name, title, figures, f"{100 * r['accuracy']:.1f}, {r['size']:.0f}", r["balanced"]]

    print_table(["Set", "Method", "Published accuracy, features", "Ours", "Our balanced accuracy"], rows())


def found(estimator: Any, X: Any, y: Any, real: Any, seed: int) -> tuple[int, int]:
    kept = NafesSelector(estimator, random_state=seed).fit(X, y).get_support(indices=True)
    return int(np.isin(kept, real).sum()), int((~np.isin(kept, real)).sum())


def gaussian(seed: int, shape: tuple[int, int], shares: list[float], shifted: int = 0) -> tuple[Any, Any]:
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=shape), np.searchsorted(np.cumsum(shares), np.arange(shape[0]) / shape[0], side="right")
    X[:, :shifted] += 1.5 * y[:, None]
    return X, y


def xor(seed: int) -> tuple[Any, Any]:
    X = np.random.default_rng(seed).normal(size=(400, 50))
    return X, X[:, 0] * X[:, 1] > 0


def block(seed: int) -> tuple[Any, Any]:
    X, y = gaussian(seed, (100, 61), [0.5, 0.5], 1)
    X[:, 1:31] = X[:, :1] + 0.4 * X[:, 1:31]
    return X[:, 1:], y


def truth(folder: Path) -> None:
    problems = {
        "WDBC + 30 noise columns": (None, padded_wdbc, 30),
        "80 x 5000, 10 shifted by 1.5 SD": (None, lambda seed: gaussian(seed, (80, 5000), [0.5, 0.5], 10), 10),
        "30 near-copies of a shifted column, 30 of noise": (None, block, 30),
        "XOR among 50 columns, LGMLVQ": (LOCAL, xor, 2),
    }

    def rows() -> Iterator[list[Any]]:
        for title, (estimator, make, n_real) in problems.items():
            counts = np.array(Parallel(-1)(delayed(found)(estimator, *make(s), range(n_real), s) for s in range(10)))
            yield [
                title,
                f"{counts[:, 0].min()} to {counts[:, 0].max()} of {n_real}",
                f"{counts[:, 1].sum()} in 10 runs",
            ]
        yield ["Golub", f"{found(None, *load(folder, 'golub')[:2], [], 0)[1]} genes", "unknown"]
        X, y, _ = load(folder, "madelon")
        selector = NafesSelector(GRLVQ(16, regularization=5e-5, beta=2), n_jobs=-1, random_state=0)
        real = np.isin(selector.fit(X[:2000], y[:2000]).get_support(indices=True), MADELON)
        accuracy = selector.score(X[2000:], y[2000:])
        yield [f"Madelon (accuracy {accuracy:.3f} on its last 600 rows)", f"{real.sum()} of 20", (~real).sum()]

    print_table(["Problem", "Real features found", "False ones"], rows())


def noise(folder: Path) -> None:
    designs = {
        "200 x 30": ((200, 30), [0.5, 0.5]),
        "100 x 4": ((100, 4), [0.5, 0.5]),
        "60 x 1000": ((60, 1000), [0.5, 0.5]),
        "200 x 20, four classes": ((200, 20), [0.25] * 4),
        "300 x 20, classes 9:1": ((300, 20), [0.9, 0.1]),
    }

    def alarms(estimator: Any, design: Any) -> int:
        runs = Parallel(-1)(delayed(found)(estimator, *gaussian(seed, *design), [], seed) for seed in range(100))
        return sum(false > 0 for _, false in runs)

    print_table(
        ["Pure noise: runs of 100 that select anything", "GMLVQ", "LGMLVQ"],
        ([title, alarms(GMLVQ(class_weight="balanced"), d), alarms(LOCAL, d)] for title, d in designs.items()),
    )


if __name__ == "__main__":
    run(
        __doc__,
        {"truth": truth, "noise": noise, "signal": signal, "paper": paper},
    )
