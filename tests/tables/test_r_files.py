"""R's own files, as R wrote them with r/make.R."""

import bz2
import gzip
import lzma
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import InputError, read_table
from support import run_python, said

FILES = Path(__file__).with_name("r")
ROW = np.arange(1, 13)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", ["gzip.rda", "bzip2.rda", "ascii.rda", "xz.rds", "version2.rds"])
def test_a_data_frame_keeps_its_factors_labels_and_gaps(name):
    table = read_table(FILES / name, target="dx")
    gap = np.nan
    expected = {
        "ferritin": [gap, *ROW[1:] * 1.5],
        "count": [3, gap, 1, 8, 9, 4, 7, 2, 6, 5, 3, 30],
        "grade=20": [0, 1, 1, gap, 0, 0, 1, 1, 0, 0, 1, 1],
        "smokes=True": [1, 1, gap, 0, 0, 1, 0, 0, 1, 1, 0, 0],
        "place=Zürich": [1, 1, 0] * 4,
        "sex=male": [1, 1, 0, 0, gap, 1, 0, 0, 1, 1, 0, gap],
    }
    assert table.feature_names == list(expected)
    assert_array_equal(table.X.T, list(expected.values()))
    assert table.y.tolist() == ["ill", "well"] * 6
    assert (table.roles["column_0"], table.roles["seen"]) == ("identifier", "date")
    assert table.schema.names == {"ferritin": "Serum ferritin"}


def test_a_date_is_its_day():
    table = read_table(FILES / "gzip.rda", target="dx", where=["seen!=2020-01-03", "seen!="])
    assert table.X[:, 0].tolist() == (ROW[2:] * 1.5).tolist()


def test_repeated_names_sequences_matrices_and_lists_among_the_columns():
    table = read_table(FILES / "odd.rds", target="dx", keep="falling")
    assert table.feature_names == ["a", "a (2)", "falling", "scaled", "pair.u", "pair.v", "long"]
    scaled = (ROW % 5 - np.mean(ROW % 5)) / np.std(ROW % 5, ddof=1)
    assert_allclose(table.X.T, [ROW**0.5, np.cos(ROW), ROW[::-1], scaled, ROW % 3 + 0.5, ROW % 4 + 0.5, ROW % 7 + 1])
    assert table.roles["visits"] == "unreadable"


def test_of_several_tables_the_user_names_one():
    (question,) = said(read_table(FILES / "several.rda", target="dx"), "sheet")
    assert question.is_question and question.values["names"] == "'study', 'later'"
    table = read_table(FILES / "several.rda", target="dx", sheet="later")
    assert len(table.y) == 8 and not said(table, "sheet")
    with pytest.raises(InputError, match=r"has 'study', 'later', 'parts\$genes'\."):
        read_table(FILES / "several.rda", target="dx", sheet="helper")


def test_a_matrix_is_joined_to_the_data_frame_beside_it():
    path = FILES / "matrix_and_sheet.rda"
    table = read_table(path, sheet="genes", samples=path, target="dx")
    assert table.feature_names == ["g1", "g2", "g3"] and table.y.tolist() == ["ill", "well"] * 6
    assert_allclose(table.X.ravel(), np.sin(np.arange(1, 37)).round(2))


def test_text_that_is_not_marked_needs_its_encoding():
    with pytest.raises(InputError, match="with encoding, such as cp1252"):
        read_table(FILES / "cp1252.rds", target="dx")
    assert read_table(FILES / "cp1252.rds", target="dx", encoding="cp1252").y[0] == "négatif"


def test_a_file_without_a_table_or_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no data frame or matrix.*saveRDS"):
        read_table(FILES / "function.rds")
    whole = gzip.decompress((FILES / "gzip.rda").read_bytes())
    for data in [*(whole[:end] for end in range(12, len(whole), 97)), (FILES / "xz.rds").read_bytes()[:-40]]:
        (tmp_path / "cut").write_bytes(data)
        with pytest.raises(InputError, match="damaged"):
            read_table(tmp_path / "cut")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_a_file_past_the_limits_is_refused_quickly_under_a_cap_on_memory(tmp_path):
    top = b"X\n" + struct.pack(">3i", 2, 0x40000, 0x20300)
    for name, pack in {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}.items():
        # Packed streams can be joined, so 4 GB of zeros take no time to write.
        (tmp_path / f"{name}.rds").write_bytes(pack(top + struct.pack(">2i", 14, 2**29)) + pack(bytes(2**21)) * 2**11)
    columns = struct.pack(">2id", 14, 1, 0) * 1_100_000
    (tmp_path / "wide.rds").write_bytes(gzip.compress(top + struct.pack(">2i", 0x313, 1_100_000) + columns, 1))
    (tmp_path / "sequences.rds").write_bytes((FILES / "sequences.rds").read_bytes())
    code = f"""
import os, pathlib, resource, time
import lvqkit
lvqkit.read_table({str(FILES / "gzip.rda")!r})
os.environ["LVQKIT_MAX_BYTES"] = "5e7"
in_use = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**28,) * 2)
for path in sorted(pathlib.Path().glob("*.rds")):
    start = time.process_time()
    try:
        lvqkit.read_table(path)
    except lvqkit.InputError as error:
        print(path.stem, str(error).rpartition("LVQKIT_MAX_")[2], time.process_time() - start < 3)
"""
    refusals = run_python(code, cwd=tmp_path).splitlines()
    assert refusals == [
        "bz2 BYTES. True",
        "gz BYTES. True",
        "sequences CELLS. True",
        "wide COLUMNS. True",
        "xz BYTES. True",
    ]
