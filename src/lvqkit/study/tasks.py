"""The task for each kind of outcome."""

from dataclasses import replace
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit.evaluation.class_measures import AUC
from lvqkit.evaluation.scored_held_out import CONCORDANCE
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.options import Plan
from lvqkit.plan.rules import is_default, of_other_kinds
from lvqkit.study.classification import Classification
from lvqkit.study.continuous import Regression
from lvqkit.study.ordered import Grading
from lvqkit.study.survival import Survival
from lvqkit.study.task import Task

_BY_KIND: dict[str, type[Task]] = {task.outcome.kind: task for task in (Classification, Grading, Regression, Survival)}
CONCORDANCES = (CONCORDANCE, AUC)  # a result's leading measure is the first of these that it has


def task_of(plan: Plan) -> Task:
    """The task of a study with this plan."""
    return _BY_KIND[plan.outcome_kind](plan)


def task_of_model(predictor: Predictor, asked: Plan) -> Task:
    """The task that a finished model was fitted for, with the options that were asked for a cohort.

    An option of another kind of outcome is refused.
    """
    kind: Any = predictor.model.outcome_kind
    plan = replace(asked, outcome=kind)
    for name, reason in of_other_kinds(plan).items():
        if not is_default(plan, name):
            raise InputError(reason)
    return task_of(plan)
