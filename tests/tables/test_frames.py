"""Data frames and Parquet files keep their types, and otherwise read as a file does."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from lvqkit import InputError, read_table
from lvqkit.tables.new_rows import read_new_rows
from lvqkit.tables.options import Reading
from support import doubts, public_file, run_python

N = 12
X = np.random.default_rng(0).normal(size=N)
LABELS = ["a", "b"] * (N // 2)
both_libraries = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])


def read(column, make=pd.DataFrame, **options):
    return read_table(make({"c": column, "x": X, "label": LABELS}), target="label", **options)


def repeated(*cells):
    return list(cells) * (N // len(cells))


def as_categories(frame):
    """With the levels in reverse, and one that no row has."""
    if isinstance(frame, pl.DataFrame):
        texts = [column for column in frame if column.dtype == pl.String]
        return frame.with_columns(c.cast(pl.Enum(["?!", *c.drop_nulls().unique().sort()[::-1]])) for c in texts)
    texts = frame.select_dtypes(exclude="number")
    return frame.astype({c: pd.CategoricalDtype(["?!", *sorted(set(texts[c].dropna()))[::-1]]) for c in texts})


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("clean/wdbc.csv", "class"),
        ("clean/ozone.csv", "class"),
        ("clean/penguins.csv", "class"),
        ("wild/gastric_cancer_nmr.xlsx", "Class"),
        ("wild/hcv_r_write_csv.csv", "Category"),
        ("wild/penguins_raw.csv", "Species"),
    ],
)
@pytest.mark.filterwarnings("ignore:Unknown extension")
def test_a_frame_reads_as_its_file(name, target, library):
    path = public_file(name)
    if path.suffix == ".xlsx":
        frame = pd.read_excel(path) if library == "pandas" else pl.read_excel(path, infer_schema_length=None)
    elif library == "pandas":
        frame = pd.read_csv(path)
    else:
        frame = pl.read_csv(path, null_values="NA", infer_schema_length=None)
    expected = read_table(path, target=target)
    for source in (frame, as_categories(frame)):
        table = read_table(source, target=target)
        assert table.feature_names == expected.feature_names
        assert list(table.roles.values()) == list(expected.roles.values())
        assert_array_equal(table.X, expected.X, strict=True)
        assert_array_equal(table.y, expected.y, strict=True)
        assert [(w.code, w.columns) for w in doubts(table)] == [(w.code, w.columns) for w in doubts(expected)]


@both_libraries
def test_floats_arrive_bit_for_bit_whatever_the_decimal_mark(make):
    values = np.r_[1.234, 464, -0.0, 5e-324, 0.1 + 0.2, 1 / 3, X[6:]]
    table = read_table(
        make({"c": values, "text": repeated("1,5", "2,25"), "label": LABELS}), target="label", decimal=","
    )
    assert table.X[:, 0].tobytes() == values.tobytes() and table.X[:2, 1].tolist() == [1.5, 2.25]


@pytest.mark.parametrize("dtype", ["Int64", "UInt8", "Float32", "object", "int64[pyarrow]", "double[pyarrow]"])
def test_nullable_numbers(dtype):
    if "pyarrow" in dtype:
        pytest.importorskip("pyarrow")
    assert_array_equal(read(pd.Series(repeated(3, None, 70), dtype=dtype)).X[:3, 0], [3, np.nan, 70])


@pytest.mark.parametrize("dtype", [pl.Int8, pl.UInt64, pl.Int128, pl.Float32, pl.Decimal(10, 2)], ids=str)
def test_numbers_of_polars(dtype):
    assert_array_equal(read(pl.Series(repeated(3, None, 70)).cast(dtype), pl.DataFrame).X[:3, 0], [3, np.nan, 70])


@pytest.mark.parametrize("dtype", ["boolean", "object", "bool[pyarrow]", "category", pl.Boolean], ids=str)
def test_booleans(dtype):
    if "pyarrow" in str(dtype):
        pytest.importorskip("pyarrow")
    library = pd if isinstance(dtype, str) else pl
    table = read(library.Series(repeated(True, None, False), dtype=dtype), library.DataFrame)
    assert table.feature_names[0] == "c=True"
    assert_array_equal(table.X[:3, 0], [1, np.nan, 0])


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ((10, 20, 35, None), ["10", "20", "35"]),
        ((0.5, 1.0, 2.5, None), ["0.5", "1", "2.5"]),
        (("-", "EU", "NA", None), ["-", "EU", "NA"]),
        ((*pd.interval_range(0, 3), None), ["(0, 1]", "(1, 2]", "(2, 3]"]),
    ],
)
def test_a_categorical_is_a_category(cells, levels):
    table = read(pd.Categorical(repeated(*cells)))
    assert table.feature_names == [*(f"c={level}" for level in levels), "x"]
    assert_array_equal(table.X[:4, :3], [*np.eye(3), [np.nan] * 3])
    assert np.isnan(read(pd.Categorical(repeated(*cells)), missing=str(cells[0])).X[0, 0])


@pytest.mark.parametrize(
    ("column", "role"),
    [
        (pd.date_range("2024-01-01", periods=N, tz="UTC"), "date"),
        (pd.period_range("2001", periods=N, freq="Y"), "date"),
        ([datetime.time(i) for i in range(N)], "date"),
        (pd.to_timedelta(repeated(1, None, 3), unit="D"), "duration"),
        (pd.interval_range(0, N), "interval"),
        ([[i] for i in range(N)], "unreadable"),
        (X * 1j, "unreadable"),
        ([None] * N, "empty"),
        (pl.Series(range(N)).cast(pl.Date), "date"),
        (pl.Series(range(N)).cast(pl.Time), "date"),
        (pl.Series(range(N)).cast(pl.Duration), "duration"),
        (pl.Series([{"a": 1}] * N), "unreadable"),
        (pl.Series([None] * N), "empty"),
    ],
)
def test_what_is_no_measurement_is_left_out_and_keeps_its_position(column, role):
    make = pl.DataFrame if isinstance(column, pl.Series) else pd.DataFrame
    table = read_table(make({"c": column, "label": LABELS, "x": X}), target=1)
    assert (table.roles["c"], table.feature_names, table.y.tolist()) == (role, ["x"], LABELS)
    assert table.messages[0].columns == ("c",)


def test_a_date_can_be_kept_and_a_list_cannot():
    assert read(pd.to_datetime(repeated("2024-01-01", "2024-03-01")), keep="c").feature_names[0] == "c=2024-03-01"
    with pytest.raises(InputError, match="not single numbers"):
        read([[1]] * N, keep="c")


def test_mixed_objects():
    assert_array_equal(read(repeated(1 / 3, "2.5", Decimal("0.1"), "n/a")).X[:4, 0], [1 / 3, 2.5, 0.1, np.nan])
    assert read(repeated(1, "1", "low", "high"), categorical="c").feature_names[:3] == ["c=1", "c=high", "c=low"]


@pytest.mark.parametrize(
    ("index", "row"), [(range(100, 100 + N), "102"), (list("pqrstuvwxyzA"), "'r'"), ([7] * N, r"2 \(from 0\)")]
)
@pytest.mark.parametrize("slip", ["1O", np.inf, True, datetime.date(2024, 3, 1)])
def test_a_cell_is_named_by_the_index(index, row, slip):
    with pytest.raises(InputError, match=f"Row {row}, column 'c': '{slip}'"):
        read(pd.Series([*X[:2], slip, *X[3:]], index=index))


@both_libraries
def test_long_identifiers_stay_apart(make):
    subjects = [2**60 + i // 2 for i in range(N)]
    assert read(subjects, make, groups="c").groups.tolist() == list(map(str, subjects))


@both_libraries
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_missing_codes(make, dtype):
    values = np.array(repeated(0.1, -999.9, 7), dtype=dtype)
    assert_array_equal(read(values, make, missing=-999.9).X[:3, 0], [values[0], np.nan, 7])
    labelled = make({"x": X, "label": np.array(repeated(0, 1, -9), dtype=dtype)})
    assert read_table(labelled, target="label", missing=[-9.0]).y.tolist() == [0, 1] * 4


def test_names():
    frame = pd.DataFrame(np.c_[X, X**2, X**3, np.arange(N) % 2], columns=["g", "g", 0, 7])
    table = read_table(frame, target=7)
    assert table.feature_names == ["g", "g (2)", "0"] and table.y.tolist() == [0, 1] * 6
    with pytest.raises(InputError, match="drop='0'"):
        read_table(frame, target=7, drop=0)
    with pytest.raises(InputError, match="several levels"):
        read_table(frame.set_axis(pd.MultiIndex.from_product([["a", "b"], ["c", "d"]]), axis=1))


@pytest.mark.parametrize("names_in_index", [True, False])
def test_features_in_rows(names_in_index):
    frame = pd.DataFrame({"x": X, "z": X**2, "label": LABELS}).T
    table = read_table(frame if names_in_index else frame.reset_index(), target="label", transpose=True)
    assert (table.feature_names, table.y.tolist()) == (["x", "z"], LABELS)
    assert_array_equal(table.X, np.c_[X, X**2])


@pytest.mark.parametrize(
    "option", [{"sheet": 0}, {"separator": ","}, {"encoding": "utf-8"}, {"header": 0}, {"last_row": 5}]
)
def test_options_for_files_are_refused(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} is for files"):
        read(X, **option)


def test_what_is_no_table_is_refused():
    for frame in (pd.DataFrame(), pd.DataFrame({"a": []}), pd.DataFrame(index=[1]), pl.DataFrame({"a": [None]})):
        with pytest.raises(InputError, match="data frame"):
            read_table(frame)
    with pytest.raises(InputError, match="not ndarray"):
        read_table(X)


def test_a_lazy_frame_and_single_values_for_several():
    frame = pl.LazyFrame({"dose": X, "age": repeated(-9, 40, 50), "label": LABELS})
    assert_array_equal(read_table(frame, target="label", drop="dose", missing=-9).X[:3], [[np.nan], [40], [50]])


@pytest.mark.parametrize("columns", [["x"], ["c"], ["x", "c"]])
def test_the_frame_is_neither_changed_nor_shared(columns):
    frame = pd.DataFrame({"x": repeated(-9.0, 1.5, 3.5), "c": repeated(-9, np.nan, "2")})[columns]
    before = frame.copy(deep=True)
    read_table(frame, missing=-9).X[:] = 0
    assert repr(frame.to_dict()) == repr(before.to_dict())


@both_libraries
def test_a_wide_frame(make):
    values = np.random.default_rng(0).normal(size=(20, 20_000))
    assert_array_equal(read_table(make(values)).X, values)


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (["1", "2"], [1.0, 2.0]),
        (["1.0", "2.0"], [1, 2]),
        (["01", "02"], [1, 2]),
        (["0.50", "2.50"], [0.5, 2.5]),
        (["FALSE", "TRUE"], [False, True]),
    ],
)
@both_libraries
def test_levels_match_between_files_and_frames(tmp_path, make, written, typed):
    path, frame = tmp_path / "t.csv", make({"c": repeated(*typed), "x": X, "label": LABELS})
    pd.DataFrame({"c": repeated(*written), "x": X, "label": LABELS}).to_csv(path, index=False)
    for old, new in ((path, frame), (frame, path)):
        rows = read_new_rows(new, read_table(old, target="label", categorical="c").schema, Reading())
        assert_array_equal(rows.X, np.c_[repeated(0, 1), X])
        assert not [note for note in rows.messages if note.is_warning]


def test_a_declared_level_is_one_in_new_rows_too(tmp_path):
    schema = read(pd.Categorical(repeated("EU", "NA"))).schema
    (tmp_path / "new.csv").write_text("x,c\n0.5,NA\n1.5,EU\n2.5,n/a\n")
    assert_array_equal(read_new_rows(tmp_path / "new.csv", schema, Reading()).X[:, 0], [1, 0, np.nan])


@both_libraries
def test_new_rows_are_the_frames_rows(make):
    schema, new = read(X**2).schema, make({"x": [None, 1.5, None], "c": [None, 2.5, None], "id": [None, 17, None]})
    rows = read_new_rows(new, schema, Reading(), identifiers="id")
    assert_array_equal(rows.X, [[np.nan] * 2, [2.5, 1.5], [np.nan] * 2])
    assert rows.identifiers == {"id": ["", "17", ""]}
    with pytest.raises(InputError, match="The data frame lacks columns that the model needs: 'c'"):
        read_new_rows(new[["x"]], schema, Reading())
    with pytest.raises(InputError, match="transpose cannot"):
        read_new_rows(new, schema, Reading(transpose=True))


def test_blank_rows_are_left_out_of_training_with_a_note():
    table = read_table(pd.DataFrame({"x": [1.5, None, 2.5]}))
    assert table.X.tolist() == [[1.5], [2.5]] and table.notes == ["Left out 1 blank row."]


def test_parquet_keeps_its_types(tmp_path):
    region = pl.Series(repeated("EU", "NA"), dtype=pl.Categorical)
    frame = pl.DataFrame({"x": repeated(1.234, -999.9, 464.0), "region": region, "label": LABELS})
    frame.with_columns(single=pl.col("x").cast(pl.Float32)).write_parquet(tmp_path / "t")
    table = read_table(tmp_path / "t", target="label", decimal=",", missing="-999.9")
    assert_array_equal(table.X[:2], [[1.234, 0, np.float32(1.234)], [np.nan, 1, np.nan]])


def test_parquet_keeps_the_types_of_pandas(tmp_path):
    pytest.importorskip("pyarrow")
    columns = {"site": pd.Categorical(repeated(10, 20)), "month": pd.period_range("2024-01", periods=N, freq="M")}
    pd.DataFrame(columns | {"band": pd.interval_range(0, N), "x": X}).to_parquet(tmp_path / "t")
    assert read_table(tmp_path / "t").feature_names == ["site=20", "x"]


def test_a_file_needs_neither_scipy_nor_narwhals(tmp_path):
    pd.DataFrame({"x": [None, None, *X[2:]], "label": LABELS}).to_csv(tmp_path / "t.csv", index=False)
    code = "import sys, lvqkit; lvqkit.read_table('t.csv', target='label'); print(*sys.modules)"
    assert not {"scipy", "sklearn", "narwhals", "pandas"} & set(run_python(code, cwd=tmp_path).split())
