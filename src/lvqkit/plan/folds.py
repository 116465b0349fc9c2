"""The rows that a plan holds out."""

from lvqkit.plan.options import Plan
from lvqkit.training.splits import Sampling, Split, centre_folds, stratified_folds

MOST_LEFT_OUT_ALONE = 10  # centres


def splits_of(plan: Plan, sampling: Sampling) -> list[Split]:
    """A study's folds: stratified ones or, with centres, one for each centre or, if they are many, for several."""
    if sampling.centres is None:
        return stratified_folds(sampling, plan.folds, plan.seed)
    return centre_folds(sampling, MOST_LEFT_OUT_ALONE, plan.seed)
