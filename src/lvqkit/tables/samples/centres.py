"""The centre of each row."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.levels import Levels, unified
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading


def read_centres(layout: Layout, name: str, reading: Reading, notes: list[str]) -> Array:
    levels = unified(Levels.of(layout.body, layout.columns[name], reading), name, notes)
    check_complete(levels.codes < 0, layout, name, "centre")
    return np.array(levels.names)[levels.codes]
