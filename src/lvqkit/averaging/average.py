"""The ridge discriminants, averaged by how well each does on held-out rows."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count
from lvqkit._base.protocols import Folds
from lvqkit.averaging.design import Design
from lvqkit.averaging.ridge import TRAVELS, ridge_directions
from lvqkit.core.preprocessing.scale import Ranks, towards_percentiles
from lvqkit.core.preprocessing.standardize import Moments, Standardize
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.estimators.weighted import assay_factors
from lvqkit.resampling.sample import Sample
from lvqkit.training.inputs import NoVariationError
from lvqkit.training.splits import Split, inner_folds

_ENOUGH_HELD_OUT = 600  # rows, counting each stratum as the smallest; further folds would change little
_TEMPERATURE = 0.6  # standard errors, by which a discriminant falls behind the best to get 1/e of its weight


class InnerFold(NamedTuple):
    train: Array
    test: Array
    coefficients: Array  # of the average on the training rows, p x k


@dataclass(frozen=True)
class Average:
    """A linear score of all p columns, with one dimension for each of the outcome's k targets."""

    design: Design
    ranks: Ranks  # from a sample's rows to X, but for the centring
    standard: Standardize
    varies: Array  # a mask of the columns
    X: Array  # n x p, centred, with the mean in each gap
    factors: Array  # scalings x p: each column's scale before the outcome is seen
    assays: Array  # for each column, a code of its assay
    weights: Array  # of the ridge discriminants
    folds: list[InnerFold]
    coefficients: Array  # p x k

    @classmethod
    def fit(cls, sample: Sample, splits: list[Split], ranked: Array) -> "Average":
        """Weigh the discriminants in these inner folds. Columns in the mask `ranked` move towards percentiles."""
        design = Design.of(sample)
        # Values suit some tables and percentiles others, and their mean does as well as the better. Centres differ
        # most in their tails.
        share = 1.0 if design.has_centres or design.outcome.reads_percentiles else 0.5
        ranks = towards_percentiles(sample.X, sample.weight_or_ones, ranked, share)
        X = ranks.apply(sample.X)
        moments = Moments.of(LocalRows.split(Chunk(X, design.outcome.strata, sample.weight_or_ones)))
        if not moments.varies.any():
            raise NoVariationError("Every column is constant or empty, so nothing can predict the outcome.")
        standard = Standardize.of(moments, scaled=True)
        X = standard.apply(X)
        # Percentiles keep their own spread: standardised, the few values of a column of zeros would be huge.
        spreads = np.ones(X.shape[1])
        spreads[ranks.columns] = standard.scale[ranks.columns]
        # A wide assay can drown a narrow one, or hold the signal. So it is tried with less say, and with its full one.
        full = np.ones(X.shape[1])
        scalings = [full] if sample.assays is None else [assay_factors(sample.assays), full]
        factors = np.array([spreads * moments.varies * scaling for scaling in scalings])

        directions = [_directions(X, design, factors, train).astype(np.float32) for train, _ in splits]
        on_all = _directions(X, design, factors, np.arange(len(X)))
        if design.has_centres or not splits:  # a few left-out centres are too noisy to weigh by
            weights = np.pad(TRAVELS * 1.0, (0, len(on_all) - len(TRAVELS)))
        else:
            weights = _weights(X, design, splits, directions)
        folds = [
            InnerFold(train, test, _averaged(own, weights, X, design, train))
            for (train, test), own in zip(splits, directions, strict=True)
        ]
        coefficients = _averaged(on_all, weights, X, design, np.arange(len(X)))
        assays = np.zeros(X.shape[1], dtype=int) if sample.assays is None else sample.assays
        columns = (ranks, standard, moments.varies, X, factors, assays)
        return cls(design, *columns, weights, folds, coefficients)

    def refitted(self, rows: Array) -> Array:
        """The coefficients of the same average on some of the rows."""
        directions = _directions(self.X, self.design, self.factors, rows)
        return _averaged(directions, self.weights, self.X, self.design, rows)

    @property
    def held_out_rows(self) -> Array:
        """The rows that the inner folds hold out, one fold after another."""
        return np.concatenate([np.arange(0), *(fold.test for fold in self.folds)])


def weighing_folds(sample: Sample, cv: Folds, seed: int) -> list[Split]:
    """The inner folds in which an average is weighed: `cv` of them, or those of a user's splitter."""
    sampling = sample.sampling
    if sample.centres is not None or sampling.subjects_per_stratum.min() < 2:
        return inner_folds(sampling, seed)
    if not isinstance(cv, int):
        return sample.folds(cv, seed)
    return inner_folds(sampling, seed, check_count("cv", cv, 2), Fraction(_ENOUGH_HELD_OUT, sample.outcome.n_strata))


def _directions(X: Array, design: Design, factors: Array, rows: Array) -> Array:
    """The coefficients of every ridge regression on these rows, for each scaling: regressions x p x k."""
    training = design.take(rows)
    Z = training.predictors(X[rows])
    return np.concatenate([ridge_directions(Z, training.targets, scale) for scale in factors])


def _averaged(directions: Array, weights: Array, X: Array, design: Design, rows: Array) -> Array:
    """The weighted sum of the directions (p x k), scaled to a score of unit variance on these rows."""
    coefficients = np.tensordot(weights, directions, axes=1)
    scores = design.take(rows).residuals((X @ coefficients)[rows])
    deviation = np.linalg.norm(scores)
    return coefficients / (deviation if deviation > 1e-12 else np.inf)


def _weights(X: Array, design: Design, splits: list[Split], directions: list[Array]) -> Array:
    """The weight of each ridge regression in the average: exp((z − the best z) / (0.6 standard errors)).

    z is Fisher's transform of the correlation between its held-out score and the targets. A correlation ranks them as a
    concordance does, with less noise.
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
