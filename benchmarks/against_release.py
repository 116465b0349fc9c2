"""Our times beside those of an earlier commit, taking turns in one run.

python benchmarks/against_release.py --data FOLDER

The commit is 4e039b8, or the one in the environment variable RELEASE. Both run on this environment's dependencies.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from app import headline_seconds
from common import path_of, print_table, run

ROOT, RELEASE = Path(__file__).parents[1], os.environ.get("RELEASE", "4e039b8")
FITS = {
    "GMLVQ, wdbc": ("GMLVQ()", "load(None, 'wdbc')[:2]", 60),
    "LGMLVQ, wdbc": ("LGMLVQ()", "load(None, 'wdbc')[:2]", 60),
    "GMLVQ, digits": ("GMLVQ()", "load(None, 'digits')[:2]", 20),
    "LGMLVQ, digits": ("LGMLVQ()", "load(None, 'digits')[:2]", 5),
    "Online, wdbc": ("GMLVQ(solver='online', random_state=0)", "load(None, 'wdbc')[:2]", 5),
    "NafesSelector, wdbc and noise": ("NafesSelector(random_state=0)", "padded_wdbc()", 2),
    "GMLVQ, 200,000 x 64": ("GMLVQ()", "gaussian(200_000, 64, 5)", 1),
    "GMLVQ, 100 x 50,000": ("GMLVQ()", "gaussian(100, 50_000, 2)", 4),
    "GRLVQ, 100 x 50,000": ("GRLVQ()", "gaussian(100, 50_000, 2)", 1),
}
TIMER = """
from speed import *
model, (X, y) = {}, {}
with threadpool_limits(1):
    print(min(seconds(partial(model.fit, X, y), 1, time.process_time) for _ in range({})))
"""
FRESH = """
import sys, tempfile, lvqkit.cli
with tempfile.TemporaryDirectory() as folder:
    lvqkit.cli.main([*sys.argv[1:], folder + "/out"])
"""
PEAK = FRESH + "import resource; print(resource.getrusage(0).ru_maxrss / 1e6)"


def compared(scratch: Path, arguments: list[Any], turns: int, prints_time: bool) -> list[Any]:
    """The best of the turns on each side, since the machine's noise only ever adds."""
    if not (scratch / "src").exists():
        archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, check=True, capture_output=True)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive.stdout, check=True)

    def once(root: Path) -> float:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(root / "src"), str(ROOT / "benchmarks")])}
        start = time.perf_counter()
        done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, check=True, capture_output=True)
        return float(done.stdout.split()[-1]) if prints_time else time.perf_counter() - start

    then, now = np.min([[once(scratch), once(ROOT)] for _ in range(turns)], axis=0)
    return [f"{then:.3g}", f"{now:.3g}", f"{now / then:.2f}"]


def fits(_: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = ([name, *compared(Path(scratch), ["-c", TIMER.format(*fit)], 3, True)] for name, fit in FITS.items())
        print_table(["CPU seconds, one thread", RELEASE, "Now", "Ratio"], rows)


def simulated(folder: Path, n_rows: int, n_columns: int) -> Path:
    """A table in which ten columns differ by 0.8 standard deviations."""
    X, y = np.random.default_rng(0).normal(size=(n_rows, n_columns)), np.arange(n_rows) % 2
    X[:, :10] += 0.8 * y[:, None]
    path = folder / f"{n_rows}x{n_columns}.csv"
    pl.DataFrame(X.round(4)).with_columns(pl.Series("class", y)).write_csv(path)
    return path


def memory(_: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        select = ["select", simulated(Path(scratch), 200, 60_000), "--target", "class", "--jobs", 1, "--out"]
        row = ["`select --out`, 200 x 60,000", *compared(Path(scratch), ["-c", PEAK, *select], 1, True)]
        print_table(["Peak gigabytes, one process", RELEASE, "Now", "Ratio"], [row])


def commands(folder: Path) -> None:
    def rows(scratch: Path) -> Iterator[list[Any]]:
        yield ["`--help`", *compared(scratch, ["-m", "lvqkit", "--help"], 9, False)]
        tables = {name: path_of(folder, name) for name in ("wdbc", "ozone", "prostate")}
        for name, path in (tables | {"2,000 x 500": simulated(scratch, 2000, 500)}).items():
            select = ["select", path, "--target", "class", "--out"]
            times = compared(scratch, ["-c", FRESH, *select], 2, False)
            yield [f"`select --out`, {name}", *times]
            if name == "wdbc":
                now = headline_seconds(path_of(folder, name), 2)
                yield ["Its headline in the warm app", times[0], f"{now:.3g}", f"{now / float(times[0]):.2f}"]
        model = ["--target", "class", "--out", scratch / "model"]
        trainer = [sys.executable, "-m", "lvqkit", "train", path_of(folder, "wdbc"), *model]
        subprocess.run(trainer, env=os.environ | {"PYTHONPATH": str(scratch / "src")}, check=True, capture_output=True)
        predict = ["predict", scratch / "model", path_of(folder, "wdbc"), "--out"]
        yield ["`predict`, wdbc", *compared(scratch, ["-c", FRESH, *predict], 7, False)]

    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Seconds from a cold start, all cores", RELEASE, "Now", "Ratio"], rows(Path(scratch)))


if __name__ == "__main__":
    run(__doc__, {"fits": fits, "commands": commands, "memory": memory})
