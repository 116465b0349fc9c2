"""What is said about columns and rows, and what is not."""

import numpy as np
import polars as pl
import pytest

from lvqkit import read_table
from support import said, sentence

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

N = 96
ROW = np.arange(N)
NOISE = np.random.default_rng(0).normal(size=N)
A, B, C = ROW % 2, ROW // 2 % 2, ROW // 4 % 3


def read(columns, label=A):
    return read_table(pl.DataFrame({**columns, "label": label}), target="label")


@pytest.mark.parametrize(
    ("label", "names", "what"),
    [
        (2 * A + B, "ab", "Together"),
        (4 * C + 2 * A + B, "abc", "Together"),
        (A ^ B, "ab", "Together"),
        (A & B, "ab", "Together"),
        (2 * (ROW // 12 % 2) + A, "a", "Each class has one value"),
    ],
)
def test_columns_that_give_the_label_away_together(label, names, what):
    others = {f"g{i}": np.random.default_rng(i).integers(3, size=N) for i in range(15)}
    (note,) = said(
        read(others | {"a": np.array(["wt", "ko"])[A], "b": B, "c": C}, label), "separates_together separates_class"
    )
    assert note.columns == tuple(names) and what in sentence(note) and note.is_warning


@pytest.mark.parametrize("n_rows", [12, 40])
def test_random_categories_give_nothing_away(n_rows):
    for seed in range(6):
        values = np.random.default_rng(seed).integers(2 + seed % 3, size=(12, n_rows))
        assert not said(
            read({f"g{i}": v for i, v in enumerate(values)}, ROW[:n_rows] % (2 + seed % 2)),
            "giveaway separates separates_class separates_together one_class_record",
        )


@pytest.mark.parametrize(
    ("name", "first", "role"),
    [
        ("visitdate", 45300, "date"),
        ("DOB", 9900, "date"),
        ("collected_on", 45300.25, "date"),
        ("Enrolled", 41000, "date"),
        ("surgerydt", 43000, "date"),
        ("platelets_at_visit", 150_000, "number"),
        ("days_treated", 30, "number"),
        ("exudate", 300, "number"),
        ("t0", 45300, "number"),
    ],
)
def test_day_numbers(name, first, role):
    table = read({"x": NOISE, name: first + ROW * 37 % 701})
    assert table.roles[name] == role and bool(said(table, "possible_dates")) == (name == "t0")


@pytest.mark.parametrize(
    ("label", "warned"), [(20 + ROW % 30, True), ([f"P{i // 4}" for i in ROW], True), (ROW % 8, False)]
)
def test_a_target_of_many_values_points_to_the_class(label, warned):
    notes = said(read({"x": NOISE, "sex": B, "Diagnosis": np.array(["ill", "well"])[A]}, label), "many_classes")
    assert ["pass target='Diagnosis'" in sentence(note) for note in notes] == [True] * warned


def test_a_column_of_zeros_is_named():
    (note,) = said(read({"x": NOISE, "absent": 0 * ROW}), "one_value")
    assert note.columns == ("absent",) and "every value is 0" in sentence(note)


def test_duplicate_rows_are_counted():
    x = np.r_[NOISE[:-7], NOISE[[3, 3, 5]], [np.nan] * 4]
    (note,) = said(read({"x": x, "z": 2 * x}), "duplicate_rows")
    assert "of 2 rows" in sentence(note) and "row 89 (from 0) repeats row 3" in sentence(note) and note.is_warning
    assert not said(read({"b": B, "c": C}), "duplicate_rows")


@pytest.mark.parametrize(
    ("code", "column"),
    [
        ("missing_code", np.r_[-999, NOISE[1:]]),
        ("giveaway", 5 * A),
        ("one_value", 0 * ROW),
        ("spelling", np.array(["red", "Red", "blue"])[C]),
    ],
)
def test_a_note_on_many_columns_is_said_once(code, column):
    (note,) = said(read({f"c{i}": column for i in range(51)}), code)
    assert len(note.columns) == 51
