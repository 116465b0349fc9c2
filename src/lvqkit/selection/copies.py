"""Copies of a table's columns that know nothing of the class, to see what chance alone gives."""

from dataclasses import replace

import numpy as np
from scipy import special, stats

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.base import observed_mean
from lvqkit.validation.design import residuals
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import permutation

_WIDER, _CHANCE = 1.25, 0.01  # how much more a class must spread than another, and how surely
_BROAD = 8  # columns. In fewer, a difference in spread may be the very signal that several prototypes are after


def ranked_units(sample: Sample, normal: bool = False) -> Sample:
    """One row for each group and class, with class indices for labels.

    Raw values would let one outlier decide. Rows are ranked before they are averaged, or else the skew of a subject's
    mean would depend on its number of rows. `normal` gives the ranks' normal scores, which lose less power.
    """
    units = replace(sample, X=special.ndtri(sample.rank_shares) if normal else sample.rank_shares).averaged()
    return replace(units, y=sample.classes.indices_of(units.y, "y"))


def of_unit_variance(units: Sample) -> Sample:
    X = units.X - observed_mean(units.X)
    spread = np.sqrt(observed_mean(X**2))
    X /= np.where(spread > 1e-9, spread, np.inf)
    return replace(units, X=X)


def widest_class(units: Sample) -> int | None:
    """The index of a class whose rows lie clearly further from their mean than another's, over all columns."""
    lengths = []
    for c in np.unique(units.y):
        X = units.X[units.y == c]
        observed = ~np.isnan(X)
        count = observed.sum(axis=0)
        offsets = np.abs(X - np.nansum(X, axis=0) / np.maximum(count, 1)) * np.sqrt(count / np.maximum(count - 1, 1))
        lengths.append(np.nansum(offsets, axis=1) / np.maximum(observed.sum(axis=1), 1))
    typical = np.array([own.mean() if len(own) > 2 else np.nan for own in lengths])
    if np.isnan(typical).sum() > len(typical) - 2 or not np.nanmax(typical) > _WIDER * np.nanmin(typical):
        return None
    compared = (own for own in lengths if len(own) > 2)
    return int(np.nanargmax(typical)) if stats.kruskal(*compared).pvalue < _CHANCE else None


def signs(sample: Sample, count: int, rng: np.random.Generator) -> Array:
    """So many draws of +1 or −1 for each row, the same for all rows of a group."""
    units = sample.units
    return rng.choice([-1.0, 1.0], (count, units.max() + 1)).take(units, axis=1)


def must_flip(model: Model, spread_differs: bool) -> bool:
    """Shuffled rows would lose a class's wider spread, which makes its mean noisy. Local matrices use it as signal."""
    simple = len(model.prototypes) == model.prototype_classes[-1] + 1
    return spread_differs and model.n_matrices == 1 and (simple or model.span.n_features >= _BROAD)


def beside_copies(sample: Sample, flip: bool, rng: np.random.Generator) -> Sample:
    """With a copy of each column: the rows shuffled or, to keep each one's spread, mirrored about the mean at random.

    All columns move together, which keeps their correlations, so each useless feature has an exact twin.
    """
    if flip:
        mean = observed_mean(sample.X)
        copies = mean + signs(sample, 1, rng).T * (sample.X - mean)
    else:
        copies = sample.X[permutation(sample, rng)]
    if sample.covariates is not None:  # as the real columns have been (Freedman and Lane)
        copies = residuals(replace(sample, X=copies)).X
    return replace(sample, X=np.hstack((sample.X, copies))).unweighted
