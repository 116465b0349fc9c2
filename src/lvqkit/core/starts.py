"""Starting points for prototypes."""

import math

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.diagonal import euclidean
from lvqkit.core.rows import Chunk, Rows, Sums

_POWER_STEPS = 6
_LLOYD_STEPS = 4


def cluster_means(rows: Rows, counts: Array, n_dimensions: int) -> Array:
    """k-means within each class, grown by splitting the widest clusters along their main axes.

    `counts` has the number of centres for each class, and they are returned in class order. It draws no random numbers
    and needs only sums over rows, so the order of rows and columns does not matter and an integer weight acts as
    repeated rows. With one prototype a class it gives the class means.
    """
    classes = np.arange(len(counts))  # of the centres
    centres = _lloyd_step(rows, np.zeros((len(counts), n_dimensions)), classes)
    while len(classes) < counts.sum():
        spread, axes = _main_axes(rows, centres, classes)
        to_split: list[int] = []
        for c, count in enumerate(counts):
            clusters = np.flatnonzero(classes == c)
            widest_first = clusters[np.argsort(-spread[clusters], kind="stable")]
            to_split.extend(widest_first[: count - len(clusters)])
        new_centres = centres[to_split] + axes[to_split]
        centres[to_split] -= axes[to_split]
        classes = np.concatenate((classes, classes[to_split]))
        order = np.argsort(classes, kind="stable")
        centres = np.vstack((centres, new_centres))[order]
        classes = classes[order]
        for _ in range(_LLOYD_STEPS):
            centres = _lloyd_step(rows, centres, classes)
    return centres


def _nearest_in_class(chunk: Chunk, centres: Array, classes: Array) -> Array:
    """For each row, the index of the nearest centre of its class."""
    has_one_centre_a_class = classes[-1] == len(classes) - 1
    if has_one_centre_a_class:
        return chunk.y
    distances = euclidean(chunk.X, centres)
    return np.where(chunk.y[:, None] == classes, distances, np.inf).argmin(axis=1)


def _membership(chunk: Chunk, nearest: Array, n_centres: int) -> Array:
    """Each row's weight in its cluster, and 0 in the others: centres x rows."""
    is_member = nearest == np.arange(n_centres)[:, None]
    return is_member * chunk.weight


def _cluster_sums(chunk: Chunk, centres: Array, classes: Array) -> Sums:
    """Each cluster's weight, and the weighted sum of its rows."""
    membership = _membership(chunk, _nearest_in_class(chunk, centres, classes), len(centres))
    return membership.sum(axis=1, keepdims=True), membership @ chunk.X


def _lloyd_step(rows: Rows, centres: Array, classes: Array) -> Array:
    """Move each centre to the mean of its cluster (Lloyd 1982). The centre of an empty one stays."""
    weight, total = rows.sum(_cluster_sums, centres, classes)
    return np.divide(total, weight, out=centres.copy(), where=weight > 0)


def _axis_sums(chunk: Chunk, centres: Array, classes: Array, axes: Array | None) -> Sums:
    """Each cluster's sum of squares, and its scatter matrix times its axis. Without axes, its direction of skew."""
    nearest = _nearest_in_class(chunk, centres, classes)
    membership = _membership(chunk, nearest, len(centres))
    deviations = chunk.X - centres[nearest]
    squares = np.vecdot(deviations, deviations)
    # The direction of skew is a first guess that does not depend on the choice of axes.
    along = squares if axes is None else np.vecdot(deviations, axes[nearest])
    return membership @ squares, (membership * along) @ deviations


def _main_axes(rows: Rows, centres: Array, classes: Array) -> tuple[Array, Array]:
    """Each cluster's sum of squares, and a short step along its main axis, by power iteration."""
    axes = None
    for _ in range(_POWER_STEPS):
        spread, axes = rows.sum(_axis_sums, centres, classes, axes)
        # A symmetric cluster has no skew: any uneven direction will do.
        is_symmetric = np.linalg.norm(axes, axis=1) <= 1e-12 * spread
        axes[is_symmetric] = np.sqrt(np.arange(1.0, axes.shape[1] + 1))
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return spread, 0.01 * np.sqrt(spread)[:, None] * axes


def subset_means(data: Chunk, prototype_classes: Array, rng: np.random.Generator) -> Array:
    """For each prototype, the mean of a random third of its class."""
    means = []
    for c in prototype_classes:
        members = np.flatnonzero(data.y == c)
        subset: Array | slice = slice(None)  # for a class that is absent from the first piece of a stream
        if len(members):
            subset = rng.choice(members, size=math.ceil(len(members) / 3), replace=False)
        means.append(np.average(data.X[subset], axis=0, weights=data.weight[subset]))
    return np.array(means)


def light_classes_aside(prototypes: Array, heavy: Array, variances: Array) -> Array:
    """Move the prototypes outside the mask `heavy` away from the others, by three times the data's radius."""
    directions = prototypes - prototypes[heavy].mean(axis=0)
    lengths = np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-100)
    radius = np.sqrt(variances.sum())
    return np.where(heavy[:, None], prototypes, prototypes + 3 * radius * directions / lengths)
