"""Bad input, as opposed to a fault of ours."""

from collections.abc import Iterator
from contextlib import contextmanager

OUR_FAULT = "This is a fault in lvqkit, and not in your input. Please report it."


class InputError(ValueError):
    """A table, a plan or an option cannot be used. The message names the cause and the remedy.

    Examples
    --------
    >>> import lvqkit
    >>> try:
    ...     lvqkit.make_cigars(0)
    ... except lvqkit.InputError as error:
    ...     print(error)
    n_samples must be a whole number of at least 1, not 0.
    """

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.note = args[0] if args else ""  # stays as it was raised, whereas `args` get a caller's wording


@contextmanager
def checking_input() -> Iterator[None]:
    """For scikit-learn's checks of what the user gave, which raise a plain ValueError."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(*error.args) from None
