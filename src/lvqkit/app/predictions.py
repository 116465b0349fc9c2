"""Predictions as a clinician reads them: who, the answer, how sure it is, and why there is none."""

import csv
import io
from collections.abc import Callable
from itertools import islice
from pathlib import Path

_Row = dict[str, str]
_PLACE = "Place in the table"


def prediction_table(path: Path, positive: str | None, most: int) -> list[list[str]]:
    """The header and the first rows of a file of predictions, in words."""
    reader = csv.DictReader(io.StringIO(path.read_text("utf-8-sig")))
    rows = list(islice(reader, most))
    header = list(reader.fieldnames or ())
    identifiers = header[: header.index("prediction" if "prediction" in header else "risk")]
    answers = _answers(header, positive)
    has_reasons = any(row["reason"] for row in rows)
    if len({tuple(row[name] for name in identifiers) for row in rows}) < len(rows):  # as with a centre alone
        identifiers = [_PLACE, *identifiers]
        rows = [row | {_PLACE: str(place)} for place, row in enumerate(rows, 1)]
    lines = [[*identifiers, *answers, *(["Why there is no call"] if has_reasons else [])]]
    for row in rows:
        cells = ["No call", *[""] * (len(answers) - 1)] if row["reason"] else [cell(row) for cell in answers.values()]
        lines.append([*(row[name] for name in identifiers), *cells, *([row["reason"]] if has_reasons else [])])
    return lines


def _answers(header: list[str], positive: str | None) -> dict[str, Callable[[_Row], str]]:
    """For the kind of outcome that a header shows, the title of each column and how a row's cell is worded."""

    def percent_in(column: str) -> Callable[[_Row], str]:
        return lambda row: _percent(float(row[column]))

    def test_result(row: _Row) -> str:
        call = row["prediction"]
        is_positive = positive in (call, call.removeprefix("'"))  # a CSV marks text that looks like a formula
        return f"Test {'positive' if is_positive else 'negative'}: {call}"

    if "prediction" not in header:
        return {"Result": lambda row: f"{row['risk_group'].capitalize()} risk", "Risk": percent_in("risk")}
    if "prediction_low" in header:
        return {
            "Expected value": lambda row: _amount(row["prediction"]),
            "95% interval": lambda row: f"{_amount(row['prediction_low'])} to {_amount(row['prediction_high'])}",
        }
    if f"probability_{positive}" in header:
        return {"Result": test_result, f"Risk of {positive}": percent_in(f"probability_{positive}")}
    of_classes = [name for name in header[header.index("prediction") :] if name.startswith("probability_")]
    chances = {f"Probability of {name.removeprefix('probability_')}": percent_in(name) for name in of_classes}
    return {"Result": lambda row: row["prediction"], **chances}


def _amount(text: str) -> str:
    value = float(text)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _percent(probability: float) -> str:
    """A probability as the calculator words it, never as 0% or 100%: no model is quite sure."""
    if probability < 0.001:
        return "under 0.1%"
    if probability > 0.999:
        return "over 99.9%"
    return f"{probability:.1%}"
