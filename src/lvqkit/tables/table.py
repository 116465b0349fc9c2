"""Features and labels, with all that is known of how they were read."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Private
from lvqkit._base.wording import PYTHON
from lvqkit.tables.cells.views import Beside
from lvqkit.tables.columns.covariates import Covariates
from lvqkit.tables.layout import Layout
from lvqkit.tables.schema import Schema


@dataclass(frozen=True)
class Origin:
    """Where each row is in its source, and its identifiers. It is kept after the cells have gone."""

    lines: Array  # as the user counts them
    identifiers: dict[str, pl.Series]
    transposed: bool
    is_by_name: bool  # `lines` are the samples' names

    @classmethod
    def of(cls, layout: Layout, identifiers: list[str]) -> "Origin":
        body = layout.body
        return cls(
            body.row_names(),
            {name: body.column(layout.columns[name]) for name in identifiers},
            body.transposed,
            isinstance(body, Beside),
        )

    def take(self, rows: Array) -> "Origin":
        """The origin of the rows with these indices."""
        identifiers = {name: cells.gather(rows) for name, cells in self.identifiers.items()}
        return Origin(self.lines[rows], identifiers, self.transposed, self.is_by_name)

    def place(self, row: int) -> Private:
        """How a sentence names a row. A matrix knows its samples by name, which a page that is passed on omits."""
        line = self.lines[row]
        if self.is_by_name:
            return Private(f"sample {line}", f"sample {row + 1} of those analysed")
        noun = "column" if self.transposed else "row"
        # A data frame's rows go by their index, which may hold names too.
        public = f"{noun} {row + 1} of those analysed" if isinstance(line, str) else f"{noun} {line}"
        return Private(f"{noun} {line}", public)

    def row_name(self, row: int) -> str:
        """How a row is named at the start of a sentence."""
        return f"{'Column' if self.transposed else 'Row'} {self.lines[row]}"


@dataclass(frozen=True)
class Table:
    """A table, ready for training.

    Parameters
    ----------
    X : ndarray of float
        NaN marks a missing cell.
    y : ndarray or None
        The label or the amount of each row, if there is a target.
    feature_names : list of str
        An indicator is named `column=level`.
    groups : ndarray, optional
        The group of each row.
    notes : list of str
        Every guess that was made. Those that start with "Warning: " are also in `warnings`.
    roles : dict
        For each column of the source: "number" or "category" for a feature, a role such as "target", "groups" or
        "covariate", or why it was left out.
    schema : Schema, optional
        What a saved model needs to read new rows in the same way.
    covariates : Covariates, optional
        The columns that a model reads beside the features, such as those given as `adjust`, in its `X`.
    origin : Origin, optional
        Where each row is in the source, and its identifiers.
    annotations : dict
        For each annotation column of a matrix or a long table, such as a gene's symbol, a text for each feature.
    layout : str
        How the table lay in its source, such as "featureCounts".
    centres : ndarray, optional
        The centre of each row.
    subgroups : dict
        For each `subgroup`, the level of each row, or an empty text.
    messages : list
        The notes as data, each with its `code`, `severity` and `columns`.
    subject_names : ndarray, optional
        The groups as the table names them, which differs where each centre numbers its own.
    assay_counts : dict
        How many samples of the sheet have each assay.
    time : ndarray, optional
        The follow-up time of each row. `y` is then its status.
    halves : ndarray, optional
        For an amount, whether each row is in its lower or its upper half.

    Examples
    --------
    >>> import polars as pl
    >>> from lvqkit import read_table
    >>> frame = pl.DataFrame({"id": ["p1", "p2", "p3"], "dose": [1.5, 0.5, 2.0], "outcome": ["ill", "well", "ill"]})
    >>> table = read_table(frame, target="outcome")
    >>> table.roles
    {'id': 'identifier', 'dose': 'number', 'outcome': 'target'}
    >>> table.notes
    ["Left out as identifier: 'id'. To change that: keep."]
    """

    X: Array
    y: Any
    feature_names: list[str]
    groups: Array | None = None
    notes: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict, repr=False)
    schema: Schema = field(default=None, repr=False)  # type: ignore[assignment]  # filled in below
    covariates: Covariates | None = field(default=None, repr=False)
    origin: Origin | None = field(default=None, repr=False)
    annotations: dict[str, list[str]] = field(default_factory=dict, repr=False)
    layout: str = field(default=Layout.kind, repr=False)
    centres: Array | None = field(default=None, repr=False)
    subgroups: dict[str, Array] = field(default_factory=dict, repr=False)
    messages: list[Message] = field(default_factory=list, repr=False)
    subject_names: Array | None = field(default=None, repr=False)
    assay_counts: dict[str, int] = field(default_factory=dict, repr=False)
    time: Array | None = field(default=None, repr=False)
    halves: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.schema is None:
            object.__setattr__(self, "schema", Schema.of_numbers(self.feature_names, self.X))

    @property
    def classes(self) -> Any:
        """The labels by which rows are compared and coloured: `y` or, of an amount, its halves."""
        return self.y if self.halves is None else self.halves

    @property
    def inputs(self) -> Array:
        """The features, followed by the covariates and the other columns that a model reads beside them."""
        return self.X if self.covariates is None else np.c_[self.X, self.covariates.X]

    @property
    def input_schema(self) -> Schema:
        """The schema of `inputs`."""
        return self.schema.followed_by(self.covariates.schema) if self.covariates else self.schema

    @property
    def covariate_names(self) -> list[str]:
        """The columns that the features are adjusted for."""
        return list(self.covariates.by_column()) if self.covariates else []

    def row_name(self, row: int) -> str:
        """A row as a message names it.

        Parameters
        ----------
        row : int
            Its index in `X`.

        Returns
        -------
        str
        """
        return f"Row {row + 1}" if self.origin is None else self.origin.row_name(row)

    def without_rows(self, rows: Array) -> "Table":
        """A copy that lacks some rows.

        Parameters
        ----------
        rows : ndarray of int
            Their indices in `X`.

        Returns
        -------
        Table
        """
        kept = np.delete(np.arange(len(self.X)), rows)
        parts = {
            name: getattr(self, name) for name in ("X", "y", "groups", "centres", "subject_names", "time", "halves")
        }
        return replace(
            self,
            covariates=self.covariates and replace(self.covariates, X=self.covariates.X[kept]),
            origin=self.origin and self.origin.take(kept),
            subgroups={name: cells[kept] for name, cells in self.subgroups.items()},
            **{name: part[kept] for name, part in parts.items() if part is not None},
        )

    @property
    def questions(self) -> list[str]:
        """The notes that would stop a study, each with the keyword that answers it."""
        return [PYTHON.sentence(message) for message in self.messages if message.is_question]

    @property
    def warnings(self) -> list[str]:
        """The questions, and the notes that are warnings without their mark."""
        return [PYTHON.sentence(message) for message in self.messages if message.is_question or message.is_warning]
