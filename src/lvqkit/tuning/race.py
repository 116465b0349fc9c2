"""A race of trained models: challengers are cross-validated against the leader, and dropped once they fall behind."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.protocols import ClassWeight, Scoring
from lvqkit.core.decision import softmax
from lvqkit.core.rows import Chunk
from lvqkit.estimators.configured import ConfiguredLVQ
from lvqkit.estimators.shrinkage import Anchor
from lvqkit.estimators.state import with_fields
from lvqkit.parallel.tasks import run_tasks
from lvqkit.resampling.sample import Sample, reads_probabilities
from lvqkit.training.cross_fitting import Calibration
from lvqkit.training.splits import Split
from lvqkit.tuning.candidates import DEFAULT, Candidate, Shape

Start = dict[str, Array]  # an estimator's `prototype_init` and `omega_init`, or nothing
_CLEAR = 0.8  # standard errors, by which a challenger must be ahead
_PLACES = (3, 2)  # challengers that go on after the first fold, and after each later one
_LARGEST_START = 10**6  # numbers
_UNSEEN = -50.0  # the log-odds of a class that the fold's training rows lack


class Trial(NamedTuple):
    """How one candidate did on the held-out rows of one fold."""

    score: float
    logits: Array
    start: Start  # where the fit ended, for its variations


class Rules(NamedTuple):
    """What all trials of a race share."""

    shape: Shape
    scoring: Scoring
    class_weight: ClassWeight
    monotone: bool
    seed: int

    def estimator(self, candidate: Candidate, **start: Any) -> ConfiguredLVQ:
        """The unfitted estimator that a candidate stands for."""
        calibration = "auto" if reads_probabilities(self.scoring) else "training"
        settings = {"calibration": calibration, "class_weight": self.class_weight, "random_state": self.seed}
        return candidate.estimator(self.shape, self.monotone, **settings, **start)


@dataclass
class Race:
    """The trials of each candidate so far, one for each fold that it has run."""

    sample: Sample
    splits: list[Split]
    rules: Rules
    n_jobs: int | None
    leader: Candidate = DEFAULT
    trials: dict[Candidate, list[Trial]] = field(default_factory=dict)

    def open(self, candidates: list[Candidate]) -> None:
        """Run the first candidates in all folds, and give the lead to the best."""
        tasks = [(candidates, self.rules, self.sample, split) for split in self.splits]
        by_candidate = zip(*run_tasks(_try_first, tasks, self.n_jobs), strict=True)
        self.trials = dict(zip(candidates, map(list, by_candidate), strict=True))
        self._decide(candidates)

    def challenge(self, entrants: list[Candidate]) -> None:
        """Run further candidates fold by fold. After each, only the few that could still win go on."""
        running = [one for one in dict.fromkeys(entrants) if one not in self.trials]
        for fold, split in enumerate(self.splits):
            tasks = [(one, self._start(one, fold), self.rules, self.sample, split) for one in running]
            for one, trial in zip(running, run_tasks(_try_one, tasks, self.n_jobs), strict=True):
                self.trials.setdefault(one, []).append(trial)
            leads = {one: self.lead(one) for one in running}
            to_come = 1 - (fold + 1) / len(self.splits)
            hopeful = [one for one, (lead, error) in leads.items() if lead + _CLEAR * to_come * error > 0]
            running = sorted(hopeful, key=lambda one: -leads[one][0])[: _PLACES[min(fold, 1)]]
        self._decide(running)

    def lead(self, candidate: Candidate) -> tuple[float, float]:
        """A candidate's lead over the leader in the folds that it has run, and the standard error of that lead.

        A count of right answers jumps with single rows, so the Brier score stands in for the two accuracies.
        """
        n_folds = len(self.trials[candidate])
        if self.rules.scoring not in ("accuracy", "balanced_accuracy"):
            pairs = zip(self.trials[candidate], self.trials[self.leader], strict=False)
            gains = np.array([trial.score - leading.score for trial, leading in pairs])
            error = gains.std(ddof=1) / np.sqrt(n_folds) if n_folds > 1 else 3 * abs(gains[0])
            return gains.mean(), error
        gains = self._squared_errors(self.leader, n_folds) - self._squared_errors(candidate, n_folds)
        weight = self._scoring_weights(n_folds)
        lead = weight @ gains
        by_subject = np.bincount(self.sample.subjects[self._rows(n_folds)], weight * (gains - lead))
        return lead, float(np.linalg.norm(by_subject))

    def brier(self, candidate: Candidate) -> float:
        """A candidate's weighted mean of (1 − the probability of the true class)², in the folds that it has run."""
        n_folds = len(self.trials[candidate])
        return float(self._scoring_weights(n_folds) @ self._squared_errors(candidate, n_folds))

    def calibration(self, candidate: Candidate, n_folds: int) -> Calibration:
        """The calibration of a candidate's held-out logits in the first folds."""
        logits = np.vstack([trial.logits for trial in self.trials[candidate][:n_folds]])
        y = self.sample.outcome.strata[self._rows(n_folds)]
        weight = self._weights(n_folds, self.rules.class_weight)
        return Calibration(Chunk(logits, y, weight), self.sample.classes.sizes)

    def _decide(self, finishers: list[Candidate]) -> None:
        """Give the lead to the finisher that is furthest ahead, if one is clearly ahead."""
        margins = {self.leader: 0.0} | {one: np.dot(self.lead(one), [1, -_CLEAR]) for one in finishers}
        self.leader = max(margins, key=margins.__getitem__)

    def _squared_errors(self, candidate: Candidate, n_folds: int) -> Array:
        calibration = self.calibration(candidate, n_folds)
        y = calibration.held_out.y
        return (1 - softmax(calibration.logits)[np.arange(len(y)), y]) ** 2

    def _scoring_weights(self, n_folds: int) -> Array:
        return self._weights(n_folds, "balanced" if self.rules.scoring == "balanced_accuracy" else None)

    def _weights(self, n_folds: int, class_weight: ClassWeight) -> Array:
        """The weights of the first folds' held-out rows, with a sum of 1."""
        rows = self._rows(n_folds)
        factors = self.sample.classes.class_weights(class_weight)
        weight = self.sample.weight_or_ones[rows] * factors[self.sample.outcome.strata[rows]]
        return weight / weight.sum()

    def _rows(self, n_folds: int) -> Array:
        return np.concatenate([test for _, test in self.splits[:n_folds]])

    def _start(self, candidate: Candidate, fold: int) -> Start:
        """Where the leader ended in this fold, if the candidate has the same structure."""
        return self.trials[self.leader][fold].start if candidate.structure == self.leader.structure else {}


def trial_of(fitted: ConfiguredLVQ, rules: Rules, sample: Sample, split: Split) -> Trial:
    """Score a classifier, which was fitted to a split's training rows, on its held-out rows."""
    test = sample.take(split[1])
    model = fitted.model_
    labels = sample.classes.labels
    if np.isnan(score := test.score(fitted, rules.scoring)):
        raise InputError("The scoring gave NaN. Choose another scoring, or fewer folds.")
    logits = np.full((len(test.y), len(labels)), _UNSEEN)
    logits[:, np.searchsorted(labels, fitted.classes_)] = model.logits(test.X)
    numbers = model.omega.size // model.span.n_dimensions * fitted.n_features_in_
    # A rank beyond the data's leaves no valid start.
    if model.link.is_learned or numbers > _LARGEST_START or model.eigenvalues.shape[1] < (fitted.n_components or 0):
        return Trial(score, logits, {})
    return Trial(score, logits, {"prototype_init": fitted.prototypes_, "omega_init": model.span.expand(model.omega)})


def _try_one(candidate: Candidate, start: Start, rules: Rules, sample: Sample, split: Split) -> Trial:
    """The trial of one candidate in one fold."""
    with collecting():  # only the chosen model's warnings concern the user
        fitted = sample.take(split[0]).fit(rules.estimator(candidate, **start))
    return trial_of(fitted, rules, sample, split)


def _try_first(candidates: list[Candidate], rules: Rules, sample: Sample, split: Split) -> list[Trial]:
    """The trials of the first candidates in one fold. Those that differ only in their shrinkage share their fits."""
    train = sample.take(split[0])
    classifiers = []
    unshrunk: dict[Candidate, ConfiguredLVQ] = {}
    with collecting():
        default = train.fit(rules.estimator(DEFAULT))
        anchor = Anchor.of(default, train.chunk, train.classes)
        for candidate in candidates:
            plain = replace(candidate, shrinkage=0.0)
            if plain not in unshrunk:
                unshrunk[plain] = default if candidate == DEFAULT else anchor.fit(rules.estimator(candidate))
            classifier = unshrunk[plain]
            if candidate.shrinkage:
                classifier = with_fields(default, model_=anchor.shrink(classifier.model_, candidate.shrinkage))
            classifiers.append(classifier)
    return [trial_of(classifier, rules, sample, split) for classifier in classifiers]
