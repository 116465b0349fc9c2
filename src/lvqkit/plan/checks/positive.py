"""Which class is the one to be found. A wrong guess swaps sensitivity and specificity, so few names are trusted."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, Question, listed, quoted
from lvqkit.plan.checks.classes import FOR_TWO_CLASSES
from lvqkit.plan.options import Plan
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.table import Table

_CONTROL = "controls?|ctrls?|ctl|hcs?|healthy|normals?|benign|sham|placebo|wt|wild ?type|unaffected|donors?"
_BESIDE_CONTROL = r"matched|age|sex|group|subjects?|volunteers?|tissues?|adjacent|samples?|blood|cognitively|\d+"
_PATIENT = "cases?|patients?|ill|sick|diseased?|affected|malignant|abnormal|dead|died|deceased"
_ILLNESS = (
    f"{_PATIENT}|death|cancer(ous)?|tumou?r(al)?|carcinoma|diabet(es|ic)|infect(ed|ion)|sep(sis|tic)|relapsed?"
    "|recurren(ce|t)|metasta(sis|tic)|dement(ia|ed)|obese|stroke|event|progression|rejection|complications?"
)
_SEVERITY = "mild|moderate|severe|critical(ly)?|acute|advanced"
# Where the column or the class names something good, its presence may be either class.
_GOOD = (
    f"{_CONTROL}|surviv[a-z]+|alive|respon[a-z]+|remission|recover[a-z]+|cured?|success[a-z]*|improve[a-z]+|well|good"
)
_THE_REST = "(all |the )?(others?|rest)"
_NEGATION = "no|non|not|without|free|negative|neg|absent"
_ANSWERS = [("0", "1"), ("minus 1", "1"), ("no", "yes"), ("n", "y"), ("false", "true"), ("absent", "present")]
_OPPOSITES = [("negative", "positive"), ("neg", "pos"), ("minus", "plus")]
_PAIRS = [("b", "m"), ("n", "t"), ("well", "ill"), ("untreated", "treated")]


def positive_class(plan: Plan, table: Table) -> Iterator[Message]:
    """Look for the positive one of two classes, unless the user has named it."""
    names = [str(label) for label in np.unique(table.y).tolist()]
    if plan.positive is None and len(names) == 2:
        needing = next((name for name in FOR_TWO_CLASSES if getattr(plan, name) is not None), None)
        yield which_is_positive(names, table.schema.target, needing)


def which_is_positive(names: Sequence[str], target: str | None, needing: str | None) -> Message:
    """Guess the positive one of two classes from their names, or say that it is unknown.

    `needing` is an option whose result would rest on the answer. With one, an unknown class is a question.
    """
    for negative, positive in (names, names[::-1]):
        reason = _reason(level_words(negative), level_words(positive), level_words(target or ""))
        if reason:
            text = "The positive class is {name}, since " + reason + "."
            return Guess(
                "positive",
                text,
                answers=[Option("positive")],
                value=positive,
                name=quoted(positive),
                other=quoted(negative),
            )
    first, second = map(quoted, names)
    if needing is not None:
        text = "Which class is the one to be found, {first} or {second}? {option} depends on it."
        return Question(
            "positive",
            text,
            "Name it with {@positive}.",
            answers=[Option("positive")],
            first=first,
            second=second,
            option=Option(needing),
        )
    text = "The names do not say whether {first} or {second} is the class to be found, so figures are given for each."
    return Note(
        "no_positive", text, "Name it with {@positive}.", answers=[Option("positive")], first=first, second=second
    )


def class_named(given: str, names: list[str]) -> str:
    """The class that the user's name means. An unknown one is refused."""
    index = index_among(given, names)
    if index < 0:
        text = "{@positive=given} is not one of the classes."
        raise InputError(Note("no_such_level", text, "They are {names}.", given=given, names=listed(names, 30)))
    return names[index]


def _reason(negative: str, positive: str, target: str) -> str | None:
    """Why the second name is safely the positive class, as a message's template; None if it is not."""
    if _is_control(negative) and not _has(_CONTROL, positive) and not _denies_illness(positive):
        return "{other} names the controls"
    if re.fullmatch(_THE_REST, negative) and not _has(f"{_GOOD}|{_NEGATION}", positive):
        return "{other} names the rest"
    if _denies(negative, positive) and not _has(_GOOD, positive):
        return "{other} is its absence"
    if re.fullmatch(_PATIENT, positive) and not _has(f"{_ILLNESS}|{_SEVERITY}", negative):
        return "it names the patients"
    is_answer = (negative, positive) in _ANSWERS or _are_opposites(negative, positive)
    if is_answer and not _has(f"{_GOOD}|{_NEGATION}", target):
        return "{other} is the usual code for absence"
    return "{other} is its usual opposite" if (negative, positive) in _PAIRS else None


def level_words(name: str) -> str:
    """A name as words in lower case, with a sign as a word where it is no hyphen: HER2- is "her2 minus"."""
    text = unicodedata.normalize("NFKC", name)
    text = re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z])", " ", text)  # between the words of camelCase
    text = text.casefold().strip()
    text = re.sub(r"^\+(?=\d)", "", text)  # +1 is 1
    text = re.sub(r"^[-−](?=\d|$)|[-−]$", " minus ", text)
    text = text.replace("+", " plus ")
    return " ".join(re.findall(r"[^\W_]+", text))


def _has(pattern: str, words: str) -> bool:
    """Whether the pattern matches whole words among these."""
    return bool(re.search(rf"\b({pattern})\b", words))


def _is_control(words: str) -> bool:
    """Whether the whole name says control. "Poor control" and "normal pressure hydrocephalus" do not."""
    return _has(_CONTROL, words) and not re.sub(rf"\b({_CONTROL}|{_BESIDE_CONTROL})\b", "", words).strip()


def _denies_illness(words: str) -> bool:
    """Whether the name is a bare negation, or that of an illness, such as "cancer free"."""
    return bool(re.fullmatch(rf"({_NEGATION})|(no|non|not|without) ?({_ILLNESS})|({_ILLNESS}) ({_NEGATION})", words))


def _denies(negative: str, positive: str) -> bool:
    """Whether the first name says that the second is absent.

    "No X" does. "Non-X" may be another illness, as in non-Hodgkin, unless X is a plain one.
    """
    if negative in (f"no {positive}", f"without {positive}", f"{positive} free"):
        return True
    prefixed = negative in (f"{prefix}{positive}" for prefix in ("non ", "non", "not ", "un"))
    return prefixed and bool(re.fullmatch(_ILLNESS, positive))


def _are_opposites(negative: str, positive: str) -> bool:
    """Whether the names differ only by an opposite at their end, as HER2-negative and HER2-positive do."""
    stem, _, last = positive.rpartition(" ")
    other_stem, _, other_last = negative.rpartition(" ")
    return stem == other_stem and (other_last, last) in _OPPOSITES and not _has(f"{_GOOD}|{_NEGATION}", stem)
