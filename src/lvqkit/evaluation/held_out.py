"""How well a model did on rows that it had not seen: those of the folds, or of another cohort.

This is what all kinds of outcome share. Each kind has a subclass of `Truth` and of `HeldOut`, with its own measures.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.adjust import standardised
from lvqkit.evaluation.bootstrap import HELD_OUT_WORTH, Bootstrap, Estimate, as_plain
from lvqkit.evaluation.measure import Estimates, Measure, Reported
from lvqkit.evaluation.next_cohort import NextCohort, variance_a_subject
from lvqkit.evaluation.pooling import CentreConcordance, PooledConcordance, pooled_concordance, stratified_concordance
from lvqkit.outcomes.base import Outcome
from lvqkit.outcomes.scored import ScoredOutcome

_ONE_SIDED = 1.645  # standard errors, at 5%


@dataclass(frozen=True)
class Predictions:
    """What a model says of some rows. Each field of a subclass is an array whose first axis runs along them."""

    def take(self, rows: Array) -> Self:
        """The predictions for some rows, given as indices or as a mask."""
        return type(self)(*(getattr(self, one.name)[rows] for one in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of several parts, one part after another."""
        return cls(*(np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(cls)))


@dataclass(frozen=True, kw_only=True)
class Truth(ABC):
    """The true outcome of some rows, with what is needed to judge predictions for them."""

    outcome: Outcome
    shares: Array  # of the strata, as the predictions assume them
    groups: Array | None
    seed: int
    are_folds: bool  # whether the rows were held out in a cross-validation
    centres: Array | None = None  # the name of each row's. With them, a concordance is taken within each and pooled
    covariates: Array | None = None  # that the features were adjusted for

    @abstractmethod
    def judge(self, predictions: Any) -> "HeldOut":
        """Set predictions for these rows beside the truth."""

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def settings(self) -> dict[str, Any]:
        """The options that the measures depend on, for a cohort's JSON."""
        return {"seed": self.seed}

    def take(self, rows: Array) -> Self:
        """The truth of some rows, given as indices or as a mask."""
        parts = {name: getattr(self, name) for name in ("groups", "centres", "covariates")}
        taken = {name: part[rows] for name, part in parts.items() if part is not None}
        return replace(self, outcome=self.outcome.take(rows), **taken)

    @property
    def n_subjects(self) -> int:
        return len(self) if self.groups is None else len(np.unique(self.groups))

    @property
    def clusters(self) -> Array:
        """For each row, the index of its centre; without centres, zeros."""
        return (
            np.zeros(len(self), dtype=int) if self.centres is None else np.unique(self.centres, return_inverse=True)[1]
        )

    @cached_property
    def bootstrap(self) -> Bootstrap:
        """One set of replicates for all the models that are judged on these rows."""
        return Bootstrap(self.outcome.fold_strata, self.outcome.n_strata, self.groups, self.are_folds, self.seed)


KindOfTruth = TypeVar("KindOfTruth", bound=Truth, covariant=True)
KindOfPredictions = TypeVar("KindOfPredictions", bound=Predictions)


@dataclass(frozen=True)
class HeldOut(ABC, Generic[KindOfTruth, KindOfPredictions]):
    """One model's predictions for rows that it had not seen, and the measures of how good they are."""

    measures: ClassVar[tuple[Measure, ...]]  # the first is a concordance, with chance at one half
    useful: ClassVar[tuple[float, float]] = (0.7, 0.57)  # the least concordance of a useful model, and of its interval
    truth_columns: ClassVar[tuple[str, ...]] = ("truth",)  # among its `columns`

    truth: KindOfTruth
    predictions: KindOfPredictions
    # For the same rows, from other divisions into folds. Measures are averaged over all divisions. To average the
    # predictions would score a committee, which does better than the one model that is saved.
    repeats: tuple[KindOfPredictions, ...] = ()

    # What each kind of outcome gives.

    @property
    @abstractmethod
    def draws(self) -> dict[str, Array]:
        """For each measure, its estimate and then its bootstrap replicates, averaged over the divisions."""

    @property
    @abstractmethod
    def n_pairs(self) -> float:
        """The number of pairs of rows that the concordance counts."""

    @abstractmethod
    def linear_scores(self, predictions: KindOfPredictions) -> Array:
        """Predictions on the scale on which the model is linear, with a column for each of the outcome's terms."""

    @abstractmethod
    def regressions(self) -> list[tuple[ScoredOutcome, Array]]:
        """The outcome with a likelihood, and its mean score over the divisions; of several classes, for each."""

    @abstractmethod
    def columns(self) -> dict[str, list[Any]]:
        """The truth and the predictions, as the columns of `held_out.csv`."""

    @abstractmethod
    def rival_columns(self, name: str, in_full: bool) -> dict[str, list[Any]]:
        """The predictions, as further columns beside those of another model."""

    @abstractmethod
    def context(self, model: Model | None) -> dict[str, Any]:
        """What the measures are about, for the top level of the JSON."""

    # What a kind may change.

    @property
    def scoring(self) -> Measure:
        """The measure by which the plan compares the selected features with all."""
        return self.measure

    @property
    def score_draws(self) -> Array:
        """The estimate of the `scoring`, and then its bootstrap replicates."""
        return self.draws[self.measure.name]

    @cached_property
    def score(self) -> Estimate:
        """The estimate of the `scoring`."""
        return self.concordance

    @property
    def score_if_any(self) -> Estimate | None:
        """The same; None if the scoring is a concordance, and these rows have none."""
        return self.score if self.scoring is not self.measure or self.has_concordance else None

    @property
    def baseline(self) -> tuple[float, str]:
        """The best score without looking at the features, and in words how it is reached."""
        return 0.5, "guessing"

    @property
    def within_subjects(self) -> Reported | None:
        """In a paired design, the concordance between the rows of one subject."""
        return None

    @property
    def heading(self) -> str:
        """The words above the list of `reported` measures."""
        return "On rows that the model had not seen"

    @property
    def reported(self) -> list[Reported]:
        """The measures that the terminal and the first screen list, with their estimates."""
        return [Reported(one, estimate) for one in self.measures if (estimate := self.estimates[one.name])]

    @property
    def tabled_measures(self) -> tuple[Measure, ...]:
        """The measures as the columns of a table name them."""
        return self.measures

    @property
    def tabled(self) -> Estimates:
        """The estimates for a row of such a table."""
        return self.estimates

    @property
    def is_miscalibrated(self) -> bool:
        """Whether the predictions are off by enough that a recalibration is advised."""
        return False

    @property
    @abstractmethod
    def prediction_error(self) -> float:
        """How far the predictions are from the truth, by a measure that a recalibration should lower."""

    @property
    def next_cohort(self) -> NextCohort:
        """The size of a cohort like these rows that would pin the concordance down."""
        sizes = self.truth.outcome.sizes
        shares = {label: size / len(self.truth) for label, size in sizes.items()}
        variance = variance_a_subject(self.draws[self.measure.name], self.truth.n_subjects)
        return NextCohort.of(shares, variance, self.limiting_stratum)

    @property
    def limiting_stratum(self) -> str:
        """The stratum whose size limits a study: here the last, such as the events."""
        return list(self.truth.outcome.sizes)[-1]

    @property
    def breakdowns(self) -> dict[str, Estimates]:
        """Further estimates for the terminal, by their labels, under their headings."""
        return {}

    def calibration_figures(self) -> dict[str, float | None]:
        """How well the predictions can be taken at their word, by the keys of the JSON."""
        return {}

    def figures(self) -> dict[str, Any]:
        """All measures with their intervals, for `score` in the JSON."""
        figures = as_plain(self.estimates) | self.calibration_figures()
        if self.truth.centres is not None:
            new_centre = self.pooled and self.pooled.new_centre
            figures[f"{self.measure.name}_prediction_interval"] = new_centre and list(new_centre)
        return figures

    def stored_estimates(self, figures: dict[str, Any]) -> Estimates:
        """The estimates in another study's `figures` that correspond to the `tabled` ones."""
        return {one.name: Estimate.read(figures, one.name) for one in self.measures}

    def subgroup_estimates(self, is_member: Array) -> Estimates:
        """The `tabled` estimates of the rows in a mask. With centres, the concordance is for just these centres."""
        part = self.take(is_member)
        if self.truth.centres is None:
            return part.tabled
        return part.tabled | {self.measure.name: part.concordance_at_these_centres}

    def take(self, rows: Array) -> Self:
        """The same for some rows, given as indices or as a mask."""
        first, *repeats = (predictions.take(rows) for predictions in self.divisions)
        return replace(self, truth=self.truth.take(rows), predictions=first, repeats=tuple(repeats))

    # What all kinds share.

    @property
    def measure(self) -> Measure:
        """The concordance of this kind of outcome."""
        return self.measures[0]

    @property
    def divisions(self) -> tuple[KindOfPredictions, ...]:
        """The predictions from each division into folds."""
        return self.predictions, *self.repeats

    @cached_property
    def estimates(self) -> Estimates:
        """Each measure with its 95% interval. With centres, the concordance is the pooled one."""
        estimates = {name: self.truth.bootstrap.estimate(draws) for name, draws in self.draws.items()}
        if self.truth.centres is not None:
            estimates[self.measure.name] = self.pooled.estimate if self.pooled else None
        return estimates

    @property
    def has_concordance(self) -> bool:
        """Whether some pair of rows differs in its outcome."""
        return self.estimates[self.measure.name] is not None

    @property
    def concordance(self) -> Estimate:
        """The chance that the model puts two rows in the order of their outcomes. It needs `has_concordance`."""
        concordance = self.estimates[self.measure.name]
        assert concordance is not None
        return concordance

    @property
    def concordance_by_repeat(self) -> list[float]:
        """The concordance in each division into folds."""
        if not self.repeats:
            return [self.concordance.value]
        return [replace(self, predictions=one, repeats=()).concordance.value for one in self.divisions]

    @cached_property
    def stacked(self) -> Self:
        """The rows once for each division, with the copies of a subject as one group. Curves are drawn from these."""
        if not self.repeats:
            return self
        rows = np.tile(np.arange(len(self.truth)), len(self.divisions))
        groups = rows if self.truth.groups is None else self.truth.groups[rows]
        truth = replace(self.truth.take(rows), groups=groups)
        return replace(self, truth=truth, predictions=self.predictions.joined(self.divisions), repeats=())

    @cached_property
    def by_centre(self) -> dict[str, Self]:
        """The rows of each centre, by its name, as an independent cohort; empty without centres."""
        if self.truth.centres is None:
            return {}
        cohorts = {}
        for i, name in enumerate(np.unique(self.truth.centres).tolist()):
            part = self.take(self.truth.centres == name)
            truth = replace(part.truth, centres=None, covariates=None, are_folds=False, seed=self.truth.seed + i)
            cohorts[name] = replace(part, truth=truth)
        return cohorts

    @cached_property
    def pooled(self) -> PooledConcordance | None:
        """The random-effects mean of the centres' concordances; None if no centre has one."""
        return pooled_concordance(self._centre_concordances)

    @property
    def concordance_at_these_centres(self) -> Estimate | None:
        """The weighted mean of the centres' concordances. It says nothing of a new centre, and so is narrower."""
        return stratified_concordance(self._centre_concordances, self.truth.bootstrap)

    @property
    def _centre_concordances(self) -> list[CentreConcordance]:
        """The bootstrap draws of the concordance at each centre that has one."""
        centres = (centre for centre in self.by_centre.values() if centre.has_concordance)
        return [CentreConcordance(one.truth.bootstrap, one.draws[self.measure.name], one.n_pairs) for one in centres]

    @property
    def beats_chance(self) -> bool:
        """Whether the concordance is clearly above one half, overall or at every centre, and beyond the covariates."""
        centres = [centre for centre in self.by_centre.values() if centre.has_concordance]
        at_every_centre = bool(centres) and all(centre.beats_chance for centre in centres)
        overall = self.has_concordance and self.concordance.low > 0.5
        return (at_every_centre or overall) and self.is_beyond_covariates

    @property
    def beats_chance_at_these_centres(self) -> bool:
        """Whether the mean concordance at just these centres is clearly above one half, and beyond the covariates.

        Each centre also trains the others' models, so the margin is widened as for cross-validated rows.
        """
        concordance = self.concordance_at_these_centres
        if concordance is None:
            return False
        margin = (concordance.value - concordance.low) / HELD_OUT_WORTH**0.5
        return concordance.value - margin > 0.5 and self.is_beyond_covariates

    @property
    def is_reversed(self) -> bool:
        """Whether the concordance is surely and far below one half, as if two classes or statuses had been swapped."""
        if self.truth.outcome.n_strata != 2 or not self.has_concordance:
            return False
        return self.concordance.high < 0.5 and self.concordance.value < 0.35

    @cached_property
    def is_beyond_covariates(self) -> bool:
        """Whether the model's score follows the outcome at fixed covariates. True without covariates.

        It is a one-sided test at 5% of their partial correlation, by Fisher's z. Adjusted features keep a trace of the
        covariates, and a concordance can make much of that, since it breaks ties.
        """
        truth = self.truth
        if truth.covariates is None:
            return True
        design = np.c_[standardised(truth.covariates)[0], np.ones(len(truth))]

        def residuals(values: Array) -> Array:
            return values - design @ np.linalg.lstsq(design, values)[0]

        outcome = residuals(truth.outcome.terms)
        correlations = []
        for predictions in self.divisions:
            scores = residuals(self.linear_scores(predictions))
            lengths = float(np.linalg.norm(scores) * np.linalg.norm(outcome))
            correlations.append(np.vdot(scores, outcome) / max(lengths, 1e-300))
        z = np.arctanh(np.clip(np.mean(correlations), 0, 0.999)) * np.sqrt(HELD_OUT_WORTH * truth.n_subjects)
        return bool(z > _ONE_SIDED)
