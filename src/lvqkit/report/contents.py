"""What the report of each command holds."""

from collections.abc import Iterable
from typing import Any

from lvqkit._base.notes import Message
from lvqkit._base.wording import Wording
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.evaluation.scores import baseline_rule
from lvqkit.plan.resolving import Resolved
from lvqkit.report import charts, paper_tables, verdict, words
from lvqkit.report.assays import assay_table, gains
from lvqkit.report.centres import centre_charts
from lvqkit.report.features import feature_table, leading_features
from lvqkit.report.markers import marker_charts
from lvqkit.report.methods import cohort_methods, methods, sweep_methods
from lvqkit.report.numbers import number
from lvqkit.report.overview import look_charts
from lvqkit.report.page import Page
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.performance import performance_charts
from lvqkit.report.sizes import size_chart, size_table
from lvqkit.report.text import shown_names
from lvqkit.study.description import table_facts
from lvqkit.study.result import Analysis
from lvqkit.study.summary import doubts, summary
from lvqkit.study.sweep import SweepAnalysis

_MOST_SHIFTS, _MOST_COLUMNS = 12, 300


def analysis_page(analysis: Analysis, wording: Wording) -> Page:
    result, table, held_out = summary(analysis, wording), analysis.table, analysis.held_out
    name, features = words.model_name(analysis), leading_features(analysis) if analysis.has_finding else []
    figures = {"look": [*look_charts(table, analysis.resolved.overview)]}
    tables = [
        _comparison(analysis, name),
        *assay_table(analysis),
        paper_tables.participant_table(table, held_out.truth),
        paper_tables.flow_table(table.messages, held_out.truth),
        *paper_tables.subgroup_table(analysis.subgroups, held_out.truth),
    ]
    if analysis.has_finding:
        figures["markers"] = [*marker_charts(analysis)]
        figures["performance"] = [*performance_charts(held_out, name, {"Logistic regression": analysis.logistic})]
        figures["model"] = [
            *charts.feature_charts(analysis),
            *charts.model_charts(analysis),
            *charts.training_charts(analysis),
        ]
        tables += [feature_table(analysis, features), *paper_tables.class_table(held_out)]
        tables += paper_tables.cutoff_table(held_out, result["cutoff"])
        if analysis.by_size:
            figures["size"] = [size_chart(analysis)]
            tables.append(size_table(analysis))
    if mixed := analysis.with_mixed_folds:
        figures["centres"] = [*centre_charts(held_out, mixed)]
        tables.append(paper_tables.centre_table(held_out))
    warnings = [*(message for message in table.messages if message.is_warning), *doubts(analysis)]
    content = {
        "headline": words.headline(analysis),
        "notes": _notes(table.messages, wording),
        "outcome": verdict.outcome_of(analysis).name.lower(),
        "found": analysis.has_finding,
        "model_name": name,
        "features": features,
        "about": None if held_out.truth.about is None else held_out.truth.labels[held_out.truth.about],
        "selected": shown_names(result, "selected") if analysis.n_above_noise else [],
        "tentative": shown_names(result, "tentative") if analysis.plan.select else [],
        "others": _selected_but_unused(analysis),
        "certainty": [*verdict.certainty(analysis)],
        "gains": [*gains(analysis)],
        "caveat": verdict.caveat(analysis, warnings),
        "next_step": verdict.next_step(analysis, warnings),
        "comparisons": words.comparisons(analysis),
        "is_monotone": analysis.classifier is not None and analysis.classifier.model_.is_monotone,
    }
    return Page("analysis.html", table.schema.target, result, figures, tables, content | methods(analysis))


def _notes(messages: Iterable[Message], wording: Wording) -> list[str]:
    return [wording.sentence(message) for message in messages if not message.is_warning]


def _comparison(analysis: Analysis, name: str) -> PaperTable:
    models = {
        name: analysis.held_out,
        "Model of all features": analysis.with_all,
        "Logistic regression, all features": analysis.logistic,
        "The covariates alone": analysis.with_covariates,
    }
    figures = {label: own.headline for label, own in models.items() if own is not None}
    caption = "All were scored on the same samples, which they had not seen. Brackets hold 95% intervals."
    return paper_tables.comparison_table("Beside other models", caption, analysis.held_out.truth, figures)


def _selected_but_unused(analysis: Analysis) -> dict[str, list[str]]:
    """By whether they differ between the classes on their own."""
    unused = [i for i in analysis.selected if analysis.noise and not analysis.is_used[i]]
    differs, names = analysis.markers.q_values <= analysis.plan.fdr, analysis.table.schema.shown_names
    return {"alone": [names[i] for i in unused if differs[i]], "jointly": [names[i] for i in unused if not differs[i]]}


def cohort_page(cohort: Cohort, wording: Wording) -> Page:
    result, held_out, shown = cohort.summary(wording), cohort.held_out, cohort.predictor.shown_names
    rivals = {} if cohort.against is None else {"The other model": cohort.against}
    models = {"This model, here": held_out.headline} | {f"{name}, here": own.headline for name, own in rivals.items()}
    if isinstance(cohort, Recalibrated):
        models["Before recalibration"] = cohort.before.headline
    elif cohort.training:
        models["This model, in its own study"] = paper_tables.stored_figures(cohort.training)
    tables = [
        paper_tables.comparison_table("In comparison", "Brackets hold 95% intervals.", held_out.truth, models),
        paper_tables.flow_table(cohort.messages, held_out.truth),
        *paper_tables.class_table(held_out),
        *paper_tables.cutoff_table(held_out, result["cutoff"]),
        *paper_tables.subgroup_table(cohort.subgroups, held_out.truth),
    ]
    if cohort.shifts:
        rows = [
            [
                shown[one.feature],
                number(one.trained),
                number(one.here),
                number(one.here / one.trained, 2) if one.trained > 0 <= one.here else "",
            ]
            for one in cohort.shifts[:_MOST_SHIFTS]
        ]
        caption = "Their values differ from the training table's within the classes. result.json names them all."
        tables.append(
            PaperTable(
                "shifts",
                "The markers that moved",
                caption,
                ["Marker", "Median in training", "Median here", "Ratio"],
                rows,
            )
        )
    content = {
        "headline": words.cohort_headline(cohort),
        "notes": _notes(cohort.messages, wording),
        "markers": [shown[name] for name in cohort.predictor.used_names],
        "certainty": [*verdict.cohort_certainty(cohort)],
        "next_step": verdict.cohort_next_step(cohort),
    }
    figures = {"performance": [*performance_charts(held_out, "This model", rivals)]}
    return Page("cohort.html", None, result, figures, tables, content | cohort_methods(cohort))


def inspection_page(resolved: Resolved, result: dict[str, Any], wording: Wording) -> Page:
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
    caption = "Plain measurements come last." + " result.json lists them all." * (len(rows) < len(result["columns"]))
    tables = [PaperTable("columns", "The columns", caption, list(headings.values()), rows)]
    figures = {"look": [*look_charts(table, resolved.overview, everything=True)]}
    others = [message for message in table.messages if message not in resolved.guesses]
    content = {"headline": result["verdict"], "guesses": guesses, "notes": _notes(others, wording)}
    return Page("inspection.html", table.schema.target, result, figures, tables, content)


def sweep_page(analysis: SweepAnalysis, wording: Wording) -> Page:
    result, plan = analysis.summary(wording), analysis.resolved.plan
    content = {
        "headline": f"The recommended penalty is η = {analysis.result.recommended:g}.",
        "verdict": analysis.verdict(),
        "notes": _notes(analysis.resolved.table.messages, wording),
        "chosen": next(row for row in result["sweep"] if row["eta"] == result["recommended_eta"]),
        "baseline_rule": baseline_rule(plan.scoring),
        "metric": words.METRICS[plan.scoring],
    }
    figures = {"sweep": [*charts.sweep_charts(analysis.result)]}
    return Page(
        "sweep.html", analysis.resolved.table.schema.target, result, figures, [], content | sweep_methods(analysis)
    )
