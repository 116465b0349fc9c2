"""What a reader should know before trusting a study's result."""

from collections.abc import Iterator

from lvqkit._base.notes import Message, Note, Option, listed
from lvqkit.study.result import Analysis
from lvqkit.tables.checks.repeats import fill_answers

_UNSTABLE = 0.5  # the share of the folds that use the model's features again
_RARE = 0.25  # a selection frequency
_OF_A_USED_COLUMN = {
    "identical_columns": "The model uses {names}, but another column has the same values. Find out which it is.",
    "fill_values": "The model uses {names}, where one value occurs again and again. It may be a limit or a gap.",
}


def doubts(analysis: Analysis) -> Iterator[Message]:
    """All warnings about a result: on chance and stability, on single markers, and on models that do better."""
    yield from _chance_or_instability(analysis)
    if analysis.estimator is not None and analysis.n_empty_folds:
        text = (
            "In {count} of the {total} repeats on parts of the samples, no feature was clearly linked to the outcome."
        )
        remedy = "The selection is on the edge of what these rows can show."
        yield Note("empty_folds", text, remedy, count=analysis.n_empty_folds, total=analysis.n_folds)
    if analysis.has_finding and analysis.selection:
        yield from _doubtful_markers(analysis)
    if analysis.markers.by_centre and analysis.selection:
        yield from _reversed_markers(analysis)
    names = analysis.table.schema.shown_names
    yield from analysis.resolved.task.doubts(analysis.held_out, analysis.markers, names, analysis.short_list)
    yield from _other_models(analysis)


def _chance_or_instability(analysis: Analysis) -> Iterator[Message]:
    """At most one warning: that the score may be chance, or else that the selection or some of it is unstable."""
    measure = analysis.held_out.measure.label
    has_model = analysis.estimator is not None
    reuse = analysis.reuse
    frequency = analysis.stability.frequency
    if analysis.held_out.concordance.low > 0.5 and not analysis.beats_chance:
        text = "The held-out {measure} is not clearly more than the covariates account for. Do not quote it."
        yield Note("chance", text, measure=measure)
    elif has_model and not analysis.beats_chance:
        text = "The held-out {measure} is not clearly above one half, so these features may be chance findings."
        yield Note("chance", text, measure=measure)
    elif analysis.noise and analysis.trained is None:
        return  # a short list is no finding, and its stability stands beside it
    elif has_model and reuse is not None and reuse < _UNSTABLE:
        text = "The selection changes much with the rows that it is given."
        yield Note("unstable", text, "Other features may do as well: see how often each was used again.")
    elif frequency is not None and (names := analysis.names([i for i in analysis.selected if frequency[i] < _RARE])):
        text = "Selected on all rows but seldom on parts of them, and so less certain than the rest: {names}."
        yield Note("seldom_selected", text, columns=names, names=listed(names))


def _other_models(analysis: Analysis) -> Iterator[Message]:
    """Warnings if the covariates alone predict, or if the comparator or all features do clearly better."""
    measure = analysis.held_out.measure.label
    if (alone := analysis.with_covariates) and alone.beats_chance:
        text = "The covariates alone predict {outcome} ({measure} {score:.2f}), so the study is unbalanced in them."
        remedy = "The selection allows for that, but what they leave unexplained can still flatter the score."
        outcome = alone.truth.outcome.noun
        yield Note(
            "unbalanced_covariates", text, remedy, outcome=outcome, measure=measure, score=alone.concordance.value
        )
    comparator = analysis.comparator
    if comparator.lead.high < 0:
        text = "{name} on all features is better: its {measure} is higher by {lead:.3f}."
        yield Note("comparator_is_better", text, name=comparator.title, measure=measure, lead=-comparator.lead.value)
    if analysis.selection_loses_signal:
        text = "All features together score clearly better than the selection, so it leaves out signal."
        yield Note("lost_signal", text, "Try a larger {@panel}, or {@select=False}.", answers=[Option("panel")])


def _reversed_markers(analysis: Analysis) -> Iterator[Message]:
    """A warning that names the model's features which go the other way at some centre."""
    agreeing, compared = analysis.markers.agreeing_centres
    if names := analysis.names([i for i in analysis.short_list if agreeing[i] < compared[i]]):
        text = "These do not go the same way at every centre: {names}."
        yield Note("reversed", text, "At a small centre that may be chance.", columns=names, names=listed(names))


def _doubtful_markers(analysis: Analysis) -> Iterator[Message]:
    """Repeat, as warnings, the table's notes on identical columns and filled-in values that the model uses."""
    schema = analysis.table.schema
    shown = {schema.features[i][0]: schema.shown_names[i] for i in analysis.short_list}
    for note in analysis.table.messages:
        names = [shown[column] for column in note.columns if column in shown]
        if names and note.code in _OF_A_USED_COLUMN:
            text = _OF_A_USED_COLUMN[note.code]
            filled = {column: value for column, value in note.values.get("filled", {}).items() if column in shown}
            answers = fill_answers(filled) if filled else note.answers
            yield Note("doubtful_marker", text, note.remedy, columns=names, answers=answers, names=listed(names))
