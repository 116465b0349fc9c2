"""Flags that several commands share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

if TYPE_CHECKING:
    from lvqkit.io.table import Table


@Parameter(name="*", group="Model")
@dataclass(frozen=True)
class Modelling:
    model: Literal["gmlvq", "lgmlvq", "grlvq", "glvq", "auto"] = "gmlvq"
    "One matrix, local matrices, one weight a feature, plain distance, or a search among them."
    prototypes: int = 1
    "Prototypes a class; select searches upwards from here."
    rank: int | None = None
    "Limit the rank of the matrices."
    regularization: float | None = None
    "The penalty eta. By default 0.04 divided by the rank."
    beta: float | None = None
    "The steepness of the loss. By default 4."
    balance: Annotated[bool, Parameter(negative="--no-balance")] = True
    "Give every class the same total weight."
    scoring: Literal["balanced_accuracy", "accuracy", "f1_macro"] = "balanced_accuracy"
    "The score to choose by and report."
    folds: int = 5
    "Folds for the held-out score."


@Parameter(name="*", group="Run")
@dataclass(frozen=True)
class Running:
    seed: int = 0
    "The same seed gives the same result."
    jobs: int = -1
    "Processes to use; -1 is one for each core."
    scheduler: str | None = None
    "Run on a Dask cluster: its address, or local to start one here."
    force: bool = False
    "Replace an existing result."
    json: bool = False
    "Print the result as one JSON object."


@Parameter(name="*", group="Columns", show_default=False)
@dataclass(frozen=True)
class Columns:
    groups: str | None = None
    "A column, such as the subject, whose rows must stay together."
    drop: tuple[str, ...] = ()
    "Leave out a column; repeat for more."
    keep: tuple[str, ...] = ()
    "Use a column that looks like an identifier, a date or free text."
    categorical: tuple[str, ...] = ()
    "Read a column as categories, even if it holds numbers."
    min_class_size: int = 1
    "Leave out classes with fewer rows, or groups."


@Parameter(name="*", group="Reading", show_default=False)
@dataclass(frozen=True)
class Dialect:
    transpose: bool = False
    "The file has features in rows."
    sheet: str | None = None
    "The sheet of a workbook. By default the largest that holds the target."
    separator: str | None = None
    "One character, tab or space."
    decimal: Literal[".", ","] | None = None
    "The decimal mark, which settles 1,234."
    encoding: str | None = None
    "Such as cp1251. By default UTF-8, UTF-16 or cp1252."
    header: int | None = None
    "The row of the names, counted from 1; 0 if there is none."
    last_row: int | None = None
    "The last row of data."
    missing: tuple[str, ...] = ()
    "Another spelling of missing, such as -999; repeat for more."
    not_missing: tuple[str, ...] = ()
    "A usual spelling of missing, such as NA, that is a value here."
    detection_limits: Literal["half", "limit"] | None = None
    "Read <x as half of x, or as x, and >x as x."


def read(data: Path, target: str | None, columns: Columns, dialect: Dialect) -> "Table":
    from lvqkit.io.table import read_table

    return read_table(data, target=target, **asdict(columns), **asdict(dialect))
