"""Checks on single arguments. `name` is the argument's own, so that a command can word it as its flag."""

from numbers import Integral, Real

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option


def check_count(name: str, value: object, least: int = 1) -> int:
    """Return a whole number of at least `least`, and refuse anything else."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise refusal(name, f"a whole number of at least {least}", value)
    return int(value)


def check_number(name: str, value: object, *, positive: bool = False) -> float:
    """Return a finite number of at least 0 or, if `positive`, above 0, and refuse anything else."""
    if not isinstance(value, Real) or not 0 <= float(value) < float("inf") or (positive and value == 0):
        wanted = "a finite number above 0" if positive else "a finite number of at least 0"
        raise refusal(name, wanted, value)
    return float(value)


def check_share(name: str, value: object) -> float:
    """Return a number strictly between 0 and 1, and refuse anything else."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise refusal(name, "a number between 0 and 1", value)
    return float(value)


def check_choice(name: str, value: object, choices: tuple[str | None, ...], other: str = "") -> None:
    """Refuse a value that is none of the choices. `other` says what else is allowed, which the caller has ruled out."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        wanted = f"one of {', '.join(map(repr, choices))}"
        if other:
            wanted = f"{other} or {wanted}"
        raise refusal(name, wanted, value)


def refusal(name: str, wanted: str, value: object) -> InputError:
    """The error for an argument whose value is not what is `wanted`."""
    text = "{option} must be {wanted}, not {value!r}."
    return InputError(Note("bad_value", text, option=Option(name), wanted=wanted, value=value))
