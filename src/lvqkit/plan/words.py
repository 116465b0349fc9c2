"""What a plan will do, in plain words."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.notes import counted, listed, quoted
from lvqkit.plan.folds import MOST_LEFT_OUT_ALONE, splits_of
from lvqkit.plan.models import has_sparse_step
from lvqkit.plan.options import Plan
from lvqkit.plan.resolving import Resolved
from lvqkit.plan.roles import roles_of
from lvqkit.plan.steps import in_words
from lvqkit.tables.table import Table

_MOST_CLASSES = 12


def intentions(resolved: Resolved) -> list[str]:
    plan, table = resolved.plan, resolved.table
    steps = list(in_words(plan, table, lambda step: step.intention(table)))
    sentences = [*_comparison(plan, table), *_columns(table), *steps, *_selection(plan), *_scoring(resolved)]
    return [sentence for sentence in sentences if sentence]


def _comparison(plan: Plan, table: Table) -> Iterator[str]:
    if table.y is None:
        return
    labels, sizes = np.unique(table.y, return_counts=True)
    shown = [f"{label} ({counted(size, 'row')})" for label, size in zip(labels[:_MOST_CLASSES], sizes, strict=False)]
    more = f" and {len(labels) - _MOST_CLASSES:,} more" * (len(labels) > _MOST_CLASSES)
    yield f"Tell apart the classes of {quoted(str(table.schema.target))}: {', '.join(shown)}{more}."
    if plan.positive is not None:
        yield f"Count {quoted(plan.positive)} as the positive class, the one to be found."


def _columns(table: Table) -> Iterator[str]:
    roles = roles_of(table)
    yield f"Learn from {counted(len(table.feature_names), 'feature')}."
    if roles["clinical"] and len(table.schema.measurements):
        yield f"Say what the measurements add to the clinical features: {listed(roles['clinical'], 12)}."
    if unused := [*roles["identifier"], *roles["left_out"]]:
        yield f"Make no use of {listed(unused, 12)}."
    if roles["covariate"]:
        yield f"Take the part of {listed(roles['covariate'], 12)} out of every feature."
    if roles["groups"]:
        yield f"Keep rows with the same {listed(roles['groups'])} together."


def _selection(plan: Plan) -> Iterator[str]:
    if plan.paired:
        yield "Compare the classes within each subject."
    if not plan.select:
        yield "Use all features."
    elif plan.panel is not None:
        yield "Find " + ("a small panel." if plan.panel == "auto" else f"a panel of {counted(plan.panel, 'feature')}.")
    elif plan.threshold == "noise":
        yield "Select the features that stand above noise."
    else:
        yield f"Select the features with a relevance above {plan.threshold:g}."
    if plan.include:
        yield f"Keep {listed(plan.include, 12)} whatever the data say."
    if plan.averages:
        yield "Fit a prototype model that is averaged over its penalty."
    else:
        yield f"Train a classifier ({plan.model_name})."
    if has_sparse_step(plan) or (plan.averages and plan.select and plan.panel is None):
        yield "Find a short list of features that is enough for it."
    for name in ("sensitivity", "specificity"):
        if (target := getattr(plan, name)) is not None:
            yield f"Set its cut-off for a {name} of {100 * target:g}%."
    if plan.prevalence is not None:
        yield f"Give probabilities for a population in which {100 * plan.prevalence:g}% are positive."


def _scoring(resolved: Resolved) -> Iterator[str]:
    plan, table = resolved.plan, resolved.table
    if plan.subgroup:
        yield f"Give the figures also by {listed(plan.subgroup, 12)}."
    if resolved.questions:
        yield "Score all of this on rows that it has not seen."
    elif table.centres is None:
        yield f"Score all of this on rows that it has not seen, in {len(splits_of(plan, table))} folds."
    else:
        how = "each" if len(np.unique(table.centres)) <= MOST_LEFT_OUT_ALONE else "several"
        name = quoted(str(plan.centre))
        yield f"Score all of this at centres that it has not seen, leaving out {how} of {name} in turn."
