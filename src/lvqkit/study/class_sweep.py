"""The study of one table's classifier against its penalty η."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lvqkit._base.alerts import collecting
from lvqkit._base.notes import Message, Note
from lvqkit._base.wording import Wording
from lvqkit.evaluation.class_measures import baseline_of
from lvqkit.outcomes.classes import ClassOutcome
from lvqkit.parallel.tasks import Progress
from lvqkit.plan.models import classifier_of
from lvqkit.plan.settings import settings_of
from lvqkit.study.resolving import Resolved
from lvqkit.study.summary import records, run_facts
from lvqkit.tuning.regularization import SweepResult, sweep_regularization


@dataclass(frozen=True)
class SweepAnalysis:
    """The result of `lvqkit sweep`."""

    resolved: Resolved
    result: SweepResult
    warnings: list[Message]

    @property
    def baseline(self) -> tuple[float, str]:
        """The best score without looking at the features, and in words how it is reached."""
        outcome = ClassOutcome.of(self.resolved.table.y)
        return baseline_of(outcome.indices, outcome.n_strata, self.resolved.plan.scoring)

    def summary(self, wording: Wording) -> dict[str, Any]:
        """What a sweep's `result.json` holds, for each strength η of the log-determinant penalty on the matrix Λ.

        That is the mean errors and Λ's leading eigenvalues, the recommended η, and the middle 95% of its held-out
        scores over the splits. It warns if that range reaches down to the score of guessing.
        """
        errors = self.result.test_errors[:, self.result.etas == self.result.recommended]
        low, high = np.quantile(1 - errors, [0.025, 0.975]).tolist()
        baseline, _ = self.baseline
        doubt = Note("chance", "The held-out score is not clearly above the baseline, whatever the penalty.")
        doubts = [doubt] if low <= baseline else []
        settings = settings_of(self.resolved.plan, self.resolved.table, classifier_of(self.resolved.plan))
        settings |= {"regularization": None, "folds": None}
        return run_facts(self.resolved, settings, [*self.warnings, *doubts], wording) | {
            "baseline": baseline,
            "split_range": [low, high],
            "metric": self.resolved.plan.scoring,
            "splits": len(self.result.test_errors),
            "recommended_eta": self.result.recommended,
            "gain_is_clear": self.result.gain_is_clear,
            "sweep": records(self.result.table()),
            "eigenvalues": self.result.eigenvalues.mean(axis=0)[:, :20].tolist(),
        }

    def verdict(self) -> str:
        """A sentence on the recommended η, and on whether it clearly beats no penalty."""
        eta = self.result.recommended
        gain = "is clear" if self.result.gain_is_clear else "is not clear: chance could explain it"
        comparison = f" A gain over η = 0 {gain}." if eta else ""
        return f"Recommended η: {eta:g}, the strongest penalty that does about as well as the best.{comparison}"


def analyse_sweep(
    resolved: Resolved,
    etas: Sequence[float] | None,
    n_splits: int,
    n_jobs: int | None,
    progress: Progress,
) -> SweepAnalysis:
    """Fit the plan's classifier with each η on the same random splits."""
    plan = resolved.plan
    table = resolved.table
    with collecting() as caught:
        result = sweep_regularization(
            classifier_of(plan).set_params(scale=plan.of_assay().column_scale),
            table.X,
            table.y,
            etas,
            n_splits=n_splits,
            scoring=plan.scoring,
            groups=table.groups,
            n_jobs=n_jobs,
            random_state=plan.seed,
            on_split=progress("Fitting each split", n_splits),
        )
    return SweepAnalysis(resolved, result, [message for message, _ in caught])
