"""The one gate. Every column of a study, a cohort or new rows passes the checks that are declared for its role."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lvqkit._base.notes import Message, Note, listed
from lvqkit.tables.checks.base import Check, Column, Role, Samples
from lvqkit.tables.checks.confounders import confounders, places_as_features
from lvqkit.tables.checks.follow_up import follow_up_times, second_outcomes
from lvqkit.tables.checks.gaps import gaps_that_tell, missing_cells
from lvqkit.tables.checks.label_leaks import leaks, records_of_one_class
from lvqkit.tables.checks.labels import labels_of_no_class, many_classes
from lvqkit.tables.checks.missing_codes import missing_codes
from lvqkit.tables.checks.near_copies import near_copies
from lvqkit.tables.checks.restatements import outcome_again
from lvqkit.tables.checks.subjects import matched_sets, repeated_names
from lvqkit.tables.checks.values import lone_values, odd_values

_FEATURES = (Role.FEATURE, Role.CLINICAL)
_READ_AS_NUMBERS = (*_FEATURES, Role.COVARIATE, Role.DIVISOR)
_OF_REPEATS = ("subjects", "looks_long")
_SAID_APART = 3  # the most columns that each get their own copy of a message

CHECKS = (
    Check(labels_of_no_class, (Role.TARGET,)),
    Check(many_classes, _FEATURES),
    Check(
        missing_codes, (*_READ_AS_NUMBERS, Role.QUANTITY, Role.CONDITION, Role.SUBGROUP, Role.INPUT), needs_labels=False
    ),
    Check(repeated_names, (Role.IDENTIFIER, Role.FEATURE), unless=_OF_REPEATS),
    Check(matched_sets, (*_FEATURES, Role.COVARIATE, Role.IDENTIFIER, Role.UNUSED, Role.SPARE), unless=_OF_REPEATS),
    Check(near_copies, (Role.FEATURE, Role.INPUT), unless=_OF_REPEATS),
    Check(follow_up_times, (*_FEATURES, Role.COVARIATE, Role.UNUSED)),
    Check(second_outcomes, (*_FEATURES, Role.COVARIATE)),
    Check(places_as_features, _FEATURES),
    Check(gaps_that_tell, _FEATURES),
    Check(outcome_again, (*_FEATURES, Role.COVARIATE)),
    Check(leaks, _FEATURES),
    Check(records_of_one_class, _FEATURES),
    Check(confounders, (Role.FEATURE, Role.UNUSED, Role.IDENTIFIER, Role.BOOKKEEPING, Role.SPARE)),
    Check(missing_cells, _FEATURES, needs_labels=False),
    Check(lone_values, _READ_AS_NUMBERS, needs_labels=False),
    Check(odd_values, (Role.FEATURE,), needs_labels=False),
)


def checked(columns: Sequence[Column], samples: Samples, earlier: Sequence[Message]) -> list[Message]:
    """Run the checks, and return the earlier messages and then the findings. A column gets one question at a time."""
    messages = list(earlier)
    files = {column.name: column.file for column in columns if column.file}
    for check in CHECKS:
        questions = [message for message in messages if message.is_question]
        if any(question.code in check.unless for question in questions):
            continue
        in_role = [column for column in columns if column.role in check.roles]
        if not in_role or (check.needs_labels and samples.y is None):
            continue
        asked_about = {name for question in questions for name in question.columns}
        for finding in check.find(in_role, samples):
            if not finding.columns or not asked_about.issuperset(finding.columns):
                messages.append(_with_file(finding, files))
    return list(_once_each(messages))


def _with_file(finding: Message, file_of: dict[str, str]) -> Message:
    """Name the file in a finding whose columns all came from the same one."""
    files = {file_of.get(name) for name in finding.columns}
    return finding.changed(file=files.pop()) if len(files) == 1 else finding


def _once_each(messages: list[Message]) -> Iterator[Message]:
    """Merge a message that recurs for column after column into the first, with the names of all."""
    alike = defaultdict(list)
    for place, message in enumerate(messages):
        is_of_one_column = len(message.columns) == 1 and (message.is_question or message.code == "spelling")
        is_repeatable = is_of_one_column and "code" not in message.values
        alike[message.code if is_repeatable else place].append(message)
    for same in alike.values():
        names = list(dict.fromkeys(name for message in same for name in message.columns))
        if len(same) <= _SAID_APART or len(names) == 1:
            yield from same
            continue
        first = same[0]
        text = "{first} This holds for {count:,} columns: {names}."
        together = Note(first.code, text, columns=names, first=first, count=len(names), names=listed(names, 30))
        yield together.changed(severity=first.severity, answers=first.answers)
