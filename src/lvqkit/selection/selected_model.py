"""The trained classifier of selected features, calibrated for their having been chosen among many."""

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import centred
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk
from lvqkit.estimators.pipelines import with_model
from lvqkit.resampling.refits import fit_on, fitting_counts, lvq_of, model_of, uncalibrated, with_settings
from lvqkit.resampling.sample import Sample
from lvqkit.training.cross_fitting import Calibration, cross_fit
from lvqkit.training.splits import inner_folds

_NARROW = 30  # features, among which a selection hardly flatters a model


def fit_selected(estimator: BaseEstimator, sample: Sample, support: Array, seed: int) -> BaseEstimator:
    """Fit a clone to the features in the mask `support`. If they won among many, its calibration allows for that."""
    features = np.flatnonzero(support)
    if getattr(lvq_of(estimator), "calibration", None) != "auto" or not _won_among_many(support, sample):
        return fit_on(estimator, sample.with_equal_columns, features)
    fitted = fit_on(uncalibrated(estimator), sample.with_equal_columns, features)
    calibration = calibration_after_selection(fitted, support, sample, seed, estimator)
    return with_model(fitted, calibration.apply(lvq_of(fitted).model_))


def calibration_after_selection(
    fitted: BaseEstimator, support: Array, sample: Sample, seed: int, unfitted: BaseEstimator | None = None
) -> Calibration:
    """The cross-fitted calibration of a classifier of the features in the mask `support`.

    Features that won among many look better on any of these rows than on new ones, and a selection in every inner fold
    would cost several times the first. So each refit takes the features that have, on its own rows, the ranks that the
    selected ones have on all. That needs a model with straight borders, whose features differ in their means.
    """
    lvq = lvq_of(fitted)
    model = lvq.model_
    classes = sample.classes
    was_selected = not support.all()
    support = Span(support).expand(model.span.active) > 0  # a sparse model has selected once more
    is_straight = model.n_matrices == 1 and len(model.prototypes) == len(classes.labels)
    reselects = is_straight and _won_among_many(support, sample)
    ranks = support[_by_effect_size(sample)] if reselects else support
    estimator = with_settings(unfitted or fitted, calibration=lvq.calibration, sparsity=0)

    def refit_logits(train: Array, test: Array) -> Array:
        training = sample.take(train)
        features = np.sort(_by_effect_size(training)[ranks]) if reselects else np.flatnonzero(support)
        if was_selected:  # the weights of the assays are for a model of all features
            training = training.with_equal_columns
        refit = fit_on(fitting_counts(estimator, training), training, features)
        return model_of(refit, len(features)).logits(sample.X[np.ix_(test, features)])

    y = sample.outcome.strata
    weight = sample.weight_or_ones * classes.class_weights(lvq.class_weight)[y]
    no_logits = Chunk(np.full((len(y), len(classes.labels)), np.nan), y, weight)
    return Calibration(cross_fit(no_logits, inner_folds(sample.sampling, seed), refit_logits))


def _won_among_many(support: Array, sample: Sample) -> bool:
    """Whether the features in a mask were chosen among more than 30, and among more than half as many as the rows."""
    return not support.all() and len(support) > max(_NARROW, len(sample.y) / 2)


def _by_effect_size(sample: Sample) -> Array:
    """The features' indices, assay by assay, in falling order of η²: the share of variance between the classes."""
    X = centred(sample.X)
    members = sample.y == np.unique(sample.y)[:, None]
    between = ((members @ X) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    total = np.maximum(np.einsum("ij,ij->j", X, X), 1e-300)
    return np.lexsort((-between / total, np.argmax(sample.assay_masks, axis=0)))
