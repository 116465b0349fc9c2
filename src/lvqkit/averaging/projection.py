"""Short lists: the few columns that reproduce the score of all (Paul et al. 2008; Piironen and Vehtari 2020)."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.averaging.average import Average
from lvqkit.averaging.linear_score import LinearScore

LONGEST = 25  # columns of a short list, for one target
_MORE_A_TARGET = 5
_CANDIDATES = 50  # the columns that weigh most. Among thousands, some would fit the score by chance
_RIDGE = 10.0  # over the number of rows, on standardised columns
_ENOUGH = 0.98  # of the score's variance
# A list may end sooner where it has this share of the variance, and the inner folds agree on this share of it.
_MOSTLY, _AGREED = 0.75, 0.8
_CLEAR = 1.5  # standard errors
_TO_SPARE_AN_ASSAY = 2.0  # standard errors, by which such a list may fall behind one that needs a further assay


class Path(NamedTuple):
    """Columns in the order in which they were added, and the regression after each step."""

    order: Array
    coefficients: Array  # sizes x columns x k, zero beyond the size; each score has unit variance
    explained: Array  # for each size, its share of the variance of the score of all columns


def forward_path(average: Average, rows: Array, dense: Array, included: Array, length: int, pull: float) -> Path:
    """Forward selection by ridge regression of the score X·dense on the columns, with those in a mask first.

    The ridge shrinks towards `pull` times the dense coefficients. Each step regresses its column out of the other
    candidates, as a step of Cholesky's factorisation does.
    """
    X = average.X
    design = average.design
    by_weight = np.lexsort((-np.linalg.norm(dense, axis=1), ~included))
    candidates = by_weight[: max(_CANDIDATES, 2 * length)]
    own = design.take(rows)
    Z = own.predictors(X[np.ix_(rows, candidates)])
    score = own.predictors((X @ dense)[rows])
    products = Z.T @ Z
    with_score = Z.T @ score
    ridge = _RIDGE / len(rows) * max(products.diagonal().mean(), 1e-12)
    penalised = products + ridge * np.eye(len(candidates))

    order: list[int] = []
    left = penalised.copy()
    pulled = with_score + ridge * pull * dense[candidates]
    unexplained = pulled.copy()
    is_free = np.ones(len(candidates), dtype=bool)
    for _ in range(length):
        gains = (unexplained**2).sum(axis=1) / np.where(is_free, left.diagonal(), np.inf)
        best = np.lexsort((-gains, ~included[candidates], ~is_free))[0]
        slopes = left[:, best] / left[best, best]
        unexplained -= np.outer(slopes, unexplained[best])
        left -= np.outer(slopes, left[best])
        is_free[best] = False
        order.append(best)

    coefficients = np.zeros((length, length, score.shape[1]))
    explained = np.zeros(length)
    for size in range(1, length + 1):
        kept = np.ix_(order[:size], order[:size])
        solution = np.linalg.solve(penalised[kept], pulled[order[:size]])
        variance = np.vdot(solution, products[kept] @ solution)
        if variance > 1e-24:
            coefficients[size - 1, :size] = solution / np.sqrt(variance)
            explained[size - 1] = np.vdot(solution, with_score[order[:size]]) ** 2 / variance
    return Path(candidates[order], coefficients, explained)


@dataclass(frozen=True)
class Projection:
    """The lists of every size, on all rows and in each inner fold."""

    average: Average
    n_included: int
    pull: float  # as in `forward_path`
    path: Path
    fold_paths: list[Path]
    held_out: Array  # sizes x the inner folds' held-out rows x k

    @classmethod
    def fit(cls, average: Average, included: Array, size: int = 0) -> "Projection":
        """Find the lists up to the longest short list, or a larger `size`. The mask `included` is in every list.

        A ridge towards zero gives the plainer list, but loses a signal that lies in the difference of two similar
        columns. One towards the average keeps it, and is taken where the inner folds clearly favour that.
        """
        plain, pulled = (cls._fit(average, included, size, pull) for pull in (0.0, 1.0))
        if not average.folds:
            return plain
        gains = plain.errors(plain.short_size) - pulled.errors(pulled.short_size)
        return pulled if gains.sum() > _CLEAR * np.sqrt(len(gains)) * gains.std() else plain

    @classmethod
    def _fit(cls, average: Average, included: Array, size: int, pull: float) -> "Projection":
        X = average.X
        design = average.design
        n_included = int(included.sum())
        n_targets = average.coefficients.shape[1]
        longest = n_included + LONGEST + _MORE_A_TARGET * (n_targets - 1)
        length = min(max(longest, size), X.shape[1])
        path = forward_path(average, np.arange(len(X)), average.coefficients, included, length, pull)
        fold_paths = []
        held_out = [np.zeros((length, 0, n_targets))]
        for train, test, dense in average.folds:
            own = forward_path(average, train, dense, included, length, pull)
            scores = design.held_out(X[:, own.order] @ np.hstack(list(own.coefficients)), train, test)
            fold_paths.append(own)
            held_out.append(np.stack(np.hsplit(scores, length)))
        return cls(average, n_included, pull, path, fold_paths, np.concatenate(held_out, axis=1))

    @property
    def short_size(self) -> int:
        """The size that explains 98% of the score, unless a shorter, settled list does better in the inner folds.

        To take the best of all sizes would follow the noise of those folds, which costs a point of concordance.
        """
        explained = self.path.explained
        is_enough = explained >= min(_ENOUGH, explained.max())
        last = max(int(is_enough.argmax()) + 1, self.n_included)
        if not self.fold_paths:
            return last
        sizes = [size for size in range(max(self.n_included, 1), last) if self._is_settled(size)] + [last]
        assays = self.average.assays[self.path.order]
        spares_an_assay = np.array([size < last and assays[size] not in assays[:size] for size in sizes])
        errors = np.array([self.errors(size) for size in sizes])
        excess = errors - errors[errors.sum(axis=1).argmin()]
        standard_errors = np.sqrt(excess.shape[1]) * excess.std(axis=1)
        return sizes[int(np.argmax(excess.sum(axis=1) <= _TO_SPARE_AN_ASSAY * standard_errors * spares_an_assay))]

    def errors(self, size: int) -> Array:
        """The squared error of each of the inner folds' held-out rows, under their lists of this size."""
        return self.average.design.take(self.average.held_out_rows).squared_errors(self.held_out[size - 1])

    def _is_settled(self, size: int) -> bool:
        """Whether the list of this size holds most of the score, and the inner folds mostly agree on it."""
        shared = [np.isin(own.order[:size], self.path.order[:size]).mean() for own in self.fold_paths]
        return bool(self.path.explained[size - 1] >= _MOSTLY and np.mean(shared) >= _AGREED)

    def of_members(self, members: Array) -> LinearScore:
        """The score of the columns in a mask. The inner folds keep their own lists, so that they flatter no choice."""
        average = self.average
        size = int(members.sum())
        rows = np.arange(len(average.X))
        path = forward_path(average, rows, average.coefficients, members, size, self.pull)
        coefficients = path.coefficients[-1, np.argsort(path.order)]
        held_out = self.held_out[min(size, len(self.held_out)) - 1]
        return LinearScore(average, np.flatnonzero(members), coefficients, held_out, self.pull)

    def of_size(self, size: int) -> LinearScore:
        """The score of the first `size` columns."""
        order = np.argsort(self.path.order[:size])
        coefficients = self.path.coefficients[size - 1, order]
        return LinearScore(self.average, self.path.order[order], coefficients, self.held_out[size - 1], self.pull)


def column_order(average: Average, included: Array, length: int) -> Array:
    """All columns: so many as the projection adds them, and then the rest by their weight in the average."""
    path = Projection.fit(average, included, length).path
    by_weight = np.lexsort((-np.linalg.norm(average.coefficients, axis=1), ~included))
    return np.r_[path.order, by_weight[~np.isin(by_weight, path.order)]]


def refitted(score: LinearScore, rows: Array) -> LinearScore:
    """The score of the same columns, with the average and its projection refitted to some of the rows."""
    average = score.average
    features = score.features
    coefficients = average.refitted(rows)
    if len(features) < len(coefficients):
        is_listed = np.isin(np.arange(len(coefficients)), features)
        path = forward_path(average, rows, coefficients, is_listed, len(features), score.pull)
        coefficients = path.coefficients[-1, np.argsort(path.order)]
    return replace(score, coefficients=coefficients, training_rows=rows)


def stand_ins_of(average: Average, members: Array) -> dict[int, list[int]]:
    """For each of a panel's first 30 columns, the left-out columns that could replace it, the best first.

    A stand-in correlates with the column by 0.7 or more and, in a least-squares regression of the targets, wins back
    half of what that column explains beside the rest of the panel. The five that correlate best are tried.
    """
    design = average.design
    Z = design.residuals(average.X)
    Z /= np.maximum(np.linalg.norm(Z, axis=0), 1e-300)

    def unexplained(columns: Array) -> float:
        fitted = Z[:, columns] @ np.linalg.lstsq(Z[:, columns], design.targets)[0]
        return float(((design.targets - fitted) ** 2).sum())

    with_all = unexplained(members)
    found = {}
    for member in members[:30].tolist():
        rest = members[members != member]
        correlations = np.abs(Z[:, member] @ Z)
        correlations[members] = 0.0
        candidates = [j for j in np.argsort(-correlations, kind="stable")[:5].tolist() if correlations[j] >= 0.7]
        errors = {j: unexplained(np.append(rest, j)) for j in candidates}
        allowed = (with_all + unexplained(rest)) / 2
        found[member] = sorted((j for j in candidates if errors[j] <= allowed), key=errors.__getitem__)
    return found
