"""The columns that a model reads beside its features, such as those that it is adjusted for."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit
from lvqkit._base.notes import Message, Note, Option, Question, counted, listed, quoted
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.numbers import Numbers
from lvqkit.tables.cells.spellings import for_column
from lvqkit.tables.columns.levels import Levels, indicators, unified
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading
from lvqkit.tables.schema import COVARIATE, Schema

_FEW_CODES = 12


@dataclass(frozen=True)
class Covariates:
    """The values and the schema of the columns that a model reads beside its features."""

    X: Array  # numbers, and indicators of levels
    schema: Schema

    def by_column(self) -> dict[str, Array]:
        """For each column that is adjusted for, its numbers or its indicators, rows x terms."""
        owners = np.array([column for column, _ in self.schema.features])
        return {name: self.X[:, owners == name] for name, role in self.schema.roles.items() if role == COVARIATE}


def read_covariates(
    layout: Layout,
    numbers: Numbers,
    roles: dict[str, str],
    kind_of: dict[str, str],
    kept: list[str],
    reading: Reading,
    notes: list[Message],
) -> Covariates:
    """Read the columns in `roles`, each as numbers or as indicators. None may have a gap."""
    schema = Schema([], roles=roles)
    values: list[Array] = []
    for name, role in roles.items():
        column = layout.columns[name]
        if kind_of[name] == kinds.NUMBER:
            terms = numbers.values[[column]]
            schema.features.append((name, None))
            schema.ranges[name] = [float(np.nanmin(terms)), float(np.nanmax(terms))]
            if column in numbers.units:
                schema.units[name] = numbers.units[column]
            if role == COVARIATE and name not in kept and _may_be_codes(terms):
                notes.append(_codes_question(name))
        else:
            levels = unified(Levels.of_feature(layout.body, column, for_column(reading, name)), name, notes)
            if role == COVARIATE and len(levels.names) > max(2, len(layout.body) / 3):
                raise InputError(_too_many_levels(name, len(levels.names)))
            check_limit("LVQKIT_MAX_LEVELS", len(levels.names), f"The column {quoted(name)} has")
            terms = indicators(levels.codes, levels.indicated)
            schema.levels[name] = levels.names
            schema.features.extend((name, levels.names[i]) for i in levels.indicated)
        check_complete(np.isnan(terms[0]), layout, name, role)
        values.extend(terms)
    if adjusted := [name for name, role in roles.items() if role == COVARIATE]:
        notes.append(Note("adjusted", "Adjusted for {names}.", columns=adjusted, names=listed(adjusted, 12)))
    return Covariates(np.array(values).T, schema)


def _may_be_codes(values: Array) -> bool:
    """Whether there are more than two different values, and all are small whole numbers."""
    codes = np.unique(values)
    return len(codes) > 2 and bool(np.isin(codes, range(_FEW_CODES + 1)).all())


def _codes_question(name: str) -> Message:
    text = "Are the few whole numbers in the covariate {shown} codes, or a quantity?"
    remedy = "For codes {pass} {@categorical=name}, and for a quantity {@keep=name}."
    answers = [Option("categorical", name), Option("keep", name)]
    return Question("coded_covariate", text, remedy, answers=answers, shown=quoted(name), name=name)


def _too_many_levels(name: str, count: int) -> Message:
    text = "{shown} has {count} levels, too many to adjust for."
    remedy = "If it names the subjects, {pass} {@groups=name}."
    answers = [Option("groups", name)]
    return Note("many_levels", text, remedy, answers=answers, shown=quoted(name), name=name, count=count)


def check_complete(missing: Array, layout: Layout, name: str, role: str) -> None:
    """Refuse a column in this role if any row is in the mask `missing`."""
    if missing.any():
        raise InputError(
            Note(
                "covariate_gaps",
                "{place} is empty, and a {role} can have no gaps ({cells} in all).",
                "Fill them in, or leave those rows out with {@where}.",
                answers=[Option("where", f"{name}!=")],
                columns=[name],
                role=role,
                place=layout.body.where(int(missing.argmax()), name),
                cells=counted(int(missing.sum()), "empty cell"),
            )
        )
