"""Tables that read without any error, and would still put a wrong feature in a paper."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import InputError, read_table

N = 60
ILL = np.arange(N) % 2 == 1
LEVEL = np.random.default_rng(0).normal(40, 3, N).round(1)


@pytest.fixture
def read(tmp_path):
    def run(columns, sep=",", **options):
        pd.DataFrame({**columns, "label": columns.get("label", np.where(ILL, "ill", "well"))}).to_csv(
            tmp_path / "t.csv", index=False, sep=sep
        )
        return read_table(tmp_path / "t.csv", target="label", **options)

    return run


def test_points_that_may_group_thousands_are_not_guessed(read):
    cells = {"cd4": np.resize(["464", "1.225", "980", "1.050"], N), "age": 30 + np.arange(N) % 17}
    with pytest.raises(InputError, match=r"Row 3, column 'cd4'.*decimal="):
        read(cells, ";")
    assert read(cells, ";", decimal=",").X[:2, 0].tolist() == [464, 1225]
    assert read(cells | {"level": LEVEL}).X[:2, 0].tolist() == [464, 1.225]
    for plain in ("4", "100.000"):
        assert read({"x": np.resize([plain, "1.225"], N)}).X[:2, 0].tolist() == [float(plain), 1.225]


def test_the_training_values_show_what_a_point_means_in_a_few_new_rows(command):
    pd.DataFrame({"cd4": 25 * LEVEL, "share": LEVEL + 50 * ILL, "label": ILL}).to_csv("data.csv", index=False)
    command("train", "data.csv", "--target", "label", "--out", ".", "--jobs", 1)
    for cd4, code in (("980", 0), ("1.025", 1)):
        pd.DataFrame({"cd4": ["990", cd4], "share": ["39.612", "89.2"]}).to_csv("new.csv", index=False)
        done = command("predict", ".", "new.csv", "--out", f"{code}.csv")
        assert done.code == code and ("Row 3, column 'cd4'" in done.err) == code and "unlike" not in done.err


def test_bands_stay_categories_beside_detection_limits(read):
    columns = {"age": np.resize(["<50", ">=50"], N), "ki67": np.resize(["<20", "20-50", ">50"], N)}
    table = read(columns | {"tnt": np.where(LEVEL < 38, "<0.5", LEVEL)}, detection_limits="limit")
    assert [table.roles[name] for name in ("age", "ki67", "tnt")] == ["category", "category", "number"]


@pytest.mark.parametrize("mark", ["1", "1.0", "x", "Yes"])
def test_a_blank_beside_a_tick_means_no(read, mark):
    ticked = np.arange(N) % 3 == 0
    table = read({"statin": np.where(ticked, mark, ""), "level": LEVEL})
    assert table.feature_names[0] == f"statin={mark.removesuffix('.0')}" and any("tick" in note for note in table.notes)
    assert_array_equal(table.X[:, 0], ticked)
    assert "=" not in read({"statin": np.where(ticked, mark, ""), "level": LEVEL}, missing=[""]).feature_names[0]


def test_new_rows_are_read_with_the_ticks_and_limits_of_the_model(command):
    frame = pd.DataFrame({"statin": np.where(LEVEL > 40, "x", ""), "tnt": np.where(ILL, LEVEL.astype(str), "<0.5")})
    frame.assign(label=ILL).to_csv("data.csv", index=False)
    flags = ("--target", "label", "--out", ".", "--jobs", 1, "--detection-limits", "half")
    assert command("train", "data.csv", *flags).code == 0
    frame[LEVEL <= 40].assign(statin=np.resize(["", "no"], (LEVEL <= 40).sum())).to_csv("new.csv", index=False)
    assert command("predict", "model.lvq", "new.csv", "--out", "p.csv").code == 0
    written = pd.read_csv("p.csv")
    assert not written["imputed_cells"].any() and written["prediction"].tolist() == ILL[LEVEL <= 40].tolist()


@pytest.mark.parametrize(("rule", "values"), [("half", [0.25, 2, 90, 0.1]), ("limit", [0.5, 2, 90, 0.2])])
def test_detection_limits(read, rule, values):
    table = read({"x": np.resize(["<0,5", "2", "> 90", "≤0,2"], N)}, ";", detection_limits=rule)
    assert_allclose(table.X[:4, 0], values)
    assert any("(detection_limits)" in note for note in table.notes)


@pytest.mark.parametrize("name", ["", "X", "...1", "NHS number", "Fallnummer", "USUBJID", "Biobank code"])
def test_row_names_and_record_numbers_are_no_features(read, name):
    numbers = np.cumsum(np.arange(N) % 7 + 1) + (10**6 if name[1:2].isalpha() else 0)
    assert read({name: numbers, "level": LEVEL}).feature_names == ["level"]


@pytest.mark.parametrize("name", ["X", "copy number", "exhaled NO", "Platelet #"])
def test_measurements_with_like_names_are_features(read, name):
    assert name in read({name: np.arange(N) * 37 % 211 * (1 if name == "X" else 1000), "level": LEVEL}).feature_names


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"crp": np.r_[LEVEL[:8], 4120, LEVEL[9:]]}, "Warning: In 'crp', 4120 (row 10)"),
        ({"crp": np.r_[0.04, LEVEL[1:] + 900]}, "Warning: In 'crp', 0.04 (row 2)"),
        ({"lesions": np.where(ILL | (LEVEL > 42), np.arange(N) % 3, "none")}, "'lesions' is missing much more often"),
        ({"region": np.resize(["EU", "NA", "AS"], N)}, "Counted as missing: 'NA'"),
        ({"race": np.arange(N) % 3 + 1}, "'race'. If they are codes"),
        ({"pressure": [f"{100 + i % 40}/80" for i in range(N)]}, "pairs of numbers: 'pressure'"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_it_is_said(read, columns, said):
    assert any(said in note for note in read({**columns, "level": LEVEL}).notes)


def test_ordinary_columns_give_no_warning(read):
    rng = np.random.default_rng(0)
    gappy = np.where(rng.random(N) < 0.3, np.nan, LEVEL)
    columns = {"id": [f"{'ab'[i % 2]}_{i}" for i in range(N)], "skewed": rng.lognormal(size=N), "gappy": gappy}
    assert not read(columns | {"rare": np.arange(N) == 5}).warnings


def test_a_second_header_and_a_heading_among_the_rows(tmp_path):
    rows = [f"{level},{i % 7},{'ab'[i % 2]}" for i, level in enumerate(LEVEL)]
    lines = ["x,z,label", *rows[:30], "x,z,label", *rows[30:55], "Excluded,,", *rows[55:]]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    table = read_table(tmp_path / "t.csv", target="label")
    assert_array_equal(table.X[:, 0], LEVEL)
    assert "pass last_row=57" in table.warnings[0]
    assert len(read_table(tmp_path / "t.csv", target="label", last_row=57).X) == 55


@pytest.mark.parametrize(("factor", "warned"), [(1, False), (0.01, True), (0.1, True), (18, True)])
def test_a_change_of_unit_is_named_at_prediction(command, frame, factor, warned):
    frame = frame.assign(f3=np.exp(frame["f3"] / 2))
    frame.to_csv("data.csv", index=False)
    command("train", "data.csv", "--target", "label", "--out", ".", "--jobs", 1)
    frame.assign(f3=factor * frame["f3"])[:20].to_csv("new.csv", index=False)
    assert ("Is 'f3' in the unit" in command("predict", ".", "new.csv", "--out", "p.csv").err) == warned
