"""What the page of a draft shows: its controls, and each message at the control that answers it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from lvqkit.api import Declaration, Option, several
from lvqkit.api.messages import Notice, refusals_of
from lvqkit.api.preview import Preview, preview_rows, preview_study
from lvqkit.app.drafts import IN_A_FORM, NO, STUDY, YES, Draft, as_label, label_of, typed
from lvqkit.app.editing import ROLES, role_of, uses_of
from lvqkit.app.workspace import Workspace

FILES, COLUMNS = "files", "columns"  # places for messages, beside the options' names
_AS_ROLE = ("keep", "clinical", "adjust", "drop", "allow_confounder", "divide_by", "categorical")
_PAGE = 12
_NO_TABLE = "Add a table, or say which file is the table."
_NO_SHEET = "Add the sample sheet too. One column with the samples' names is enough for new rows."


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    help: str
    kind: str  # checkbox, select or text
    values: list[str]  # of a text, one for each box
    choices: dict[str, str]  # each with its label; for a text they are suggestions
    blank: str  # what no value means


class Form:
    def __init__(self, draft: Draft, workspace: Workspace, refusals: list[Notice]) -> None:
        self.draft = draft
        self.uses = {path: uses_of(draft, path, workspace) for path in draft.files}
        self.given, errors = draft.given(workspace)
        if draft.data is None:
            self.preview = Preview([Notice(_NO_SHEET if draft.assays else _NO_TABLE)] * bool(draft.files))
        elif draft.task == STUDY:
            self.preview = preview_study(self.given, IN_A_FORM)
        else:
            self.preview = preview_rows(workspace.inside(str(draft.model)), self.given, IN_A_FORM)
        typing_errors = [message for error in errors for message in refusals_of(error, IN_A_FORM)]
        messages = [*refusals, *typing_errors, *self.preview.messages]
        if draft.task == STUDY and self.preview.columns and "target" not in draft.values:
            messages.append(Notice("Which column holds the outcome?", "question", (Option("target"),)))
        self.messages = list(dict.fromkeys(messages))
        self.placed: dict[str, list[Notice]] = defaultdict(list)
        for message in (one for one in self.messages if one.kind != "note"):
            self.placed[self.place_of(message)].append(message)

    @property
    def stops(self) -> list[Notice]:
        return [message for message in self.messages if message.stops]

    @property
    def is_ready(self) -> bool:
        return self.draft.data is not None and not self.stops

    def place_of(self, message: Notice) -> str:
        has_columns = bool(self.preview.columns)
        for name in (*(answer.name for answer in message.answers), *message.mentions):
            if name in _AS_ROLE and self.draft.task == STUDY and has_columns:
                return COLUMNS
            if name in self.draft.options and self.draft.options[name].is_flag:
                return name
        return FILES

    def answers(self, message: Notice) -> dict[str, str]:
        """The answers that need nothing more from the user, as buttons: what each posts, and its label."""
        whole = (one for one in message.answers if one.name in self.draft.options and one.value is not None)
        found = {}
        for option in whole:
            texts = list(map(typed, several(option.value)))
            if not set(texts) <= set(self.draft.values.get(option.name, ())):
                found[json.dumps([option.name, *texts])] = as_label(option).strip("“”")
        return found

    def control(self, name: str) -> Control:
        one, values = self.draft.options[name], self.draft.values.get(name, [])
        choices = {text: text for text in self._choices(one)}
        default = self.preview.guessed.get(name, one.default)
        blank = "" if default in (None, ()) else typed(default)
        if one.default is False:
            kind = "checkbox"
        elif one.is_by_assay:
            kind = "select"
        elif (
            one.n_values == 1
            and choices
            and (one.role or not {int, float, str} & set(one.kinds) or name in ("positive", "sheet"))
        ):
            kind = "select"
            choices |= {text: text for text in values}
        else:
            kind = "text"
            values = [*values, *[""] * (1 if one.n_values is None else one.n_values - len(values))]
        return Control(name, label_of(name), one.help, kind, values, choices, blank)

    def others(self, shown: list[str]) -> dict[str, list[str]]:
        """The options that are folded away, by group."""
        groups = defaultdict(list)
        for name, one in self.draft.options.items():
            if one.is_flag and name not in (*shown, *_AS_ROLE):
                groups[one.group].append(name)
        return groups

    def is_in_use(self, names: list[str]) -> bool:
        return any(name in self.draft.values or self.placed.get(name) for name in names)

    def columns(self, search: str, page: int) -> tuple[list[dict[str, Any]], int, int]:
        """One page of the columns, the page's number and how many there are. Those that are no plain numbers lead."""
        preview = self.preview
        known = set(preview.columns)
        unknown = [name for role in ROLES for name in self.draft.values.get(role, ()) if name not in known]
        names = list(dict.fromkeys([*unknown, *preview.offered[: preview.n_notable], *preview.columns]))
        if wanted := search.strip().casefold():
            shown_as = {name: preview.roles.get(name, {}).get("name") or "" for name in names}
            names = [name for name in names if wanted in f"{name} {shown_as[name]}".casefold()]
        size = _PAGE if len(names) > 2 * _PAGE else 2 * _PAGE
        n_pages = max(1, -(-len(names) // size))
        page = min(max(page, 1), n_pages)
        rows = [
            {"column": name, "given": role_of(self.draft, name), "read": preview.roles.get(name)}
            for name in names[(page - 1) * size : page * size]
        ]
        return rows, page, n_pages

    def _choices(self, one: Declaration) -> list[str]:
        if bool in one.kinds:
            return [YES, NO]
        if one.role or one.name in ("subgroup", "long", "id", "same_units"):
            return self.preview.offered
        known = {"positive": self.preview.classes or list(self.preview.levels), "sheet": self.preview.sheets}
        return known.get(one.name, one.choices)
