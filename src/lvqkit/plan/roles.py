"""The role of every column, by name and by its place in a study's rows."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.options import declared
from lvqkit.core.preprocessing.normalize import may_be_logarithms
from lvqkit.outcomes.base import Outcome
from lvqkit.plan.options import Plan
from lvqkit.resampling.sample import Sample
from lvqkit.tables.cells import kinds
from lvqkit.tables.schema import CLINICAL
from lvqkit.tables.table import Table
from lvqkit.training.inputs import group_codes

FEATURE = "feature"
IDENTIFIER = "identifier"
LEFT_OUT = "left_out"
CENTRE = "centre"
DIVISOR = "divisor"
_GIVEN = [option.role for option in declared(Plan).values() if option.role not in (None, FEATURE, LEFT_OUT)]


def roles_of(table: Table) -> dict[str, list[str]]:
    """The columns of each role but the plain features."""
    roles: dict[str, list[str]] = {str(role): [] for role in (*_GIVEN, IDENTIFIER, LEFT_OUT)}
    for name, kind in table.roles.items():
        role = table.schema.roles.get(name, IDENTIFIER if kind in kinds.IDENTIFYING else kind)
        if role not in (kinds.NUMBER, kinds.CATEGORY):
            roles[role if role in roles else LEFT_OUT].append(name)
    return roles


@dataclass(frozen=True)
class Places:
    """Where each kind of column lies in a study's rows: the features, what the model reads beside them, the centres."""

    features: slice
    assay: Array  # the indices of the measurements
    included: tuple[int, ...]  # and of the features that are kept whatever the data say
    roles: Array  # of each column
    assays: dict[str, Array]  # the features of each, if there are several files
    logarithms: frozenset[str]  # those among them that `logged` is about
    divided: str | None  # and the one that `divide_by` is about

    @classmethod
    def of(cls, table: Table, plan: Plan) -> "Places":
        schema = table.input_schema
        roles = [schema.roles.get(column, FEATURE) for column, _ in schema.features]
        if table.centres is not None:
            roles += [CENTRE] * len(np.unique(table.centres))
        # A category stands for all its indicators.
        named = zip(table.schema.features, table.feature_names, strict=True)
        included = [i for i, ((column, _), name) in enumerate(named) if column in plan.include or name in plan.include]
        assays = table.schema.by_assay
        if plan.divide_by and len(assays) == 1:
            divided: str | None = next(iter(assays))
        else:
            divisors = [column for column, role in schema.roles.items() if role == DIVISOR]
            divided = schema.assays.get(divisors[0]) if divisors else None
        return cls(
            features=slice(table.X.shape[1]),
            assay=table.schema.measurements,
            included=tuple(included),
            roles=np.array(roles),
            assays=assays,
            logarithms=_logarithms(table.X, assays) if plan.logged else frozenset(),
            divided=divided,
        )

    @property
    def assay_codes(self) -> Array | None:
        """For each feature a code of its assay, with the clinical features as one more. None if all have the same."""
        codes = (self.roles[self.features] == CLINICAL).astype(int)
        for code, columns in enumerate(self.assays.values(), 2):
            codes[columns] = code
        return codes if np.ptp(codes) else None

    @property
    def are_logarithms(self) -> Array:
        """A mask of the features that are logarithms, in a study that is `logged`."""
        named = [self.assays[name] for name in self.logarithms] or [self.assay]
        return np.isin(np.arange(self.features.stop), np.concatenate(named))

    def having(self, *roles: str) -> Array:
        """The indices of the columns that have one of these roles."""
        return np.flatnonzero(np.isin(self.roles, roles))


def _logarithms(X: Array, assays: dict[str, Array]) -> frozenset[str]:
    """The assays that look like logarithms, which counts beside them do not. If none does, `logged` holds for all."""
    likely = [name for name, columns in assays.items() if (X[:, columns] < 0).any() or may_be_logarithms(X[:, columns])]
    return frozenset(likely or assays)


def sample_of(table: Table, scored: Outcome | None = None) -> Sample:
    """A study's raw rows, with the columns that `Places` describes. The outcome is by default its classes."""
    X = table.inputs
    centres = None
    if table.centres is not None:
        names, centres = np.unique(table.centres, return_inverse=True)
        X = np.c_[X, table.centres[:, None] == names]
    y = table.y if scored is None else scored.strata
    return Sample(X, y, groups=group_codes(table.groups), centres=centres, scored=scored)
