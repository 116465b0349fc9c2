"""The names to show for columns that are known by a key, such as M17 or a whole lineage."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, counted, listed, quoted
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.cells.kinds import words
from lvqkit.tables.cells.spellings import loose, tidy
from lvqkit.tables.formats import Source, read_grid, read_sheets
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading, TableOptions

# The headings of a column of names, with the best first.
_HEADINGS = [
    re.compile(pattern)
    for pattern in (
        r"(gene )?symbol|(metabolite|compound|chemical|analyte|gene|protein|feature|full|display|common) names?",
        r"(variable )?label|metabolite|compound|biochemical|analyte",
        r"name",
    )
]
_SEARCHED = 12  # columns of a sheet
_LONGEST = 60  # letters of a typical name
_RANK = re.compile(r"[a-z]__(.*)")


def names_to_show(layout: Layout, source: Source, options: TableOptions | None, notes: list[Message]) -> dict[str, str]:
    """Each key's name to show: from the file of `names`, or else annotations, another sheet, a lineage or a label."""
    if options is not None and options.names is not None:
        names = _from_file(layout, options.names, options.encoding, notes)
    else:
        names = _from_annotations(layout) or _from_sheets(layout, source, notes) or _from_lineages(layout)
    names = {key: label for key, label in layout.names.items() if len(label) <= _LONGEST} | names
    names = {key: tidy(name) for key, name in names.items() if tidy(name) and not key.startswith(tidy(name))}
    uses = Counter([*names.values(), *(key for key in layout.columns if key not in names)])
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in names.items()}


def _from_file(layout: Layout, source: Source, encoding: str | None, notes: list[Message]) -> dict[str, str]:
    """The names in a file that the user gave for them."""
    grid = read_grid(source, Reading(encoding=encoding), [], [], is_sheet=True)
    names = _listed_in(grid, layout.columns, needs_heading=False)
    if not names:
        text = "{@names} names none of the table's columns, such as {shown}."
        remedy = "Each of its rows needs a column's key, and then the name to show."
        raise InputError(Note("bad_names", text, remedy, shown=listed(layout.columns, 4)))
    notes.append(Note("names", "{count} are shown by the names that were given.", count=counted(len(names), "column")))
    return names


def _from_annotations(layout: Layout) -> dict[str, str]:
    """The names in the annotation column that has the best heading."""
    heading = _best_heading(list(layout.annotations))
    if heading is None:
        return {}
    texts = list(layout.annotations.values())[heading].to_list()
    measured = layout.measured
    return {key: texts[place - measured.start] for key, place in layout.columns.items() if place in measured}


def _from_sheets(layout: Layout, source: Source, notes: list[Message]) -> dict[str, str]:
    """The names in the first sheet of the workbook that lists most of the columns."""
    for sheet, grid in read_sheets(source, 2).items():
        could_list = len(layout.columns) / 2 < len(grid) < 100 + 10 * len(layout.columns)
        names = _listed_in(grid, layout.columns, needs_heading=True) if could_list else {}
        if 2 * len(names) > len(layout.columns) and median(map(len, names.values())) <= _LONGEST:
            text = "The features are shown by their names in the sheet {sheet}."
            notes.append(Guess("names", text, answers=[Option("names")], sheet=quoted(sheet)))
            return names
    return {}


def _from_lineages(layout: Layout) -> dict[str, str]:
    """For each column that is named by a lineage, the last rank that has a name."""
    names = {}
    for key in (key for key in layout.columns if key.count("__") > 1):
        ranks = [_RANK.fullmatch(part.strip()) for part in re.split(r"[|;]", key)]
        if known := [rank[1].replace("_", " ") for rank in ranks if rank and rank[1].strip("_")]:
            names[key] = f"{known[-1]}, unclassified" if len(known) < len(ranks) else known[-1]
    return names


def _listed_in(grid: Grid, keys: Collection[str], needs_heading: bool) -> dict[str, str]:
    """The name that a grid lists for each key: under the best heading, or else in the column after the keys."""
    columns = [grid.column(i).to_list() for i in range(min(grid.width, _SEARCHED))]
    spelled = {loose(key): key for key in keys}
    matches = [[cell if cell in keys else spelled.get(loose(cell)) for cell in cells] for cells in columns]
    counts = [len(set(matched) - {None}) for matched in matches]
    if len(columns) < 2 or not max(counts):
        return {}
    of_keys = counts.index(max(counts))
    first = next(row for row, key in enumerate(matches[of_keys]) if key)
    headings = grid.names or [cells[first - 1] if first else "" for cells in columns]
    of_names = _best_heading(["" if i == of_keys else name for i, name in enumerate(headings[:_SEARCHED])])
    if of_names is None and needs_heading:
        return {}
    names = columns[(of_keys + 1) % len(columns) if of_names is None else of_names]
    return {key: name for key, name in zip(matches[of_keys], names, strict=True) if key}


def _best_heading(headings: Sequence[str]) -> int | None:
    """The index of the heading that is likeliest to stand above names, if there is one."""
    places = (i for pattern in _HEADINGS for i, heading in enumerate(headings) if pattern.fullmatch(words(heading)))
    return next(places, None)
