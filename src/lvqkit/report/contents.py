"""What the report of each command holds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lvqkit._base.notes import Message
from lvqkit._base.wording import Wording
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.report import paper_tables, verdict
from lvqkit.report.assays import assay_table, gains
from lvqkit.report.centres import centre_table, forest_chart
from lvqkit.report.features import feature_table, first_variables, leading_features, relevance_chart
from lvqkit.report.figure import Chart
from lvqkit.report.formula import formula
from lvqkit.report.headline import cohort_headline, headline, model_name
from lvqkit.report.methods import cohort_methods, study_methods
from lvqkit.report.next_study import learning_charts, more_subjects
from lvqkit.report.numbers import number
from lvqkit.report.overview import look_charts
from lvqkit.report.page import Page
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.presentations import presentation_of
from lvqkit.report.sizes import size_chart, size_table
from lvqkit.report.tripod import checklist
from lvqkit.selection.summary import TENTATIVE
from lvqkit.study.description import table_facts
from lvqkit.study.doubts import doubts
from lvqkit.study.resolving import Resolved
from lvqkit.study.result import Analysis, Result
from lvqkit.study.summary import summary

_FEW_FEATURES = 20  # among which principal components show nothing new
_MOST_SHIFTS = 12
_MOST_COLUMNS = 300


def analysis_page(analysis: Analysis, wording: Wording) -> Page:
    """The report of a study: its four answers, its tables and charts, and its methods paragraph."""
    table = analysis.table
    kind = presentation_of(analysis)
    features = leading_features(analysis) if analysis.has_finding else []
    points, why_no_formula = formula(analysis) if analysis.has_finding else ([], "")
    tables = [
        _comparison_table(analysis),
        *assay_table(analysis),
        _participant_table(analysis),
        *_shared_tables(analysis, table.messages),
    ]
    if analysis.has_finding:
        tables += [feature_table(analysis, features), *kind.marker_tables(analysis, features), *kind.tables(), *points]
    if analysis.has_finding and analysis.by_size:
        tables.append(size_table(analysis))
    if analysis.held_out.by_centre:
        tables.append(centre_table(analysis.held_out, *kind.centre_columns()))
    result = summary(analysis, wording)
    warnings = [*(message for message in table.messages if message.is_warning), *doubts(analysis)]
    content = _shared_content(analysis, table.messages, wording) | {
        "headline": headline(analysis),
        "verdict": verdict.verdict_of(analysis).name.lower(),
        "found": analysis.has_finding,
        "model_name": model_name(analysis),
        "with_all": analysis.with_all,
        "features": first_variables(analysis) if analysis.has_finding else [],
        "n_variables": analysis.n_variables(analysis.named_first),
        "n_unselected": analysis.n_variables(analysis.only_helping) if len(analysis.selected) else 0,
        "why_no_formula": why_no_formula,
        "more_subjects": more_subjects(analysis) if analysis.has_finding else "",
        "selected": analysis.names(analysis.selected) if analysis.n_above_noise else [],
        "tentative": [result.get("names", {}).get(key, key) for key in result.get(TENTATIVE, [])],
        "others": _selected_but_unused(analysis),
        "certainty": [*verdict.certainty(analysis)],
        "gains": [*gains(analysis)],
        "caveat": verdict.caveat(analysis, warnings),
        "next_step": verdict.next_step(analysis, warnings),
        "comparisons": verdict.comparisons(analysis),
        "is_monotone": analysis.model is not None and analysis.model.is_monotone,
    }
    methods = study_methods(analysis)
    tables.append(checklist(result, {table.name for table in tables}))
    return Page("analysis.html", table.schema.target, result, _study_charts(analysis), tables, content | methods)


def cohort_page(cohort: Cohort, wording: Wording) -> Page:
    """The report of a finished model on a cohort: its four answers, tables, charts and methods paragraph."""
    held_out = cohort.held_out
    kind = presentation_of(cohort)
    rivals = {comparison.title: comparison.other for comparison in cohort.comparators.values()}
    models = {f"{name}, here": model.tabled for name, model in ({"This model": held_out} | rivals).items()}
    if isinstance(cohort, Recalibrated):
        models["Before recalibration"] = cohort.before.tabled
    elif cohort.training:
        models["This model, in its own study"] = cohort.training
    markers = np.flatnonzero(cohort.model.span.active)
    others = kind.outcome_variables() | cohort.subgroup_levels
    tables = [
        paper_tables.comparison_table("In comparison", "Brackets hold 95% intervals.", held_out, models),
        paper_tables.participant_table(cohort.predictor.schema, cohort.rows.X, markers, others, held_out.truth),
        *_shared_tables(cohort, cohort.messages),
        *kind.tables(),
        *_shift_table(cohort),
    ]
    names = cohort.predictor.schema.names
    columns = [cohort.predictor.schema.features[i][0] for i in markers]
    content = _shared_content(cohort, cohort.messages, wording) | {
        "headline": cohort_headline(cohort),
        "markers": list(dict.fromkeys(names.get(column, column) for column in columns)),
        "certainty": [*verdict.cohort_certainty(cohort)],
        "next_step": verdict.cohort_next_step(cohort),
    }
    charts = {"performance": [*kind.performance_charts("This model", rivals)]}
    result = cohort.summary(wording)
    methods = cohort_methods(cohort)
    tables.append(checklist(result, {table.name for table in tables}))
    return Page("cohort.html", None, result, charts, tables, content | methods)


def notes_of(messages: Iterable[Message], wording: Wording) -> list[str]:
    """The sentences of those messages that are no warnings."""
    return [wording.sentence(message) for message in messages if not message.is_warning]


def _shared_content(result: Result, messages: list[Message], wording: Wording) -> dict[str, Any]:
    """What the templates of a study and of a cohort both read: the measures, the presentation and the notes."""
    return {"held_out": result.held_out, "presentation": presentation_of(result), "notes": notes_of(messages, wording)}


def _shared_tables(result: Result, messages: list[Message]) -> Iterator[PaperTable]:
    """The tables of the flow of samples and of any subgroups, which a study and a cohort both have."""
    yield paper_tables.flow_table(messages, result.held_out.truth)
    yield from paper_tables.subgroup_table(result, presentation_of(result).subgroup_caption)


def _study_charts(analysis: Analysis) -> dict[str, list[Chart]]:
    """A study's charts by the section of its report. Without a finding, only the data and the centres are shown."""
    kind = presentation_of(analysis)
    table = analysis.table
    has_more_to_see = table.X.shape[1] > _FEW_FEATURES or table.covariates or table.centres is not None
    look = look_charts(table, analysis.resolved.overview)
    charts = {
        "look": [chart if has_more_to_see or "components" not in chart.name else _on_request(chart) for chart in look]
    }
    if analysis.has_finding:
        rivals = {f"{analysis.comparator.title}, all features": analysis.comparator.other}
        charts["markers"] = [*kind.marker_charts(analysis)]
        charts["performance"] = [*kind.performance_charts(model_name(analysis), rivals)]
        charts["model"] = [relevance_chart(analysis), *kind.model_charts(analysis)]
        charts["model"] += map(_on_request, kind.charts_on_request(analysis))
        charts["next"] = [*learning_charts(analysis)]
    if analysis.has_finding and analysis.by_size:
        charts["size"] = [size_chart(analysis)]
    if analysis.with_mixed_folds:
        charts["centres"] = [forest_chart(analysis.held_out, analysis.with_mixed_folds), *kind.centre_charts()]
    return charts


def _on_request(chart: Chart) -> Chart:
    """The chart as one that the report leaves out."""
    return replace(chart, is_on_request=True)


def _participant_table(analysis: Analysis) -> PaperTable:
    """The table of a study's participants, with its centres and subgroups."""
    table = analysis.table
    others = presentation_of(analysis).outcome_variables()
    if table.centres is not None:
        others[str(table.schema.centre)] = table.centres
    X = table.inputs.copy()
    X[:, : table.X.shape[1]] = np.where(np.isnan(table.X), np.nan, analysis.markers.values)  # as normalised
    markers = analysis.short_list if analysis.has_finding else np.arange(0)
    return paper_tables.participant_table(
        table.input_schema, X, markers, others | table.subgroups, analysis.held_out.truth
    )


def _comparison_table(analysis: Analysis) -> PaperTable:
    """A table of the measures of the study's model, of all features, of the comparator and of the covariates alone."""
    models = {
        model_name(analysis): analysis.held_out,
        "Model of all features": analysis.with_all,
        f"{analysis.comparator.title}, all features": analysis.comparator.other,
        "The covariates alone": analysis.with_covariates,
    }
    estimates = {label: held_out.tabled for label, held_out in models.items() if held_out is not None}
    caption = "All were scored on the same held-out samples."
    return paper_tables.comparison_table("Beside other models", caption, analysis.held_out, estimates)


def _selected_but_unused(analysis: Analysis) -> dict[str, list[str]]:
    """The names of the features above noise that the model does not use: those with a low q-value, and the rest."""
    in_model = analysis.variable_of[analysis.short_list]
    unused = [i for i in analysis.selected if analysis.variable_of[i] not in in_model] if analysis.noise else []
    differs = analysis.markers.associations.q_values <= analysis.plan.fdr
    alone = [i for i in unused if differs[i]]
    jointly = [i for i in unused if not differs[i]]
    return {"alone": analysis.names(alone), "jointly": analysis.names(jointly)}


def _shift_table(cohort: Cohort) -> Iterator[PaperTable]:
    """A table of the first markers that have shifted, with their medians in training and here, if there are any."""
    rows = []
    for shift in cohort.shifts[:_MOST_SHIFTS]:
        ratio = number(shift.here / shift.trained, 2) if shift.trained > 0 and shift.here >= 0 else ""
        write = "{:.0%}".format if shift.is_share else number
        rows.append([cohort.predictor.shown_names[shift.feature], write(shift.trained), write(shift.here), ratio])
    if rows:
        caption = "Their values differ from the training table's among rows of the same outcome, in level or in spread."
        caption += " result.json names them all."
        header = ["Marker", "Median or share in training", "Here", "Ratio"]
        yield PaperTable("shifts", "The markers that moved", caption, header, rows)


def inspection_page(resolved: Resolved, result: dict[str, Any], wording: Wording) -> Page:
    """The report of `inspect`: how each column was read, the guesses and questions, and a look at the data."""
    table = resolved.table
    guesses = [wording.sentence(guess) for guess in resolved.guesses]
    result = result | table_facts(resolved, wording) | {"questions": list(map(wording.sentence, resolved.questions))}
    headings = {
        "column": "Column",
        "name": "Name",
        "role": "Read as",
        "missing": "Gaps",
        "values": "Values",
        "remark": "Remark",
    }
    headings = {key: text for key, text in headings.items() if any(row[key] is not None for row in result["columns"])}
    columns = sorted(result["columns"], key=lambda row: row["role"] == "number" and not row["remark"])[:_MOST_COLUMNS]
    rows = [["" if row[key] is None else str(row[key]) for key in headings] for row in columns]
    caption = "Plain measurements come last."
    if len(rows) < len(result["columns"]):
        caption += " result.json lists them all."
    tables = [PaperTable("columns", "The columns", caption, list(headings.values()), rows)]
    figures = {"look": [*look_charts(table, resolved.overview, everything=True)]}
    others = [message for message in table.messages if message not in resolved.guesses]
    content = {"headline": result["verdict"], "guesses": guesses, "notes": notes_of(others, wording)}
    return Page("inspection.html", table.schema.target, result, figures, tables, content)
