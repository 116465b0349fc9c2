"""A result as lines of plain text, for the terminal and the app."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import counted, listed, quoted
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.comparison import Subgroup
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.report.centres import new_centre_sentence
from lvqkit.report.next_study import cohort_size
from lvqkit.report.numbers import in_full, p_in_words, rounded
from lvqkit.selection.summary import REJECTED, SELECTED, TENTATIVE
from lvqkit.study.result import Analysis, Result
from lvqkit.study.summary import feature_columns

_HEADINGS = {
    "rank": "#",
    "feature": "feature",
    "name": "name",
    "status": "status",
    "relevance": "relevance",
    "frequency": "used again",
    "highest_in": "highest in",
    "stand_ins": "stand-ins",
}
_STATUSES = {SELECTED: "selected", TENTATIVE: "tentative", REJECTED: "with no clear link"}
_FORMATS = {"relevance": ".3g", "frequency": ".0%"}
_MOST_NAMES = 20
_WIDTH = len("0.000 (0.000 to 0.000)")


def study_lines(analysis: Analysis) -> Iterator[str]:
    """All that the terminal says of a study below its headline: the features, the scores and the measures."""
    yield from _selection_lines(analysis)
    if analysis.choice and analysis.trained is not None:
        yield analysis.choice
    yield ""
    yield from _score_lines(analysis)
    yield from measure_lines(analysis, {})
    yield from _design_lines(analysis)
    if analysis.has_finding:
        yield cohort_size(analysis)


def cohort_lines(cohort: Cohort) -> Iterator[str]:
    """The terminal's lines of a cohort's measures, beside the concordance in the model's own study or before."""
    measure = cohort.held_out.measure
    if isinstance(cohort, Recalibrated):
        earlier = cohort.before.reported
        return measure_lines(cohort, {f"{one.label}, before recalibration": estimate for one, estimate in earlier})
    trained = cohort.training[measure.name] if cohort.training else None
    return measure_lines(cohort, {f"{measure.label} in the model's own study": trained})


def measure_lines(result: Result, further: dict[str, Estimate | None]) -> Iterator[str]:
    """Lines for a result's measures, each comparator's concordance and some further estimates; then its subgroups."""
    held_out = result.held_out
    concordance = held_out.measure
    estimates: dict[str, Estimate | None] = {measure.label: estimate for measure, estimate in held_out.reported}
    for comparison in result.comparators.values():
        estimates[f"{concordance.label} of {comparison.label}"] = comparison.other.estimates[concordance.name]
    yield f"{held_out.heading}:"
    yield from (_line(estimate, label) for label, estimate in (estimates | further).items() if estimate)
    for heading, parts in held_out.breakdowns.items():
        yield f"{heading}:"
        yield from (_line(estimate, label) for label, estimate in parts.items() if estimate)
    for name, levels in result.subgroups.items():
        yield f"The {concordance.label} by {quoted(name)}:"
        yield from _subgroup_lines(held_out, levels)


def _line(estimate: Estimate | None, label: str) -> str:
    """An indented line of an estimate with its interval, or of as much blank space, and a label."""
    return f"  {in_full(estimate):{_WIDTH}}  {label}"


def _selection_lines(analysis: Analysis) -> Iterator[str]:
    """Lines on the model's features, the counts of each status, and the stability; or on why there is no model."""
    selection = analysis.selection
    if selection and analysis.panel and len(analysis.selected):
        yield "Features outside the panel may still be informative."
    elif selection and not analysis.panel:
        yield from _short_list_lines(analysis)
        yield _status_counts(analysis, selection.status)
    if not len(analysis.short_list):
        yield "No model was saved. More samples may show a weak effect; to use all features together, train a model."
        return
    if (reuse := analysis.reuse) is not None:
        yield f"Stability: the model's features were used again in {reuse:.0%} of the {analysis.n_folds} folds."
    if analysis.plan.resamples and (index := analysis.stability.index) is not None:
        yield f"Stability of the selection over {analysis.plan.resamples} halves: {max(index, 0):.2f}"


def _status_counts(analysis: Analysis, statuses: Array) -> str:
    """How many variables have each status. A category has the best status of its levels."""
    counts = []
    counted_before: set[int] = set()
    for status, words in _STATUSES.items():
        variables = set(analysis.variable_of[statuses == status].tolist()) - counted_before
        counted_before |= variables
        counts.append(f"{len(variables)} {words}")
    return ", ".join(counts)


def _short_list_lines(analysis: Analysis) -> Iterator[str]:
    """Lines that name the model's features, selected or not, unless they are simply the selected ones."""
    used = analysis.names(analysis.short_list)
    helping = analysis.names(analysis.only_helping)
    if helping:
        if selected := [name for name in used if name not in helping]:
            yield f"In the model, and selected: {listed(selected, _MOST_NAMES)}."
        yield f"In the model, but not selected: {listed(helping, _MOST_NAMES)}."
    elif 0 < len(used) < len(analysis.selected):
        yield f"The model uses {listed(used, _MOST_NAMES)}."


def _score_lines(analysis: Analysis) -> Iterator[str]:
    """Lines of the plan's held-out score: for the selection, all features, the covariates alone and the baseline."""
    held_out = analysis.held_out
    n_divisions = len(held_out.divisions)
    repeats = f" (the mean of {n_divisions} divisions)" if n_divisions > 1 else ""
    yield f"Held-out {held_out.scoring.label} over {analysis.n_folds} folds{repeats}, with 95% intervals:"
    if analysis.plan.select:
        yield _line(held_out.score, "features selected in each fold")
    yield _line(analysis.with_all.score, "all features")
    if analysis.with_covariates:
        yield _line(analysis.with_covariates.score, "the covariates alone")
    baseline, rule = held_out.baseline
    yield f"  {baseline:<{_WIDTH}.3f}  {rule} (baseline)"


def _design_lines(analysis: Analysis) -> Iterator[str]:
    """Lines of the concordance for what the study has: added value, sizes of panels, assays, centres and pairs."""
    held_out = analysis.held_out
    measure = held_out.measure.label
    if added := analysis.added_value:
        rows = counted(len(added.ours.truth), "row")
        yield f"The gain in {measure} over the clinical columns, on the {rows} that have them all:"
        yield f"  {in_full(added.lead)}  {p_in_words(added.p_value)}"
    if len(analysis.size_curve) > 2 and len(analysis.short_list):
        by_size = (f"{size:,}: {one.concordance.value:.3f}" for size, one in analysis.size_curve.items())
        yield f"The {measure} by the number of features: {', '.join(by_size)}"
    if analysis.assays:
        yield f"The {measure} of each assay alone:"
    for name, assay in analysis.assays.items():
        share = analysis.relevances[assay.features].sum()
        yield _line(assay.alone.concordance, f"{name}, which has {share:.0%} of the relevance")
    if analysis.with_mixed_folds:
        centres = {name: Subgroup(one.truth.outcome.sizes, one.tabled) for name, one in held_out.by_centre.items()}
        yield f"The {measure} is taken within each centre, and pooled:"
        yield from _subgroup_lines(held_out, centres)
        yield _line(analysis.with_mixed_folds.concordance, "by ordinary folds, at centres that the model has seen")
    if paired := held_out.within_subjects:
        yield "The design is paired. Held-out subjects whose rows are put in the right order (chance is 0.5):"
        yield f"  {in_full(paired.estimate)}"
    if held_out.by_centre and analysis.has_finding:
        yield new_centre_sentence(held_out)


def _subgroup_lines(held_out: HeldOut, subgroups: dict[str, Subgroup]) -> Iterator[str]:
    """A line for each subgroup: its concordance, its name, its number of rows and its other measures."""
    concordance, *others = held_out.measures
    for name, subgroup in subgroups.items():
        facts = [counted(subgroup.n_rows, "row")]
        for measure in others:
            if estimate := subgroup.estimates[measure.name]:
                facts.append(f"{measure.label} {rounded(estimate.value, measure)}")
        yield _line(subgroup.estimates[concordance.name], f"{name}: {', '.join(facts)}")


def feature_lines(analysis: Analysis) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of the terminal's table of features, in ranked order. Of a panel, only its members."""
    columns = feature_columns(analysis)
    order = np.argsort(analysis.ranking)
    if "name" not in columns:
        columns["feature"] = np.array(analysis.names(order))
    if analysis.panel:
        del columns["status"]
    elif analysis.selection:
        columns["status"] = np.array([analysis.status_in_words(feature) for feature in order])
    shown = [key for key in _HEADINGS if key in columns]
    rows = np.flatnonzero(np.isin(order, analysis.selected)) if analysis.panel else range(len(order))
    cells = [[format(columns[key][row], _FORMATS.get(key, "")) for key in shown] for row in rows]
    return [_HEADINGS[key] for key in shown], cells
