"""With no option but the target, each hazard is mended or asked about, and each question has an answer that works."""

import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from sklearn.impute import KNNImputer

from lvqkit import GMLVQ, InputError, analyze, read_table, save
from lvqkit.plan.options import Plan
from lvqkit.study.resolving import resolve
from support import blobs, framed, sentence, xor

pytestmark = [pytest.mark.usefixtures("command"), pytest.mark.filterwarnings("ignore::UserWarning")]
SUBJECTS = np.arange(90) // 3
VISITS = np.arange(90) % 3


def resolved(data, **options):
    return resolve(Plan(data=data, target="label", **options), named=options)


def question(data, **options):
    (only,) = resolved(data, **options).questions
    return sentence(only)


def settled(data, **options):
    found = resolved(data, **options)
    assert not found.questions
    return found


@pytest.fixture
def repeats():
    """Pure noise, with three rows for each of 30 subjects."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 40))[SUBJECTS] + 0.3 * rng.normal(size=(90, 40))
    return framed(X).assign(label=np.where(SUBJECTS % 2, "cancer", "control"))


@pytest.fixture
def plain():
    X, y = blobs(90, shift=1)
    return framed((X + 10).round(2)).assign(label=np.where(y, "cancer", "control"))


def test_a_patients_rows_share_a_fold(repeats):
    result = analyze(repeats.assign(patient_id=[f"P{i}" for i in SUBJECTS]), "label", jobs=1, out="out").to_dict()
    assert (
        result["selected"] == []
        and result["score"]["auc_interval"][0] < 0.5
        and not Path("out/model.lvq").exists()
        and "'patient_id' has 30" in result["guesses"]["groups"]
    )
    assert pd.read_csv("out/held_out.csv").groupby("patient_id")["fold"].nunique().max() == 1


@pytest.mark.parametrize(
    ("name", "cells", "options"),
    [
        ("mouse", SUBJECTS // 3 + 1, {}),
        ("Subject No.", SUBJECTS + 100, {}),
        ("ID", [f"{'pP'[visit % 2]}{i}" for i, visit in zip(SUBJECTS, VISITS, strict=True)], {}),
        ("patient", SUBJECTS, {"drop": "patient"}),
    ],
)
def test_a_clear_subject_column_makes_groups(name, cells, options, repeats):
    found = settled(repeats.assign(**{name: cells}), **options)
    assert found.plan.groups == name and name not in found.table.feature_names
    assert len(set(found.table.groups)) == (10 if name == "mouse" else 30)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("PT", 11 + SUBJECTS % 5),
        ("sample", np.resize(["serum", "plasma", "urine", "csf", "stool"], 90)),
        ("site_id", np.arange(90) % 7),
        ("well", [f"{'ABCDEFGH'[i % 8]}{i // 8 + 1}" for i in range(90)]),
        ("sample_id", [f"{('control', 'case')[i % 2]}_{i // 2}" for i in range(90)]),
    ],
)
def test_other_repeating_columns_make_none(name, cells, plain):
    assert settled(plain.assign(**{name: cells})).plan.groups is None


@pytest.mark.parametrize("pattern", ["P{0:02}_rep{1}", "P{0:02}{2}", "{0}-{1}", "rep{1}_M{0}", "S{0} visit {1}"])
def test_stems_are_a_question_that_one_flag_answers(pattern, repeats):
    table = repeats.assign(sample=[pattern.format(i, v + 1, "abc"[v]) for i, v in zip(SUBJECTS, VISITS, strict=True)])
    assert "groups='sample'" in question(table) and "independent_rows=True" in question(table)
    assert len(set(settled(table, groups="sample").table.groups)) == 30
    assert settled(table, independent_rows=True).table.groups is None


def test_near_copies_are_a_question(repeats, command):
    repeats.sample(frac=1, random_state=0).to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target=label", "--out=out")
    assert done.code == 1 and "--groups" in done.err and "--independent-rows" in done.err and not Path("out").exists()
    settled("data.csv", independent_rows=True)


def test_a_bent_border_is_no_repeat():
    X, y = xor(200, 2)
    settled(framed(X).assign(label=y))


def test_groups_that_split_a_patient_are_a_question(repeats):
    table = repeats.assign(patient_id=SUBJECTS // 2, visit_id=SUBJECTS)
    assert "groups='patient_id'" in question(table, groups="visit_id")
    settled(table, groups="visit_id", drop="patient_id")


def test_copies_count_once_and_natural_ties_stay(plain):
    twice = pd.concat([plain, plain], ignore_index=True)
    assert np.array_equal(settled(twice).table.X, settled(plain).table.X)
    assert len(settled(twice, independent_rows=True).table.X) == 180
    rng = np.random.default_rng(0)
    for n_columns in (3, 10, 20):
        symptoms = framed(1.0 * (rng.normal(size=(400, n_columns)) + rng.normal(size=(400, 1)) > 1))
        assert len(settled(symptoms.assign(label=np.arange(400) % 2)).table.X) == 400


@pytest.mark.parametrize(
    "leak",
    [
        lambda ill, rng: np.where(ill, "yes", "no"),
        lambda ill, rng: 1 * ill,
        lambda ill, rng: ill * rng.integers(1, 5, 90),
        lambda ill, rng: np.where(ill, rng.random(90), np.nan),
        lambda ill, rng: 1000 * (1 + ill) + np.arange(90) // 2,
        lambda ill, rng: np.where(ill ^ (rng.random(90) < 0.1), "cancer", "control"),
        lambda ill, rng: 45_000 + 60 * ill + rng.integers(80, size=90),
    ],
    ids=["treatment", "indicator", "stage", "gaps", "counter", "earlier call", "day"],
)
def test_a_column_that_follows_from_the_class_is_a_question(leak, plain):
    table = plain.assign(other=leak((plain["label"] == "cancer").to_numpy(), np.random.default_rng(0)))
    assert "drop='other'" in question(table) and "keep='other'" in question(table)
    assert "other" not in settled(table, drop="other").table.schema.ranges
    assert settled(table, keep="other").table.roles["other"] in ("number", "category")


def test_a_counter_with_gaps_and_an_earlier_score_are_questions(plain):
    rng, table = np.random.default_rng(0), plain.sort_values("label")
    assert "counter" in question(table.assign(vial=np.cumsum(rng.integers(1, 9, 90))))
    score = 0.3 * (table["label"] == "cancer") + 0.5 * rng.random(90)
    assert "earlier call or score" in question(table.assign(predicted_risk=score))
    settled(table.assign(**{"FEV1 % predicted": 100 * score}))


def test_a_measurement_that_separates_perfectly_stays(plain):
    ill = plain["label"] == "cancer"
    table = plain.assign(marker=plain["f2"] + 20 * ill, count=(10 * plain["f3"]).round() + 200 * ill)
    assert {"marker", "count"} <= set(settled(table).table.feature_names)


def test_spellings_of_a_label_are_one_class(plain):
    table = plain.assign(label=plain["label"].where(plain.index % 3 > 0, plain["label"].str.title() + " "))
    assert np.array_equal(settled(table).table.y, plain["label"])
    assert len(set(read_table(plain.assign(label=np.resize(["AA", "Aa", "aa"], 90)), target="label").y)) == 3


def test_a_coded_label_is_a_question(plain):
    table = plain.assign(label=np.where(plain.index % 9, plain.index % 2, -99))
    assert "missing='label=-99'" in question(table)
    assert set(settled(table, missing="label=-99").table.y) == set(settled(table, missing=-99).table.y) == {0, 1}
    assert len(set(settled(table, not_missing=-99).table.y)) == 3


@pytest.mark.parametrize(("code", "spread"), [(-999, 0.1), (888, 0.1), (-999, 3), (999, 3), (-1, 0.1), (9999.9, 1)])
def test_a_code_for_a_missing_value_is_a_question(code, spread, plain):
    table = plain.assign(f1=np.where(plain.index % 3, 20 * np.exp(spread * (plain["f1"] - 10)), code))
    assert f"missing={code}" in question(table)
    assert np.isnan(settled(table, missing=code).table.X).sum() == 30
    assert not np.isnan(settled(table, not_missing=code).table.X).any()


def test_a_code_that_is_a_value_elsewhere_is_answered_for_its_column(plain):
    table = plain.assign(smoker=np.resize([0, 1, 1, 0, 99], 90), glucose=80 + np.arange(90) * 7 % 40)
    assert "missing='smoker=99'" in question(table)
    assert np.isnan(settled(table, missing="smoker=99").table.X).sum(axis=0).tolist() == [0, 0, 0, 0, 0, 18, 0]


def test_counts_are_no_codes():
    rng = np.random.default_rng(0)
    counts = rng.negative_binomial(0.3, 0.3 / (0.3 + np.exp(rng.normal(1, 2, 3000))), (40, 3000))
    settled(framed(counts).assign(label=np.arange(40) % 2))


def test_a_value_that_spss_labels_as_not_measured_is_a_question(plain):
    table = pl.DataFrame({"x": np.where(plain.index % 3, 90 * plain["f0"], 888), "label": plain["label"].tolist()})
    pyreadstat.write_sav(table, "data.sav", variable_value_labels={"x": {888: "not measured"}})
    assert "missing='x=888'" in question("data.sav")
    assert np.isnan(settled("data.sav", missing="x=888").table.X).sum() == 30


@pytest.mark.parametrize("where", ["id", "label"])
def test_summaries_under_each_class_are_left_out(where, plain):
    parts = []
    for label, rows in plain.groupby("label"):
        summary = rows.drop(columns="label").agg(["mean", "std"]).assign(label=label, id="")
        parts += [rows.assign(id=[f"S{i}" for i in rows.index]), summary.assign(**{where: ["Mean", "SD"]})]
    pd.concat(parts)[["id", *plain.columns]].to_csv("data.csv", index=False)
    assert len(settled("data.csv").table.X) == 90
    graded = plain.assign(label=np.resize(["poor", "average", "good"], 90))
    assert len(settled(graded).table.X) == 90


def workbook(table):
    book = openpyxl.Workbook()
    for row in (list(table.columns), *table.itertuples(index=False)):
        book.active.append(list(row))
    return book


def test_hidden_rows_and_columns_are_a_question(plain):
    book = workbook(plain)
    book.active.row_dimensions.group(2, 31, hidden=True)
    book.active.column_dimensions["B"].hidden = book.active.column_dimensions["Z"].hidden = True
    book.save("data.xlsx")
    assert "30 rows and 1 column" in question("data.xlsx")
    assert np.array_equal(settled("data.xlsx", hidden="drop").table.X, plain.iloc[30:, [0, 2, 3, 4]])
    assert settled("data.xlsx", hidden="keep").table.X.shape == (90, 5)


def test_two_sheets_that_have_the_target_are_a_question(plain):
    with pd.ExcelWriter("data.xlsx") as book:
        plain[:60].to_excel(book, sheet_name="final", index=False)
        pd.DataFrame({"variable": plain.columns, "meaning": list("abcdef")}).to_excel(book, sheet_name="codes")
    settled("data.xlsx")
    with pd.ExcelWriter("data.xlsx", mode="a") as book:
        plain.to_excel(book, sheet_name="old do not use", index=False)
    assert "'final', 'old do not use'" in question("data.xlsx")
    assert len(settled("data.xlsx", sheet="final").table.X) == 60


def test_merged_cells_are_filled(repeats):
    book = workbook(repeats.assign(patient_id=[f"P{i}" for i in SUBJECTS])[["patient_id", "label", "f0", "f1"]])
    for first in range(2, 92, 3):
        book.active.merge_cells(f"A{first}:A{first + 2}")
        book.active.merge_cells(f"B{first}:B{first + 2}")
    book.save("data.xlsx")
    assert settled("data.xlsx").table.groups.tolist() == [f"P{i}" for i in SUBJECTS]


def test_formulas_without_results_are_refused(plain):
    workbook(plain.assign(ratio=[f"=A{i + 2}/B{i + 2}" for i in plain.index])).save("data.xlsx")
    assert "recalculate" in question("data.xlsx")
    settled("data.xlsx", drop="ratio")


def test_row_weights_are_refused(plain):
    rows = (f"{row.f0},{row.label},{{{9 if i % 2 else 1}}}" for i, row in plain.iterrows())
    Path("data.arff").write_text(
        "@relation r\n@attribute x numeric\n@attribute label {cancer,control}\n@data\n" + "\n".join(rows)
    )
    assert "weight" in question("data.arff")


def test_rows_below_excluded_are_a_question(plain):
    lines = plain.to_csv(index=False).splitlines()
    Path("data.csv").write_text("\n".join([*lines[:81], "Excluded,,,,,", *lines[81:]]))
    assert "last_row=81" in question("data.csv")
    assert len(settled("data.csv", last_row=81).table.X) == 80


def test_depth_that_follows_the_class_is_a_question(command):
    y = np.arange(60) % 2
    counts = np.random.default_rng(0).poisson(np.outer(1 + y, np.linspace(50, 500, 60)))
    framed(counts).assign(label=y).to_csv("data.csv", index=False)
    assert "normalize='pqn'" in question("data.csv")
    assert (
        not settled("data.csv", normalize="pqn").table.warnings and settled("data.csv", normalize="none").table.warnings
    )
    command("inspect", "data.csv", "--target=label", "--out=look")
    assert "depth or dilution" in command("train", "--plan=look").err


def test_a_coded_covariate_is_a_question(plain):
    table = plain.assign(site=np.arange(90) // 2 % 4 + 1)
    assert "categorical='site'" in question(table, adjust="site")
    assert settled(table, adjust="site", categorical="site").table.covariates.X.shape[1] == 4
    assert settled(table, adjust="site", keep="site").table.covariates.X.shape[1] == 1


def test_all_questions_come_at_once(repeats):
    table = repeats.assign(chemo=repeats["label"] == "cancer", f1=np.where(VISITS, repeats["f1"], -999))
    with pytest.raises(InputError) as refusal:
        analyze(table, "label", out="out")
    assert len(re.findall(r"^\d\. ", str(refusal.value), re.MULTILINE)) == 3 and not Path("out").exists()


@pytest.mark.parametrize("name", ["table.xpt", "table.xlsm", "paper.docx", "script.py", "model.lvq", "notes"])
def test_save_replaces_only_a_model(name):
    model = GMLVQ().fit(*blobs())
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("my model.json", "{}")
    before = Path(name).read_bytes()
    with pytest.raises(InputError, match="will not be replaced"):
        save(model, name)
    assert Path(name).read_bytes() == before
    Path(name).unlink()
    for _ in range(2):
        save(model, name)


def test_a_model_that_fills_from_neighbours_holds_no_row(plain):
    table = plain.assign(f0=plain["f0"].where(plain.index % 5 > 0), f4=(plain["f0"] + 0.1 * plain["f4"]).round(3))
    model = analyze(table, "label", impute="knn", scale="linear", select=False, folds=2, jobs=1).model.model_
    (step,) = model.coordinates.steps
    stored, rows = step.donors * step.scale + step.mean, table.iloc[:, :5].to_numpy()
    assert len(stored) == 18 and np.abs(stored[:, None, 1:] - rows[:, 1:]).max(axis=2).min() > 0.05
    errors = [
        np.std(imputed[::5, 0] - plain["f0"][::5]) for imputed in (step.apply(rows), KNNImputer().fit_transform(rows))
    ]
    assert errors[0] < min(1.4 * errors[1], 0.85 * np.std(plain["f0"][::5]))
