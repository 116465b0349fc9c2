"""A finished model on another cohort. Nothing is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Exclusion, Message, Note, Severity, counted, listed
from lvqkit._base.wording import Wording
from lvqkit.core.model import Model
from lvqkit.core.preprocessing.base import observed_mean, observed_median
from lvqkit.deployment.batch_checks import empty_columns, unit_factors, unknown_levels
from lvqkit.deployment.independence import Overlap, overlap_of
from lvqkit.deployment.ranges import raw_ranges, well_outside
from lvqkit.deployment.row_checks import beyond_training, check_steps, far_cells, no_call_reasons
from lvqkit.evaluation.bootstrap import as_plain
from lvqkit.evaluation.comparison import Comparison
from lvqkit.evaluation.measure import Estimates
from lvqkit.persistence.output import with_identifiers
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.options import Plan
from lvqkit.study.result import Result
from lvqkit.study.summary import performance_facts
from lvqkit.study.tasks import task_of_model
from lvqkit.tables.new_rows import NewRows

AGAINST = "against"  # the key of another model among a cohort's comparators
# Above this number of rows beyond the training range, and this share, the cohort has moved as a whole.
_FEW_SLIPS = 3
_MOVED = 0.25
_NOT_OF_A_RIVAL = ("training_rows", "training_subjects", "no_call", "miscalibrated")  # counted apart, or no bar


@dataclass(frozen=True)
class Shift:
    """A marker whose values in a cohort differ from those in training."""

    feature: str
    trained: float  # the median; NaN if the model's file does not have it
    here: float  # the median in the cohort
    is_share: bool = False  # whether both are the shares of yes in a yes/no marker instead


@dataclass(frozen=True, kw_only=True)
class Cohort(Result):
    """The result of a finished model on another cohort."""

    predictor: Predictor
    rows: NewRows  # that were scored
    shifts: list[Shift]  # the largest first
    n_seen: int  # rows that were left out, since they or their subjects trained the model
    n_unreadable: int  # rows that were left out, since the model gives them no call
    messages: list[Message]
    other_units: list[str]  # markers that are several times as large or as small as in training, of either model
    shifts_against: list[Shift]  # of another model's markers

    @property
    def model(self) -> Model:
        return self.predictor.model

    @property
    def against(self) -> Comparison | None:
        """The comparison with another model on the same rows, if one was given."""
        return self.comparators.get(AGAINST)

    @property
    def training(self) -> Estimates | None:
        """The held-out estimates of the model's own study, if its file has them."""
        provenance = self.predictor.provenance
        return None if provenance is None else self.held_out.stored_estimates(provenance.score)

    @property
    def has_held(self) -> bool:
        """Whether the concordance beats chance, and is at most 0.05 below that of the model's own study."""
        trained = self.training[self.held_out.measure.name] if self.training else None
        return bool(trained and self.held_out.beats_chance and self.held_out.concordance.value >= trained.value - 0.05)

    @property
    def is_unharmed(self) -> bool:
        """Whether the model has held and is calibrated, with no marker in another unit."""
        return self.has_held and not self.held_out.is_miscalibrated and not self.other_units

    def columns(self) -> dict[str, list[Any]]:
        """The columns of `held_out.csv`."""
        subgroups = {name: levels.tolist() for name, levels in self.subgroup_levels.items()}
        identifiers = self.rows.identifiers or {"row": self.rows.origin.lines.tolist()}
        columns = self.held_out.columns()
        if self.against is not None:
            truth_columns = self.held_out.truth_columns
            of_other = self.against.other.columns()
            columns |= {f"{AGAINST}_{name}": cells for name, cells in of_other.items() if name not in truth_columns}
        return with_identifiers(identifiers | subgroups, columns)

    def summary(self, wording: Wording) -> dict[str, Any]:
        """All that `result.json` holds, but for the headline."""
        truth = self.held_out.truth
        facts = {
            "lvqkit": __version__,
            "n_samples": len(truth),
            "n_features": len(self.predictor.used_names),
            "outcome": truth.outcome.kind,
            "classes": truth.outcome.sizes,
            "n_groups": None if truth.groups is None else int(truth.groups.max()) + 1,
            "notes": [wording.sentence(message) for message in self.messages if not message.is_warning],
            "settings": truth.settings,
            "warnings": [wording.sentence(message) for message in self.messages if message.is_warning],
            "training": None,
            "shifted": [shift.feature for shift in self.shifts],
            "n_training_rows": self.n_seen,
            "n_unscored": self.n_unreadable,
            **performance_facts(self),
        }
        facts["score"] |= as_plain({"all": self.held_out.score_if_any})
        if self.predictor.provenance and self.training:
            facts["training"] = {"n": sum(self.predictor.provenance.classes.values()), **as_plain(self.training)}
        if self.against is not None:
            leads = {f"{name}_difference": lead for name, lead in self.against.leads.items()}
            facts["comparators"][AGAINST] |= as_plain(leads)
            facts["comparators"][AGAINST]["shifted"] = [shift.feature for shift in self.shifts_against]
        return facts


def open_questions(predictor: Predictor, rows: NewRows, asked: Plan) -> list[Message]:
    """All that must be answered before this model is scored on these rows."""
    return [
        *(message for message in rows.messages if message.is_question),
        *task_of_model(predictor, asked).cohort_questions(predictor, rows),
        *unknown_levels(predictor, rows),
        *empty_columns(predictor, rows),
        *overlap_of(predictor.reference, rows, asked).questions,
    ]


def validated(predictor: Predictor, rows: NewRows, asked: Plan) -> Cohort:
    """Score the rows that did not train the model, and to which it gives a call. No question may be open."""
    check_steps(predictor, rows)
    overlap = overlap_of(predictor.reference, rows, asked)
    is_seen = overlap.training_rows | overlap.of_training_subjects
    is_other_unit = np.zeros(0, dtype=bool)
    if not is_seen.all():
        is_other_unit = unit_factors(predictor, rows.X[~is_seen]) != 1
    reasons, n_beyond = _no_calls(predictor, rows, ~is_seen, is_other_unit)
    has_no_call = reasons != ""
    left_out = list(_left_out(overlap, reasons, rows))
    if (is_seen | has_no_call).all():
        remedy = "Give a cohort of other people." if is_seen.any() else ""
        if overlap.of_training_subjects.any():
            remedy += " If only their names agree, {pass} {@independent_rows=True} too."
        raise InputError(Note("no_rows", "No row is left to score. {reason}", remedy, reason=left_out[0]))

    rows = rows.take(~(is_seen | has_no_call))
    task = task_of_model(predictor, asked)
    truth, guesses = task.cohort_truth(predictor, rows)
    held_out = truth.judge(task.predict(predictor.model, rows.X))
    strata = 1 - truth.outcome.strata if held_out.is_reversed else truth.outcome.strata
    shifts = _shifts(predictor, rows.X, strata)
    doubts = [*_doubts_of_values(predictor, shifts, n_beyond), *task.cohort_doubts(held_out), *left_out]
    return Cohort(
        held_out=held_out,
        comparators={},
        subgroup_levels=rows.subgroups,
        predictor=predictor,
        rows=rows,
        shifts=shifts,
        n_seen=int(is_seen.sum()),
        n_unreadable=int(has_no_call.sum()),
        messages=[*(doubt.changed(severity=Severity.WARNING) for doubt in doubts), *rows.messages, *guesses],
        other_units=list(compress(predictor.schema.shown_names, is_other_unit)),
        shifts_against=[],
    )


def _no_calls(predictor: Predictor, rows: NewRows, is_new: Array, is_other_unit: Array) -> tuple[Array, int]:
    """Why each new row gets no call, as in `predict`; and how many are scored although they are beyond the range.

    Where a column has moved as a whole, that is the finding. To score only the rows that stayed would hide it.
    """
    reasons = np.full(len(is_new), "", dtype=object)
    if not is_new.any():
        return reasons, 0
    new = rows.take(is_new)
    is_beyond = beyond_training(predictor, new.X) != ""
    if is_beyond.sum() <= max(_FEW_SLIPS, _MOVED * len(new.X)) and not is_other_unit.any():
        reasons[is_new] = no_call_reasons(predictor, new)
        return reasons, 0
    has_moved = is_other_unit | (far_cells(predictor, new.X).sum(axis=0) > _FEW_SLIPS)
    slips = beyond_training(predictor, new.X, ignored=has_moved)
    reasons[is_new] = np.where(slips != "", slips, no_call_reasons(predictor, new, checks_range=False))
    return reasons, int((is_beyond & (reasons[is_new] == "")).sum())


def check_comparable(first: Predictor, second: Predictor) -> None:
    """Refuse two models for different kinds of outcome."""
    own = first.model.outcome_kind
    other = second.model.outcome_kind
    if own != other:
        text = "The model's kind of outcome is {own}, and that of {@against} is {other}."
        raise InputError(Note("other_classes", text, "Compare models of the same outcome.", own=own, other=other))


def compared(first: Cohort, second: Cohort) -> Cohort:
    """The first model's result on the rows that can test both, with the second as its comparator."""
    if list(first.held_out.truth.outcome.sizes) != list(second.held_out.truth.outcome.sizes):
        text = "The model's classes are {own}, and those of {@against} are {others}."
        own = listed(first.held_out.truth.outcome.sizes)
        others = listed(second.held_out.truth.outcome.sizes)
        raise InputError(Note("other_classes", text, "Compare models of the same classes.", own=own, others=others))
    is_shared = np.isin(first.rows.origin.lines, second.rows.origin.lines)
    if not is_shared.any():
        raise InputError(Note("no_rows", "No row can test both models.", "Give a cohort of other people."))
    held_out = first.held_out.take(is_shared)
    predictions = second.held_out.predictions.take(np.isin(second.rows.origin.lines, first.rows.origin.lines))
    omitted_codes = {*(message.code for message in first.rows.messages), *_NOT_OF_A_RIVAL}
    messages = list(first.messages)
    for message in second.messages:
        if message.is_warning and message.code not in omitted_codes:
            messages.append(Note("rival", "Of the other model: {doubt}", warning=True, doubt=message))
    n_lost = int((~is_shared).sum())
    if n_lost:
        rows = Exclusion(n_lost, "as unfit to test the other model")
        text = "Left out, since they trained the other model or get no call from it: {rows}."
        messages.append(Note("other_model", text, warning=True, rows=rows))
    shared_rows = first.rows.take(is_shared)
    return replace(
        first,
        held_out=held_out,
        comparators={AGAINST: Comparison(held_out, held_out.truth.judge(predictions), "the other model")},
        subgroup_levels=shared_rows.subgroups,
        rows=shared_rows,
        messages=messages,
        other_units=list(dict.fromkeys([*first.other_units, *second.other_units])),
        shifts_against=second.shifts,
    )


def _left_out(overlap: Overlap, reasons: Array, rows: NewRows) -> Iterator[Message]:
    """Notes that count the rows which are not scored: training rows, their subjects', and those without a call."""
    for code, mask, why in (
        ("training_rows", overlap.training_rows, "since they were in the training table"),
        ("training_subjects", overlap.of_training_subjects, "since their subjects trained the model"),
    ):
        if mask.any():
            yield Note(code, "Left out, {why}: {rows}.", why=why, rows=Exclusion(int(mask.sum()), why))
    lacking = np.flatnonzero(reasons != "")
    if len(lacking):
        text = "Not scored, since the model gives them no call: {rows}. In {place}, {reason}."
        remedy = "The figures hold for the rows that get a call; predict says why for each of the others."
        lost = Exclusion(len(lacking), "since the model gave them no call")
        yield Note("no_call", text, remedy, rows=lost, place=rows.origin.place(lacking[0]), reason=reasons[lacking[0]])


def _shifts(predictor: Predictor, X: Array, strata: Array) -> list[Shift]:
    """The model's markers whose values differ from the training rows' within the strata, the largest change first."""
    used = predictor.used(X)
    reference = predictor.reference
    if reference is None:
        moved = np.isin(np.arange(X.shape[1]), _unlike_training(predictor, X))[predictor.model.span.active]
    else:
        moved = reference.shifted(used, strata)
    trained = np.full(len(moved), np.nan) if reference is None else reference.medians
    here = observed_median(used)
    is_share = np.zeros(len(moved), dtype=bool)
    if reference is not None and reference.magnitudes is not None:
        schema = predictor.schema
        is_yes_or_no = [
            level is not None or (column in schema.binary and schema.ranges[column][0] == 0)
            for column, level in schema.features
        ]
        is_share = np.array(is_yes_or_no)[predictor.model.span.active]
        n_yes = reference.magnitudes[0].sum(axis=0)[predictor.model.span.active]
        trained = np.where(is_share, n_yes / reference.counts.sum(axis=0).clip(1), trained)
        here = np.where(is_share, observed_mean(used), here)
    relative_change = np.abs(here - trained) / (np.abs(here) + np.abs(trained) + 1e-300)
    order = np.argsort(-relative_change, kind="stable")
    names = predictor.used_names
    return [Shift(names[i], float(trained[i]), float(here[i]), bool(is_share[i])) for i in order[moved[order]]]


def shifted_variables(predictor: Predictor, shifts: list[Shift]) -> list[str]:
    """The names of the shifted markers, among which a category stands once."""
    schema = predictor.schema
    column_of = {name: column for name, (column, _) in zip(schema.feature_names, schema.features, strict=True)}
    columns = dict.fromkeys(column_of[shift.feature] for shift in shifts)
    return [schema.names.get(column, column) for column in columns]


def _unlike_training(predictor: Predictor, X: Array) -> Array:
    """The columns with many values well outside the training range or, if that is unknown, far from the mean."""
    if predictor.schema.ranges:
        is_outside = well_outside(X, *raw_ranges(predictor))
    else:
        coordinates = predictor.model.coordinates
        deviations = np.abs(coordinates.standardize(X) - coordinates.standard.middle)
        is_outside = (deviations > 6) & (coordinates.standard.scale != 1)
    n_observed = (~np.isnan(X)).sum(axis=0)
    n_needed = np.maximum(n_observed / 4, np.clip(n_observed, 1, 3))
    return np.flatnonzero(is_outside.sum(axis=0) >= n_needed)


def _doubts_of_values(predictor: Predictor, shifts: list[Shift], n_beyond: int) -> Iterator[Message]:
    """Notes on markers that have shifted, on rows beyond the training range, and on a file that cannot tell."""
    names = [shift.feature for shift in shifts]
    if names:
        text = "These differ from the training table's, by more than chance and the mix of outcomes explain: {names}."
        remedy = "Another kind of subject does that, and so does another unit or assay."
        yield Note("shifted", text, remedy, columns=names, names=listed(shifted_variables(predictor, shifts), 10))
    if n_beyond:
        text = "{count} are far from the training rows. They are scored, to show what the shift does, but would get "
        text += "no call from predict."
        yield Note("beyond_range", text, "Convert their units, or run {@recalibrate}.", count=counted(n_beyond, "row"))
    if predictor.reference is None:
        text = (
            "The model's file has no summary of its training rows, so only gross shifts, and no shared rows, are seen."
        )
        yield Note("no_reference", text, "Train it again with {@select=True}.")
