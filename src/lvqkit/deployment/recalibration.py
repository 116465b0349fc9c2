"""Recalibration: the same model, with its link set for another site."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note
from lvqkit._base.wording import Wording
from lvqkit.core.fingerprints import name_prints
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.base import levelled
from lvqkit.core.reference import Provenance, Reference
from lvqkit.deployment.cohort import Cohort
from lvqkit.estimators.state import with_fields
from lvqkit.evaluation.bootstrap import as_plain
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.persistence.model_file import predictor_of
from lvqkit.persistence.predictor import Predictor
from lvqkit.study.summary import score_facts
from lvqkit.tables.cells.spellings import label_form
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.schema import Schema

FOLDS = 5
FEWEST = 10  # subjects of each class, or events
_NOW_MENDED = ("miscalibrated", "one_answer", "no_reference", "beyond_range")  # the codes of warnings that are dropped


@dataclass(frozen=True)
class Refit:
    """A model whose link was fitted anew to a cohort, and how it did before and after."""

    model: Model
    before: HeldOut
    after: HeldOut  # each row was predicted after a recalibration to the other folds
    slope: float | None  # None if the rows were too few, and only the level was set
    settings: dict[str, Any]  # that the new model's file records
    messages: list[Message]


@dataclass(frozen=True, kw_only=True)
class Recalibrated(Cohort):
    """A recalibrated model's result."""

    estimator: Any
    before: HeldOut
    slope: float | None  # as in `Refit`

    @property
    def is_needless(self) -> bool:
        """Whether the earlier model was not clearly off, and the new one predicts no better."""
        return not self.before.is_miscalibrated and self.held_out.prediction_error >= self.before.prediction_error

    def summary(self, wording: Wording) -> dict[str, Any]:
        facts: dict[str, Any] = {"slope": self.slope, "before": self.before.figures()}
        return super().summary(wording) | {"recalibration": facts}


def recalibrated(estimator: Any, cohort: Cohort, refit: Refit, origin: dict[str, str]) -> Recalibrated:
    """Put a refitted model into a copy of its estimator, with the site's ranges, reference and figures.

    `origin` has the hashes of the cohort's data and of the old model.
    """
    old = cohort.predictor
    truth = refit.after.truth
    new = with_fields(
        estimator,
        model_=refit.model,
        schema_=_with_ranges(estimator.schema_, old, cohort.rows.X),
        reference_=_reference(old, cohort.rows, truth.outcome.strata, truth.shares),
        provenance_=_provenance(old, refit, origin),
    )
    messages = [message for message in cohort.messages if message.code not in _NOW_MENDED]
    parts = {field.name: getattr(cohort, field.name) for field in fields(cohort)}
    parts |= {"predictor": predictor_of(new, new.schema_), "held_out": refit.after}
    parts["messages"] = [*messages, *refit.messages]
    return Recalibrated(**parts, estimator=new, before=refit.before, slope=refit.slope)


def check_signal(before: HeldOut) -> None:
    """Refuse a cohort on which the model does no better than chance."""
    if before.concordance.value <= 0.5:
        text = "On this cohort the model has {measure} of {value:.2f}, no better than chance. "
        text += "No calibration can mend that."
        facts: dict[str, Any] = {"measure": before.measure.with_article, "value": before.concordance.value}
        raise InputError(Note("no_signal", text, "Check the outcome's coding and the units.", **facts))


def _with_ranges(schema: Schema, old: Predictor, X: Array) -> Schema:
    """The schema with each range widened to the site's usual values, which are no reason to withhold a call."""
    ranges = dict(schema.ranges)
    for (column, _), values in zip(old.schema.features, X.T, strict=True):
        if column in ranges and column not in schema.binary:
            low, high = np.nanquantile(values, [0.05, 0.95]).tolist()
            ranges[column] = [min(low, ranges[column][0]), max(high, ranges[column][1])]
    return replace(schema, ranges=ranges)


def _reference(old: Predictor, rows: NewRows, y: Array, shares: Array) -> Reference:
    """The new model's reference: this site's values, with the fingerprints of its rows and of the training rows."""
    here = Reference.of(levelled(old.model.coordinates.steps, rows.X), old.model.span.active, y, shares, rows.X)
    if rows.subject_column is not None:
        names = filter(None, rows.names[rows.subject_column].tolist())
        here = replace(here, later_subjects=(name_prints(map(label_form, names)),))
    first = old.reference
    if first is None:
        return here
    return replace(
        here,
        fingerprints=np.sort(np.r_[here.fingerprints, first.fingerprints]),
        rounded=here.rounded if first.rounded is None else np.unique(np.r_[here.rounded, first.rounded]),
        subjects=first.subjects,
        subject_column=first.subject_column,
        later_subjects=(*first.later_subjects, *here.later_subjects),
    )


def _provenance(old: Predictor, refit: Refit, origin: dict[str, str]) -> Provenance:
    """What the new model's file records: the cohort, the new settings and figures, and the old provenance."""
    after = refit.after
    settings = dict(old.provenance.settings) if old.provenance else {}
    settings |= refit.settings | {"recalibrated_from": origin["model"]}
    score = score_facts(after) | as_plain({"score": after.score})
    study = old.provenance.study if old.provenance else ""
    return Provenance(__version__, origin["data"], after.truth.outcome.sizes, settings, score, old.provenance, study)
