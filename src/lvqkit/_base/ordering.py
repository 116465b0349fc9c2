"""The order that levels have by their own spelling: 2 before 10, and IV before IX."""

import re
from collections.abc import Sequence

_ROMAN = ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_NUMBERED = re.compile(r"(?P<prefix>[^\d+-]*?)[ _]?(?P<number>-?\d+([.,]\d+)?)(?P<letter>[a-d+]?)")
_IN_ROMAN = re.compile(rf"(?P<prefix>(.*[ _])?)(?P<number>{'|'.join(_ROMAN)})(?P<letter>[a-d]?)")


def natural_order(labels: Sequence[str]) -> list[str] | None:
    """The labels from the lowest to the highest, if all are one word with a number or a Roman numeral; else None.

    A letter may follow, as in F2, "grade 3" or "Stage IIb".
    """
    for pattern in (_NUMBERED, _IN_ROMAN):
        matches = [match for label in labels if (match := pattern.fullmatch(label.casefold()))]
        if len(matches) < len(labels) or len({match["prefix"].strip(" _") for match in matches}) > 1:
            continue
        keys = [(_value(match["number"]), match["letter"]) for match in matches]
        if len(set(keys)) == len(keys):
            return [label for _, label in sorted(zip(keys, labels, strict=True))]
    return None


def _value(number: str) -> float:
    """The value of a number, or of a Roman numeral up to ten."""
    return _ROMAN.index(number) if number in _ROMAN else float(number.replace(",", "."))
