"""Each format as its own manual and its usual writers have it."""

import datetime
import gzip
import io
import random
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import InputError, read_table
from support import doubts, said

N = 24
X = np.random.default_rng(0).normal(10, 1, N).round(2)
LABELS = np.resize(["ill", "well"], N)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


@pytest.fixture
def read(path):
    def run(content=None, **options):
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **{"target": "label"} | options)

    return run


def codes(table):
    return [note.code for note in doubts(table)]


def test_spss_labels_and_declared_missing_codes(path, read):
    columns = {
        "x": np.r_[-99, 950, X[2:]],
        "smoker": np.resize([1.0, 2, 9], N),
        "pain": np.minimum(np.arange(N) * 7 % 13.0, 10),
        "month": 1.39e10 + 86400 * X.round(),
        "label": np.r_[np.resize([1.0, 2], N - 1), 8],
    }
    labels = {"smoker": {1: "NA", 2: "daily", 9: "refused"}, "pain": {0: "none", 10: "worst"}}
    pyreadstat.write_sav(
        pl.DataFrame(columns),
        path,
        compress=True,
        variable_value_labels=labels | {"label": {1: "ill", 2: "well", 8: "lost"}},
        missing_ranges={"x": [-99, {"lo": 900, "hi": 999}], "smoker": [9], "label": [8]},
        variable_format={"month": "MOYR8"},
    )
    table = read()
    assert (table.feature_names, table.roles["month"]) == (["x", "smoker=daily", "pain"], "date")
    expected = np.c_[np.r_[np.nan, np.nan, X[2:]], np.resize([0, 1, np.nan], N), columns["pain"]]
    assert_array_equal(table.X, expected[:-1])
    assert_array_equal(table.y, LABELS[:-1])
    assert not codes(table) and any("In 'pain', 10 is 'worst'" in note for note in table.notes)


@pytest.mark.parametrize("version", [114, 118])
def test_stata_as_pandas_writes_it(path, read, version):
    days = pd.date_range("2020-01-01", periods=N, freq="MS")
    frame = pd.DataFrame({"x": np.r_[np.nan, X[1:]], "seen": days, "site": np.resize([1, 2, 9], N)})
    frame.assign(label=pd.Categorical(LABELS)).to_stata(
        path,
        write_index=False,
        version=version,
        convert_dates={"seen": "tm"},
        value_labels={"site": {1: "ward", 2: "ward", 9: "unknown"}},
    )
    table = read(missing=9)
    assert (table.feature_names, table.roles["seen"]) == (["x", "site=ward (2)"], "date")
    assert_array_equal(table.X, np.c_[frame["x"], np.resize([0, 1, np.nan], N)])
    assert_array_equal(table.y, LABELS)


@pytest.mark.parametrize("write", [pyreadstat.write_xport, pyreadstat.write_por])
def test_transport_files(path, read, write):
    write(pl.DataFrame({"X": [None, *X[1:].tolist()], "LABEL": LABELS}), path)
    table = read()
    assert_allclose(table.X[:, 0], np.r_[np.nan, X[1:]], rtol=1e-12)
    assert_array_equal(table.y, LABELS)


def test_spss_that_is_too_large_or_damaged(path, read, monkeypatch):
    pyreadstat.write_sav(
        pl.DataFrame({"x": X, "label": ["a" * 200] * N}), path, compress=True, variable_value_labels={"x": {1: "one"}}
    )
    whole = path.read_bytes()
    at = whole.index(b"X       ") - 17
    with pytest.raises(
        ValueError, match="SPSS file cannot be read"
    ):  # labels of numbers on a column of text crash ReadStat
        read(whole[:at] + b"\x7f" + whole[at + 1 :])
    monkeypatch.setenv("LVQKIT_MAX_BYTES", str(len(whole) + 100))
    with pytest.raises(InputError, match="LVQKIT_MAX_BYTES"):
        read(whole)


ARFF = """% a study
@RELATION t
@attribute 'dose, %' numeric % mg
@attribute region {NA, 'it\\'s 5%, or so',
    -}
@attribute seen date yyyyMMdd
@attribute label {a,b}
@data
"""


@pytest.mark.parametrize(
    "rows",
    [
        ["1.5,NA,20240101,a % twice, it's so", "?,'it\\'s 5%, or so',20240102,b%c", "0,-,20240103,a"],
        ["1.5,NA,20240101\ta", '?\t\t"it\'s 5%, or so", 20240102,\tb,', "% none", "0 - 20240103 a"],
        ["1.5,NA,20240101,a,{2}", "?,'it\\'s 5%, or so',20240102,b, { 0.5 } % c", "0,-,20240103,a {1}"],
        ["{0 1.5, 2 20240101}", "{0 ?, 1 'it\\'s 5%, or so', 2 20240102, 3 b}", "{1 -,2 20240103}, {1.0}"],
    ],
    ids=["comments", "separators", "weights", "sparse"],
)
def test_arff(read, rows):
    table = read(ARFF + "\n".join(rows * 2))
    assert table.feature_names == ["dose, %", "region=-", "region=NA", "region=it's 5%, or so"]
    assert_array_equal(table.X, [[1.5, 0, 1, 0], [np.nan, 0, 0, 1], [0, 1, 0, 0]] * 2)
    assert table.y.tolist() == list("aba") * 2
    assert [note.values["rows"] for note in said(table, "row_weights")] == ["4 rows"] * ("{2}" in rows[0])


def test_arff_slips(read):
    assert "'c' in row 10" in read(ARFF + "1,NA,1,a\n2,-,1,c").warnings[0]
    with pytest.raises(InputError, match="Row 10 has 3 cells for 4"):
        read(ARFF + "1,NA,1,a\n2,-,b")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_arff_is_counted_before_it_is_parsed(read, monkeypatch, pack):
    monkeypatch.setenv("LVQKIT_MAX_CELLS", "1000")
    with pytest.raises(InputError, match="LVQKIT_MAX_CELLS"):
        read(pack((ARFF + "a broken row\n" + "1,NA,1,a\n" * 300).encode()))


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("remark", ["a, b, c, d\ne, f, g, h, i", "Rerun\n1, 2, 3, 4, 5, 6", "a,b,c,d\r\n\r\nand\nso,"])
def test_remarks_of_several_lines(path, read, separator, place, remark):
    frame = pd.DataFrame({"x": np.tile(X, 3), "z": np.arange(3 * N) / 7, "label": np.tile(LABELS, 3)})
    frame.insert(place, "notes", remark.replace(",", separator))
    frame.to_csv(path, index=False, sep=separator)
    assert_array_equal(read().X, frame[["x", "z"]])


@pytest.mark.parametrize("last", [4, 9, None])
def test_stray_quotes_that_would_swallow_rows(read, last):
    rows = [f"{x},{label}," + '"' * (i in (3, last)) for i, (x, label) in enumerate(zip(X, LABELS, strict=True))]
    with pytest.raises(InputError, match="Row 5 opens a quote"):
        read("\n".join(["x,label,notes", *rows]))


def test_a_stray_quote_in_a_row_of_gaps(read):
    with pytest.raises(InputError, match="Row 3 opens a quote"):
        read('a,b,c,label,notes\n1,2,3,x,\n1,,,y,"\n4,5,6,x,\n')


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-be", "utf-32"])
def test_an_accent_far_down(read, encoding):
    text = "MZ,label\n" + "1.500000000000000000000000000000,a\n" * 3200 + "2.5,é\n"
    assert read(text.encode(encoding)).y[-1] == "é"


def test_parquet_types_that_polars_lacks_are_refused_by_name(path, read):
    pa, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    days = [datetime.datetime(2024, 1, 1 + i) for i in range(N)]
    parquet.write_table(
        pa.table({"x": X, "taken": pa.array(days, pa.timestamp("ms", "+02:00")), "label": LABELS}), path
    )
    assert read().roles["taken"] == "date"
    for cause, column in {
        "fixed offset.*UTC": pa.array(days, pa.timestamp("ms", "-03:30")),
        "256-bit decimal.*float64": pa.array([Decimal(str(x)) for x in X], pa.decimal256(60, 20)),
    }.items():
        parquet.write_table(pa.table({"x": X, "odd": column, "label": LABELS}), path)
        with pytest.raises(InputError, match=cause):
            read()


def test_a_missing_code_in_float32(path, read):
    pl.DataFrame({"x": np.float32([-999.9, *X[1:]]), "label": LABELS}).write_parquet(path)
    assert "missing=-999.9." in read().warnings[0]


@pytest.mark.parametrize("cells", [["x" * 5000] * N, [f"{i}" + "x" * 5000 for i in range(N)]], ids=["shared", "packed"])
def test_parquet_that_unpacks_beyond_the_limit(path, read, monkeypatch, cells):
    pl.DataFrame({"x": X, "long": cells, "label": LABELS}).write_parquet(path, statistics=False)
    assert path.stat().st_size < 50_000 and read().X.shape[0] == N
    monkeypatch.setenv("LVQKIT_MAX_BYTES", "50000")
    with pytest.raises(InputError, match="LVQKIT_MAX_BYTES"):
        read()


def test_the_lists_of_a_parquet_file_are_never_unpacked(path, read, monkeypatch):
    pl.DataFrame({"x": X, "long": [[True] * 5000] * N, "label": LABELS}).write_parquet(path)
    unpacked, real = [], pl.read_parquet
    monkeypatch.setattr(
        pl, "read_parquet", lambda *args, columns: unpacked.extend(columns) or real(*args, columns=columns)
    )
    assert read().roles["long"] == "unreadable" and unpacked == ["x", "label"]


def workbook(rows, changes=()):
    """The table begins in B2. `changes` are pairs of old and new bytes, in any part of the archive."""
    book, saved, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in [[], *rows]:
        book.active.append([None, *row])
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"<v />", b"<v/>").replace(b"<v></v>", b"<v/>")
            for before, after in changes:
                content = content.replace(before, after)
            new.writestr(zipfile.ZipInfo(name), content)
    return changed.getvalue()


FORMULAS = [["x", "z", "label"], *([x, "=B3*2" if i < 5 else i % 3, LABELS[i]] for i, x in enumerate(X))]


@pytest.mark.parametrize("result", [b"<v/>", b"", b"<v>0</v>"])
def test_formulas_without_results(read, result):
    table = read(workbook(FORMULAS, [(b"<v/>", result)]))
    assert_array_equal(table.X, np.c_[X, np.where(np.arange(N) < 5, np.nan, np.arange(N) % 3)])
    assert all(part in table.warnings[0] for part in ("5 formulas", "C3", "'z'", "recalculate"))
    with pytest.raises(InputError, match="recalculate"):
        read(workbook([["x", "label"], *([x, "=B3>10"] for x in X)], [(b"<v/>", result)]))


@pytest.mark.parametrize(("result", "flag"), [(0, b'fullCalcOnLoad="0"'), (2, b'fullCalcOnLoad="1"')])
def test_formulas_with_results(read, result, flag):
    table = read(workbook(FORMULAS, [(b"<v/>", b"<v>%d</v>" % result), (b'fullCalcOnLoad="1"', flag)]))
    assert table.X[:5, 1].tolist() == [result] * 5 and "formulas" not in codes(table)


def test_a_sheet_is_measured_however_its_xml_is_spelled(read):
    with pytest.raises(InputError, match="LVQKIT_MAX_SHEET_CELLS"):
        read(workbook([["x", "label"], [1, "a"]], [(b'<c r="B3" t="n">', b"<c t='n'\nr='XFD999999'>")]))


def test_a_shared_text_counts_in_each_cell(read, monkeypatch):
    strings = b"<sst><si><t>" + b"x" * 30_000 + b"</t></si></sst>"
    content = io.BytesIO(workbook([["x", "label"], *[[0, "a"]] * N], [(b't="n"><v>0', b't="s"><v>0')]))
    packed = io.BytesIO()
    with zipfile.ZipFile(content) as old, zipfile.ZipFile(packed, "w") as new:
        for name, part in (
            {name: old.read(name) for name in old.namelist()} | {"xl/sharedStrings.xml": strings}
        ).items():
            new.writestr(name, part)
    monkeypatch.setenv("LVQKIT_MAX_BYTES", "200000")
    with pytest.raises(InputError, match="LVQKIT_MAX_BYTES"):
        read(packed.getvalue())


@pytest.mark.parametrize("form", ["csv", "arff", "parquet", "xlsx", "sav", "dta"])
def test_a_mutated_file_gives_a_table_or_a_remedy(path, read, form):
    frame = pl.DataFrame({"x": X, "notes": ['a, "b",\nc'] * N, "label": LABELS})
    is_slow = hasattr(pyreadstat, f"write_{form}")
    if is_slow:
        getattr(pyreadstat, f"write_{form}")(frame, path)
    elif form in ("csv", "parquet"):
        getattr(frame, f"write_{form}")(path)
    else:
        path.write_bytes(workbook(FORMULAS) if form == "xlsx" else (ARFF + "1,'NA',1,a % c\n{0 2,3 b},{2}\n").encode())
    whole, rng, refusals = path.read_bytes(), random.Random(0), []
    for _ in range(2 if is_slow else 15):
        content = bytearray(whole)
        for _ in range(3):
            at = rng.randrange(len(content))
            content[at : at + rng.choice([1, 1, 5])] = [rng.choice(b"\0\xff\"',{%<9\n")]
        try:
            assert len(read(bytes(content)).X) <= N + 1
        except ValueError as error:
            refusals.append(error)
    assert all(type(error) is InputError and str(error).endswith((".", "'")) for error in refusals), refusals
