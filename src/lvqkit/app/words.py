"""The app's own words for options whose help or values are in the command's syntax."""

import re

HELP = {
    "target": "The column that is to be predicted. For a prognosis, the status at the last contact.",
    "outcome": "If the table has a follow-up time, choose a time to an event.",
    "groups": "Only if someone has several rows. Those then stay together.",
    "order": "From the lowest level to the highest.",
    "positive": "The class that a test is to find or, for a prognosis, the event. Many classes need none.",
    "panel": "The number of features, or auto to let the study choose.",
    "sensitivity": "The share of the cases that must be found, such as 90%.",
    "specificity": "The share of the others that must be cleared, such as 90%.",
    "prevalence": "The share of cases where the test will be used, if it is not the table's.",
    "horizon": "The time by which risks are given, in the follow-up's unit: five years are 1826 days or 60 months.",
    "where": "Only rows that meet the condition are used. Several values of one column are alternatives.",
    "merge": "Count a class under another name, to join it with others.",
    "rename": "Give a column another name, such as the one that a model knows.",
    "missing": "Another spelling of a missing value, such as -999.",
    "subgroup": "Give the figures also for each level of this column.",
    "long": "For a table with a row for each measurement: the columns of the sample, the feature and the value.",
    "normalize": "Take each sample's depth or dilution out of its measurements.",
    "scale": "How each column's values are treated.",
    "impute": "What a missing measurement gets.",
    "detection_limits": "For cells such as <0.5.",
    "model": "The automatic one predicts best in most studies. The others are those of the LVQ papers.",
}
CHOICES = {
    "outcome": {
        "classes": "Classes, such as a diagnosis",
        "ordered": "Grades or stages, in an order",
        "continuous": "An amount",
        "survival": "A time to an event",
    },
    "normalize": {
        "none": "Leave the values as they are",
        "total": "Divide by each sample's total",
        "pqn": "Take out the dilution (median quotient)",
        "clr": "Log-ratios, for counts of taxa",
    },
    "scale": {"auto": "Even out skewed columns", "linear": "As they are", "log": "Logarithms", "rank": "Ranks"},
    "impute": {
        "mean": "The column's mean",
        "median": "The column's median",
        "low": "A low value, as below detection",
        "knn": "That of similar samples",
    },
    "detection_limits": {"half": "Half of the limit", "limit": "The limit itself"},
    "hidden": {"keep": "Use them", "drop": "Leave them out"},
}
# The options whose values are two texts around a sign, with each sign's words.
SIGNS = {
    "where": {"=": "is", "!=": "is not", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"},
    "merge": {"=": "includes", "!=": "includes all but"},
    "rename": {"=": "is renamed to"},
}
SIDES = {"where": ("Column", "Value"), "merge": ("New class", "Class"), "rename": ("Column", "New name")}
_PLACEHOLDER = re.compile(r"\b(OLD|NEW|COLUMN|LABEL|LEVEL|CLASS|VALUE|NAME)\b")


def in_words(name: str, text: str) -> str:
    """One value of an option, without the command's syntax."""
    pair = re.fullmatch(r"(.+?)(!=|<=|>=|=|<|>)(.*)", text, re.DOTALL)
    if pair is None:
        return CHOICES.get(name, {}).get(text, text)
    left, sign, right = pair.groups()
    if sign in SIGNS.get(name, {}):
        return f"{left} {SIGNS[name][sign]} {right or 'empty'}"
    if sign == "=" and (name in CHOICES or name in ("missing", "not_missing")):
        return f"{in_words(name, right)}, in {left}"
    return text


def is_pattern(text: str) -> bool:
    """Whether a value only shows the command's syntax, as OLD=NEW does."""
    return "=" in text and bool(_PLACEHOLDER.search(text))
