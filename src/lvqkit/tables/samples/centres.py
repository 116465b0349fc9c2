"""The centre of each row."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading


def read_centres(layout: Layout, name: str, reading: Reading) -> Array:
    """Spellings that differ only in case or spaces are one centre, under the commonest."""
    levels = Levels.of(layout.body, layout.columns[name], reading)
    check_complete(levels.codes < 0, layout, name, "centre")
    commonest: dict[str, str] = {}
    for index in np.argsort(-np.bincount(levels.codes), kind="stable"):
        commonest.setdefault(loose(levels.names[index]), levels.names[index])
    return np.array([commonest[loose(level)] for level in levels.names])[levels.codes]
