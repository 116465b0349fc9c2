"""How well a model did on rows that it had not seen: those of the folds, or of another cohort."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.adjust import standardised
from lvqkit.evaluation.bootstrap import FIGURES, Bootstrap, Draws
from lvqkit.evaluation.calibration import calibration_intercept, calibration_slope, is_miscalibrated, log_odds
from lvqkit.evaluation.centres import PooledAuc, pooled_auc, stratified_auc
from lvqkit.evaluation.curves import Roc, roc_of
from lvqkit.evaluation.scores import WORTH, Answers, Score, as_plain, predictive_values

_ONE_SIDED = 1.645  # standard errors, at 5%


@dataclass(frozen=True)
class Truth:
    labels: list[Any]
    y: Array
    groups: Array | None
    positive: int | None
    shares: Array  # of the classes, as the probabilities assume them
    prevalence: float | None
    scoring: str
    seed: int
    are_folds: bool
    centres: Array | None = None  # the name of each row's. With them, an AUC is taken within each and then pooled
    covariates: Array | None = None  # that the features were adjusted for

    @property
    def about(self) -> int | None:
        """The class that a curve is drawn for: the positive one, or else the second of two."""
        return 1 if self.positive is None and len(self.labels) == 2 else self.positive

    @property
    def stated_prevalence(self) -> float:
        """The one that was given, or else that class's share of these rows."""
        return self.prevalence or float(np.mean(self.y == self.about))

    @property
    def sizes(self) -> dict[str, int]:
        counts = np.bincount(self.y, minlength=len(self.labels))
        return dict(zip(map(str, self.labels), counts.tolist(), strict=True))

    def of_rows(self, rows: Array) -> "Truth":
        parts = {name: getattr(self, name) for name in ("y", "groups", "centres", "covariates")}
        return replace(self, **{name: part[rows] for name, part in parts.items() if part is not None})

    @property
    def weight(self) -> Array:
        """Of each row, in a population with those shares."""
        weight = self.shares[self.y] / np.bincount(self.y)[self.y]
        return weight / weight.sum()

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.y, self.groups, self.are_folds, self.seed)


@dataclass(frozen=True)
class HeldOut:
    truth: Truth
    answers: Answers
    ranking: Array | None = None  # probabilities for the AUC, if each fold has only rescaled the same ones
    # For the same rows, from other divisions into folds. Scores are averaged over all divisions. To average the
    # probabilities would score a committee, which does better than the one model that is saved.
    repeats: tuple[Answers, ...] = ()

    def of_rows(self, rows: Array) -> "HeldOut":
        ranking = None if self.ranking is None else self.ranking[rows]
        first, *repeats = (Answers(*(part[rows] for part in answers)) for answers in self.divisions)
        return HeldOut(self.truth.of_rows(rows), first, ranking, tuple(repeats))

    @property
    def divisions(self) -> tuple[Answers, ...]:
        return self.answers, *self.repeats

    @property
    def auc_by_repeat(self) -> list[float]:
        if not self.repeats:
            return [self.auc.value]
        return [replace(self, answers=answers, repeats=()).auc.value for answers in self.divisions]

    @cached_property
    def stacked(self) -> "HeldOut":
        """The rows once for each division, with the copies of a subject as one group. Curves are drawn from these."""
        if not self.repeats:
            return self
        rows = np.tile(np.arange(len(self.truth.y)), len(self.divisions))
        truth = replace(self.truth.of_rows(rows), groups=rows if self.truth.groups is None else self.truth.groups[rows])
        return HeldOut(truth, Answers(*map(np.concatenate, zip(*self.divisions, strict=True))))

    @cached_property
    def by_centre(self) -> dict[str, "HeldOut"]:
        """Each is a trial of its own."""
        truth, found = self.truth, {}
        for i, name in enumerate([] if truth.centres is None else np.unique(truth.centres).tolist()):
            own = self.of_rows(truth.centres == name)
            trial = replace(own.truth, centres=None, covariates=None, are_folds=False, seed=truth.seed + i)
            found[name] = replace(own, truth=trial)
        return found

    @cached_property
    def pooled_auc(self) -> PooledAuc | None:
        return self._pooled_auc(self.truth.positive)

    def _pooled_auc(self, about: int | None) -> PooledAuc | None:
        return pooled_auc(self._trials(about), about)

    def auc_at_these_centres(self, about: int | None) -> Score | None:
        """For a part of the rows. It says nothing of a new centre, so it is spared the doubt about those."""
        draws = stratified_auc(self._trials(about), about)
        return None if draws is None else self.truth.bootstrap.interval(draws)

    def _trials(self, about: int | None) -> list[tuple[Bootstrap, Array]]:
        """The centres that have an AUC: of one class against the rest, or else the classes' mean."""
        trials = []
        for own in self.by_centre.values():
            draws = own.overall_draws[0] if about is None else own.draws.by_class[about, 0]
            trials.append((own.truth.bootstrap, draws))
        return [(rows, draws) for rows, draws in trials if not np.isnan(draws[0])]

    @cached_property
    def draws(self) -> Draws:
        answers = self.answers if self.ranking is None else self.answers._replace(probabilities=self.ranking)
        each = [self.truth.bootstrap.draws(one, self.truth.scoring) for one in (answers, *self.repeats)]
        return Draws(np.mean([one.by_class for one in each], axis=0), np.mean([one.score for one in each], axis=0))

    @cached_property
    def overall_draws(self) -> Array:
        """Of the `FIGURES`: for the positive class, or else the means of the classes'."""
        by_class = self.draws.by_class
        if self.truth.positive is not None:
            return by_class[self.truth.positive]
        exists = ~np.isnan(by_class[..., :1])
        with np.errstate(invalid="ignore"):
            return np.where(exists, by_class, 0).sum(axis=0) / exists.sum(axis=0)

    @cached_property
    def score(self) -> Score:
        score = self.truth.bootstrap.interval(self.draws.score)
        assert score is not None
        return score

    @cached_property
    def overall(self) -> dict[str, Score | None]:
        """A figure that does not exist, for lack of a class, is None."""
        return self._named(self.overall_draws, self.pooled_auc)

    @property
    def headline(self) -> dict[str, Score | None]:
        """As `overall`, but for two classes always of one: their mean sensitivity is also their mean specificity."""
        return self.overall if self.truth.about is None else self.by_class[self.truth.about]

    @cached_property
    def by_class(self) -> list[dict[str, Score | None]]:
        """Each against the rest."""
        return [self._named(own, self._pooled_auc(c)) for c, own in enumerate(self.draws.by_class)]

    @property
    def auc(self) -> Score:
        """Of rows of several classes."""
        auc = self.overall["auc"]
        assert auc is not None
        return auc

    @property
    def beats_chance(self) -> bool:
        """By the AUC, which no cut-off moves. Two centres say little of their mean, yet each may be clear."""
        trials = [own for own in self.by_centre.values() if own.overall["auc"] is not None]
        is_clear = bool(trials) and all(own.beats_chance for own in trials)
        return (is_clear or (self.overall["auc"] is not None and self.auc.low > 0.5)) and self.is_beyond_covariates

    @property
    def beats_chance_at_these_centres(self) -> bool:
        """A few centres say little of the next one, yet can show a signal. Each also trains the others' models."""
        auc = self.auc_at_these_centres(self.truth.positive)
        return auc is not None and auc.value - (auc.value - auc.low) / WORTH**0.5 > 0.5 and self.is_beyond_covariates

    @cached_property
    def is_beyond_covariates(self) -> bool:
        """Whether the log-odds follow the class at fixed covariates, by Fisher's z of their partial correlation.

        Adjusted features keep a trace of the covariates. An AUC can make much of that, since it breaks ties.
        """
        truth = self.truth
        if truth.covariates is None:
            return True
        design = np.c_[standardised(truth.covariates)[0], np.ones(len(truth.y))]
        classes = (truth.y[:, None] == np.arange(len(truth.labels))) * 1.0
        classes -= design @ np.linalg.lstsq(design, classes)[0]
        correlations = []
        for answers in self.divisions:
            logits = np.log(np.maximum(answers.probabilities, 1e-12))
            logits -= logits.mean(axis=1, keepdims=True)
            logits -= design @ np.linalg.lstsq(design, logits)[0]
            lengths = float(np.linalg.norm(logits) * np.linalg.norm(classes))
            correlations.append(np.vdot(logits, classes) / max(lengths, 1e-300))
        n_subjects = len(truth.y) if truth.groups is None else len(np.unique(truth.groups))
        return bool(np.arctanh(np.clip(np.mean(correlations), 0, 0.999)) * np.sqrt(WORTH * n_subjects) > _ONE_SIDED)

    def auc_beyond(self, other: "HeldOut") -> Score:
        """Of another model's answers for the same rows."""
        draws = (one.pooled_auc.draws if one.pooled_auc else one.overall_draws[0] for one in (self, other))
        lead = self.truth.bootstrap.difference(*draws)
        assert lead is not None
        return lead

    @cached_property
    def roc(self) -> Roc | None:
        """None if no class stands out, or if there are no rows on one side."""
        truth = self.stacked.truth
        if truth.about is None or len(np.unique(truth.y == truth.about)) < 2:
            return None
        probability = self.stacked.answers.probabilities[:, truth.about]
        return roc_of(probability, truth.y == truth.about, truth.stated_prevalence, truth.bootstrap)

    def figures(self) -> dict[str, Any]:
        """For `score` in the JSON."""
        truth = self.stacked.truth
        errors = self.stacked.answers.probabilities - (truth.y[:, None] == np.arange(len(truth.labels)))
        figures = as_plain(self.overall) | {"brier": float(truth.weight @ (errors**2).sum(axis=1) / 2)}
        figures |= self.calibration_figures()
        if truth.prevalence is not None:
            figures |= as_plain(self._predictive_values(truth.prevalence))
        if truth.centres is not None:
            new_centre = self.pooled_auc and self.pooled_auc.new_centre
            figures["auc_prediction_interval"] = new_centre and list(new_centre)
        return figures | {"by_class": dict(zip(map(str, truth.labels), map(as_plain, self.by_class), strict=True))}

    def calibration_figures(self) -> dict[str, float | None]:
        """For two classes, weighted to the prevalence that the probabilities assume."""
        truth = self.truth
        if len(truth.labels) != 2 or len(np.unique(truth.y)) != 2:
            return dict.fromkeys(("calibration_slope", "calibration_intercept", "assumed_prevalence"))
        return {
            "calibration_slope": calibration_slope(*self.stacked._to_calibrate),
            "calibration_intercept": calibration_intercept(*self.stacked._to_calibrate),
            "assumed_prevalence": float(truth.shares[truth.about]),
        }

    @property
    def is_miscalibrated(self) -> bool:
        has_two = len(self.truth.labels) == len(np.unique(self.truth.y)) == 2
        return has_two and is_miscalibrated(*self._to_calibrate)

    @property
    def _to_calibrate(self) -> tuple[Array, Array, Array]:
        return (
            log_odds(self.answers.probabilities[:, self.truth.about]),
            self.truth.y == self.truth.about,
            self.truth.weight,
        )

    def _named(self, draws: Array, pooled: PooledAuc | None) -> dict[str, Score | None]:
        figures = dict(zip(FIGURES, map(self.truth.bootstrap.interval, draws), strict=True))
        if self.truth.centres is not None:
            figures["auc"] = pooled.score if pooled else None
        return figures

    def _predictive_values(self, prevalence: float) -> dict[str, Score | None]:
        _, sensitivity, specificity = self.overall_draws
        values = predictive_values(sensitivity, specificity, prevalence)
        return {name: self.truth.bootstrap.interval(draws) for name, draws in values.items()}

    def calibration(self) -> tuple[Array, Array]:
        """For groups of rows: the probability of the positive class, or else of the answer, and how often it held."""
        (probabilities, _), truth = self.stacked.answers, self.stacked.truth
        about = probabilities.argmax(axis=1) if truth.about is None else np.full(len(truth.y), truth.about)
        claimed, weight = probabilities[np.arange(len(about)), about], truth.weight
        parts = np.array_split(np.sort(claimed), min(len(about), np.clip(len(self.truth.y) // 25, 2, 10)))
        group_of = np.searchsorted([part[0] for part in parts], claimed, "right")  # equal probabilities stay together
        groups = group_of == np.unique(group_of)[:, None]
        first, second = (
            np.array([np.average(v[g], weights=weight[g]) for g in groups]) for v in (claimed, about == truth.y)
        )
        return first, second

    def columns(self) -> dict[str, list[Any]]:
        labels, (probabilities, predicted) = np.array(self.truth.labels, dtype=object), self.answers
        named = {f"probability_{label}": own.tolist() for label, own in zip(labels, probabilities.T, strict=True)}
        return {"truth": labels[self.truth.y].tolist(), "prediction": labels[predicted].tolist(), **named}
