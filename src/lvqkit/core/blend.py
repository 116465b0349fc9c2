"""Two models as one: a weighted sum of squared distances is again a squared distance, plus a constant."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.calibration import calibrated
from lvqkit.core.decision import LinearLink, MixtureLink
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk, LocalRows, Rows


def blended(model: Model, other: Model, share: float, data: Chunk, class_sizes: Array) -> Model:
    """With one prototype a class, its log-odds are `share` of the other's plus the rest of the model's own.

    Both were fitted to `data`, whose weights sum to 1. The other has one matrix, and one prototype a class.
    """
    active, owner = model.span.active, model.prototype_classes
    own = _terms(model, 1 - share, active, data, class_sizes)
    others = _terms(other, share, active, data, class_sizes)
    matrices, (pulls, constants) = own[0] + others[0], (own[i] + others[i][owner] for i in (1, 2))
    values, vectors = np.linalg.eigh(matrices)
    values = np.maximum(values, 1e-12 * values[:, -1:])
    inverses, traces = (vectors / values[:, None]) @ vectors.mT, values.sum(axis=1)
    prototypes = np.array([inverses[m] @ pull for m, pull in zip(model.matrix_of, pulls, strict=True)])
    omega = (vectors * np.sqrt(values / traces[:, None])[:, None]) @ vectors.mT
    offsets = np.vecdot(prototypes, pulls) - constants
    link = MixtureLink(traces[model.matrix_of], offsets - offsets.mean())
    blend = Model(replace(model.coordinates, span=Span(active)), model.metric, prototypes, owner, omega, link)
    return calibrated(blend, _distances(blend, data), class_sizes)


def _terms(model: Model, share: float, active: Array, data: Chunk, class_sizes: Array) -> tuple[Array, Array, Array]:
    """A prototype's log-odds as −xᵀAx + 2bᵀx − c: each matrix's A, and each prototype's b and c."""
    if not model.link.is_learned and not isinstance(model.link, LinearLink):
        model = calibrated(replace(model, link=LinearLink()), _distances(model, data), class_sizes)
    assert isinstance(model.link, LinearLink | MixtureLink)
    scales, offsets = (share * model.link.sharpness * part for part in model.link.terms(len(model.prototypes)))
    firsts = np.unique(model.matrix_of, return_index=True)[1]
    matrices = model.metric.as_matrices(model.span.expand(model.omega))[..., active]
    matrices = scales[firsts, None, None] * (matrices.mT @ matrices)
    prototypes = model.span.expand(model.prototypes)[:, active]
    pulls = np.array([matrices[m] @ one for m, one in zip(model.matrix_of, prototypes, strict=True)])
    return matrices, pulls, np.vecdot(prototypes, pulls) - offsets


def _distances(model: Model, data: Chunk) -> Rows:
    return LocalRows.split(data._replace(X=model.distances(data.X)))
