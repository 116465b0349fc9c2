"""A study before it runs: its table as it was read, and what its plan will do in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.notes import counted, listed, quoted
from lvqkit._base.wording import Wording
from lvqkit.plan.folds import MOST_LEFT_OUT_ALONE, splits_of
from lvqkit.plan.models import has_sparse_step
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import IDENTIFIER, LEFT_OUT, roles_of
from lvqkit.plan.steps import in_words
from lvqkit.study.resolving import Resolved, reasons
from lvqkit.tables.table import Table

_REMARKS = {
    "identical_columns": "the same as another column",
    "fill_values": "one value may stand for gaps",
    "one_value": "never varies",
    "lone_value": "has a value far from the rest",
    "possible_codes": "may be codes",
    "possible_dates": "may be dates",
    "separates": "separates the classes perfectly",
    "separates_class": "sets a class apart perfectly",
    "batch_effect": "follows the class",
}


def table_facts(resolved: Resolved, wording: Wording) -> dict[str, Any]:
    """The start of every JSON: the table's size, outcome and roles, with the guesses, notes and warnings."""
    table = resolved.table
    return {
        "lvqkit": __version__,
        "layout": table.layout,
        "n_samples": len(table.X),
        "n_features": len(table.feature_names),
        "outcome": resolved.plan.outcome_kind,
        **resolved.task.facts(table),
        "n_groups": None if table.groups is None else len(np.unique(table.groups)),
        "roles": roles_of(table),
        "guesses": reasons(resolved.guesses, wording),
        "notes": [wording.line(message) for message in table.messages],
        "warnings": [wording.sentence(message) for message in table.messages if message.is_warning],
    }


def readiness(resolved: Resolved) -> str:
    """A sentence on whether the study can run, or has open questions."""
    table = resolved.table
    if resolved.questions:
        return f"Not ready yet: {counted(len(resolved.questions), 'question')} must be answered first."
    ready = f"Ready to run, on {size_in_words(table)}."
    return f"{ready} Read the {counted(len(table.warnings), 'warning')} first." if table.warnings else ready


def size_in_words(table: Table) -> str:
    return f"{counted(len(table.X), 'row')} and {_features_in_words(table)}"


def _features_in_words(table: Table) -> str:
    """The number of features as a report gives it, in which a category counts once."""
    return counted(len({column for column, _ in table.schema.features}), "feature")


def column_rows(table: Table) -> list[dict[str, Any]]:
    """One record for each column of the file: its role, its gaps, its range or levels, and any remark."""
    feature_of = {column: i for i, (column, _) in enumerate(table.schema.features)}
    missing = np.isnan(table.X).sum(axis=0)
    low = np.fmin.reduce(table.X)
    high = np.fmax.reduce(table.X)
    roles = roles_of(table)
    unused = {*roles[IDENTIFIER], *roles[LEFT_OUT]}
    remarks = {name: _REMARKS[note.code] for note in table.messages if note.code in _REMARKS for name in note.columns}
    rows = []
    for name, role in table.roles.items():
        row: dict[str, Any] = {"column": name, "role": role, "missing": None, "values": None}
        if (i := feature_of.get(name)) is not None:
            levels = table.schema.levels.get(name)
            row |= {"missing": int(missing[i]), "values": listed(levels) if levels else f"{low[i]:g} to {high[i]:g}"}
            if name in table.schema.roles:
                row["role"] = f"{table.schema.roles[name]} {role}"
        elif name in unused:
            row["role"] = f"left out: {role}"
        rows.append(row | {"name": table.schema.names.get(name), "remark": remarks.get(name)})
    return rows


def intentions(resolved: Resolved) -> list[str]:
    """What the plan will do, as sentences: the outcome, the columns, the steps, the model and the scoring."""
    task = resolved.task
    table = resolved.table
    sentences = [] if table.y is None else list(task.intentions(table))
    sentences += _use_of_columns(table)
    sentences += in_words(task.plan, table, lambda step: step.intention(table))
    sentences += _selection_and_model(task.plan)
    sentences += task.link_intentions()
    sentences += _scoring(resolved)
    return sentences


def _use_of_columns(table: Table) -> Iterator[str]:
    """Sentences on which columns will be learned from, compared with, left out, adjusted for and grouped by."""
    roles = roles_of(table)
    yield f"Learn from {_features_in_words(table)}."
    if roles["clinical"] and len(table.schema.measurements):
        yield f"Say what the measurements add to the clinical features: {listed(roles['clinical'], 12)}."
    if unused := [*roles[IDENTIFIER], *roles[LEFT_OUT]]:
        yield f"Make no use of {listed(unused, 12)}."
    if roles["covariate"]:
        yield f"Take the part of {listed(roles['covariate'], 12)} out of every feature."
    if roles["groups"]:
        yield f"Keep rows with the same {listed(roles['groups'])} together."


def _selection_and_model(plan: Plan) -> Iterator[str]:
    """Sentences on how the features will be selected, and which model will be fitted."""
    if plan.paired:
        yield "Compare the classes within each subject."
    if not plan.select:
        yield "Use all features."
    elif plan.panel == "auto":
        yield "Find a small panel."
    elif plan.panel is not None:
        yield f"Find a panel of {counted(plan.panel, 'feature')}."
    elif plan.threshold == "noise":
        yield "Select the features that stand above noise."
    else:
        yield f"Select the features with a relevance above {plan.threshold:g}."
    if plan.include:
        yield f"Keep {listed(plan.include, 12)} whatever the data say."
    if plan.averages:
        yield "Fit a model that compares each row with typical ones (prototypes)."
    else:
        yield f"Train a classifier ({plan.model_name})."
    if has_sparse_step(plan) or (plan.averages and plan.select and plan.panel is None):
        yield "Find a short list of features that is enough for it."


def _scoring(resolved: Resolved) -> Iterator[str]:
    """Sentences on the subgroups, and on the folds or the centres that will be held out."""
    plan = resolved.plan
    table = resolved.table
    if plan.subgroup:
        yield f"Give the figures also by {listed(plan.subgroup, 12)}."
    if resolved.questions:
        yield "Score all of this on rows that it has not seen."
    elif table.centres is None:
        splits = splits_of(plan, resolved.task.sample(table).sampling)
        yield f"Score all of this on rows that it has not seen, in {len(splits)} folds."
    else:
        how = "each" if len(np.unique(table.centres)) <= MOST_LEFT_OUT_ALONE else "several"
        name = quoted(str(plan.centre))
        yield f"Score all of this at centres that it has not seen, leaving out {how} of {name} in turn."
