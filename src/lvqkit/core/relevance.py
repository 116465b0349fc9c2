"""Each feature's share in separating a model's prototypes."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.rows import Chunk


def separating_shares(model: Model, rows: Chunk) -> Array:
    """|Σ_k w_kj (Λ w_k)_j| for each feature j, over the centred prototypes w_k, scaled to a sum of 1 (Pratt 1987).

    The terms sum to the prototypes' spread under Λ. One is negative if the model uses its feature the other way
    round, and counts by its size. Local matrices need no distance between prototypes, so they give their diagonal.
    """
    if model.n_matrices > 1:
        return model.relevances.mean(axis=0)
    centred = centred_prototypes(model, rows)
    weighed = model.metric.weigh(centred, model.omega[0])
    terms = np.abs(np.einsum("kj,kj->j", model.span.expand(centred), model.span.expand(weighed)))
    return terms / terms.sum() if terms.sum() > 0 else model.relevances[0]


def prototype_shares(model: Model) -> Array:
    """Pratt's shares for a linear predictor: |slope x trend across the prototypes| of each feature, summing to 1."""
    contrast = np.linspace(-1, 1, len(model.prototypes))
    gap = contrast @ model.span.expand(model.prototypes)
    terms = np.abs(model.coefficients * gap)
    return terms / terms.sum() if terms.sum() > 0 else model.relevances[0]


def centred_prototypes(model: Model, rows: Chunk) -> Array:
    """The prototypes about their mean, in training coordinates. Their spread stands for that of the classes.

    A lone prototype of an overlapping or tiny class can settle almost anywhere, which would hide strong features. The
    class mean takes its place, scaled by the root of the class's share, since small classes have the noisiest means.
    """
    labels = np.unique(rows.y)
    if len(model.prototypes) > len(labels):
        return model.prototypes - model.prototypes.mean(axis=0)
    is_member = rows.y == labels[:, None]
    weights = is_member * rows.weight  # classes x rows
    totals = weights @ (model.coordinates.standardize(rows.X) - model.coordinates.standard.middle)
    return model.span.reduce(totals) / np.sqrt(weights.sum(axis=1, keepdims=True))
