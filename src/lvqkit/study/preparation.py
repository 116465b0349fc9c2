"""The steps between a table's raw rows and a model, fitted to some of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.adjust import Adjust
from lvqkit.core.preprocessing.base import Step, applied
from lvqkit.core.preprocessing.scale import unstandardised
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import CENTRE, Places
from lvqkit.plan.steps import steps_of
from lvqkit.resampling.sample import Sample
from lvqkit.tables.schema import COVARIATE


@dataclass(frozen=True)
class Prepared:
    """The features of some rows, after the steps."""

    for_selection: Sample  # not yet adjusted, with the covariates and centres that a selection allows for
    for_model: Sample
    is_included: Array  # for each feature, whether it is kept whatever the data say
    is_ranked: Array  # and whether its scale is left to the model

    @property
    def n_features(self) -> int:
        return len(self.is_included)

    @property
    def included(self) -> tuple[int, ...]:
        """The indices of the features that are kept whatever the data say."""
        return tuple(np.flatnonzero(self.is_included).tolist())

    def columns(self, features: Array) -> "Prepared":
        """The same rows with only these features."""
        samples = (self.for_selection.columns(features), self.for_model.columns(features))
        return Prepared(*samples, self.is_included[features], self.is_ranked[features])


@dataclass(frozen=True)
class Preparation:
    """A plan's fitted steps: normalising, filling gaps, scaling, and adjusting for covariates."""

    places: Places
    steps: tuple[Step, ...]
    adjustments: tuple[Adjust, ...]  # with the outcome in the regression, and without it; none without covariates
    spreads: Array | None  # as in `Sample`
    is_ranked: Array
    optimism: float = 0.0  # how far to go from the first adjustment to the second

    @classmethod
    def fit(cls, raw: Sample, plan: Plan, places: Places, weight: Array | None) -> tuple["Preparation", Prepared]:
        """Fit the plan's steps to some raw rows. Also returns those rows, prepared for training with these weights."""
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
            designs = (raw.outcome.terms, np.ones((len(X), 1)))
            adjustments = tuple(Adjust.fit(X, places.features, covariates, terms) for terms in designs)
            is_ranked[:] = False  # tied values would be ranked by the covariates
        spreads = None
        if len(columns := unstandardised(steps)):
            spreads = np.ones(places.features.stop)
            spreads[columns] = np.nanstd(X[:, columns], axis=0)
        preparation = cls(places, tuple(steps), adjustments, spreads, is_ranked)
        return preparation, preparation.prepared(raw, X, weight)

    @property
    def adjustment(self) -> tuple[Step, ...]:
        """The step that takes the covariates' part out of the features, if there are covariates."""
        if not self.adjustments:
            return ()
        with_outcome, without_outcome = self.adjustments
        return (with_outcome.towards(without_outcome, self.optimism),)

    def apply(self, raw: Sample) -> Prepared:
        """Prepare other raw rows by the fitted steps."""
        return self.prepared(raw, applied(self.steps, raw.X), None)

    def prepared(self, raw: Sample, X: Array, weight: Array | None) -> Prepared:
        """The samples for a selection and for a model, from raw rows and their values X after the steps."""
        places = self.places
        raw = replace(raw, assays=places.assay_codes)
        allowed_for = places.having(COVARIATE, CENTRE)
        for_selection = replace(
            raw, X=X[:, places.features], covariates=X[:, allowed_for] if len(allowed_for) else None
        )
        covariates = X[:, places.having(COVARIATE)] if self.adjustments else None
        adjusted = applied(self.adjustment, X)[:, places.features]
        for_model = replace(raw, X=adjusted, weight=weight, covariates=covariates, spreads=self.spreads)
        is_included = np.isin(np.arange(places.features.stop), places.included)
        return Prepared(for_selection, for_model, is_included, self.is_ranked)

    def in_front_of(self, model: Model, support: Array) -> tuple[Model, Array]:
        """Put the steps inside a model of the features in a mask. Also returns the raw columns that it then needs."""
        used = np.pad(support, (0, len(self.places.roles) - len(support)))
        whole = replace(model, coordinates=model.coordinates.among(used)).after(*self.steps, *self.adjustment)
        needed = whole.coordinates.reads(np.flatnonzero(used))
        return whole.on(needed), needed
