"""How closely a column follows the class."""

from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array

_FEWEST_ROWS = 4  # of a level, on average
_SEARCHED = 2000  # columns
_BATCH_SIZE = 256  # columns


class Association(NamedTuple):
    """The strength of a column's association with the class, and its p-value."""

    share: float  # of the variance that is explained: Cramér's V² or, for ranks, η²
    p_value: float


def association(values: Array, classes: Array) -> Association:
    """Test a column against the class. Gaps are left out.

    For r levels and k classes in n rows it is Pearson's χ² = Σ (O − E)² / E, and V² = χ² / (n (min(r, k) − 1)).
    For a column of many values it is Kruskal and Wallis's H = (n − 1) η², with η² the classes' share of the ranks'
    sum of squares.
    """
    from scipy import special  # not at the top, since predicting needs no SciPy

    known = ~np.isnan(values)
    codes = np.unique(values[known], return_inverse=True)[1]
    classes = np.unique(classes[known], return_inverse=True)[1]
    if not codes.any() or not classes.any():
        return Association(0.0, 1.0)
    n_rows = len(codes)
    sizes = np.bincount(classes)
    if has_few_levels(values):
        counts = cross_table(codes, classes)
        expected = np.outer(counts.sum(axis=1), sizes) / n_rows
        statistic = ((counts - expected) ** 2 / expected).sum()
        freedom = (len(counts) - 1) * (len(sizes) - 1)
        largest_possible = n_rows * (min(counts.shape) - 1)
    else:
        ranks = centred_ranks(values[known])
        statistic = (n_rows - 1) * (np.bincount(classes, ranks) ** 2 / sizes).sum() / (ranks @ ranks)
        freedom = len(sizes) - 1
        largest_possible = n_rows - 1
    return Association(float(statistic / largest_possible), float(special.chdtrc(freedom, statistic)))


def has_few_levels(values: Array) -> bool:
    """Whether the values are codes that could each stand for a set of rows."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    return 1 < len(distinct) <= len(known) / _FEWEST_ROWS and not (distinct % 1).any()


def cross_table(first: Array, second: Array) -> Array:
    """The number of rows with each pair of codes."""
    width = second.max() + 1
    return np.bincount(first * width + second, minlength=(first.max() + 1) * width).reshape(-1, width)


def centred_ranks(values: Array) -> Array:
    """The mid-ranks, less their mean. A gap gets 0."""
    known = ~np.isnan(values)
    _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks = np.zeros(len(values))
    ranks[known] = (np.cumsum(counts) - counts / 2 - known.sum() / 2)[codes]
    return ranks


def most_telling(columns: list[Array], classes: Array, count: int = _SEARCHED) -> list[int]:
    """The sorted indices of the `count` columns whose values, or whose gaps, have the largest η² by class."""
    if len(columns) <= count:
        return list(range(len(columns)))
    member = (classes[:, None] == np.arange(classes.max() + 1)).astype(float)
    contrasts = (member - member.mean(axis=0)) / np.sqrt(member.sum(axis=0))
    scores = []
    for first in range(0, len(columns), _BATCH_SIZE):
        batch = np.array(columns[first : first + _BATCH_SIZE])
        gaps = np.isnan(batch)
        forms = [np.where(gaps, 0.0, batch), gaps.astype(float)] if gaps.any() else [batch]
        with np.errstate(all="ignore"):
            between = [np.square(np.einsum("fs,sc->fc", form, contrasts)).sum(axis=1) for form in forms]
            ratios = [squares / form.var(axis=1) for squares, form in zip(between, forms, strict=True)]
            scores.append(np.fmax.reduce(ratios))
    return sorted(np.argsort(-np.concatenate(scores))[:count].tolist())
