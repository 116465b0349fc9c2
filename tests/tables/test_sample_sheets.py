"""A sample gets its own row of the sheet, or the join is refused."""

import random
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from tables.exports import general, study, write

from lvqkit import InputError, read_table
from lvqkit.tables.samples.names import Names, match

S = study()


def labels_of(names, sheet, **options):
    """By each sample's place in `names`, which is also its value."""
    matrix = pl.DataFrame({"gene": ["g1", "g2"]} | {name: [i + 0.5, 1.5] for i, name in enumerate(names)})
    table = read_table(matrix, target="group", samples=pl.DataFrame(sheet), **options)
    return dict(zip(table.X[:, 0].astype(int).tolist(), table.y.tolist(), strict=True))


NAMINGS = ["S{i}", "{i}", "{i:03}", "{a}-{b}", "S{a}_{b}", "pt {i}", "S{a}{tail}", "CD{half}{sign}"]
REWRITINGS = [
    lambda name: name,
    lambda name: re.sub(r"^(?=\d)", "X", re.sub(r"\W", ".", name)),
    lambda name: f"run_2/{name}.sorted.bam",
    lambda name: f"{name}.mzML Peak area",
    lambda name: f"Abundance {name} 2",
    lambda name: f"star/{name}/Aligned.out.bam",
    str.upper,
]


def labels_by_match(names, sheet):
    """Without reading a table, which is quick enough for many seeds."""
    found = match(Names(names), Names(sheet["sample"]))
    if found.rivals:
        raise ValueError("ambiguous")
    return {name: sheet["group"][key] for name, key in found.pairs}


@pytest.mark.parametrize(("join", "n_seeds"), [(labels_of, 16), (labels_by_match, 336)])
def test_no_sample_gets_the_label_of_another(join, n_seeds):
    n_read = 0
    for seed in range(n_seeds):
        rng, naming, rewrite = random.Random(seed), NAMINGS[seed % 8], REWRITINGS[seed % 7]
        names = [
            naming.format(i=i, a=i // 3, b=i % 3, tail=["", "_1", "_2"][i % 3], half=i // 2, sign="+-"[i % 2])
            for i in range(1, 19)
        ]
        in_table, in_sheet = (rng.sample(names, rng.randint(13, 18)) for _ in range(2))
        if len(set(written := list(map(rewrite, in_table)))) < len(written):
            continue
        sheet = {"no": range(1, len(in_sheet) + 1), "sample": in_sheet, "group": [f"of {name}" for name in in_sheet]}
        try:
            labels = join(written, sheet)
        except ValueError as error:
            assert "ambiguous" in str(error), seed
            continue
        assert labels == {i: f"of {name}" for i, name in enumerate(in_table) if name in in_sheet}, seed
        n_read += 1
    assert n_read > 0.75 * n_seeds


@pytest.mark.parametrize(
    ("names", "keys", "message"),
    [
        (["a_r1", "a_r2", "b_r1", "b_r2", "c_r1", "c_r2"], ["a", "b", "c"], "ambiguous"),
        (["a", "b", "c"], ["a", "b", "c", "a"], "ambiguous"),
        (["a.1", "a.1.1", "b", "c"], ["a-1", "a.1", "b", "c"], "ambiguous"),
        (["x/a.bam", "y/a.bam", "x/b.bam", "x/c.bam"], ["a", "b", "c"], "ambiguous"),
        (["ill_1", "ill_2", "ill_3", "well_1", "well_2", "well_3"], ["1", "2", "3", "4", "5", "6"], "ambiguous"),
        (["S10", "S20", "S30"], ["S1", "S2", "S3"], "No column of the sample sheet matches"),
    ],
)
def test_doubtful_matches_are_refused(names, keys, message):
    with pytest.raises(InputError, match=message):
        labels_of(names, {"sample": keys, "group": ["uv"[i % 2] for i in range(len(keys))]})


def test_row_numbers_are_no_names_and_two_keys_need_a_choice():
    with pytest.raises(InputError, match="No column of the sample sheet matches"):
        labels_of(["S_1", "S_2", "S_3"], {"": [1, 2, 3], "sample": ["c", "a", "b"], "group": ["u", "v", "w"]})
    sheet = {"twin": ["b", "a", "d", "c"], "sample": ["a", "b", "c", "d"], "group": ["u", "v", "w", "x"]}
    with pytest.raises(InputError, match="both match the samples"):
        labels_of(list("abcd"), sheet)
    assert labels_of(list("abcd"), sheet, sample_key="sample") == dict(enumerate("uvwx"))


def test_several_columns_for_each_sample_need_a_block():
    names = [f"{name} {what}" for what in ("Spectral Count", "Intensity") for name in "abc"]
    sheet = {"sample": ["c", "a", "b"], "group": ["w", "u", "v"]}
    with pytest.raises(InputError, match="block"):
        labels_of(names, sheet)
    assert labels_of(names, sheet, block="Intensity") == {3: "u", 4: "v", 5: "w"}


def test_samples_on_one_side_are_named(tmp_path):
    sheet = [*(row for row in S.sheet() if row[0] != "p11-a"), ["p99-a", "ill", 1]]
    table = read_table(write(tmp_path / "data", general(S)), target="group", samples=write(tmp_path / "sheet", sheet))
    assert "Not in the sheet, and so left out: 'p11-a'." in table.notes
    assert "In the sheet, but not in the table: 'p99-a'." in table.notes
    assert list(table.annotations) == ["symbol", "length", "gc"]


def test_the_sheet_serves_the_design_with_its_own_decimal_mark(tmp_path):
    rows = [[name, S.labels[i], f"m{i // 2}", f"{20 + i},5", "xy"[i < 2]] for i, name in enumerate(S.samples)]
    sheet = write(tmp_path / "sheet", [["name", "group", "mouse_id", "bmi", "site"], *rows[::-1]], ";")
    data = write(tmp_path / "data", general(S))
    table = read_table(
        data, target="group", samples=sheet, groups="mouse_id", adjust="bmi", where="site=x", merge="a=ill"
    )
    assert table.X.tolist() == S.values[2:].tolist()
    assert table.y.tolist() == [label.replace("ill", "a") for label in S.labels[2:]]
    assert table.groups.tolist() == [f"m{i // 2}" for i in range(2, 12)]
    assert table.covariates.X[:, 0].tolist() == [20.5 + i for i in range(2, 12)]
    assert any("'mouse_id' has 6 values" in one for one in read_table(data, target="group", samples=sheet).notes)


@pytest.mark.parametrize("samples_in_rows", [False, True])
def test_pandas_frames_either_way_round(samples_in_rows):
    frame = pd.DataFrame(S.values / 7, index=S.samples, columns=S.features)
    sheet = pd.DataFrame({"group": S.labels}, index=S.samples).sample(frac=1, random_state=0)
    table = read_table(frame if samples_in_rows else frame.T, target="group", samples=sheet)
    assert (table.X.tolist(), table.y.tolist(), table.feature_names) == ((S.values / 7).tolist(), S.labels, S.features)


def test_several_rows_of_headers(tmp_path):
    header, *rows = general(S)
    above = [["", "", "Class", *S.labels, ""], ["", "", "Injection order", *range(1, 13), ""]]
    data, sheet = write(tmp_path / "data", [*above, header, *rows]), write(tmp_path / "sheet", S.sheet())
    table = read_table(data, target="group", samples=sheet)
    assert (table.X.tolist(), table.y.tolist()) == (S.values.tolist(), S.labels)


def test_a_label_in_both_files_must_agree():
    frame = pl.DataFrame({"id": list("abcd"), "dose": [1.5, 2.5, 0.5, 3.5], "group": list("uuvv")})
    assert read_table(frame, target="group", samples=frame.select("id", "group")).feature_names == ["dose"]
    with pytest.raises(InputError, match="Several columns are named 'group'"):
        read_table(frame, target="group", samples=frame.select("id", group=pl.col("group").reverse()))


def test_a_giveaway_is_found_in_a_large_matrix():
    names, labels = [f"S{i}" for i in range(400)], np.arange(400) % 2
    values = np.random.default_rng(0).random((10_000, 400))
    values[9000] += labels
    values[7000, labels == 1] = np.nan
    matrix = pd.DataFrame(values, index=[f"g{i}" for i in range(10_000)], columns=names)
    table = read_table(matrix, target="group", samples=pd.DataFrame({"name": names, "group": labels}))
    assert {name for note in table.messages if note.code == "separates" for name in note.columns} == {"g7000", "g9000"}
