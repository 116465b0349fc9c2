"""A finished model on another cohort. Nothing is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Exclusion, Message, Note, Option, Question, Severity, counted, listed, quoted
from lvqkit._base.wording import Wording
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.deployment.batch_checks import empty_columns, unit_factors, unknown_levels
from lvqkit.deployment.independence import Overlap, overlap_of
from lvqkit.deployment.ranges import raw_ranges
from lvqkit.deployment.row_checks import beyond_training, check_steps, far_cells, no_call_reasons
from lvqkit.evaluation.bootstrap import FIGURES
from lvqkit.evaluation.performance import HeldOut, Truth
from lvqkit.evaluation.scores import Answers, Score, as_plain
from lvqkit.evaluation.subgroups import Subgroups, subgroup_facts, subgroups_of
from lvqkit.persistence.output import with_identifiers
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.checks.positive import class_named, which_is_positive
from lvqkit.plan.options import Plan
from lvqkit.study.summary import decision_facts
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.new_rows import NewRows

_FEW_SLIPS, _MOVED = 3, 0.25  # rows beyond the training range, and their share, above which the cohort has moved
_NOT_OF_A_RIVAL = ("training_rows", "training_subjects", "no_call", "miscalibrated")  # counted apart, or no bar


@dataclass(frozen=True)
class Shift:
    feature: str
    trained: float  # medians; NaN if the model's file does not have it
    here: float


@dataclass(frozen=True)
class Cohort:
    predictor: Predictor
    held_out: HeldOut
    rows: NewRows  # that were scored
    shifts: list[Shift]  # the largest first
    n_seen: int  # rows that were left out, since they or their subjects trained the model
    n_unreadable: int  # rows that were left out, since the model gives them no call
    messages: list[Message]
    other_units: list[str]  # markers that are several times as large or as small as in training, of either model
    against: HeldOut | None  # another model's answers for the same rows
    shifts_against: list[Shift]  # of that model's markers

    @property
    def training(self) -> dict[str, Any] | None:
        """The held-out figures of the model's own study, for the class that is positive here."""
        truth, provenance = self.held_out.truth, self.predictor.provenance
        if provenance is None:
            return None
        figures = provenance.score
        if truth.about is not None:
            figures = figures["by_class"][str(truth.labels[truth.about])]
        keys = (name + suffix for name in FIGURES for suffix in ("", "_interval"))
        return {"n": sum(provenance.classes.values()), **{key: figures[key] for key in keys}}

    @cached_property
    def leads(self) -> dict[str, Score | None]:
        """Over the other model, in each of the `FIGURES`."""
        assert self.against is not None
        pairs = zip(FIGURES, self.held_out.overall_draws, self.against.overall_draws, strict=True)
        return {name: self.held_out.truth.bootstrap.difference(own, other) for name, own, other in pairs}

    @cached_property
    def subgroups(self) -> Subgroups:
        return subgroups_of(self.held_out, self.rows.subgroups)

    def columns(self) -> dict[str, list[Any]]:
        """For `held_out.csv`."""
        subgroups = {name: cells.tolist() for name, cells in self.rows.subgroups.items()}
        identifiers = self.rows.identifiers or {"row": self.rows.origin.lines.tolist()}
        columns = self.held_out.columns()
        if self.against is not None:
            columns |= {f"against_{name}": cells for name, cells in self.against.columns().items() if name != "truth"}
        return with_identifiers(identifiers | subgroups, columns)

    def summary(self, wording: Wording) -> dict[str, Any]:
        truth, (claimed, observed) = self.held_out.truth, self.held_out.calibration()
        score = {"metric": truth.scoring, **as_plain({"all": self.held_out.score}), "baseline": 1 / len(truth.labels)}
        roc, comparators = self.held_out.roc, {}
        if self.against is not None:
            leads = {f"{name}_difference": lead for name, lead in self.leads.items()}
            comparators["against"] = as_plain(self.against.overall | leads)
            comparators["against"]["shifted"] = [shift.feature for shift in self.shifts_against]
        return {
            "lvqkit": __version__,
            "n_samples": len(truth.y),
            "n_features": len(self.predictor.used_names),
            "classes": truth.sizes,
            "n_groups": None if truth.groups is None else int(truth.groups.max()) + 1,
            "notes": [wording.sentence(one) for one in self.messages if not one.is_warning],
            "settings": {"seed": truth.seed, "prevalence": truth.prevalence},
            "warnings": [wording.sentence(one) for one in self.messages if one.is_warning],
            "score": score | self.held_out.figures(),
            "calibration": {"claimed": claimed.tolist(), "observed": observed.tolist()},
            "training": self.training,
            "comparators": comparators,
            "cutoffs": [one.plain() for one in roc.cutoffs] if roc else [],
            "shifted": [shift.feature for shift in self.shifts],
            "n_training_rows": self.n_seen,
            "n_unscored": self.n_unreadable,
            **subgroup_facts(self.subgroups),
            **decision_facts(truth, self.predictor.model),
        }


def open_questions(predictor: Predictor, rows: NewRows, asked: Plan) -> list[Message]:
    """All that must be answered before this model is scored on these rows."""
    return [
        *(message for message in rows.messages if message.is_question),
        *_unknown_classes(predictor, rows),
        *unknown_levels(predictor, rows),
        *empty_columns(predictor, rows),
        *overlap_of(predictor.reference, rows, asked).questions,
    ]


def validated(predictor: Predictor, rows: NewRows, asked: Plan) -> Cohort:
    """Score the rows that did not train the model, and to which it gives a call. No question may be open."""
    check_steps(predictor, rows)
    overlap = overlap_of(predictor.reference, rows, asked)
    seen = overlap.training_rows | overlap.of_training_subjects
    is_other_unit = unit_factors(predictor, rows.X[~seen]) != 1 if not seen.all() else np.zeros(0, dtype=bool)
    reasons, n_beyond = _no_calls(predictor, rows, ~seen, is_other_unit)
    lacking = reasons != ""
    left_out = list(_left_out(overlap, reasons, rows))
    if (seen | lacking).all():
        remedy = "Give a cohort of other people."
        if overlap.of_training_subjects.any():
            remedy += " If only their names agree, {pass} {@independent_rows=True} too."
        raise InputError(
            Note("no_rows", "No row is left to score. {reason}", remedy * bool(seen.any()), reason=left_out[0])
        )
    rows = rows.take(~(seen | lacking))
    y = _class_indices(predictor, rows)
    prevalence = asked.prevalence
    model, reference = predictor.model, predictor.reference
    labels = predictor.classes
    if prevalence is not None and len(labels) > 2:
        raise InputError(Note("unused_option", "{@prevalence} is for two classes.", "Leave it out."))
    index, said = _positive(predictor, asked.positive, prevalence)
    shares = np.full(len(labels), 1 / len(labels)) if reference is None else reference.shares
    if prevalence is None and predictor.has_stated_prevalence and index is not None:
        prevalence = float(shares[index])
    groups = None if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]
    truth = Truth(labels.tolist(), y, groups, index, shares, prevalence, "balanced_accuracy", asked.seed, False)
    held_out = HeldOut(truth, Answers(model.probabilities(rows.X), model.predict(rows.X)))
    shifts = _shifts(predictor, rows.X, 1 - y if are_swapped(held_out) else y)
    warnings = (
        one.changed(severity=Severity.WARNING) for one in (*_doubts(predictor, held_out, shifts, n_beyond), *left_out)
    )
    units = list(compress(predictor.schema.shown_names, is_other_unit))
    return Cohort(
        predictor,
        held_out,
        rows,
        shifts,
        int(seen.sum()),
        int(lacking.sum()),
        [*warnings, *rows.messages, *said],
        units,
        against=None,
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


def compared(first: Cohort, second: Cohort) -> Cohort:
    """The first, on the rows that can test both, with the second's answers beside its own."""
    if list(first.held_out.truth.sizes) != list(second.held_out.truth.sizes):
        text = "The model's classes are {own}, and those of {@against} are {others}."
        own, others = (listed(one.held_out.truth.sizes) for one in (first, second))
        raise InputError(Note("other_classes", text, "Compare models of the same classes.", own=own, others=others))
    is_shared = np.isin(first.rows.origin.lines, second.rows.origin.lines)
    if not is_shared.any():
        raise InputError(Note("no_rows", "No row can test both models.", "Give a cohort of other people."))
    held_out = first.held_out.of_rows(is_shared)
    answers = second.held_out.of_rows(np.isin(second.rows.origin.lines, first.rows.origin.lines)).answers
    of_table = {message.code for message in first.rows.messages}
    doubts = (one for one in second.messages if one.is_warning and one.code not in {*of_table, *_NOT_OF_A_RIVAL})
    messages = [
        *first.messages,
        *(Note("rival", "Of the other model: {doubt}", warning=True, doubt=one) for one in doubts),
    ]
    if lost := int((~is_shared).sum()):
        rows = Exclusion(lost, "as unfit to test the other model")
        text = "Left out, since they trained the other model or get no call from it: {rows}."
        messages.append(Note("other_model", text, warning=True, rows=rows))
    against = HeldOut(held_out.truth, answers)
    return replace(
        first,
        held_out=held_out,
        rows=first.rows.take(is_shared),
        messages=messages,
        other_units=list(dict.fromkeys([*first.other_units, *second.other_units])),
        against=against,
        shifts_against=second.shifts,
    )


def are_swapped(held_out: HeldOut) -> bool:
    """No change of unit or site makes a model reliably wrong."""
    auc = held_out.overall["auc"]
    return len(held_out.truth.labels) == 2 and auc is not None and auc.high < 0.5 and auc.value < 0.35


def _left_out(overlap: Overlap, reasons: Array, rows: NewRows) -> Iterator[Message]:
    for code, mask, why in (
        ("training_rows", overlap.training_rows, "since they were in the training table"),
        ("training_subjects", overlap.of_training_subjects, "since their subjects trained the model"),
    ):
        if mask.any():
            yield Note(code, "Left out, {why}: {rows}.", why=why, rows=Exclusion(int(mask.sum()), why))
    if len(lacking := np.flatnonzero(reasons != "")):
        text = "Not scored, since the model gives them no call: {rows}. In {place}, {reason}."
        remedy = "The figures hold for the rows that get a call; predict says why for each of the others."
        lost = Exclusion(len(lacking), "since the model gave them no call")
        yield Note("no_call", text, remedy, rows=lost, place=rows.origin.place(lacking[0]), reason=reasons[lacking[0]])


def _positive(predictor: Predictor, given: str | None, prevalence: float | None) -> tuple[int | None, list[Message]]:
    """Its index, and what there is to say of it."""
    names = [str(label) for label in predictor.classes.tolist()]
    if given is not None:
        return names.index(class_named(given, names)), []
    if predictor.model.decision is not None:
        return predictor.model.decision.positive, []
    if len(names) > 2:
        return None, []
    finding = which_is_positive(names, predictor.schema.target, None if prevalence is None else "prevalence")
    if finding.is_question:
        raise InputError(finding)
    return names.index(str(finding.values["value"])) if finding.is_guess else None, [finding]


def _class_indices(predictor: Predictor, rows: NewRows) -> Array:
    """Each row's index into the model's classes, or -1."""
    assert rows.labels is not None
    known = [str(label) for label in predictor.classes.tolist()]
    return np.array([index_among(name, known) for name in rows.labels.names])[rows.labels.codes]


def _unknown_classes(predictor: Predictor, rows: NewRows) -> Iterator[Message]:
    assert rows.labels is not None
    codes = np.unique(rows.labels.codes[_class_indices(predictor, rows) < 0])
    is_asked = any(message.code in ("coded_label", "control_label") for message in rows.messages)
    if len(codes) and not is_asked:
        text = "The cohort has the labels {strange}, and the model's classes are {known}."
        remedy = "Rename them with {@merge=CLASS=LABEL}, or leave them out with {@classes}."
        strange = listed(rows.labels.names[code] for code in codes)
        known = listed(map(str, predictor.classes.tolist()), 20)
        answers = [Option("merge"), Option("classes")]
        yield Question("unknown_classes", text, remedy, answers=answers, strange=strange, known=known)


def _shifts(predictor: Predictor, X: Array, y: Array) -> list[Shift]:
    used, reference = predictor.used(X), predictor.reference
    if reference is None:
        moved = np.isin(np.arange(X.shape[1]), _unlike_training(predictor, X))[predictor.model.span.active]
    else:
        moved = reference.shifted(used, y)
    trained, here = np.full(len(moved), np.nan) if reference is None else reference.medians, observed_median(used)
    order = np.argsort(-np.abs(here - trained) / (np.abs(here) + np.abs(trained) + 1e-300), kind="stable")
    names = predictor.used_names
    return [Shift(names[i], float(trained[i]), float(here[i])) for i in order[moved[order]]]


def _unlike_training(predictor: Predictor, X: Array) -> Array:
    """Measurements of which many are well outside the training range or, if that is unknown, far from the mean."""
    coordinates, schema = predictor.model.coordinates, predictor.schema
    low, high = raw_ranges(predictor)
    outside = (np.where(low > 0, low / 2, 2 * low - high) > X) | (2 * high - low < X)
    if not schema.ranges:
        outside = (np.abs(coordinates.standardize(X) - coordinates.standard.middle) > 6) & (
            coordinates.standard.scale != 1
        )
    count = (~np.isnan(X)).sum(axis=0)
    return np.flatnonzero(outside.sum(axis=0) >= np.maximum(count / 4, np.clip(count, 1, 3)))


def _doubts(predictor: Predictor, held_out: HeldOut, shifts: list[Shift], n_beyond: int) -> Iterator[Message]:
    labels, y, predicted = held_out.truth.labels, held_out.truth.y, held_out.answers.predicted
    if are_swapped(held_out):
        text = "The AUC is far below one half, so the cohort's labels may be swapped, or coded the other way round."
        yield Note("swapped", text, "Check them; {@merge=CLASS=LABEL} renames one.", answers=[Option("merge")])
    if names := [shift.feature for shift in shifts]:
        shown = predictor.shown_names
        text = (
            "The scales differ from the training table's, by more than chance and the mix of classes explain: {names}."
        )
        remedy = "Check the units, the assay and the population before you read the figures."
        yield Note("shifted", text, remedy, columns=names, names=listed(shown[name] for name in names))
    if n_beyond:
        text = "{count} are far from the training rows. They are scored, to show what the shift does, but would get "
        text += "no call from predict."
        yield Note("beyond_range", text, "Convert their units, or run {@recalibrate}.", count=counted(n_beyond, "row"))
    if len(np.unique(y)) == 1:
        yield Note(
            "one_class", "The cohort has only the class {label}, so there is no AUC.", label=quoted(str(labels[y[0]]))
        )
    elif len(np.unique(predicted)) == 1:
        yield Note(
            "one_answer", "The model puts every row in the class {label}.", label=quoted(str(labels[predicted[0]]))
        )
    if held_out.beats_chance and held_out.is_miscalibrated:
        text = "The model still tells the classes apart, but its probabilities are off on this cohort."
        yield Note("miscalibrated", text, "Run {@recalibrate} to set them and the cut-off for this site.")
    if predictor.reference is None:
        text = (
            "The model's file has no summary of its training rows, so only gross shifts, and no shared rows, are seen."
        )
        yield Note("no_reference", text, "Train it again with {@select=True}.")
