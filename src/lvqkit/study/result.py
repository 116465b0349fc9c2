"""The outcome of an analysis, as plain data. Nothing here fits anything."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message
from lvqkit.averaging.discriminant import is_averaged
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
    classifier: FittedLVQ | None  # from all rows, named after its features; None without a finding
    inputs: Array  # the classifier's columns, among the features and then the covariates
    ranking: Array  # 1 for the first: the classifier's features by relevance, then the rest as the selection has them
    relevances: Array  # each feature's share in separating the classifier's prototypes
    is_used: Array  # a mask of the features that the classifier uses
    on_all: FittedLVQ | None  # the model of all features that a selection against noise or a threshold read
    choice: str | None  # what AutoLVQ chose, and why
    stability: Stability  # selections are from the folds, unless resamples were asked for
    markers: Markers
    steps: tuple[Step, ...]  # as they were fitted to all rows
    fold_uses: Array  # folds x features: whether that fold's model used it
    fold_of: Array  # the fold in which each row was held out
    n_empty_folds: int  # that selected nothing, and predicted the classes' shares
    baseline: float
    with_all: HeldOut
    with_selected: HeldOut | None
    by_size: dict[int, HeldOut]  # of panels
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
    def score_by_size(self) -> dict[int, HeldOut]:
        """By a rising number of features: the panels beside the result, that of the plan, and all features."""
        own = {} if self.plan.panel_size is None else {self.plan.panel_size: self.held_out}
        return dict(sorted((self.by_size | own | {len(self.ranking): self.with_all}).items()))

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
    def trained(self) -> FittedLVQ | None:
        """The classifier, unless it is the averaged model."""
        return None if self.classifier is None or is_averaged(self.classifier) else self.classifier

    @property
    def selected(self) -> Array:
        """The indices of the selected features, in ranked order."""
        order = np.argsort(self.ranking)
        return order[self.selection.support[order]] if self.selection else order

    @property
    def short_list(self) -> Array:
        """The features that the classifier uses, the most relevant first."""
        return np.argsort(self.ranking)[: self.is_used.sum()]

    @property
    def helpers(self) -> Array:
        """The features of the short list that are not selected."""
        return self.short_list[~np.isin(self.short_list, self.selected)]

    @property
    def short_list_stability(self) -> float | None:
        return stability_index(self.fold_uses) if self.plan.select else None

    @property
    def n_above_noise(self) -> int:
        """How many features were selected by passing a test against noise."""
        if self.noise and self.noise.n_rounds and self.noise.selected_by is not None:
            return int(np.isin(self.noise.selected_by, (BY_MODEL, BY_TEST)).sum())
        return len(self.selected) * (self.plan.panel == "auto" and not self.plan.include)

    @property
    def beats_chance(self) -> bool:
        return self.held_out.beats_chance or (self.paired is not None and self.paired.low > 0.5)

    @property
    def has_finding(self) -> bool:
        """Whether there is a model with a sign of signal, so that its relevances are worth showing."""
        is_vouched_for = self.beats_chance or self.n_above_noise > 0 or (self.plan.select and self.plan.averages)
        return self.classifier is not None and is_vouched_for
