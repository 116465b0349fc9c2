"""AutoLVQ and panels beside the usual methods, and the Brier score beside logistic regression.

python benchmarks/accuracy.py --data FOLDER

The explainable boosting machine needs `pip install interpret-core`.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import rivals
from common import five_folds, load, print_table, run
from joblib import Parallel, delayed
from scipy import stats
from sets import (
    FURTHER_NARROW,
    FURTHER_OMICS,
    FURTHER_WIDE,
    NARROW_FOR_PANELS,
    NON_LINEAR,
    OMICS,
    OTHERS,
    SET_ASIDE,
    repeated_folds,
    study,
)
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

from lvqkit import GMLVQ, AutoLVQ, PanelSelector

_PANEL = 5


def one_fold(model: Any, X: Any, y: Any, train: Any, test: Any) -> tuple[float, float]:
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        start = time.process_time()
        fitted = clone(model).fit(X[train], y[train])
        seconds = time.process_time() - start
        return balanced_accuracy_score(y[test], fitted.predict(X[test])), seconds


def compare(folder: Path, names: list[str], models: Callable[[int], dict[str, Any]]) -> None:
    """`models` is given the number of features. The first is ours."""
    results = {}

    def rows() -> Iterator[list[Any]]:
        for name in names:
            X, y = study(folder, name)
            tasks = [(one, X, y, *split) for split in repeated_folds(y) for one in models(X.shape[1]).values()]
            runs = Parallel(-1, batch_size=1)(delayed(one_fold)(*task) for task in tasks)
            results[name] = np.reshape(runs, (-1, len(models(1)), 2)).mean(axis=0)
            yield [name + " †" * (name in SET_ASIDE), *results[name][:, 0]]
        aside = [name for name in names if name in SET_ASIDE]
        for title, part in {"Set aside †": aside, "All": names}.items():
            if title == "All" and aside == names:
                break
            scores = np.array([results[name][:, 0] for name in part])
            yield [f"**{title}: mean**", *scores.mean(axis=0)]
            yield ["Our lead", "", *(lead(scores[:, 0] - other) for other in scores.T[1:])]
        yield ["CPU seconds a fit", *(f"{t:.2g}" for t in np.mean(list(results.values()), axis=0)[:, 1])]

    print_table(["Balanced accuracy", *models(1)], rows())


def lead(gaps: Any) -> str:
    """With a 95% t-interval over the sets, which is about other sets like them."""
    return f"{gaps.mean():+.3f} ± {stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps):.3f}"


def classifiers(names: list[str], only: list[str] | None = None) -> Callable[[Path], None]:
    chosen = {name: one for name, one in rivals.classifiers().items() if only is None or name in only}
    return lambda folder: compare(folder, names, lambda _: {"AutoLVQ": AutoLVQ(random_state=0), **chosen})


def panels(names: list[str]) -> Callable[[Path], None]:
    # The curve and the stand-ins change no panel.
    ours = PanelSelector(n_features=_PANEL, cv=None, max_stand_ins=0, random_state=0)
    return lambda folder: compare(folder, names, lambda width: {"PanelSelector": ours, **rivals.panels(_PANEL, width)})


def brier(folder: Path) -> None:
    def score(model: Any, X: Any, y: Any) -> float:
        errors = (
            clone(model).fit(X[a], y[a]).predict_proba(X[b]) - np.eye(y.max() + 1)[y[b]] for a, b in five_folds(y)
        )
        return float(np.mean([(error**2).sum(axis=1).mean() for error in errors]))

    names = ["wdbc", "pima", "segmentation", "dermatology", "spambase", "golub"]
    both = GMLVQ(), rivals.ranked(LogisticRegression(max_iter=2000), scale="linear")
    scores = [[score(model, *load(folder, name)[:2]) for model in both] for name in names]
    rows = [[name, *pair] for name, pair in zip([*names, "**mean**"], [*scores, np.mean(scores, axis=0)], strict=True)]
    print_table(["Held-out Brier score", "GMLVQ", "Logistic"], rows)


if __name__ == "__main__":
    parts = {
        "omics": classifiers([*OMICS, *FURTHER_OMICS], ["SVM", "Logistic", "Forest"]),
        "omics-panels": panels([*OMICS, *FURTHER_OMICS]),
        "studies": classifiers([*OMICS, *OTHERS]),
        "further": classifiers([*FURTHER_WIDE, *FURTHER_NARROW], ["SVM", "SVM, auto", "Logistic", "PLS-DA", "Forest"]),
        "nonlinear": classifiers(NON_LINEAR, ["SVM", "SVM, auto"]),
        "wide-panels": panels([*OMICS, *FURTHER_WIDE]),
        "narrow-panels": panels(NARROW_FOR_PANELS),
    }
    run(__doc__, parts | {"brier": brier})
