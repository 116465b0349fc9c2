"""How sure a classifier of selected features should be."""

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.calibration import sharpened, tempering
from lvqkit.core.preprocessing.base import centred
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk
from lvqkit.estimators.pipelines import with_model
from lvqkit.training.calibration import cross_fitted
from lvqkit.validation.inner import fit_on, fitting_counts, lvq_of, model_of, uncalibrated, with_settings
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import inner_folds

_NARROW = 30  # features, among which a selection hardly flatters a model


def fit_selected(estimator: BaseEstimator, sample: Sample, support: Array, seed: int) -> BaseEstimator:
    """A clone for the features in a mask. A classifier's own calibration cannot know that they won among many."""
    features, unweighted = np.flatnonzero(support), sample.unweighted
    if getattr(lvq_of(estimator), "calibration", None) != "auto" or not _are_many(support, sample):
        return fit_on(estimator, unweighted, features)
    fitted = fit_on(uncalibrated(estimator), unweighted, features)
    factor = tempering(held_out_logits(fitted, support, sample, seed, estimator))
    return with_model(fitted, sharpened(lvq_of(fitted).model_, factor))


def held_out_logits(
    fitted: BaseEstimator, support: Array, sample: Sample, seed: int, unfitted: BaseEstimator | None = None
) -> Chunk:
    """From refits to parts of the sample, with the rows' class indices and weights.

    Features that won among many look better on any of these rows than on new ones, and a selection in every inner fold
    would cost several times the first. So each refit takes the features that have, on its own rows, the ranks that the
    selected ones have on all. That needs a model with straight borders, whose features differ in their means.
    """
    lvq = lvq_of(fitted)
    model = lvq.model_
    classes = sample.classes
    is_whole = support.all()
    support = Span(support).expand(model.span.active) > 0  # a sparse model has selected once more
    reselects = model.n_matrices == 1 and len(model.prototypes) == len(classes.labels) and _are_many(support, sample)
    places = support[by_strength(sample)] if reselects else support
    estimator = with_settings(unfitted or fitted, calibration=lvq.calibration, sparsity=0)

    def refit_logits(rows: Array, held: Array) -> Array:
        train = sample.take(rows)
        features = np.sort(by_strength(train)[places]) if reselects else np.flatnonzero(support)
        # Features that were selected have had their hearing, and are not weighted.
        refit = fit_on(fitting_counts(estimator, train), train if is_whole else train.unweighted, features)
        return model_of(refit, len(features)).logits(sample.X[np.ix_(held, features)])

    unanswered = np.full((len(sample.y), len(classes.labels)), np.nan)
    logits = cross_fitted(unanswered, inner_folds(sample, seed), refit_logits)
    y, seen = classes.indices_of(sample.y, "y"), ~np.isnan(logits[:, 0])
    return Chunk(logits[seen], y[seen], (sample.weight_or_ones * classes.class_weights(lvq.class_weight)[y])[seen])


def _are_many(support: Array, sample: Sample) -> bool:
    return not support.all() and len(support) > max(_NARROW, len(sample.y) / 2)


def by_strength(sample: Sample) -> Array:
    """The features of each block, by the falling share of their variance that lies between the classes."""
    X, member = centred(sample.X), sample.y == np.unique(sample.y)[:, None]
    between = ((member @ X) ** 2 / member.sum(axis=1, keepdims=True)).sum(axis=0)
    return np.lexsort((-between / np.maximum(np.einsum("ij,ij->j", X, X), 1e-300), np.argmax(sample.by_block, axis=0)))
