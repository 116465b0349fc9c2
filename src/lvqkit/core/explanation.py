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
    """Divide each row's margin between its two leading classes among the features."""
    distances = model.distances(X)
    prototype_classes = model.prototype_classes
    scales, offsets = model.link.terms(len(prototype_classes))
    decisive = scales * distances - offsets
    # With a cut-off, the first class is the one that it names.
    ranked_classes = np.argsort(-model.logits(X), axis=1, kind="stable")
    winner = np.where(prototype_classes == ranked_classes[:, [0]], decisive, np.inf).argmin(axis=1)
    rival = np.where(prototype_classes == ranked_classes[:, [1]], decisive, np.inf).argmin(axis=1)

    each_row = np.arange(len(X))
    margin_of_features = scales[rival] * distances[each_row, rival] - scales[winner] * distances[each_row, winner]
    margin = margin_of_features
    if model.link.is_learned:
        logits = mixture_logits(decisive, prototype_classes)
        margin = logits[each_row, prototype_classes[winner]] - logits[each_row, prototype_classes[rival]]

    contributions = np.empty(X.shape)
    for rows in row_slices(*X.shape):
        Z = model.coordinates.standardize(X[rows])
        near = model.side(winner[rows])
        far = model.side(rival[rows])
        contributions[rows] = model.metric.contributions(Z, near, far, model.span)
    return Explanation(
        winner=winner,
        rival=rival,
        winner_label=classes[prototype_classes[winner]],
        rival_label=classes[prototype_classes[rival]],
        margin=margin,
        contributions=contributions,
        imputed=np.isnan(X),
        values=X,
        feature_names=feature_names,
        offset=margin - margin_of_features,
    )
