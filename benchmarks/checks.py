"""How often the checks of a table and of new rows act, where they should and where they should not; and their time."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import in_runs, load, path_of, print_table, run
from simulated_rows import KINDS, independent, repeated

import lvqkit
from lvqkit.plan.options import Plan
from lvqkit.study.resolving import resolve
from lvqkit.tables.read import layout_of

FIRST = 10_000  # the seeds below this were used to set the checks' thresholds
ROADS = ("one table", "a sheet", "assays", "covariates")
NAMINGS = ("a column", "a stem", "nothing")


def frame_of(X: Any, y: Any) -> pl.DataFrame:
    return pl.DataFrame(X, orient="row").rename(lambda name: name.replace("column_", "m")).with_columns(label=y)


def noise_study(seed: int) -> str:
    X, y, subjects = repeated(FIRST + seed)
    frame = frame_of(X, y)
    if NAMINGS[seed % 3] == "a column":
        frame = frame.with_columns(patient_id=pl.Series([f"P{one:02}" for one in subjects]))
    elif NAMINGS[seed % 3] == "a stem":
        frame = frame.with_columns(
            sample=pl.Series([f"P{one:02}_rep{(subjects[:i] == one).sum() + 1}" for i, one in enumerate(subjects)])
        )
    try:
        result = lvqkit.analyze(frame, "label", folds=2, jobs=1).to_dict()
    except lvqkit.InputError:
        return "asked"
    return "a marker" if result["selected"] else "grouped" if result["n_groups"] else "empty"


def repeats(_: Path) -> None:
    endings, kinds = in_runs(noise_study, 100), ("grouped", "asked", "empty", "a marker")
    rows = ([naming, *((endings[i::3] == kind).sum() for kind in kinds)] for i, naming in enumerate(NAMINGS))
    print_table(["100 noise studies; subject named by", *kinds], rows)


def ordinary_study(seed: int) -> Plan:
    """Independent rows with a chart beside them: as one table, with a sheet, as two assays, or with covariates."""
    X, y = independent(seed)
    rng = np.random.default_rng(seed)
    n = len(y)
    within_class = np.where(y == 1, np.cumsum(y), np.cumsum(1 - y))
    names = [
        [f"S{row:03}" for row in range(n)],
        [f"{['ctrl', 'case'][label]}_{number}" for label, number in zip(y, within_class, strict=True)],
    ][rng.integers(2)]
    chart = pl.DataFrame(
        {
            "sample": names,
            "label": np.array(["control", "case"])[y],
            "age": rng.normal(58 + 5 * y, 10).round(),
            "sex": np.where(rng.random(n) < 0.45 + 0.1 * y, "m", "f"),
            "bmi": np.where(rng.random(n) < 0.1, np.nan, rng.normal(26, 4, n).round(1)),
            "smoker": rng.choice(["never", "former", "current"], n),
        }
    )
    table = frame_of(X, y).drop("label").with_columns(sample=chart["sample"])
    sheet = chart.with_columns(
        batch=pl.Series(rng.integers(1, 4, n)),
        site=pl.Series(rng.choice(["north", "south"], n)),
        stage=pl.Series(np.where(y, rng.choice(["I", "II", "III"], n), "")),
    )
    halves = {"a": table.select(*table.columns[:-1:2], "sample"), "b": table.select(*table.columns[1:-1:2], "sample")}
    return [
        Plan(data=table.join(chart, on="sample"), target="label"),
        Plan(data=table, samples=sheet, target="label", clinical=("age", "sex")),
        Plan(data=sheet, assay=halves, target="label"),
        Plan(data=table, samples=sheet, target="label", adjust=("age", "sex"), subgroup="stage"),
    ][seed // len(KINDS) % len(ROADS)]


def needless(_: Path) -> None:
    def questions(seed: int) -> str:
        return " ".join(question.code for question in resolve(ordinary_study(FIRST + 1016 + seed)).questions)

    asked = in_runs(questions, 200)
    roads = (FIRST + 1016 + np.arange(200)) // len(KINDS) % len(ROADS)
    rows = ([road, (roads == i).sum(), [str(one) for one in asked[roads == i] if one]] for i, road in enumerate(ROADS))
    print_table(["ordinary studies", "count", "questions"], rows)


def gaps(folder: Path) -> None:
    """Each marker is removed in turn from each row. Then the rows of two studies that have gaps of their own."""
    warnings.simplefilter("ignore")
    path = path_of(folder, "hcv_r_write_csv")
    design = {"classes": ["donor", "disease"], "merge": ["donor=0=Blood Donor", "disease!=0=Blood Donor"]}
    study = lvqkit.analyze(path, "Category", panel=4, sensitivity=0.9, prevalence=0.02, positive="disease", **design)
    markers = study.to_dict()["selected"]
    rows = pl.read_csv(path, null_values="NA", infer_schema_length=None).select(markers).drop_nulls()
    whole = study.predict(rows)["prediction"]

    def without(marker: str) -> list[Any]:
        emptied = pl.concat([rows.with_columns(pl.lit(None, pl.Float64).alias(marker)), rows.head(1)])
        calls = study.predict(emptied)["prediction"].head(len(rows))
        return [marker, len(rows), (calls != whole).sum(), calls.is_not_null().sum()]

    print_table(["hepatitis C panel, without", "rows", "calls that turned", "still called"], map(without, markers))

    def own_gaps(name: str) -> list[Any]:
        answers = lvqkit.analyze(path_of(folder, name), "class").predict(path_of(folder, name))
        gappy = answers.filter(pl.col("imputed_cells") > 0)
        return [name, len(answers), len(gappy), gappy["prediction"].is_null().sum()]

    print_table(
        ["study", "rows", "with a gap in the model", "of them without a call"],
        map(own_gaps, ("hepatitis", "alzheimer_csf")),
    )


def tables(folder: Path) -> None:
    paths = sorted([*folder.glob("clean/*.csv*"), *folder.glob("studies/*.csv*")])
    found = ((path.name, resolve(Plan(data=path, target="class"))) for path in paths)
    rows = (
        [
            name,
            len(one.table.X),
            sorted({guess.code for guess in one.guesses}),
            [question.code for question in one.questions],
        ]
        for name, one in found
    )
    print_table(
        ["table", "rows", "guesses", "questions"], (row for row in rows if row[2] not in ([], ["positive"]) or row[3])
    )


def is_refused(study: lvqkit.Study, batch: pl.DataFrame) -> bool:
    try:
        study.predict(batch)
    except lvqkit.InputError:
        return True
    return False


def new_rows_of(X: Any, y: Any, select: bool, seed: int) -> list[float]:
    """Trained on two thirds. Batches of 30 from the rest have any share of cases."""
    rng = np.random.default_rng(FIRST + seed)
    frame, order = frame_of(X, y), rng.permutation(len(y))
    train, test = order[: 2 * len(y) // 3], order[2 * len(y) // 3 :]
    study = lvqkit.analyze(
        frame[train], "label", select=select, panel=5 if select else None, normalize="none", folds=2, jobs=1
    )
    if study.model is None:  # a panel that does not beat chance
        return [np.nan] * 3
    no_call = study.predict(frame[test], same_units="all")["prediction"].is_null().mean()
    markers, honest, spoiled = study.to_dict()["short_list"][:30], [], []
    for share in np.tile([0, 0.1, 0.5, 0.9, 1], 4):
        chances = np.where(y[test] == 1, share, 1 - share) + 1e-9
        batch = frame[rng.choice(test, min(30, int((chances > 1e-6).sum())), replace=False, p=chances / chances.sum())]
        honest += [is_refused(study, batch), is_refused(study, batch[:3])]
        marker = pl.col(rng.choice(markers))
        spoiled += [is_refused(study, batch.with_columns(marker * factor)) for factor in (10, 1 / 18)]
    return [100 * no_call, 100 * np.mean(honest), 100 * np.mean(spoiled)]


def new_rows(folder: Path) -> None:
    def rates(name: str, select: bool) -> Any:
        X, y, _ = load(folder, name)
        runs = in_runs(lambda seed: new_rows_of(X, y, select, seed), 6)
        return [int(np.isfinite(runs[:, 0]).sum()), *np.nanmean(runs, axis=0).tolist()]

    runs = ((name, select) for name in ("wdbc", "pima", "breast_lipids") for select in (True, False))
    rows = ([name, "panel of 5" if select else "all features", *rates(name, select)] for name, select in runs)
    print_table(
        ["set", "model", "runs with a model", "% no call", "% honest batches refused", "% in another unit refused"],
        rows,
    )


def seconds(function: Any, repeats: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def cost(folder: Path) -> None:
    """Resolving less the reading of the cells: all the checks, and also the principal components."""
    warnings.simplefilter("ignore")

    def checking(data: Any, target: str) -> float:
        plan = Plan(data=data, target=target)
        return seconds(lambda: resolve(plan)) - seconds(lambda: layout_of(data, plan, []))

    path = path_of(folder, "prostate")
    whole = seconds(lambda: lvqkit.analyze(path, "class"), 1)
    print_table(
        ["checks on prostate, s", "select, s", "share"], [[(part := checking(path, "class")), whole, part / whole]]
    )
    rng = np.random.default_rng(0)
    sizes = (2_000, 20_000, 200_000)
    times = [checking(frame_of(rng.normal(size=(n, 30)), np.arange(n) % 2), "label") for n in sizes]
    print_table(
        ["rows of 30 columns", "s", "ns for each n log n"],
        ([n, t, 1e9 * t / n / np.log2(n)] for n, t in zip(sizes, times, strict=True)),
    )


if __name__ == "__main__":
    run(
        __doc__,
        {"repeats": repeats, "needless": needless, "tables": tables, "new_rows": new_rows, "gaps": gaps, "cost": cost},
    )
