"""The test against noise: a model is refitted beside permuted copies of all features, which know nothing of the class.

A feature stands above noise if the model gives it more relevance than the best copy is likely to get.
"""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.base import observed_mean
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.relevance import centred_prototypes
from lvqkit.parallel.tasks import run_tasks
from lvqkit.parallel.threads import row_threads
from lvqkit.resampling.partialling import residualised
from lvqkit.resampling.refits import lvq_of, model_of, rough_settings, with_settings
from lvqkit.resampling.sample import Sample
from lvqkit.training.inputs import draw_seed
from lvqkit.training.splits import permutation, random_signs

# The nominal chance that some useless feature passes: one test, and all of a local model's together.
_LEVEL = 0.01
_LEVEL_IN_ALL = 0.04
# How far, in standard errors of what the remaining rounds could change, a feature must be from the last floor for its
# verdict to stand. A false finding costs more than a missed one.
_SURELY_ABOVE = 4.0
_SURELY_BELOW = 1.25
# The looks are fixed, so that the result does not depend on n_jobs.
_FEWEST_ROUNDS = 8
_ROUNDS_A_LOOK = 4
_MOST_RANK = 300  # a full matrix costs the square of its rank for each row
_LIMITED_RANK = 16
_BROAD = 8  # columns. In fewer, a difference in spread may be the very signal that several prototypes are after


@dataclass(frozen=True)
class NoiseTest:
    """How far each feature stands above the best copy, in standard deviations of that copy over the rounds."""

    excess: Array  # matrices x features, by the statistic that favours the feature
    quantile: float  # where the floor would be after endless rounds
    n_rounds: int

    @classmethod
    def from_rounds(cls, real: Array, best_copy: Array, assay_of: Array) -> "NoiseTest":
        """Standardise each feature's mean statistic by the mean and the deviation of its assay's best copy.

        The arrays have the axes (round, statistic, matrix), and then the feature or the assay. A maximum over many
        columns has a Gumbel distribution, whose far quantile follows from the mean and the deviation of a few rounds.
        """
        mean = best_copy.mean(axis=0)[..., assay_of]
        deviation = best_copy.std(axis=0, ddof=1)[..., assay_of] + 1e-6 * mean + 1e-12
        excess = ((real.mean(axis=0) - mean) / deviation).max(axis=0)
        n_rounds, n_statistics, n_matrices, n_assays = best_copy.shape
        level = min(_LEVEL, _LEVEL_IN_ALL / (n_statistics * n_matrices)) / n_assays
        quantile = (-np.log(-np.log1p(-level)) - np.euler_gamma) * np.sqrt(6) / np.pi
        return cls(excess, float(quantile), n_rounds)

    @property
    def standard_error(self) -> float:
        """The standard error, in standard deviations, of mean + K x deviation from n Gumbel draws.

        It is √((1 + γK + (κ − 1)K²/4) / n), with the Gumbel skewness γ = 1.14 and kurtosis κ = 5.4.
        K is the standardised `quantile`.
        """
        return float(np.sqrt((1 + 1.14 * self.quantile + 1.1 * self.quantile**2) / self.n_rounds))

    @property
    def floor(self) -> float:
        """The excess that selects a feature: the quantile plus its standard error."""
        return self.quantile + self.standard_error

    @property
    def evidence(self) -> Array:
        """The excess, rescaled to 0 at the mean of the best copy and 1 at the floor."""
        return self.excess / self.floor

    def is_decided(self, max_rounds: int) -> Array:
        """For each matrix and feature, whether going on to so many rounds would hardly change the verdict."""
        last = replace(self, n_rounds=max_rounds)
        change = np.sqrt(self.standard_error**2 - last.standard_error**2)
        gap = self.excess - last.floor
        return (gap > _SURELY_ABOVE * change) | (gap < -_SURELY_BELOW * change)


def compare_with_noise(
    fitted: BaseEstimator,
    sample: Sample,
    is_settled: Array,
    spreads_differ: bool,
    max_rounds: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> NoiseTest:
    """Refit the model beside fresh copies of the features, round after round, until each is clear of the floor.

    Features in the mask `is_settled` need no verdict. `spreads_differ` says that a class spreads more than another.
    """
    estimator = _for_rounds(fitted, *sample.X.shape)
    flip = _must_flip(model_of(fitted, sample.X.shape[1]), spreads_differ)
    assays = sample.assay_masks
    estimator, sample, span = _rotated(estimator, fitted, sample.with_equal_columns, flip)
    seeds = [draw_seed(rng) for _ in range(max_rounds)]
    rounds: list[tuple[Array, Array]] = []
    for end in range(_FEWEST_ROUNDS, max_rounds + _ROUNDS_A_LOOK, _ROUNDS_A_LOOK):
        tasks = [(estimator, sample, span, assays, flip, seed) for seed in seeds[len(rounds) : end]]
        rounds += run_tasks(_one_round, tasks, n_jobs)
        real, best_copy = (np.array(part) for part in zip(*rounds, strict=True))
        test = NoiseTest.from_rounds(real, best_copy, np.argmax(assays, axis=0))
        if (test.is_decided(max_rounds) | is_settled).all():
            break
    return test


def beside_copies(sample: Sample, flip: bool, rng: np.random.Generator) -> Sample:
    """The sample with a copy of each column appended: with its rows permuted or, if `flip`, mirrored at random.

    Mirroring about the mean keeps each row's spread. All columns move together, which keeps their correlations, so
    each useless feature has an exact twin.
    """
    if flip:
        mean = observed_mean(sample.X)
        copies = mean + random_signs(sample.sampling, 1, rng).T * (sample.X - mean)
    else:
        copies = sample.X[permutation(sample.sampling, rng)]
    if sample.covariates is not None:  # as the real columns have been (Freedman and Lane 1983)
        copies = residualised(replace(sample, X=copies)).X
    return replace(sample, X=np.hstack((sample.X, copies))).with_equal_columns


def _must_flip(model: Model, spreads_differ: bool) -> bool:
    """Whether copies must be made by flipping signs, and not by permuting rows.

    Permuted rows would lose a class's wider spread, which makes its mean noisy. Local matrices use that as signal, and
    so may several prototypes in a narrow table.
    """
    has_one_prototype_a_class = len(model.prototypes) == model.prototype_classes[-1] + 1
    return spreads_differ and model.n_matrices == 1 and (has_one_prototype_a_class or model.span.n_features >= _BROAD)


def _for_rounds(fitted: BaseEstimator, n_rows: int, n_features: int) -> BaseEstimator:
    """A quick clone for the rounds. Unless the user set η, it has a softer loss and a stronger penalty.

    All rows then count, not only those at the border, and correlated features all get relevance, not just one.
    """
    lvq = lvq_of(fitted)
    settings = rough_settings(fitted)
    if lvq.regularization == "auto" and lvq.activation == "softplus":
        model = model_of(fitted, n_features)
        rank = 2 * (n_features if lvq.sparsity else model.span.n_dimensions)
        if model.metric.mixes_features:
            rank = lvq.n_components or min(rank, n_rows - 1)
            if rank > _MOST_RANK and model.n_matrices == 1 and not lvq.n_components:
                rank = _LIMITED_RANK
                settings["n_components"] = rank
        settings |= {"beta": min(lvq.beta, 2.0), "regularization": 0.25 / rank}
    return with_settings(fitted, **settings)


def _rotated(
    estimator: BaseEstimator, fitted: BaseEstimator, sample: Sample, flip: bool
) -> tuple[BaseEstimator, Sample, Span]:
    """Rotate a wide sample onto the span of its rows, where that changes no fit.

    Returns the estimator for the rotated rows, those rows, and the span that leads back to the features. A matrix does
    not notice a rotation, and a copy's rows lie in the span of the real ones. So all rounds can share one rotation,
    unless a copy has to be scaled in its own way.
    """
    lvq = lvq_of(fitted)
    n_rows, n_features = sample.X.shape
    coordinates = lvq.model_.coordinates
    metric = lvq.model_.metric
    rotates = lvq is fitted and metric.is_quadratic and metric.mixes_features and not hasattr(lvq, "path_")
    scales_alike = not (flip or coordinates.steps) and sample.weight is None and sample.covariates is None
    if not (rotates and scales_alike and n_features > n_rows):
        return estimator, sample, Span(np.ones(n_features, dtype=bool))
    rank = lvq.n_components and min(lvq.n_components, coordinates.span.n_dimensions)
    narrow = replace(sample, X=coordinates.encode(sample.X))
    assert coordinates.span.basis is not None
    span = replace(coordinates.span, basis=coordinates.span.basis.astype(np.float32))  # as precise as the rounds' fits
    return with_settings(estimator, standardize=False, n_components=rank), narrow, span


def _one_round(
    estimator: BaseEstimator, sample: Sample, span: Span, assays: list[Array], flip: bool, seed: int
) -> tuple[Array, Array]:
    """Fit once beside copies. Returns the statistics of the real features, and those of each assay's best copy."""
    doubled = replace(beside_copies(sample, flip, np.random.default_rng(seed)), groups=None)
    fitted = doubled.fit(estimator)
    with row_threads():
        statistics = _relevance_statistics(model_of(fitted, doubled.X.shape[1]), doubled, span)
    real, copies = np.split(statistics, 2, axis=-1)
    return real, np.stack([copies[..., assay].max(axis=-1) for assay in assays], axis=-1)


def _relevance_statistics(model: Model, sample: Sample, span: Span) -> Array:
    """Two statistics of how much the model uses each feature and each copy, 2 x matrices x (features and copies).

    Each is the root of a share. The first is of the spread between the prototypes, Σ_k w_kj (Λ w_k)_j, which finds
    shifted means even among thousands of columns. The second is of Λ alone, which finds features that matter only
    beside others.
    """
    prototypes = centred_prototypes(model, sample.chunk)
    offsets = _on_features(prototypes, model, span)
    weighed = (_on_features(model.metric.weigh(prototypes, omega), model, span) for omega in model.omega)
    of_spread = [np.einsum("ij,ij->j", offsets, one) for one in weighed]
    if model.n_matrices > 1:
        # An interaction shows off the diagonal, and as a difference between the local matrices.
        matrices = model.metric.squared(model.omega)
        of_matrix = [_squared_column_norms(matrix, model, span) for matrix in matrices - matrices.mean(axis=0)]
    elif span.basis is None:
        of_matrix = list(model.relevances)
    else:
        of_matrix = [_squared_column_norms(model.omega[0], model, span)]
    values = np.array([of_spread, of_matrix], dtype=float)
    shares = values / np.maximum(values.sum(axis=-1, keepdims=True), 1e-300)
    return np.sqrt(np.maximum(shares, 0.0))


def _real_and_copy(vectors: Array, model: Model, span: Span) -> Array:
    """Vectors in a model's training coordinates, as their parts on the real columns and on the copies: 2 x m x p."""
    parts = np.stack(np.split(model.span.expand(vectors), 2, axis=1))
    return parts if span.basis is None else parts.astype(span.basis.dtype)


def _on_features(vectors: Array, model: Model, span: Span) -> Array:
    """Vectors in a model's training coordinates, with one entry for each original feature and then for each copy."""
    stacked = np.concatenate(_real_and_copy(vectors, model, span))  # so that a wide basis is read once
    return np.hstack(np.split(span.expand(stacked), 2))


def _squared_column_norms(matrix: Array, model: Model, span: Span) -> Array:
    """The sum of squares of a matrix's column for each original feature, and then for each copy."""
    parts = _real_and_copy(matrix, model, span)
    if span.basis is not None:  # the triangular factor has the same norms, and fewer rows to expand
        parts = np.asarray(np.linalg.qr(parts, mode="r"))
    return np.concatenate([np.einsum("ij,ij->j", wide, wide) for wide in map(span.expand, parts)])
