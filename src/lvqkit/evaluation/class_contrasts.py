"""The AUC between two sets of classes or levels, such as one pair of diagnoses, or the two sides of a threshold."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.class_measures import OneVsRest, auc
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.evaluation.pooling import CentreConcordance, stratified_concordance

Score = Callable[[Any], Array]  # of some predictions; it is higher for the cases


def contrast_auc(held_out: HeldOut, cases: Sequence[int], controls: Sequence[int], score: Score) -> Estimate | None:
    """The AUC of the rows of some strata against those of others; None if a side has no rows.

    With centres, it is taken within each that has both sides, and averaged. That is for just these centres.
    """
    parts = list(held_out.by_centre.values()) or [held_out]
    found = [one for part in parts if (one := _draws(part, cases, controls, score))]
    if len(found) == 1:
        return found[0].bootstrap.estimate(found[0].draws)
    return stratified_concordance(found, held_out.truth.bootstrap)


def _draws(held_out: HeldOut, cases: Sequence[int], controls: Sequence[int], score: Score) -> CentreConcordance | None:
    """That AUC's estimate and replicates, averaged over the divisions into folds; None if a side has no rows."""
    truth = held_out.truth
    rows = np.flatnonzero(np.isin(truth.outcome.strata, [*cases, *controls]))
    is_case = np.isin(truth.outcome.strata[rows], cases)
    if is_case.all() or not is_case.any():
        return None
    batches = [replicates._replace(weights=replicates.weights[rows]) for replicates in truth.bootstrap.batches]
    each = []
    for predictions in held_out.divisions:
        scores = score(predictions.take(rows))
        each.append(np.concatenate([auc(OneVsRest.of(is_case, scores, is_case, batch)) for batch in batches]))
    # An interval is as wide as these two sides' sizes make it.
    groups = None if truth.groups is None else truth.groups[rows]
    bootstrap = replace(truth.bootstrap, strata=is_case.astype(int), n_strata=2, groups=groups)
    return CentreConcordance(bootstrap, np.mean(each, axis=0), float(is_case.sum() * (~is_case).sum()))
