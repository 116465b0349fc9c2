"""How a report writes its numbers."""

import math
from typing import Any

from lvqkit.evaluation.scores import Score


def number(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return ""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def percent(share: float) -> str:
    """With the digits that it takes to tell it from 0% and from 100%."""
    nearest = min(share, 1 - share)
    decimals = 0 if nearest <= 0 else min(6, max(0, math.ceil(-math.log10(nearest)) - 1))
    return f"{100 * share:.{decimals}f}".rstrip("0").rstrip(".") + "%" if decimals else f"{share:.0%}"


def rounded(value: float, figure: str) -> str:
    """An AUC or a rate. Only a perfect one looks perfect."""
    if figure == "auc":
        return f"{min(value, 0.999):.3f}" if 0.995 <= value < 1 else f"{value:.2f}"
    return f"{min(value, 0.999):.1%}" if 0.995 <= value < 1 or 0 < value < 0.01 else f"{value:.0%}"


def with_interval(score: Score | None, figure: str) -> str:
    if score is None:
        return ""
    value, low, high = (rounded(one, figure) for one in (score.value, score.low, score.high))
    return f"{value} ({low}–{high})"


def difference(score: Score) -> str:
    """With enough digits to show on which side of zero each limit lies."""
    parts = score.value, score.low, score.high
    digits = next((n for n in (3, 4, 5) if all(round(one, n) or not one for one in parts[1:])), 6)
    return "{} ({} to {})".format(*(f"{one:+.{digits}f}".replace("-", "−") for one in parts))


def score_in(figures: dict[str, Any], name: str) -> Score | None:
    """From the form that the JSON has."""
    return None if figures.get(name) is None else Score(figures[name], *figures[f"{name}_interval"])
