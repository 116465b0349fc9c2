"""From a posted form to the next draft. A control counts only if it differs from what the page showed.

What a changed option does to the others is not decided here, but by the plan's editor.
"""

import json
from collections.abc import Sequence
from dataclasses import replace

from starlette.datastructures import FormData

from lvqkit.api import InputError
from lvqkit.api.planning import form_editor
from lvqkit.app.drafts import NO, OPTIONS, STUDY, Draft, Texts, value_of
from lvqkit.app.uploads import with_files
from lvqkit.app.words import SIGNS
from lvqkit.app.workspace import Workspace

CUTOFFS = ("sensitivity", "specificity")
ROLES = {
    "keep": "Feature",
    "clinical": "Clinical feature",
    "adjust": "Adjust for it",
    "drop": "Leave out",
    "allow_confounder": "Leave out, and do not adjust",
    "target": "Outcome",
    "time": "Follow-up time",
    "groups": "Subject",
    "centre": "Centre",
    "divide_by": "Divide by it",
    "categorical": "Categories",
}
_EDITORS = {task: form_editor(options, value_of, is_study=task == STUDY) for task, options in OPTIONS.items()}


def role_of(draft: Draft, column: str) -> str:
    """The role that the user has given a column, or an empty text. `keep` is shown only if it has no other."""
    roles = [role for role in ROLES if column in draft.values.get(role, ())]
    roles.sort(key=lambda role: role == "keep")
    return roles[0] if roles else ""


def aim_of(draft: Draft) -> str:
    """The aim that the form shows as chosen: all, panel or features."""
    if draft.values.get("select") == [NO]:
        return "all"
    return "panel" if "panel" in draft.values else "features"


def cutoff_of(draft: Draft) -> str:
    """What the cut-off is chosen for: sensitivity, specificity, or an empty text."""
    return next((name for name in CUTOFFS if name in draft.values), "")


def edited(shown: Draft, form: FormData, workspace: Workspace, found: Sequence[str] = ()) -> Draft:
    """The draft that follows the one that was shown. The `found` columns count as ticked."""
    draft = _with_options(shown, replaced=_changed_controls(shown, form), added=_new_pairs(shown, form))
    columns = [*_posted(form, "column"), *found]
    if columns and form.get("role") in ("", *ROLES):
        draft = _with_role(draft, columns, str(form["role"]))
    if form.get("aim", aim_of(shown)) != aim_of(shown):
        draft = _with_aim(draft, str(form["aim"]))
    if form.get("cutoff", cutoff_of(shown)) != cutoff_of(shown):
        draft = _with_cutoff(draft, str(form["cutoff"]))
    if "answer" in form:
        draft = _answered(draft, str(form["answer"]))
    if "against" in form:
        draft = replace(draft, against=str(form["against"]) or None)
    draft = with_files(_without_former_outcome(draft), form, workspace)
    if draft.files == shown.files:
        return draft
    assays = [name for name, _ in draft.assays]
    return replace(draft, values=_EDITORS[draft.task].for_assays(draft.values, assays))


def _posted(form: FormData, name: str) -> list[str]:
    return [str(value) for value in form.getlist(name)]


def _changed_controls(shown: Draft, form: FormData) -> Texts:
    """The texts of the options whose controls differ from what was shown."""
    changes = {}
    for name in shown.options:
        texts = [text.strip() or text for text in _posted(form, name) if text]  # a space alone may be a separator
        if name in form and texts != shown.values.get(name, []):
            changes[name] = texts
    return changes


def _with_options(draft: Draft, replaced: Texts | None = None, added: Texts | None = None) -> Draft:
    return replace(draft, values=_EDITORS[draft.task].edited(draft.values, replaced, added))


def _new_pairs(shown: Draft, form: FormData) -> Texts:
    """The conditions, merges and new names that were put together from their parts."""
    pairs = {}
    for name, signs in SIGNS.items():
        left, sign, right = (str(form.get(f"{name}-{part}", "")).strip() for part in ("left", "sign", "right"))
        if name in shown.options and sign in signs and left and (right or (name, sign) == ("where", "!=")):
            pairs[name] = [left + sign + right]
    return pairs


def _with_role(draft: Draft, columns: list[str], role: str) -> Draft:
    """The draft in which these columns have one role and no other; an empty one leaves them to the reading."""
    chosen = set(columns)
    withdrawn = {}
    for name in ROLES:
        earlier = draft.values.get(name, [])
        if name != role and not chosen.isdisjoint(earlier):
            withdrawn[name] = [other for other in earlier if other not in chosen]
    if role not in draft.options:
        return _with_options(draft, withdrawn)
    return _with_options(draft, withdrawn, {role: columns if draft.options[role].is_repeated else columns[:1]})


def _with_cutoff(draft: Draft, aim: str) -> Draft:
    """The draft whose cut-off is for this aim, at the level that the other one had."""
    level = draft.values.get(cutoff_of(draft), ["90%"])
    changes = {name: level if name == aim else [] for name in CUTOFFS if name in draft.options}
    return _with_options(draft, replaced=changes)


def _without_former_outcome(draft: Draft) -> Draft:
    """The draft of a rerun, in which the earlier run's outcome is left out unless it has a role. It would leak."""
    former = [name for option in ("target", "time") for name in (draft.before or {}).get(option, ())]
    free = [name for name in former if not role_of(draft, name)]
    return _with_options(draft, added={"drop": free}) if free and draft.task == STUDY else draft


def _with_aim(draft: Draft, aim: str) -> Draft:
    """The draft with the two options that an aim stands for. Only a study has one."""
    if draft.task != STUDY:
        return draft
    panel = draft.values.get("panel", ["auto"]) if aim == "panel" else []
    select = [NO] if aim == "all" else []
    return _with_options(draft, replaced={"panel": panel, "select": select})


def _answered(draft: Draft, answer: str) -> Draft:
    """The draft after a message's button was pressed, which posts an option's name and its texts as a JSON list."""
    try:
        name, *texts = map(str, json.loads(answer))
        return _with_options(draft, added={name: texts})
    except (ValueError, TypeError, KeyError):
        raise InputError("That is no answer to this form. Load the page again.") from None
