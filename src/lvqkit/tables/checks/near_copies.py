"""Repeats that no name shows: rows that come in small, tight sets of one class."""

import math
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Option, Question
from lvqkit.tables.checks.base import Column, Samples, evenly_spaced
from lvqkit.tables.checks.labels import MOST_CLASSES
from lvqkit.tables.samples.subjects import INDEPENDENT, OR_INDEPENDENT

_FEWEST_ROWS = 20
_MOST_COLUMNS = 400
_MOST_ASKED = 400  # rows whose neighbours are found, so that the time is linear
_NEIGHBOURS = 30
_USUAL_SET = 8  # rows
_LARGEST_SET = 16  # rows
_ONE_STEP = 1.35  # the least for the largest near step, as a multiple of the step that is usual further out
_ALL_STEPS = 1.02  # likewise for the mean of the near steps
_AGREEMENT = 0.55  # with the nearest row's class, beyond chance


def near_copies(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask whether subjects were measured several times, if the rows look so."""
    rows = np.delete(np.arange(len(samples.X)), samples.copies)
    if not samples.may_hide_repeats or len(rows) < _FEWEST_ROWS or not 1 < len(samples.labels) <= MOST_CLASSES:
        return
    features = evenly_spaced(samples.X.shape[1], _MOST_COLUMNS)
    pair = tight_pair(samples.X[np.ix_(rows, features)], samples.classes[rows])
    if pair is not None:
        text = "Were some subjects measured more than once? Many rows have near-copies in their class, as {first} and "
        text += "{second} are, and the score would be too good."
        remedy = "If so, add a column that names the subject, and give it as {@groups}." + OR_INDEPENDENT
        first, second = (samples.origin.place(rows[row]) for row in pair)
        yield Question("near_copies", text, remedy, answers=[Option("groups"), INDEPENDENT], first=first, second=second)


def tight_pair(X: Array, y: Array) -> tuple[int, int] | None:
    """Two rows that are near-copies, if the rows come in small, tight sets of one class; else None.

    Among independent rows, k times the step in log distance from the k-th neighbour to the next has the same mean for
    every k, whatever their dimension (Levina and Bickel 2004). Beyond a subject's last row the step is larger.
    """
    scores = _normal_scores(X)
    means = np.array([scores[y == c].mean(axis=0) for c in range(y.max() + 1)])
    asked = evenly_spaced(len(y), _MOST_ASKED)
    neighbours, squares = _nearest(scores - means[y], asked)
    steps = np.diff(np.log(squares), axis=1).mean(axis=0) * np.arange(1, squares.shape[1])
    largest = int(np.clip(len(y) // 8, 1, _LARGEST_SET - 1))
    usual = np.median(steps[min(largest, _USUAL_SET) :])
    if steps[:largest].max() < _ONE_STEP * usual or steps[: min(largest, _USUAL_SET - 1)].mean() < _ALL_STEPS * usual:
        return None
    chance = (np.bincount(y) ** 2).sum() / len(y) ** 2

    def agreement(others: Array) -> float:
        """How often these neighbours have their row's class: (observed − chance) / (1 − chance)."""
        return float(((y[others] == y[asked, None]).mean() - chance) / (1 - chance))

    # Taking out the classes' means can split a mixed cluster by class, so the plain rows must agree too.
    near = min(agreement(neighbours[:, :1]), agreement(_nearest(scores, asked)[0][:, :1]))
    if near < _AGREEMENT or agreement(neighbours[:, -10:]) > near / 2:  # a wide cluster of one class is a finding
        return None
    closest = squares[:, 0].argmin()
    return int(asked[closest]), int(neighbours[closest, 0])


def _normal_scores(X: Array) -> Array:
    """The normal score Φ⁻¹((rank − ½) / n) of each cell within its column.

    Ties are broken and gaps are filled at random, so that coarse columns make no rows alike.
    """
    from scipy import special  # not at the top, since predicting needs no SciPy

    rng = np.random.default_rng(0)
    ranks = np.lexsort((rng.random(X.shape), X), axis=0).argsort(axis=0)
    gaps = np.isnan(X)
    shares = np.where(gaps, rng.random(X.shape), (ranks + 0.5) / np.maximum((~gaps).sum(axis=0), 1))
    return special.ndtri(shares.clip(1e-6, 1 - 1e-6))


def _nearest(Z: Array, asked: Array) -> tuple[Array, Array]:
    """For each row that is asked about, its nearest others and their squared distances, rising."""
    count = min(_NEIGHBOURS + 1, len(Z) - 1)
    lengths = np.vecdot(Z, Z)
    neighbours = []
    squares = []
    n_chunks = math.ceil(len(asked) * len(Z) / 10**7)
    for rows in np.array_split(asked, n_chunks):
        distances = lengths[rows, None] + lengths - 2 * Z[rows] @ Z.T
        distances[np.arange(len(rows)), rows] = np.inf
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        to_nearest = np.take_along_axis(distances, nearest, axis=1)
        neighbours.append(np.take_along_axis(nearest, to_nearest.argsort(axis=1), axis=1))
        squares.append(np.sort(to_nearest, axis=1))
    return np.vstack(neighbours), np.vstack(squares).clip(1e-9)
