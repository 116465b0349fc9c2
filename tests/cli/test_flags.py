"""No flag is silently ignored, and what commands write suits the programs that open it."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import Bunch

from lvqkit.report.figure import Chart, render, undrawable
from support import blobs, framed

BASES = {
    "inspect": "inspect data.csv --target label --json",
    "train": "train data.csv --target label --folds 2 --jobs 1 --out out",
    "select": "select data.csv --target label --folds 2 --jobs 1 --out out",
    "sweep": "sweep data.csv --target label --splits 2 --jobs 1 --out out",
    "predict": "predict model data.csv --out out/p.csv",
    "validate": "validate model data.csv --out out",
    "export": "export model --out out/page.html",
    "demo": "demo --out out --jobs 1",
}
# A value other than the default. Many are wrong on purpose: a refusal shows that the flag was read.
GIVEN = """target=nope out=data.csv/x groups=nope drop=nope keep=nope categorical=nope min-class-size=99
    allow-confounder=nope
    adjust=nope classes=nope merge=a=nope where=nope=1 include=nope positive=nope sensitivity=2 specificity=2
    prevalence=2 transpose sheet=nope separator=; decimal=, encoding=nope header=99 last-row=9 missing=ill
    not-missing=NA detection-limits=half samples=nope.csv rename=nope=a absent-as-zero
    sample-key=nope block=nope taxon-rank=nope id=nope min-confidence=2 explain
    seed=-1 jobs=0 scheduler=nope://x model=glvq loss=soft sparsity=-1 prototypes=0 rank=0 regularization=-1 beta=-1
    no-balance scoring=accuracy folds=1 scale=rank normalize=total impute=low panel=0 threshold=-1 fdr=2 resamples=1
    validation=cv reject=none eta=-1 splits=0 json force
    logged independent-rows hidden=keep same-units=nope divide-by=nope centre=nope clinical=nope only=nope plan=nope
    names=nope.csv subgroup=nope against=nope assay=a=nope.csv outcome=survival order=nope time=nope horizon=1
    censored=nope"""
VALUES = dict(pair.partition("=")[::2] for pair in GIVEN.split())
# These need a table that has what they are about.
CELLS = {"decimal": "1,234", "not-missing": "NA", "detection-limits": "<1", "absent-as-zero": None}


def outcome(command, arguments):
    done = command(*arguments)
    written = {path: path.read_bytes() for path in Path("out").glob("*.csv")}
    for path in [*Path("out").glob("*.*"), *Path("out").glob("*/*")]:
        path.unlink()
    return done.code, done.out, re.findall("^(?:Error|Warning).*", done.err, re.MULTILINE), written


@pytest.mark.parametrize("name", [name for name in BASES if name != "train"])  # its flags are among those of select
def test_every_flag_changes_something_or_is_refused(name, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    X, y = blobs(41, 3, shift=1.5)
    monkeypatch.setattr(
        "sklearn.datasets.load_breast_cancer",
        lambda: Bunch(data=X, target=y, target_names=np.array(["a", "b"]), feature_names=np.array(list("xyz"))),
    )
    frame = framed(np.exp(X).round(2)).assign(label=np.array(["well", "ill"])[y])
    frame.loc[::6, "f0"] = np.nan
    frame.assign(f2=frame["f2"] + 0.05, patient_id=np.arange(41)).to_csv("data.csv", index=False)
    command(*BASES["train"].replace("out out", "out model").split())
    frame.to_csv("data.csv", index=False)
    plain = outcome(command, base := BASES[name].split())
    assert plain[0] == 0
    for flag in re.findall(r"^│[ *]+(?:--balance +)?--([a-z-]+)", command(name, "--help").out, re.MULTILINE):
        at = base.index(f"--{flag}") if f"--{flag}" in base else len(base)
        given = (
            ["--long", "f0", "nope", "f1"]
            if flag == "long"
            else [f"--{flag}" + f"={VALUES[flag]}" * bool(VALUES[flag])]
        )
        without, usual = [*base[:at], *base[at + 2 :]], plain
        if (name, flag) in (("inspect", "json"), ("inspect", "scheduler")):  # it fits nothing, here or elsewhere
            continue
        if flag == "force":
            without += ["--out", "out"] * (name == "inspect")
            command(*without)
            assert command(*without).code == 1 and outcome(command, without + given)[0] == 0
            continue
        if flag == "validation":  # it changes a trained model's prototypes, and only the test beside the default model
            without += ["--model=gmlvq"]
            usual = outcome(command, without)
        if flag == "independent-rows":
            frame.assign(patient_id=np.arange(41) // 2).to_csv("data.csv", index=False)
            usual = outcome(command, base)
        if flag in CELLS:
            spoiled = (
                frame.drop(columns="f1") if CELLS[flag] is None else frame.assign(f1=[CELLS[flag], *frame["f1"][1:]])
            )
            spoiled.to_csv("data.csv", index=False)
            usual = outcome(command, base)
        assert outcome(command, without + given) != usual, flag
        frame.to_csv("data.csv", index=False)


def test_a_second_value_says_to_repeat_the_flag(command):
    done = command("inspect", "data.csv", "--drop", "a", "b")
    assert done.code == 1 and "--drop a --drop b" in done.err


def test_accents_get_the_mark_that_excel_needs(command, frame):
    for name, start in {"f0": b"rank", "durée": b"\xef\xbb\xbfrank"}.items():
        frame.rename(columns={"f0": name}).to_csv("data.csv", index=False)
        assert command(*BASES["train"].split(), "--force").code == 0
        assert Path("out/features.csv").read_bytes().startswith(start) and name in set(
            pd.read_csv("out/features.csv")["feature"]
        )


@pytest.mark.figures
def test_pdfs_have_truetype_fonts_and_missing_letters_are_named(monkeypatch):
    (files,) = render([Chart("one", "", "", lambda ax: ax.set_title("µg"))], 1)
    assert b"/FontFile2" in files["pdf"] and b"/Type3" not in files["pdf"]
    monkeypatch.setattr("lvqkit.report.figure._FALLBACK_FONTS", ())
    assert [note.columns for note in undrawable(["µg/L", "血糖", "age"])] == [("血糖",)]


def test_a_panel_of_pure_noise_selects_nothing(command, frame):
    frame.drop(columns=["f0", "f1"]).to_csv("data.csv", index=False)
    result = json.loads(command(*BASES["select"].split(), "--panel", 2, "--json").out)
    assert result["selected"] == [] and not Path("out/model.lvq").exists()


def test_grlvq_is_cited(command, frame):
    frame.to_csv("data.csv", index=False)
    assert command(*BASES["train"].split(), "--model", "grlvq").code == 0
    assert "Hammer B, Villmann T (2002)" in Path("out/report.html").read_text(encoding="utf-8")
