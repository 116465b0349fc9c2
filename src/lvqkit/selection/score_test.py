"""The test against noise for an outcome that one linear predictor models: a max-T test of score statistics.

Each feature's normal scores are tested alone. If some pass, the others are tested beside the strongest of those, which
finds a feature that they hide.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse, special

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.adjust import standardised
from lvqkit.core.preprocessing.base import centred
from lvqkit.outcomes.scored import ScoredOutcome
from lvqkit.resampling.sample import Sample
from lvqkit.selection.permutation_test import PermutationTest
from lvqkit.selection.rank_tests import benjamini_hochberg
from lvqkit.selection.summary import (
    BY_MODEL,
    BY_TEST,
    BY_USER,
    REJECTED,
    SELECTED,
    TENTATIVE,
    NoiseFindings,
    Selection,
)

N_DRAWS = 1000
_CELLS = 2**21  # in the result of the draws that share one matrix product
_MOST_ALLOWED_FOR = 5  # features, in the second test
_ROWS_A_FEATURE = 15  # informative ones, for each of those


class ScoreTest:
    """Each feature's score statistic, z = U / √V, beside a sample's covariates and within its centres.

    U is the sum of the subjects' contributions. V is the larger of the model's variance and the contributions' sum of
    squares: the first fails where the model is wrong, and the second for a rare exposure.
    """

    def __init__(self, sample: Sample) -> None:
        outcome = sample.outcome
        assert isinstance(outcome, ScoredOutcome)
        n_rows, n_features = sample.X.shape
        covariates = np.zeros((n_rows, 0)) if sample.covariates is None else standardised(sample.covariates)[0]
        clusters = np.zeros(n_rows, dtype=int) if sample.centres is None else sample.centres
        covariates = _varying_within(covariates, clusters)
        by_subject = sparse.csr_array((np.ones(n_rows), (sample.subjects, np.arange(n_rows))))
        X = centred(special.ndtri(sample.percentiles))
        contributions, variance = outcome.scores(X, covariates, clusters)
        contributions = by_subject @ contributions
        contributions = contributions[contributions.any(axis=1)]
        squares = np.einsum("ij,ij->j", contributions, contributions)
        is_testable = variance > 1e-9 * n_rows  # not constant, nor given by the covariates
        self.z = contributions.sum(axis=0) / np.sqrt(np.where(is_testable, np.maximum(variance, squares), np.inf))
        self._unit_contributions = contributions / np.sqrt(np.where(is_testable & (squares > 0), squares, np.inf))
        self._assays = sample.assay_masks
        self._is_wide = n_features > sample.n_subjects

    @property
    def p_values(self) -> Array:
        """The two-sided p-values, from the normal tails of z."""
        return 2 * special.ndtr(-np.abs(self.z))

    @property
    def q_values(self) -> Array:
        """Benjamini and Hochberg's q-values."""
        return benjamini_hochberg(self.p_values, self._assays)

    def max_t(self, rng: np.random.Generator) -> PermutationTest:
        """Set each |z| against the greatest of its assay when the subjects' contributions get random signs.

        Unlike a permutation, that holds where a feature goes with the censoring or with the outcome's spread (Lin, Wei
        and Ying 1993).
        """
        contributions = self._unit_contributions.astype(np.float32)
        batch_size = max(1, _CELLS // max(contributions.shape))
        maxima = []
        for size in np.diff(np.arange(0, N_DRAWS, batch_size), append=N_DRAWS):
            signs = rng.choice(np.array([-1, 1], dtype=np.float32), (size, len(contributions)))
            statistics = np.abs(signs @ contributions)
            maxima.append([statistics[:, assay].max(axis=1) for assay in self._assays])
        null_maxima = np.concatenate(maxima, axis=1).astype(float)
        return PermutationTest(
            np.abs(self.z)[None], null_maxima, self._is_wide, assay_of=np.argmax(self._assays, axis=0)
        )


def _varying_within(covariates: Array, clusters: Array) -> Array:
    """The covariates that are not constant in every cluster. The clusters' own intercepts stand for the others."""
    _, first_rows, cluster_of = np.unique(clusters, return_index=True, return_inverse=True)
    return covariates[:, (covariates != covariates[first_rows[cluster_of]]).any(axis=0)]


def select_by_score(sample: Sample, is_included: Array, fdr: float, seed: int) -> Selection:
    """Select the features that pass the max-T test, alone or beside the strongest others, and those in a mask.

    One that passes only the false discovery rate `fdr` is tentative.
    """
    rng = np.random.default_rng(seed)
    test = ScoreTest(sample)
    (alone,) = test.max_t(rng).evidence
    evidence = alone
    n_allowed_for = min(_MOST_ALLOWED_FOR, sample.outcome.n_informative // _ROWS_A_FEATURE, int((alone > 1).sum()))
    if n_allowed_for:
        strongest = centred(special.ndtri(sample.percentiles[:, np.argsort(-alone)[:n_allowed_for]]))
        covariates = strongest if sample.covariates is None else np.c_[sample.covariates, strongest]
        beside = replace(ScoreTest(replace(sample, covariates=covariates)).max_t(rng), is_wide=False)
        evidence = np.maximum(alone, beside.evidence[0])
    is_hit = evidence > 1
    q_values = test.q_values
    status = np.select([is_hit | is_included, q_values <= fdr], [SELECTED, TENTATIVE], REJECTED)
    selected_by = np.select([alone > 1, is_hit, is_included], [BY_TEST, BY_MODEL, BY_USER], "")
    ranking = np.argsort(np.lexsort((-evidence, status == REJECTED, status != SELECTED))) + 1
    hits = is_hit.astype(int)
    findings = NoiseFindings(evidence, hits, 1 - hits, N_DRAWS, {}, selected_by, q_values, estimator=None)
    return Selection(status, ranking, np.zeros(len(status)), [], noise=findings)
