"""What a model remembers of its study: where it came from, and enough of its rows to compare a cohort with them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note
from lvqkit.core.fingerprints import fingerprints, rounded_fingerprints
from lvqkit.core.preprocessing.base import Step, applied, observed_mean, observed_median
from lvqkit.core.preprocessing.scale import fit_scale

_FALSE_ALARMS = 0.02  # that any feature of a like cohort is named
_FEW_ROWS = 50


@dataclass(frozen=True)
class Provenance:
    """Where a model came from. It holds no row of the data, and no path."""

    version: str  # of lvqkit
    data_sha256: str
    classes: dict[str, int]  # the rows of each
    settings: dict[str, Any]
    score: dict[str, Any]  # on held-out rows, as in `result.json`
    parent: "Provenance | None" = None  # of the model that this one was made from
    study: str = ""  # its name: that of the table's file


@dataclass(frozen=True)
class Reference:
    """Features are compared by the normal scores of their training ranks, and by how far those lie from the class's."""

    steps: tuple[Step, ...]
    medians: Array
    counts: Array  # classes x features
    means: Array  # of the scores and of their distances: 2 x classes x features
    variances: Array
    shares: Array  # of the classes, as the model's probabilities assume them
    fingerprints: Array  # a short hash of each row
    rounded: Array | None = None  # those of its rounded forms
    magnitudes: Array | None = None  # 3 x classes x all columns that the model reads
    subjects: Array | None = None  # a shorter hash of each one's name
    subject_column: str | None = None
    later_subjects: tuple[Array, ...] = ()  # the same, of each cohort that has recalibrated the model

    @property
    def all_subjects(self) -> list[Array]:
        return [prints for prints in (self.subjects, *self.later_subjects) if prints is not None]

    @classmethod
    def of(cls, values: Array, used: Array, y: Array, shares: Array, rows: Array) -> "Reference":
        """`rows` are all that the model reads, `values` the same without the rows' levels, and `used` a mask."""
        X = values[:, used]
        steps = fit_scale(X, np.ones(len(X)), "rank")
        return cls(
            steps,
            observed_median(X),
            *_moments(applied(steps, X), y, None, len(shares)),
            shares=shares,
            fingerprints=np.sort(fingerprints(rows)),
            rounded=rounded_fingerprints(rows),
            magnitudes=np.stack([magnitudes(values[y == c]) for c in range(len(shares))], axis=1),
        )

    def shifted(self, X: Array, y: Array) -> Array:
        """A mask of the features whose level or spread differs within the classes, by more than chance."""
        from scipy import stats  # not at the top, since predicting needs no SciPy

        counts, means, variances = _moments(applied(self.steps, X), y, self.means[0], len(self.shares))
        weights = counts * self.counts / np.maximum(counts + self.counts, 1)
        pooled = (counts * variances + self.counts * self.variances) / np.maximum(counts + self.counts, 1)
        t = (weights * (means - self.means)).sum(axis=1) / np.sqrt((weights * pooled).sum(axis=1) + 1e-12)
        freedom = np.maximum(np.minimum(counts.sum(axis=0), self.counts.sum(axis=0)) - 1, 10)
        return (2 * stats.t.sf(np.abs(t), freedom) < _FALSE_ALARMS / t.size).any(axis=0)


def magnitudes(X: Array) -> Array:
    """For each column, the count, mean and variance of log |x| over its cells that are not zero. A unit shifts it."""
    logs = np.log(np.where(X == 0, np.nan, np.abs(X)))
    means = observed_mean(logs)
    return np.array([(~np.isnan(logs)).sum(axis=0), means, observed_mean((logs - means) ** 2)])


def _moments(scores: Array, y: Array, centres: Array | None, n_classes: int) -> tuple[Array, Array, Array]:
    parts = [scores[y == c] for c in range(n_classes)]
    centres = np.array([observed_mean(part) for part in parts]) if centres is None else centres
    views = parts, [np.abs(part - centre) for part, centre in zip(parts, centres, strict=True)]
    means = np.array([[observed_mean(part) for part in view] for view in views])
    squares = np.array([[observed_mean(part**2) for part in view] for view in views])
    return np.array([(~np.isnan(part)).sum(axis=0) for part in parts]), means, np.maximum(squares - means**2, 0.0)


def few_rows_held(n_rows: int) -> Iterator[Message]:
    """Say what a model of a small study gives away. Among more rows, its quantiles are few of the values."""
    if n_rows < _FEW_ROWS:
        text = "A model holds each marker's range and quantiles. With only {count} rows, these come close to single "
        text += "samples' values, although they are not linked to a row or a name."
        yield Note("few_rows_held", text, "Mind that before you pass the model or its calculator on.", count=n_rows)
