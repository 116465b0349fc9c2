"""Questions about columns, which the columns' roles may answer."""

from collections import defaultdict
from typing import Any

from lvqkit._base.notes import Note, Question, listed
from lvqkit.tables.cells.kinds import ATTRIBUTE
from lvqkit.tables.columns.features import DROPPED

_SAID_APART = 3  # columns


def still_open(notes: list[str], roles: dict[str, str], given: dict[str, list[str]]) -> list[str]:
    """Without the questions that the roles answer. A marker that the user vouches for leaves a warning."""
    unused = {name for name, role in roles.items() if role in (DROPPED, ATTRIBUTE)}
    labelled = {
        name for note in notes if isinstance(note, Question) and note.code == "labelled_code" for name in note.columns
    }
    kept: list[str] = []
    for note in notes:
        if not isinstance(note, Question):
            kept.append(note)
        elif note.code == "giveaway" and set(note.columns) & set(given["keep"]):
            kept.append(
                Note(
                    "separates", note.text, "It was kept as a marker.", columns=note.columns, warning=True, **note.facts
                )
            )
        elif (note.code == "missing_code" and labelled.issuperset(note.columns)) or (
            note.code == "many_classes" and set(given["target"]) <= set(given["categorical"])
        ):
            continue
        elif not (note.columns and unused.issuperset(note.columns)):
            kept.append(note)
    return _once_each(kept)


def _once_each(notes: list[str]) -> list[str]:
    """What is said of column after column is said for the first, with the names of all."""
    alike: dict[object, list[Any]] = defaultdict(list)
    for place, note in enumerate(notes):
        is_of_one = isinstance(note, Note) and note.code in ("spelling", "giveaway") and len(note.columns) == 1
        alike[(type(note), getattr(note, "text", "")) if is_of_one else place].append(note)
    return [note for same in alike.values() for note in (same if len(same) <= _SAID_APART else [_for_all(same)])]


def _for_all(alike: list[Note]) -> Note:
    first = alike[0]
    names = [note.columns[0] for note in alike]
    text = first.text + " This holds for {n_columns:,} columns: {all_names}."
    facts = first.facts | {"n_columns": len(names), "all_names": listed(names, 30)}
    return type(first)(first.code, text, first.remedy, columns=names, warning=False, **facts)
