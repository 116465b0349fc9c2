"""Do the intervals cover, and are equally good models left undecided?

python benchmarks/intervals.py
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from common import in_runs, print_table, run
from diagnosis import SHIFTS, cohort, trained
from scipy import stats
from sklearn.metrics import roc_auc_score

from lvqkit import Table, analyze
from lvqkit.evaluation.comparison import Comparison

STUDIES = 400
FRESH = 1000  # the allowance for refitting was chosen on lower seeds


def holds(n_subjects: int, repeats: int, seed: int) -> list[float]:
    held_out, model = trained(cohort(seed, n_subjects, repeats), seed, is_saved=True)
    new, (auc, sensitivity, _) = cohort(10**6, 4000), held_out.estimates.values()
    assert auc and sensitivity
    truths = [
        (auc, stats.norm.cdf(np.linalg.norm(SHIFTS) / 2**0.5)),
        (auc, roc_auc_score(new.y, model.probabilities(new.X)[:, 1])),
        (sensitivity, model.predict(new.X)[new.y == 1].mean()),
    ]
    return [*(figure.low <= truth <= figure.high for figure, truth in truths), auc.high - auc.low]


def coverage(_: Path) -> None:
    designs = {
        "6 subjects of 10 rows": (6, 10),
        "12 subjects of 10 rows": (12, 10),
        "120 rows": (120, 1),
    }
    print_table(
        ["Share that hold", "The best possible AUC", "The saved model's AUC", "Its sensitivity", "The AUC's width"],
        ([title, *in_runs(partial(holds, *design), STUDIES).mean(axis=0)] for title, design in designs.items()),
    )


def differ(per_class: int, strengths: tuple[float, float], seed: int) -> bool:
    """Two models of the same subjects, each with columns of its own."""

    def table(own_seed: int, strength: float) -> Table:
        drawn = cohort(own_seed, 2 * per_class)
        return replace(drawn, X=drawn.X + (strength - 1) * np.outer(drawn.y, SHIFTS))

    first, second = (trained(table(FRESH + 2 * seed + i, strength), seed)[0] for i, strength in enumerate(strengths))
    lead = Comparison(first, second).lead
    return lead.low > 0 or lead.high < 0


def differences(_: Path) -> None:
    pairs = {"Each could reach an AUC of 0.81": (1, 1), "Both useless": (0, 0)}
    print_table(
        ["Share declared different", "10 + 10 rows", "30 + 30 rows"],
        (
            [title, *(in_runs(partial(differ, size, strengths), STUDIES).mean() for size in (10, 30))]
            for title, strengths in pairs.items()
        ),
    )


def on_noise(seed: int) -> tuple[float, bool]:
    X, y = np.random.default_rng(seed).normal(size=(60, 10)), np.arange(60) % 2
    study = analyze(pl.DataFrame(X, orient="row").with_columns(label=y), "label", seed=seed, jobs=1)
    score = study.to_dict()["score"]
    return score["auc"], score["auc_interval"][0] > 0.5


def noise(_: Path) -> None:
    header = ["`select`, 40 runs", "Mean AUC", "Share said to beat chance"]
    print_table(header, [["Pure noise, 60 x 10", *in_runs(on_noise, 40).mean(axis=0)]])


if __name__ == "__main__":
    run(__doc__, {"coverage": coverage, "differences": differences, "noise": noise})
