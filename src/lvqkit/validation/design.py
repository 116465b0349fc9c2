"""What a study's design takes out of its features: the covariates' part and, if it is paired, each subject's level."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.adjust import ROUNDING, regression, standardised
from lvqkit.core.preprocessing.base import observed_mean
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import unit_counts


def is_paired(sample: Sample) -> bool:
    """Whether most subjects have rows in more than one class. With fewer, too many rows would lack a partner."""
    return sample.groups is not None and bool(((unit_counts(sample) > 0).sum(axis=1) > 1).mean() > 0.5)


def residuals(sample: Sample) -> Sample:
    """The rows that a selection fits its models to. The class has no part in making them."""
    paired = is_paired(sample)
    if not paired and sample.covariates is None:
        return sample
    X = _within(sample.X, sample.units) + observed_mean(sample.X) if paired else sample.X
    if sample.covariates is not None:
        covariates = _covariates(sample, sample.units if paired else None)
        X = X - covariates @ regression(X, np.c_[covariates, np.ones(len(X))])[0][:-1]
    return replace(sample, X=X)


def isolated(units: Sample, for_shuffles: bool = False) -> tuple[Sample, int]:
    """Rows whose plain comparison of the classes is the design's own test, and the degrees of freedom that it lacks.

    Values that are adjusted with the class in the regression look surer than they are, where a covariate and the class
    are unbalanced (Nygaard et al. 2016). So the classes' effects are shrunk until their plain standard errors are
    those of the regression. Shuffles within subjects or centres allow for those by themselves.
    """
    paired, member = is_paired(units), (units.y[:, None] == np.unique(units.y)) * 1.0
    if not paired and units.covariates is None:
        return units, 0
    blocks = units.units if paired else units.centres if for_shuffles else None
    X, covariates, lost = units.X, _covariates(units, blocks), 0
    if blocks is not None:
        alone = np.isnan(X) | (_by_block(~np.isnan(X) * 1.0, blocks) < 2)
        X, member = np.where(alone, np.nan, _within(X, blocks)), _within(member, blocks)
        lost = 0 if for_shuffles else int(((unit_counts(units) > 0).sum(axis=1) > 1).sum()) - 1
    lost += int(np.linalg.matrix_rank(covariates)) if covariates.size else 0
    n_classes, design = member.shape[1], np.c_[member, np.ones(len(X)), covariates]
    coefficients, products = regression(X, design)
    plain, adjusted = _left_of(products[:, : n_classes + 1, : n_classes + 1], n_classes), _left_of(products, n_classes)
    effects = (_power(plain, -0.5) @ _power(adjusted, 0.5) @ coefficients[:n_classes].T[..., None])[..., 0].T
    freedom = np.maximum((~np.isnan(X)).sum(axis=0) - n_classes, 1)
    effects *= np.sqrt(np.maximum(freedom - lost, 0) / freedom)
    return replace(units, X=X - design @ coefficients + member @ effects, covariates=None), lost


def class_share_left(sample: Sample) -> float:
    """Of the contrast between classes that the covariates explain best, the share that they do not explain."""
    member = (sample.y[:, None] == np.unique(sample.y)) * 1.0
    design = np.c_[member, np.ones(len(member)), _covariates(sample, None)]
    products, count = (design.T @ design)[None], member.shape[1]
    root = _power(_left_of(products[:, : count + 1, : count + 1], count), -0.5)
    return float(np.linalg.eigvalsh(root @ _left_of(products, count) @ root)[0, 1])


def _covariates(sample: Sample, blocks: Array | None) -> Array:
    if sample.covariates is None:
        return np.zeros((len(sample.y), 0))
    covariates = standardised(sample.covariates)[0]
    return covariates if blocks is None else _within(covariates, blocks).round(12)


def _by_block(X: Array, blocks: Array) -> Array:
    """For each row, the sum over the rows of its subject or centre."""
    return (sparse.csr_array((np.ones(len(X)), (blocks, np.arange(len(X))))) @ X)[blocks]


def _within(X: Array, blocks: Array) -> Array:
    return X - _by_block(np.nan_to_num(X), blocks) / np.maximum(_by_block(~np.isnan(X) * 1.0, blocks), 1)


def _left_of(products: Array, count: int) -> Array:
    """The products of a design's first terms, once the others are regressed out of them."""
    crossed, others = products[:, :count, count:], products[:, count:, count:]
    return products[:, :count, :count] - crossed @ np.linalg.pinv(others, ROUNDING, hermitian=True) @ crossed.mT


def _power(symmetric: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(symmetric)
    real = values > 1e-6  # these are sums over rows, of order 1 or more
    return (vectors * (np.where(real, values, 1.0) ** exponent * real)[:, None]) @ vectors.mT
