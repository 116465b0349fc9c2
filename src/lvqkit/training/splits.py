"""Stratified folds, halves and permutations of rows. A subject's rows always stay together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note

Split = tuple[Array, Array]  # the indices of the training rows, and of the held-out rows

_INNER_FOLDS = 4
_ENOUGH_HELD_OUT = 500  # rows of the smallest stratum
_NEVER_HELD_OUT = -1


@dataclass(frozen=True)
class Sampling:
    """How n rows were sampled: the stratum of each and, where they are known, its subject and its centre."""

    strata: Array  # indices from 0, such as those of the classes
    groups: Array | None = None  # integer codes of the subjects
    centres: Array | None = None  # integer codes
    labels: Sequence[object] = ()  # of the strata, for messages

    @cached_property
    def subjects(self) -> Array:
        """For each row, the index of its subject. Without groups, each row is a subject."""
        if self.groups is None:
            return np.arange(len(self.strata))
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def counts(self) -> Array:
        """The number of rows of each subject in each stratum, subjects x strata."""
        counts = np.zeros((self.subjects.max() + 1, self.strata.max() + 1), dtype=int)
        np.add.at(counts, (self.subjects, self.strata), 1)
        return counts

    @property
    def subjects_per_stratum(self) -> Array:
        return (self.counts > 0).sum(axis=0)

    @property
    def spans_strata(self) -> Array:
        """A mask of the subjects that have rows in more than one stratum."""
        return (self.counts > 0).sum(axis=1) > 1

    @property
    def members(self) -> list[Array]:
        """The subjects of each stratum. One with rows in several counts towards the rarest."""
        home = np.where(self.counts > 0, self.subjects_per_stratum, np.inf).argmin(axis=1)
        return [np.flatnonzero(home == stratum) for stratum in np.unique(home)]


class Dealing(NamedTuple):
    """What stands in for a seed where folds must not depend on one, nor on the order of the rows and columns."""

    X: Array  # the centred rows, which are dealt in the order of their lengths
    n_prototypes: Array  # of each class, all of which a fold's training rows must fill


def check_splittable(sampling: Sampling, least: int = 2, remedy: str = "Merge it with another or leave it out.") -> int:
    """Refuse a stratum of fewer than `least` subjects. Returns the number of subjects in the smallest."""
    sizes = sampling.subjects_per_stratum
    smallest = int(sizes.min())
    if smallest < least:
        unit = "row" if sampling.groups is None else "group"
        if smallest != 1:
            unit += "s"
        label = sampling.labels[int(sizes.argmin())]
        text = "Class {label!r} has only {size} {unit}, too few to split: at least {least} are needed."
        raise InputError(Note("small_class", text, remedy, label=label, size=smallest, unit=unit, least=least))
    return smallest


def stratified_folds(sampling: Sampling, n_folds: int, seed: int) -> list[Split]:
    """Shuffled stratified folds; fewer than asked for if some stratum could not be in all of them."""
    n_folds = min(n_folds, check_splittable(sampling))
    if sampling.groups is None:
        splitter = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
        return list(splitter.split(sampling.strata, sampling.strata))
    fold_of_subject = _balanced_assignment(sampling.counts, n_folds, np.random.default_rng(seed))
    return _splits_of(fold_of_subject[sampling.subjects], range(n_folds))


def centre_folds(sampling: Sampling, most: int, seed: int) -> list[Split]:
    """One fold for each centre or, if that would make more than `most`, that many folds of whole centres."""
    by_centre = Sampling(sampling.strata, groups=sampling.centres)
    fold_of = by_centre.subjects
    if fold_of.max() >= most:
        fold_of = _balanced_assignment(by_centre.counts, most, np.random.default_rng(seed))[fold_of]
    return _splits_of(fold_of, np.unique(fold_of))


def inner_folds(
    sampling: Sampling, seed: int | Dealing, n_folds: int = _INNER_FOLDS, enough: int | Fraction = _ENOUGH_HELD_OUT
) -> list[Split]:
    """The folds inside a fit's own training rows, for tuning and calibration. None if a stratum cannot spare a row.

    With centres they leave centres out, since what is tuned is to hold at a new one. Otherwise they are drawn from the
    seed, and only so many are given as hold out `enough` rows of the smallest stratum. A plain classifier gives a
    `Dealing` for the seed, so that a row of weight 2 acts as two copies, as scikit-learn requires.
    """
    if isinstance(seed, Dealing):
        fold_of = _dealt_assignment(sampling, seed, n_folds)
        return _splits_of(fold_of, np.unique(fold_of[fold_of != _NEVER_HELD_OUT]))
    if sampling.subjects_per_stratum.min() < 2:
        return []
    if sampling.centres is not None:
        splits = centre_folds(sampling, n_folds, seed)
        if len(splits) > 1 and all(_has_two_of_each_stratum(sampling, train) for train, _ in splits):
            return splits
    splits = stratified_folds(sampling, n_folds, seed)
    smallest = int(np.bincount(sampling.strata).min())
    return splits[: math.ceil(Fraction(enough) * len(splits) / smallest)]


def holdout(sampling: Sampling, test_size: float, seed: int) -> Split:
    """One stratified split that holds out a share of the subjects, with some of each stratum on both sides."""
    if not isinstance(test_size, float) or not 0 < test_size < 1:
        raise InputError(f"test_size must be between 0 and 1, not {test_size!r}.")
    check_splittable(sampling)
    rng = np.random.default_rng(seed)
    held_out = [draw_share(members, test_size, rng) for members in sampling.members]
    is_test = np.isin(sampling.subjects, np.concatenate(held_out))
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def draw_share(members: Array, share: float, rng: np.random.Generator) -> Array:
    """Draw a share of the members without replacement: at least one, and never all."""
    size = max(1, round(share * len(members)))
    return rng.choice(members, size=min(size, len(members) - 1), replace=False)


def random_half(sampling: Sampling, rng: np.random.Generator) -> Array:
    """The rows of half of each stratum's subjects. Estimates from halves vary about as much as from new studies."""
    drawn = [rng.choice(members, size=math.ceil(len(members) / 2), replace=False) for members in sampling.members]
    return np.flatnonzero(np.isin(sampling.subjects, np.concatenate(drawn)))


def permutation(sampling: Sampling, rng: np.random.Generator) -> Array:
    """For each row, the row whose values it takes in a permutation test.

    Rows move only within their centre, and a subject takes all its values from one other subject.
    """
    if sampling.groups is None:
        return _permuted_within(sampling.centres, len(sampling.strata), rng)
    subjects = sampling.subjects
    sizes = np.bincount(subjects)
    starts = np.cumsum(sizes) - sizes
    shuffled = rng.permutation(len(subjects))
    by_subject = shuffled[np.argsort(subjects[shuffled], kind="stable")]
    place_in_subject = np.argsort(np.argsort(subjects, kind="stable")) - starts[subjects]
    centres = None if sampling.centres is None else sampling.centres[by_subject[starts]]
    donor = _permuted_within(centres, len(sizes), rng)[subjects]
    return by_subject[starts[donor] + place_in_subject % sizes[donor]]


def random_signs(sampling: Sampling, count: int, rng: np.random.Generator) -> Array:
    """So many draws of +1 or −1 for each row, draws x rows. A subject's rows get the same."""
    subjects = sampling.subjects
    return rng.choice([-1.0, 1.0], (count, subjects.max() + 1)).take(subjects, axis=1)


def fixed_signs(sampling: Sampling, X: Array, count: int) -> Iterator[Array]:
    """So many draws of +1 or −1 for each row, from no seed. Copies of a row, and a subject's rows, get the same."""
    ranks = _dense_ranks(_mean_squared_lengths(X, sampling.subjects))
    rng = np.random.default_rng(0)
    return (rng.choice([-1.0, 1.0], ranks.max() + 1)[ranks] for _ in range(count))


def _splits_of(fold_of: Array, folds: Sequence[int] | Array) -> list[Split]:
    """The split that holds out each of these folds, given each row's fold."""
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in folds]


def _has_two_of_each_stratum(sampling: Sampling, rows: Array) -> bool:
    """Whether these rows hold at least two subjects of every stratum."""
    strata = sampling.strata[rows]
    subjects = sampling.subjects[rows]
    return all(len(np.unique(subjects[strata == stratum])) >= 2 for stratum in np.unique(sampling.strata))


def _balanced_assignment(counts: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """A fold for each group, given its rows in each stratum: the fold that has least of those strata so far.

    `StratifiedGroupKFold` balances row counts, and can leave a stratum of few groups out of a fold altogether.
    """
    shares = counts / counts.sum(axis=0)
    filled = np.zeros((n_folds, counts.shape[1]))
    fold_of = np.empty(len(counts), dtype=int)
    shuffled = rng.permutation(len(counts))
    rarest = np.where(counts > 0, (counts > 0).sum(axis=0), np.inf).min(axis=1)
    for group in shuffled[np.argsort(rarest[shuffled], kind="stable")]:
        gains_a_stratum = (filled == 0) @ shares[group]
        fold_of[group] = np.lexsort((filled.sum(axis=1), filled @ shares[group], -gains_a_stratum))[0]
        filled[fold_of[group]] += shares[group]
    return fold_of


def _dealt_assignment(sampling: Sampling, dealing: Dealing, n_folds: int) -> Array:
    """A fold for each row, dealt in turn by its subject's distance from the centre. Copies of a row share a fold.

    The subjects of a stratum that cannot spare any are never held out.
    """
    subjects = sampling.subjects
    lengths = _mean_squared_lengths(dealing.X, subjects)
    fold_of = np.full(len(subjects), _NEVER_HELD_OUT)
    for stratum in range(len(dealing.n_prototypes)):
        is_member = sampling.strata == stratum
        fold_of[is_member] = _dense_ranks(lengths[is_member]) % n_folds
    first_rows = np.unique(subjects, return_index=True)[1]
    fold_of = fold_of[first_rows][subjects]
    for stratum, n_prototypes in enumerate(dealing.n_prototypes):
        is_member = sampling.strata == stratum
        n_distinct = [len(np.unique(_dense_ranks(lengths[is_member & (fold_of != fold)]))) for fold in range(n_folds)]
        if min(n_distinct) < max(2, n_prototypes):
            fold_of[np.isin(subjects, subjects[is_member])] = _NEVER_HELD_OUT
    return fold_of


def _mean_squared_lengths(X: Array, subjects: Array) -> Array:
    """For each row, the mean squared length of its subject's rows."""
    means = np.bincount(subjects, np.vecdot(X, X)) / np.bincount(subjects)
    return means[subjects]


def _dense_ranks(lengths: Array) -> Array:
    """Ranks from 0 without gaps. Lengths that differ only by rounding share a rank."""
    order = np.argsort(lengths)
    rises = np.diff(lengths[order], prepend=-np.inf) > 1e-7 * lengths[order]
    ranks = np.empty(len(lengths), dtype=int)
    ranks[order] = np.cumsum(rises) - 1
    return ranks


def _permuted_within(centres: Array | None, count: int, rng: np.random.Generator) -> Array:
    """A random permutation of `count` items that keeps each within its centre."""
    shuffled = rng.permutation(count)
    if centres is None:
        return shuffled
    donors = np.empty(count, dtype=int)
    donors[np.argsort(centres, kind="stable")] = shuffled[np.argsort(centres[shuffled], kind="stable")]
    return donors
