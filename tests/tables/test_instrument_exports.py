"""Each export gives its study, and its bookkeeping is no marker."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from tables import twins
from tables.twins import LABELS, NAMES, SHEET, TWINS, VALUES

from lvqkit import InputError, analyze, read_table
from support import clinic

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("command")]
QUICK = {"select": False, "folds": 2, "jobs": 1}


def write(rows, name="data.txt", separator="\t", encoding="utf-8", padding=None):
    rows = [list(row) for row in rows]
    width = max(map(len, rows))
    for row in rows:
        row += [""] * (width - len(row)) * (padding == "padded")
        while padding == "cut" and row[-1] == "":
            row.pop()
    with open(name, "w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return name


def write_workbook(sheets):
    with pd.ExcelWriter("data.xlsx") as book:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=name, header=False, index=False)
    return "data.xlsx"


def assert_is_the_study(table, features=NAMES):
    assert table.feature_names == features and table.y.tolist() == LABELS and not table.questions
    assert_allclose(table.X, VALUES)


def assert_runs_through(command, name, twin):
    flags = [f"--target={twin.target}", *[f"--samples={write(SHEET, 'sheet.tsv')}"] * twin.has_sheet]
    assert command("inspect", name, *flags).code == 0
    done = command("select", name, *flags, "--out=out", "--jobs=1", "--folds=2", "--json")
    assert done.code == 0, done.err
    result = json.loads(done.out)
    assert set(twin.features[:2]) <= set(result["selected"]) <= set(twin.features)
    warned = [text for text in result["warnings"] if "possible batch effect" in text and twin.bookkeeping in text]
    assert bool(warned) == bool(twin.bookkeeping) == ("possible batch effect" in Path("out/report.html").read_text())
    assert twin.bookkeeping in Path("out/plan.toml").read_text()
    assert command("select", "--plan=out", "--out=again", "--jobs=1").code == 0
    assert Path("again/features.csv").read_text() == Path("out/features.csv").read_text()
    assert command("predict", "out", name, "--out=new.csv").code == 0
    return pd.read_csv("new.csv")


@pytest.mark.parametrize("make", TWINS)
def test_a_twin_goes_through_inspect_select_and_predict(make, command):
    twin = make()
    answers = assert_runs_through(command, write(twin.rows), twin)
    if make is twins.redcap:
        answers = answers.drop_duplicates("record_id")
    assert (answers["prediction"] == LABELS).mean() > 0.9


@pytest.mark.parametrize("make", TWINS)
def test_a_twin_that_was_saved_again_gives_the_same_table(make):
    twin = make()
    options = {"target": twin.target, "samples": write(SHEET, "sheet.tsv") if twin.has_sheet else None}
    for separator in "\t,;":
        for encoding, padding in [("utf-8", None), ("utf-8-sig", "padded"), ("utf-16", "cut")]:
            name = write(twin.rows, separator=separator, encoding=encoding, padding=padding)
            assert_is_the_study(read_table(name, **options), twin.features)
    assert_is_the_study(read_table(write_workbook({"Sheet1": twin.rows}), **options), twin.features)


def test_a_workbooks_sheets_are_joined(command):
    name = write_workbook(twins.metabolon_workbook())
    table = read_table(name, target="group")
    assert_is_the_study(table)
    assert table.annotations["CHEM_ID"][0] == "35" and any("the sheet 'Peak Area Data'" in note for note in table.notes)
    answers = assert_runs_through(command, name, twins.Twin([], "group", "BOX_NUMBER"))
    assert (answers["prediction"] == LABELS).mean() > 0.9


def test_a_workbooks_data_may_have_its_samples_in_columns():
    sheets = twins.metabolon_workbook()
    sheets["Peak Area Data"] = list(zip(*sheets["Peak Area Data"], strict=True))
    assert_is_the_study(read_table(write_workbook(sheets), target="group"))


def test_new_rows_are_read_from_the_sheet_that_the_study_read():
    name = write_workbook(twins.metabolon_workbook())
    study = analyze(name, "group", sheet="Batch-norm Data", **QUICK)
    assert study.predict(name)["probability_case"].to_list() == pytest.approx(
        study.predict(pd.DataFrame(VALUES / 4, columns=NAMES))["probability_case"].to_list()
    )


def test_new_rows_are_read_from_the_block_that_the_study_read():
    header = [
        "Protein IDs",
        "Majority protein IDs",
        *(f"{block} {s}" for block in ("LFQ intensity", "iBAQ") for s in twins.SAMPLES),
    ]
    name = write([header, *([one, one, *(100 * column), *column] for one, column in zip(NAMES, VALUES.T, strict=True))])
    study = analyze(name, "group", samples=write(SHEET, "sheet.tsv"), block="iBAQ", **QUICK)
    assert (np.array(study.predict(name)["prediction"]) == LABELS).mean() > 0.9


def test_a_spectronaut_report_names_its_flag_and_predict_remembers_it(command):
    name, long = write(twins.spectronaut()), ("R.FileName", "PG.ProteinAccessions", "PG.Quantity")
    assert f"--long {' '.join(long)}" in command("select", name, "--target=R.Condition", "--out=out").err
    assert_is_the_study(read_table(name, target="R.Condition", long=long))
    analyze(name, "R.Condition", long=long, out="out", **QUICK)
    assert command("predict", "out", name, "--out=new.csv").code == 0 and len(pd.read_csv("new.csv")) == 40


def test_infinities_are_gaps_and_are_counted():
    rows = [["Infinity", *row[1:]] if i < 3 else row for i, row in enumerate(twins.ROWS)]
    table = read_table(write(twins.biocrates(rows).rows), target="group")
    assert np.isnan(table.X).sum() == 3 and any("missing: 3 cells" in note for note in table.notes)


def test_a_control_probe_has_its_role_and_can_be_kept():
    name = write(twins.adat().rows)
    assert read_table(name, target="group").roles["HCE1"] == "control probe"
    assert read_table(name, target="group", keep=["HCE1", "Sex"]).feature_names == ["Sex=M", *NAMES, "HCE1"]


def test_the_rows_of_one_person_are_explained():
    assert any("not merged" in note for note in read_table(write(twins.redcap().rows), target="group").notes)


def test_an_mwtab_file_that_is_cut_short_is_a_question():
    with pytest.raises(InputError, match="closing line"):
        analyze(write(twins.mwtab().rows[:-15]), "group", **QUICK)


@pytest.mark.parametrize(
    "name", ["Class", "Status", "diagnostics_score", "Measurement Time", "platelets", "well-being"]
)
def test_an_ordinary_table_is_no_export(name):
    frame = clinic()[["m0", "m1", "m2", "label"]].rename(columns={"m2": name})
    table = read_table(write([frame.columns, *frame.to_numpy()]), target="label")
    assert table.feature_names == ["m0", "m1", name] and not table.questions


@pytest.mark.parametrize("name", ["run_order", "Plate", "Well Position", "batch", "injection order"])
def test_bookkeeping_in_an_ordinary_table_is_a_question(name):
    frame = clinic()[["m0", "m1", "label"]].assign(**{name: np.arange(90) % 2 * 3 + np.arange(90) % 5})
    with pytest.raises(InputError, match="a run order, a plate"):
        analyze(frame, "label", **QUICK)
    assert "follows the class" in read_table(frame, target="label", drop=name).questions[0]
    assert "possible batch effect" in read_table(frame, target="label", allow_confounder=name).warnings[0]
    assert not read_table(frame, target="label", keep=name).questions


def test_a_target_above_an_unknown_header_is_located():
    rows = [["", "", "Class", *LABELS], ["", "", "Order", *range(40)], ["Peak", "Name", "RT", *twins.SAMPLES]]
    rows += [[i, NAMES[i], 1.5, *twins.COLUMNS[i]] for i in range(8)]
    with pytest.raises(InputError, match="row 1, column 3"):
        read_table(write(rows), target="Class", header=3)


@pytest.mark.parametrize("make", [twins.pyradiomics, twins.redcap, twins.nanostring, twins.biocrates, twins.metabolon])
def test_the_case_of_a_header_does_not_hide_its_layout(make):
    twin = make()
    rows = [[str(cell).upper() for cell in row] for row in twin.rows]
    table = read_table(write(rows), target=twin.target, samples=write(SHEET, "sheet.tsv") if twin.has_sheet else None)
    assert_allclose(table.X, VALUES)


def test_a_biocrates_export_with_its_columns_reordered_is_refused():
    with pytest.raises(InputError, match="order of columns"):
        read_table(write(row[::-1] for row in twins.biocrates().rows), target="group")
