"""Where training starts, from `prototype_init` and `omega_init`."""

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.arrays import Array, finite_array
from lvqkit._base.checks import check_choice
from lvqkit._base.errors import InputError
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.metrics.base import normalized, per_matrix_sum
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.starts import cluster_means, light_classes_aside, subset_means

_DOMINANT = 0.9  # a class's share of all weight


def start_prototypes(
    init: str | ArrayLike, objective: Objective, coordinates: Coordinates, rng: np.random.Generator
) -> Array:
    classes = objective.prototype_classes
    if isinstance(init, str):
        check_choice("prototype_init", init, ("auto", "subset"))
        if init == "subset":
            return subset_means(objective.rows.gather(), classes, rng)
        return cluster_means(objective.rows, np.bincount(classes), coordinates.span.n_dimensions)
    return coordinates.encode(finite_array("prototype_init", init, [(len(classes), coordinates.span.n_features)]))


def start_omega(
    init: str | ArrayLike, objective: Objective, span: Span, prototypes: Array, rank: int, rng: np.random.Generator
) -> Array:
    metric = objective.metric
    if isinstance(init, str):
        check_choice("omega_init", init, ("auto", "identity", "random"))
        return normalized(metric.start(init, prototypes, objective.variances, rank, rng))
    omega = metric.given_start(init, prototypes, rank, span)
    if not per_matrix_sum(omega**2).all() or np.isinf(objective.penalty(metric, omega)[0]):
        raise InputError("omega_init is singular on this data. Give one of full rank, or set regularization=0.")
    return normalized(omega)


def second_start(objective: Objective, found: Parameters, shares: Array) -> Parameters | None:
    """A way out of a local minimum: where one class has nearly all the weight and overlaps the others, the
    prototypes can close in on each other and split the rows evenly, whatever their weights."""
    if shares.max() < _DOMINANT * shares.sum():
        return None
    heavy = objective.prototype_classes == shares.argmax()
    start = found._replace(prototypes=light_classes_aside(found.prototypes, heavy, objective.variances))
    return start if objective(start)[0] < objective(found)[0] else None
