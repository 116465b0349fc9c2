"""The control of each option, and the buttons that answer a message."""

import json
from dataclasses import dataclass

from lvqkit.api import Declaration, Notice, Option, several
from lvqkit.api.preview import Preview
from lvqkit.app.drafts import NO, YES, Draft, as_label, label_of, typed
from lvqkit.app.words import HELP, SIGNS, in_words, is_pattern

_MOST_BUTTONS = 8  # for the values of one option
_OF_COLUMNS = ("subgroup", "long", "id", "same_units", "where", "rename")


@dataclass(frozen=True)
class Control:
    """What the page needs to draw one option."""

    name: str
    label: str
    help: str
    kind: str  # checkbox, select, text, or pairs for two texts around a sign
    values: list[str]  # one for each box or list
    choices: dict[str, str]  # each with its label; for a text they are suggestions
    blank: str  # what no value means


def control_of(name: str, draft: Draft, preview: Preview) -> Control:
    """The control of one option, with what has been entered in it."""
    option = draft.options[name]
    values = draft.values.get(name, [])
    choices = {text: in_words(name, text) for text in _choices(option, preview)}
    default = preview.guessed.get(name, option.default)
    if name == "outcome" and not values:
        default = preview.kind
    blank = "" if default in (None, (), "") else in_words(name, typed(default))
    takes_only_choices = option.role or not {int, float, str} & set(option.kinds) or name in ("positive", "sheet")
    if option.default is False:
        kind = "checkbox"
    elif name in SIGNS:
        kind = "pairs"
    elif option.is_by_assay:
        kind = "select"
    elif name == "order" and choices:
        kind = "order"
        values = values + [""] * (len(choices) - len(values))
    elif option.n_values == 1 and choices and takes_only_choices:
        kind = "select"
        choices |= {text: text for text in values if text not in choices}
    else:
        kind = "text"
        n_empty_boxes = 1 if option.n_values is None else option.n_values - len(values)
        values = values + [""] * n_empty_boxes
    return Control(name, label_of(name), HELP.get(name, option.help), kind, values, choices, blank)


def _choices(option: Declaration, preview: Preview) -> list[str]:
    """The values that are offered for an option."""
    if bool in option.kinds:
        return [YES, NO]
    if option.role or option.name in _OF_COLUMNS:
        return preview.offered
    levels = preview.classes or list(preview.levels)
    known = {"positive": levels, "censored": levels, "order": levels, "sheet": preview.sheets}
    return known.get(option.name, option.choices)


def buttons_for(message: Notice, draft: Draft, preview: Preview) -> dict[str, str]:
    """The answers that need nothing more from the user: what each posts, and its label."""
    buttons = {}
    for answer in message.answers:
        for option in _spelt_out(answer, draft, preview):
            texts = list(map(typed, several(option.value)))
            if not set(texts) <= set(draft.values.get(option.name, ())):
                buttons[json.dumps([option.name, *texts])] = as_label(option).strip("“”")
    return buttons


def controls_for(message: Notice, draft: Draft, preview: Preview) -> list[str]:
    """The options that a message asks for and that no button sets."""
    answered = {answer.name for answer in message.answers if _spelt_out(answer, draft, preview)}
    names = dict.fromkeys([*(answer.name for answer in message.answers), *message.mentions])
    return [name for name in names if name in draft.options and draft.options[name].is_flag and name not in answered]


def _spelt_out(answer: Option, draft: Draft, preview: Preview) -> list[Option]:
    """An answer with its value or, if it has none, with each of a few that it can have."""
    if answer.name not in draft.options or is_pattern(str(answer.value)):
        return []
    if answer.value is not None:
        return [answer]
    option = draft.options[answer.name]
    if option.default is False:
        return [Option(answer.name, True)]
    choices = _choices(option, preview)
    is_one_of_few = len(choices) <= _MOST_BUTTONS and not option.role and option.name not in (*_OF_COLUMNS, "order")
    takes_only_choices = not {int, float} & set(option.kinds) or option.name == "sheet"
    return [Option(answer.name, choice) for choice in choices] if is_one_of_few and takes_only_choices else []
