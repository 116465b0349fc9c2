"""A table as it was read, in plain lists and dictionaries."""

from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.notes import counted, listed
from lvqkit._base.wording import Wording
from lvqkit.plan.resolving import Resolved, reasons
from lvqkit.plan.roles import IDENTIFIER, LEFT_OUT, roles_of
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
    table = resolved.table
    return {
        "lvqkit": __version__,
        "layout": table.layout,
        "n_samples": len(table.X),
        "n_features": len(table.feature_names),
        "classes": class_sizes(table),
        "n_groups": None if table.groups is None else len(np.unique(table.groups)),
        "roles": roles_of(table),
        "positive": resolved.plan.positive,
        "guesses": reasons(resolved.guesses, wording),
        "notes": [wording.line(message) for message in table.messages],
        "warnings": [wording.sentence(message) for message in table.messages if message.is_warning],
    }


def verdict(resolved: Resolved) -> str:
    """Whether the study can run."""
    table, count = resolved.table, len(resolved.questions)
    if count:
        return f"Not ready yet: {counted(count, 'question')} must be answered first."
    ready = f"Ready to run, on {counted(len(table.X), 'row')} and {counted(table.X.shape[1], 'feature')}."
    return ready + f" Read the {counted(len(table.warnings), 'warning')} first." * bool(table.warnings)


def class_sizes(table: Table) -> dict[str, int]:
    labels, sizes = np.unique([] if table.y is None else table.y, return_counts=True)
    return dict(zip(map(str, labels.tolist()), sizes.tolist(), strict=True))


def column_rows(table: Table) -> list[dict[str, Any]]:
    """One record for each column of the file."""
    feature_of = {column: i for i, (column, _) in enumerate(table.schema.features)}
    missing, low, high = np.isnan(table.X).sum(axis=0), np.fmin.reduce(table.X), np.fmax.reduce(table.X)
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
