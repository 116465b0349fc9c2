"""A column of follow-up times, and its unit."""

import re

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, Option, counted
from lvqkit.tables.cells.kinds import DATE, words
from lvqkit.tables.cells.numbers import Numbers, cell_refusal
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.layout import Layout

_UNITS = {
    "days": r"days?|tage?|(?<= )d",
    "weeks": r"weeks?|wks?|wochen",
    "months": r"months?|mos?|mths?|monate?",
    "years": r"years?|yrs?|jahre?",
}


def read_times(layout: Layout, numbers: Numbers, name: str) -> Array:
    """Each row's follow-up time. A text, a date, a gap and a negative number are refused; zero is a time."""
    body = layout.body
    column = layout.columns[name]
    times = numbers.values[column].copy()
    not_numbers = np.union1d(numbers.text_rows(column), numbers.limit_rows(column))
    if column not in numbers.doubts and (len(not_numbers) or body.declared.get(column) == DATE):
        text = "{place}: {cell} is not a number, and so no follow-up time."
        remedy = (
            "Give {@time} the length of the follow-up, as plain numbers in one unit, and the status its own column."
        )
        row = int(not_numbers[0]) if len(not_numbers) else 0
        raise cell_refusal(body, row, column, name, Note("time_is_text", text, remedy))
    numbers.check(body, column, name)
    check_complete(np.isnan(times), layout, name, "follow-up time")
    if (times < 0).any():
        text = "{place}: {cell} is negative, and a follow-up time cannot be ({cells} in all)."
        remedy = "Correct it, or leave those rows out with {@where}."
        cells = counted(int((times < 0).sum()), "such cell")
        problem = Note("negative_time", text, remedy, answers=[Option("where", f"{name}>=0")], cells=cells)
        raise cell_refusal(body, int((times < 0).argmax()), column, name, problem)
    return times


def unit_of(name: str | None) -> str | None:
    """The unit that a column of times has in its name: "days", "weeks", "months" or "years"; None if it has none."""
    named = [unit for unit, pattern in _UNITS.items() if re.search(rf"\b({pattern})\b", words(name or ""))]
    return named[0] if len(named) == 1 else None
