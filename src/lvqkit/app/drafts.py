"""What the user has entered. A draft never changes: each edit saves a new one, so tabs cannot mix."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field, replace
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
from lvqkit.app.workspace import Workspace

STUDY, PREDICT, VALIDATE, RECALIBRATE = "study", "predict", "validate", "recalibrate"
YES, NO = "yes", "no"
_DECLARED = {
    STUDY: declared(Plan).values(),
    PREDICT: PREDICT_OPTIONS,
    VALIDATE: VALIDATE_OPTIONS,
    RECALIBRATE: RECALIBRATE_OPTIONS,
}
# Files come by upload alone, and the app decides how the work is done.
OPTIONS = {
    task: {one.name: one for one in options if not one.names_files and one.name not in declared(Running)}
    for task, options in _DECLARED.items()
}
FILE_OPTIONS = {name: one for name, one in declared(Plan).items() if Path in one.kinds}
ASSAY = "assay="  # with its name, what a file of measurements is for
_LABELS = {name: one.label for options in (declared(Plan), *OPTIONS.values()) for name, one in options.items()}
_MOST_UNFINISHED = 3


@dataclass(frozen=True)
class Draft:
    task: str = STUDY
    files: dict[str, str] = field(default_factory=dict)  # for each path in the workspace, the option that it is for
    values: dict[str, list[str]] = field(default_factory=dict)  # as they were typed
    model: str | None = None  # a study's name
    against: str | None = None

    @property
    def options(self) -> dict[str, Declaration]:
        return OPTIONS[self.task]

    @property
    def data(self) -> str | None:
        return next((path for path, use in self.files.items() if use == "data"), None)

    @property
    def assays(self) -> list[tuple[str, str]]:
        """Each one's name and path."""
        return sorted((use.removeprefix(ASSAY), path) for path, use in self.files.items() if use.startswith(ASSAY))

    @property
    def title(self) -> str:
        return Path(self.data or "").name

    def with_values(self, **values: list[str]) -> Self:
        return replace(self, values={name: texts for name, texts in (self.values | values).items() if texts})

    def given(self, workspace: Workspace) -> tuple[dict[str, Any], list[InputError]]:
        """The options as `api` takes them, and what is wrong with the others."""
        given: dict[str, Any] = {}
        errors = []
        paths = {name: [workspace.inside(p) for p, use in self.files.items() if use == name] for name in FILE_OPTIONS}
        for name, found in paths.items():
            if found:
                given[name] = tuple(found) if FILE_OPTIONS[name].is_repeated else found[0]
        if self.assays:
            given["assay"] = declared(Plan)["assay"].plain(
                [(name, workspace.inside(path)) for name, path in self.assays]
            )
        for name, texts in self.values.items():
            one = self.options[name]
            parsed = [_parsed(one, text) for text in texts]
            try:
                given[name] = one.plain(parsed if one.n_values != 1 or one.is_by_assay else parsed[0])
            except InputError as error:
                errors.append(error)
        return given, errors

    def save(self, workspace: Workspace) -> str:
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
        """The draft of a study that the command made."""
        paths = ((path, name) for name in FILE_OPTIONS for path in several(options.get(name)))
        files = {workspace.relative(path): name for path, name in paths}
        files |= {workspace.relative(one.source): ASSAY + one.name for one in options.get("assay", ())}
        values = {name: list(map(typed, several(value))) for name, value in options.items() if name in OPTIONS[STUDY]}
        # The form shows these as guesses.
        return cls(STUDY, files, values).with_values(
            identifier=[], left_out=[], drop=[*values.get("drop", []), *values.get("left_out", [])]
        )


def unfinished(workspace: Workspace, finished: list[Draft]) -> dict[str, Draft]:
    """The last draft for each of the latest tables, unless it was run."""
    latest: dict[str | None, tuple[str, Draft]] = {}
    for path in sorted(workspace.drafts.glob("*.json"), key=lambda path: -path.stat().st_mtime)[:200]:
        try:
            draft = Draft.load(workspace, path.stem)
        except InputError:
            continue
        latest.setdefault(draft.data, (path.stem, draft))
    found = [(key, draft) for key, draft in latest.values() if draft.data and draft not in finished]
    return dict(found[:_MOST_UNFINISHED])


def typed(value: object) -> str:
    return {True: YES, False: NO}[value] if isinstance(value, bool) else str(value)


def label_of(name: str) -> str:
    if name.startswith(ASSAY):
        return f"Assay “{name.removeprefix(ASSAY)}”"
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def as_label(option: Option) -> str:
    """The app's wording: an option by the name of its control."""
    if option.name == "select":
        return "“Which features matter”" if option.value else "“A classifier on all features”"
    if option.name == "assay" and str(option.value).endswith("=FILE"):
        return label_of(ASSAY + str(option.value).removesuffix("=FILE"))
    if option.value is None or option.value is True:
        return f"“{label_of(option.name)}”"
    return f"“{label_of(option.name)}: {', '.join(map(typed, several(option.value)))}”"


IN_A_FORM = Wording(as_label, verb="choose", shows_folders=False)


def _parsed(one: Declaration, text: str) -> object:
    """What is no number stays text, so that the option itself refuses it."""
    if bool in one.kinds:
        return {YES: True, NO: False}.get(text, text)
    number = re.fullmatch(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?) ?(%?)", text, re.ASCII)
    if str in one.kinds or number is None:
        return text
    if int in one.kinds:
        return int(text) if text.lstrip("-").isdecimal() and len(text) < 20 else text
    return round(float(number[1].replace(",", ".")) / (100 if number[2] else 1), 12)
