"""The ridge discriminants, averaged by how well each does on held-out rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.averaging.design import Design
from lvqkit.averaging.ridge import TRAVELS, ridge_directions
from lvqkit.core.preprocessing.scale import Ranks, towards_percentiles
from lvqkit.core.preprocessing.standardize import Moments, Standardize
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.estimators.weighted import block_factors
from lvqkit.training.inputs import Classes, NoVariationError
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split

_TEMPERATURE = 0.6  # standard errors, by which a discriminant falls behind the best to get 1/e of its weight


class Fold(NamedTuple):
    train: Array
    test: Array
    coefficients: Array  # of the average on the training rows, p x (C − 1)


@dataclass(frozen=True)
class Average:
    """A linear score of all columns. With C classes it has C − 1 dimensions."""

    classes: Classes
    design: Design
    ranks: Ranks  # from a sample's rows to X, but for the centring
    standard: Standardize
    varies: Array  # a mask of the columns
    X: Array  # n x p, centred, with the mean in each gap
    factors: Array  # scalings x p: each column's scale before the classes are seen
    assays: Array  # for each column, a code of its assay
    weights: Array  # of the ridge discriminants
    folds: list[Fold]
    coefficients: Array  # p x (C − 1)

    @classmethod
    def fit(cls, sample: Sample, splits: list[Split], ranked: Array) -> "Average":
        """Weigh the discriminants in these inner folds. Columns in the mask `ranked` move towards percentiles."""
        design = Design.of(sample)
        # Values suit some tables and percentiles others, and their mean does as well as the better. Centres differ
        # most in their tails.
        ranks = towards_percentiles(sample.X, sample.weight_or_ones, ranked, 1.0 if design.has_centres else 0.5)
        X = ranks.apply(sample.X)
        moments = Moments.of(LocalRows.split(Chunk(X, design.y, sample.weight_or_ones)))
        if not moments.varies.any():
            raise NoVariationError("Every column is constant or empty, so nothing can tell the classes apart.")
        standard = Standardize.of(moments, scaled=True)
        X = standard.apply(X)
        # Percentiles keep their own spread: standardised, the few values of a column of zeros would be huge.
        spreads = np.ones(X.shape[1])
        spreads[ranks.columns] = standard.scale[ranks.columns]
        # A wide assay can drown a narrow one, or hold the signal. So it is tried with less say, and with its full one.
        full = np.ones(X.shape[1])
        scalings = [full] if sample.blocks is None else [block_factors(sample.blocks), full]
        factors = np.array([spreads * moments.varies * scaling for scaling in scalings])

        directions = [_directions(X, design, factors, train).astype(np.float32) for train, _ in splits]
        on_all = _directions(X, design, factors, np.arange(len(X)))
        if design.has_centres or not splits:  # a few left-out centres are too noisy to weigh by
            weights = np.pad(TRAVELS * 1.0, (0, len(on_all) - len(TRAVELS)))
        else:
            weights = _weights(X, design, splits, directions)
        folds = [
            Fold(train, test, _averaged(own, weights, X, design, train))
            for (train, test), own in zip(splits, directions, strict=True)
        ]
        coefficients = _averaged(on_all, weights, X, design, np.arange(len(X)))
        assays = np.zeros(X.shape[1], dtype=int) if sample.blocks is None else sample.blocks
        columns = (ranks, standard, moments.varies, X, factors, assays)
        return cls(sample.classes, design, *columns, weights, folds, coefficients)

    def refitted(self, rows: Array) -> Array:
        """The coefficients of the same average on some of the rows."""
        directions = _directions(self.X, self.design, self.factors, rows)
        return _averaged(directions, self.weights, self.X, self.design, rows)

    @property
    def held_out_rows(self) -> Array:
        """Those of the inner folds, one fold after another."""
        return np.concatenate([np.arange(0), *(fold.test for fold in self.folds)])


def _directions(X: Array, design: Design, factors: Array, rows: Array) -> Array:
    own = design.take(rows)
    Z = own.predictors(X[rows])
    return np.concatenate([ridge_directions(Z, own.targets, scale) for scale in factors])


def _averaged(directions: Array, weights: Array, X: Array, design: Design, rows: Array) -> Array:
    coefficients = np.tensordot(weights, directions, axes=1)
    scores = design.take(rows).residuals((X @ coefficients)[rows])
    deviation = np.linalg.norm(scores)
    return coefficients / (deviation if deviation > 1e-12 else np.inf)


def _weights(X: Array, design: Design, splits: list[Split], directions: list[Array]) -> Array:
    """exp((z − the best z) / (0.6 standard errors)), with z Fisher's of a held-out score's correlation with the class.

    A correlation ranks the discriminants as the AUC does, with less noise.
    """
    scores = [
        design.held_out(X @ np.hstack(list(own)), train, test)
        for (train, test), own in zip(splits, directions, strict=True)
    ]
    held = design.take(np.concatenate([test for _, test in splits]))
    residuals = np.stack(np.hsplit(held.residuals(np.vstack(scores)), len(directions[0])))
    lengths = np.linalg.norm(residuals, axis=(1, 2)) * np.linalg.norm(held.targets)
    correlations = np.tensordot(residuals, held.targets, axes=2) / np.maximum(lengths, 1e-12)
    z = np.arctanh(correlations.clip(-0.999, 0.999))
    standard_error = 1 / np.sqrt(held.effective_size * held.targets.shape[1])
    return np.exp((z - z.max()) / (_TEMPERATURE * standard_error))
