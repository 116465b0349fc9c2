"""Every flag of `select` and `train` runs through to a report whose figures are really drawn."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lvqkit.report import figure
from support import clinic

SHARED = [
    "data.csv --adjust=age --adjust=sex --normalize=pqn --no-logged "
    "--impute=low --sensitivity=0.9 --prevalence=0.1 --positive=ill "
    "--drop=m9 --keep=m8 --categorical=sex --where=age>20 --classes=ill,control --merge=ill!=control "
    "--min-class-size=3 --separator=, --decimal=. --encoding=utf-8 --header=1 --last-row=88 --missing=-999 "
    "--not-missing=NA --detection-limits=half --rename=m7=citrate --groups=sample_id --seed=1 --force --json --folds=2 "
    "--names=names.csv --subgroup=age>=60",
    "book.xlsx --sheet=Sheet1 --hidden=keep --independent-rows "
    " --center=hospital --clinical=age --only=m0 --only=m1 --only=m2 --specificity=0.8 "
    "--model=lgmlvq --prototypes=2 --rank=2 --regularization=0.01 --beta=2 --no-balance --scoring=accuracy "
    "--scale=rank --divide-by=creatinine",
    "matrix.csv --transpose --samples=sheet.csv --sample-key=sample_id --block=area "
    "--normalize=pqn --logged --loss=soft --sparsity=0.05",
    "long.csv --long sample_id name value --absent-as-zero --balance --plan=plan.toml",
    "taxa.tsv --taxon-rank=genus --samples=sheet.csv --centre=hospital",
    "sheet.csv --assay=taxa=taxa.tsv --assay=matrix=turned.csv --scale=taxa=rank --allow-confounder=hospital --folds=2",
]
SELECTING = [
    "--panel=2 --include=m0",
    "--reject=none --fdr=0.1 --validation=cv",
    "--threshold=0 --resamples=2",
    "",
    "",
    "",
]
RUNS = [f"train {flags}" for flags in SHARED] + [f"select {a} {b}" for a, b in zip(SHARED, SELECTING, strict=True)]
# The other kinds of outcome, with the figure that each must have.
KINDS = {
    "survival.csv --time=months --horizon=12 --positive=dead --censored=lost --clinical=m1 --folds=2": "kaplan-meier",
    "ordered.csv --outcome=ordered --order=low,mid,high --folds=2": "odds-ratios",
    "continuous.csv --folds=2": "predicted",
}
RUNS += [f"{name} {flags}" for name in ("train", "select") for flags in KINDS]


def write_tables():
    table = clinic()
    table.to_csv("data.csv", index=False)
    table.to_excel("book.xlsx", index=False)
    table[["sample_id", "hospital", "label"]].to_csv("sheet.csv", index=False)
    assay = table.set_index("sample_id").filter(regex="^m").div(table["creatinine"].to_numpy(), axis=0).round(4)
    assay.T.add_prefix("area ").rename_axis("name", axis=0).to_csv("matrix.csv")
    assay.T.rename_axis("name", axis=0).to_csv("turned.csv")
    long = assay.assign(label=table["label"].to_numpy()).reset_index().melt(["sample_id", "label"], var_name="name")
    long[1:].to_csv("long.csv", index=False)
    taxa = assay.T.set_axis([f"k__Bacteria|p__P|c__C|o__O|f__F|g__G{i}" for i in range(10)])
    taxa.rename_axis("clade_name", axis=0).to_csv("taxa.tsv", sep="\t")
    markers = table.filter(regex="^m")
    amount = markers["m0"] * np.random.default_rng(0).lognormal(0, 0.3, len(table)) / markers["m0"].median()
    markers.assign(label=amount).to_csv("continuous.csv", index=False)
    markers.assign(label=pd.qcut(amount, 3, ["low", "mid", "high"])).to_csv("ordered.csv", index=False)
    status = np.resize(["dead", "dead", "dead", "alive", "lost"], len(table))
    markers.assign(label=status, months=(12 / amount).round(1)).to_csv("survival.csv", index=False)
    Path("names.csv").write_text("key,name\nm0,alanine\nm1,lactate\n")
    Path("plan.toml").write_text("folds = 2\n")


@pytest.fixture(scope="module")
def printed():
    return set()


@pytest.fixture
def _printing_each_chart_once(monkeypatch, printed):
    """Every run draws all its charts as SVG. The layout and the PDF take most of the time, and come once a chart."""
    in_full = figure._files

    def sketch(chart):
        with figure._styled(chart):
            drawn = figure.drawn(chart)
            drawn.set_layout_engine(None)
            drawn.savefig(svg := io.BytesIO(), format="svg")
        return {"svg": svg.getvalue(), "pdf": b""}

    def files(chart):
        if chart.name in printed:
            return sketch(chart)
        printed.add(chart.name)
        return in_full(chart)

    monkeypatch.setattr(figure, "_files", files)


@pytest.mark.figures
@pytest.mark.xdist_group("flags")
@pytest.mark.usefixtures("_printing_each_chart_once")
@pytest.mark.parametrize("run", RUNS, ids=lambda run: "-".join(run.split()[:2]))
def test_flags_run_through_to_a_report(run, command):
    write_tables()
    done = command(*run.split(), "--target=label", "--out=out", "--jobs=1")
    assert done.code == 0, done.err
    own = KINDS.get(run.partition(" ")[2])
    assert {"relevance.pdf", *([f"{own}.svg"] if own else ["roc.svg", "markers.svg"])} <= {
        path.name for path in Path("out/figures").iterdir()
    }
    assert Path("out/report.html").exists() and Path("out/plan.toml").exists()


@pytest.mark.parametrize("name", ["select", "train"])
def test_no_flag_is_left_out_of_those_runs(name, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    flags = set(" ".join(re.findall(r"^│[ *]+((?:--[a-z-]+ +)+)", command(name, "--help").out, re.MULTILINE)).split())
    used = set(re.findall(r"--[a-z-]+", " ".join(run for run in RUNS if run.startswith(name))))
    assert flags - used == {"--target", "--out", "--jobs", "--scheduler"}  # the cluster has tests of its own
