"""Whether the target holds classes that can be learned and scored."""

import re
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.limits import check_limit
from lvqkit._base.notes import Message, Note, Option, Question
from lvqkit._base.ordering import natural_order
from lvqkit.core.reference import few_rows_held
from lvqkit.estimators.configured import check_trainable
from lvqkit.plan.models import classifier_of
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.resampling.sample import Sample
from lvqkit.selection.panel.selector import check_panel_size
from lvqkit.tables.table import Table
from lvqkit.training.inputs import Classes
from lvqkit.training.splits import check_splittable

SMALLEST_CLASS = 3  # one to score on, and two to train and validate with
FOR_TWO_CLASSES = ("sensitivity", "specificity", "prevalence")
_DEGREE = re.compile(r"(?i)\b(low|medium|intermediate|high|mild|moderate|severe|early|late|advanced|stage|grade)\b")
_MOST_GRADES = 8


def learnable_classes(plan: Plan, table: Table) -> Iterator[Message]:
    """Ask for a target that is there, holds classes, and has enough subjects in each."""
    if table.y is None:
        yield Question(
            "no_target", "Which column holds the class?", "Name it with {@target}.", answers=[Option("target")]
        )
        return
    if not len(table.y):
        yield Question(
            "no_labels",
            "The table has no rows with a label.",
            "Check the file and {@target}.",
            answers=[Option("target")],
        )
        return
    labels, sizes = np.unique(table.y, return_counts=True)
    advice = "It looks continuous or like an identifier: choose another {@target}, or {pass} {@outcome=continuous}."
    check_limit("LVQKIT_MAX_CLASSES", len(labels), f"The target has {len(labels):,} different values,", advice)
    has_fractions = labels.dtype.kind == "f" and (labels != np.round(labels)).any()
    are_many_and_small = len(labels) > 20 and np.median(sizes) < SMALLEST_CLASS
    if are_many_and_small or has_fractions:
        text = "The target has {count} different values in {n_rows} rows, so it looks continuous or like an identifier."
        remedy = "Choose another {@target} or, for an amount, {pass} {@outcome=continuous}."
        yield Question("not_classes", text, remedy, answers=[Option("target")], count=len(labels), n_rows=len(table.y))
        return
    sample = Sample.of(table.X, table.y, groups=table.groups)
    remedy = f"Give it to {{@merge}}, or {{pass}} {{@min_class_size={SMALLEST_CLASS}}} to leave such classes out."
    if sample.is_paired and sample.n_subjects <= SMALLEST_CLASS:
        remedy = "If the groups are centres, give the column to {@centre}, and if they are batches to {@adjust}."
    check_splittable(sample.sampling, SMALLEST_CLASS, remedy)


def possible_order(plan: Plan, table: Table) -> Iterator[Message]:
    """Suggest an ordered outcome where three or more classes are numbered, or are named as degrees."""
    labels = np.unique(table.y).astype(str).tolist()
    n_degrees = sum(bool(_DEGREE.search(label)) for label in labels)
    if plan.outcome is None and 2 < len(labels) <= _MOST_GRADES and (n_degrees > 1 or natural_order(labels)):
        text = "The classes are taken as unrelated. If they are grades or stages, {@outcome} uses their order."
        yield Note("possible_order", text, answers=[Option("outcome", "ordered")])


def two_classes(plan: Plan, table: Table) -> Iterator[Message]:
    """Ask about options that are for two classes, where there are more."""
    count = len(np.unique(table.y))
    for name in FOR_TWO_CLASSES:
        if getattr(plan, name) is not None and count > 2:
            text = "{option} is for two classes, and there are {count}."
            yield Question(
                "unused_option",
                text,
                "Make two by {@classes} or {@merge}.",
                answers=[Option("classes"), Option("merge")],
                option=Option(name),
                count=count,
            )


def enough_for_cutoff(plan: Plan, table: Table) -> Iterator[Message]:
    """Warn if the study is too small to support the sensitivity or specificity that is asked for."""
    if plan.positive is None or not plan.moves_cutoff:
        return
    name = "sensitivity" if plan.sensitivity else "specificity"
    yield from few_for_cutoff(name, getattr(plan, name), table.y.astype(str) == plan.positive, table.groups)


def few_for_cutoff(name: str, target: float, is_positive: Array, groups: Array | None) -> Iterator[Message]:
    """Warn if too few subjects count towards a target sensitivity or specificity, which `name` says.

    Even if n of n are right, the exact one-sided 95% lower limit is only 0.05^(1/n). So a target t needs
    n ≥ log 0.05 / log t.
    """
    is_counted = is_positive if name == "sensitivity" else ~is_positive
    count = int(is_counted.sum()) if groups is None else len(np.unique(groups[is_counted]))
    needed = int(np.ceil(np.log(0.05) / np.log(target)))
    if count < needed:
        text = "Even a perfect result supports a {name} of {target:g} only with {needed:,} {who}; there are {count}."
        remedy = "Quote the interval, not the target."
        who = "positive samples" if name == "sensitivity" else "negative samples"
        yield Note(
            "few_for_cutoff", text, remedy, warning=True, name=name, target=target, needed=needed, who=who, count=count
        )


def trainable_model(plan: Plan, table: Table) -> Iterator[Message]:
    """Refuse a model or a panel that this table cannot give, and say what a model of few rows gives away."""
    yield from few_rows_held(len(table.X))
    classifier = classifier_of(plan)
    classes, _ = Classes.encode(table.y, np.ones(len(table.y)))
    n_rows, n_features = table.X.shape
    check_trainable(classifier, n_rows, n_features, classes.prototype_counts(classifier.prototypes_per_class))
    if plan.panel_size is not None:
        check_panel_size(plan.panel_size, table.X.shape[1], len(Places.of(table, plan).included))
