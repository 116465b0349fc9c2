"""The steps between a table's raw rows and a classifier, fitted to some of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.adjust import Adjust
from lvqkit.core.preprocessing.base import Step, applied
from lvqkit.core.preprocessing.scale import unstandardised
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import CENTRE, Places, rows_of
from lvqkit.plan.steps import steps_of
from lvqkit.tables.schema import COVARIATE
from lvqkit.tables.table import Table
from lvqkit.training.centres import balancing_weights
from lvqkit.validation.sample import Sample


def sample_of(table: Table) -> Sample:
    """A study's raw rows, with the columns that `Places` describes."""
    centres = None if table.centres is None else np.unique(table.centres, return_inverse=True)[1]
    return replace(Sample.of(rows_of(table), table.y, groups=table.groups), centres=centres)


@dataclass(frozen=True)
class Prepared:
    """The features of some rows, after the steps."""

    for_selection: Sample  # not yet adjusted, with the covariates and centres that a selection allows for
    for_model: Sample
    is_included: Array  # for each feature, whether it is kept whatever the data say
    is_ranked: Array  # and whether its scale is left to the model

    @property
    def included(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.is_included).tolist())

    def columns(self, features: Array) -> "Prepared":
        samples = (self.for_selection.columns(features), self.for_model.columns(features))
        return Prepared(*samples, self.is_included[features], self.is_ranked[features])


@dataclass(frozen=True)
class Preparation:
    places: Places
    steps: tuple[Step, ...]
    adjustments: tuple[Adjust, ...]  # with the class in the regression, and without it; none without covariates
    spreads: Array | None
    is_ranked: Array
    optimism: float = 0.0  # how far to go from the first adjustment to the second

    @property
    def adjustment(self) -> tuple[Step, ...]:
        return (self.adjustments[0].towards(self.adjustments[1], self.optimism),) if self.adjustments else ()

    @classmethod
    def fit(cls, raw: Sample, plan: Plan, places: Places) -> tuple["Preparation", Prepared]:
        """Also gives the rows to train on."""
        X = raw.X
        steps: list[Step] = []
        is_ranked = np.zeros(places.features.stop, dtype=bool)
        for planned in steps_of(plan, places):
            is_ranked[planned.columns] = planned.plan.column_scale == "auto"
            fitted, X = planned.fit(X)
            steps += fitted
        covariates = places.having(COVARIATE)
        adjustments: tuple[Adjust, ...] = ()
        if len(covariates):
            adjustments = tuple(Adjust.fit(X, places.features, covariates, y) for y in (raw.y, np.zeros(len(X))))
            is_ranked[:] = False  # tied values would be ranked by the covariates
        spreads = None
        if len(columns := unstandardised(steps)):
            spreads = np.ones(places.features.stop)
            spreads[columns] = np.nanstd(X[:, columns], axis=0)
        preparation = cls(places, tuple(steps), adjustments, spreads, is_ranked)
        return preparation, preparation._split(raw, X)

    def apply(self, raw: Sample) -> Prepared:
        return self._split(raw, applied(self.steps, raw.X))

    def _split(self, raw: Sample, X: Array) -> Prepared:
        features, raw = self.places.features, replace(raw, blocks=self.places.blocks)
        allowed_for = self.places.having(COVARIATE, CENTRE)
        for_selection = replace(raw, X=X[:, features], covariates=X[:, allowed_for] if len(allowed_for) else None)
        weight = None if raw.centres is None else balancing_weights(raw.y, raw.centres)
        covariates = X[:, self.places.having(COVARIATE)] if self.adjustments else None
        adjusted = applied(self.adjustment, X)[:, features]
        for_model = replace(raw, X=adjusted, weight=weight, covariates=covariates, spreads=self.spreads)
        is_included = np.isin(np.arange(features.stop), self.places.included)
        return Prepared(for_selection, for_model, is_included, self.is_ranked)

    def in_front_of(self, model: Model, support: Array) -> tuple[Model, Array]:
        """The model of the features in a mask, for raw rows; and the columns that such a row holds."""
        used = np.pad(support, (0, len(self.places.roles) - len(support)))
        whole = replace(model, coordinates=model.coordinates.among(used)).after(*self.steps, *self.adjustment)
        needed = whole.coordinates.reads(np.flatnonzero(used))
        return whole.on(needed), needed
