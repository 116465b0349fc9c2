"""Two models as one: a weighted sum of squared distances is again a squared distance, plus a constant."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.calibration import calibrated
from lvqkit.core.decision import LinearLink, MixtureLink
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk, LocalRows, Rows


class _QuadraticForm(NamedTuple):
    """Each prototype's log-odds, offset − (x − w)ᵀA(x − w), multiplied out as −xᵀAx + 2bᵀx − c."""

    matrices: Array  # A, matrices x features x features
    linear: Array  # b = Aw, prototypes x features
    constants: Array  # c = wᵀAw − offset, for each prototype


def blended(model: Model, other: Model, share: float, data: Chunk, class_sizes: Array) -> Model:
    """The model whose log-odds are `share` x the other's + (1 − share) x this one's, with one prototype a class.

    The two quadratic forms are added, and completing the square gives w = A⁻¹b, offset = wᵀb − c and Λ = A / trace A.
    Both models were fitted to `data`, whose weights sum to 1. The other has one matrix, and one prototype a class.
    """
    active = model.span.active
    prototype_classes = model.prototype_classes
    first = _quadratic_form(model, 1 - share, active, data, class_sizes)
    second = _quadratic_form(other, share, active, data, class_sizes)
    matrices = first.matrices + second.matrices
    linear = first.linear + second.linear[prototype_classes]
    constants = first.constants + second.constants[prototype_classes]

    eigenvalues, eigenvectors = np.linalg.eigh(matrices)
    eigenvalues = np.maximum(eigenvalues, 1e-12 * eigenvalues[:, -1:])
    inverses = (eigenvectors / eigenvalues[:, None]) @ eigenvectors.mT
    traces = eigenvalues.sum(axis=1)
    prototypes = np.array([inverses[m] @ b for m, b in zip(model.matrix_of, linear, strict=True)])
    omega = (eigenvectors * np.sqrt(eigenvalues / traces[:, None])[:, None]) @ eigenvectors.mT
    offsets = np.vecdot(prototypes, linear) - constants

    link = MixtureLink(traces[model.matrix_of], offsets - offsets.mean())
    coordinates = replace(model.coordinates, span=Span(active))
    blend = Model(coordinates, model.metric, prototypes, prototype_classes, omega, link)
    return calibrated(blend, _distances(blend, data), class_sizes)


def _quadratic_form(model: Model, share: float, active: Array, data: Chunk, class_sizes: Array) -> _QuadraticForm:
    """A share of a model's log-odds, on the `active` features. A power link is first replaced by a linear one."""
    if not model.link.is_learned and not isinstance(model.link, LinearLink):
        model = calibrated(replace(model, link=LinearLink()), _distances(model, data), class_sizes)
    assert isinstance(model.link, LinearLink | MixtureLink)
    scales, offsets = model.link.terms(len(model.prototypes))
    factor = share * model.link.sharpness
    first_of_matrix = np.unique(model.matrix_of, return_index=True)[1]
    matrix_scales = factor * scales[first_of_matrix, None, None]
    omega = model.metric.as_matrices(model.span.expand(model.omega))[..., active]
    matrices = matrix_scales * (omega.mT @ omega)
    prototypes = model.span.expand(model.prototypes)[:, active]
    linear = np.array([matrices[m] @ w for m, w in zip(model.matrix_of, prototypes, strict=True)])
    return _QuadraticForm(matrices, linear, np.vecdot(prototypes, linear) - factor * offsets)


def _distances(model: Model, data: Chunk) -> Rows:
    """The rows, with their distances to the prototypes in place of their features."""
    return LocalRows.split(data._replace(X=model.distances(data.X)))
