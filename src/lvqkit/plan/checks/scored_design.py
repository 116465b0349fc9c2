"""Centres and covariates: whether an outcome that is no class can be learned beside them."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Option, Question, listed, quoted
from lvqkit.plan.checks.design import one_centre, subject_in_centres
from lvqkit.plan.folds import splits_of
from lvqkit.plan.options import Plan
from lvqkit.resampling.sample import Sample
from lvqkit.tables.table import Table

_LEAST_LEFT = 0.05  # of the target's variance
_FEWEST_TO_TRAIN_ON = 6  # informative rows


def covariates(table: Table, sample: Sample) -> Iterator[Message]:
    """Ask if the outcome can be read off the covariates."""
    by_column = table.covariates.by_column() if table.covariates else {}
    if by_column and _unexplained_share(sample, np.hstack(list(by_column.values()))) < _LEAST_LEFT:
        text = "The outcome can be read off {names}, so their effects cannot be told apart."
        remedy = "Leave out that {@adjust}, and {@drop} the column."
        answers = [Option("adjust"), Option("drop")]
        yield Question("covariate_is_class", text, remedy, answers=answers, columns=by_column, names=listed(by_column))


def centres(plan: Plan, table: Table, sample: Sample) -> Iterator[Message]:
    """Ask if there is only one centre, if the centres give the outcome, or if one cannot be left out."""
    if table.centres is None:
        return
    name = quoted(str(table.schema.centre))
    indicators = table.centres[:, None] == np.unique(table.centres)
    if indicators.shape[1] < 2:
        yield one_centre(table)
        return
    if _unexplained_share(sample, indicators) < _LEAST_LEFT:
        text = "The centres of {name} coincide with the outcome, so their markers cannot be told apart."
        remedy = "To go on with markers that may be the centres', {pass} {@allow_confounder} in place of {@centre}."
        answers = [Option("allow_confounder", table.schema.centre)]
        yield Question("centre_is_class", text, remedy, answers=answers, name=name)
        return
    for train, test in splits_of(plan, sample.sampling):
        left_out = listed(np.unique(table.centres[test]).tolist())
        if np.isin(sample.subjects[test], sample.subjects[train]).any():
            yield subject_in_centres(table, left_out)
            return
        if sample.outcome.take(train).n_informative < _FEWEST_TO_TRAIN_ON:
            text = "Without {centres} of {name}, too little of the outcome is left to learn from."
            remedy = "Give the column to {@adjust} in place of {@centre}."
            answers = [Option("adjust", table.schema.centre)]
            yield Question("class_of_one_centre", text, remedy, answers=answers, centres=left_out, name=name)
            return


def _unexplained_share(sample: Sample, columns: Array) -> float:
    """1 − R² of a linear regression of the outcome's target on these columns."""
    target = sample.outcome.targets[:, 0]
    design = np.c_[np.ones(len(target)), columns]
    residuals = target - design @ np.linalg.lstsq(design, target)[0]
    return float(residuals.var() / target.var())
