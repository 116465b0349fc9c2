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
from lvqkit.tables.options import Reading

# The headings of a column of names, with the best first.
_HEADINGS = [
    re.compile(pattern)
    for pattern in (
        r"(gene )?symbol|(metabolite|compound|chemical|analyte|gene|protein|feature|full|display|common) names?",
        r"(variable )?label|metabolite|compound|biochemical|analyte",
        r"name",
    )
]
_SEARCHED, _LONGEST = 12, 60  # columns of a sheet, and letters of a typical name
_RANK = re.compile(r"[a-z]__(.*)")


def names_to_show(layout: Layout, source: Source, given: "Source | None", notes: list[Message]) -> dict[str, str]:
    """From the file that is `given`, or else from the table's annotations, another sheet or a lineage."""
    if given is not None:
        found = _from_file(layout, given, notes)
    else:
        found = _from_annotations(layout) or _from_sheets(layout, source, notes) or _from_lineages(layout)
    found = {key: tidy(name) for key, name in found.items() if tidy(name) and not key.startswith(tidy(name))}
    uses = Counter([*found.values(), *(key for key in layout.columns if key not in found)])
    return {key: name if uses[name] == 1 else f"{name} ({key})" for key, name in found.items()}


def _from_file(layout: Layout, source: Source, notes: list[Message]) -> dict[str, str]:
    grid = read_grid(source, Reading(), [], [], is_sheet=True)
    if not (found := _listed_in(grid, layout.columns, needs_heading=False)):
        text = "{@names} names none of the table's columns, such as {shown}."
        remedy = "Each of its rows needs a column's key, and then the name to show."
        raise InputError(Note("bad_names", text, remedy, shown=listed(layout.columns, 4)))
    notes.append(Note("names", "{count} are shown by the names that were given.", count=counted(len(found), "column")))
    return found


def _from_annotations(layout: Layout) -> dict[str, str]:
    if (heading := _best_heading(list(layout.annotations))) is None:
        return {}
    texts = list(layout.annotations.values())[heading].to_list()
    return {
        key: texts[place - layout.measured.start] for key, place in layout.columns.items() if place in layout.measured
    }


def _from_sheets(layout: Layout, source: Source, notes: list[Message]) -> dict[str, str]:
    for sheet, grid in read_sheets(source, 2).items():
        could_list = len(layout.columns) / 2 < len(grid) < 100 + 10 * len(layout.columns)
        found = _listed_in(grid, layout.columns, needs_heading=True) if could_list else {}
        if 2 * len(found) > len(layout.columns) and median(map(len, found.values())) <= _LONGEST:
            text = "The features are shown by their names in the sheet {sheet}."
            notes.append(Guess("names", text, answers=[Option("names")], sheet=quoted(sheet)))
            return found
    return {}


def _from_lineages(layout: Layout) -> dict[str, str]:
    """The last rank that has a name."""
    found = {}
    for key in (key for key in layout.columns if key.count("__") > 1):
        ranks = [_RANK.fullmatch(part.strip()) for part in re.split(r"[|;]", key)]
        if known := [rank[1].replace("_", " ") for rank in ranks if rank and rank[1].strip("_")]:
            found[key] = known[-1] + ", unclassified" * (len(known) < len(ranks))
    return found


def _listed_in(grid: Grid, keys: Collection[str], needs_heading: bool) -> dict[str, str]:
    columns = [grid.column(i).to_list() for i in range(min(grid.width, _SEARCHED))]
    spelled = {loose(key): key for key in keys}
    matches = [[cell if cell in keys else spelled.get(loose(cell)) for cell in cells] for cells in columns]
    counts = [len(set(own) - {None}) for own in matches]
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
    places = (i for pattern in _HEADINGS for i, heading in enumerate(headings) if pattern.fullmatch(words(heading)))
    return next(places, None)
