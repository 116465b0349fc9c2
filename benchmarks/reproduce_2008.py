"""Reproduce Schneider et al. (2008): print published and measured figures, and redraw Figures 1-9.

python benchmarks/reproduce_2008.py --pima pima.csv --out figures

The Pima table needs a header, its eight features in the usual order, and the label last. Without it, only the
artificial data is run.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import train_test_split

from lvqkit import GMLVQ, GRLVQ, LGMLVQ, make_cigars, sweep_regularization
from lvqkit.plots import ProjectionDisplay, SweepDisplay, TrainingCurveDisplay
from lvqkit.solvers import Online

REPORT: dict[str, Any] = {"activation": "identity", "prototype_init": "subset", "omega_init": "random"}
ON_CIGARS = REPORT | {"solver": Online(500, 0.05, 0.005, 1e-4, 30), "standardize": False, "history": "paths"}
ON_PIMA = REPORT | {"solver": Online(1200, 1e-3, 1e-4, 1e-4, 50)}
# For each model: the values of η, and the published test error in per cent at some of them.
PIMA_MODELS = {
    "GRLVQ": (GRLVQ(**ON_PIMA), [0.01, 0.024, 0.05, 0.1], {0: 25.9, 0.024: 24.8}),
    "GMLVQ, symmetric": (GMLVQ(symmetric=True, **ON_PIMA), [0.01, 0.02, 0.05, 0.1], {0: 23.9, 0.02: 23.4}),
    "GMLVQ 8 x 8": (GMLVQ(**ON_PIMA), [0.01, 0.025, 0.05, 0.1], {0: 23.8, 0.025: 23.4}),
    "GMLVQ 2 x 8": (GMLVQ(n_components=2, **ON_PIMA), [0.1, 0.4, 0.8, 2.0], {0: 23.8, 2.0: 23.4}),
}
SETTLED = slice(50, None)  # epochs after the metric has adapted


@contextmanager
def panels(path: Path, rows: int, columns: int) -> Iterator[Iterator[Any]]:
    figure = Figure((3.9 * columns, 3.1 * rows), layout="constrained")
    yield iter(figure.subplots(rows, columns, squeeze=False).flat)
    figure.savefig(path, dpi=72)


def titled(ax: Any, title: str) -> None:
    ax.set_title(title, loc="left", fontsize=10, pad=8 + (30 if ax.get_legend() else 0))


def to_scale(ax: Any) -> None:
    ax.autoscale()
    ax.set_aspect("equal", adjustable="datalim")


def fit_cigars(model: Any, eta: float, seed: int, n_noise: int = 0) -> Any:
    train, test = (make_cigars(1200, n_noise=n_noise, random_state=2 * seed + i) for i in (0, 1))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # instability is the point at η = 0
        model = clone(model).set_params(regularization=eta, random_state=seed)
        return model.fit(*train, X_val=test[0], y_val=test[1])


def error_curves(fits: list[Any]) -> Any:
    return np.array([fit.history_["validation_error"] for fit in fits])


def cigars(out: Path) -> None:
    local = {eta: [fit_cigars(LGMLVQ(**ON_CIGARS), eta, seed) for seed in range(5)] for eta in (0, 0.01, 0.15)}
    noisy = {
        eta: [fit_cigars(LGMLVQ(n_components=2, **ON_CIGARS), eta, seed, 3) for seed in range(5)] for eta in (0, 0.05)
    }
    print(
        "| Cigars, LGMLVQ | Largest eigenvalues | Final error | Highest peak | Epochs above 20% "
        "| Spread of the curve |\n" + "|---" * 6 + "|"
    )
    for name, runs in (("", local), ("2 x 5, three noise columns, ", noisy)):
        for eta, fits in runs.items():
            largest = np.mean([fit.eigenvalues_[:, 0] for fit in fits], axis=0)
            errors = error_curves(fits)[:, SETTLED]
            print(
                f"| {name}η = {eta} | {largest[0]:.3f}, {largest[1]:.3f} | {errors[:, -1].mean():.1%} "
                f"| {errors.max():.1%} | {(errors > 0.2).mean():.1%} | {errors.std(axis=1).mean():.4f} |"
            )

    X, y = make_cigars(1200, random_state=0)
    single = fit_cigars(GMLVQ(**ON_CIGARS), 0, 0)
    with panels(out / "figure-1.png", 3, 4) as axes:
        for title, fit in {
            "data": None,
            "GMLVQ, η = 0": single,
            **{f"LGMLVQ, η = {e}": local[e][0] for e in (0.01, 0.15)},
        }.items():
            ax = next(axes)
            ax.scatter(*X.T, c=np.array(["#0072B2", "#D55E00"])[y], s=3)
            if fit is not None:
                DecisionBoundaryDisplay.from_estimator(
                    fit, X, response_method="predict", cmap="Greys", alpha=0.2, ax=ax
                )
                ax.scatter(*fit.prototypes_.T, c="white", edgecolors="black", s=70)
            titled(ax, title)
        titled(ProjectionDisplay.from_estimator(single, X, y, ax=next(axes)).ax_, "GMLVQ, η = 0")
        next(axes).set_axis_off()
        for eta, fits in local.items():
            for matrix in (0, 1):
                display = ProjectionDisplay.from_estimator(fits[0], X, y, matrix=matrix, ax=next(axes))
                to_scale(display.ax_)
                titled(display.ax_, f"LGMLVQ, η = {eta}, matrix {matrix + 1}")

    def draw_errors(fits: list[Any], eta: float, ax: Any) -> None:
        curves = {f"set {i}": curve for i, curve in enumerate(error_curves(fits)[:3], 1)}
        TrainingCurveDisplay(curves, "Test error").plot(ax).ax_.set_ylim(0, 0.65)
        titled(ax, f"η = {eta}")

    for number, eta in ((2, 0), (3, 0.01)):
        with panels(out / f"figure-{number}.png", 1, 2) as axes:
            draw_errors(local[eta], eta, next(axes))
            paths = TrainingCurveDisplay.from_estimator(local[eta][0], "prototypes", index=1, ax=next(axes))
            titled(paths.ax_, "The second class's prototype")
    with panels(out / "figure-4.png", 1, 2) as axes:
        for eta, fits in noisy.items():
            draw_errors(fits, eta, next(axes))


def fit_with_curves(model: Any, X: Any, y: Any, seed: int) -> Any:
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed)
    return (
        clone(model).set_params(regularization=0, random_state=seed).fit(X_train, y_train, X_val=X_test, y_val=y_test)
    )


def pima(path: Path, out: Path) -> None:
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    X, y = table[:, :-1], table[:, -1].astype(int)
    sweeps = {
        name: sweep_regularization(model, X, y, etas, n_jobs=-1, random_state=0)
        for name, (model, etas, _) in PIMA_MODELS.items()
    }
    print(
        "\n| Pima | η | Published error | Measured | Change from η = 0 | Two largest eigenvalues |\n" + "|---" * 6 + "|"
    )
    for name, sweep in sweeps.items():
        percent = {key: 100 * column for key, column in sweep.table().items()}
        for eta, published in PIMA_MODELS[name][2].items():
            i = sweep.etas.tolist().index(eta)
            first, second = sweep.eigenvalues[:, i, :2].mean(axis=0)
            change = f"{percent['difference'][i]:+.2f} ± {percent['difference_se'][i]:.2f}" if eta else ""
            print(
                f"| {name} | {eta} | {published} | {percent['test_error'][i]:.1f} ± {percent['test_error_se'][i]:.1f} "
                f"| {change} | {first:.3f}, {second:.3f} |"
            )
    picks = sweeps["GRLVQ"].relevances[:, 0].argmax(axis=1)
    print(f"\nUnregularised GRLVQ picks glucose in {(picks == 1).sum()} of {len(picks)} splits.")

    curves = {
        name: Parallel(-1)(delayed(fit_with_curves)(model, X, y, seed) for seed in range(10))
        for name, (model, _, _) in PIMA_MODELS.items()
    }
    with panels(out / "figure-5.png", 2, 2) as axes:
        for name, fits in curves.items():
            titled(TrainingCurveDisplay.from_estimator(fits[0], "eigenvalues", ax=next(axes)).ax_, name)
    with panels(out / "figure-6.png", 2, 2) as axes:
        for name, fits in curves.items():
            keys = {"training": "train_error", "test": "validation_error"}
            means = {label: np.mean([fit.history_[key] for fit in fits], axis=0) for label, key in keys.items()}
            titled(TrainingCurveDisplay(means, "Mean error of 10 splits").plot(next(axes)).ax_, name)
    for number, quantity in ((7, "error"), (8, "eigenvalues")):
        with panels(out / f"figure-{number}.png", 2, 2) as axes:
            for name, sweep in sweeps.items():
                titled(SweepDisplay.from_result(sweep, quantity, ax=next(axes)).ax_, name)
    with panels(out / "figure-9.png", 1, 2) as axes:
        X_train, _, y_train, _ = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
        for eta, published in ((0, 23.8), (1.5, 22.4)):
            fit = GMLVQ(n_components=2, regularization=eta, random_state=0, **ON_PIMA).fit(X_train, y_train)
            ax = ProjectionDisplay.from_estimator(fit, X, y, ax=next(axes)).ax_
            to_scale(ax)
            titled(ax, f"η = {eta}")
            print(f"Figure 9, η = {eta}: error on all rows {100 * (1 - fit.score(X, y)):.1f} (published {published}).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pima", type=Path)
    parser.add_argument("--out", type=Path, default=Path("lvqkit-2008"))
    arguments = parser.parse_args()
    if arguments.pima and not arguments.pima.is_file():
        parser.error(f"there is no file {arguments.pima}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    start = time.perf_counter()
    cigars(arguments.out)
    if arguments.pima:
        pima(arguments.pima, arguments.out)
    print(f"\nTime: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
