"""Fit candidates to one fold, and note what they say of its held-out rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.protocols import Scoring
from lvqkit.core.rows import Chunk
from lvqkit.estimators.configured import ConfiguredLVQ
from lvqkit.estimators.shrinkage import Anchor
from lvqkit.estimators.state import with_fields
from lvqkit.tuning.candidates import DEFAULT, Candidate, Shape
from lvqkit.validation.sample import Sample, reads_probabilities
from lvqkit.validation.splits import Split

Start = dict[str, Array]
_LARGEST_START = 10**6  # numbers
_UNSEEN = -50.0  # the log-odds of a class that the fold's training rows lack


class Trial(NamedTuple):
    score: float
    logits: Array
    start: Start  # where the fit ended, for its variations


class Setting(NamedTuple):
    """What all trials share."""

    shape: Shape
    scoring: Scoring
    arguments: dict[str, Any]

    def estimator(self, candidate: Candidate, **start: Any) -> ConfiguredLVQ:
        calibration = "auto" if reads_probabilities(self.scoring) else "training"
        return candidate.estimator(self.shape, calibration=calibration, **self.arguments | start)


def try_one(candidate: Candidate, start: Start, setting: Setting, sample: Sample, split: Split) -> Trial:
    with collecting():  # only the chosen model's concern the user
        fitted = sample.take(split[0]).fit(setting.estimator(candidate, **start))
    return trial_of(fitted, setting, sample, split)


def try_first(candidates: list[Candidate], setting: Setting, sample: Sample, split: Split) -> list[Trial]:
    """Those that differ only in their shrinkage share their fits."""
    train, models, parts = sample.take(split[0]), [], dict[Candidate, ConfiguredLVQ]()
    with collecting():
        default, classes = train.fit(setting.estimator(DEFAULT)), train.classes
        anchor = Anchor.of(default, Chunk(train.X, classes.indices_of(train.y, "y"), train.weight_or_ones), classes)
        for one in candidates:
            if (plain := replace(one, shrinkage=0.0)) not in parts:
                parts[plain] = default if one == DEFAULT else anchor.fit(setting.estimator(one))
            part = parts[plain]
            models.append(
                with_fields(default, model_=anchor.shrink(part.model_, one.shrinkage)) if one.shrinkage else part
            )
    return [trial_of(model, setting, sample, split) for model in models]


def trial_of(fitted: ConfiguredLVQ, setting: Setting, sample: Sample, split: Split) -> Trial:
    test, model, labels = sample.take(split[1]), fitted.model_, sample.classes.labels
    if np.isnan(score := test.score(fitted, setting.scoring)):
        raise InputError("The scoring gave NaN. Choose another scoring, or fewer folds.")
    logits = np.full((len(test.y), len(labels)), _UNSEEN)
    logits[:, np.searchsorted(labels, fitted.classes_)] = model.logits(test.X)
    numbers = model.omega.size // model.span.n_dimensions * fitted.n_features_in_
    # A rank beyond the data's leaves no valid start.
    if model.link.is_learned or numbers > _LARGEST_START or model.eigenvalues.shape[1] < (fitted.n_components or 0):
        return Trial(score, logits, {})
    return Trial(score, logits, {"prototype_init": fitted.prototypes_, "omega_init": model.span.expand(model.omega)})
