"""The outcome of an analysis, as plain data. Nothing here fits anything."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message
from lvqkit.core.preprocessing.base import Step
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.evaluation.performance import HeldOut
from lvqkit.evaluation.scores import Score
from lvqkit.evaluation.subgroups import Subgroups, subgroups_of
from lvqkit.evaluation.univariate import Markers
from lvqkit.plan.options import Plan
from lvqkit.plan.resolving import Resolved
from lvqkit.selection.stability import Stability, stability_index
from lvqkit.selection.summary import BY_MODEL, BY_TEST, NoiseFindings, PanelFindings, Selection
from lvqkit.study.assays import NOTICEABLE, Assay, Gain
from lvqkit.tables.table import Table


@dataclass(frozen=True)
class Analysis:
    resolved: Resolved
    selection: Selection | None
    classifier: FittedLVQ | None  # from all rows, named after its features; None if nothing was selected
    inputs: Array  # the classifier's columns, among the features and then the covariates
    on_all: FittedLVQ | None  # the model of all features that a selection against noise or a threshold read
    choice: str | None  # what AutoLVQ chose, and why
    stability: Stability  # selections are from the folds, unless resamples were asked for
    markers: Markers
    steps: tuple[Step, ...]  # as they were fitted to all rows
    fold_uses: Array  # folds x features: whether that fold's model used it
    fold_of: Array  # the fold in which each row was held out
    repeated_aucs: list[float]  # of each division into folds; the first is the one that is reported
    n_empty_folds: int  # that selected nothing, and predicted from their leading features
    baseline: float
    with_all: HeldOut
    with_selected: HeldOut | None
    with_covariates: HeldOut | None  # with them alone
    logistic: HeldOut
    assays: dict[str, Assay]  # of a study with several files
    added_value: Gain | None  # over the clinical columns alone
    with_mixed_folds: HeldOut | None  # of a study with centres
    paired: Score | None
    warnings: list[Message]

    @property
    def plan(self) -> Plan:
        return self.resolved.plan

    @property
    def table(self) -> Table:
        return self.resolved.table

    @property
    def held_out(self) -> HeldOut:
        """For the procedure that gave the result."""
        return self.with_selected or self.with_all

    @cached_property
    def subgroups(self) -> Subgroups:
        return subgroups_of(self.held_out, self.table.subgroups)

    @property
    def n_folds(self) -> int:
        return int(self.fold_of.max()) + 1

    @property
    def auc_lead(self) -> Score:
        """Over logistic regression."""
        return self.held_out.auc_beyond(self.logistic)

    @property
    def selection_loses_signal(self) -> bool:
        lead = self.with_all.auc_beyond(self.held_out)
        return self.with_all.beats_chance and lead.low > 0 and lead.value > NOTICEABLE

    @property
    def noise(self) -> NoiseFindings | None:
        return self.selection.noise if self.selection else None

    @property
    def panel(self) -> PanelFindings | None:
        return self.selection.panel if self.selection else None

    @property
    def features(self) -> Array:
        """The indices of the classifier's features."""
        return np.flatnonzero(self.selection.support) if self.selection else np.arange(self.table.X.shape[1])

    @property
    def model_relevances(self) -> Array:
        """Of every feature, in the classifier."""
        relevances = np.zeros(self.table.X.shape[1])
        if self.classifier is not None:
            relevances[self.features] = self.classifier.feature_importances_[np.isin(self.inputs, self.features)]
        return relevances

    @property
    def short_list(self) -> Array:
        """The features that the classifier uses, the most relevant first."""
        relevances = self.model_relevances
        return np.argsort(-relevances, kind="stable")[: np.count_nonzero(relevances)]

    @property
    def short_list_stability(self) -> float | None:
        return stability_index(self.fold_uses) if self.plan.select else None

    @property
    def n_above_noise(self) -> int:
        """How many features were selected by passing a test against noise."""
        if self.noise and self.noise.n_rounds and self.noise.selected_by is not None:
            return int(np.isin(self.noise.selected_by, (BY_MODEL, BY_TEST)).sum())
        return len(self.features) * (self.plan.panel == "auto" and not self.plan.include)

    @property
    def relevances(self) -> Array:
        return self.selection.relevances if self.selection else self.model_relevances

    @property
    def beats_chance(self) -> bool:
        return self.held_out.beats_chance or (self.paired is not None and self.paired.low > 0.5)

    @property
    def has_finding(self) -> bool:
        """Whether something passed a test against noise, so that relevances are worth showing."""
        return self.classifier is not None and (self.beats_chance or self.n_above_noise > 0)
