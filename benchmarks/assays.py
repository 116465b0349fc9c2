"""Several assays in one study: a fair hearing, added value, the lasso, and the cost."""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import in_runs, print_table, run
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from lvqkit import analyze
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places, sample_of
from lvqkit.study.resolving import resolve

STUDIES = {
    "colon_stool": (["genera", "metabolites"], {"normalize": "genera=clr", "clinical": ("age", "sex")}),
    "breast_subtypes": (["mrna", "mirna", "protein"], {}),
}
PEAK = "import resource, sys; from lvqkit.cli import main; main(sys.argv[1:]); print(resource.getrusage(0).ru_maxrss)"


def frame(values: Any, prefix: str) -> Any:
    names = pd.Index([f"S{i:03}" for i in range(len(values))], name="sample")
    return pd.DataFrame(values.round(4), names).add_prefix(prefix).reset_index()


def sheet_of(y: Any, **columns: Any) -> Any:
    return pd.DataFrame(
        {"sample": [f"S{i:03}" for i in range(len(y))], "class": np.where(y, "case", "control"), **columns}
    )


def hearing(data: Path) -> None:
    """120 rows; three true columns among 20, beside 5,000 of noise."""

    def once(seed: int, shift: float) -> Any:
        rng, y = np.random.default_rng(seed), np.arange(120) % 2
        narrow = rng.normal(size=(120, 20))
        narrow[:, :3] += shift * y[:, None]
        assays = {"narrow": frame(narrow, "n"), "wide": frame(rng.normal(size=(120, 5000)), "w")}
        both, alone = (
            analyze(sheet_of(y), target="class", assay=own, jobs=1).to_dict()
            for own in (assays, {"narrow": assays["narrow"]})
        )
        found = len({"narrow:n0", "narrow:n1", "narrow:n2"} & set(both["selected"]))
        wide = both["assays"]["wide"]
        adds_nothing = wide["auc_added"] <= 0.02 and wide["auc_added_interval"][0] <= 0
        is_clean = found == 3 and len(both["selected"]) <= 4
        return is_clean, adds_nothing, both["score"]["auc"], alone["score"]["auc"]

    def rows() -> Iterator[Any]:
        for shift in (1.0, 0.0):
            runs = in_runs(lambda seed, shift=shift: once(seed, shift), 10)
            worst = float(np.abs(runs[:, 2] - runs[:, 3]).max())
            yield shift, *runs[:, :2].sum(axis=0).astype(int), *map(float, runs[:, 2:].mean(axis=0)), worst

    print_table(["shift", "found, of 10", "wide adds nothing", "AUC", "narrow alone", "largest gap"], rows())


def added_value(data: Path) -> None:
    """150 rows, an established marker and age; an assay of 20 columns, of which three repeat the marker."""

    def once(seed: int, missing: float, own_signal: float) -> Any:
        rng, y = np.random.default_rng(seed), np.arange(150) % 2
        marker, assay = rng.normal(size=150) + 2 * y, rng.normal(size=(150, 20))
        assay[:, :3] = marker[:, None] + 0.3 * assay[:, :3]
        assay[:, 3:6] += own_signal * y[:, None]
        marker[rng.random(150) < missing] = np.nan
        sheet = sheet_of(y, marker=marker.round(3), age=rng.normal(60, 8, 150).round())
        options = {"assay": {"assay": frame(assay, "a")}, "clinical": ["marker", "age"], "jobs": 1}
        return analyze(sheet, target="class", **options).to_dict()["comparators"]["clinical"]["adds_value"]

    cases = [(0.0, 0.0), (0.25, 0.0), (0.0, 1.5)]
    rows = ((*case, in_runs(lambda seed, case=case: once(seed, *case), 100).sum()) for case in cases)
    print_table(["marker missing", "own shift", "declared, of 100"], rows)


def lasso(X: Any, y: Any, new: Any) -> Any:
    scaler = StandardScaler().fit(X)
    Z, new = (np.nan_to_num(scaler.transform(part)) for part in (X, new))
    solver = "liblinear" if len(np.unique(y)) == 2 else "saga"
    model = LogisticRegressionCV(
        Cs=np.geomspace(0.02, 10, 8),
        l1_ratios=[1],
        solver=solver,
        scoring="neg_log_loss",
        class_weight="balanced",
        tol=1e-3,
        max_iter=300,
        random_state=0,
    ).fit(Z, y)
    return model.predict_proba(new), (model.coef_ != 0).any(axis=0).sum()


def against_lassos(folder: Path, assays: list[str], options: dict[str, Any], seed: int) -> Any:
    files = {name: folder / f"{name}.csv.gz" for name in assays}
    options = options | {"target": "class", "assay": files, "seed": seed, "folds": 5}
    study = analyze(folder / "samples.csv", jobs=1, **options)
    resolved = resolve(Plan(data=folder / "samples.csv", **options), None, options.keys())
    places, sample = Places.of(resolved.table, resolved.plan), sample_of(resolved.table)
    fold_of = np.array(study._held_out_columns()["fold"])
    probabilities, counts = np.zeros((2, len(fold_of), len(np.unique(sample.y)))), np.zeros(2)
    for fold in np.unique(fold_of):
        held = fold_of == fold
        preparation, prepared = resolved.task.prepare(sample.take(~held), places)
        train, new = prepared.for_model, preparation.apply(sample.take(held)).for_model.X
        whole = lasso(train.X, train.y, new)
        parts = [lasso(train.X[:, own], train.y, new[:, own]) for own in train.assay_masks]
        probabilities[:, held] = whole[0], np.mean([own for own, _ in parts], axis=0)
        counts += np.array([whole[1], sum(count for _, count in parts)]) / fold_of.max()
    aucs = [
        roc_auc_score(sample.y, own[:, 1] if own.shape[1] == 2 else own, multi_class="ovr") for own in probabilities
    ]
    result = study.to_dict()
    return result["score"]["auc"], *aucs, len(result["short_list"]), *counts


def lassos(data: Path) -> None:
    """Means of six divisions into folds."""

    def rows() -> Iterator[Any]:
        for name, own in STUDIES.items():
            folder = next(data.rglob(name))
            means = in_runs(lambda seed, folder=folder, own=own: against_lassos(folder, *own, seed), 6).mean(axis=0)
            yield name, *map(float, means[:3]), *means[3:].round().astype(int)

    print_table(["study", "lvqkit", "lasso", "mean of lassos", "features", "lasso's", "lassos'"], rows())


def cost(data: Path) -> None:
    """Three assays of 20,000 columns and 200 rows, and the same columns as one table."""
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        folder, tables = Path(name), {}
        for assay in "abc":
            tables[assay] = frame(rng.normal(size=(200, 20_000)) + np.outer(y, np.arange(20_000) < 4), assay)
        whole = pd.concat([sheet_of(y), *(table.drop(columns="sample") for table in tables.values())], axis=1)
        for title, table in (tables | {"sheet": sheet_of(y), "whole": whole}).items():
            table.to_csv(folder / f"{title}.csv", index=False)
        inputs = {
            "one table": ["whole.csv"],
            "three assays": ["sheet.csv", *(f"--assay={one}={one}.csv" for one in tables)],
        }

        def rows() -> Iterator[Any]:
            for title, files in inputs.items():
                start = time.perf_counter()
                command = [sys.executable, "-c", PEAK, "select", *files, "--target=class", "--jobs=1", f"--out={title}"]
                output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
                yield title, round(time.perf_counter() - start), int(output.split()[-1]) // 1024

        print_table(["input", "seconds", "peak MB"], rows())


if __name__ == "__main__":
    run(__doc__, {"hearing": hearing, "added": added_value, "lassos": lassos, "cost": cost})
