"""Why a row got its class, feature by feature."""

from dataclasses import dataclass, field

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.decision import mixture_logits
from lvqkit.core.model import Model
from lvqkit.core.rows import row_slices


@dataclass(frozen=True)
class Explanation:
    """For each row, the nearest prototype of the predicted class and of the runner-up, and what sets them apart.

    Attributes
    ----------
    winner, rival : ndarray of int of shape (n_samples,)
        Indices into the classifier's `prototypes_`.
    winner_label, rival_label : ndarray of shape (n_samples,)
    margin : ndarray of shape (n_samples,)
        The distance to the rival minus that to the winner. With the soft loss, the log-odds of their classes. It is
        negative where a cut-off names the less likely class.
    contributions : ndarray of shape (n_samples, n_features)
        With `offset` they add up to `margin`. A positive one speaks for the winner.
    imputed : ndarray of bool of shape (n_samples, n_features)
        The cells that were missing, and so contribute as the training mean.
    values : ndarray of shape (n_samples, n_features)
        The rows themselves.
    feature_names : list of str
    offset : ndarray of shape (n_samples,)
        The part of `margin` that is no feature's: 0, but with the soft loss the two prototypes' learned offsets and
        what the other prototypes of their classes add.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GMLVQ
    >>> X, y = load_wine(return_X_y=True)
    >>> why = GMLVQ().fit(X, y).explain(X[:1])
    >>> why.winner_label.tolist(), why.contributions.shape
    ([0], (1, 13))
    >>> bool(abs(why.contributions.sum() - why.margin[0]) < 1e-9)
    True
    """

    winner: Array
    rival: Array
    winner_label: Array
    rival_label: Array
    margin: Array
    contributions: Array
    imputed: Array
    values: Array
    feature_names: list[str]
    offset: Array = field(default_factory=lambda: np.zeros(1))


def explain(model: Model, X: Array, classes: Array, feature_names: list[str]) -> Explanation:
    distances, owner = model.distances(X), model.prototype_classes
    scales, offsets = model.link.terms(len(owner))
    logits = model.logits(X)  # with a cut-off, the winner is of the class that it names
    decisive, ranked = scales * distances - offsets, np.argsort(-logits, axis=1, kind="stable")
    winner, rival = (np.where(owner == ranked[:, [place]], decisive, np.inf).argmin(axis=1) for place in (0, 1))
    each = np.arange(len(X))
    margin = of_features = scales[rival] * distances[each, rival] - scales[winner] * distances[each, winner]
    if model.link.is_learned:
        by_class = mixture_logits(decisive, owner)
        margin = by_class[each, owner[winner]] - by_class[each, owner[rival]]
    contributions = np.empty(X.shape)
    for rows in row_slices(*X.shape):
        Z, sides = model.coordinates.standardize(X[rows]), (model.side(winner[rows]), model.side(rival[rows]))
        contributions[rows] = model.metric.contributions(Z, *sides, model.span)
    labels = classes[owner[winner]], classes[owner[rival]]
    return Explanation(
        winner, rival, *labels, margin, contributions, np.isnan(X), X, feature_names, margin - of_features
    )
