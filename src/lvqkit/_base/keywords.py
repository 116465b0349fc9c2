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
        keyword = inspect.Parameter.KEYWORD_ONLY
        extend_signature(function, [inspect.Parameter(one.name, keyword, default=one.default) for one in options])
        described = "\n".join(map(_described, options))
        function.__doc__ = re.sub(r"\*\*options\n.*", lambda _: described, inspect.getdoc(function) or "")
        return function

    return spell_out


def extend_signature(function: Callable[..., Any], keywords: list[inspect.Parameter]) -> None:
    signature = inspect.signature(function)
    own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
    vars(function)["__signature__"] = signature.replace(parameters=own + keywords)


def check_keywords(function: Callable[..., Any], given: Iterable[str]) -> None:
    known = inspect.signature(function).parameters
    for name in (name for name in given if name not in known):
        near = "".join(f" Did you mean {one!r}?" for one in difflib.get_close_matches(name, known, n=1))
        raise TypeError(f"{function.__name__}() has no keyword {name!r}.{near}")


def _described(one: Declaration) -> str:
    default = "one or several" if one.is_repeated else "optional" if one.default is None else f"default={one.default!r}"
    return f"{one.name} : {one.wanted}, {default}\n" + textwrap.indent(textwrap.fill(one.help, 100), "    ")
