"""`read_table`: from a file as people keep it, or a data frame, to features and labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import WARNING, Note, Option, counted, listed, quoted
from lvqkit._base.reading import Columns, Design, Reading
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import read_numbers
from lvqkit.tables.checks import rows as row_checks
from lvqkit.tables.checks import values as checks
from lvqkit.tables.columns.covariates import Covariates, read_covariates
from lvqkit.tables.columns.features import build_features, column_roles
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.formats import Source
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts.long import suggestion
from lvqkit.tables.loading import read_layout
from lvqkit.tables.options import several, with_spellings_as_text
from lvqkit.tables.samples.contrasts import filtered
from lvqkit.tables.samples.labels import labelled_rows
from lvqkit.tables.samples.origin import Origin
from lvqkit.tables.schema import Schema

SomeColumns = str | int | Iterable[str | int]
Assignments = str | Iterable[str] | Mapping[Any, Any]
_CONSTANT = "constant"


@dataclass(frozen=True)
class Table:
    """A table, ready for training.

    Parameters
    ----------
    X : ndarray of float
        NaN marks a missing cell.
    y : ndarray or None
        The label of each row, if there is a target.
    feature_names : list of str
        An indicator is named `column=level`.
    groups : ndarray, optional
        The group of each row.
    notes : list of str
        Every guess that was made. Those that start with "Warning: " are also in `warnings`.
    roles : dict
        For each column of the source: "number", "category", "target", "groups", "covariate", or why it was left out.
    schema : Schema, optional
        What a saved model needs to read new rows in the same way.
    covariates : Covariates, optional
        The columns given as `adjust`, in its `X`. They are not features.
    origin : Origin, optional
        Where each row is in the source, and its identifiers.
    annotations : dict
        For each annotation column of a matrix or a long table, such as a gene's symbol, a text for each feature.
    layout : str
        How the table lay in its source, such as "featureCounts".

    Examples
    --------
    >>> import polars as pl
    >>> from lvqkit import read_table
    >>> frame = pl.DataFrame({"id": ["p1", "p2", "p3"], "dose": [1.5, 0.5, 2.0], "outcome": ["ill", "well", "ill"]})
    >>> table = read_table(frame, target="outcome")
    >>> table.roles
    {'id': 'identifier', 'dose': 'number', 'outcome': 'target'}
    >>> table.notes
    ["Left out as identifier: 'id' (keep)."]
    """

    X: Array
    y: Any
    feature_names: list[str]
    groups: Array | None = None
    notes: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict, repr=False)
    schema: Schema | None = field(default=None, repr=False)
    covariates: Covariates | None = field(default=None, repr=False)
    origin: Origin | None = field(default=None, repr=False)
    annotations: dict[str, list[str]] = field(default_factory=dict, repr=False)
    layout: str = field(default=Layout.kind, repr=False)

    @cached_property
    def _schema(self) -> Schema:
        return self.schema or Schema.of_numbers(self.feature_names, self.X)

    @property
    def _measured(self) -> Array:
        """The features that are no indicators of a category."""
        return np.flatnonzero([level is None for _, level in self._schema.features])

    @property
    def _covariate_names(self) -> list[str]:
        return self.covariates.schema.covariates if self.covariates else []

    @property
    def _with_covariates(self) -> Array:
        return self.X if self.covariates is None else np.c_[self.X, self.covariates.X]

    def _row_name(self, row: int) -> str:
        return f"Row {row + 1}" if self.origin is None else self.origin.row_name(row)

    @property
    def warnings(self) -> list[str]:
        """The notes that are warnings, without their mark."""
        marked = (note for note in self.notes if note.startswith(WARNING))
        return [note.marked(False) if isinstance(note, Note) else note.removeprefix(WARNING) for note in marked]


def read_table(
    path: Source,
    *,
    target: str | int | None = None,
    groups: str | int | None = None,
    drop: SomeColumns = (),
    keep: SomeColumns = (),
    transpose: bool = False,
    categorical: SomeColumns = (),
    min_class_size: int = 1,
    adjust: SomeColumns = (),
    classes: str | int | Iterable[str | int] = (),
    merge: Assignments = (),
    where: Assignments = (),
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    last_row: int | None = None,
    missing: str | float | Sequence[str | float] = (),
    not_missing: str | Sequence[str] = (),
    detection_limits: str | None = None,
    samples: "Source | None" = None,
    sample_key: str | int | None = None,
    long: Sequence[str | int] | None = None,
    block: str | None = None,
    taxon_rank: str | None = None,
    rename: Assignments = (),
    absent_as_zero: bool = False,
) -> Table:
    """Read a data frame, CSV, TSV or whitespace-separated text (also gzipped), xlsx, xls, Parquet, ARFF,
    SPSS, Stata or SAS.

    Columns are given by name, or by position as in Python. Each parameter is also a flag of the commands.

    Parameters
    ----------
    path : path or data frame
        A pandas or polars frame keeps its types, and takes no `sheet`, `separator`, `encoding`, `header` or `last_row`.
    target : column, optional
        The class. Rows without one are left out.
    groups : column, optional
        The subject or other unit whose rows must stay together.
    drop, keep : columns
        Leave these out; use these although they look like identifiers, dates or free text.
    transpose : bool, default=False
        The file has features in rows, with their names in the first column.
    categorical : columns
        Read these as categories, even if they hold numbers.
    min_class_size : int, default=1
        Leave out the classes with fewer rows or, if there are groups, fewer groups.
    adjust : columns
        Covariates, which are kept apart from the features.
    where, merge, classes : list of str
        In this order: keep the rows with "COLUMN=VALUE", put classes together by "NEW=LEVEL", and keep only these
        classes. The first two can also be mappings, to one value or several.
    sheet : str or int, optional
        By default the largest that holds the target.
    separator, decimal, encoding : str, optional
        By default they are worked out from the content.
    header, last_row : int, optional
        The row of the names and the last row of data, counted from 1 as in a spreadsheet. `header=0` means no header.
    missing, not_missing : list of str
        More spellings of a missing value, such as "-999"; and usual ones, such as "NA", that are values here.
    detection_limits : {"half", "limit"}, optional
        Read "<x" as half of x, or as x, and ">x" as x. By default such cells are refused.
    samples : path or data frame, optional
        A sample sheet, joined by the samples' names. Its columns are features only if `keep` or `categorical` says so.
    sample_key : column, optional
        The sheet's column of names. By default the one that matches the table.
    long : three columns, optional
        The sample, the feature and the value, for a table with a row for each measurement.
    block : str, optional
        Where each sample has several columns, the words that mark those to read, such as "iBAQ".
    taxon_rank : str, optional
        The rank to read from a MetaPhlAn table, such as "genus". By default species.
    rename : list of str, or mapping
        "OLD=NEW" gives a column another name.
    absent_as_zero : bool, default=False
        The cells that a long table has no row for are zero, and not missing.

    Returns
    -------
    Table
        The features and labels, with a note on every guess.

    Raises
    ------
    InputError
        If the file cannot be read, or a cell could be read in two ways. The message gives the place and the remedy.

    Examples
    --------
    >>> import polars as pl
    >>> from lvqkit import read_table
    >>> frame = pl.DataFrame({"dose": [1.5, -999, 2.0], "sex": ["f", "m", "m"], "outcome": ["ill", "well", "ill"]})
    >>> table = read_table(frame, target="outcome", missing=-999)
    >>> table.feature_names
    ['dose', 'sex=m']
    >>> table.X.tolist()
    [[1.5, 0.0], [nan, 1.0], [2.0, 1.0]]
    """
    given = locals()
    columns, design, reading = (
        {one.name: given[one.name] for one in fields(cls)} for cls in (Columns, Design, Reading)
    )
    return table_of(path, target, Columns(**columns), Design(**design), Reading(**reading))


def table_of(source: Source, target: str | int | None, columns: Columns, design: Design, reading: Reading) -> Table:
    reading = with_spellings_as_text(reading)
    notes: list[str] = []
    wanted = [target] if isinstance(target, str) else []
    layout = read_layout(source, reading, wanted, notes, target=next(iter(wanted), None))
    roles = _given_roles(layout, target, columns)
    by_role = {role: name for name, role in roles.items()}
    target, groups = by_role.get("target"), by_role.get("groups")
    adjusted = _adjusted(layout, design, roles)
    _check_orientation(layout, target)
    notes += suggestion(layout, target)
    if reading.absent_as_zero and reading.long is None and layout.kind == Layout.kind:
        text = "{@absent_as_zero} has no effect here: it is for long tables and for new rows."
        notes.append(Note("idle_option", text, warning=True))
    if layout.body.is_frame:
        layout = _without_blank_rows(layout, notes)
    layout, filtered_by = filtered(layout, design.where, reading, notes)
    rows = labelled_rows(layout, target, groups, columns.min_class_size, design, reading, notes)
    layout, y = rows.layout, rows.y
    roles |= _made_constant(layout, [name for name in (*filtered_by, *adjusted) if name != target], reading, notes)
    adjusted = [name for name in adjusted if roles.get(name) != _CONSTANT]
    roles |= {name: "keep" for name in adjusted if roles.get(name) != "categorical"}
    numbers = read_numbers(layout.body, reading)
    roles = dict(column_roles(layout, numbers, roles, reading, notes))
    covariates = None
    if adjusted:
        covariates = read_covariates(layout, numbers, {name: roles[name] for name in adjusted}, reading, notes)
        roles |= dict.fromkeys(adjusted, "covariate")
    X, schema = build_features(layout, numbers, roles, reading, y, notes)
    notes += checks.duplicate_rows(X, layout.body)
    notes += row_checks.summary_rows(layout, roles)
    if y is not None:
        notes += row_checks.repeats(layout, roles, y, rows.groups)
    schema = replace(schema, target=target, groups=groups, merged=rows.merged)
    origin = Origin.of(layout, schema.identifiers)
    notes, annotations = checks.once_each(notes), _annotations(layout, schema)
    return Table(
        X, y, schema.feature_names, rows.groups, notes, roles, schema, covariates, origin, annotations, layout.kind
    )


def _annotations(layout: Layout, schema: Schema) -> dict[str, list[str]]:
    """A feature that came from the sample sheet has blank ones."""
    if not layout.annotations:
        return {}
    places = np.array([layout.columns[name] for name, _ in schema.features]) - layout.measured.start
    places = places.clip(max=len(layout.measured))
    return {name: texts.extend_constant("", 1).gather(places).to_list() for name, texts in layout.annotations.items()}


def _adjusted(layout: Layout, design: Design, roles: dict[str, str]) -> list[str]:
    names = list(dict.fromkeys(Finder(layout).find(column, "adjust") for column in several(design.adjust)))
    for name in (name for name in names if roles.get(name) in ("target", "groups", "drop")):
        text, remedy = "{name} is given as both {@adjust} and {other}.", "Leave out one of them."
        raise InputError(Note("two_roles", text, remedy, columns=[name], name=quoted(name), other=Option(roles[name])))
    return names


def _made_constant(layout: Layout, names: list[str], reading: Reading, notes: list[str]) -> dict[str, str]:
    constant = [name for name in names if len(Levels.of(layout.body, layout.columns[name], reading).names) < 2]
    if constant := list(dict.fromkeys(constant)):
        text = "Left out, since all rows that are used have one value: {names}."
        notes.append(Note("constant_columns", text, columns=constant, names=listed(constant)))
    return dict.fromkeys(constant, _CONSTANT)


def _given_roles(layout: Layout, target: str | int | None, columns: Columns) -> dict[str, str]:
    """Each role is named after its option, and a later one overrules an earlier."""
    finder, roles = Finder(layout), dict[str, str]()
    given = {role: several(getattr(columns, role)) for role in ("keep", "categorical", "drop")}
    given |= {role: [one] for role, one in (("target", target), ("groups", columns.groups)) if one is not None}
    for role, name in ((role, finder.find(column, role)) for role, some in given.items() for column in some):
        if role == "groups" and roles.get(name) == "target":
            text = "{@target} and {@groups} name the same column."
            remedy = "Groups are subjects or batches, not classes."
            raise InputError(Note("target_is_groups", text, remedy, columns=[name]))
        if role != "drop" and layout.body.declared.get(layout.columns[name]) == kinds.UNREADABLE:
            text = "The cells of {name} are not single numbers or texts, so it cannot be given as {option}."
            raise InputError(Note("unreadable_column", text, columns=[name], name=quoted(name), option=Option(role)))
        roles[name] = role
    return roles


def _without_blank_rows(layout: Layout, notes: list[str]) -> Layout:
    body = layout.body.without_blank_rows()
    if not len(body):
        raise InputError("Every cell of the data frame is missing. Check how it was made.")
    if n_blank := len(layout.body) - len(body):
        notes.append(Note("blank_rows", "Left out {rows}.", rows=counted(n_blank, "blank row")))
    return replace(layout, body=body)


def _check_orientation(layout: Layout, target: str | None) -> None:
    """Class labels along the top and different names down the side are a table on its side."""
    if not layout.repeated or layout.sample is not None:
        return
    names = list(layout.columns)
    n_different = len({name.rpartition(" (")[0] or name for name in names[1:]})
    if 1 < n_different <= (len(names) - 1) / 3 and target in (None, names[0]):
        first = layout.body.column(layout.columns[names[0]])
        if first.n_unique() > 0.9 * len(first) and not layout.body.transposed:
            raise InputError(
                Note(
                    "on_its_side",
                    "The first row repeats {names} like class labels, and the first column looks like names.",
                    "If features are in rows, pass {@transpose=True}.",
                    names=listed(sorted(layout.repeated)),
                )
            )
