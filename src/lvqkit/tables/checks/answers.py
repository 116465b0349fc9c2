"""Questions about columns, which the columns' roles may answer."""

from lvqkit._base.notes import Note, Question
from lvqkit.tables.columns.features import ATTRIBUTE, DROPPED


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
    return kept
