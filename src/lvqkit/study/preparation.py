"""The steps between a table's raw rows and a classifier, fitted to some of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.adjust import Adjust
from lvqkit.core.preprocessing.base import Step, applied
from lvqkit.core.preprocessing.impute import Fill, Neighbours
from lvqkit.core.preprocessing.normalize import Normalize
from lvqkit.core.preprocessing.scale import with_scale
from lvqkit.study.settings import Settings
from lvqkit.validation.sample import Sample


@dataclass(frozen=True)
class Recipe:
    """All that a fold needs beside its rows."""

    settings: Settings
    measured: Array  # the features that are no indicators of a category
    included: tuple[int, ...]
    positive: int | None  # the index of a class
    notes: list[Note]


@dataclass(frozen=True)
class Preparation:
    steps: tuple[Step, ...]
    adjust: Adjust | None

    @classmethod
    def fit(cls, sample: Sample, recipe: Recipe) -> tuple["Preparation", Sample]:
        """Also gives the rows as a selection takes them: prepared, but not yet adjusted."""
        settings, measured, X = recipe.settings, recipe.measured, sample.X
        steps: list[Step] = []

        def take(*more: Step) -> Array:
            steps.extend(more)
            return applied(more, X)

        if settings.normalize != "none":
            X = take(Normalize.fit(X, measured, settings.normalize))
        if settings.impute in ("median", "low"):
            X = take(Fill.fit(X, measured, settings.impute))
        scaling, X = with_scale(X, sample.weight_or_ones, settings.column_scale)
        steps += scaling
        if settings.impute == "knn":
            X = take(Neighbours.fit(X, measured))
        adjust = None if sample.covariates is None else Adjust.fit(X, sample.covariates, sample.y)
        return cls(tuple(steps), adjust), replace(sample, X=X)

    def adjusted(self, prepared: Sample) -> Sample:
        if self.adjust is None:
            return prepared
        X = self.adjust.apply(np.c_[prepared.X, prepared.covariates])[:, : prepared.X.shape[1]]
        return replace(prepared, X=X, covariates=None)

    def apply(self, raw: Sample) -> Sample:
        return self.adjusted(replace(raw, X=applied(self.steps, raw.X)))

    def in_front_of(self, model: Model, support: Array) -> tuple[Model, Array]:
        """The model of the features in a mask, for raw rows; and the features and covariates that such a row holds."""
        adjust = () if self.adjust is None else (self.adjust,)
        places = np.pad(support, (0, sum(len(step.covariates) for step in adjust)))
        whole = replace(model, coordinates=model.coordinates.among(places)).after(*self.steps, *adjust)
        needed = whole.coordinates.reads(np.flatnonzero(places))
        return whole.on(needed), needed
