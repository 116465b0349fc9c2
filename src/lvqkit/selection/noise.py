"""The noise floor: what the best of a set of useless columns is given by the same model."""

from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.relevance import centred_prototypes
from lvqkit.parallel.tasks import run_tasks
from lvqkit.parallel.threads import row_threads
from lvqkit.selection.copies import beside_copies, must_flip
from lvqkit.selection.floor import NoiseTest
from lvqkit.training.seeds import draw_seed
from lvqkit.validation.inner import lvq_of, model_of, rough_settings, with_settings
from lvqkit.validation.sample import Sample

_MOST_RANK, _LIMITED_RANK = 300, 16  # a full matrix costs the square of its rank for each row
_FEWEST_ROUNDS, _BATCH = 8, 4  # the looks are fixed, so that the result does not depend on n_jobs


def compare_with_noise(
    fitted: BaseEstimator,
    sample: Sample,
    settled: Array,
    spread_differs: bool,
    max_rounds: int,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> NoiseTest:
    """Refit with a shuffled copy of the table beside the real one, until each feature that is not in the mask
    `settled` is clear of the floor."""
    estimator = _for_rounds(fitted, *sample.X.shape)
    flip = must_flip(model_of(fitted, sample.X.shape[1]), spread_differs)
    blocks = sample.by_block
    estimator, sample, span = _in_the_span(estimator, fitted, sample.unweighted, flip)
    seeds = [draw_seed(rng) for _ in range(max_rounds)]
    rounds: list[tuple[Array, Array]] = []
    for end in range(_FEWEST_ROUNDS, max_rounds + _BATCH, _BATCH):
        tasks = [(estimator, sample, span, blocks, flip, seed) for seed in seeds[len(rounds) : end]]
        rounds += run_tasks(_round, tasks, n_jobs)
        real, best_copy = (np.array(part) for part in zip(*rounds, strict=True))
        test = NoiseTest.from_rounds(real, best_copy, np.argmax(blocks, axis=0))
        if (test.is_decided(max_rounds) | settled).all():
            break
    return test


def _for_rounds(fitted: BaseEstimator, n_rows: int, n_features: int) -> BaseEstimator:
    """Unless the user set η: a softer loss and a stronger penalty than are best for prediction.

    All rows then count, not only those at the border, and correlated features all get relevance, not just one.
    """
    lvq, settings = lvq_of(fitted), rough_settings(fitted)
    if lvq.regularization == "auto" and lvq.activation == "softplus":
        model = model_of(fitted, n_features)
        rank = 2 * (n_features if lvq.sparsity else model.span.n_dimensions)
        if model.metric.mixes_features:
            rank = lvq.n_components or min(rank, n_rows - 1)
            if rank > _MOST_RANK and model.n_matrices == 1 and not lvq.n_components:
                rank = settings["n_components"] = _LIMITED_RANK
        settings |= {"beta": min(lvq.beta, 2.0), "regularization": 0.25 / rank}
    return with_settings(fitted, **settings)


def _in_the_span(
    estimator: BaseEstimator, fitted: BaseEstimator, sample: Sample, flip: bool
) -> tuple[BaseEstimator, Sample, Span]:
    """A matrix does not notice a rotation, and a copy's rows lie in the span of the real ones. So the rounds of a wide
    table can share one rotation, unless a copy has to be scaled in its own way."""
    lvq, (n_rows, n_features) = lvq_of(fitted), sample.X.shape
    coordinates, metric = lvq.model_.coordinates, lvq.model_.metric
    rotates = lvq is fitted and metric.is_quadratic and metric.mixes_features and not hasattr(lvq, "path_")
    scales_alike = not (flip or coordinates.steps) and sample.weight is None and sample.covariates is None
    if not (rotates and scales_alike and n_features > n_rows):
        return estimator, sample, Span(np.ones(n_features, dtype=bool))
    rank = lvq.n_components and min(lvq.n_components, coordinates.span.n_dimensions)
    narrow = replace(sample, X=coordinates.encode(sample.X))
    assert coordinates.span.basis is not None
    span = replace(coordinates.span, basis=coordinates.span.basis.astype(np.float32))  # as precise as the rounds' fits
    return with_settings(estimator, standardize=False, n_components=rank), narrow, span


def _round(
    estimator: BaseEstimator, sample: Sample, span: Span, blocks: list[Array], flip: bool, seed: int
) -> tuple[Array, Array]:
    """The statistics of the real features, and each block's best copy's. `span` leads from the sample to features."""
    doubled = replace(beside_copies(sample, flip, np.random.default_rng(seed)), groups=None)
    fitted = doubled.fit(estimator)
    with row_threads():
        real, copies = np.split(_statistics(model_of(fitted, doubled.X.shape[1]), doubled, span), 2, axis=-1)
    return real, np.stack([copies[..., own].max(axis=-1) for own in blocks], axis=-1)


def _statistics(model: Model, sample: Sample, span: Span) -> Array:
    """Two views of how much the model uses each feature, of shape (2, matrices, features).

    The first is the feature's share of the spread between the classes, which finds shifted means even among
    thousands of columns. The second is from Λ alone, which finds features that matter only beside others.
    """
    centred = centred_prototypes(model, sample.rows)
    offsets = _on_features(centred, model, span)
    weighed = (_on_features(model.metric.weigh(centred, matrix), model, span) for matrix in model.omega)
    spread = [np.einsum("ij,ij->j", offsets, own) for own in weighed]
    if model.n_matrices > 1:
        # An interaction shows off the diagonal, and as a difference between the local matrices.
        matrices = model.metric.squared(model.omega)
        from_matrix = [_column_squares(matrix, model, span) for matrix in matrices - matrices.mean(axis=0)]
    elif span.basis is None:
        from_matrix = list(model.relevances)
    else:
        from_matrix = [_column_squares(model.omega[0], model, span)]
    values = np.array([spread, from_matrix], dtype=float)
    shares = values / np.maximum(values.sum(axis=-1, keepdims=True), 1e-300)
    return np.sqrt(np.maximum(shares, 0.0))


def _halves(vectors: Array, model: Model, span: Span) -> Array:
    """From training coordinates to the sample's columns, with a first axis for the real ones and the copies."""
    halves = np.stack(np.split(model.span.expand(vectors), 2, axis=1))
    return halves if span.basis is None else halves.astype(span.basis.dtype)


def _on_features(vectors: Array, model: Model, span: Span) -> Array:
    stacked = np.concatenate(_halves(vectors, model, span))  # so that a wide basis is read once
    return np.hstack(np.split(span.expand(stacked), 2))


def _column_squares(matrix: Array, model: Model, span: Span) -> Array:
    halves = _halves(matrix, model, span)
    if span.basis is not None:  # the triangular factor has the same, and fewer rows to expand
        halves = np.asarray(np.linalg.qr(halves, mode="r"))
    return np.concatenate([np.einsum("ij,ij->j", wide, wide) for wide in map(span.expand, halves)])
