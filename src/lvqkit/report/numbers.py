"""How the report and the terminal write their numbers."""

import math
from collections.abc import Callable
from functools import partial

from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.measure import Measure


def number(value: float, digits: int = 3) -> str:
    """A number to so many significant digits, or whole if it is larger; empty for NaN."""
    if math.isnan(value):
        return ""
    if not 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"  # a year has no comma


def p_value(value: float) -> str:
    """A p-value or a q-value to two digits, or as "<0.001"."""
    return "<0.001" if value < 0.001 else number(value, 2)


def p_in_words(value: float | None) -> str:
    """A p-value as "p = 0.03" or "p < 0.001"; empty for None."""
    if value is None:
        return ""
    return "p < 0.001" if value < 0.001 else f"p = {p_value(value)}"


def percent(share: float) -> str:
    """A share in percent, with the digits that it takes to tell it from 0% and from 100%."""
    nearest = min(share, 1 - share)
    decimals = 0 if nearest <= 0 else min(6, max(0, math.ceil(-math.log10(nearest)) - 1))
    return f"{100 * share:.{decimals}f}".rstrip("0").rstrip(".") + "%" if decimals else f"{share:.0%}"


def rounded(value: float, measure: Measure) -> str:
    """A measure's value in whole percent or to two decimals. A further digit keeps it from looking perfect or zero."""
    if measure.has_unit:
        return number(value)
    is_nearly_one = 0.995 <= value < 1
    if not measure.is_share:
        return f"{min(value, 0.999):.3f}" if is_nearly_one else f"{value:.2f}"
    return f"{min(value, 0.999):.1%}" if is_nearly_one or 0 < value < 0.01 else f"{value:.0%}"


def interval(low: float, high: float, write: Callable[[float], str], joiner: str = " to ") -> str:
    """The limits of an interval, each written by `write`. Every interval that a user reads comes from here."""
    return f"{write(low)}{joiner}{write(high)}"


def with_interval(estimate: Estimate | None, write: Callable[[float], str], joiner: str = " to ") -> str:
    """An estimate as "value (low to high)"; empty for None."""
    if estimate is None:
        return ""
    return f"{write(estimate.value)} ({interval(estimate.low, estimate.high, write, joiner)})"


def in_brief(estimate: Estimate | None, measure: Measure) -> str:
    """An estimate as a table or a figure shows it, such as "0.91 (0.87–0.95)"; empty for None."""
    return with_interval(estimate, partial(rounded, measure=measure), "–")


def brief_interval(low: float, high: float, measure: Measure) -> str:
    """The limits of an interval as a table or a figure shows them, such as "0.87–0.95"."""
    return interval(low, high, partial(rounded, measure=measure), "–")


def in_full(estimate: Estimate | None) -> str:
    """An estimate to three decimals, as the terminal shows it; empty for None."""
    return with_interval(estimate, "{:.3f}".format)


def difference(estimate: Estimate) -> str:
    """A signed difference with its interval, with enough digits to show on which side of zero each limit lies."""
    limits = (estimate.low, estimate.high)
    digits = next((n for n in (3, 4, 5) if all(round(limit, n) or not limit for limit in limits)), 6)
    return with_interval(estimate, lambda value: f"{value:+.{digits}f}".replace("-", "−"))
