"""The declared options as flags: their groups in the help, and their wording in messages."""

import inspect
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter

from lvqkit.api import (
    EVERYDAY_OPTIONS,
    Caller,
    Declaration,
    Named,
    Option,
    Plan,
    Running,
    declared,
    extend_signature,
    several,
)

_Command = TypeVar("_Command", bound=Callable[..., None])
_TITLES = list(dict.fromkeys(option.group for option in declared(Plan, Running).values()))
_EVERYDAY = "Everyday options"
_RARELY_NEEDED = ("How the file is written", "The model's settings")


@cache
def _group(title: str) -> Group:
    """The section of the help with this title. They follow the declarations, but the rarely needed are last."""
    if title in _RARELY_NEEDED:
        return Group(title, sort_key=len(_TITLES) + _RARELY_NEEDED.index(title))
    if title == _EVERYDAY:
        return Group(title, sort_key=-0.5)
    return Group(title, sort_key=_TITLES.index(title) if title in _TITLES else 0)


FILES = Group("Files", sort_key=-1)
Json = Annotated[bool, Parameter(group=_group(Running.title), help="Print the result as one JSON object.")]
Data = Annotated[Path, Parameter(group=FILES, help="The table: a row for each sample, or a matrix with --samples.")]
PlannedData = Annotated[
    list[Path] | None,
    Parameter(
        group=FILES,
        negative_iterable=(),
        help="The table; or its sample sheet and files of measurements, in any order. By default the plan's.",
    ),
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
        flags = [_parameter(option) for option in options]
        extend_signature(command, flags)
        command.__annotations__ |= {flag.name: flag.annotation for flag in flags}
        return command

    return spell_out


def _parameter(option: Declaration) -> inspect.Parameter:
    """An option as a keyword of a command's function, annotated with its flag and its help."""
    help_text = option.help
    if option.is_repeated:
        help_text += " Repeatable."
    if option.is_by_assay:
        help_text += f" [choices: {', '.join(option.choices)}]"
    parameter = Parameter(
        name=[f"--{name.replace('_', '-')}" for name in (option.name, *option.aliases)],
        group=_group(_EVERYDAY if option.name in EVERYDAY_OPTIONS else option.group),
        help=help_text,
        negative_bool="no-" if option.default is not False else (),
        show_default=option.default not in (None, ()),
    )
    annotation = Annotated[_parsed_type(option), parameter]  # type: ignore[valid-type]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation)


def _parsed_type(option: Declaration) -> Any:
    """The type that a flag is parsed as. What may be a name or a position is text, since a column may be named 3."""
    if option.is_by_assay or Named in option.kinds:
        return tuple[str, ...]
    if not {str, int} <= set(option.kinds):
        return option.annotation
    if option.is_repeated:
        return tuple[str, ...]
    return tuple[str, str, str] | None if option.n_values == 3 else str | None


def new_folder(stem: str, may_exist: bool) -> Path:
    """The first of stem, stem-2, stem-3 and so on that is free, or the stem itself if it may exist."""
    folders = (Path(stem if n == 1 else f"{stem}-{n}") for n in count(1))
    return next(folder for folder in folders if may_exist or not folder.exists())


def as_flag(option: Option) -> str:
    """An option in the command's wording."""
    name = option.name.replace("_", "-")
    value = option.value
    if name == "data":
        return "DATA"
    if name in ("validate", "recalibrate", "export"):
        return f"lvqkit {name}"
    if name == "select":
        return "lvqkit select" if value else "lvqkit train"
    if value is None or value is True:
        return f"--{name}"
    if value is False:
        return f"--no-{name}"
    if isinstance(value, tuple):
        return f"--{name} {shell_line(map(str, value))}"
    text = _in_quotes(value) if isinstance(value, str) and not _is_plain(option) else str(value)
    separator = "=" if str(value).startswith("-") else " "  # or the value would be read as a flag
    return f"--{name}{separator}{text}"


def _is_plain(option: Option) -> bool:
    """Whether an option's value is a number, one of its choices or a placeholder, and so needs no quotes."""
    choices = declared(Plan)[option.name].choices if option.name in declared(Plan) else ["all", "local"]
    text = str(option.value)
    last_part = text.rpartition("=")[2]
    is_placeholder = last_part in ("NEW", "LABEL", "FILE", "VALUE")
    is_number = bool(re.fullmatch(r"-?\d+(\.\d+)?", text))
    return last_part in choices or is_placeholder or is_number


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
    return shell_line(words)


def shell_line(words: Iterable[str]) -> str:
    """Words as one would type them into this system's shell."""
    if sys.platform != "win32":
        return shlex.join(words)
    # subprocess.list2cmdline would leave age>=65 bare, which the shell takes for a redirection.
    return " ".join(word if re.fullmatch(r"[\w=./:\\+-]+", word) else _in_quotes(word) for word in words)


def _in_quotes(text: str) -> str:
    """A text in the quotes of this system's shell. The command prompt of Windows knows only double ones."""
    if sys.platform != "win32":
        return shlex.quote(text) if "'" in text else f"'{text}'"
    # Backslashes are doubled only before a quote, the closing one too.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", text).replace('"', r"\"")
    return f'"{escaped}"'
