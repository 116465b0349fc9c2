"""The time and memory that `read_table` takes, beside a plain polars read.

python benchmarks/reading.py [reading] [layouts]

Seconds are those of the processor, summed over threads.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from common import print_table, run

_MEASURE = """
import json, sys, time, polars, lvqkit.tables.table
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
path, reader, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
before, start = peak(), time.process_time()
polars.read_csv(path) if reader == "polars" else lvqkit.read_table(path, target="class", **options)
print(time.process_time() - start, (peak() - before) / 1000)
"""


def measure(path: Path, reader: str, **options: object) -> list[float]:
    """Seconds and megabytes, the best of three new processes."""
    command = [sys.executable, "-c", _MEASURE, str(path), reader, json.dumps(options)]
    return np.min([list(map(float, subprocess.check_output(command).split())) for _ in range(3)], axis=0).tolist()


def reading(_: Path) -> None:
    def rows(path: Path) -> Iterator[list[object]]:
        for shape, share_missing in [((43_000, 50), 0), ((430_000, 50), 0), ((430_000, 50), 0.05), ((100, 50_000), 0)]:
            rng = np.random.default_rng(0)
            X = np.where(rng.random(shape) < share_missing, np.nan, rng.normal(size=shape))
            labels = pl.Series("class", rng.choice(["a", "b"], len(X)))
            pl.DataFrame(X, nan_to_null=True).with_columns(labels).write_csv(path, float_precision=6)
            (theirs, _), (ours, memory) = measure(path, "polars"), measure(path, "lvqkit")
            title = f"{shape[0]:,} x {shape[1]:,}" + ", 5% empty" * bool(share_missing)
            yield [title, round(path.stat().st_size / 1e6), ours, theirs, f"{ours / theirs:.1f}", round(memory)]

    with tempfile.TemporaryDirectory() as folder:
        print_table(["CSV", "MB", "Our seconds", "Polars", "Ratio", "Our peak MB"], rows(Path(folder) / "table.csv"))


def write_matrix(path: Path, n_genes: int, n_samples: int) -> dict[str, object]:
    rng, names = np.random.default_rng(0), [f"S{i}" for i in range(n_samples)]
    counts = pl.DataFrame(rng.poisson(rng.lognormal(4, 2, (n_genes, 1)), (n_genes, n_samples)), names, orient="row")
    counts.insert_column(0, pl.Series("gene", [f"ENSG{i:011}" for i in range(n_genes)])).write_csv(path)
    sheet = path.with_name("samples.csv")
    pl.DataFrame({"sample": rng.permutation(names), "class": rng.choice(["a", "b"], n_samples)}).write_csv(sheet)
    return {"samples": str(sheet)}


def write_long(path: Path, n_features: int, n_samples: int) -> dict[str, object]:
    rng = np.random.default_rng(0)
    samples = {"sample": [f"S{i}" for i in range(n_samples)], "class": rng.choice(["a", "b"], n_samples)}
    rows = pl.DataFrame(samples).join(pl.DataFrame({"feature": [f"f{i}" for i in range(n_features)]}), how="cross")
    rows.with_columns(value=rng.normal(size=len(rows))).write_csv(path, float_precision=6)
    return {"long": ["sample", "feature", "value"]}


def layouts(_: Path) -> None:
    def rows(path: Path) -> Iterator[list[object]]:
        for title, write, sizes in (("Matrix", write_matrix, (6000, 60_000)), ("Long", write_long, (1000, 10_000))):
            for n_features in sizes:
                options, numbers = write(path, n_features, 500), 8 * n_features * 500 / 1e6
                (theirs, their_memory), (ours, memory) = measure(path, "polars"), measure(path, "lvqkit", **options)
                sizes_in_mb = map(round, (numbers, memory, their_memory))
                yield [f"{title}, {n_features:,} x 500", ours, theirs, f"{ours / theirs:.1f}", *sizes_in_mb]

    header = ["CSV", "Our seconds", "Polars", "Ratio", "Numbers' MB", "Our peak MB", "Polars' peak MB"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(Path(folder) / "table.csv"))


def adat(_: Path) -> None:
    rng, n_samples, ids = np.random.default_rng(0), 2000, [f"{10_000 + i}-1" for i in range(11_000)]
    about = {"SampleId": [f"S{i}" for i in range(n_samples)], "class": rng.choice(["a", "b"], n_samples)}
    values = pl.DataFrame(rng.lognormal(7, 1, (n_samples, len(ids))).round(1), [f"P{one}" for one in ids], orient="row")
    labels = ["SeqId", "Target", *(f"Note{i}" for i in range(18))]
    top = ["^HEADER", "^COL_DATA", "^ROW_DATA", "^TABLE_BEGIN", *("\t".join(["", "", one, *ids]) for one in labels)]
    with tempfile.TemporaryDirectory() as folder:
        plain, export = Path(folder, "plain.tsv"), Path(folder, "study.adat")
        pl.DataFrame(about).hstack(values).write_csv(plain, separator="\t")
        rows = pl.DataFrame(about).with_columns(gap=None).hstack(values).write_csv(separator="\t", include_header=False)
        export.write_text("\n".join([*top, "\t".join(about), rows]))
        costs = np.array([measure(path, "lvqkit") for path in (plain, export)])
    titled = zip(("Plain table", "ADAT", "Ratio"), (*costs, costs[1] / costs[0]), strict=True)
    print_table(["2,000 samples x 11,000 proteins", "Seconds", "Peak MB"], ([title, *own] for title, own in titled))


if __name__ == "__main__":
    run(__doc__, {"reading": reading, "layouts": layouts, "adat": adat})
