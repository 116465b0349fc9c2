"""Starting points for prototypes."""

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.diagonal import euclidean
from lvqkit.core.rows import Chunk, Rows, Sums

_POWER_STEPS = 6
_LLOYD_STEPS = 4


def cluster_means(rows: Rows, counts: Array, n_dimensions: int) -> Array:
    """k-means within each class, grown by splitting the widest clusters along their main axes.

    It draws no random numbers and needs only sums over rows, so the order of rows and columns does not matter and
    an integer weight acts as repeated rows. With one prototype a class it gives the class means.
    """
    classes = np.arange(len(counts))
    centres = _lloyd_step(rows, np.zeros((len(counts), n_dimensions)), classes)
    while len(classes) < counts.sum():
        spread, axes = _main_axes(rows, centres, classes)
        split: list[int] = []
        for c, count in enumerate(counts):
            own = np.flatnonzero(classes == c)
            split.extend(own[np.argsort(-spread[own], kind="stable")][: count - len(own)])
        halves = centres[split] + axes[split]
        centres[split] -= axes[split]
        classes = np.concatenate((classes, classes[split]))
        order = np.argsort(classes, kind="stable")
        centres, classes = np.vstack((centres, halves))[order], classes[order]
        for _ in range(_LLOYD_STEPS):
            centres = _lloyd_step(rows, centres, classes)
    return centres


def _nearest_own(block: Chunk, centres: Array, classes: Array) -> Array:
    if classes[-1] == len(classes) - 1:
        return block.y
    distances = euclidean(block.X, centres)
    return np.where(block.y[:, None] == classes, distances, np.inf).argmin(axis=1)


def _membership(block: Chunk, nearest: Array, n_centres: int) -> Array:
    return (nearest == np.arange(n_centres)[:, None]) * block.weight


def _cluster_sums(block: Chunk, centres: Array, classes: Array) -> Sums:
    member = _membership(block, _nearest_own(block, centres, classes), len(centres))
    return member.sum(axis=1, keepdims=True), member @ block.X


def _lloyd_step(rows: Rows, centres: Array, classes: Array) -> Array:
    weight, total = rows.sum(_cluster_sums, centres, classes)
    return np.divide(total, weight, out=centres.copy(), where=weight > 0)


def _axis_sums(block: Chunk, centres: Array, classes: Array, axes: Array | None) -> Sums:
    nearest = _nearest_own(block, centres, classes)
    member = _membership(block, nearest, len(centres))
    offset = block.X - centres[nearest]
    squares = np.vecdot(offset, offset)
    # The direction of skew is a first guess that does not depend on the choice of axes.
    along = squares if axes is None else np.vecdot(offset, axes[nearest])
    return member @ squares, (member * along) @ offset


def _main_axes(rows: Rows, centres: Array, classes: Array) -> tuple[Array, Array]:
    """Each cluster's sum of squares, and a short step along its main axis, by power iteration."""
    axes = None
    for _ in range(_POWER_STEPS):
        spread, axes = rows.sum(_axis_sums, centres, classes, axes)
        # A symmetric cluster has no skew: any uneven direction will do.
        flat = np.linalg.norm(axes, axis=1) <= 1e-12 * spread
        axes[flat] = np.sqrt(np.arange(1.0, axes.shape[1] + 1))
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return spread, 0.01 * np.sqrt(spread)[:, None] * axes


def subset_means(data: Chunk, prototype_classes: Array, rng: np.random.Generator) -> Array:
    """For each prototype, the mean of a random third of its class."""
    means = []
    for c in prototype_classes:
        own = np.flatnonzero(data.y == c)
        # A class may be absent from the first piece of a stream.
        subset = rng.choice(own, size=-(-len(own) // 3), replace=False) if len(own) else slice(None)
        means.append(np.average(data.X[subset], axis=0, weights=data.weight[subset]))
    return np.array(means)


def light_classes_aside(prototypes: Array, heavy: Array, variances: Array) -> Array:
    """Move the prototypes outside the mask `heavy` well clear of the data."""
    offsets = prototypes - prototypes[heavy].mean(axis=0)
    lengths = np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-100)
    return np.where(heavy[:, None], prototypes, prototypes + 3 * np.sqrt(variances.sum()) * offsets / lengths)
