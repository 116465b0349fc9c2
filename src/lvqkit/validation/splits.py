"""Stratified splits and resamples that keep each group's rows together."""

from dataclasses import replace
from numbers import Number

import numpy as np
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, check_cv

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count
from lvqkit._base.errors import InputError, checking_input
from lvqkit._base.notes import Note
from lvqkit._base.protocols import Folds
from lvqkit.validation.sample import Sample

Split = tuple[Array, Array]

_INNER_FOLDS, _ENOUGH_HELD_OUT = 4, 500  # rows of the smallest class


def unit_counts(sample: Sample) -> Array:
    """The number of rows of each class (columns) in each group or single row (rows)."""
    units, (labels, indices) = sample.units, np.unique(sample.y, return_inverse=True)
    counts = np.zeros((units.max() + 1, len(labels)), dtype=int)
    np.add.at(counts, (units, indices), 1)
    return counts


def units_per_class(sample: Sample) -> Array:
    return (unit_counts(sample) > 0).sum(axis=0)


def check_splittable(sample: Sample, least: int = 2, remedy: str = "Merge it with another or leave it out.") -> int:
    """The size of the smallest class, in rows or groups, if it is at least `least`."""
    sizes = units_per_class(sample)
    if sizes.min() < least:
        unit = ("row" if sample.groups is None else "group") + "s" * int(sizes.min() != 1)
        label = sample.classes.labels.tolist()[sizes.argmin()]
        text = "Class {label!r} has only {size} {unit}, too few to split: at least {least} are needed."
        raise InputError(Note("small_class", text, remedy, label=label, size=sizes.min(), unit=unit, least=least))
    return int(sizes.min())


def folds(sample: Sample, n_splits: int, seed: int) -> list[Split]:
    """Shuffled stratified folds; fewer than asked for if some class could not be in all of them."""
    n_splits = min(n_splits, check_splittable(sample))
    if sample.groups is None:
        return list(StratifiedKFold(n_splits, shuffle=True, random_state=seed).split(sample.y, sample.y))
    fold_of_row = _deal_groups(unit_counts(sample), n_splits, np.random.default_rng(seed))[sample.units]
    return [(np.flatnonzero(fold_of_row != k), np.flatnonzero(fold_of_row == k)) for k in range(n_splits)]


def centre_folds(sample: Sample, most: int, seed: int) -> list[Split]:
    """One for each centre or, if that would make more than `most`, that many of whole centres."""
    by_centre = replace(sample, groups=sample.centres)
    fold_of = by_centre.units
    if fold_of.max() >= most:
        fold_of = _deal_groups(unit_counts(by_centre), most, np.random.default_rng(seed))[fold_of]
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in np.unique(fold_of)]


def _has_every_class(sample: Sample, rows: Array) -> bool:
    part = replace(sample, X=sample.X[:, :0]).take(rows)
    return len(np.unique(part.y)) == len(np.unique(sample.y)) and units_per_class(part).min() >= 2


def inner_folds(sample: Sample, seed: int) -> list[Split]:
    """For tuning a number or two: none if a class cannot spare a row, and of a large table only the first."""
    if units_per_class(sample).min() < 2:
        return []
    if sample.centres is not None:  # what is tuned is to hold at a centre that the fit has not seen
        splits = centre_folds(sample, _INNER_FOLDS, seed)
        if len(splits) > 1 and all(_has_every_class(sample, rows) for rows, _ in splits):
            return splits
    splits = folds(sample, _INNER_FOLDS, seed)
    return splits[: -(-_ENOUGH_HELD_OUT * len(splits) // int(sample.classes.n_rows.min()))]


def resolve_folds(cv: Folds, sample: Sample, seed: int) -> list[Split]:
    """From a number of folds, a scikit-learn splitter or a list of splits. None may separate a group."""
    if isinstance(cv, Number | str) or cv is None:
        return folds(sample, check_count("cv", cv, 2), seed)
    with checking_input():
        splits = list(check_cv(cv).split(sample.X, sample.y, sample.groups))
    if sample.kept is not None and (isinstance(cv, PredefinedSplit) or not hasattr(cv, "split")):
        place = np.where(sample.kept, np.cumsum(sample.kept) - 1, -1)
        splits = [(place[a][place[a] >= 0], place[b][place[b] >= 0]) for a, b in splits]
    if sample.groups is not None and any(np.isin(sample.groups[a], sample.groups[b]).any() for a, b in splits):
        raise InputError("cv puts rows of one group on both sides of a split. Give a number, or a group splitter.")
    return splits


def _deal_groups(counts: Array, n_splits: int, rng: np.random.Generator) -> Array:
    """Give each group to the fold that has least of its classes.

    `StratifiedGroupKFold` balances row counts, and can leave a class of few groups out of a fold altogether.
    """
    shares = counts / counts.sum(axis=0)
    filled = np.zeros((n_splits, counts.shape[1]))
    fold_of = np.empty(len(counts), dtype=int)
    shuffled = rng.permutation(len(counts))
    rarest = np.where(counts > 0, (counts > 0).sum(axis=0), np.inf).min(axis=1)
    for group in shuffled[np.argsort(rarest[shuffled], kind="stable")]:
        gains_a_class = (filled == 0) @ shares[group]
        fold_of[group] = np.lexsort((filled.sum(axis=1), filled @ shares[group], -gains_a_class))[0]
        filled[fold_of[group]] += shares[group]
    return fold_of


def strata(sample: Sample) -> list[Array]:
    """The groups or rows of each class. A group with several classes counts towards its rarest."""
    counts = unit_counts(sample)
    home = np.where(counts > 0, (counts > 0).sum(axis=0), np.inf).argmin(axis=1)
    return [np.flatnonzero(home == c) for c in np.unique(home)]


def holdout(sample: Sample, test_size: float, seed: int) -> Split:
    """One stratified split, with some of each class on both sides."""
    if not isinstance(test_size, float) or not 0 < test_size < 1:
        raise InputError(f"test_size must be between 0 and 1, not {test_size!r}.")
    check_splittable(sample)
    rng = np.random.default_rng(seed)
    held = [
        rng.choice(units, size=min(max(1, round(test_size * len(units))), len(units) - 1), replace=False)
        for units in strata(sample)
    ]
    is_test = np.isin(sample.units, np.concatenate(held))
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def resample(sample: Sample, rng: np.random.Generator) -> Array:
    """Half of each class's groups or rows. Estimates from such halves vary about as much as from new studies."""
    half = [rng.choice(units, size=-(-len(units) // 2), replace=False) for units in strata(sample)]
    return np.flatnonzero(np.isin(sample.units, np.concatenate(half)))


def permutation(sample: Sample, rng: np.random.Generator) -> Array:
    """For each row, the row whose values it takes. A group takes all its values from one other group."""
    if sample.groups is None:
        return _within_centres(sample.centres, len(sample.y), rng)
    units = sample.units
    sizes, shuffled = np.bincount(units), rng.permutation(len(units))
    by_group, starts = shuffled[np.argsort(units[shuffled], kind="stable")], np.cumsum(sizes) - sizes
    place = np.argsort(np.argsort(units, kind="stable")) - starts[units]
    centres = None if sample.centres is None else sample.centres[by_group[starts]]
    donor = _within_centres(centres, len(sizes), rng)[units]
    return by_group[starts[donor] + place % sizes[donor]]


def _within_centres(centres: Array | None, count: int, rng: np.random.Generator) -> Array:
    shuffled = rng.permutation(count)
    if centres is None:
        return shuffled
    donors = np.empty(count, dtype=int)
    donors[np.argsort(centres, kind="stable")] = shuffled[np.argsort(centres[shuffled], kind="stable")]
    return donors
