"""A linear score of some columns, with the scores that the same procedure gave held-out rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.averaging.average import Average
from lvqkit.averaging.design import Design
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.preprocessing.standardize import Standardize


@dataclass(frozen=True)
class LinearScore:
    """The score X[:, features] @ coefficients, of k dimensions. A link turns it into the user's answer."""

    average: Average
    features: Array  # rising
    coefficients: Array  # features x k
    held_out: Array  # the inner folds' held-out rows x k
    pull: float = 0.0  # of the projection that gave it
    training_rows: Array | None = None  # if not all

    @classmethod
    def of_all(cls, average: Average) -> "LinearScore":
        """The score of all columns."""
        X = average.X
        scores = [average.design.held_out(X @ coefficients, train, test) for train, test, coefficients in average.folds]
        held_out = np.vstack([np.zeros((0, average.coefficients.shape[1])), *scores])
        return cls(average, np.arange(X.shape[1]), average.coefficients, held_out)

    @cached_property
    def for_calibration(self) -> tuple[Design, Array]:
        """The rows that a link is fitted to, and their scores: those held out or, if there are too few, all."""
        design = self.average.design
        held_out = design.take(self.average.held_out_rows)
        if not held_out.outcome.n_informative:
            return design, self.training_scores
        if design.covariates.shape[1]:  # what is left of their effect would flatter the calibration
            every = np.arange(len(self.held_out))
            return held_out, held_out.held_out(self.held_out, every, every)
        return held_out, self.held_out

    @property
    def optimism(self) -> float:
        """The share of the outcome's effect on the training scores that held-out scores do not show, from 0 to 1.

        It matters only with covariates, and is 0 without. The adjustment spares whatever the training rows put down
        to the outcome. So that share of it is really the covariates' effect, and would let them predict new rows.
        """
        design = self.average.design
        if not design.covariates.shape[1]:
            return 0.0
        held_out_design, scores = self.for_calibration
        trained = design.outcome_effects(self.training_scores)
        held_out = held_out_design.outcome_effects(scores)
        shown = float(np.vdot(held_out, trained)) / max(float(np.vdot(trained, trained)), 1e-300)
        return float(np.clip(1 - shown, 0.0, 1.0))

    @cached_property
    def X(self) -> Array:
        """The score's own columns of the average's rows."""
        X = self.average.X
        return X if len(self.features) == X.shape[1] else X[:, self.features]

    @cached_property
    def prototypes(self) -> Array:
        """The outcome's prototypes in the training rows, prototypes x features."""
        design = self.average.design
        if self.training_rows is None:
            return design.prototypes(self.X)
        return design.take(self.training_rows).prototypes(self.X[self.training_rows])

    @property
    def training_scores(self) -> Array:
        """The scores of the average's own rows, centred between the prototypes."""
        return self.X @ self.coefficients - self.prototypes.mean(axis=0) @ self.coefficients

    @property
    def coordinates(self) -> Coordinates:
        """The steps from a row of these features to the coordinates of `X`."""
        average = self.average
        standard = Standardize(average.standard.mean[self.features], average.standard.scale[self.features])
        varies = average.varies[self.features]
        ranks = average.ranks.on(self.features)
        steps = (ranks,) if len(ranks.columns) else ()
        return Coordinates(standard, Span(varies if varies.any() else ~varies), steps)
