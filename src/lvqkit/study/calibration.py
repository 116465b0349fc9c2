"""How sure a study's model is, and its cut-off: both from rows held out inside its own training rows."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.calibration import cutoff_for, sharpened, tempering
from lvqkit.core.decision import Decision
from lvqkit.core.model import Model
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.selection.calibration import held_out_logits
from lvqkit.study.preparation import Recipe
from lvqkit.validation.sample import Sample


def finished(classifier: FittedLVQ, support: Array, sample: Sample, recipe: Recipe) -> Model:
    """`sample` has all features, as the classifier saw those in the mask `support`."""
    settings, classes = recipe.settings, sample.classes
    held_out = held_out_logits(classifier, support, sample, settings.seed)
    factor = tempering(held_out)
    model, positive, cutoff = sharpened(classifier.model_, factor), recipe.positive, 0.0
    if positive is None or len(classes.labels) > 2:
        return model
    if len(np.unique(held_out.y)) == 2:
        log_odds = factor * (held_out.X[:, positive] - held_out.X[:, 1 - positive])
        cutoff = cutoff_for(log_odds, held_out.y == positive, settings.sensitivity, settings.specificity)
    shifts = np.log(assumed_shares(sample, recipe) / _trained_shares(sample, recipe))
    return replace(model, decision=Decision(positive, cutoff, float(shifts[positive] - shifts[1 - positive])))


def assumed_shares(sample: Sample, recipe: Recipe) -> Array:
    """Of the classes, in the population that the probabilities are for."""
    if (prevalence := recipe.settings.prevalence) is None:
        return _trained_shares(sample, recipe)
    return np.where(np.arange(2) == recipe.positive, prevalence, 1 - prevalence)


def _trained_shares(sample: Sample, recipe: Recipe) -> Array:
    weight = np.ones(len(sample.classes.labels)) if recipe.settings.balance else sample.classes.weight
    return weight / weight.sum()
