"""Whether the markers that a row lacks could change its call."""

from dataclasses import dataclass

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.impute import Fill
from lvqkit.deployment.ranges import raw_ranges
from lvqkit.persistence.predictor import Predictor

MOST_GAPS = 20  # of a row that are tried: those of the most relevant markers
AT_WORST = 3  # gaps that are all taken to be at their worst
TOLERANCE = np.log(2)  # of a linear predictor, which has no call: a doubling of the hazard or the odds
_STEPS = 7  # across the range, where the odds may turn back


@dataclass(frozen=True)
class Trials:
    """The values that are tried in a gap."""

    columns: list[str]  # the markers whose gaps are filled in by a guess, the most relevant first
    owners: Array  # for each feature its index among those, or -1
    values: Array  # trials x features: the training range in steps, or each level in turn


def low_filled(predictor: Predictor) -> Array:
    """A mask of the features in which a gap is a low value, and so no unknown. Training must have met one there."""
    is_low = np.zeros(len(predictor.schema.features), dtype=bool)
    for step in predictor.model.coordinates.steps:
        if isinstance(step, Fill) and step.is_low:
            is_low[step.columns] = True if step.had_gaps is None else step.had_gaps
    return is_low


def trials_of(predictor: Predictor) -> Trials:
    """The markers whose gaps count for this model, and the values to try in each."""
    model = predictor.model
    schema = predictor.schema
    low, high = raw_ranges(predictor)
    if not schema.ranges:  # a model that was saved without its table
        ends = model.coordinates.standard.middle + np.array([[-3.0], [3.0]])
        for step in (model.coordinates.standard, *model.coordinates.steps[::-1]):
            ends = step.invert(ends * np.ones(len(low)))
        low, high = ends
    relevances = np.where(model.span.active & ~low_filled(predictor), model.relevances.max(axis=0), 0.0)
    order = np.argsort(-relevances, kind="stable")[: np.count_nonzero(relevances)]
    columns = list(dict.fromkeys(schema.features[i][0] for i in order))
    places = {column: place for place, column in enumerate(columns)}
    n_levels = [len(schema.levels[column]) for column in columns if column in schema.levels]
    n_steps = 2 if model.is_monotone else _STEPS
    values = np.linspace(low, high, max([n_steps, *n_levels]))
    for i, (column, level) in enumerate(schema.features):
        if level is not None:
            values[:, i] = np.resize(schema.levels[column], len(values)) == level
    owners = np.array([places.get(column, -1) for column, _ in schema.features])
    return Trials(columns, owners, values)


def decisive_gaps(predictor: Predictor, X: Array) -> list[str | None]:
    """For each row, the missing marker that counts most if its gaps could change its call, and else None.

    Each gap is tried at the values of the training table, and costs the most that the call's lead over another
    class then loses. The three largest costs add up in full, and the others as independent errors do.
    """
    decisive: list[str | None] = [None] * len(X)
    gaps = np.isnan(X)
    if not gaps.any():
        return decisive
    trials = trials_of(predictor)
    owners, first_features = np.unique(trials.owners, return_index=True)
    lacks = gaps[:, first_features[owners >= 0]]  # rows x markers
    rows = np.flatnonzero(lacks.any(axis=1))
    if not len(rows):
        return decisive
    X = X[rows]
    lacks = lacks[rows]
    n_gaps = lacks.sum(axis=1)
    model = predictor.model
    predicted = model.predict(X) if model.response is None else model.linear_predictor(X)
    leads = _leads(predictor.model, X, predicted)  # rows x classes
    tried = np.argsort(~lacks, axis=1, kind="stable")[:, : min(MOST_GAPS, n_gaps.max())]  # each row's gaps come first
    costs = np.zeros((tried.shape[1], *leads.shape))  # gaps x rows x classes
    for place, markers in enumerate(tried.T):
        with_gap = np.flatnonzero(n_gaps > place)
        is_tried = trials.owners == markers[with_gap, None]
        for values in trials.values:
            with_value = _leads(predictor.model, np.where(is_tried, values, X[with_gap]), predicted[with_gap])
            costs[place, with_gap] = np.maximum(costs[place, with_gap], leads[with_gap] - with_value)
    ordered = np.sort(costs, axis=0)[::-1]
    total = ordered[:AT_WORST].sum(axis=0) + np.sqrt((ordered[AT_WORST:] ** 2).sum(axis=0))
    costliest = tried[np.arange(len(rows)), costs.max(axis=2).argmax(axis=0)]
    for i in np.flatnonzero((total > leads).any(axis=1)):
        decisive[rows[i]] = trials.columns[costliest[i]]
    return decisive


def _leads(model: Model, X: Array, predicted: Array) -> Array:
    """The log-odds of the predicted class against each class, counted from the cut-off.

    For a linear predictor, it is how far that may still fall and rise before it is beyond the tolerance.
    """
    if model.response is not None:
        return TOLERANCE + np.outer(model.linear_predictor(X) - predicted, [1, -1])
    logits = model.logits(X)
    return logits[np.arange(len(X)), predicted, None] - logits
