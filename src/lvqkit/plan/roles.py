"""The role of every column, by name and by its place in a study's rows."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.options import declared
from lvqkit.plan.options import Plan
from lvqkit.tables.cells import kinds
from lvqkit.tables.table import Table

FEATURE, IDENTIFIER, LEFT_OUT, CENTRE = "feature", "identifier", "left_out", "centre"
_GIVEN = [one.role for one in declared(Plan).values() if one.role not in (None, FEATURE, LEFT_OUT)]


def roles_of(table: Table) -> dict[str, list[str]]:
    """The columns of each role but the plain features."""
    roles: dict[str, list[str]] = {str(role): [] for role in (*_GIVEN, IDENTIFIER, LEFT_OUT)}
    for name, kind in table.roles.items():
        role = table._schema.roles.get(name, IDENTIFIER if kind in kinds.IDENTIFYING else kind)
        if role not in (kinds.NUMBER, kinds.CATEGORY):
            roles[role if role in roles else LEFT_OUT].append(name)
    return roles


@dataclass(frozen=True)
class Places:
    """In a study's rows, which hold the features, then what the model reads beside them, then the centres."""

    features: slice
    assay: Array
    included: tuple[int, ...]
    roles: Array  # of each column

    @classmethod
    def of(cls, table: Table, plan: Plan) -> "Places":
        schema = table._whole_schema
        roles = [schema.roles.get(column, FEATURE) for column, _ in schema.features]
        if table.centres is not None:
            roles += [CENTRE] * len(np.unique(table.centres))
        # A category stands for all its indicators.
        named = zip(table._schema.features, table.feature_names, strict=True)
        included = [i for i, ((column, _), name) in enumerate(named) if column in plan.include or name in plan.include]
        return cls(slice(table.X.shape[1]), table._assay, tuple(included), np.array(roles))

    def having(self, *roles: str) -> Array:
        return np.flatnonzero(np.isin(self.roles, roles))


def rows_of(table: Table) -> Array:
    if table.centres is None:
        return table._with_covariates
    return np.c_[table._with_covariates, table.centres[:, None] == np.unique(table.centres)]
