"""A table of features and labels, read from a CSV file."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from lvqkit.core.arrays import Array


@dataclass(frozen=True)
class Table:
    X: Array
    y: Array
    feature_names: list[str]
    groups: Array | None = None
    notes: list[str] = field(default_factory=list)


def read_table(path: Path, *, target: str, groups: str | None = None) -> Table:
    if not path.is_file():
        raise ValueError(f"There is no file {path}. Check the path.")
    try:
        cells = pl.read_csv(path, infer_schema=False).drop_nulls(target)
        group_values = None if groups is None else cells.drop_in_place(groups).to_numpy()
        features = cells.drop(target).cast(pl.Float64)
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"Cannot read {path} as numbers with the target {target!r}: {error}") from error
    return Table(features.to_numpy(), cells[target].to_numpy().astype(str), features.columns, group_values)
