"""The short cuts for large tables give what the general route gives."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from lvqkit import read_table
from lvqkit.tables.cells.grid import Grid


def test_a_matrix_of_counts_with_a_sheet(tmp_path):
    counts = np.random.default_rng(0).poisson(50, (220, 12))
    rows = [["gene", *(f"S{i}" for i in range(12))], *([f"g{i}", *map(str, row)] for i, row in enumerate(counts))]
    (path := tmp_path / "counts.csv").write_text("\n".join(map(",".join, rows)))
    sheet = pl.DataFrame({"sample": [f"S{i}" for i in range(12) if i != 4], "class": [*"abababababa"]})
    table = read_table(path, target="class", samples=sheet)
    assert_array_equal(table.X, np.delete(np.array(rows)[1:, 1:].astype(float).T, 4, axis=0))


@pytest.mark.parametrize("arrange", [np.repeat, np.tile])
@pytest.mark.parametrize("last", ["a", "late"])
def test_codes_of_a_long_column(arrange, last):
    cells = [*arrange(["b", "a", " b", "c"], 20_000).tolist(), last]
    levels, codes = Grid.of_columns([pl.Series(cells)]).codes(0)
    assert levels.to_list() == list(dict.fromkeys(map(str.strip, cells)))
    assert levels.gather(codes).to_list() == list(map(str.strip, cells))
