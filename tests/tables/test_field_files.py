"""Files as instruments, repositories and other countries write them. Each advice is followed."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt
from numpy.testing import assert_array_equal

from lvqkit import InputError, analyze, read_table
from support import said, sentence

NAMES = [f"P{i:02}" for i in range(1, 25)]
LABELS = ["case", "control"] * 12
VALUES = np.random.default_rng(0).normal(10, 1, (24, 3)).round(3)
FEATURES = ["Q1", "Q2", "Q3"]
SHEET = {"samples": "sheet.csv", "target": "dx"}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def write(rows, name="data.txt", separator="\t", encoding="utf-8"):
    Path(name).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), encoding=encoding)
    return name


def matrix(names=NAMES, values=VALUES):
    return [["gene", *names], *([feature, *row] for feature, row in zip(FEATURES, values.T, strict=True))]


def frame(**more):
    return pd.DataFrame(VALUES, columns=FEATURES).assign(dx=LABELS, **more)


def assert_whole(table, labels=LABELS, values=VALUES):
    assert (table.feature_names, table.y.tolist()) == (FEATURES, labels)
    assert_array_equal(table.X, values)


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        read_table(*arguments, **options)
    return caught.value.messages[0]


def following(message, answer=0):
    return {message.answers[answer].name: message.answers[answer].value}


@pytest.fixture(autouse=True)
def _beside_a_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write([["sample", "dx"], *zip(NAMES, LABELS, strict=True)], "sheet.csv", ",")


def test_spectronaut_repeats_a_protein_for_each_precursor_and_flags_decoys():
    rows = [["R.FileName", "PG.ProteinAccessions", "PG.Quantity", "EG.ModifiedSequence", "EG.IsDecoy"]]
    for name, values in zip(NAMES, VALUES, strict=True):
        rows += ([name, FEATURES[j], values[j], f"_PEP{j}{end}_", False] for j in range(3) for end in "AK")
        rows += [[name, "Q1", 0.5, "_PEPX_", True], [name, "CON__P1", 7, "_PEPY_", False]]
    advice = following(refusal(write(rows), **SHEET))
    assert_whole(read_table("data.txt", **SHEET, **advice))
    rows[1][2] = 99
    assert "Rows 2 and 3 both give 'Q1' of the sample 'P01'" in sentence(refusal(write(rows), **SHEET, **advice))


@pytest.mark.parametrize(("form", "formats"), [("sav", ["DATE11", "TIME8"]), ("dta", ["%td", "%tcHH:MM"])])
def test_one_bad_date_refuses_no_file_and_labels_are_shown(form, formats):
    table = frame(x1=[9e15, *np.arange(22000.0, 22023)], x2=np.arange(24.0) * 601 % 7000)
    formats = dict(zip(["x1", "x2"], formats, strict=True))
    getattr(pyreadstat, f"write_{form}")(table, "data", column_labels={"Q1": "Serum ferritin"}, variable_format=formats)
    table = read_table("data", target="dx")
    assert_whole(table)
    assert table.schema.names == {"Q1": "Serum ferritin"}


@pytest.mark.parametrize(("prefix", "key"), [("LFQ intensity ", "Protein IDs"), ("", "Protein")])
def test_perseus_gives_its_groupings_and_its_flags(prefix, key):
    rows = [[*(prefix + name for name in NAMES), "Reverse", "Unique", key]]
    rows += [["#!{Type}E", *"E" * 23, "C", "N", "T"], ["#!{C:Group}case", *LABELS[1:], "", "", ""]]
    rows += ([*values, "", 5, feature] for feature, values in zip(FEATURES, VALUES.T, strict=True))
    rows.append([*range(24), "+", 1, "Q9"])
    assert_whole(read_table(write(rows), target="Group"))
    assert_whole(read_table("data.txt", **SHEET))


def test_any_matrix_loses_what_a_search_has_flagged():
    rows = [[*row, mark] for row, mark in zip(matrix(), ["Potential contaminant", "", "", ""], strict=True)]
    rows[1:1] = [["Q1", *range(24), "+"], ["contam_sp|P1", *range(24), ""]]
    assert_whole(read_table(write(rows), **SHEET))


def test_a_kind_of_sample_is_a_whole_part_of_its_name():
    patients = [f"TCGA-{['ZZ', '01'][i % 2]}-{['01', '27', '11'][i % 3]}{i:02}" for i in range(24)]
    write([["PATIENT_ID", "dx"], *zip(patients, LABELS, strict=True)], "sheet.csv", ",")
    names = [f"{patient}-01" for patient in patients] + [f"{patient}-11" for patient in patients[:3]]
    asked = refusal(write(matrix(names, np.vstack([VALUES, VALUES[:3] + 5]))), **SHEET)
    assert [answer.value for answer in asked.answers] == ["-01", "-11"]
    assert_whole(read_table("data.txt", **SHEET, **following(asked)))


def test_the_missing_codes_of_tcga():
    grades = ["G1", "G2", "[Not Available]", "[Unknown]"] * 6
    nodes = ["[Not Evaluated]", *(i % 11 for i in range(23))]
    write([["sample", "grade", "nodes"], *zip(NAMES, grades, nodes, strict=True)], "sheet.csv", ",")
    table = read_table(write(matrix()), samples="sheet.csv", target="grade", clinical="nodes")
    assert table.y.tolist() == ["G1", "G2"] * 6
    assert_array_equal(table.X[:3, -1], [np.nan, 0, 3])


def write_errors(form, n_errors):
    rows = [
        ["dx", "a", "bmi"],
        *([LABELS[i], VALUES[i, 0], "#NAME?" if i < n_errors else VALUES[i, 1]] for i in range(24)),
    ]
    if form == "csv":
        return write(rows, "data.csv", ",")
    book = openpyxl.Workbook() if form == "xlsx" else xlwt.Workbook()
    sheet = book.active if form == "xlsx" else book.add_sheet("data")
    for i, j in np.ndindex(25, 3):  # away from the first column
        if form == "xlsx":
            sheet.cell(i + 1, j + 2, rows[i][j])
        elif rows[i][j] == "#NAME?":
            sheet.row(i).set_cell_error(j + 1, 0x1D)
        else:
            sheet.write(i, j + 1, rows[i][j])
    book.save(f"data.{form}")
    return f"data.{form}"


@pytest.mark.parametrize("form", ["xlsx", "xls", "csv"])
def test_errors_in_cells_are_named(form):
    (warning,) = said(read_table(write_errors(form, 2), target="dx"), "error_cells")
    assert warning.is_warning and "#NAME? in 2 cells below 'bmi', such as in row 2" in sentence(warning)
    name = write_errors(form, 12)
    (question,) = said(read_table(name, target="dx"), "error_cells")
    assert question.is_question and not said(read_table(name, target="dx", drop="bmi"), "error_cells")
    table = read_table(name, target="dx", **following(question))
    assert not said(table, "error_cells")
    assert_array_equal(table.X[:, 1], [np.nan] * 12 + [*VALUES[12:, 1]])


def luminex(blocks):
    rows = [
        ["Program", "xPONENT"],
        ["Build", 4.2],
        [],
        ["Samples", 26, "Min Events", 50, "Per Bead"],
        [],
        ["Results"],
        [],
    ]
    for block, values in blocks.items():
        rows += [["DataType:", block], ["Location", "Sample", *FEATURES, "Total Events"]]
        wells = [("Background0", [1, 2, 3]), ("Standard1", [7, 8, 9]), *zip(NAMES, values, strict=True)]
        rows += [*([f'"{i}(1,A{i})"', name, *row, 700 + i * 37 % 90] for i, (name, row) in enumerate(wells, 1)), []]
    return write(
        [*rows, ["DataType:", "Units"], ["Analyte:", *FEATURES], ["BeadID:", 1, 2, 3], ["-- CRC --"]], separator=","
    )


def test_luminex_gives_one_block_without_its_bead_counts_and_standards():
    name = luminex({"Median": VALUES, "Net MFI": VALUES * 2, "Count": VALUES * 4})
    assert_whole(read_table(name, **SHEET))
    assert_whole(read_table(name, **SHEET, header=38, last_row=64), values=VALUES * 2)
    assert "It has 'Result'. Name one with block." in sentence(refusal(luminex({"Result": VALUES}), **SHEET))
    assert_whole(read_table(name, **SHEET, block="Result"))


def test_a_model_reads_the_block_of_luminex_that_it_was_trained_on():
    net = VALUES + 9 * (np.arange(24) % 2)[:, None]
    study = analyze(luminex({"Median": VALUES, "Net MFI": net}), **SHEET, block="Net MFI", select=False, model="glvq")
    assert list(study.predict("data.txt")["prediction"]) == LABELS


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [("gb18030", ["肺癌", "对照"]), ("cp1251", ["рак", "контроль"])],
)
def test_the_advised_encoding_holds_for_every_text_file(encoding, labels):
    frame().assign(dx=labels * 12).to_csv("table.csv", index=False, encoding=encoding)
    (guess,) = said(read_table("table.csv", target="dx"), "encoding")
    assert encoding in sentence(guess)
    assert_whole(read_table("table.csv", target="dx", encoding=encoding), labels * 12)
    write([["sample", "dx"], *zip(NAMES, labels * 12, strict=True)], "sheet.csv", ",", encoding)
    assert encoding in sentence(said(read_table(write(matrix()), **SHEET), "encoding")[0])
    for table in ("data.txt", pd.DataFrame(VALUES, NAMES, FEATURES)):
        assert_whole(read_table(table, **SHEET, encoding=encoding), labels * 12)
    write([["gene", *NAMES], [labels[0], *VALUES[:, 0]], ["Q2", *VALUES[:, 1]]], encoding=encoding)
    table = read_table("sheet.csv", target="dx", assay={"a": "data.txt"}, encoding=encoding)
    assert table.feature_names == [f"a:{labels[0]}", "a:Q2"]


def test_japanese_text_is_refused_with_the_encoding_that_reads_it():
    labels = ["肺がん", "対照"] * 12
    frame().assign(dx=labels).to_csv("table.csv", index=False, encoding="shift_jis")
    assert "cp932 for Japanese" in sentence(refusal("table.csv", target="dx"))
    assert_whole(read_table("table.csv", target="dx", encoding="cp932"), labels)


def test_a_file_in_utf8_stays_right_beside_one_that_needs_the_encoding():
    write([["sample", "dx"], *zip(NAMES, ["рак", "контроль"] * 12, strict=True)], "sheet.csv", ",", "cp1251")
    table = read_table(write([*matrix(), ["µg", *VALUES[:, 0] + 1]]), **SHEET, encoding="cp1251")
    assert (table.feature_names[-1], table.y[0]) == ("µg", "рак")


@pytest.mark.parametrize("name", ["Größe", "años", "décès", "IL-6 (µg)"])
def test_one_western_word_is_taken_for_no_other_script(name):
    frame().rename(columns={"Q1": name}).to_csv("data.csv", index=False, encoding="cp1252")
    assert read_table("data.csv", target="dx").feature_names[0] == name


def test_hdf5_and_biom_are_named_with_their_export():
    Path("cells.h5ad").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(range(256)))
    Path("otus.biom").write_text(json.dumps({"id": None, "format": "Biological Observation Matrix 1.0.0"}))
    for name, what, export in [("cells.h5ad", "HDF5", "read_h5ad"), ("otus.biom", "BIOM as JSON", "load_table")]:
        text = sentence(refusal(name))
        assert what in text and export in text and "encoding" not in text
    # These are the frames that the two exports write.
    pd.DataFrame(VALUES.T, FEATURES, NAMES).to_csv("table.csv")
    assert_whole(read_table("table.csv", **SHEET))
    frame().set_axis(NAMES).to_csv("table.csv")
    assert_whole(read_table("table.csv", target="dx"))


def test_a_tilde_is_the_home_folder(command, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write(matrix())
    assert_whole(read_table("~/data.txt", samples="~/sheet.csv", target="dx"))
    assert read_table("~/sheet.csv", assay="a=~/data.txt", target="dx").X.shape == (24, 3)
    assert_whole(read_table(write(matrix(), "~data.txt"), **SHEET))
    done = command("inspect", "~/data.txt", "--samples", "~/sheet.csv", "--target", "dx", "--out", "~/look")
    assert done.code == 0 and (tmp_path / "look" / "plan.toml").exists() and not Path("~").exists()
