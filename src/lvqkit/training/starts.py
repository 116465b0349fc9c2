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
    """The first prototypes, in training coordinates: cluster means, means of random subsets, or those given."""
    classes = objective.prototype_classes
    if isinstance(init, str):
        check_choice("prototype_init", init, ("auto", "subset"))
        if init == "subset":
            return subset_means(objective.rows.gather(), classes, rng)
        return cluster_means(objective.rows, np.bincount(classes), coordinates.span.n_dimensions)
    given = finite_array("prototype_init", init, [(len(classes), coordinates.span.n_features)])
    return coordinates.encode(given)


def start_omega(
    init: str | ArrayLike, objective: Objective, span: Span, prototypes: Array, rank: int, rng: np.random.Generator
) -> Array:
    """The first Ω, in training coordinates and at trace 1. Refuses a given one that is singular on the data."""
    metric = objective.metric
    if isinstance(init, str):
        check_choice("omega_init", init, ("auto", "identity", "random"))
        return normalized(metric.start(init, prototypes, objective.variances, rank, rng))
    omega = metric.given_start(init, prototypes, rank, span)
    traces = per_matrix_sum(omega**2)
    if not traces.all() or np.isinf(objective.penalty(metric, omega)[0]):
        raise InputError("omega_init is singular on this data. Give one of full rank, or set regularization=0.")
    return normalized(omega)


def second_start(objective: Objective, solution: Parameters, class_totals: Array) -> Parameters | None:
    """A start outside one kind of local minimum, if it costs less than the solution; otherwise None.

    Where one class has nearly all the weight and overlaps the others, the prototypes can close in on each other and
    split the rows evenly, whatever their weights. `class_totals` is the total weight of each class.
    """
    if class_totals.max() < _DOMINANT * class_totals.sum():
        return None
    is_dominant = objective.prototype_classes == class_totals.argmax()
    start = solution._replace(prototypes=light_classes_aside(solution.prototypes, is_dominant, objective.variances))
    start_cost, _ = objective(start)
    solution_cost, _ = objective(solution)
    return start if start_cost < solution_cost else None
