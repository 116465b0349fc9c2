"""`read_table`: from a file as people keep it, or a data frame, to features and labels."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.keywords import check_keywords, with_keywords
from lvqkit._base.notes import Guess, Note, counted, listed
from lvqkit._base.options import flags_of
from lvqkit.tables.assays import read_assays
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.spellings import column_codes
from lvqkit.tables.checks import rows as row_checks
from lvqkit.tables.checks.answers import still_open
from lvqkit.tables.checks.batches import batch_notes
from lvqkit.tables.checks.copies import copies_of
from lvqkit.tables.columns.covariates import read_covariates
from lvqkit.tables.columns.features import DROPPED, build_features, column_roles, numbers_of
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.given import COLUMN_OPTIONS, given_columns
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.columns.names import names_to_show
from lvqkit.tables.formats import Source
from lvqkit.tables.layout import Layout, places_of_namesakes
from lvqkit.tables.layouts.long import suggestion
from lvqkit.tables.loading import read_layout
from lvqkit.tables.options import Reading, TableOptions
from lvqkit.tables.samples.centres import centre_findings, read_centres
from lvqkit.tables.samples.contrasts import filtered
from lvqkit.tables.samples.grouping import with_subjects
from lvqkit.tables.samples.labels import labelled_rows
from lvqkit.tables.samples.origin import Origin
from lvqkit.tables.samples.subgroups import read_subgroups, stages
from lvqkit.tables.samples.subjects import other_repeats
from lvqkit.tables.schema import CLINICAL, Schema
from lvqkit.tables.table import Table

_CONSTANT = "constant"
_ONCE_A_GENE = re.compile(
    r"(?i)(\d{4}-(03|09|10|12)-\d\d( 00:00:00)?|\d\d?-(mar|sep|oct|dec)|(mar|sep|oct|dec)-\d\d)( \(\d\))?"
)
_READ_BY_MODEL = [one for one in COLUMN_OPTIONS.values() if one.is_read_by_model]


@with_keywords(flags_of(TableOptions))
def read_table(path: Source, **options: Any) -> Table:
    """Read a data frame, CSV, TSV or whitespace-separated text (also gzipped), xlsx, xls, Parquet, ARFF,
    SPSS, Stata or SAS.

    Columns are given by name, or by position as in Python. `where`, `merge` and `rename` can also be mappings, to one
    value or several. Each keyword is also a flag of the commands.

    Parameters
    ----------
    path : path or data frame
        A pandas or polars frame keeps its types, and takes no `sheet`, `separator`, `encoding`, `header` or `last_row`.
    **options
        The options for a table, which the manual lists below.

    Returns
    -------
    Table
        The features and labels, with a note on every guess. What would stop a study is in its `questions`, and is
        also given as a warning.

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
    check_keywords(read_table, options)
    chosen = TableOptions(**options)
    notes: list[str] = []
    table = table_of(layout_of(path, chosen, notes), chosen, notes)
    copies, originals = copies_of(table.X, table.y)
    if len(copies) and not chosen.independent_rows:
        text = "The features of {rows} repeat an earlier row's, as {second} repeats {first}."
        remedy = "A study counts them once; in folds of your own, they would make the score too good."
        first, second = (table._row_name(rows[0]).lower() for rows in (originals, copies))
        count = counted(len(copies), "row")
        table.notes.append(Note("duplicate_rows", text, remedy, warning=True, rows=count, first=first, second=second))
    for question in table.questions:
        warnings.warn(str(question), stacklevel=2)
    return table


def layout_of(source: Source, options: TableOptions, notes: list[str]) -> Layout:
    wanted = [options.target] if isinstance(options.target, str) else []
    read = read_assays if options.assay else read_layout
    layout = read(source, options, wanted, notes, target=next(iter(wanted), None))
    if options.assay and options.names is None:
        return layout
    return replace(layout, names=names_to_show(layout, source, options.names, notes))


def table_of(layout: Layout, options: TableOptions, earlier_notes: list[str]) -> Table:
    notes = list(earlier_notes)
    given = given_columns(layout, options)
    target, groups, centre = (next(iter(given[option]), None) for option in ("target", "groups", "centre"))
    _check_layout(layout, target, options)
    for column, _ in column_codes(options):
        Finder(layout).find(column, "missing")
    looks_long = [] if groups or options.independent_rows else list(suggestion(layout, target))
    notes += looks_long
    if layout.body.is_frame:
        layout = _without_blank_rows(layout, notes)
    layout, filtered_by = filtered(layout, options.where, options, notes)
    layout = row_checks.without_summaries(layout, target, notes)
    if target is not None and not (looks_long or options.independent_rows):
        given = with_subjects(layout, given, options, notes)
        groups = next(iter(given["groups"]), None)
    rows = labelled_rows(layout, target, groups, options, options, notes)
    layout = rows.layout
    if rows.y is not None:
        given = _with_design(layout, given, rows.y, options, notes)
        centre = next(iter(given["centre"]), None)

    companions = {name: one.role for one in _READ_BY_MODEL for name in given[one.name] if one.role}
    may_be_constant = [name for name in (*filtered_by, *companions) if name not in (target, groups, centre)]
    constant = _made_constant(layout, may_be_constant, options, notes)
    companions = {name: role for name, role in companions.items() if name not in constant}
    numbers = numbers_of(layout, options)
    asked = _asked_of(given) | constant
    roles = dict(column_roles(layout, numbers, asked, options, notes, _unwanted(layout, options, asked)))
    covariates = None
    if companions:
        covariates = read_covariates(layout, numbers, companions, roles, given["keep"], options, notes)
    roles |= companions

    X, schema = build_features(layout, numbers, roles, options, rows.y, notes)
    clinical = _clinical(layout, schema, given["clinical"], notes)
    schema = replace(schema, target=target, groups=groups, centre=centre, merged=rows.merged, roles=clinical)
    schema = replace(schema, beside=places_of_namesakes(layout), choices=dict(layout.choices))
    schema = replace(schema, names={key: layout.names[key] for key, _ in schema.features if key in layout.names})
    of_assays = (key for key, _ in schema.features if key in layout.assays and key not in clinical)
    schema = replace(
        schema, assays={key: layout.assays[key] for key in of_assays}, assay_names=sorted(set(layout.assays.values()))
    )
    if rows.y is not None:
        notes += batch_notes(layout, roles, asked, rows.y)
    notes += _dates_as_names(schema)
    is_settled = options.independent_rows or looks_long or any(getattr(n, "code", "") == "subjects" for n in notes)
    if rows.y is not None and not is_settled and (rows.groups is None or len(np.unique(rows.groups)) == len(X)):
        identifiers = [name for name, role in roles.items() if role == kinds.IDENTIFIER or _is_dropped_name(name, role)]
        identifiers = [name for name in identifiers if not kinds.named_as_bookkeeping(name)]
        notes += other_repeats(layout, identifiers, rows.y, options)
    centres = None if centre is None else read_centres(layout, centre, options, notes)
    return Table(
        X,
        rows.y,
        schema.feature_names,
        groups=rows.groups,
        notes=still_open(notes, roles, given),
        roles=roles,
        schema=schema,
        covariates=covariates,
        origin=Origin.of(layout, schema.identifiers),
        annotations=_annotations(layout, schema),
        layout=layout.kind,
        centres=centres,
        subgroups=read_subgroups(layout, options.subgroup, options, notes),
    )


def _with_design(
    layout: Layout, given: dict[str, list[str]], y: Array, options: TableOptions, notes: list[str]
) -> dict[str, list[str]]:
    """With the centre, if a column plainly is one, and without the features that only one class has a record of."""
    taken = {name for option, names in given.items() if option != "categorical" for name in names}
    taken |= set(_unwanted(layout, options, {}))
    findings = [] if given["centre"] else list(centre_findings(layout, taken, y, options))
    centre = [one.columns[0] for one in findings if isinstance(one, Guess)]
    of_one_class = [
        one for one in stages(layout, options.subgroup, y, options) if one.columns[0] not in taken | {*centre}
    ]
    notes += [*findings, *of_one_class]
    return given | {
        "centre": given["centre"] or centre,
        "drop": given["drop"] + [one.columns[0] for one in of_one_class],
    }


def _dates_as_names(schema: Schema) -> list[Note]:
    names = [name for name, _ in schema.features if _ONCE_A_GENE.fullmatch(name)]
    if not names or len(names) > len(schema.features) / 5:
        return []
    text = "Some features are named like dates: {names}. Excel does that to genes such as MARCH1 and SEPT2."
    remedy = "Their values are unharmed; restore the names in the file, or with {@rename}."
    return [Note("dates_as_names", text, remedy, columns=names, warning=True, names=listed(names))]


def _is_dropped_name(name: str, role: str) -> bool:
    return role == DROPPED and kinds.named_as_identifier(name, 11, 0)


def _asked_of(given: dict[str, list[str]]) -> dict[str, str]:
    """How each column that the user has named is to be read. Where two options agree, the later one says more."""
    kept = ("keep", "only", "clinical", *(one.name for one in _READ_BY_MODEL))
    asked = {name: "keep" for option in kept for name in given[option]}
    for name in given["categorical"]:
        if name in asked or not given["only"]:
            asked[name] = "categorical"
    for option in ("drop", "target", "groups", "centre"):
        asked |= dict.fromkeys(given[option], option)
    return asked


def _unwanted(layout: Layout, options: TableOptions, asked: dict[str, str]) -> dict[str, str]:
    """Columns that are no features even if they could be, and what they are then."""
    finder = Finder(layout)
    unwanted = dict.fromkeys(layout.columns if options.only else (), DROPPED)
    for names, role in ((options.left_out, DROPPED), (options.identifier, kinds.IDENTIFIER)):
        unwanted |= dict.fromkeys(filter(None, map(finder.get, names)), role)
    return {name: role for name, role in unwanted.items() if name not in asked}


def _clinical(layout: Layout, schema: Schema, given: list[str], notes: list[str]) -> dict[str, str]:
    """What describes the samples, in a sheet or above a matrix, is no part of the assay."""
    used = dict.fromkeys(column for column, _ in schema.features)
    if guessed := [name for name in used if name in layout.attributes and name not in given]:
        text = "Taken as clinical, since they describe the samples and are no part of the assay: {names}."
        notes.append(Guess("clinical", text, columns=guessed, names=listed(guessed, 12)))
    return {name: CLINICAL for name in used if name in given or name in layout.attributes}


def _annotations(layout: Layout, schema: Schema) -> dict[str, list[str]]:
    """A feature that came from the sample sheet has blank ones."""
    if not layout.annotations:
        return {}
    places = np.array([layout.columns[name] for name, _ in schema.features]) - layout.measured.start
    places = places.clip(max=len(layout.measured))
    return {name: texts.extend_constant("", 1).gather(places).to_list() for name, texts in layout.annotations.items()}


def _made_constant(layout: Layout, names: list[str], reading: Reading, notes: list[str]) -> dict[str, str]:
    constant = [name for name in names if len(Levels.of(layout.body, layout.columns[name], reading).names) < 2]
    if constant := list(dict.fromkeys(constant)):
        text = "Left out, since all rows that are used have one value: {names}."
        notes.append(Note("constant_columns", text, columns=constant, names=listed(constant)))
    return dict.fromkeys(constant, _CONSTANT)


def _without_blank_rows(layout: Layout, notes: list[str]) -> Layout:
    body = layout.body.without_blank_rows()
    if not len(body):
        raise InputError("Every cell of the data frame is missing. Check how it was made.")
    if n_blank := len(layout.body) - len(body):
        notes.append(Note("blank_rows", "Left out {rows}.", rows=counted(n_blank, "blank row")))
    return replace(layout, body=body)


def _check_layout(layout: Layout, target: str | None, reading: Reading) -> None:
    if reading.absent_as_zero and reading.long is None and layout.kind == Layout.kind:
        text = "{@absent_as_zero} is for long tables and for new rows, and this table is neither."
        raise InputError(Note("unused_option", text, "Leave it out."))
    _check_orientation(layout, target)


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
