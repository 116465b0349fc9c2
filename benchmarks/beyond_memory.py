"""Fit a table on disk that is more than twice the combined memory limit of a local Dask cluster.

python benchmarks/beyond_memory.py
"""

import logging
import tempfile
import time
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
from common import print_table, run
from distributed import Client, LocalCluster

from lvqkit import GMLVQ

_LIMIT, _CHUNK, _CHUNKS = 500e6, (25_000, 64), 160
_MEANS = 0.3 * np.random.default_rng(0).normal(size=(5, _CHUNK[1]))


def rows(seed: int) -> tuple[Any, Any]:
    y = np.arange(_CHUNK[0]) % len(_MEANS)
    return np.random.default_rng(seed).normal(size=_CHUNK) + _MEANS[y], y


def peak_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def beyond_memory(_: Path) -> None:
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=_LIMIT, **where) as cluster,
        Client(cluster) as client,
    ):
        paths = [f"{folder}/{seed}.npy" for seed in range(_CHUNKS)]
        for seed, path in enumerate(paths):
            np.save(path, rows(seed)[0])
        X = da.concatenate([da.from_delayed(dask.delayed(np.load)(path), _CHUNK, float) for path in paths])
        start = time.perf_counter()
        model = GMLVQ().fit(X, da.arange(len(X), chunks=_CHUNK[0]) % len(_MEANS))
        seconds, (X_new, y_new) = time.perf_counter() - start, rows(_CHUNKS)
        best = (np.linalg.norm(X_new[:, None] - _MEANS, axis=2).argmin(axis=1) == y_new).mean()
        print_table(
            ["A fit beyond memory", "Measured"],
            [
                ["Data", f"{len(X):,} x {X.shape[1]}, {X.nbytes / 1e9:.2f} GB"],
                ["Two workers' combined limit", f"{2 * _LIMIT / 1e9:.1f} GB"],
                ["Highest use by a worker", f"{max(client.run(peak_megabytes).values()):.0f} MB"],
                ["Time", f"{seconds:.0f} s, {model.n_iter_} iterations"],
                ["Accuracy on new rows", f"{model.score(X_new, y_new):.4f}; the best possible is {best:.4f}"],
            ],
        )


if __name__ == "__main__":
    run(__doc__, {"beyond_memory": beyond_memory})
