"""The options for reading a table. Each is a keyword of `read_table` and `analyze`, a flag, and a key of a plan."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from lvqkit._base.checks import check_count
from lvqkit._base.options import Column, Named, Options, option, several

_IMPLIED_KINDS = {"time": "survival", "order": "ordered"}


@dataclass(frozen=True, kw_only=True)
class Columns(Options):
    """The options that give columns their roles."""

    title = "What the columns are for"

    target: Column | None = option(
        None,
        "The column that holds the outcome: a class, a grade, an amount, or the status at the end of a follow-up. "
        "Rows without one are left out.",
        label="Outcome",
        role="target",
    )
    outcome: Literal["classes", "ordered", "continuous", "survival"] | None = option(
        None,
        "The kind of outcome. By default classes, or continuous for many different numbers. A time implies survival, "
        "and an order implies ordered.",
        label="Kind of outcome",
    )
    order: tuple[str, ...] = option(
        (), "The levels of a grade or a stage, from the lowest to the highest. Numbers and Roman numerals need none."
    )
    time: Column | None = option(
        None,
        "For a prognosis: the time from the sample to the event or, without one, to the last contact.",
        label="Follow-up time",
        role="time",
    )
    groups: Column | None = option(
        None, "The subject, or another unit whose rows must stay together.", label="Subject column", role="groups"
    )
    independent_rows: bool = option(
        False,
        "Each row is a subject of its own, although names or values seem to repeat.",
        label="Each row is a different subject",
        excludes=("groups",),
    )
    centre: Column | None = option(
        None,
        "The hospital, study or site. Scores then come from centres that the model did not see.",
        label="Centre column",
        role="centre",
        aliases=("center",),
    )
    clinical: tuple[Column, ...] = option(
        (),
        "A feature that is no part of the assay, such as age. It is not normalised, and its gaps get the mean.",
        label="Clinical feature",
        role="clinical",
    )
    adjust: tuple[Column, ...] = option(
        (),
        "A covariate, such as age. Its part is taken out of every feature, and new rows need it.",
        label="Adjust for",
        role="covariate",
        is_read_by_model=True,
    )
    allow_confounder: tuple[Column, ...] = option(
        (),
        "Leave out a column that follows the class, such as a batch, without adjusting for it. The report says so.",
        role="left_out",
        label="Do not adjust for",
    )
    divide_by: Column | None = option(
        None,
        "Divide each value of the assay by this column, such as creatinine or an internal standard. New rows need it.",
        role="divisor",
        is_read_by_model=True,
        excludes=("normalize",),
    )
    only: tuple[Column, ...] = option(
        (),
        "Use these columns as features, and no others unless they are named as clinical or kept.",
        label="Use only",
        role="feature",
    )
    keep: tuple[Column, ...] = option(
        (),
        "Use a column although it looks like an identifier or a date, gives the label away, or is in the sample sheet.",
        label="Use as a feature",
        role="feature",
    )
    drop: tuple[Column, ...] = option((), "Leave a column out.", label="Leave out", role="left_out")
    categorical: tuple[Column, ...] = option(
        (), "Read a column as categories, even if it holds numbers.", label="Read as categories"
    )
    names: Path | None = option(
        None,
        "A table of the names to show for the features: a key and a name in each row.",
        label="Table of feature names",
    )
    identifier: tuple[str, ...] = option(
        (), "Columns that name the rows. To use one as a feature, add it to keep.", is_flag=False
    )
    left_out: tuple[str, ...] = option(
        (), "Other columns that are no features. To use one, add it to keep.", is_flag=False
    )


@dataclass(frozen=True, kw_only=True)
class ComparedRows(Options):
    """The options that choose the rows and the classes."""

    title = "Which rows are compared"

    where: tuple[str, ...] = option(
        (),
        "Keep the rows with COLUMN=VALUE; several values of one column are alternatives. Also !=, and for numbers "
        "<, <=, > and >=. COLUMN!= keeps the rows that have a value.",
        label="Keep rows with",
    )
    merge: tuple[str, ...] = option(
        (), "NEW=LEVEL puts a class into a new one, and NEW!=LEVEL all the others.", label="Merge classes"
    )
    classes: tuple[str, ...] = option((), "Compare only these classes.", label="Compare only")
    subgroup: tuple[str, ...] = option(
        (),
        "Give the figures also for each level of this column, or for both sides of a condition such as age>=65.",
        label="Subgroups",
    )
    min_class_size: int = option(
        1,
        "Leave out the classes with fewer rows or, if there are groups, fewer groups.",
        label="Smallest class",
        check=partial(check_count, least=0),
    )


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """The options that say how a file is written. What is not given is worked out from the file."""

    title = "How the file is written"

    assay: tuple[Named, ...] = option(
        (), "NAME=FILE, for one of several tables of measurements. The table itself is then the sample sheet."
    )
    samples: tuple[Path, ...] | None = option(
        None,
        "A sample sheet, which is joined by the samples' names. Its columns can have any role, and are features only "
        "if they are named.",
        label="Sample sheet",
    )
    sample_key: Column | None = option(
        None, "The sheet's column of names. By default the one that matches the table.", label="Sample sheet's key"
    )
    transpose: bool = option(
        False, "The file has features in rows, with their names in the first column.", label="Samples are in columns"
    )
    sheet: str | int | None = option(None, "A workbook's sheet or an R file's table. By default that with the target.")
    hidden: Literal["keep", "drop"] | None = option(
        None, "What to do with the hidden rows and columns of a sheet.", label="Hidden rows and columns"
    )
    separator: str | None = option(None, "One character, tab or space.")
    decimal: Literal[".", ","] | None = option(None, "The decimal mark, which settles 1,234.", label="Decimal mark")
    encoding: str | None = option(None, "Of every text file, such as cp1251. By default UTF-8, UTF-16 or cp1252.")
    header: int | None = option(
        None, "The row of the names, counted from 1 as in a spreadsheet; 0 if there is none.", label="Header row"
    )
    last_row: int | None = option(None, "The last row of data.")
    missing: tuple[str, ...] = option(
        (), "Another spelling of a missing value, such as -999; COLUMN=99 for one column alone.", label="Means missing"
    )
    not_missing: tuple[str, ...] = option(
        (), "What looks like a missing value, such as NA or 999, and is a value here.", label="Is not missing"
    )
    detection_limits: Literal["half", "limit"] | None = option(
        None, "Read <x as half of x, or as x, and >x as x. By default such cells are refused."
    )
    long: tuple[Column, Column, Column] | None = option(
        None, "SAMPLE FEATURE VALUE, for a table with a row for each measurement.", label="Long table"
    )
    block: str | None = option(
        None, "Where each sample has several columns, the words that mark those to read, such as iBAQ."
    )
    taxon_rank: str | None = option(None, "The rank to read from a MetaPhlAn table, such as genus. By default species.")
    rename: tuple[str, ...] = option((), "OLD=NEW gives a column another name, such as the one that a model knows.")
    absent_as_zero: bool = option(
        False,
        "Count as zero a model's features that new rows lack, and the cells that a long table has no row for.",
        label="Absent means zero",
    )

    @property
    def other_sources(self) -> list[Any]:
        """The sample sheets and the assays that are read beside the table."""
        return [*(self.samples or ()), *(assay.source for assay in self.assay)]


@dataclass(frozen=True, kw_only=True)
class TableOptions(Columns, ComparedRows, Reading):
    """All that decides what a file's table is."""

    @property
    def outcome_kind(self) -> str:
        """The kind of outcome that was named, or else the one that another option implies, or else classes."""
        implied = (kind for name, kind in _IMPLIED_KINDS.items() if several(getattr(self, name)))
        return self.outcome or next(implied, "classes")
