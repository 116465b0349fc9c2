"""What the user has entered. A draft never changes: each edit saves a new one, so tabs cannot mix."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from lvqkit.api import (
    PREDICT_OPTIONS,
    RECALIBRATE_OPTIONS,
    VALIDATE_OPTIONS,
    Declaration,
    InputError,
    Option,
    Plan,
    Running,
    Wording,
    declared,
    several,
)
from lvqkit.api.files import ASSAY
from lvqkit.app.words import in_words, is_pattern
from lvqkit.app.workspace import Workspace

Texts = dict[str, list[str]]  # for each option that is set, its values as they were typed

# The tasks that a draft can be for.
STUDY = "study"
PREDICT = "predict"
VALIDATE = "validate"
RECALIBRATE = "recalibrate"

YES = "yes"
NO = "no"
_DECLARED = {
    STUDY: declared(Plan).values(),
    PREDICT: PREDICT_OPTIONS,
    VALIDATE: VALIDATE_OPTIONS,
    RECALIBRATE: RECALIBRATE_OPTIONS,
}
# Files come by upload alone, and the app decides how the work is done.
OPTIONS = {
    task: {option.name: option for option in options if not option.names_files and option.name not in declared(Running)}
    for task, options in _DECLARED.items()
}
FILE_OPTIONS = {name: option for name, option in declared(Plan).items() if Path in option.kinds}
FILES = "files"
_LABELS = {name: option.label for options in (declared(Plan), *OPTIONS.values()) for name, option in options.items()}
_LABELS["select"] = "Select features"
_SHARES = ("sensitivity", "specificity", "prevalence", "min_confidence")  # which people type as percentages
_MOST_NAMED = 6  # of an option's values
_MOST_UNFINISHED = 3
_MOST_SEARCHED = 200  # of the latest drafts
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?) ?(%?)", re.ASCII)


@dataclass(frozen=True)
class Draft:
    """The state of one form: its task, its files and its options."""

    task: str = STUDY
    files: dict[str, str] = field(default_factory=dict)  # for each path in the workspace, the option that it is for
    values: Texts = field(default_factory=dict)
    model: str | None = None  # the name of its result folder
    against: str | None = None  # and of another model's, to compare with
    model_digest: str | None = None  # by which the model is known, whatever its folder is named by now
    parent: str | None = None  # the digest of the result that is run again
    before: Texts | None = None  # and that one's settings

    @property
    def options(self) -> dict[str, Declaration]:
        """The options that the form offers."""
        return OPTIONS[self.task]

    @property
    def data(self) -> str | None:
        """The path of the table, if there is one."""
        return next((path for path, use in self.files.items() if use == "data"), None)

    @property
    def assays(self) -> list[tuple[str, str]]:
        """The name and the path of each assay."""
        return sorted((use.removeprefix(ASSAY), path) for path, use in self.files.items() if use.startswith(ASSAY))

    @property
    def title(self) -> str:
        """The table's file name."""
        return Path(self.data or "").name

    @property
    def settings(self) -> Texts:
        """The options with the files, which is all that tells two studies apart."""
        files = [f"{Path(path).name} ({Path(path).parent.name[:6]})" for path in self.files]
        return {FILES: sorted(files), **self.values}

    @property
    def changes(self) -> list[str]:
        """What differs from the run that it was made from, in words."""
        if self.before is None:
            return []
        return [f"{label}: {new}, was {old}" for label, old, new in differences(self.before, self.settings)]

    def file_options(self, locate: Callable[[str], Path]) -> dict[str, Any]:
        """The options that name files, each at the place that `locate` gives it."""
        given: dict[str, Any] = {}
        for name, declaration in FILE_OPTIONS.items():
            paths = [locate(path) for path, use in self.files.items() if use == name]
            if paths:
                given[name] = tuple(paths) if declaration.is_repeated else paths[0]
        if self.assays:
            given["assay"] = declared(Plan)["assay"].plain([(name, locate(path)) for name, path in self.assays])
        return given

    def given(self, workspace: Workspace) -> tuple[dict[str, Any], list[InputError]]:
        """The valid options as `api` takes them, and what is wrong with the others."""
        given = self.file_options(workspace.inside)
        errors = []
        for name, texts in self.values.items():
            try:
                given[name] = value_of(self.options[name], texts)
            except InputError as error:
                errors.append(error)
        return given, errors

    def save(self, workspace: Workspace) -> str:
        """Write the draft under a hash of its content, and return that key."""
        content = json.dumps(asdict(self)).encode()
        key = hashlib.sha256(content).hexdigest()[:16]
        path = workspace.inside(workspace.drafts, f"{key}.json")
        if not path.exists():
            path.write_bytes(content)
        path.touch()
        return key

    @classmethod
    def load(cls, workspace: Workspace, key: str) -> Self:
        try:
            return cls(**json.loads(workspace.inside(workspace.drafts, f"{key}.json").read_bytes()))
        except (OSError, ValueError):
            raise InputError("This form is no longer there. Open its table again.") from None

    @classmethod
    def of_options(cls, workspace: Workspace, options: dict[str, Any]) -> Self:
        """The draft of a study that the command made. Unless all its files are in the workspace, it has none."""
        uses = {path: name for name in FILE_OPTIONS for path in several(options.get(name))}
        uses |= {assay.source: ASSAY + assay.name for assay in options.get("assay", ())}
        files = {workspace.relative(path): use for path, use in uses.items()} if all(map(workspace.holds, uses)) else {}
        values = {name: list(map(typed, several(value))) for name, value in options.items() if name in OPTIONS[STUDY]}
        # A form has no control for these two keys. It guesses the identifiers anew.
        values.pop("identifier", None)
        values["drop"] = [*values.get("drop", []), *values.pop("left_out", [])]
        return cls(STUDY, files, {name: texts for name, texts in values.items() if texts})


def unfinished(workspace: Workspace, finished: list[Draft]) -> dict[str, Draft]:
    """The last draft for each of the latest tables, unless it was run."""
    latest: dict[str | None, tuple[str, Draft]] = {}
    for path in sorted(workspace.drafts.glob("*.json"), key=lambda path: -path.stat().st_mtime)[:_MOST_SEARCHED]:
        try:
            draft = Draft.load(workspace, path.stem)
        except InputError:
            continue
        latest.setdefault(draft.data, (path.stem, draft))
    not_run = [(key, draft) for key, draft in latest.values() if draft.data and draft not in finished]
    return dict(not_run[:_MOST_UNFINISHED])


def typed(value: object) -> str:
    """A value as it stands in a form."""
    if isinstance(value, bool):
        return YES if value else NO
    return str(value)


def label_of(name: str) -> str:
    """The label of an option's control, or of a file's use."""
    if name.startswith(ASSAY):
        return f"Assay “{name.removeprefix(ASSAY)}”"
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def as_label(option: Option) -> str:
    """An option in the app's wording: by the label of its control."""
    if option.name == "select":
        return "“Which features matter”" if option.value else "“A model on all features”"
    if option.name == "assay" and str(option.value).endswith("=FILE"):
        return label_of(ASSAY + str(option.value).removesuffix("=FILE"))
    if option.value is None or option.value is True or is_pattern(str(option.value)):
        return f"“{label_of(option.name)}”"
    return f"“{label_of(option.name)}: {values_in_words(option.name, list(map(typed, several(option.value))))}”"


def values_in_words(name: str, texts: list[str]) -> str:
    """The first values of an option, and how many more it has."""
    shown = ", ".join(in_words(name, text) for text in texts[:_MOST_NAMED])
    n_more = len(texts) - _MOST_NAMED
    return f"{shown} and {n_more:,} more" if n_more > 0 else shown or "not set"


def differences(first: Texts, second: Texts) -> list[tuple[str, str, str]]:
    """For each setting in which two drafts differ, its label and both its values."""
    rows = []
    for name in dict.fromkeys([*first, *second]):
        sides = [settings.get(name, []) for settings in (first, second)]
        if sides[0] != sides[1]:
            rows.append((label_of(name), values_in_words(name, sides[0]), values_in_words(name, sides[1])))
    return rows


IN_A_FORM = Wording(as_label, verb="choose", shows_folders=False)


def value_of(declaration: Declaration, texts: list[str]) -> Any:
    """An option's value, from the texts of its control. Raises `InputError` if they are not valid."""
    values = [_parsed(declaration, text) for text in texts]
    takes_a_list = declaration.n_values != 1 or declaration.is_by_assay
    return declaration.plain(values if takes_a_list else values[0])


def _parsed(declaration: Declaration, text: str) -> object:
    """The truth value or number that a text spells, as in 0,9 or 90%. Other text stays, for the option to refuse."""
    if bool in declaration.kinds:
        return {YES: True, NO: False}.get(text, text)
    number = _NUMBER.fullmatch(text)
    if str in declaration.kinds or number is None:
        return text
    if int in declaration.kinds:
        return int(text) if text.lstrip("-").isdecimal() and len(text) < 20 else text
    digits, percent_sign = number.groups()
    value = float(digits.replace(",", "."))
    if percent_sign or (declaration.name in _SHARES and 1 < value < 100):
        value /= 100
    return round(value, 12)
