"""How closely a column follows the class."""

from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array

_FEWEST_ROWS = 4  # of a level, on average
_SEARCHED, _BLOCK = 2000, 256  # columns


class Association(NamedTuple):
    share: float  # of the variance that is explained: Cramér's V² or, for ranks, η²
    p_value: float


def association(values: Array, classes: Array) -> Association:
    """By Pearson's chi-squared test for a few levels, and else by Kruskal and Wallis's test. Gaps are left out."""
    from scipy import special  # not at the top, since predicting needs no SciPy

    known = ~np.isnan(values)
    codes = np.unique(values[known], return_inverse=True)[1]
    classes = np.unique(classes[known], return_inverse=True)[1]
    if not codes.any() or not classes.any():
        return Association(0.0, 1.0)
    n_rows, sizes = len(codes), np.bincount(classes)
    if has_few_levels(values):
        counts = cross_table(codes, classes)
        expected = np.outer(counts.sum(axis=1), sizes) / n_rows
        statistic = ((counts - expected) ** 2 / expected).sum()
        freedom = (len(counts) - 1) * (len(sizes) - 1)
        most = n_rows * (min(counts.shape) - 1)
    else:
        ranks = centred_ranks(values[known])
        statistic = (n_rows - 1) * (np.bincount(classes, ranks) ** 2 / sizes).sum() / (ranks @ ranks)
        freedom = len(sizes) - 1
        most = n_rows - 1
    return Association(float(statistic / most), float(special.chdtrc(freedom, statistic)))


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
    """Mid-ranks about their mean. A gap gets 0."""
    known = ~np.isnan(values)
    _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks = np.zeros(len(values))
    ranks[known] = (np.cumsum(counts) - counts / 2 - known.sum() / 2)[codes]
    return ranks


def most_telling(columns: list[Array], classes: Array, count: int = _SEARCHED) -> list[int]:
    """The indices of the columns whose values or gaps differ most between the classes, in their own order."""
    if len(columns) <= count:
        return list(range(len(columns)))
    member = (classes[:, None] == np.arange(classes.max() + 1)) * 1.0
    contrasts = (member - member.mean(axis=0)) / np.sqrt(member.sum(axis=0))
    shares = []
    for first in range(0, len(columns), _BLOCK):
        block = np.array(columns[first : first + _BLOCK])
        gaps = np.isnan(block)
        forms = [np.where(gaps, 0.0, block), gaps * 1.0] if gaps.any() else [block]
        with np.errstate(all="ignore"):
            between = [np.square(np.einsum("fs,sc->fc", form, contrasts)).sum(axis=1) for form in forms]
            shares.append(np.fmax.reduce([own / form.var(axis=1) for own, form in zip(between, forms, strict=True)]))
    return sorted(np.argsort(-np.concatenate(shares))[:count].tolist())
