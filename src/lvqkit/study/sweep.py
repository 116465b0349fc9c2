"""The η study of one table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lvqkit._base.alerts import collecting
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Wording
from lvqkit.core.preprocessing.scale import check_scale
from lvqkit.evaluation.scores import baseline_score
from lvqkit.parallel.tasks import Progress
from lvqkit.study.settings import Settings
from lvqkit.study.summary import records, run_facts
from lvqkit.study.target import sample_of
from lvqkit.tables.table import Table
from lvqkit.tuning.sweep import SweepResult, sweep_regularization


@dataclass(frozen=True)
class SweepAnalysis:
    table: Table
    settings: Settings
    result: SweepResult
    warnings: list[str]

    def summary(self, wording: Wording) -> dict[str, Any]:
        errors = self.result.test_errors[:, self.result.etas == self.result.recommended]
        y = np.unique(self.table.y, return_inverse=True)[1]
        low, high = np.quantile(1 - errors, [0.025, 0.975]).tolist()
        baseline = baseline_score(y, self.settings.scoring)
        doubts = ["The held-out score is not clearly above the baseline, whatever the penalty."] * (low <= baseline)
        return run_facts(self.table, self.settings, [*self.warnings, *doubts], wording) | {
            "baseline": baseline,
            "split_range": [low, high],
            "metric": self.settings.scoring,
            "splits": len(self.result.test_errors),
            "recommended_eta": self.result.recommended,
            "gain_is_clear": self.result.gain_is_clear,
            "sweep": records(self.result.table()),
            "eigenvalues": self.result.eigenvalues.mean(axis=0)[:, :20].tolist(),
        }

    def verdict(self) -> str:
        eta = self.result.recommended
        gain = "is clear" if self.result.gain_is_clear else "is not clear: chance could explain it"
        comparison = f" A gain over η = 0 {gain}." if eta else ""
        return f"Recommended η: {eta:g}, the strongest penalty that does about as well as the best.{comparison}"


def analyse_sweep(
    table: Table,
    settings: Settings,
    etas: Sequence[float] | None,
    n_splits: int,
    n_jobs: int | None,
    progress: Progress,
) -> SweepAnalysis:
    if settings.model == "auto":
        raise InputError(Note("unused_option", "A sweep studies one model.", "Choose {@model=gmlvq}, lgmlvq or grlvq."))
    if settings.regularization is not None:
        remedy = "Give the values with {@eta}, not {@regularization}."
        raise InputError(Note("unused_option", "A sweep varies the penalty itself.", remedy))
    if settings.folds != Settings.folds:
        raise InputError(Note("unused_option", "A sweep has random splits, and no {@folds}.", "Use {@n_splits}."))
    sample = sample_of(table)
    check_scale(table.X, settings.column_scale, table.feature_names)
    with collecting() as caught:
        result = sweep_regularization(
            settings.classifier().set_params(scale=settings.column_scale),
            sample.X,
            sample.y,
            etas,
            n_splits=n_splits,
            scoring=settings.scoring,
            groups=sample.groups,
            n_jobs=n_jobs,
            random_state=settings.seed,
            on_split=progress("Fitting each split", n_splits),
        )
    return SweepAnalysis(table, settings, result, [message for message, _ in caught])
