import gzip

import numpy as np
import openpyxl
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from lvqkit import InputError, read_table

HEADER = "dose,weight,label"
ROWS = ["1.5,70,a", "2.5,82,b", "0.5,64,a", "3.5,91,b"]
X = [[1.5, 70], [2.5, 82], [0.5, 64], [3.5, 91]]


@pytest.fixture
def read(tmp_path):
    def run(*lines, target="label", **options):
        content = lines[0] if isinstance(lines[0], bytes) else ("\n".join(lines) + "\n").encode()
        (tmp_path / "table").write_bytes(content)
        return read_table(tmp_path / "table", target=target, **options)

    return run


def with_column(name, cells, separator=","):
    rows = (f"{cell}{separator}{(7 * i) % 11}{separator}{'ab'[i % 2]}" for i, cell in enumerate(cells))
    return [separator.join([name, "other", "label"]), *rows]


@pytest.mark.parametrize(
    "lines",
    [
        ["Trial 7, exported on Monday", "", HEADER, *ROWS],
        ["Site,3", "Operator,unknown", HEADER, *ROWS],
        ["# a comment", HEADER, *ROWS[:2], "# another, with a comma", *ROWS[2:], "# the end"],
        ["# " + HEADER, *ROWS],
        ["Measured,,Outcome", HEADER, "mg,kg,", *ROWS],
        [HEADER, *ROWS, ",,", "Total,307,", "Values are from one visit"],
        [f",{line},," for line in ["", HEADER, "", *ROWS]],
        ["sep=|", *(line.replace(",", "|") for line in [HEADER, *ROWS])],
        [line.replace(",", "   ") for line in [HEADER, *ROWS]],
        ["dose , weight , label", *(" " + row.replace(",", " ,\xa0") for row in ROWS)],
        ["dose;weight;label", *(row.replace(",", ";").replace(".", ",") for row in ROWS)],
        [HEADER, *(f"r{i},{row}" for i, row in enumerate(ROWS))],
        [HEADER, *(row + "," for row in ROWS)],
        [HEADER, *ROWS, "9.5,99,", "8.5,98,NA"],
        [
            "@relation t",
            "@attribute dose real",
            "@attribute 'weight' integer",
            "@attribute label {a,b}",
            "@data",
            *ROWS,
        ],
        # With gzip's time stamp in the test's name, parallel workers could collect different tests.
        [gzip.compress("\r".join([HEADER, *ROWS]).encode("utf-16"), mtime=0)],
    ],
    ids=lambda lines: repr(lines[0][:24]),
)
def test_layouts(read, lines):
    table = read(*lines)
    assert (table.feature_names, table.X.tolist(), table.y.tolist()) == (["dose", "weight"], X, list("abab"))


def test_no_header_and_names_that_are_numbers(read):
    assert read(*ROWS, target=-1).X.tolist() == X
    assert read("400,402,label", *ROWS).feature_names == ["400", "402"]
    assert read("0,1,2", "1.5,70,0", "2.5,82,1", target="2").y.tolist() == [0, 1]
    assert read("7,5,9", *ROWS, target=-1, header=1).feature_names == ["7", "5"]


def test_a_header_that_lacks_the_last_name(read):
    table = read("dose,weight", *ROWS, target=-1)
    assert (table.feature_names, table.X.tolist()) == (["dose", "weight"], X)


def test_features_in_rows(read):
    lines = ["s1,s2,s3,s4", "label,a,b,a,b", "dose,1.5,2.5,0.5,3.5", "weight,70,82,64,91"]
    table = read(*lines, transpose=True)
    assert (table.feature_names, table.X.tolist(), table.y.tolist()) == (["dose", "weight"], X, list("abab"))
    with pytest.raises(InputError, match="transpose=True"):
        read("name," + lines[0], *lines[1:], target="dose", header=1)


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,5", "1,234", "2"], {}, [1.5, 1.234, 2]),
        (["1,234", "2,000.5", "7"], {}, [1234, 2000.5, 7]),
        (["1.234", "2.000,5", "7"], {}, [1234, 2000.5, 7]),
        (["1,234", "5", "7"], {"decimal": "."}, [1234, 5, 7]),
        (["1,234", "5", "7"], {"decimal": ","}, [1.234, 5, 7]),
        (["1 234", "−2", "３"], {}, [1234, -2, 3]),
        (["12%", "7.5 %", "n/a"], {}, [12, 7.5, np.nan]),
        (["1e-3", "#DIV/0!", "None", "-999"], {"missing": [-999]}, [0.001, np.nan, np.nan, np.nan]),
        (["1.5", "<0.05", "2"], {"missing": "<0.05"}, [1.5, np.nan, 2]),
    ],
)
def test_numbers(read, cells, options, values):
    assert_array_equal(read(*with_column("x", cells, ";"), **options).X[:, 0], values)


@pytest.mark.parametrize(
    ("cells", "remedy"),
    [
        (["5", "1,234", "7"], "decimal=','"),
        (["1,5", "1.234", "7"], "decimal=','"),
        (["1.5", "2,5", "7"], "decimal=','"),
        (["1.5", "<0.05", "7"], "detection_limits='half'"),
        (["3", "<5", "<5", "<5", "<5", "<5"], "detection_limits='half'"),
        (["1", "1O", "7"], "categorical='x'"),
        (["1", "10²", "7"], "not a number"),
        (["1", "inf", "7"], "infinite"),
    ],
)
def test_doubtful_cells_are_named(read, cells, remedy):
    with pytest.raises(InputError, match=f"Row 3, column 'x': .*{remedy}"):
        read(*with_column("x", cells, ";"))


@pytest.mark.parametrize("place", [3, 400])
@pytest.mark.parametrize("row", ["1.5,a", "1,5,70,a", '1.5,"70,a'])
def test_a_broken_row_is_named_wherever_it_is(read, place, row):
    rows = ROWS * 150
    with pytest.raises(InputError, match=f"Row {place + 2} "):
        read(HEADER, *rows[:place], row, *rows[place:])


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("PatientID", [(i * 7919) % 10007 for i in range(30)], "identifier"),
        ("code", [f"P{i}" for i in range(30)], "identifier"),
        ("", range(30), "row counter"),
        ("seen", [f"{i % 28 + 1} Jan 2024" for i in range(30)], "date"),
        ("visit date", [45000 + 3 * i % 17 for i in range(30)], "date"),
        ("history", [f"came in on day {i}" for i in range(30)], "free text"),
        ("unit", ["ward"] * 30, "constant text"),
        ("spare", [""] * 30, "empty"),
        ("Number of births", [i % 13 for i in range(30)], "number"),
        ("body mass index", [18 + i * 7 % 19 for i in range(30)], "number"),
        ("ID1", [i * 37 % 101 for i in range(30)], "number"),
        ("case", [i // 20 for i in range(30)], "number"),
    ],
)
def test_what_is_left_out_is_said_and_can_be_kept(read, name, cells, role):
    table, name = read(*with_column(name, cells)), name or "column_0"
    assert table.roles[name] == role and (name in table.feature_names) == (role == "number")
    if role != "number":
        assert any(name in note and "keep" in note for note in table.notes)
        assert read(*with_column(name, cells), keep=name).feature_names[0].startswith(name)


def test_categories(read):
    table = read(*with_column("pain", ["none", "mild", "NA", "bad"] * 2))
    assert table.feature_names == ["pain=bad", "pain=mild", "pain=none", "other"]
    assert_array_equal(table.X[:3, :3], [[0, 0, 1], [0, 1, 0], [np.nan] * 3])
    assert read(*with_column("test", "+--+")).X[:, 0].tolist() == [0, 1, 1, 0]
    assert read(*with_column("site", "1212"), categorical="site", drop="other").feature_names == ["site=2"]


def test_repeated_names_stay_apart(read):
    assert read("x,x,label", *ROWS).feature_names == ["x", "x (2)"]
    with pytest.raises(InputError, match="Several columns"):
        read("label,x,label", *ROWS)


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (with_column("ward", ["east", "west"] * 15), "'ward' gives the label away"),
        (with_column("score", [i / 100 + i % 2 for i in range(30)]), "'score' alone can tell the classes"),
        (
            with_column("size", [i / 7 if i % 2 else "" for i in range(30)]),
            "'size' is missing much more often in one class",
        ),
        (with_column("age", [-999, *(40 + i % 9 for i in range(29))]), "missing=-999"),
    ],
)
def test_warnings(read, lines, warning):
    assert any(warning in text for text in read(*lines).warnings)


def test_wide_noise_gives_no_warning(read):
    X = np.random.default_rng(0).integers(3, size=(12, 3000))
    rows = (",".join([*map(str, row), "ab"[i % 2]]) for i, row in enumerate(X))
    table = read(",".join([*(f"g{j}" for j in range(3000)), "label"]), *rows)
    assert not table.warnings and table.X.shape == X.shape


def test_a_mistyped_target_gets_the_nearest_names(read):
    with pytest.raises(InputError, match="nearest names are 'label'"):
        read(HEADER, *ROWS, target="lable")


def test_workbook_keeps_tiny_numbers_and_finds_the_sheet(tmp_path):
    book = openpyxl.Workbook()
    for _ in range(30):
        book.active.append(["About this", "study", "of", "doses"])
    sheet = book.create_sheet("data")
    for row in [["dose", "ill", "label"], [1.25e-12, True, "a"], ["#N/A", False, "b"], [0.1234567890123, True, "b"]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert_array_equal(
        read_table(tmp_path / "book.xlsx", target="label").X, [[1.25e-12, 1], [np.nan, 0], [0.1234567890123, 1]]
    )
    sheet["XFD1000000"] = 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="LVQKIT_MAX_SHEET_CELLS"):
        read_table(tmp_path / "book.xlsx", target="label")


def test_parquet(tmp_path):
    values = np.random.default_rng(0).normal(size=4)
    pl.DataFrame({"x": values, "tags": [[1]] * 4, "label": [True, False] * 2}).write_parquet(tmp_path / "t")
    table = read_table(tmp_path / "t", target="label")
    assert table.X[:, 0].tolist() == values.tolist() and "'tags'" in table.notes[0]


@pytest.mark.parametrize("name", ["BYTES", "CELLS", "COLUMNS"])
def test_limits_say_how_to_raise_them(read, monkeypatch, name):
    monkeypatch.setenv(f"LVQKIT_MAX_{name}", {"BYTES": "1000", "CELLS": "1000", "COLUMNS": "2"}[name])
    with pytest.raises(InputError, match=f"LVQKIT_MAX_{name}"):
        read(gzip.compress("\n".join([HEADER, *ROWS * 300]).encode()))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\n \n",
        HEADER.encode(),
        b"PK\x03\x04cut",
        b"PAR1\0cut",
        gzip.compress(b"a,b" * 99, mtime=0)[:-9],
        bytes(range(256)),
    ],
)
def test_what_is_no_table_is_refused(read, content):
    with pytest.raises(InputError, match=r"\. [A-Z]"):
        read(content)
