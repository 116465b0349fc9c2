"""Random tables in random dialects read back as they were written; and the public files, as their owners meant."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import read_table
from support import public_file

NAMES = ["µg/L", "Größe", "a,b", 'say "x"', "two words", "x;y", "T4 (free)", "ratio"]


@pytest.mark.parametrize("seed", range(150))
def test_round_trip(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    n_rows, names = pick(8, 40, 149, 150, 400), rng.permutation(NAMES)[: pick(2, 5, 8)].tolist()
    X = rng.normal(size=(n_rows, len(names))) * 10.0 ** rng.integers(-7, 7, len(names))
    X[2:][rng.random(X[2:].shape) < pick(0, 0.1)] = np.nan
    y, colour = np.resize(["ill", "well", "not sure"], n_rows), np.resize(["red", "red", "blue", "blue"], n_rows)
    separator, workbook = pick(",", ";", "\t", "|", " "), rng.random() < 0.15
    mark, pad = pick(".", ","), pick("", " ") * (separator != " ")
    missing = pick("NA", "?", "#N/A", "null", "" if separator != " " else "nan")

    def spelled(value):
        return missing if np.isnan(value) else value if workbook else pad + repr(value).replace(".", mark) + pad

    rows = [["Sample ID", *names, "colour", "label"]]
    rows += ([f"s{i}", *map(spelled, X[i].tolist()), colour[i], y[i]] for i in range(n_rows))
    order = rng.permutation(len(rows[0]))
    rows = [[row[j] for j in order] for row in rows]
    rows.insert(rng.integers(len(rows)), [])
    rows[:0] = pick([], [["Export"]], [["# made by a machine"], []])
    path = tmp_path / "table"
    if workbook:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        text = io.StringIO()
        quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
        csv.writer(text, delimiter=separator, lineterminator=pick("\n", "\r\n", "\r"), quoting=quoting).writerows(rows)
        data = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"))
        path.write_bytes(pick(data, gzip.compress(data)))
    table = read_table(path, target="label")
    assert sorted(table.feature_names) == sorted([*names, "colour=red"])
    columns = [table.feature_names.index(name) for name in [*names, "colour=red"]]
    assert_allclose(table.X[:, columns], np.c_[X, colour == "red"], rtol=1e-15 * workbook)
    assert_array_equal(table.y, y)


@pytest.mark.parametrize(
    ("name", "target", "shape", "n_classes", "left_out"),
    [
        ("wdbc_kaggle.csv", "diagnosis", (569, 30), 2, ["id"]),
        ("breast_tissue_semicolon.csv", "Class", (106, 9), 6, ["Case #"]),
        ("breast_tissue.xls", "Class", (106, 9), 6, ["Case #"]),
        ("breast_cancer_coimbra.xlsx", "Classification", (116, 9), 2, []),
        ("gastric_cancer_nmr.xlsx", "Class", (140, 150), 4, ["Idx", "SampleID"]),
        ("hcv_r_write_csv.csv", "Category", (615, 12), 5, ["column_0"]),
        ("hypothyroid.arff", "Class", (3772, 31), 4, ["TBG measured", "TBG"]),
        ("mouse_microbiome_lefse.tsv", "class", (30, 339), 2, []),
        ("eighthr.data", -1, (2534, 72), 2, ["column_0"]),
        ("segmentation.data", 0, (210, 19), 7, []),
        ("processed.cleveland.data", -1, (303, 13), 5, []),
        (
            "penguins_raw.csv",
            "Species",
            (344, 14),
            3,
            ["Sample Number", "Region", "Stage", "Individual ID", "Date Egg", "Comments"],
        ),
    ],
)
def test_public_files(name, target, shape, n_classes, left_out):
    table = read_table(public_file(f"wild/{name}"), target=target, transpose="lefse" in name)
    assert (table.X.shape, len(set(table.y))) == (shape, n_classes)
    assert [column for column, role in table.roles.items() if role not in ("number", "category", "target")] == left_out
    assert any("'SampleType' alone can tell" in warning for warning in table.warnings) == ("gastric" in name)


def test_the_same_table_in_two_formats():
    text, book = (
        read_table(public_file(f"wild/breast_tissue{end}"), target="Class") for end in ("_semicolon.csv", ".xls")
    )
    assert_allclose(text.X, book.X, rtol=1e-6)
