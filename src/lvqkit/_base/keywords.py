"""Declared options as the keywords of a function."""

import difflib
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from lvqkit._base.options import Declaration

_Function = TypeVar("_Function", bound=Callable[..., Any])


def with_keywords(options: list[Declaration]) -> Callable[[_Function], _Function]:
    """Spell out a function's `**options`, so that `help` and a notebook's completion show each."""

    def spell_out(function: _Function) -> _Function:
        kind = inspect.Parameter.KEYWORD_ONLY
        keywords = [inspect.Parameter(option.name, kind, default=option.default) for option in options]
        extend_signature(function, keywords)
        entries = "\n".join(map(_docstring_entry, options))
        function.__doc__ = re.sub(r"\*\*options\n.*", lambda _: entries, inspect.getdoc(function) or "")
        return function

    return spell_out


def extend_signature(function: Callable[..., Any], keywords: list[inspect.Parameter]) -> None:
    """Make a function's signature show these keywords in place of its `**options`."""
    signature = inspect.signature(function)
    named = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
    vars(function)["__signature__"] = signature.replace(parameters=named + keywords)


def check_keywords(function: Callable[..., Any], given: Iterable[str]) -> None:
    """Raise a TypeError for the first keyword that the function's signature lacks, and suggest a similar one."""
    known = inspect.signature(function).parameters
    for name in given:
        if name not in known:
            similar = difflib.get_close_matches(name, known, n=1)
            hint = f" Did you mean {similar[0]!r}?" if similar else ""
            raise TypeError(f"{function.__name__}() has no keyword {name!r}.{hint}")


def _docstring_entry(option: Declaration) -> str:
    """An option's entry in the Parameters section of a docstring."""
    if option.is_repeated:
        default = "one or several"
    elif option.default is None:
        default = "optional"
    else:
        default = f"default={option.default!r}"
    description = textwrap.indent(textwrap.fill(option.help, 100), "    ")
    return f"{option.name} : {option.wanted}, {default}\n{description}"
