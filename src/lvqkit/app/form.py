"""What the page of a draft shows: its controls, and each message at the control that answers it."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from lvqkit.api import Declaration, Option, several
from lvqkit.api.caller import Notice, refusals_of
from lvqkit.api.preview import Preview, preview_rows, preview_study
from lvqkit.app.drafts import IN_A_FORM, NO, STUDY, YES, Draft, as_label, label_of, typed
from lvqkit.app.editing import ROLES, role_of, uses_of
from lvqkit.app.workspace import Workspace

# Places for messages, beside the options' names.
FILES = "files"
COLUMNS = "columns"
# The options that have no control of their own, since they are set as a column's role.
_AS_ROLE = ("keep", "clinical", "adjust", "drop", "allow_confounder", "divide_by", "categorical")
_PAGE = 12  # columns; up to twice as many are shown on a single page
_NO_TABLE = "Add a table, or say which file is the table."
_NO_SHEET = "Add the sample sheet too. One column with the samples' names is enough for new rows."


@dataclass(frozen=True)
class Control:
    """What the page needs to draw one option."""

    name: str
    label: str
    help: str
    kind: str  # checkbox, select or text
    values: list[str]  # of a text, one for each box
    choices: dict[str, str]  # each with its label; for a text they are suggestions
    blank: str  # what no value means


class Form:
    """A draft with its preview and its messages, among them the `refusals` of an earlier run."""

    def __init__(self, draft: Draft, workspace: Workspace, refusals: list[Notice]) -> None:
        self.draft = draft
        self.uses = {path: uses_of(draft, path, workspace) for path in draft.files}
        self.given, errors = draft.given(workspace)
        if draft.data is None:
            lack = Notice(_NO_SHEET if draft.assays else _NO_TABLE)
            self.preview = Preview([lack] if draft.files else [])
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
        for message in self.messages:
            if message.kind != "note":
                self.placed[self.place_of(message)].append(message)

    @property
    def stops(self) -> list[Notice]:
        """The errors and questions, which keep the draft from being run."""
        return [message for message in self.messages if message.stops]

    @property
    def is_ready(self) -> bool:
        return self.draft.data is not None and not self.stops

    def place_of(self, message: Notice) -> str:
        """Where a message is shown: at the first control that answers it or that it names, or else at the files."""
        has_columns = bool(self.preview.columns)
        for name in (*(answer.name for answer in message.answers), *message.mentions):
            if name in _AS_ROLE and self.draft.task == STUDY and has_columns:
                return COLUMNS
            if name in self.draft.options and self.draft.options[name].is_flag:
                return name
        return FILES

    def answers(self, message: Notice) -> dict[str, str]:
        """The answers that need nothing more from the user, as buttons: what each posts, and its label."""
        buttons = {}
        for answer in message.answers:
            if answer.name not in self.draft.options or answer.value is None:
                continue
            texts = list(map(typed, several(answer.value)))
            if not set(texts) <= set(self.draft.values.get(answer.name, ())):
                buttons[json.dumps([answer.name, *texts])] = as_label(answer).strip("“”")
        return buttons

    def control(self, name: str) -> Control:
        """The control of one option, with what has been entered in it."""
        option = self.draft.options[name]
        values = self.draft.values.get(name, [])
        choices = {text: text for text in self._choices(option)}
        default = self.preview.guessed.get(name, option.default)
        blank = "" if default in (None, ()) else typed(default)
        takes_only_choices = option.role or not {int, float, str} & set(option.kinds) or name in ("positive", "sheet")
        if option.default is False:
            kind = "checkbox"
        elif option.is_by_assay:
            kind = "select"
        elif option.n_values == 1 and choices and takes_only_choices:
            kind = "select"
            choices |= {text: text for text in values}
        else:
            kind = "text"
            n_empty_boxes = 1 if option.n_values is None else option.n_values - len(values)
            values = values + [""] * n_empty_boxes
        return Control(name, label_of(name), option.help, kind, values, choices, blank)

    def others(self, shown: list[str]) -> dict[str, list[str]]:
        """The options that are folded away, by group."""
        groups = defaultdict(list)
        for name, option in self.draft.options.items():
            if option.is_flag and name not in (*shown, *_AS_ROLE):
                groups[option.group].append(name)
        return groups

    def is_in_use(self, names: list[str]) -> bool:
        """Whether one of these options has a value or a message, so that their fold must be open."""
        return any(name in self.draft.values or self.placed.get(name) for name in names)

    def columns(self, search: str, page: int) -> tuple[list[dict[str, Any]], int, int]:
        """One page of the columns, the page's number and how many there are. Those that are no plain numbers lead."""
        preview = self.preview
        known = set(preview.columns)
        unknown = [name for role in ROLES for name in self.draft.values.get(role, ()) if name not in known]
        names = list(dict.fromkeys([*unknown, *preview.offered[: preview.n_notable], *preview.columns]))
        wanted = search.strip().casefold()
        if wanted:
            shown_as = {name: preview.roles.get(name, {}).get("name") or "" for name in names}
            names = [name for name in names if wanted in f"{name} {shown_as[name]}".casefold()]
        size = _PAGE if len(names) > 2 * _PAGE else 2 * _PAGE
        n_pages = max(1, math.ceil(len(names) / size))
        page = min(max(page, 1), n_pages)
        rows = [
            {"column": name, "given": role_of(self.draft, name), "read": preview.roles.get(name)}
            for name in names[(page - 1) * size : page * size]
        ]
        return rows, page, n_pages

    def _choices(self, option: Declaration) -> list[str]:
        """The values that are offered for an option."""
        if bool in option.kinds:
            return [YES, NO]
        if option.role or option.name in ("subgroup", "long", "id", "same_units"):
            return self.preview.offered
        levels = self.preview.classes or list(self.preview.levels)
        known = {"positive": levels, "censored": levels, "order": levels, "sheet": self.preview.sheets}
        return known.get(option.name, option.choices)
