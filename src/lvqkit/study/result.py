"""Results as plain data: what a study and a cohort share, and what a study adds. Nothing here fits anything."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.base import Step
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.evaluation.comparison import NOTICEABLE, Comparison, Subgroup, subgroups_of
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.evaluation.markers import Markers
from lvqkit.plan.options import Plan
from lvqkit.selection.stability import Stability, stability_index
from lvqkit.selection.summary import BY_MODEL, BY_TEST, REJECTED, SELECTED, NoiseFindings, PanelFindings, Selection
from lvqkit.study.resolving import Resolved
from lvqkit.tables.schema import CLINICAL
from lvqkit.tables.table import Table


@dataclass(frozen=True, kw_only=True)
class Result(ABC):
    """How one model did on rows that it had not seen, beside others and within subgroups."""

    held_out: HeldOut
    comparators: dict[str, Comparison]  # by their keys in the JSON
    subgroup_levels: dict[str, Array]  # for each subgroup column, the level of each row

    @property
    @abstractmethod
    def model(self) -> Model | None:
        """The model that the result is about, if there is one."""

    @cached_property
    def subgroups(self) -> dict[str, dict[str, Subgroup]]:
        """The estimates within each level of each subgroup column."""
        return {name: subgroups_of(self.held_out, levels) for name, levels in self.subgroup_levels.items()}


@dataclass(frozen=True)
class Assay:
    """One assay's part in a study."""

    features: Array
    beside_it: Comparison  # of the whole model with this assay alone
    beside_rest: Comparison | None  # and with all other features, if there are any

    @property
    def alone(self) -> HeldOut:
        """The held-out predictions of this assay alone."""
        return self.beside_it.other

    @property
    def does_as_well(self) -> bool:
        """Whether this assay alone beats chance, and the other features add nothing noticeable to it."""
        return self.beside_rest is not None and self.beside_it.is_negligible and self.alone.beats_chance


@dataclass(frozen=True, kw_only=True)
class Analysis(Result):
    """The result of a study. Its `held_out` predictions are those of the whole procedure, in the folds."""

    resolved: Resolved
    selection: Selection | None
    estimator: Any  # from all rows, named after its features; None without a finding
    inputs: Array  # the estimator's columns, among the table's inputs
    ranking: Array  # 1 for the first: the model's features by relevance, then the rest as the selection has them
    relevances: Array  # each feature's share in separating the model's prototypes
    is_used: Array  # a mask of the features that the model uses
    choice: str | None  # which kind of model was chosen, and why
    is_averaged: bool  # whether the model is the averaged one
    stability: Stability  # selections are from the folds, unless resamples were asked for
    markers: Markers
    steps: tuple[Step, ...]  # as they were fitted to all rows
    fold_uses: Array  # folds x features: whether that fold's model used it
    fold_of: Array  # the fold in which each row was held out
    n_empty_folds: int  # that selected nothing, and predicted without features
    with_all: HeldOut  # features
    by_size: dict[int, HeldOut]  # of panels
    with_fewer_rows: dict[int, HeldOut]  # to train on, by their number; empty if that was not tried
    with_covariates: HeldOut | None  # with them alone
    assays: dict[str, Assay]  # of a study with several files
    with_mixed_folds: HeldOut | None  # of a study with centres
    warnings: list[Message]

    @property
    def plan(self) -> Plan:
        return self.resolved.plan

    @property
    def table(self) -> Table:
        return self.resolved.table

    @property
    def model(self) -> Model | None:
        """The frozen model that was fitted to all rows; None without a finding."""
        return self.estimator and self.estimator.model_

    @property
    def n_folds(self) -> int:
        return int(self.fold_of.max()) + 1

    @property
    def comparator(self) -> Comparison:
        """The comparison with a ridge regression on all features."""
        return self.comparators[self.resolved.task.comparator]

    @property
    def added_value(self) -> Comparison | None:
        """The comparison with the clinical columns alone, if there is one."""
        return self.comparators.get(CLINICAL)

    @property
    def size_curve(self) -> dict[int, HeldOut]:
        """The held-out predictions by a rising number of features: several panels, the plan's own, and all features."""
        planned = {} if self.plan.panel_size is None else {self.plan.panel_size: self.held_out}
        return dict(sorted((self.by_size | planned | {len(self.ranking): self.with_all}).items()))

    @property
    def learning_curve(self) -> dict[int, HeldOut]:
        """The held-out predictions by a rising number of training rows, up to the folds' own; empty without fewer."""
        n_training_rows = round(len(self.fold_of) * (1 - 1 / self.n_folds))
        return self.with_fewer_rows and self.with_fewer_rows | {n_training_rows: self.held_out}

    @property
    def selection_loses_signal(self) -> bool:
        """Whether all features together have a clearly and noticeably higher concordance than the selection."""
        of_all = Comparison(self.with_all, self.held_out)
        return of_all.is_clear and of_all.lead.value > NOTICEABLE

    @property
    def noise(self) -> NoiseFindings | None:
        """The details of the test against noise, if one was run."""
        return self.selection.noise if self.selection else None

    @property
    def panel(self) -> PanelFindings | None:
        """The details of the panel, if one was asked for."""
        return self.selection.panel if self.selection else None

    @property
    def trained(self) -> FittedLVQ | None:
        """The estimator, unless it is the averaged model."""
        return None if self.is_averaged else self.estimator

    @property
    def selected(self) -> Array:
        """The indices of the selected features, in ranked order. Without a selection, those of all features."""
        order = np.argsort(self.ranking)
        return order[self.selection.support[order]] if self.selection else order

    @property
    def short_list(self) -> Array:
        """The indices of the features that the model uses, the most relevant first."""
        return np.argsort(self.ranking)[: self.is_used.sum()]

    @property
    def only_helping(self) -> Array:
        """The indices of the features that the model uses although no feature of their variable is selected."""
        return self.short_list[~np.isin(self.variable_of[self.short_list], self.variable_of[self.selected])]

    @property
    def named_first(self) -> Array:
        """The features that a report leads with: the model's or, if it also uses unselected ones, the selected."""
        return self.selected if len(self.only_helping) and len(self.selected) else self.short_list

    @property
    def short_list_stability(self) -> float | None:
        """Nogueira's index of how alike the folds' short lists are; None without a selection."""
        return stability_index(self.fold_uses) if self.plan.select else None

    @property
    def reuse(self) -> float | None:
        """The mean share of the folds that also used each of the model's variables; None without a selection."""
        if not self.plan.select or not len(self.short_list):
            return None
        variables = self.variable_of
        return float(
            np.mean([self.fold_uses[:, variables == one].any(axis=1) for one in set(variables[self.short_list])])
        )

    @cached_property
    def variable_of(self) -> Array:
        """For each feature, a code of its column. The indicators of a category are one variable to a reader."""
        return np.unique([column for column, _ in self.table.schema.features], return_inverse=True)[1]

    def n_variables(self, features: Array | slice = slice(None)) -> int:
        """The number of variables among some features, given as indices or as a mask; by default among all."""
        return len(np.unique(self.variable_of[features]))

    @property
    def n_above_noise(self) -> int:
        """How many variables were selected by passing a test against noise."""
        if self.noise and self.noise.n_rounds and self.noise.selected_by is not None:
            return self.n_variables(np.isin(self.noise.selected_by, (BY_MODEL, BY_TEST)))
        return self.n_variables(self.selected) if self.plan.panel == "auto" and not self.plan.include else 0

    @property
    def beats_chance(self) -> bool:
        """Whether the held-out predictions are clearly better than chance, overall or within paired subjects."""
        paired = self.held_out.within_subjects
        return self.held_out.beats_chance or (paired is not None and paired.estimate.low > 0.5)

    @property
    def has_finding(self) -> bool:
        """Whether there is a model with a sign of signal, so that its relevances are worth showing."""
        has_earned_it = self.plan.select and self.plan.averages  # or the study would have kept none
        return self.estimator is not None and (self.beats_chance or self.n_above_noise > 0 or has_earned_it)

    def names(self, features: Array | list[int]) -> list[str]:
        """The names by which a reader knows these features."""
        return [self.table.schema.shown_names[i] for i in features]

    def status_in_words(self, feature: int) -> str:
        """A feature's status in a selection, together with whether the model uses it."""
        assert self.selection is not None
        status = str(self.selection.status[feature])
        if status == REJECTED:
            status = "no clear link"
        if self.is_used[feature]:
            return f"{status if feature in self.only_helping else SELECTED}, in the model"
        return "selected, not needed" if status == SELECTED and self.is_used.any() else status
