"""The declared options as flags: their groups in the help, and their wording in messages."""

import inspect
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter

from lvqkit.api import Caller, Declaration, Named, Option, Plan, Running, declared, extend_signature, quoted, several

_Command = TypeVar("_Command", bound=Callable[..., None])
_TITLES = list(dict.fromkeys(one.group for one in declared(Plan, Running).values()))
_RARELY_NEEDED = "How the file is written"


@cache
def _group(title: str) -> Group:
    place = len(_TITLES) if title == _RARELY_NEEDED else _TITLES.index(title) if title in _TITLES else 0
    return Group(title, sort_key=place)


FILES = Group("Files", sort_key=-1)
Json = Annotated[bool, Parameter(group=_group(Running.title), help="Print the result as one JSON object.")]
Data = Annotated[Path, Parameter(group=FILES, help="The table: a row for each sample, or a matrix with --samples.")]
PlannedData = Annotated[
    Path | None,
    Parameter(group=FILES, help="The table: a row for each sample, or a matrix with --samples. By default the plan's."),
]
PlanPath = Annotated[
    Path | None, Parameter(group=FILES, help="The plan.toml of inspect or of an earlier result. Flags beside it win.")
]
Model = Annotated[Path, Parameter(group=FILES, help="A model.lvq, or the folder that holds it.")]
Folder = Annotated[Path, Parameter(group=FILES, help="The folder for the result.")]
NewFolder = Annotated[Path | None, Parameter(group=FILES, help="The folder for the result. By default a new one.")]
CalledBy = Annotated[Caller, Parameter(parse=False)]


def with_flags(options: Iterable[Declaration]) -> Callable[[_Command], _Command]:
    """Spell out a command's `**given`. It gets only the flags that were typed, so that a plan can set the others."""

    def spell_out(command: _Command) -> _Command:
        flags = [_parameter(one) for one in options]
        extend_signature(command, flags)
        command.__annotations__ |= {flag.name: flag.annotation for flag in flags}
        return command

    return spell_out


def _parameter(one: Declaration) -> inspect.Parameter:
    parameter = Parameter(
        name=[f"--{name.replace('_', '-')}" for name in (one.name, *one.aliases)],
        group=_group(one.group),
        help=one.help + " Repeatable." * one.is_repeated + f" [choices: {', '.join(one.choices)}]" * one.is_by_assay,
        negative_bool="no-" if one.default is not False else (),
        show_default=one.default not in (None, ()),
    )
    annotation = Annotated[_typed(one), parameter]  # type: ignore[valid-type]
    return inspect.Parameter(one.name, inspect.Parameter.KEYWORD_ONLY, default=one.default, annotation=annotation)


def _typed(one: Declaration) -> Any:
    """What may be a name or a position is parsed as text, since a column may be named 3."""
    if one.is_by_assay or Named in one.kinds:
        return tuple[str, ...]
    if not {str, int} <= set(one.kinds):
        return one.annotation
    if one.is_repeated:
        return tuple[str, ...]
    return tuple[str, str, str] | None if one.n_values == 3 else str | None


def new_folder(stem: str, may_exist: bool) -> Path:
    folders = (Path(stem if n == 1 else f"{stem}-{n}") for n in count(1))
    return next(folder for folder in folders if may_exist or not folder.exists())


def as_flag(option: Option) -> str:
    name, value = option.name.replace("_", "-"), option.value
    if name == "data":
        return "DATA"
    if name in ("validate", "recalibrate", "export"):
        return f"lvqkit {name}"
    if name == "select":
        return "lvqkit select" if value else "lvqkit train"
    if value is None or isinstance(value, bool):
        return f"--{'no-' * (value is False)}{name}"
    if isinstance(value, tuple):
        return f"--{name} {shlex.join(map(str, value))}"
    text = quoted(value) if isinstance(value, str) and not _is_plain(option) else str(value)
    return f"--{name}{'=' if str(value).startswith('-') else ' '}{text}"


def _is_plain(option: Option) -> bool:
    """Whether its value is a number or one of its choices, and so needs no quotes."""
    choices = declared(Plan)[option.name].choices if option.name in declared(Plan) else ["all", "local"]
    text = str(option.value)
    is_placeholder = text.rpartition("=")[2] in ("NEW", "LABEL", "FILE", "VALUE")
    return text.rpartition("=")[2] in choices or is_placeholder or bool(re.fullmatch(r"-?\d+(\.\d+)?", text))


def command_line(command: str, paths: Sequence[Path], options: Mapping[str, Any]) -> str:
    """What one would type to give these options."""
    words = ["lvqkit", command, *map(str, paths)]
    for name, value in options.items():
        flag = as_flag(Option(name))
        if value is None:
            continue
        if isinstance(value, bool):
            words.append(as_flag(Option(name, value)))
        elif name in declared(Plan) and declared(Plan)[name].n_values == 3:
            words += [flag, *value]
        else:
            for text in map(str, several(value)):
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
