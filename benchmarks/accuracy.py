"""Balanced accuracy beside the usual classifiers, and the Brier score beside logistic regression.

python benchmarks/accuracy.py --data FOLDER

Every table in the folder is used, with its label in the column `class`. The part `folder` leaves out
scikit-learn's digits and wine.
"""

import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import five_folds, load, print_table, run
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from lvqkit import GMLVQ, LGMLVQ, AutoLVQ


def scaled(model: Any) -> Any:
    return make_pipeline(SimpleImputer(), StandardScaler(), model)


def models(n_features: int, grouped: bool) -> dict[str, Any]:
    balanced: dict[str, Any] = {"class_weight": "balanced", "random_state": 0}
    grid = {"svc__C": [1, 10, 100], "svc__gamma": np.array([0.1, 1, 3]) / n_features}
    inner = (StratifiedGroupKFold if grouped else StratifiedKFold)(3, shuffle=True, random_state=0)
    return {
        "AutoLVQ": AutoLVQ(**balanced),
        "GMLVQ": GMLVQ(**balanced),
        "LGMLVQ": LGMLVQ(**balanced),
        "Logistic": scaled(LogisticRegression(max_iter=2000, **balanced)),
        "SVM": GridSearchCV(scaled(SVC(**balanced)), grid, scoring="balanced_accuracy", cv=inner),
        "Forest": RandomForestClassifier(**balanced),
        "Boosting": HistGradientBoostingClassifier(**balanced),
    }


def one_fold(model: Any, X: Any, y: Any, groups: Any, train: Any, test: Any) -> tuple[float, float]:
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    searches = groups is not None and isinstance(model, AutoLVQ | GridSearchCV)
    start = time.process_time()
    fitted = clone(model).fit(X[train], y[train], **({"groups": groups[train]} if searches else {}))
    seconds = time.process_time() - start
    return balanced_accuracy_score(y[test], fitted.predict(X[test])), seconds


def compare(folder: Path, names: list[str]) -> None:
    def rows() -> Iterator[list[Any]]:
        results = []
        for name in names:
            X, y, groups = load(folder, name)
            rivals, splits = models(X.shape[1], groups is not None).values(), five_folds(y, groups)
            runs = Parallel(-1, batch_size=1)(delayed(one_fold)(m, X, y, groups, *s) for m in rivals for s in splits)
            results.append(np.reshape(runs, (len(rivals), 5, 2)).mean(axis=1))
            best = results[-1][:, 0].round(3).max()
            yield [
                name,
                *(
                    f"{'**' * (mark := bool(round(s, 3) == best))}{s:.3f}{'**' * mark} ({t:.2g})"
                    for s, t in results[-1]
                ),
            ]
        yield ["**mean**", *(f"{score:.3f} ({seconds:.2g})" for score, seconds in np.mean(results, axis=0))]

    print_table(["Balanced accuracy (CPU seconds a fit)", *models(1, False)], rows())


def accuracy(folder: Path) -> None:
    compare(folder, sorted({"digits", "wine", *(path.name.split(".")[0] for path in folder.glob("*.csv*"))}))


def only_folder(folder: Path) -> None:
    compare(folder, sorted(path.name.split(".")[0] for path in folder.glob("*.csv*")))


def brier(folder: Path) -> None:
    def score(model: Any, X: Any, y: Any) -> float:
        errors = (
            clone(model).fit(X[a], y[a]).predict_proba(X[b]) - np.eye(y.max() + 1)[y[b]] for a, b in five_folds(y)
        )
        return float(np.mean([(error**2).sum(axis=1).mean() for error in errors]))

    names = ["wdbc", "pima", "segmentation", "dermatology", "spambase", "golub"]
    both = GMLVQ(), scaled(LogisticRegression(max_iter=2000))
    scores = [[score(model, *load(folder, name)[:2]) for model in both] for name in names]
    rows = [[name, *pair] for name, pair in zip([*names, "**mean**"], [*scores, np.mean(scores, axis=0)], strict=True)]
    print_table(["Held-out Brier score", "GMLVQ", "Logistic"], rows)


if __name__ == "__main__":
    run(__doc__, {"accuracy": accuracy, "brier": brier, "folder": only_folder}, by_default=("accuracy", "brier"))
