"""Our speed beside the other LVQ packages', and as rows, columns and cores grow.

python benchmarks/speed.py --data FOLDER

The peers' environments are made on first use; those with PyTorch take several GB. A peer that cannot be installed or
run is reported and skipped.
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import five_folds, load, padded_wdbc, print_table, run
from peers import run_peer
from threadpoolctl import threadpool_limits

from lvqkit import GMLVQ, GRLVQ, LGMLVQ, NafesSelector, save
from lvqkit.solvers import LBFGS, Online


def seconds(work: Callable[[], Any], repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    """The median of some runs."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return float(np.median(times))


def theirs(peer: str, task: str, X: Any, y: Any, splits: Any) -> tuple[float, float] | None:
    """Mean accuracy, and the median CPU seconds of a fold, which leaves out what the first one spends warming up."""
    try:
        folds = run_peer(peer, task, X, y, splits)
    except subprocess.SubprocessError as error:
        print(f"Skipped: {error}", file=sys.stderr)
        return None
    return np.mean([fold.get("accuracy", np.nan) for fold in folds]), np.median([fold["seconds"] for fold in folds])


@threadpool_limits.wrap(1)
def fits(folder: Path) -> None:
    peers = ["sklvq", "sklearn_lvq", "prototorch", "prosemble"]

    def rows() -> Iterator[list[Any]]:
        for name in ("new_thyroid", "pima", "dermatology", "wdbc"):
            X, y, _ = load(folder, name)
            splits = five_folds(y)[:3]
            for model in (GMLVQ(), LGMLVQ()):
                others, times = [], []
                for peer in peers:  # taking turns, so that a drift in the machine's speed falls on both sides
                    others.append(theirs(peer, type(model).__name__, X, y, splits))
                    times += [seconds(partial(model.fit, X[a], y[a]), 5, time.process_time) for a, _ in splits]
                ours = np.median(times)
                accuracy = np.mean([model.fit(X[a], y[a]).score(X[b], y[b]) for a, b in splits])
                cells = [f"{r[0]:.3f} / {r[1]:.3g}" if r else "not run" for r in [(accuracy, ours), *others]]
                fastest = min((result[1] for result in others if result), default=np.nan)
                yield [f"{type(model).__name__}, {name}", model.n_iter_, *cells, f"{fastest / ours:.0f}x"]

    print_table(["Accuracy / CPU seconds", "Our iterations", "lvqkit", *peers, "Against the fastest"], rows())


@threadpool_limits.wrap(1)
def steps(folder: Path) -> None:
    X, y, _ = load(folder, "wdbc")
    splits = five_folds(y)
    X_train, y_train = X[splits[0][0]], y[splits[0][0]]

    def step(eta: float | str) -> float:
        model = GMLVQ(regularization=eta, solver=Online(epochs=200), calibration="training").fit(X_train, y_train)
        return seconds(lambda: model.fit(X_train, y_train), clock=time.process_time) / (200 * len(y_train)) * 1e6

    def their_step_now() -> float:
        peer = theirs("sklvq", "online", X, y, splits)
        return peer[1] / (10 * len(y_train)) * 1e6 if peer else np.nan  # its default is ten epochs

    their_step, plain, penalised = np.median([(their_step_now(), step(0), step("auto")) for _ in range(3)], axis=0)
    print_table(
        ["One online step on WDBC", "µs", "Ratio"],
        [
            ["sklvq", f"{their_step:.0f}", ""],
            ["lvqkit", f"{plain:.2f}", f"{their_step / plain:.0f}x as fast"],
            ["lvqkit with the penalty", f"{penalised:.2f}", f"{penalised / plain:.2f}x the plain step"],
        ],
    )


@threadpool_limits.wrap(1)
def selection(_: Path) -> None:
    X, y = padded_wdbc()
    splits = five_folds(y)[:3]
    selector = NafesSelector(random_state=0)
    ours = np.median([seconds(partial(selector.fit, X[a], y[a]), 1, time.process_time) for a, _ in splits])
    others = {peer: theirs(peer, "", X, y, splits) for peer in ("boruta", "nafes")}
    print_table(
        ["WDBC + 30 noise columns", "CPU seconds", "Against NafesSelector"],
        [["NafesSelector", ours, ""], *([peer, r[1], f"{r[1] / ours:.1f}x"] for peer, r in others.items() if r)],
    )


def gaussian(n_rows: int, n_columns: int, n_classes: int) -> tuple[Any, Any]:
    rng, y = np.random.default_rng(0), np.arange(n_rows) % n_classes
    X = rng.normal(size=(n_rows, n_columns))
    X[:, :64] += 0.3 * rng.normal(size=(n_classes, 64))[y]
    return X, y


def speed_up(on_one: Callable[[], Any], on_two: Callable[[], Any]) -> str:
    """Runs take turns, so that a drift in the machine's speed falls on both."""
    ratios = sorted(seconds(on_one, 1) / seconds(on_two, 1) for _ in range(5))
    return f"{ratios[2]:.2f}x as fast as on one (five runs: {ratios[0]:.2f} to {ratios[4]:.2f})"


def extra_memory(work: Callable[[], Any], X: Any) -> str:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / X.nbytes:.2f}x the data"


@threadpool_limits.wrap(1)
def long_fit(_: Path) -> None:
    def rows() -> Iterator[list[Any]]:
        X, y = gaussian(500_000, 64, 5)
        fit = partial(GMLVQ(solver=LBFGS(15, 0)).fit, X, y)
        with warnings.catch_warnings(action="ignore"):
            floors = [seconds(fit, 1) / 15 / seconds(lambda: (X @ X[:64]).T @ X) for _ in range(3)]
        yield ["15 iterations at 500,000 x 64, set-up included", f"{np.median(floors):.1f}x their products"]

    print_table(["Work", "Measured"], rows())


@threadpool_limits.wrap(1)
def scale(_: Path) -> None:
    def rows() -> Iterator[list[Any]]:
        (X, y), model = gaussian(500_000, 64, 5), GMLVQ()
        tenth, whole = (seconds(partial(model.fit, X[:n], y[:n])) for n in (50_000, 500_000))
        yield ["A fit at 50,000 and 500,000 rows", f"{tenth:.2f} s and {whole:.1f} s, {whole / tenth:.1f}x"]
        yield ["Extra memory of that fit", extra_memory(lambda: model.fit(X, y), X)]
        yield ["Extra memory of `predict`", extra_memory(lambda: model.predict(X), X)]
        yield ["Extra memory of `transform`, its result included", extra_memory(lambda: model.transform(X), X)]
        fit = partial(model.fit, X, y)
        yield ["That fit on two threads", speed_up(fit, threadpool_limits.wrap(2)(fit))]
        for model in (GMLVQ(), LGMLVQ(), GRLVQ()):
            X, y = gaussian(100, 50_000, 2)
            fit = partial(model.fit, X, y)
            yield [
                f"{type(model).__name__}, 100 x 50,000",
                f"{seconds(fit):.2f} s; extra memory {extra_memory(fit, X)}",
            ]
        X, y = gaussian(10_000, 64, 5)
        selections = (partial(NafesSelector(n_jobs=n, random_state=0).fit, X, y) for n in (1, 2))
        yield ["NafesSelector, 10,000 x 64, on two processes", speed_up(*selections)]

    print_table(["Work", "Measured"], rows())


def commands(_: Path) -> None:
    def lvqkit(*arguments: Any, repeats: int = 5) -> float:
        command = [Path(sys.executable).with_name("lvqkit"), *map(str, arguments)]
        return seconds(partial(subprocess.run, command, check=True, capture_output=True), repeats)

    def rows(scratch: Path) -> Iterator[list[Any]]:
        yield ["`lvqkit --help`", lvqkit("--help")]
        X, y = gaussian(1000, 64, 5)
        save(GMLVQ().fit(X, y), scratch / "model.lvq")
        np.savetxt(scratch / "new.csv", X, "%.6f", ",", header=",".join(f"x{i}" for i in range(64)), comments="")
        predict = ("predict", scratch / "model.lvq", scratch / "new.csv", "--out", scratch / "p.csv", "--force")
        yield ["`lvqkit predict`, 1,000 x 64", lvqkit(*predict)]
        code = "import lvqkit, numpy; lvqkit.GMLVQ().fit(numpy.random.rand(99, 5), numpy.arange(99) % 2)"
        yield [
            "Python, imports and a first fit",
            seconds(partial(subprocess.run, [sys.executable, "-c", code], check=True)),
        ]

    with tempfile.TemporaryDirectory() as scratch:
        print_table(["From a cold start, on all cores", "Seconds"], rows(Path(scratch)))


def longer_study(_: Path) -> None:
    def select(n_rows: int, scratch: Path) -> float:
        X, y = np.random.default_rng(0).normal(size=(n_rows, 500)), np.arange(n_rows) % 2
        X[:, :10] += 0.9 * y[:, None]
        header = ",".join(["class", *(f"x{i}" for i in range(500))])
        np.savetxt(scratch / "table.csv", np.c_[y, X], "%.5g", ",", header=header, comments="")
        command = [sys.executable, "-m", "lvqkit", "select", "table.csv", "--target=class", f"--out={n_rows}"]
        return seconds(partial(subprocess.run, command, cwd=scratch, check=True, capture_output=True), 1)

    with tempfile.TemporaryDirectory() as scratch:
        short, long = select(200, Path(scratch)), select(2000, Path(scratch))
    row = ["Seconds", f"{short:.1f}", f"{long:.1f}", f"{long / short:.1f}x"]
    print_table(["`select --out`, ten true columns", "200 x 500", "2,000 x 500", "Ratio"], [row])


if __name__ == "__main__":
    parts = {"fits": fits, "steps": steps, "selection": selection, "long-fit": long_fit, "scale": scale}
    run(__doc__, parts | {"commands": commands, "longer-study": longer_study})
