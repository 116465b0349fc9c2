"""Partialling out a study's design: the covariates and, if it is paired, each subject's own level."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.adjust import ROUNDING, regression, standardised
from lvqkit.core.preprocessing.base import observed_mean
from lvqkit.resampling.sample import Sample


def residualised(sample: Sample) -> Sample:
    """The sample without the covariates' linear part and, if it is paired, without each subject's mean.

    The outcome has no part in this, so a selection can fit its models to these rows.
    """
    X = sample.X
    subjects = sample.subjects if sample.is_paired else None
    if subjects is None and sample.covariates is None:
        return sample
    if subjects is not None:
        X = _centred_within(X, subjects) + observed_mean(X)
    if sample.covariates is not None:
        covariates = _covariates_within(sample, subjects)
        coefficients, _ = regression(X, np.c_[covariates, np.ones(len(X))])
        X = X - covariates @ coefficients[:-1]
    return replace(sample, X=X)


def partial_out(sample: Sample, for_permutations: bool = False) -> tuple[Sample, int]:
    """Rows in which a plain comparison of the classes equals the test in a regression on the classes and the design.

    Returns them, and the degrees of freedom that the design has used up. Each feature is regressed on the class
    indicators and the covariates, within subjects if the design is paired. The rows are the residuals plus the classes'
    effects. Those effects look surer than they are where a covariate is unbalanced (Nygaard et al. 2016), so they are
    multiplied by S^(−1/2) S_adjusted^(1/2), with S the indicators' centred cross-products before and after the
    covariates are regressed out. Permutations within subjects or centres allow for those by themselves.
    """
    if not sample.is_paired and sample.covariates is None:
        return sample, 0
    clusters = sample.centres if for_permutations else None
    if sample.is_paired:
        clusters = sample.subjects
    X = sample.X
    indicators = sample.outcome.terms
    covariates = _covariates_within(sample, clusters)
    freedom_used = int(np.linalg.matrix_rank(covariates)) if covariates.size else 0
    if clusters is not None:
        has_no_partner = np.isnan(X) | (_n_observed(X, clusters) < 2)
        X = np.where(has_no_partner, np.nan, _centred_within(X, clusters))
        indicators = _centred_within(indicators, clusters)
        if not for_permutations:
            freedom_used += int(sample.sampling.spans_strata.sum()) - 1

    n_classes = indicators.shape[1]
    design = np.c_[indicators, np.ones(len(X)), covariates]
    coefficients, products = regression(X, design)
    plain = _schur_complement(products[:, : n_classes + 1, : n_classes + 1], n_classes)
    adjusted = _schur_complement(products, n_classes)
    shrinkage = _matrix_power(plain, -0.5) @ _matrix_power(adjusted, 0.5)
    effects = (shrinkage @ coefficients[:n_classes].T[..., None])[..., 0].T
    freedom = np.maximum((~np.isnan(X)).sum(axis=0) - n_classes, 1)
    effects *= np.sqrt(np.maximum(freedom - freedom_used, 0) / freedom)
    return replace(sample, X=X - design @ coefficients + indicators @ effects, covariates=None), freedom_used


def unexplained_share(sample: Sample) -> float:
    """1 − the greatest squared canonical correlation between the outcome and the covariates.

    It is near 0 if the covariates give away some contrast between the classes.
    """
    terms = sample.outcome.terms
    n_terms = terms.shape[1]
    design = np.c_[terms, np.ones(len(terms)), _covariates_within(sample, None)]
    products = (design.T @ design)[None]
    plain = _schur_complement(products[:, : n_terms + 1, : n_terms + 1], n_terms)
    root = _matrix_power(plain, -0.5)
    shares = np.linalg.eigvalsh(root @ _schur_complement(products, n_terms) @ root)[0]
    return float(shares[1])  # the first is 0, for the constant


def _covariates_within(sample: Sample, clusters: Array | None) -> Array:
    """The standardised covariates (n x q, where q may be 0), centred within each cluster if there are any."""
    if sample.covariates is None:
        return np.zeros((len(sample.y), 0))
    covariates = standardised(sample.covariates)[0]
    return covariates if clusters is None else _centred_within(covariates, clusters).round(12)


def _cluster_sums(X: Array, clusters: Array) -> Array:
    """For each row, the sum of X over the rows of its cluster, which is a subject or a centre."""
    membership = sparse.csr_array((np.ones(len(X)), (clusters, np.arange(len(X)))))
    return (membership @ X)[clusters]


def _n_observed(X: Array, clusters: Array) -> Array:
    """For each cell, the number of observed cells of its column in its cluster."""
    return _cluster_sums((~np.isnan(X)).astype(float), clusters)


def _centred_within(X: Array, clusters: Array) -> Array:
    """X minus the mean of the observed cells in each row's cluster."""
    return X - _cluster_sums(np.nan_to_num(X), clusters) / np.maximum(_n_observed(X, clusters), 1)


def _schur_complement(products: Array, count: int) -> Array:
    """A − B C⁺ Bᵀ for each matrix in a stack: the cross-products of the first terms, with the rest regressed out."""
    crossed = products[:, :count, count:]
    inverse = np.linalg.pinv(products[:, count:, count:], ROUNDING, hermitian=True)
    return products[:, :count, :count] - crossed @ inverse @ crossed.mT


def _matrix_power(symmetric: Array, exponent: float) -> Array:
    """A power of each symmetric matrix in a stack. Zero eigenvalues stay zero."""
    values, vectors = np.linalg.eigh(symmetric)
    is_positive = values > 1e-6  # these are sums over rows, of order 1 or more
    powers = np.where(is_positive, values, 1.0) ** exponent * is_positive
    return (vectors * powers[:, None]) @ vectors.mT
