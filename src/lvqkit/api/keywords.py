"""`analyze`: the study, with each flag of the commands as a keyword."""

import difflib
import inspect
import os
import re
import warnings
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lvqkit._base.errors import InputError
from lvqkit._base.options import Diagnosing, Modelling, Preparing, Running, Selecting
from lvqkit._base.reading import Columns, Design, Reading
from lvqkit.api.request import Caller, Request
from lvqkit.api.tasks import run_study

if TYPE_CHECKING:
    from lvqkit.api.study import Study

_GROUPS: dict[str, Any] = {
    "modelling": Modelling,
    "selecting": Selecting,
    "preparing": Preparing,
    "design": Design,
    "diagnosing": Diagnosing,
    "columns": Columns,
    "reading": Reading,
    "running": Running,
}
_DEFAULTS = {one.name: one.default for group in _GROUPS.values() for one in fields(group)}


def analyze(
    data: Any, target: str | int, *, select: bool = True, out: str | os.PathLike[str] | None = None, **options: Any
) -> "Study":
    """Select features, train a classifier and score the whole procedure on held-out rows, as `lvqkit select` does.

    Every flag of the command is a keyword, with the same default and the same result. What may make the result wrong
    is given as a warning, and is also kept in it.

    Parameters
    ----------
    data : path, or pandas or polars data frame
        The table, with one row for each sample.
    target : str or int
        The column that holds the class, by name or by position.
    select : bool, default=True
        False uses all features, as `lvqkit train` does.
    out : path, optional
        A folder to save the result in.
    **options
        The options of the command, with `_` for `-`.

    Returns
    -------
    Study

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_wine
    >>> study = lvqkit.analyze(load_wine(as_frame=True).frame, "target", panel=3, folds=3, jobs=1)
    >>> len(study.to_dict()["selected"])
    3
    """
    for name in options.keys() - _DEFAULTS.keys():
        near = difflib.get_close_matches(name, _DEFAULTS, n=1)
        raise TypeError(f"analyze() has no keyword {name!r}." + "".join(f" Did you mean {one!r}?" for one in near))
    if target is None:
        raise InputError("target must name the column that holds the class.")
    if options.get("reject", "") is None:  # as NafesSelector spells it
        options["reject"] = "none"
    groups = {
        name: group(**{one.name: options[one.name] for one in fields(group) if one.name in options})
        for name, group in _GROUPS.items()
    }
    request = Request(data, target, None if out is None else Path(out), **groups)
    given = {"target": target, **({} if select else {"select": False}), **options}
    source = repr(os.fspath(data)) if request.is_file else "data"
    command = f"lvqkit.analyze({source}, {', '.join(f'{name}={_shown(value)}' for name, value in given.items())})"
    study = run_study(request, Caller(command), select)
    for warning in study.to_dict()["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return study


def _shown(value: object) -> str:
    """A data frame's own text would put its rows into the report."""
    return "frame" if hasattr(value, "columns") else repr(value)


def _spell_out_options() -> None:
    """So that `help` and a notebook's completion show each keyword, from its one declaration."""
    own = [one for one in inspect.signature(analyze).parameters.values() if one.kind != one.VAR_KEYWORD]
    others = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value) for name, value in _DEFAULTS.items()
    ]
    vars(analyze)["__signature__"] = inspect.signature(analyze).replace(parameters=own + others)
    described = "\n".join((inspect.getdoc(group) or "").partition("-" * 10 + "\n")[2] for group in _GROUPS.values())
    analyze.__doc__ = re.sub(r"\*\*options\n.*", lambda _: described, inspect.getdoc(analyze) or "")


_spell_out_options()
