"""The sparse model as a selector, beside the lasso and the elastic net; and the selectors' error rates.

python benchmarks/sparse.py --data FOLDER
"""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import in_runs, load, print_table, run
from scipy import stats
from selection import literal_rule, measure
from sklearn.base import clone
from sklearn.linear_model import ElasticNetCV, LogisticRegressionCV
from threadpoolctl import threadpool_limits

from lvqkit import GMLVQ, LGMLVQ, NafesSelector, PanelSelector

# The rule was developed on other sets, and these were looked at before its last changes.
PADDED = ["ilpd", "vertebral", "new_thyroid", "dermatology", "spambase", "lung_serum", "breast_lipids"]


def tuned_lasso() -> LogisticRegressionCV:
    """With as many folds and steps as the sparse path."""
    shared = {"cv": 5, "scoring": "neg_log_loss", "class_weight": "balanced", "use_legacy_attributes": False}
    return LogisticRegressionCV(
        Cs=np.geomspace(0.01, 10, 14), l1_ratios=[1], solver="liblinear", random_state=0, **shared
    )


def kept_by(model: Any) -> Callable[[Any, Any], Any]:
    """For any class against the rest. The strongest column stands in for none, so that there is a model to score."""

    def kept(Z: Any, y: Any) -> Any:
        classes = np.unique(y)
        cases = classes[1:] if len(classes) == 2 else classes
        coefficients = [clone(model).fit(Z, y == one).coef_.ravel() for one in cases]
        found = np.flatnonzero(np.any(coefficients, axis=0))
        return found if len(found) else np.abs(stats.ttest_ind(Z[y == 0], Z[y == 1]).statistic).argmax(keepdims=True)

    return kept


# The elastic net is by least squares on the 0/1 label, since scikit-learn's logistic one takes minutes to converge.
PEERS = {"Lasso": kept_by(tuned_lasso()), "Elastic net": kept_by(ElasticNetCV(l1_ratio=0.5, alphas=30, eps=0.01))}


def literal(folder: Path) -> None:
    methods = {"Literal rule": literal_rule(GMLVQ), **PEERS}
    dense = NafesSelector(GMLVQ(class_weight="balanced"), threshold=0, max_prototypes=1)

    def rows() -> Iterator[list[Any]]:
        results = []
        for name in PADDED:
            X, y, _ = load(folder, name)
            padded, width = np.c_[X, np.random.default_rng(0).permuted(X, axis=0)], X.shape[1]
            found = [measure(method, padded, y, width) for method in (*methods.values(), dense)]
            results.append([[r["balanced"], 1 - r["noise"] / r["size"], r["size"] / 2 / width] for r in found])
            yield [name, *("{:.3f}, {:.0%}, {:.0%}".format(*one) for one in results[-1])]
        yield ["**mean**", *("{:.3f}, {:.0%}, {:.0%}".format(*one) for one in np.mean(results, axis=0))]

    print_table(["Score, real among the kept, share kept", *methods, "Dense GMLVQ"], rows())


def ring(_: Path) -> None:
    def kept(seed: int) -> tuple[int, int]:
        X = np.random.default_rng(seed).normal(size=(800, 20))
        support = literal_rule(LGMLVQ).fit(X, np.hypot(X[:, 0], X[:, 1]) > 1.18).support_
        return support[:2].sum(), support[2:].sum()

    print_table(["A ring in 2 of 20 columns, 4 runs", "True", "False"], [["LGMLVQ", *in_runs(kept, 4).mean(axis=0)]])


def shifted(seed: int, shape: tuple[int, int], count: int, by: float) -> tuple[Any, Any]:
    X, y = np.random.default_rng(seed).normal(size=shape), np.arange(shape[0]) % 2
    X[:, :count] += by * y[:, None]
    return X, y


def panels(_: Path) -> None:
    def counts(method: Callable[[Any, Any], Any], by: float) -> Any:
        found = in_runs(lambda seed: np.isin(range(500), method(*shifted(seed, (120, 500), 10, by))), 20)
        return found[:, :10].sum(axis=1).mean(), found[:, 10:].sum(axis=1).mean()

    def ours(X: Any, y: Any) -> Any:
        return PanelSelector(max_stand_ins=0, random_state=0).fit(X, y).get_support(indices=True)

    methods = {'PanelSelector, "auto"': ours, **PEERS}
    rows = ([title, *(f"{count:.2f}" for count in counts(method, 0.9))] for title, method in methods.items())
    print_table(["120 x 500, ten shifted by 0.9 SD, 20 runs", "True", "False"], rows)


def uneven_groups(rng: np.random.Generator) -> tuple[Any, Any, Any]:
    groups = np.repeat(np.arange(60), [4] * 30 + [1] * 30)
    return rng.lognormal(size=(len(groups), 30)), groups < 30, groups


def wide_class(rng: np.random.Generator) -> tuple[Any, Any, None]:
    y = np.arange(100) < 10
    return rng.normal(size=(100, 50)) * np.where(y, 3, 1)[:, None], y, None


def nulls(_: Path) -> None:
    designs = {
        "Skewed noise, 30 columns; 30 cases of four rows, 30 controls of one": uneven_groups,
        "100 x 50; a class of ten rows has three times the spread": wide_class,
        "100 x 50, plain": lambda rng: (rng.normal(size=(100, 50)), np.arange(100) % 2, None),
    }

    def alarms(design: Any) -> Any:
        status = in_runs(lambda s: NafesSelector(random_state=s).fit(*design(np.random.default_rng(s))).status_, 100)
        return [(status == one).any(axis=1).sum() for one in ("selected", "tentative")]

    print_table(["Runs of 100", "Any selected", "Any tentative"], ([key, *alarms(one)] for key, one in designs.items()))


def power(_: Path) -> None:
    def found(seed: int) -> Any:
        X, y = shifted(seed, (100, 1000), 50, 0.6)
        tests = stats.false_discovery_control(stats.ttest_ind(X[y == 0], X[y == 1]).pvalue)
        return NafesSelector(random_state=seed).fit(X, y).status_ != "rejected", tests <= 0.05

    masks = in_runs(found, 20).swapaxes(0, 1)
    print_table(
        ["100 x 1000, 50 shifted by 0.6 SD, 20 runs", "True", "False among the found"],
        (
            [title, f"{mask[:, :50].sum(axis=1).mean():.1f}", f"{mask[:, 50:].sum() / mask.sum():.1%}"]
            for title, mask in zip(["Selected or tentative", "Benjamini-Hochberg on t-tests"], masks, strict=True)
        ),
    )


def speed(_: Path) -> None:
    def seconds(model: Any, seed: int) -> float:
        X, y = shifted(seed, (120, 500), 10, 0.9)
        start = time.process_time()
        model.fit(X, y)
        return time.process_time() - start

    ours = GMLVQ(loss="soft", sparsity="auto")
    with threadpool_limits(1):
        ratio = np.median([seconds(ours, seed) / seconds(tuned_lasso(), seed) for seed in range(7)])
        X, y = shifted(0, (100, 50_000), 10, 1.5)
        tracemalloc.start()
        ours.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    print_table(
        ['`sparsity="auto"`', "Measured"],
        [
            ["Time on 120 x 500, against L1 logistic regression (liblinear; 5 folds, 14 steps)", f"{ratio:.2f}x"],
            ["Extra memory on 100 x 50,000", f"{peak / X.nbytes:.1f}x the data"],
        ],
    )


if __name__ == "__main__":
    run(__doc__, {"speed": speed, "literal": literal, "ring": ring, "panels": panels, "nulls": nulls, "power": power})
