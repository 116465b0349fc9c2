"""The steps of a draft: what each shows, and which message stops at which."""

import math
from collections import defaultdict
from typing import Any

from lvqkit.api import Option
from lvqkit.api.caller import Notice, refusals_of
from lvqkit.api.files import described
from lvqkit.api.preview import Preview, preview_rows, preview_study
from lvqkit.app.controls import Control, buttons_for, control_of, controls_for
from lvqkit.app.drafts import FILES, IN_A_FORM, PREDICT, STUDY, Draft
from lvqkit.app.editing import CUTOFFS, ROLES, aim_of, cutoff_of, role_of
from lvqkit.app.uploads import uses_of
from lvqkit.app.workspace import Workspace

OUTCOME = "outcome"
QUESTIONS = "questions"
LOOK = "look"
AIM = "aim"
STEPS = {FILES: "Files", OUTCOME: "Outcome", QUESTIONS: "Questions", LOOK: "A look", AIM: "Aim"}
ASIDES = ("columns", "expert")  # pages beside the steps

# The options that have no control of their own, since they are set as a column's role.
_AS_ROLE = ("keep", "clinical", "adjust", "drop", "allow_confounder", "divide_by", "categorical")
_OF_THE_OUTCOME = ("target", "outcome", "time", "order", "classes")
_OF_THE_AIM = ("panel", "horizon", *CUTOFFS, "prevalence", "balanced", "min_confidence")
_MAY_MATTER = ("no_positive", "possible_order", "fill_values", "identical_columns")
_MOST_OFFERED = 8  # columns, as buttons
_PAGE = 10  # columns; up to twice as many are shown on a single page
_NO_TABLE = "Add a table, or say which file is the table."
_NO_SHEET = "Add the sample sheet too. One column with the samples' names is enough for new rows."
_NO_OUTCOME = Notice("Which column holds the outcome?", "question", (Option("target"),))


class Form:
    """A draft with its preview and its messages, among them the `refusals` of an earlier run."""

    def __init__(self, draft: Draft, workspace: Workspace, refusals: list[Notice]) -> None:
        self.draft = draft
        self.uses = {path: uses_of(draft, path, workspace) for path in draft.files}
        self.given, errors = draft.given(workspace)
        self.preview = _preview(draft, self.given, workspace)
        files = described({workspace.inside(path): use for path, use in draft.files.items()}, IN_A_FORM)
        self.sentence = files.sentence
        # An option may have made a file readable that is not so by itself.
        faults = {} if self.preview.columns else files.faults
        self.faults = {workspace.relative(path): fault for path, fault in faults.items()}
        self.of_files = [*self.faults.values(), *([files.copies] if files.copies else [])]
        typing_errors = [message for error in errors for message in refusals_of(error, IN_A_FORM)]
        messages = [*self.of_files, *refusals, *typing_errors, *self.preview.messages]
        if draft.task == STUDY and self.preview.columns and "target" not in draft.values:
            messages.append(_NO_OUTCOME)
        self.messages = list(dict.fromkeys(messages))

    @property
    def stops(self) -> list[Notice]:
        """The errors and questions, which keep the draft from being run, in the order of their steps."""
        stops = [message for message in self.messages if message.stops]
        return sorted(stops, key=lambda message: list(STEPS).index(self.step_of(message)))

    @property
    def warnings(self) -> list[Notice]:
        """The warnings, and the notes that are better answered before the run."""
        return [message for message in self.messages if message.kind == "warning" or message.code in _MAY_MATTER]

    @property
    def doubts_of_kind(self) -> list[Notice]:
        """The note, if any, that the classes may be grades."""
        return [message for message in self.messages if message.code == "possible_order"]

    @property
    def is_ready(self) -> bool:
        return self.draft.data is not None and not self.stops

    @property
    def kind(self) -> str:
        """The kind of outcome, as far as it is known."""
        values = self.draft.values
        implied = "survival" if "time" in values else "classes"
        return self.preview.kind or values.get("outcome", [implied])[0]

    def step_of(self, message: Notice) -> str:
        """The step at which a message is settled."""
        if not self.preview.columns or message in self.of_files or message.code == "absent_columns":
            return FILES
        names = [*(answer.name for answer in message.answers), *message.mentions]
        first = next(iter(names), "")
        has_buttons = bool(self.buttons(message))
        if first in _OF_THE_OUTCOME and first != "order" and not has_buttons and OUTCOME in self.steps:
            return OUTCOME
        return AIM if first in _OF_THE_AIM else QUESTIONS

    @property
    def steps(self) -> list[str]:
        """The steps of this task."""
        if self.draft.task == PREDICT:
            return [FILES, QUESTIONS, AIM]
        return [step for step in STEPS if step != LOOK or self.draft.task == STUDY]

    @property
    def open_step(self) -> str:
        """The first step that is not settled, or else the last."""
        if self.draft.data is None:
            return FILES
        return self.step_of(self.stops[0]) if self.stops else AIM

    def stops_at(self, step: str) -> list[Notice]:
        """The errors and questions that a page shows. The last step and those beside it can raise any."""
        if step == AIM or step in ASIDES:
            return self.stops
        return [message for message in self.stops if self.step_of(message) == step]

    def has_step(self, step: str) -> bool:
        """Whether a step has something to show."""
        if step == QUESTIONS:
            return bool(self.stops_at(step))
        if step == LOOK:
            return self.preview.look is not None
        return step == FILES or bool(self.preview.columns)

    def step_after(self, step: str) -> str:
        """Where Next leads: on, but not past a step that is not settled."""
        if step not in self.steps or self.steps.index(self.open_step) <= self.steps.index(step):
            return self.open_step
        return next(later for later in self.steps[self.steps.index(step) + 1 :] if self.has_step(later))

    def step_before(self, step: str) -> str | None:
        """Where Back leads; None from the first step."""
        earlier = self.steps[: self.steps.index(step)] if step in self.steps else []
        return next((one for one in reversed(earlier) if self.has_step(one)), None)

    def names_at(self, step: str) -> list[str]:
        """The options that have a control at a step, which are only those that apply."""
        values = self.draft.values
        is_study = self.draft.task == STUDY
        has_cutoff = self.has_cutoff
        applies = {}
        if step == OUTCOME:
            has_outcome = "target" in values or not is_study
            applies = {
                "target": True,
                "outcome": has_outcome,
                "time": self.kind == "survival",
                "positive": has_outcome and self.kind in ("classes", "survival") and bool(self.preview.levels),
                "order": "order" in values,
                "groups": has_outcome,
                "centre": has_outcome,
            }
        elif step == AIM:
            applies = {
                "panel": aim_of(self.draft) == "panel",
                "horizon": self.kind == "survival",
                cutoff_of(self.draft): True,
                "prevalence": has_cutoff or "prevalence" in values,
                "balanced": has_cutoff and not cutoff_of(self.draft),
                "min_confidence": self.kind == "classes",
            }
        elif step == "expert":
            applies = dict.fromkeys((name for names in self.expert_groups.values() for name in names), True)
        return [name for name, does_apply in applies.items() if does_apply and name in self.draft.options]

    @property
    def has_cutoff(self) -> bool:
        """Whether the outcome is a diagnosis of one class against the rest."""
        return self.kind == "classes" and (len(self.preview.classes) == 2 or "positive" in self.draft.values)

    @property
    def expert_groups(self) -> dict[str, list[str]]:
        """The options that belong to no step, by group."""
        of_steps = (*_OF_THE_OUTCOME, *_OF_THE_AIM, *_AS_ROLE, "positive", "groups", "centre")
        groups = defaultdict(list)
        for name, option in self.draft.options.items():
            if option.is_flag and (name not in of_steps or (name == "target" and self.draft.task == PREDICT)):
                groups[option.group].append(name)
        return groups

    @property
    def could_be_clinical(self) -> list[str]:
        """The first columns that describe the samples, and of which no use is made."""
        return self.preview.describing[:_MOST_OFFERED]

    def control(self, name: str) -> Control:
        return control_of(name, self.draft, self.preview)

    def buttons(self, message: Notice) -> dict[str, str]:
        return buttons_for(message, self.draft, self.preview)

    def asked_for(self, message: Notice, step: str) -> list[str]:
        """The controls that stand with a message: those that it asks for, unless the page has them already."""
        shown = (*self.names_at(step), *_AS_ROLE, "classes")
        return [name for name in controls_for(message, self.draft, self.preview) if name not in shown]

    def asks_for_roles(self, message: Notice) -> bool:
        """Whether a message is answered by the role of a column that the user must pick."""
        return any(name in _AS_ROLE for name in controls_for(message, self.draft, self.preview))

    def is_named(self, name: str) -> bool:
        """Whether the first message that stops the draft is about this option."""
        return any(name in message.mentions[:1] for message in self.stops[:1])

    def found(self, search: str) -> list[str]:
        """The columns whose names hold a text. Those that are no plain numbers lead."""
        preview = self.preview
        known = set(preview.columns)
        unknown = [name for role in ROLES for name in self.draft.values.get(role, ()) if name not in known]
        names = list(dict.fromkeys([*unknown, *preview.offered[: preview.n_notable], *preview.columns]))
        wanted = search.strip().casefold()
        shown_as = {name: preview.roles.get(name, {}).get("name") or "" for name in names}
        return [name for name in names if wanted in f"{name} {shown_as[name]}".casefold()]

    def columns(self, search: str, page: int) -> tuple[list[dict[str, Any]], int, int, int]:
        """One page of the columns that were found, the page's number, the number of pages and that of columns."""
        names = self.found(search)
        size = _PAGE if len(names) > 2 * _PAGE else 2 * _PAGE
        n_pages = max(1, math.ceil(len(names) / size))
        page = min(max(page, 1), n_pages)
        rows = [
            {"column": name, "given": role_of(self.draft, name), "read": self.preview.roles.get(name)}
            for name in names[(page - 1) * size : page * size]
        ]
        return rows, page, n_pages, len(names)


def _preview(draft: Draft, given: dict[str, Any], workspace: Workspace) -> Preview:
    if draft.data is None:
        lack = Notice(_NO_SHEET if draft.assays else _NO_TABLE)
        return Preview([lack] if draft.files else [])
    if draft.task == STUDY:
        return preview_study(given, IN_A_FORM)
    models = tuple(workspace.inside(name) for name in (draft.model, draft.against) if name)
    return preview_rows(draft.task, models, given, IN_A_FORM)
