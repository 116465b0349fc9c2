"""The seam between a study and its kind of outcome: what a `Task` must do, and what a fit gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.core.model import Model
from lvqkit.evaluation.effects import Regressors
from lvqkit.evaluation.held_out import HeldOut, Predictions, Truth
from lvqkit.evaluation.markers import Associations, Markers
from lvqkit.evaluation.measure import Measure
from lvqkit.outcomes.base import Outcome
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places, sample_of
from lvqkit.resampling.sample import Sample
from lvqkit.selection.summary import Selection
from lvqkit.study.preparation import Preparation, Prepared
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.table import Table

Check = Callable[[Plan, Table], Iterable[Message]]
ALL = "all"  # the name of the model of all features
_SIZES = (1, 2, 3, 5, 10, 20)  # of the panels that are scored beside the result


@dataclass(frozen=True)
class Fit:
    """A model that was fitted to some prepared rows, with what was found on the way."""

    support: Array  # a mask of the features that it reads
    estimator: Any  # fitted and calibrated, with its `model_`; None if nothing was selected
    selection: Selection | None = None  # if the model needed one
    reason: str | None = None  # why this kind of model was chosen, if that was open
    optimism: float = 0.0  # as in `LinearScore`

    is_quick: ClassVar[bool] = False  # whether refits cost so little that they are not worth a worker

    @property
    def used(self) -> Array:
        """A mask of the features that the model has kept. A sparse one drops some of those that it reads."""
        used = self.support.copy()
        if self.estimator is not None:
            used[self.support] = self.estimator.model_.span.active
        return used

    def alternatives(self, task: "Task", prepared: Prepared) -> dict[str | int, "Fit"]:
        """The same kind of model for all features (under `ALL`), and for a panel of each of several sizes."""
        raise NotImplementedError

    def refitter(self, task: "Task") -> Callable[[Sample, Array], Array]:
        """A function that refits the model to some rows of a sample of its features, and gives their relevances."""
        raise NotImplementedError


def panel_sizes(prepared: Prepared) -> list[int]:
    """The sizes of the panels to score: those that hold the included features, and fewer than all."""
    return [size for size in _SIZES if len(prepared.included) <= size < prepared.n_features]


def mask_of(features: Array, n_features: int) -> Array:
    """A mask that is true at these indices."""
    return np.isin(np.arange(n_features), features)


@dataclass(frozen=True)
class Task(ABC):
    """All that a study does differently for one kind of outcome, under one plan."""

    outcome: ClassVar[type[Outcome]]
    measures: ClassVar[tuple[Measure, ...]]  # of its held-out predictions
    comparator: ClassVar[str]  # the key of the regression that the model is compared with
    comparator_label: ClassVar[str]  # and its name, as in the middle of a sentence

    plan: Plan

    def with_options(self, **options: Any) -> Self:
        """The same task, with some options of its plan changed."""
        return replace(self, plan=replace(self.plan, **options))

    # Before anything is fitted.

    @property
    @abstractmethod
    def outcome_checks(self) -> tuple[Check, ...]:
        """The checks of whether the outcome can be learned at all. A question from one ends all checking."""

    @property
    @abstractmethod
    def checks(self) -> tuple[Check, ...]:
        """The other checks of the plan, in order."""

    def sample(self, table: Table) -> Sample:
        """A table's raw rows, with their outcome."""
        return sample_of(table)

    def completed(self, table: Table) -> Plan:
        """The plan, with what follows from the table's outcome."""
        return self.plan

    @abstractmethod
    def facts(self, table: Table) -> dict[str, Any]:
        """What the JSON says of a table's outcome. The table may have none."""

    @abstractmethod
    def intentions(self, table: Table) -> Iterator[str]:
        """Sentences on what the study will predict."""

    def link_intentions(self) -> Iterator[str]:
        """Sentences on how the model's score will become its answer."""
        yield from ()

    def row_weights(self, sample: Sample) -> Array | None:
        """The rows' weights in training, unless all are equal."""
        return None

    def prepare(self, raw: Sample, places: Places) -> tuple[Preparation, Prepared]:
        """Fit the plan's steps to some raw rows. Also returns those rows, prepared for training."""
        return Preparation.fit(raw, self.plan, places, self.row_weights(raw))

    # Fitting.

    @abstractmethod
    def fit(self, prepared: Prepared, in_full: bool = False) -> Fit:
        """Run the whole procedure on some rows. Unless `in_full`, what only a report would show is skipped."""

    @abstractmethod
    def link(self, score: LinearScore, train: Sample) -> Any:
        """The fitted estimator for a linear score, with a link from its held-out values to the user's answer."""

    @abstractmethod
    def select(self, fit: Fit, prepared: Prepared, n_jobs: int | None) -> Selection:
        """The selection that is reported beside an averaged model: the test against noise, or its fixed panel."""

    @abstractmethod
    def selected(self, prepared: Prepared) -> Array:
        """A mask of the features that the plan selects in these rows."""

    @abstractmethod
    def relevances(self, model: Model, sample: Sample) -> Array:
        """Each feature's share in separating a model's prototypes."""

    # Predicting.

    @abstractmethod
    def predict(self, model: Model, X: Array) -> Predictions:
        """What a model says of these rows."""

    @abstractmethod
    def predict_without_features(self, train: Sample, n_rows: int) -> Predictions:
        """The same prediction for so many rows, from the training rows' outcomes alone."""

    @abstractmethod
    def predict_by_comparator(self, train: Sample, X: Array) -> Predictions:
        """What a ridge regression on all the training rows' features says of the rows X."""

    # Judging.

    @abstractmethod
    def truth(self, sample: Sample, centres: Array | None, covariates: Array | None) -> Truth:
        """What a study's cross-validated predictions are judged against."""

    @abstractmethod
    def associations(self, sample: Sample) -> Associations:
        """Test each feature on its own against the outcome."""

    @abstractmethod
    def markers(self, X: Array, truth: Any, associations: Associations, are_logarithms: Array) -> Markers:
        """Describe each feature on its own, from its values in the data's units."""

    @abstractmethod
    def effects(self, regressors: Regressors, truth: Any, markers: Markers) -> dict[str, Array]:
        """The columns of `features.csv` on the leading features' effects, crude and adjusted."""

    def doubts(self, held_out: HeldOut, markers: Markers, names: list[str], used: Array) -> Iterator[Message]:
        """What a reader should know of the model's assumptions, given all features' names and its own indices."""
        yield from ()

    # Another cohort, for which the plan holds what was asked of `validate`.

    def rival_plan(self, predictor: Predictor) -> Plan:
        """The plan by which another model is scored beside this one, on the same outcome."""
        target = predictor.schema.target if self.plan.target is None else self.plan.target
        return replace(self.plan, target=target)

    @abstractmethod
    def cohort_questions(self, predictor: Predictor, rows: NewRows) -> Iterator[Message]:
        """What must be answered before a cohort's outcomes can be read as the model's."""

    @abstractmethod
    def cohort_truth(self, predictor: Predictor, rows: NewRows) -> tuple[Truth, list[Message]]:
        """What a finished model's predictions for a cohort are judged against, and any guesses that this took."""

    @abstractmethod
    def cohort_doubts(self, held_out: HeldOut) -> Iterator[Message]:
        """What a reader should know of a model's predictions for a cohort."""
