"""Held-out probabilities and calls of classes, and what they come to."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import sparse

from lvqkit._base.arrays import Array
from lvqkit._base.notes import quoted
from lvqkit.core.model import Model
from lvqkit.evaluation import class_measures
from lvqkit.evaluation.bootstrap import Estimate, as_plain
from lvqkit.evaluation.calibration import (
    calibration_errors,
    calibration_intercept,
    calibration_slope,
    is_miscalibrated,
    log_odds,
)
from lvqkit.evaluation.class_contrasts import contrast_auc
from lvqkit.evaluation.class_measures import AUC, NPV, PAIRED, PPV, SCORINGS, SENSITIVITY, SPECIFICITY, OneVsRest
from lvqkit.evaluation.held_out import HeldOut, Predictions, Truth
from lvqkit.evaluation.measure import Estimates, Measure, Reported
from lvqkit.evaluation.next_cohort import FEWEST, NextCohort, subjects_for_rate
from lvqkit.evaluation.pooling import CentreConcordance, pooled_concordance, stratified_concordance
from lvqkit.evaluation.roc import Roc, placement_variances, roc_of
from lvqkit.outcomes.ordered import OrderedOutcome
from lvqkit.outcomes.scored import ScoredOutcome

_MOST_PAIRED = 30  # classes


@dataclass(frozen=True)
class ClassPredictions(Predictions):
    """The probability of each class, and the class that is called."""

    probabilities: Array  # rows x classes
    calls: Array  # class indices

    @classmethod
    def of(cls, model: Model, X: Array) -> "ClassPredictions":
        """What a model says of these rows."""
        return cls(model.probabilities(X), model.predict(X))


@dataclass(frozen=True, kw_only=True)
class ClassTruth(Truth):
    """The true classes of some rows."""

    positive: int | None  # the index of the class to be found
    prevalence: float | None  # if one was given
    scoring: str
    is_paired: bool = False

    def judge(self, predictions: ClassPredictions) -> "ClassHeldOut":
        """Set predictions for these rows beside their true classes."""
        return ClassHeldOut(self, predictions)

    @property
    def settings(self) -> dict[str, Any]:
        """The seed and the prevalence, for a cohort's JSON."""
        return super().settings | {"prevalence": self.prevalence}

    @property
    def y(self) -> Array:
        """The index of each row's class."""
        return self.outcome.strata

    @property
    def labels(self) -> list[Any]:
        """The label of each class."""
        return self.outcome.stratum_labels

    @property
    def case_class(self) -> int | None:
        """The class that curves are drawn for: the positive one, or else the second of two. None for more classes."""
        return 1 if self.positive is None and len(self.labels) == 2 else self.positive

    @property
    def stated_prevalence(self) -> float:
        """The prevalence that was given, or else the case class's share of these rows."""
        return self.prevalence or float(np.mean(self.y == self.case_class))

    @property
    def has_two_classes(self) -> bool:
        """Whether there are two classes, and rows of both."""
        return len(self.labels) == len(np.unique(self.y)) == 2

    @property
    def population_weights(self) -> Array:
        """Weights for the rows, with a sum of 1, that give the classes the shares which the probabilities assume."""
        weight = self.shares[self.y] / np.bincount(self.y)[self.y]
        return weight / weight.sum()


@dataclass(frozen=True)
class ClassHeldOut(HeldOut[ClassTruth, ClassPredictions]):
    """Each class is set against the rest. A measure is that of the positive class, or else the classes' mean."""

    measures = class_measures.MEASURES

    ranking: Array | None = None  # probabilities for the AUC, if each fold has only rescaled the same ones

    def take(self, rows: Array) -> Self:
        """The same for some rows, given as indices or as a mask."""
        return replace(super().take(rows), ranking=None if self.ranking is None else self.ranking[rows])

    @cached_property
    def class_draws(self) -> list[dict[str, Array]]:
        """For each class against the rest, each measure's estimate and replicates, averaged over the divisions."""
        first = self.predictions if self.ranking is None else replace(self.predictions, probabilities=self.ranking)
        classes = range(len(self.truth.labels))
        each = [[self._one_vs_rest(predictions, c) for c in classes] for predictions in (first, *self.repeats)]
        return [dict(zip((one.name for one in self.measures), draws, strict=True)) for draws in np.mean(each, axis=0)]

    def _one_vs_rest(self, predictions: ClassPredictions, c: int) -> Array:
        """Each measure's estimate and replicates for class c against the rest; NaN where a side has no rows."""
        parts = []
        for replicates in self.truth.bootstrap.batches:
            rows = OneVsRest.of(self.truth.y == c, predictions.probabilities[:, c], predictions.calls == c, replicates)
            with np.errstate(invalid="ignore"):
                parts.append([measure.compute(rows) for measure in self.measures])
        return np.concatenate(parts, axis=-1)

    @cached_property
    def draws(self) -> dict[str, Array]:
        """Each measure's estimate and replicates: the positive class's, or else the mean over the classes."""
        if self.truth.positive is not None:
            return self.class_draws[self.truth.positive]
        means = {}
        for measure in self.measures:
            by_class = np.array([draws[measure.name] for draws in self.class_draws])
            exists = ~np.isnan(by_class[:, :1])
            with np.errstate(invalid="ignore"):
                means[measure.name] = np.where(exists, by_class, 0).sum(axis=0) / exists.sum(axis=0)
        return means

    @cached_property
    def by_class(self) -> list[Estimates]:
        """The estimates for each class against the rest. With centres, the AUC is the pooled one."""
        by_class = []
        for c, class_draws in enumerate(self.class_draws):
            estimates = {name: self.truth.bootstrap.estimate(draws) for name, draws in class_draws.items()}
            if self.truth.centres is not None:
                pooled = pooled_concordance(self._centre_aucs(c))
                estimates[AUC.name] = pooled.estimate if pooled else None
            by_class.append(estimates)
        return by_class

    @cached_property
    def by_pair(self) -> dict[tuple[str, str], Estimate]:
        """For 3 to 30 classes, the AUC of each pair by the log-odds between the two, with the hardest pair first."""
        labels = [str(label) for label in self.truth.labels]
        pairs = combinations(range(len(labels)), 2) if 2 < len(labels) <= _MOST_PAIRED else ()
        found = {(labels[a], labels[b]): contrast_auc(self, [a], [b], partial(_log_odds_of, a, b)) for a, b in pairs}
        known = {pair: estimate for pair, estimate in found.items() if estimate}
        return dict(sorted(known.items(), key=lambda item: item[1].value))

    @property
    def limiting_stratum(self) -> str:
        """The case class or, without one, the smallest."""
        sizes = self.truth.outcome.sizes
        return (
            min(sizes, key=lambda label: sizes[label])
            if self.truth.case_class is None
            else list(sizes)[self.truth.case_class]
        )

    @property
    def next_cohort(self) -> NextCohort:
        """For two classes, the cases and controls that pin down the AUC, and the sensitivity to ± 10 points.

        They are in the stated prevalence. The AUC's variance is DeLong's: s²/cases + s²/controls, of their placements.
        """
        truth = self.truth
        if not truth.has_two_classes:
            return super().next_cohort
        is_case = truth.y == truth.case_class
        share = truth.stated_prevalence
        scores = [predictions.probabilities[:, truth.case_class] for predictions in self.divisions]
        of_cases, of_controls = np.mean([placement_variances(one, is_case) for one in scores], axis=0)
        sensitivity = self.tabled[SENSITIVITY.name]
        assert sensitivity is not None
        fewest = max(FEWEST, subjects_for_rate(sensitivity.value, 0.2), math.ceil(FEWEST * share / (1 - share)))
        shares = {label: share if label == self.limiting_stratum else 1 - share for label in truth.outcome.sizes}
        return NextCohort.of(shares, of_cases / share + of_controls / (1 - share), self.limiting_stratum, fewest)

    @property
    def breakdowns(self) -> dict[str, Estimates]:
        """The AUCs of the ten hardest pairs of classes, if there are more than two classes."""
        hardest = list(self.by_pair.items())[:10]
        pairs: Estimates = {f"{quoted(a)} against {quoted(b)}": estimate for (a, b), estimate in hardest}
        return {"The AUC of each pair, the hardest first": pairs} if pairs else {}

    def _centre_aucs(self, c: int) -> list[CentreConcordance]:
        """The bootstrap draws of the AUC of class c against the rest, at each centre that has rows of both."""
        centres = [
            CentreConcordance(centre.truth.bootstrap, centre.class_draws[c][AUC.name], _n_pairs(centre.truth.y, c))
            for centre in self.by_centre.values()
        ]
        return [centre for centre in centres if not np.isnan(centre.draws[0])]

    @property
    def n_pairs(self) -> float:
        """The number of pairs of a case and a control."""
        return _n_pairs(self.truth.y, self.truth.positive)

    def linear_scores(self, predictions: ClassPredictions) -> Array:
        """The logarithms of the probabilities, centred in each row: rows x classes."""
        logits = np.log(np.maximum(predictions.probabilities, 1e-12))
        return logits - logits.mean(axis=1, keepdims=True)

    def regressions(self) -> list[tuple[ScoredOutcome, Array]]:
        """Each class against the rest as two levels, with its mean log-odds. Of two classes, only the second."""
        probabilities = np.array([predictions.probabilities for predictions in self.divisions])
        classes = range(len(self.truth.labels)) if len(self.truth.labels) > 2 else [1]
        return [
            (OrderedOutcome([0, 1], (self.truth.y == c).astype(int)), log_odds(probabilities[..., c]).mean(axis=0))
            for c in classes
        ]

    @property
    def scoring(self) -> Measure:
        """The plan's measure of the calls, such as the balanced accuracy."""
        return SCORINGS[self.truth.scoring]

    @cached_property
    def score_draws(self) -> Array:
        """The plan's score and its replicates, from weighted confusion matrices, averaged over the divisions."""
        n_rows = len(self.truth)
        n_classes = len(self.truth.labels)
        each = []
        for predictions in self.divisions:
            cells = self.truth.y * n_classes + predictions.calls
            in_cell = sparse.csr_array((np.ones(n_rows), (cells, np.arange(n_rows))), shape=(n_classes**2, n_rows))
            scores = []
            for replicates in self.truth.bootstrap.batches:
                confusions = (in_cell @ replicates.weights).T.reshape(-1, n_classes, n_classes)
                scores.append(self.scoring.compute(confusions + replicates.pseudo_table))
            each.append(np.concatenate(scores))
        return np.mean(each, axis=0)

    @cached_property
    def score(self) -> Estimate:
        """The plan's score with its 95% interval."""
        score = self.truth.bootstrap.estimate(self.score_draws)
        assert score is not None
        return score

    @property
    def baseline(self) -> tuple[float, str]:
        """The best score without looking at the features, and in words how it is reached."""
        return class_measures.baseline_of(self.truth.y, len(self.truth.labels), self.truth.scoring)

    @cached_property
    def within_subjects(self) -> Reported | None:
        """In a paired design, the share of subjects whose rows are put in the right order."""
        if not self.truth.is_paired or self.truth.groups is None:
            return None
        subjects = np.unique(self.truth.groups, return_inverse=True)[1]
        probabilities = [predictions.probabilities for predictions in self.divisions]
        return Reported(PAIRED, class_measures.paired_concordance(self.truth.y, probabilities, subjects))

    def predictive_values(self, prevalence: float) -> Estimates:
        """The case class's PPV and NPV at this prevalence, with the intervals that follow from the two rates."""
        assert self.truth.case_class is not None
        draws = self.class_draws[self.truth.case_class]
        values = class_measures.predictive_values(draws[SENSITIVITY.name], draws[SPECIFICITY.name], prevalence)
        return {name: self.truth.bootstrap.estimate(one) for name, one in values.items()}

    @property
    def heading(self) -> str:
        """The words above the list of measures, which say what class they are about."""
        if self.truth.positive is not None:
            return f"With {quoted(str(self.truth.labels[self.truth.positive]))} as the positive class"
        if len(self.truth.labels) == 2:
            return "With no class named as the positive one"
        return "Each class against the rest, on average"

    @property
    def reported(self) -> list[Reported]:
        """The measures to list: the positive class's; without one, each of two classes', or the mean of several."""
        truth = self.truth
        names = [f"“{label}”" for label in truth.labels]
        if truth.positive is None and len(names) == 2:
            # The AUC is the same for both, and one's specificity is the other's sensitivity.
            listed = [(AUC, self.estimates)]
            for measure in (one for one in self.measures if one not in (AUC, SPECIFICITY)):
                for name, estimates in zip(names, self.by_class, strict=True):
                    listed.append((_worded(measure, "them", "the rest", f" for {name}"), estimates))
        elif truth.positive is None:
            first, *others = (_worded(measure, "a class", "the rest") for measure in self.measures)
            means = [first, *(replace(one, meaning=f"{one.meaning}, on average") for one in others)]
            listed = [(measure, self.estimates) for measure in means]
        else:
            controls = names[1 - truth.positive] if len(names) == 2 else "the rest"
            listed = [(_worded(measure, names[truth.positive], controls), self.estimates) for measure in self.measures]
        if truth.prevalence is not None:
            listed += [(measure, self.predictive_values(truth.prevalence)) for measure in (PPV, NPV)]
        return [Reported(measure, found) for measure, estimates in listed if (found := estimates[measure.name])]

    @property
    def tabled_measures(self) -> tuple[Measure, ...]:
        """The measures, with labels that say whether they are means over the classes, or for which class they are."""
        truth = self.truth
        first, second, *rest = self.measures
        if truth.case_class is None:
            return first, *(replace(one, label=f"mean {one.label}") for one in (second, *rest))
        if truth.positive is None:
            second = replace(second, label=f"{second.label} for “{truth.labels[truth.case_class]}”")
        return first, second, *rest

    @property
    def tabled(self) -> Estimates:
        """The case class's estimates, or else the classes' means. Of two, both mean rates would be the same."""
        return self.estimates if self.truth.case_class is None else self.by_class[self.truth.case_class]

    def stored_estimates(self, figures: dict[str, Any]) -> Estimates:
        """The estimates in another study's `figures`, for the class that is the case class here."""
        if self.truth.case_class is not None:
            figures = figures["by_class"][str(self.truth.labels[self.truth.case_class])]
        return super().stored_estimates(figures)

    def subgroup_estimates(self, is_member: Array) -> Estimates:
        """The estimates for the rows in a mask.

        If these are all of one class, as those of a stage are, the AUC sets them against all rows of the other classes.
        """
        part = self.take(is_member)
        case_class = self.truth.case_class
        present = np.unique(part.truth.y)
        if len(present) > 1:
            return part.tabled | {AUC.name: part.auc_at_these_centres(case_class)}
        (only,) = present
        beside_rest = self.take(is_member | (self.truth.y != only))
        if case_class is not None:
            return part.tabled | {AUC.name: beside_rest.auc_at_these_centres(case_class)}
        estimates: Estimates = dict.fromkeys(measure.name for measure in self.measures)
        estimates[SENSITIVITY.name] = part.by_class[only][SENSITIVITY.name]
        return estimates | {AUC.name: beside_rest.auc_at_these_centres(only)}

    def auc_at_these_centres(self, c: int | None) -> Estimate | None:
        """The AUC of class c, or the classes' mean for None. With centres, it is the weighted mean within them."""
        if self.truth.centres is None:
            return (self.estimates if c is None else self.by_class[c])[AUC.name]
        if c is None:
            return self.concordance_at_these_centres
        return stratified_concordance(self._centre_aucs(c), self.truth.bootstrap)

    @cached_property
    def roc(self) -> Roc | None:
        """The case class's ROC curve over all divisions; None without such a class, or without rows on one side."""
        truth = self.stacked.truth
        is_case = truth.y == truth.case_class
        if truth.case_class is None or is_case.all() or not is_case.any():
            return None
        probability = self.stacked.predictions.probabilities[:, truth.case_class]
        return roc_of(probability, is_case, truth.stated_prevalence, truth.bootstrap)

    @property
    def brier(self) -> float:
        """The Brier score: half the mean squared distance between the probabilities and the class indicators."""
        stacked = self.stacked
        errors = stacked.predictions.probabilities - stacked.truth.outcome.terms
        return float(stacked.truth.population_weights @ (errors**2).sum(axis=1) / 2)

    @property
    def calibration_data(self) -> tuple[Array, Array, Array]:
        """The case class's log-odds, whether each row is a case, and the rows' population weights."""
        truth = self.truth
        probability = self.predictions.probabilities[:, truth.case_class]
        return log_odds(probability), truth.y == truth.case_class, truth.population_weights

    def calibration_figures(self) -> dict[str, float | None]:
        """The calibration slope and intercept, at the prevalence that the probabilities assume. Two classes only."""
        if not self.truth.has_two_classes:
            return dict.fromkeys(("calibration_slope", "calibration_intercept", "assumed_prevalence"))
        return {
            "calibration_slope": calibration_slope(*self.stacked.calibration_data),
            "calibration_intercept": calibration_intercept(*self.stacked.calibration_data),
            "assumed_prevalence": float(self.truth.shares[self.truth.case_class]),
        }

    @cached_property
    def calibration(self) -> Estimates:
        """The calibration intercept and slope of two classes, with Wald's intervals."""
        stacked = self.stacked
        groups = stacked.truth.groups
        subjects = np.arange(len(stacked.truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
        errors = calibration_errors(*stacked.calibration_data, subjects)
        figures = self.calibration_figures()
        estimates: Estimates = {}
        for name, error in zip(("calibration_intercept", "calibration_slope"), errors, strict=True):
            value = figures[name]
            estimates[name] = None if value is None else Estimate(value, value - 1.96 * error, value + 1.96 * error)
        return estimates

    @property
    def prediction_error(self) -> float:
        """The Brier score."""
        return self.brier

    @property
    def is_miscalibrated(self) -> bool:
        """Whether the calibration intercept or slope of two classes is off by over 0.3 and two standard errors."""
        return self.truth.has_two_classes and is_miscalibrated(*self.calibration_data)

    def calibration_curve(self) -> tuple[Array, Array]:
        """For up to ten groups of rows, by their probability: its weighted mean, and the share in which it held.

        The probability is that of the case class or, without one, of each row's most probable class.
        """
        truth = self.stacked.truth
        probabilities = self.stacked.predictions.probabilities
        classes = probabilities.argmax(axis=1) if truth.case_class is None else np.full(len(truth), truth.case_class)
        claimed = probabilities[np.arange(len(truth)), classes]
        n_groups = min(len(truth), np.clip(len(self.truth) // 25, 4, 10))
        starts = [part[0] for part in np.array_split(np.sort(claimed), n_groups)]
        group_of = np.searchsorted(starts, claimed, "right")  # equal probabilities stay together
        groups = group_of == np.unique(group_of)[:, None]
        weight = truth.population_weights

        def group_means(values: Array) -> Array:
            return np.array([np.average(values[rows], weights=weight[rows]) for rows in groups])

        return group_means(claimed), group_means(classes == truth.y)

    def figures(self) -> dict[str, Any]:
        """All measures with their intervals, overall and for each class, for `score` in the JSON."""
        figures = super().figures() | {"brier": self.brier}
        if self.truth.has_two_classes:
            figures |= as_plain(self.calibration)
        if self.truth.prevalence is not None:
            figures |= as_plain(self.predictive_values(self.truth.prevalence))
        if self.by_pair:
            figures["by_pair"] = [
                {"classes": list(pair), **as_plain({AUC.name: one})} for pair, one in self.by_pair.items()
            ]
        by_class = zip(self.truth.labels, self.by_class, strict=True)
        return figures | {"by_class": {str(label): as_plain(estimates) for label, estimates in by_class}}

    def cutoff_of(self, model: Model | None) -> float | None:
        """A model's cut-off, as a probability of the class that is positive here, which may not be the model's own."""
        if model is None or model.decision is None or model.cutoff_probability is None:
            return None
        is_the_same = model.decision.positive == self.truth.positive
        return model.cutoff_probability if is_the_same else 1 - model.cutoff_probability

    def context(self, model: Model | None) -> dict[str, Any]:
        """The positive class, the cut-off in use, other cut-offs and the calibration curve, for the JSON."""
        truth = self.truth
        claimed, observed = self.calibration_curve()
        return {
            "positive": None if truth.positive is None else str(truth.labels[truth.positive]),
            "cutoff": self.cutoff_of(model),
            "cutoffs": [cutoff.plain() for cutoff in self.roc.cutoffs] if self.roc else [],
            "calibration": {"claimed": claimed.tolist(), "observed": observed.tolist()},
        }

    def columns(self) -> dict[str, list[Any]]:
        """Each row's true class, its call and its probability of each class, as the columns of `held_out.csv`."""
        columns = {"truth": self._labelled(self.truth.y), "prediction": self._labelled(self.predictions.calls)}
        return columns | self._probability_columns("probability")

    def rival_columns(self, name: str, in_full: bool) -> dict[str, list[Any]]:
        """The calls as the column class_by_NAME and, if `in_full`, each class's probabilities as NAME_CLASS."""
        columns = {f"class_by_{name}": self._labelled(self.predictions.calls)}
        return columns | self._probability_columns(name) if in_full else columns

    def _labelled(self, indices: Array) -> list[Any]:
        """The labels of some class indices."""
        return [self.truth.labels[index] for index in indices]

    def _probability_columns(self, prefix: str) -> dict[str, list[Any]]:
        """Each class's probabilities, under the name PREFIX_CLASS."""
        by_class = zip(self.truth.labels, self.predictions.probabilities.T, strict=True)
        return {f"{prefix}_{label}": probabilities.tolist() for label, probabilities in by_class}


def _log_odds_of(a: int, b: int, predictions: ClassPredictions) -> Array:
    """Each row's log-odds of class a against class b."""
    logs = np.log(np.maximum(predictions.probabilities[:, [a, b]], 1e-300))
    return logs[:, 0] - logs[:, 1]


def _worded(measure: Measure, cases: str, controls: str, suffix: str = "") -> Measure:
    """A measure whose meaning names the cases and the controls, and whose label ends in the suffix."""
    meaning = measure.meaning.format(cases=cases, controls=controls)
    return replace(measure, label=measure.label + suffix, meaning=meaning)


def _n_pairs(y: Array, c: int | None) -> float:
    """The number of pairs of a row of class c and a row of another class. For None, c is a class of the mean size."""
    n_cases = len(y) / len(np.unique(y)) if c is None else int(np.count_nonzero(y == c))
    return n_cases * (len(y) - n_cases)
