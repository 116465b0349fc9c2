"""The two halves of an amount, by which folds, checks and tables treat it as they do classes."""

import numpy as np

from lvqkit._base.arrays import Array

HALVES = ("lower half", "upper half")


def median_split(amounts: Array) -> float:
    """The value above which the share of the amounts is nearest to one half. Equal amounts stay together."""
    distinct, counts = np.unique(amounts, return_counts=True)
    return float(distinct[np.abs(np.cumsum(counts) - len(amounts) / 2).argmin()])
