"""`read_table`: from a file as people keep it, or a data frame, to features and labels."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.keywords import check_keywords, with_keywords
from lvqkit._base.notes import Guess, Message, Note, Option, counted, listed
from lvqkit._base.options import flags_of
from lvqkit._base.wording import PYTHON
from lvqkit.tables.assays import read_assays
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import Numbers
from lvqkit.tables.cells.spellings import column_codes
from lvqkit.tables.checks import rows as row_checks
from lvqkit.tables.checks.base import Column, Role, Samples
from lvqkit.tables.checks.columns import ColumnSource
from lvqkit.tables.checks.copies import copies_guess, copies_of
from lvqkit.tables.checks.gate import checked
from lvqkit.tables.columns.covariates import Covariates, read_covariates
from lvqkit.tables.columns.features import DROPPED, build_features, column_roles, numbers_of
from lvqkit.tables.columns.finder import Finder
from lvqkit.tables.columns.given import COLUMN_OPTIONS, given_columns, with_column_names
from lvqkit.tables.columns.levels import Levels
from lvqkit.tables.columns.names import names_to_show
from lvqkit.tables.contents import left_out_measurements, with_joined_sheets
from lvqkit.tables.formats import Source
from lvqkit.tables.layout import Layout, places_of_namesakes
from lvqkit.tables.layouts.long import suggestion
from lvqkit.tables.loading import read_layout
from lvqkit.tables.options import Reading, TableOptions
from lvqkit.tables.samples.contrasts import filtered
from lvqkit.tables.samples.grouping import (
    centre_guess,
    names_of_subjects,
    nested_subjects,
    read_centres,
    subject_findings,
)
from lvqkit.tables.samples.labels import Labelled, labelled_rows
from lvqkit.tables.samples.quantities import continuous_guess, level_order, level_places
from lvqkit.tables.samples.subgroups import read_subgroups, stages
from lvqkit.tables.schema import CLINICAL, COVARIATE, Schema
from lvqkit.tables.table import Origin, Table
from lvqkit.tables.targets import Target

_CONSTANT = "constant"
_ONCE_A_GENE = re.compile(
    r"(?i)(\d{4}-(03|09|10|12)-\d\d( 00:00:00)?|\d\d?-(mar|sep|oct|dec)|(mar|sep|oct|dec)-\d\d)( \(\d\))?"
)
_READ_BY_MODEL = [option for option in COLUMN_OPTIONS.values() if option.is_read_by_model]


@with_keywords(flags_of(TableOptions))
def read_table(path: Source, **options: Any) -> Table:
    """Read a data frame, CSV, TSV or whitespace-separated text (also gzipped), xlsx, xls, Parquet, ARFF,
    SPSS, Stata, SAS or R.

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
    notes: list[Message] = []
    table = table_of(layout_of(path, chosen, notes), chosen, notes, keeps_copies=True)
    for question in table.questions:
        warnings.warn(question, stacklevel=2)
    return replace(table, notes=[PYTHON.line(message) for message in table.messages])


def layout_of(source: Source, options: TableOptions, notes: list[Message]) -> Layout:
    """Read a source, with its sample sheets and its assays, into one layout."""
    wanted = [options.target] if isinstance(options.target, str) else []
    target = next(iter(wanted), None)
    table, options = with_joined_sheets(source, options, target, notes)
    read = read_assays if options.assay else read_layout
    layout = read(table, options, wanted, notes, target=target)
    if options.assay and options.names is None:
        return layout
    return replace(layout, names=names_to_show(layout, source, options, notes))


def table_of(layout: Layout, options: TableOptions, earlier: Sequence[Message], keeps_copies: bool = False) -> Table:
    """Choose the rows, give each column its role, build the features and pass all columns through the checks."""
    notes = list(earlier)
    options = with_column_names(layout, options)
    given = given_columns(layout, options)
    target = next(iter(given["target"]), None)
    _check_layout(layout, target, options)
    for column, _ in column_codes(options):
        Finder(layout).find(column, "missing")

    if not given["groups"] and not options.independent_rows:
        notes += suggestion(layout, target)
    if layout.body.is_frame:
        layout = _without_blank_rows(layout, notes)
    conditions = filtered(layout, options.where, options, notes)
    layout = row_checks.without_summaries(conditions.layout, target, notes)
    for guess in () if target is None else continuous_guess(layout, target, options):
        notes.append(guess)
        options = replace(options, outcome=guess.values["value"])
    groups = _groups(layout, given, options, notes)
    rows = labelled_rows(layout, target, groups, options, notes)
    layout = rows.layout
    settled = _with_guessed_roles(rows, given | {"groups": [groups] if groups else []}, options, notes)
    centre = next(iter(settled["centre"]), None)
    centres = None if centre is None else read_centres(layout, centre, options, notes)
    subjects = nested_subjects(rows, groups, centres, notes)

    numbers = numbers_of(layout, options)
    roles, covariates = _roles(layout, numbers, settled, conditions.columns, subjects, options, notes)
    time_column = next(iter(given["time"]), None)
    outcome = Target.read(rows, numbers, target, time_column, options.outcome_kind)
    source = ColumnSource(layout, options, given)
    # Building the features overwrites the numbers.
    columns = [
        *source.of_design(rows, target, conditions.compared, numbers),
        *outcome.columns(source),
        *_other_columns(source, roles, covariates, numbers),
    ]
    X, schema, categories = build_features(layout, numbers, roles, options, notes)
    schema = replace(schema, target=target, groups=groups, centre=centre, merged=rows.merged)
    schema = _with_levels(schema, rows.y, time_column, options)
    schema = _with_sources(schema, layout, _clinical(layout, schema, given["clinical"], notes))
    values_of = {name: values for (name, _), values in zip(schema.features, X.T, strict=True)}
    for name, values in values_of.items():
        role = Role.CLINICAL if name in schema.roles else Role.FEATURE
        columns.append(source.column(name, role, None if name in categories else values, categories.get(name)))
    notes += _dates_as_names(schema)
    if target is not None and not options.only:
        asked = [name for option, names in given.items() if option not in ("target", "time") for name in names]
        notes += left_out_measurements(options, layout, schema.feature_names, [target, *given["time"]], asked)

    origin = Origin.of(layout, schema.identifiers)
    copies, originals = copies_of(outcome.beside(X), outcome.classes, options.independent_rows)
    heights = level_places(rows.y, schema.order) if rows.y is not None and schema.order else outcome.amounts
    samples = Samples(X, outcome.classes, subjects, origin, options, copies, outcome.time, heights)
    table = Table(
        X,
        rows.y if outcome.amounts is None else outcome.amounts,
        schema.feature_names,
        groups=subjects,
        roles=roles,
        schema=schema,
        covariates=covariates,
        origin=origin,
        annotations=_annotations(layout, schema),
        layout=layout.kind,
        centres=centres,
        subgroups=read_subgroups(layout, options.subgroup, options, notes),
        messages=checked(columns, samples, _still_open(notes, roles)),
        subject_names=rows.groups,
        assay_counts=dict(layout.assay_counts),
        time=outcome.time,
        halves=None if outcome.amounts is None else outcome.classes,
    )
    if not len(copies):
        return table
    if keeps_copies:
        return replace(table, messages=[*table.messages, _copies_warning(copies, originals, origin)])
    return replace(table.without_rows(copies), messages=[*table.messages, copies_guess(copies, originals, origin)])


def _with_levels(schema: Schema, y: Array | None, time: str | None, options: TableOptions) -> Schema:
    """The schema with the target's levels: those of a status beside its time, or those of a grade in their order."""
    if y is None:
        return schema
    if time is not None:
        return replace(schema, time=time, statuses=np.unique(y).astype(str).tolist())
    if options.outcome_kind == "ordered":
        return replace(schema, order=level_order(y, str(schema.target), options.order))
    return schema


def _groups(layout: Layout, given: dict[str, list[str]], options: TableOptions, notes: list[Message]) -> str | None:
    """The column of the subjects, as given or as guessed. Dropping it does not make its rows independent."""
    groups = next(iter(given["groups"]), None)
    if not given["target"] or options.independent_rows or any(note.code == "looks_long" for note in notes):
        return groups
    free = () if groups else ("drop", "allow_confounder", "categorical")
    taken = {name for option, names in given.items() if option not in free for name in names}
    findings = list(subject_findings(layout, given["target"][0], groups, taken, options))
    notes += findings
    return next((finding.columns[0] for finding in findings if finding.is_guess), groups)


def _roles(
    layout: Layout,
    numbers: Numbers,
    given: dict[str, list[str]],
    filtered_by: list[str],
    subjects: Array | None,
    options: TableOptions,
    notes: list[Message],
) -> tuple[dict[str, str], Covariates | None]:
    """What each column is, and the values of those that a model reads beside its features."""
    companions = {name: option.role for option in _READ_BY_MODEL for name in given[option.name] if option.role}
    of_rows = {*given["target"], *given["time"], *given["groups"], *given["centre"]}
    may_be_constant = [name for name in (*filtered_by, *companions) if name not in of_rows]
    constant = _made_constant(layout, may_be_constant, options, notes)
    companions = {name: role for name, role in companions.items() if name not in constant}
    asked = _asked_roles(given) | constant
    roles = dict(column_roles(layout, numbers, asked, options, notes, _unwanted(layout, options, asked)))
    if subjects is not None:
        categories = [name for name, role in roles.items() if role == kinds.CATEGORY and name not in asked]
        for guess in names_of_subjects(layout, categories, subjects, options):
            notes.append(guess)
            roles |= dict.fromkeys(guess.columns, kinds.IDENTIFIER)
    if not companions:
        return roles, None
    return roles | companions, read_covariates(layout, numbers, companions, roles, given["keep"], options, notes)


def _other_columns(
    source: ColumnSource, roles: dict[str, str], covariates: Covariates | None, numbers: Numbers
) -> Iterator[Column]:
    """The columns that are no features, with their roles in the checks."""
    unused = []
    for name, role in roles.items():
        if covariates is not None and name in covariates.schema.roles:
            values = None if name in covariates.schema.levels else numbers.values[source.layout.columns[name]].copy()
            yield source.column(name, Role.COVARIATE if role == COVARIATE else Role.DIVISOR, values)
        elif role in (kinds.IDENTIFIER, DROPPED, kinds.ATTRIBUTE, kinds.CONTROL_PROBE):
            unused.append(name)
    identifiers = {name for name in unused if roles[name] == kinds.IDENTIFIER}
    yield from source.unused(unused, Role.UNUSED, numbers, identifiers)


def _with_sources(schema: Schema, layout: Layout, clinical: dict[str, str]) -> Schema:
    """The schema, with all that is needed to find its features again in new files."""
    used = [name for name, _ in schema.features]
    return replace(
        schema,
        roles=clinical,
        beside=places_of_namesakes(layout),
        choices=dict(layout.choices),
        names={name: layout.names[name] for name in used if name in layout.names},
        assays={name: layout.assays[name] for name in used if name in layout.assays and name not in clinical},
        assay_names=sorted(set(layout.assays.values())),
    )


def _still_open(notes: list[Message], roles: dict[str, str]) -> list[Message]:
    """The notes, without the reading's questions about columns that are not used."""
    unused = {name for name, role in roles.items() if role in (DROPPED, kinds.ATTRIBUTE)}
    return [note for note in notes if not (note.is_question and note.columns and unused.issuperset(note.columns))]


def _copies_warning(copies: Array, originals: Array, origin: Origin) -> Message:
    text = "The features of {count} repeat an earlier row's, as {second} repeats {first}."
    remedy = "A study counts them once; in folds of your own, they would make the score too good."
    places: dict[str, Any] = {"first": origin.place(originals[0]), "second": origin.place(copies[0])}
    return Note("duplicate_rows", text, remedy, warning=True, count=counted(len(copies), "row"), **places)


def _with_guessed_roles(
    rows: Labelled, given: dict[str, list[str]], options: TableOptions, notes: list[Message]
) -> dict[str, list[str]]:
    """Add to the given roles: the centre if a column plainly is one, and `drop` for a subgroup that a class lacks."""
    if rows.y is None:
        return given
    layout = rows.layout
    taken = {name for option, names in given.items() if option != "categorical" for name in names}
    taken |= set(_unwanted(layout, options, {}))
    guesses = [] if given["centre"] else list(centre_guess(layout, taken, options))
    centre = given["centre"] + [guess.columns[0] for guess in guesses]
    of_one_class = list(stages(layout, options.subgroup, rows.y, options))
    of_one_class = [guess for guess in of_one_class if guess.columns[0] not in {*taken, *centre}]
    notes += [*guesses, *of_one_class]
    return given | {"centre": centre, "drop": given["drop"] + [guess.columns[0] for guess in of_one_class]}


def _dates_as_names(schema: Schema) -> list[Message]:
    """Warn of a few features whose names look like genes that Excel has turned into dates."""
    names = [name for name, _ in schema.features if _ONCE_A_GENE.fullmatch(name)]
    if not names or len(names) > len(schema.features) / 5:
        return []
    text = "Some features are named like dates: {names}. Excel does that to genes such as MARCH1 and SEPT2."
    remedy = "Their values are unharmed; restore the names in the file, or with {@rename}."
    answers = [Option("rename")]
    return [Note("dates_as_names", text, remedy, answers=answers, columns=names, warning=True, names=listed(names))]


def _asked_roles(given: dict[str, list[str]]) -> dict[str, str]:
    """How each column that the user has named is to be read. Where two options agree, the later one says more."""
    kept = ("keep", "only", "clinical", *(option.name for option in _READ_BY_MODEL))
    asked = {name: "keep" for option in kept for name in given[option]}
    for name in given["categorical"]:
        if name in asked or not given["only"]:
            asked[name] = "categorical"
    asked |= dict.fromkeys(given["allow_confounder"], "drop")
    for option in ("drop", "target", "time", "groups", "centre"):
        asked |= dict.fromkeys(given[option], option)
    return asked


def _unwanted(layout: Layout, options: TableOptions, asked: dict[str, str]) -> dict[str, str]:
    """Columns that are no features even if they could be, and what they are then."""
    finder = Finder(layout)
    unwanted = dict.fromkeys(layout.columns if options.only else (), DROPPED)
    for names, role in ((options.left_out, DROPPED), (options.identifier, kinds.IDENTIFIER)):
        unwanted |= dict.fromkeys(filter(None, map(finder.get, names)), role)
    return {name: role for name, role in unwanted.items() if name not in asked}


def _clinical(layout: Layout, schema: Schema, given: list[str], notes: list[Message]) -> dict[str, str]:
    """The clinical features, each with that role.

    Beside those given, what describes the samples in a sheet or above a matrix is no part of the assay.
    """
    used = dict.fromkeys(column for column, _ in schema.features)
    if guessed := [name for name in used if name in layout.attributes and name not in given]:
        text = "Taken as clinical, since they describe the samples and are no part of the assay: {names}."
        notes.append(Guess("clinical", text, columns=guessed, names=listed(guessed, 12)))
    return {name: CLINICAL for name in used if name in given or name in layout.attributes}


def _annotations(layout: Layout, schema: Schema) -> dict[str, list[str]]:
    """For each annotation, a text for each feature. One that came from the sample sheet has blanks."""
    if not layout.annotations:
        return {}
    places = np.array([layout.columns[name] for name, _ in schema.features]) - layout.measured.start
    places = places.clip(max=len(layout.measured))
    return {name: texts.extend_constant("", 1).gather(places).to_list() for name, texts in layout.annotations.items()}


def _made_constant(layout: Layout, names: list[str], reading: Reading, notes: list[Message]) -> dict[str, str]:
    """Those of these columns that have one value in the rows that are used, with the role that leaves them out."""
    constant = [name for name in names if len(Levels.of(layout.body, layout.columns[name], reading).names) < 2]
    constant = list(dict.fromkeys(constant))
    if constant:
        text = "Left out, since all rows that are used have one value: {names}."
        notes.append(Note("constant_columns", text, columns=constant, names=listed(constant)))
    return dict.fromkeys(constant, _CONSTANT)


def _without_blank_rows(layout: Layout, notes: list[Message]) -> Layout:
    body = layout.body.without_blank_rows()
    if not len(body):
        raise InputError("Every cell of the data frame is missing. Check how it was made.")
    if n_blank := len(layout.body) - len(body):
        notes.append(Note("blank_rows", "Left out {rows}.", rows=counted(n_blank, "blank row")))
    return replace(layout, body=body)


def _check_layout(layout: Layout, target: str | None, reading: Reading) -> None:
    """Refuse an option that does not fit the layout, and a table on its side."""
    if reading.absent_as_zero and reading.long is None and layout.kind == Layout.kind:
        text = "{@absent_as_zero} is for long tables and for new rows, and this table is neither."
        raise InputError(Note("unused_option", text, "Leave it out."))
    _check_orientation(layout, target)


def _check_orientation(layout: Layout, target: str | None) -> None:
    """Refuse a table on its side, which has class labels along the top and different names down the side."""
    if not layout.repeated or layout.sample is not None:
        return
    names = list(layout.columns)
    n_different = len({name.rpartition(" (")[0] or name for name in names[1:]})
    if 1 < n_different <= (len(names) - 1) / 3 and target in (None, names[0]):
        first = layout.body.column(layout.columns[names[0]])
        if first.n_unique() > 0.9 * len(first) and not layout.body.transposed:
            text = "The first row repeats {names} like class labels, and the first column looks like names."
            remedy = "If features are in rows, {pass} {@transpose=True}."
            repeated = listed(sorted(layout.repeated))
            raise InputError(Note("on_its_side", text, remedy, answers=[Option("transpose", True)], names=repeated))
