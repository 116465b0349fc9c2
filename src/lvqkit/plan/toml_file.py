"""A plan as `plan.toml`, for a person to read and edit."""

import difflib
import os
import re
import textwrap
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import tomlkit

from lvqkit import __version__
from lvqkit._base.errors import InputError, refusals_in
from lvqkit._base.limits import check_limit
from lvqkit._base.notes import Message, Note, Option, listed, quoted
from lvqkit._base.options import Declaration, Named, declared, several, with_sources
from lvqkit._base.wording import Wording
from lvqkit.plan.options import Plan
from lvqkit.plan.rules import check_rules, inapplicable, is_default

_VERSION_KEY = "version"
_HASH_KEY = "data_sha256"
_WIDTH = 100  # of a comment or a list, in characters
# Setting one of these keys is an answer even at its default, so it is written only if the user has set it.
ANSWERED_BY_DEFAULT = ("normalize",)
_HEADING = (
    "The plan of a study. Edit it, and give it to lvqkit select or train as their plan. A line that starts with # is "
    "not read: remove the # to set that key."
)


@dataclass(frozen=True)
class PlanFile:
    """A plan as it was read from a file."""

    path: Path
    plan: Plan
    data_sha256: str | None  # of the data that it was written for
    keys: frozenset[str]  # that it sets
    lists_defaults: bool  # as versions before 0.3 did, so that a key need not be the user's

    def answers(self, data_sha256: str) -> frozenset[str]:
        """The keys that the user has set, for a run on these data."""
        if not self.lists_defaults:
            return self.keys
        # Such a file left out the key of an open question.
        defaults = {"normalize"} if self.data_sha256 != data_sha256 else set()
        return self.keys - {name for name in defaults if is_default(self.plan, name)}


def as_key(option: Option) -> str:
    """An option in the wording of a plan file."""
    return option.name if option.value is None else f"{option.name} = {_item(option.value).as_string()}"


IN_A_PLAN = Wording(as_key, verb="set")


def plan_bytes(
    plan: Plan,
    folder: Path,
    data_sha256: str,
    guesses: Mapping[str, str],
    questions: Sequence[Message],
    named: Collection[str],
) -> bytes:
    """The content of a `plan.toml` in this folder. The texts of the guesses and the questions become comments."""
    document = tomlkit.document()
    _comment(document, _HEADING)
    for question in questions:
        document.add(tomlkit.nl())
        _comment(document, f"OPEN QUESTION: {IN_A_PLAN.sentence(question)}")
    document.add(tomlkit.nl())
    _comment(document, "Who wrote it, and for which data. If the data have changed since, a run says so.")
    document.add(_VERSION_KEY, __version__)
    document.add(_HASH_KEY, data_sha256)
    unset = {
        *inapplicable(plan),
        *(name for name in ANSWERED_BY_DEFAULT if name not in named and is_default(plan, name)),
    }
    for title, options in groupby(declared(Plan).values(), lambda option: option.group):
        document.add(tomlkit.nl())
        _comment(document, f"==== {title} ====")
        for option in options:
            value = getattr(plan, option.name)
            if option.names_files and value is not None:
                value = _paths(option, with_sources(value, lambda path: _relative(path, folder)))
            _add_key(document, option, value, option.name not in unset, guesses.get(option.name))
    return tomlkit.dumps(document).encode(errors="replace")


def relocated(path: Path, plan: Plan, places: Mapping[Path, str]) -> bytes:
    """The content of a plan's file, with new places for the files that it names. Its comments stay."""
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    for option in declared(Plan).values():
        if option.names_files and option.name in document:
            document[option.name] = _item(_paths(option, with_sources(getattr(plan, option.name), places.get)))
    return tomlkit.dumps(document).encode()


def _paths(option: Declaration, sources: Any) -> str | tuple[str, ...]:
    """An option's files as a plan has them: one path alone, or else a list."""
    paths = tuple(map(str, several(sources)))
    return paths[0] if len(paths) == 1 and Named not in option.kinds else paths


def _add_key(document: tomlkit.TOMLDocument, option: Declaration, value: Any, is_set: bool, guess: str | None) -> None:
    """Add an option with its help. One that is empty or not set stands behind a #."""
    document.add(tomlkit.nl())
    choices = f" Choices: {listed(option.choices, 10)}." if len(option.choices) > 1 else ""
    _comment(document, option.help + choices)
    if guess is not None:
        _comment(document, f"Guessed: {guess}")
    if value is None or value == ():
        _comment(document, f"{option.name} = {'[]' if option.is_repeated else ''}")
    elif not is_set:
        _comment(document, f"{option.name} = {_item(value).as_string()}")
    else:
        document.add(option.name, _item(value))


def _item(value: Any) -> Any:
    """A value as TOML, with a long list on several lines."""
    if not isinstance(value, tuple):
        return tomlkit.item(value)
    array = tomlkit.item(list(value))
    return array.multiline(len(array.as_string()) > _WIDTH)


def _comment(document: tomlkit.TOMLDocument, text: str) -> None:
    """Add a wrapped comment. A line break in a user's name is removed, or what follows would be read as a key."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    for line in textwrap.wrap(printable, _WIDTH):
        document.add(tomlkit.comment(line))


def _relative(path: Path, folder: Path) -> str:
    """A path as seen from the folder, if it can be."""
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # another drive
        return path.as_posix()


def read_plan(path: Path) -> PlanFile:
    """Read and check a plan file. Its paths count from its own folder."""
    keys = _read_toml(path)
    version = keys.pop(_VERSION_KEY, __version__)
    _check_version(version, path)
    data_sha256 = keys.pop(_HASH_KEY, None)
    known = {spelling: option for option in declared(Plan).values() for spelling in (option.name, *option.aliases)}
    values: dict[str, Any] = {}
    for key, value in keys.items():
        option = known.get(key.replace("-", "_"))
        if option is None:
            near = difflib.get_close_matches(key.lower(), declared(Plan), n=1, cutoff=0)
            text = "{path} has the unknown key {key}. The nearest is {near}."
            raise InputError(
                Note("bad_plan", text, "Correct or remove it.", path=path, key=quoted(key), near=listed(near))
            )
        if option.name in values:
            raise InputError(Note("bad_plan", "{path} sets {key} twice.", "Remove one.", path=path, key=option.name))
        values[option.name] = value
    with refusals_in(Wording(lambda option: f"{as_key(option)} in {path}", verb="set")):
        plan = Plan(**values)
        check_rules(plan)
    files = {name: getattr(plan, name) for name in values if declared(Plan)[name].names_files}
    located = {name: with_sources(value, lambda file: file and path.parent / file) for name, value in files.items()}
    return PlanFile(
        path=path,
        plan=replace(plan, **located),
        data_sha256=None if data_sha256 is None else str(data_sha256),
        keys=frozenset(values),
        lists_defaults=_version_numbers(version) < [0, 3],
    )


def _read_toml(path: Path) -> dict[str, Any]:
    """The keys and values of a TOML file."""
    if not path.is_file():
        text = "There is no plan {path}."
        raise InputError(Note("no_plan", text, "Give the plan.toml of a result folder as {@plan}.", path=path))
    check_limit("LVQKIT_MAX_BYTES", path.stat().st_size)
    try:
        content = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(Note("bad_plan", "{path} is not text in UTF-8.", "Save it as that.", path=path)) from None
    try:
        return tomllib.loads(content)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause = str(error).replace("end of document", f"the end, line {len(content.splitlines())}")
        remedy = 'A line reads key = "text", key = 5 or key = ["one", "two"]; write paths with /.'
        raise InputError(
            Note("bad_plan", "{path} is not valid TOML: {cause}.", remedy, path=path, cause=cause)
        ) from None


def _version_numbers(version: object) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", str(version))]


def _check_version(version: object, path: Path) -> None:
    """Refuse a plan from a later version of lvqkit."""
    if _version_numbers(version) > _version_numbers(__version__):
        text = "{path} is from the later version {version} of lvqkit, and this is {own}."
        raise InputError(Note("later_plan", text, "Upgrade lvqkit.", path=path, version=version, own=__version__))
