"""Groups, centres and covariates: whether the classes can be compared beside them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lvqkit._base.notes import Guess, Message, Note, Option, Question, listed, quoted
from lvqkit.plan.checks.classes import SMALLEST_CLASS
from lvqkit.plan.folds import splits_of
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import sample_of
from lvqkit.resampling.partialling import unexplained_share
from lvqkit.resampling.sample import Sample
from lvqkit.tables.samples.subjects import INDEPENDENT, OR_INDEPENDENT
from lvqkit.tables.table import Table

_LEAST_LEFT = 0.05  # of a class's variance, beside the covariates
_FEW_GROUPS = 12
_LARGE_GROUP = 12  # rows
_CENTRE_NAME = re.compile(r"cent(re|er)|zentrum|hospital|\bsite\b|clinic\b|cohort|country|batch", re.IGNORECASE)


def pairing(plan: Plan, table: Table) -> Iterator[Message]:
    """Guess a paired design where subjects have rows in several classes, or warn if the groups look like centres."""
    sample = Sample.of(table.X, table.y, groups=table.groups)
    if not sample.is_paired:
        return
    name = str(table.schema.groups)
    sizes = np.bincount(sample.subjects)
    are_few_and_large = len(sizes) <= _FEW_GROUPS and np.median(sizes) >= _LARGE_GROUP
    are_named_as_centres = _CENTRE_NAME.search(name.replace("_", " ")) and np.median(sizes) > 4
    if are_few_and_large or are_named_as_centres:
        text = "The {count} groups of {shown} are too large to be pairs, and each counts as one subject."
        remedy = "If they are hospitals or studies, {pass} {@centre} in place of {@groups}."
        yield Note(
            "large_groups",
            text,
            remedy,
            answers=[Option("centre", name), Option("groups")],
            warning=True,
            count=len(sizes),
            shown=quoted(name),
            name=name,
        )
    else:
        text = "The design is paired, since most values of {name} have rows in more than one class."
        yield Guess("paired", text, value=True, name=quoted(name))


def covariates(plan: Plan, table: Table) -> Iterator[Message]:
    """Ask if the class can be read off one covariate, or off all together."""
    by_column = table.covariates.by_column() if table.covariates else {}
    if not by_column:
        return
    sample = Sample.of(table.X, table.y, groups=table.groups)
    for names in (*([name] for name in by_column), list(by_column)):
        if _tell_the_class(replace(sample, covariates=np.hstack([by_column[name] for name in names]))):
            text = "The class, or one of the classes, can be read off {names}, so their effects cannot be told apart."
            remedy = "Leave out that {@adjust}, and {@drop} the column; or compare only classes that overlap in it."
            yield Question(
                "covariate_is_class",
                text,
                remedy,
                answers=[Option("adjust"), Option("drop")],
                columns=names,
                names=listed(names),
            )
            return


def _tell_the_class(sample: Sample) -> bool:
    """Whether the covariates explain nearly all of a class's variance, or a single one sets a class wholly apart."""
    assert sample.covariates is not None
    if unexplained_share(sample) < _LEAST_LEFT:
        return True
    if sample.covariates.shape[1] != 1:
        return False
    values = sample.covariates[:, 0]
    for label in np.unique(sample.y):
        inside = values[sample.y == label]
        outside = values[sample.y != label]
        if inside.min() > outside.max() or inside.max() < outside.min():
            return True
    return False


def centres(plan: Plan, table: Table) -> Iterator[Message]:
    """Ask if there is only one centre, if the centres coincide with the classes, or if one cannot be left out."""
    if table.centres is None:
        return
    name = quoted(str(table.schema.centre))
    centre_names = np.unique(table.centres)
    sample = Sample.of(table.X, table.y, groups=table.groups)
    indicators = (table.centres[:, None] == centre_names).astype(float)
    if len(centre_names) < 2:
        yield one_centre(table)
    elif unexplained_share(replace(sample, covariates=indicators)) < _LEAST_LEFT:
        text = "The centres of {name} coincide with the classes, so their markers cannot be told apart."
        remedy = "Some centre must have several classes. To go on with markers that may be the centres', {pass} "
        remedy += "{@allow_confounder} in place of {@centre}."
        yield Question(
            "centre_is_class",
            text,
            remedy,
            answers=[Option("allow_confounder", table.schema.centre)],
            name=name,
        )
    else:
        yield from _centre_folds(plan, table, sample)


def one_centre(table: Table) -> Message:
    """The question about a column of centres that names only one."""
    assert table.centres is not None
    text = "{name} has only one centre, {only}, so none can be left out."
    facts: dict[str, Any] = {"name": quoted(str(table.schema.centre)), "only": listed(table.centres[:1].tolist())}
    return Question("one_centre", text, "Leave out {@centre}.", answers=[Option("centre")], **facts)


def subject_in_centres(table: Table, left_out: str) -> Message:
    """The question about a subject who has rows at the centres that are left out, and at others."""
    text = "A subject of {name} has rows at {centres} and elsewhere, so that centre is not new to the model."
    remedy = "Keep each subject's rows of one centre." + OR_INDEPENDENT
    name = quoted(str(table.schema.groups))
    return Question("subject_in_centres", text, remedy, answers=[INDEPENDENT], centres=left_out, name=name)


def _centre_folds(plan: Plan, table: Table, sample: Sample) -> Iterator[Message]:
    """Ask about the first fold that splits a subject, or leaves too few of a class to train on."""
    assert table.centres is not None
    subjects = sample.subjects
    for train, test in splits_of(plan, sample_of(table).sampling):
        left_out = listed(np.unique(table.centres[test]).tolist())
        if np.isin(subjects[test], subjects[train]).any():
            yield subject_in_centres(table, left_out)
            return
        for label in np.unique(table.y).tolist():
            if len(np.unique(subjects[train][table.y[train] == label])) < SMALLEST_CLASS:
                text = "Nearly all rows of the class {label} have {centres} in {name}, so a model that leaves that "
                text += "centre out cannot learn the class, and the centre's effect may pass for the class's."
                remedy = "Give the column to {@adjust} in place of {@centre}, or leave that class out with {@classes}."
                yield Question(
                    "class_of_one_centre",
                    text,
                    remedy,
                    answers=[Option("classes"), Option("adjust")],
                    centres=left_out,
                    name=quoted(str(table.schema.centre)),
                    label=quoted(str(label)),
                )
                return
