"""The task for each kind of outcome."""

from lvqkit.evaluation.class_measures import AUC
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.options import Plan
from lvqkit.study.classification import Classification
from lvqkit.study.task import Task

CONCORDANCES = (AUC,)  # the leading measure of each kind


def task_of(plan: Plan) -> Task:
    """The task of a study with this plan."""
    return Classification(plan)


def task_of_model(predictor: Predictor, asked: Plan) -> Task:
    """The task that a finished model was fitted for, with the options that were asked for a cohort."""
    return Classification(asked)
