"""The task for each kind of outcome."""

from dataclasses import replace
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit.evaluation.measure import Measure
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.options import Plan
from lvqkit.plan.rules import is_default, of_other_kinds
from lvqkit.study.classification import Classification
from lvqkit.study.continuous import Regression
from lvqkit.study.ordered import Grading
from lvqkit.study.survival import Survival
from lvqkit.study.task import Task

_BY_KIND: dict[str, type[Task]] = {task.outcome.kind: task for task in (Classification, Grading, Regression, Survival)}


def task_of(plan: Plan) -> Task:
    """The task of a study with this plan."""
    return _BY_KIND[plan.outcome_kind](plan)


def measures_of(kind: str) -> tuple[Measure, ...]:
    """The measures of a kind of outcome. The first is its concordance."""
    return _BY_KIND[kind].measures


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
