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

_FALSE_ALARMS = 0.02  # the chance that any feature is called shifted in a cohort that is like the study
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
    """A summary of the training rows, with which a cohort is compared.

    A feature's level is compared by the normal scores of its training ranks, and its spread by the distances of those
    scores from their class's mean.
    """

    steps: tuple[Step, ...]  # from values to normal scores
    medians: Array  # of the features, in the data's units
    counts: Array  # classes x features
    means: Array  # of the scores and of their distances: 2 x classes x features
    variances: Array  # likewise
    shares: Array  # of the classes, as the model's probabilities assume them
    fingerprints: Array  # a short hash of each row
    rounded: Array | None = None  # those of its rounded forms
    magnitudes: Array | None = None  # 3 x classes x all columns that the model reads
    subjects: Array | None = None  # a shorter hash of each one's name
    subject_column: str | None = None
    later_subjects: tuple[Array, ...] = ()  # the same, of each cohort that has recalibrated the model

    @property
    def all_subjects(self) -> list[Array]:
        """The hashes of the subjects' names: one array for the study, and one for each later cohort."""
        return [prints for prints in (self.subjects, *self.later_subjects) if prints is not None]

    @classmethod
    def of(cls, values: Array, used: Array, y: Array, shares: Array, rows: Array) -> "Reference":
        """Summarise the training rows.

        `rows` has all the columns that the model reads, and `values` the same without the rows' levels. `used` is a
        mask of the features among them.
        """
        X = values[:, used]
        steps = fit_scale(X, np.ones(len(X)), "rank")
        counts, means, variances = _moments(applied(steps, X), y, None, len(shares))
        return cls(
            steps=steps,
            medians=observed_median(X),
            counts=counts,
            means=means,
            variances=variances,
            shares=shares,
            fingerprints=np.sort(fingerprints(rows)),
            rounded=rounded_fingerprints(rows),
            magnitudes=np.stack([magnitudes(values[y == c]) for c in range(len(shares))], axis=1),
        )

    def shifted(self, X: Array, y: Array) -> Array:
        """A mask of the features whose level or spread differs within the classes, by more than chance.

        Each gets a two-sample t-test that is stratified by class, with Bonferroni's correction. For a class of m rows
        here and n in training, with the pooled variance s² and h = mn/(m + n), t = Σ h (difference of means) / √Σ h s².
        """
        from scipy import stats  # not at the top, since predicting needs no SciPy

        counts, means, variances = _moments(applied(self.steps, X), y, self.means[0], len(self.shares))
        totals = np.maximum(counts + self.counts, 1)
        weights = counts * self.counts / totals
        pooled_variances = (counts * variances + self.counts * self.variances) / totals
        difference = (weights * (means - self.means)).sum(axis=1)
        standard_error = np.sqrt((weights * pooled_variances).sum(axis=1) + 1e-12)
        t = difference / standard_error  # 2 x features
        smaller_size = np.minimum(counts.sum(axis=0), self.counts.sum(axis=0))
        degrees_of_freedom = np.maximum(smaller_size - 1, 10)
        p_values = 2 * stats.t.sf(np.abs(t), degrees_of_freedom)
        return (p_values < _FALSE_ALARMS / t.size).any(axis=0)


def magnitudes(X: Array) -> Array:
    """The count, mean and variance of ln |x| over each column's cells that are not zero, 3 x columns.

    A change of unit shifts the mean, and leaves the variance.
    """
    logs = np.log(np.where(X == 0, np.nan, np.abs(X)))
    counts = (~np.isnan(logs)).sum(axis=0)
    means = observed_mean(logs)
    variances = observed_mean((logs - means) ** 2)
    return np.array([counts, means, variances])


def _moments(scores: Array, y: Array, centres: Array | None, n_classes: int) -> tuple[Array, Array, Array]:
    """A `Reference`'s counts, means and variances. Distances are from the `centres`, or else from the class means."""
    by_class = [scores[y == c] for c in range(n_classes)]
    if centres is None:
        centres = np.array([observed_mean(rows) for rows in by_class])
    distances = [np.abs(rows - centre) for rows, centre in zip(by_class, centres, strict=True)]
    counts = np.array([(~np.isnan(rows)).sum(axis=0) for rows in by_class])
    means = np.array([[observed_mean(rows) for rows in quantity] for quantity in (by_class, distances)])
    mean_squares = np.array([[observed_mean(rows**2) for rows in quantity] for quantity in (by_class, distances)])
    return counts, means, np.maximum(mean_squares - means**2, 0.0)


def few_rows_held(n_rows: int) -> Iterator[Message]:
    """Say what a model of a small study gives away. Among more rows, its quantiles are few of the values."""
    if n_rows < _FEW_ROWS:
        text = "A model holds each marker's range and quantiles. With only {count} rows, these come close to single "
        text += "samples' values, although they are not linked to a row or a name."
        yield Note("few_rows_held", text, "Mind that before you pass the model or its calculator on.", count=n_rows)
