"""Each layout gives the study that was written into it."""

import random

import numpy as np
import polars as pl
import pytest
from tables import exports
from tables.exports import EXPORTS, options_for, study, write

from lvqkit import InputError, read_table
from lvqkit.tables.new_rows import read_new_rows
from lvqkit.tables.options import Reading, TableOptions

S = study()


@pytest.fixture
def read(tmp_path):
    def read(rows, sheet=None, windows=False, **options):
        samples = sheet and write(tmp_path / "sheet.csv", sheet, ",", windows)
        return read_table(write(tmp_path / "data", rows, windows=windows), target="group", samples=samples, **options)

    return read


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("export", EXPORTS)
def test_values_labels_and_annotations(read, export, windows):
    s = study([str(n) for n in (7, 3, 12, 1, 9, 4, 10, 2, 8)]) if windows else S
    table = read(export(s), None if export is exports.geo else s.sheet(), windows, **options_for(export))
    assert table.feature_names == s.features
    assert table.X.tolist() == s.values.tolist()
    assert table.y.tolist() == s.labels
    if export is not exports.geo:
        assert table.annotations["symbol"] == ["SYM0", "SYM0", "SYM1", "SYM1", "SYM2"]
        assert not any(s.samples[0] in name for name in table.annotations)


@pytest.mark.parametrize("export", EXPORTS)
def test_new_rows_need_no_sheet(read, tmp_path, export):
    schema = read(exports.general(S), S.sheet()).schema.of_features([3, 1])
    rows = read_new_rows(write(tmp_path / "new", export(S)), schema, Reading(**options_for(export)))
    assert rows.X.tolist() == S.values[:, [3, 1]].tolist()
    assert all(sample in shown for sample, shown in zip(S.samples, next(iter(rows.identifiers.values())), strict=True))


def test_new_rows_whose_features_are_numbers(read, tmp_path):
    s = study(features=["7157", "101", "672", "130", "4609"])  # two are among the values as well
    schema = read(exports.general(s), s.sheet()).schema.of_features([3, 1])
    rows = read_new_rows(write(tmp_path / "new", exports.general(s)), schema, Reading())
    assert rows.X.tolist() == s.values[:, [3, 1]].tolist()


def test_prediction_keeps_the_samples_that_a_cohort_leaves_out(read, tmp_path):
    schema, data = read(exports.general(S), S.sheet()).schema, write(tmp_path / "new", exports.general(S))
    reading = Reading(samples=write(tmp_path / "few", [row for row in S.sheet() if row[0] != S.samples[0]]))
    assert read_new_rows(data, schema, reading).X.tolist() == S.values.tolist()
    cohort = read_new_rows(data, schema, reading, cohort=TableOptions())
    assert cohort.X.tolist() == S.values[1:].tolist()
    assert cohort.labels.as_labels().tolist() == S.labels[1:]


@pytest.mark.parametrize("export", EXPORTS)
def test_a_damaged_file_gives_a_table_or_a_message(tmp_path, export):
    rng = random.Random(export.__name__)
    paths = write(tmp_path / "data", export(S)), write(tmp_path / "sheet", S.sheet())
    for _ in range(4):
        whole = (path := paths[rng.random() < 0.25]).read_bytes()
        start = rng.choice([rng.randrange(40), rng.randrange(len(whole))])
        piece = rng.choice([b"", b"\t", b"\n", b'"', b"x", b"{", whole[start : start + 60] * 2])
        path.write_bytes(whole[:start] + piece + whole[start + rng.choice([0, 1, 30, 10_000]) :])
        try:
            read_table(paths[0], target="age", samples=paths[1], **options_for(export))
        except ValueError as error:
            assert type(error) is InputError
            assert str(error).rstrip().endswith((".", "?")), error  # a sentence of ours, and not NumPy's
        path.write_bytes(whole)


def test_maxquant_keeps_zeros_and_reads_another_block(read):
    s = study()
    s.values[0, 0] = 0
    assert read(exports.maxquant(s), s.sheet()).X[0, 0] == 0
    assert read(exports.maxquant(s), s.sheet(), block="iBAQ").X.tolist() == (s.values + 1).tolist()


def test_metaphlan_at_another_rank(read):
    table = read(exports.metaphlan(S), S.sheet(), taxon_rank="genus")
    assert (table.feature_names, table.X[:, 0].tolist()) == (["g__G"], S.values.sum(axis=1).tolist())
    with pytest.raises(InputError, match=r"no rank 'family'.*'genus'"):
        read(exports.metaphlan(S), S.sheet(), taxon_rank="family")


def test_olink_reports_warnings_and_keeps_healthy_controls(read):
    s = study([f"Control_{i}" for i in range(9)])
    table = read(exports.olink(s), s.sheet())
    assert len(table.X) == 9
    assert any("QC_Warning marks 'Control_2'" in warning for warning in table.warnings)
    assert len(read(exports.olink(s), s.sheet(), where="QC_Warning=PASS").X) == 8


def test_a_series_matrix_serves_as_a_sheet(tmp_path):
    sheet = write(tmp_path / "series", exports.geo(S))
    s = exports.Study(S.samples[::-1], S.labels[::-1], S.features, S.values[::-1])
    assert (
        read_table(write(tmp_path / "data", exports.general(s)), target="group", samples=sheet).y.tolist() == s.labels
    )


def test_qiime_types_and_comments(tmp_path):
    header, *rows = S.sheet()
    sheet = [["#SampleID", *header[1:]], ["#q2:types", "categorical", "numeric"], ["# checked"], *rows]
    data = write(tmp_path / "data", exports.biom(S))
    table = read_table(data, target="group", samples=write(tmp_path / "sheet", sheet), keep="age")
    assert table.X[:, -1].tolist() == list(range(30, 54, 2))
    assert table.annotations["symbol"][-2:] == ["SYM2", ""]


def test_repeated_features_stay_apart_and_telling_names_stay_features(read):
    s = study(features=["ID", "MARCH1", "MARCH1", "Date", "age", "__no_feature"])
    table = read(exports.general(s), s.sheet())
    assert table.feature_names == ["ID", "MARCH1", "MARCH1 (2)", "Date", "age"]
    assert table.X.tolist() == s.values[:, :5].tolist()


def test_a_slip_in_a_matrix_is_refused_with_its_place(read):
    rows = exports.general(S)
    rows[2][4] = "1O"
    with pytest.raises(InputError, match="Sample 'p1-a', 's__f1': '1O' is not a number"):
        read(rows, S.sheet())


def long_rows():
    label = dict(zip(S.samples, S.labels, strict=True))
    return [[*row, label.get(row[0], "group")] for row in exports.long(S)]


def test_a_long_table_is_noticed_and_brings_its_attributes(read):
    assert any("long=('who', 'what', 'amount')" in warning for warning in read(long_rows()).warnings)
    table = read(long_rows(), long=("who", "what", "amount"))
    assert (table.X.tolist(), table.y.tolist()) == (S.values.tolist(), S.labels)


def test_a_long_table_with_two_values_two_labels_or_none(read):
    rows, options = long_rows(), options_for(exports.long)
    with pytest.raises(InputError, match="Rows 3 and 62 both give 's__f0' of the sample 'p1-a'"):
        read([*rows, [*rows[2][:3], 0.125, *rows[2][4:]]], **options)
    assert read([*rows, rows[2]], **options).X.tolist() == read(rows, **options).X.tolist()
    with pytest.raises(InputError, match="'group' differs between the rows of one sample"):
        read([*rows[:-1], [*rows[-1][:-1], "ill"]], **options)
    assert np.isnan(read(rows[:-1], **options).X[-1, -1])
    assert read(rows[:-1], absent_as_zero=True, **options).X[-1, -1] == 0


@pytest.fixture
def new_rows():
    taxa = {"Genus a-1": [1.5, 2.5], "CD4+": [3.5, 4.5], "2 rare": [0.5, 0.0]}
    schema = read_table(pl.DataFrame(taxa | {"group": ["a", "b"]}), target="group").schema
    return lambda columns, **options: read_new_rows(pl.DataFrame(columns), schema, Reading(**options)).X.tolist()


def test_new_rows_under_rewritten_names(new_rows):
    assert new_rows({"X2.rare": [3], "CD4.": [2], "Genus.a.1": [1]}) == [[1, 2, 3]]
    with pytest.raises(InputError, match=r"lacks columns that the model needs: 'CD4\+'"):
        new_rows({"X2.rare": [3], "CD4-": [2], "Genus.a.1": [1]})
    with pytest.raises(InputError, match="ambiguous"):
        new_rows({"2 rare": [3], "CD4+": [2], "Genus.a.1": [1], "Genus_a_1": [9]})


def test_new_rows_with_a_renamed_or_an_absent_column(new_rows):
    columns = {"Novum": [1], "CD4+": [2], "2 rare": [3]}
    with pytest.raises(InputError, match="rename='Novum=Genus a-1'"):
        new_rows(columns)
    assert new_rows(columns, rename="Novum=Genus a-1") == new_rows(columns, rename="Genus a-1=Novum") == [[1, 2, 3]]
    assert new_rows({"Genus a-1": [1], "CD4+": [2]}, absent_as_zero=True) == [[1, 2, 0]]
    with pytest.raises(InputError, match="lacks columns"):
        new_rows({"other": [1]}, absent_as_zero=True)
