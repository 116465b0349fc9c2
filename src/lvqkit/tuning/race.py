"""Cross-validate challengers against the model that holds the lead, and drop those that fall behind."""

from dataclasses import dataclass, field

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.calibration import tempering
from lvqkit.core.decision import softmax
from lvqkit.core.rows import Chunk
from lvqkit.parallel.tasks import run_tasks
from lvqkit.tuning.candidates import DEFAULT, Candidate
from lvqkit.tuning.trials import Setting, Start, Trial, try_first, try_one
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import Split

_CLEAR = 0.8  # standard errors, by which a challenger must be ahead
_PLACES = (3, 2)  # after the first fold, and each later one


@dataclass
class Race:
    sample: Sample
    splits: list[Split]
    setting: Setting
    n_jobs: int | None
    leader: Candidate = DEFAULT
    trials: dict[Candidate, list[Trial]] = field(default_factory=dict)

    def open(self, candidates: list[Candidate]) -> None:
        tasks = [(candidates, self.setting, self.sample, split) for split in self.splits]
        by_candidate = zip(*run_tasks(try_first, tasks, self.n_jobs), strict=True)
        self.trials = dict(zip(candidates, map(list, by_candidate), strict=True))
        self._decide(candidates)

    def challenge(self, entrants: list[Candidate]) -> None:
        running = [one for one in dict.fromkeys(entrants) if one not in self.trials]
        for fold, split in enumerate(self.splits):
            tasks = [(one, self._start(one, fold), self.setting, self.sample, split) for one in running]
            for one, trial in zip(running, run_tasks(try_one, tasks, self.n_jobs), strict=True):
                self.trials.setdefault(one, []).append(trial)
            leads, to_come = {one: self.lead(one) for one in running}, 1 - (fold + 1) / len(self.splits)
            hopeful = [one for one, (lead, error) in leads.items() if lead + _CLEAR * to_come * error > 0]
            running = sorted(hopeful, key=lambda one: -leads[one][0])[: _PLACES[min(fold, 1)]]
        self._decide(running)

    def lead(self, one: Candidate) -> tuple[float, float]:
        """Over the leader, in the folds that it has run; and the standard error.

        A count of right answers jumps with single rows, so the Brier score stands in for it.
        """
        n_folds = len(self.trials[one])
        if self.setting.scoring not in ("accuracy", "balanced_accuracy"):
            gains = np.array(
                [a.score - b.score for a, b in zip(self.trials[one], self.trials[self.leader], strict=False)]
            )
            return gains.mean(), gains.std(ddof=1) / np.sqrt(n_folds) if n_folds > 1 else 3 * abs(gains[0])
        gains, rows = self._errors(self.leader, n_folds) - self._errors(one, n_folds), self._rows(n_folds)
        weight = self._held_out(one, n_folds, self.setting.scoring == "balanced_accuracy").weight
        lead = weight @ gains
        return lead, float(np.linalg.norm(np.bincount(self.sample.units[rows], weight * (gains - lead))))

    def brier(self, one: Candidate) -> float:
        n_folds, is_balanced = len(self.trials[one]), self.setting.scoring == "balanced_accuracy"
        return float(self._held_out(one, n_folds, is_balanced).weight @ self._errors(one, n_folds))

    def sharpening(self, one: Candidate, n_folds: int) -> float:
        """The factor on its logits that suits the held-out rows best."""
        return tempering(self._held_out(one, n_folds), self.sample.classes.sizes)

    def _decide(self, finishers: list[Candidate]) -> None:
        margins = {self.leader: 0.0} | {one: np.dot(self.lead(one), [1, -_CLEAR]) for one in finishers}
        self.leader = max(margins, key=margins.__getitem__)

    def _errors(self, one: Candidate, n_folds: int) -> Array:
        logits, y, _ = self._held_out(one, n_folds)
        return (1 - softmax(self.sharpening(one, n_folds) * logits)[np.arange(len(y)), y]) ** 2

    def _held_out(self, one: Candidate, n_folds: int, is_balanced: bool | None = None) -> Chunk:
        """By default with the class weights of training."""
        rows, classes = self._rows(n_folds), self.sample.classes
        by_class = {None: self.setting.arguments["class_weight"], True: "balanced", False: None}[is_balanced]
        y = np.searchsorted(classes.labels, self.sample.y[rows])
        weight = self.sample.weight_or_ones[rows] * classes.class_weights(by_class)[y]
        return Chunk(np.vstack([trial.logits for trial in self.trials[one][:n_folds]]), y, weight / weight.sum())

    def _rows(self, n_folds: int) -> Array:
        return np.concatenate([test for _, test in self.splits[:n_folds]])

    def _start(self, one: Candidate, fold: int) -> Start:
        return self.trials[self.leader][fold].start if one.structure == self.leader.structure else {}
