"""A finished model on another cohort. Nothing is fitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import (
    WARNING,
    Exclusion,
    Guess,
    Note,
    Option,
    Question,
    Wording,
    listed,
    quoted,
    refuse_if_open,
    worded,
)
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.deployment.batch_checks import empty_columns, unknown_levels
from lvqkit.deployment.independence import Overlap, overlap_of
from lvqkit.deployment.row_checks import check_steps, coded_cells, unreadable
from lvqkit.evaluation.bootstrap import FIGURES
from lvqkit.evaluation.performance import HeldOut, Truth
from lvqkit.evaluation.scores import Answers, Score, as_plain
from lvqkit.evaluation.subgroups import Subgroups, subgroup_facts, subgroups_of
from lvqkit.persistence.output import with_identifiers
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.checks.positive import class_named, which_is_positive
from lvqkit.plan.options import Plan
from lvqkit.study.summary import decision_facts
from lvqkit.tables.checks.missing_codes import ANSWERS, is_answered
from lvqkit.tables.columns.levels import index_among
from lvqkit.tables.new_rows import NewRows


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
    n_unreadable: int  # rows that were left out, since there is nothing to judge them by
    notes: list[str]
    warnings: list[str]
    against: HeldOut | None  # another model's answers for the same rows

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
        return {
            "lvqkit": __version__,
            "n_samples": len(truth.y),
            "n_features": len(self.predictor.used_names),
            "classes": truth.sizes,
            "n_groups": None if truth.groups is None else int(truth.groups.max()) + 1,
            "notes": [worded(note, wording) for note in self.notes],
            "settings": {"seed": truth.seed, "prevalence": truth.prevalence},
            "warnings": [worded(warning, wording) for warning in self.warnings],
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


def validated(predictor: Predictor, rows: NewRows, asked: Plan) -> Cohort:
    check_steps(predictor, rows)
    y = _class_indices(predictor, rows)
    refuse_if_open([*unknown_levels(predictor, rows), *empty_columns(predictor, rows), *_codes(predictor, rows, asked)])
    overlap = overlap_of(predictor, rows, asked)
    seen = overlap.training_rows | overlap.of_training_subjects
    lacking = (unreadable(predictor, rows) != "") & ~seen
    left_out = list(_left_out(overlap, lacking))
    if (seen | lacking).all():
        text = "No row is left to score. {reason}"
        raise InputError(Note("no_rows", text, "Give a cohort of other people.", reason=left_out[0]))
    rows = rows.take(~(seen | lacking))
    y = y[~(seen | lacking)]
    prevalence = asked.prevalence
    model, reference = predictor.model, predictor.reference
    labels = predictor.classes
    if prevalence is not None and len(labels) > 2:
        raise InputError(Note("unused_option", "{@prevalence} is for two classes.", "Leave it out."))
    index, said = _positive(predictor, asked.positive, prevalence)
    shares = np.full(len(labels), 1 / len(labels)) if reference is None else reference.shares
    if prevalence is None and model.decision and model.decision.shift and index is not None:
        prevalence = float(shares[index])
    groups = None if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]
    truth = Truth(labels.tolist(), y, groups, index, shares, prevalence, "balanced_accuracy", asked.seed, False)
    held_out = HeldOut(truth, Answers(model.probabilities(rows.X), model.predict(rows.X)))
    shifts = _shifts(predictor, rows.X, 1 - y if are_swapped(held_out) else y)
    marked = [note.marked(False) for note in rows.notes if isinstance(note, Note) and note.is_warning]
    notes = [*(note for note in rows.notes if not note.startswith(WARNING)), *said]
    warnings: list[str] = [*_doubts(predictor, held_out, shifts), *left_out, *marked]
    return Cohort(predictor, held_out, rows, shifts, int(seen.sum()), int(lacking.sum()), notes, warnings, None)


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
    warnings = list(first.warnings)
    if lost := int((~is_shared).sum()):
        rows = Exclusion(lost, "as unfit to test the other model")
        text = "Left out, since they trained the other model or lack its columns: {rows}."
        warnings.append(Note("other_model", text, rows=rows))
    against = HeldOut(held_out.truth, answers)
    return replace(first, held_out=held_out, rows=first.rows.take(is_shared), warnings=warnings, against=against)


def are_swapped(held_out: HeldOut) -> bool:
    """No change of unit or site makes a model reliably wrong."""
    auc = held_out.overall["auc"]
    return len(held_out.truth.labels) == 2 and auc is not None and auc.high < 0.5 and auc.value < 0.35


def _codes(predictor: Predictor, rows: NewRows, asked: Plan) -> Iterator[Question]:
    coded = coded_cells(predictor, rows.X)
    for code in np.unique(rows.X[coded]).tolist():
        if not is_answered(f"{code:g}", asked):
            names = [predictor.schema.feature_names[i] for i in np.flatnonzero((coded & (code == rows.X)).any(axis=0))]
            missing, value = Option("missing", f"{code:g}"), Option("not_missing", f"{code:g}")
            text = "Is {code:g} in {names} a code for a missing value?"
            yield Question("missing_code", text, ANSWERS, code=code, names=listed(names), missing=missing, value=value)


def _left_out(overlap: Overlap, lacking: Array) -> Iterator[Note]:
    for code, mask, text in (
        ("training_rows", overlap.training_rows, "they were in the training table"),
        ("training_subjects", overlap.of_training_subjects, "their subjects trained the model"),
        ("empty_rows", lacking, "most of the model's columns are missing or a level is new"),
    ):
        if mask.any():
            outcome = "Not scored" if mask is lacking else "Left out"
            yield Note(code, f"{outcome}, since {text}: {{rows}}.", rows=Exclusion(int(mask.sum()), f"since {text}"))


def _positive(predictor: Predictor, given: str | None, prevalence: float | None) -> tuple[int | None, list[Note]]:
    """Its index, and what there is to say of it."""
    names = [str(label) for label in predictor.classes.tolist()]
    if given is not None:
        return names.index(class_named(given, names)), []
    if predictor.model.decision is not None:
        return predictor.model.decision.positive, []
    if len(names) > 2:
        return None, []
    finding = which_is_positive(names, predictor.schema.target, None if prevalence is None else "prevalence")
    if isinstance(finding, Question):
        raise InputError(finding)
    return names.index(str(finding.facts["value"])) if isinstance(finding, Guess) else None, [finding]


def _class_indices(predictor: Predictor, rows: NewRows) -> Array:
    assert rows.labels is not None
    known = [str(label) for label in predictor.classes.tolist()]
    indices = np.array([index_among(name, known) for name in rows.labels.names])
    if strange := [rows.labels.names[code] for code in np.unique(rows.labels.codes) if indices[code] < 0]:
        text = "The cohort has the labels {strange}, and the model's classes are {known}."
        remedy = "Rename them with {@merge=CLASS=LABEL}, or leave them out with {@classes}."
        raise InputError(Note("unknown_classes", text, remedy, strange=listed(strange), known=listed(known, 20)))
    return indices[rows.labels.codes]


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
    low, high = np.array([schema.ranges.get(column, [np.nan, np.nan]) for column, _ in schema.features]).T
    outside = (np.where(low > 0, low / 2, 2 * low - high) > X) | (2 * high - low < X)
    if not schema.ranges:
        outside = (np.abs(coordinates.standardize(X) - coordinates.standard.middle) > 6) & (
            coordinates.standard.scale != 1
        )
    count = (~np.isnan(X)).sum(axis=0)
    return np.flatnonzero(outside.sum(axis=0) >= np.maximum(count / 4, np.clip(count, 1, 3)))


def _doubts(predictor: Predictor, held_out: HeldOut, shifts: list[Shift]) -> Iterator[Note]:
    labels, y, predicted = held_out.truth.labels, held_out.truth.y, held_out.answers.predicted
    if are_swapped(held_out):
        text = "The AUC is far below one half, so the cohort's labels may be swapped, or coded the other way round."
        yield Note("swapped", text, "Check them; {@merge=CLASS=LABEL} renames one.")
    if names := [shift.feature for shift in shifts]:
        shown = predictor.shown_names
        text = (
            "The scales differ from the training table's, by more than chance and the mix of classes explain: {names}."
        )
        remedy = "Check the units, the assay and the population before you read the figures."
        yield Note("shifted", text, remedy, columns=names, names=listed(shown[name] for name in names))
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
