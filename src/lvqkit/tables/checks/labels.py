"""Labels that are no classes: codes for a gap, control samples, identifiers and measurements."""

import re
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Option, Question, listed, quoted
from lvqkit.tables.cells.kinds import MOST_LEVELS
from lvqkit.tables.cells.spellings import NOT_KNOWN, loose
from lvqkit.tables.checks.base import Column, Samples, evenly_spaced
from lvqkit.tables.checks.missing_codes import CODES, IF_MISSING, is_answered
from lvqkit.tables.columns.levels import Levels

MOST_CLASSES = 50  # beyond which no check compares the classes
_CONTROL_SAMPLE = re.compile(
    r"(?i)(pooled|pool|study|sample)?[ _-]?(qcs?|quality[ _-]?controls?)([ _-]?(pool|pooled|samples?))?([ _-]?\d+)?"
    r"|(process|solvent|extraction|method|water)?[ _-]?blanks?([ _-]?\d+)?"
    r"|pool|pooled|standards?|calibrat(or|ion)s?|ntc|ltr|nist|srm"
)
_SHORT_FOR_UNKNOWN = re.compile(r"(?i)n[./]?[dk]\.?|tb[cd]")
_FEW = 10  # classes, and rows in a class
_SAMPLED = 2000  # rows
_CLASS_NAME = re.compile(
    r"(?i)class|group|label|diagnos|outcome|status|condition|disease|response|type|target|case|\barm\b|treat|\bdx\b"
)


def labels_of_no_class(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about labels that stand for a gap or for a control sample. They are the file's own, before any merge."""
    (target,) = columns
    labels = target.levels.names
    if not 2 < len(labels) <= MOST_CLASSES:
        return
    options = samples.options
    chosen = [*options.classes, *(text.partition("=")[2] for text in options.merge)]
    named = {loose(part) for text in chosen for part in (text, *text.split(","))}
    for code in np.unique(target.levels.codes).tolist():
        label = labels[code]
        if loose(label) in named or is_answered(label, options):
            continue
        if _CONTROL_SAMPLE.fullmatch(label):
            text = "Are the rows labelled {label} control samples of the laboratory? They would count as patients."
            remedy = "If so, {pass} {@where}; if they are a class, {@not_missing}."
            answers = [Option("where", f"{target.name}!={label}"), Option("not_missing", label)]
            yield Question("control_label", text, remedy, columns=[target.name], answers=answers, label=quoted(label))
        elif NOT_KNOWN.fullmatch(label) or _is_a_code(label, labels) or _may_mean_not_done(label, target.levels):
            text = "Is the label {label} a class, or a code for a missing value?"
            answers = [Option("missing", f"{target.name}={label}"), Option("not_missing", label)]
            yield Question("coded_label", text, IF_MISSING, columns=[target.name], answers=answers, label=quoted(label))


def _may_mean_not_done(label: str, levels: Levels) -> bool:
    """Whether a label such as ND is rare, as a gap is. In a group of the usual size, it may be a normal diet."""
    sizes = np.bincount(levels.codes[levels.codes >= 0])
    return bool(_SHORT_FOR_UNKNOWN.fullmatch(label) and sizes[levels.names.index(label)] < sizes.mean() / 2)


def _is_a_code(label: str, labels: list[str]) -> bool:
    """Whether a label is a code for a gap that stands out from the others, as -99 does beside 0 and 1."""
    numbers = {other: int(other) for other in labels if re.fullmatch(r"-?\d+", other)}
    largest = max([4, *(abs(number) for other, number in numbers.items() if other != label)])
    return label in numbers and numbers[label] in CODES and abs(numbers[label]) > 2 * largest


def many_classes(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about a target with too many values, and name the features that could be the class instead."""
    n_rows = len(samples.X)
    n_classes = len(samples.labels)
    are_numbers = samples.labels.dtype.kind in "iuf"
    if n_rows < _FEW * n_classes:
        most = _FEW
    elif are_numbers:
        most = MOST_LEVELS
    else:
        most = MOST_CLASSES
    if n_classes <= most or samples.options.outcome or samples.options.target in samples.options.categorical:
        return
    rows = evenly_spaced(n_rows, _SAMPLED)
    likely = [column.name for column in columns if _could_be_class(column.values[rows])]
    likely = [name for name in likely if _CLASS_NAME.search(name)] or likely
    remedy = "{likely} could be the class: {pass} {@target}." if likely else "Check {@target}."
    answers = [Option("target", next(iter(likely), None)), Option("categorical")]
    if are_numbers:
        remedy += " If it is an amount, {pass} {@outcome}."
        answers.append(Option("outcome", "continuous"))
    yield Question(
        "many_classes",
        "The target has {n_classes:,} different values in {n_rows:,} rows, and each becomes a class. It looks like "
        + ("a measurement or an identifier." if are_numbers else "an identifier."),
        remedy + " If they are classes, name the target as {@categorical} too.",
        answers=answers,
        n_classes=n_classes,
        n_rows=n_rows,
        likely=listed(likely, 4),
    )


def _could_be_class(values: Array) -> bool:
    """Whether there are a few different values, typically with three rows or more each."""
    sizes = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return 2 <= len(sizes) <= _FEW and float(np.median(sizes)) >= 3
