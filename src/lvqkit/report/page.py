"""`report.html` and the folder `figures`, as bytes by name."""

import base64
import html
import platform
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

from lvqkit import __version__
from lvqkit._base.notes import WARNING, Option, worded
from lvqkit.deployment.cohort import Cohort
from lvqkit.evaluation.scores import baseline_rule
from lvqkit.persistence.folders import REPORT
from lvqkit.plan.resolving import Resolved
from lvqkit.plots.base import shorten
from lvqkit.report import charts, words
from lvqkit.report.centres import centre_charts, new_centre_sentence
from lvqkit.report.figure import Chart, render
from lvqkit.report.markers import marker_charts
from lvqkit.report.methods import cohort_methods, methods, sweep_methods
from lvqkit.report.overview import look_charts
from lvqkit.report.performance import performance_charts
from lvqkit.report.run import Run
from lvqkit.report.templating import template_of
from lvqkit.study.result import Analysis
from lvqkit.study.summary import feature_columns, records, summary
from lvqkit.study.sweep import SweepAnalysis
from lvqkit.tables.table import Table

_MOST_ROWS, _MOST_SHIFTS = 25, 12


def analysis_report(analysis: Analysis, run: Run) -> dict[str, bytes]:
    result, rows = summary(analysis, run.wording), records(feature_columns(analysis))
    found = analysis.has_finding
    sections: dict[str, Iterable[Chart]] = {"look": look_charts(analysis.table, analysis.resolved.overview)}
    if found:
        sections |= {
            "markers": marker_charts(analysis),
            "performance": performance_charts(analysis.held_out, analysis.logistic),
            "model": [
                *charts.feature_charts(analysis),
                *charts.model_charts(analysis),
                *charts.training_charts(analysis),
            ],
        }
    if mixed := analysis.with_mixed_folds:
        sections["centres"] = centre_charts(analysis.held_out, mixed)
    by_name, used = {row["feature"]: row for row in rows}, set(result["short_list"])
    rest = [] if "stand_ins" in result else [row for row in rows if row["feature"] not in used]
    rows = [*(by_name[name] for name in result["short_list"]), *rest]
    return _files(
        "analysis.html",
        analysis.table._schema.target,
        result,
        run,
        sections,
        headline=words.headline(analysis),
        explanation=words.comparisons(analysis) if found else words.nothing_found(analysis),
        found=found,
        new_centre=mixed and new_centre_sentence(analysis.held_out),
        used=rows[: len(used)],
        notes_on=_annotations(analysis.table),
        others=[name for name in result.get("selected", []) if name not in used],
        tested=bool(analysis.noise and analysis.noise.n_rounds),
        is_monotone=analysis.classifier is not None and analysis.classifier.model_.is_monotone,
        rows=rows[:_MOST_ROWS],
        n_more=max(0, len(rows) - _MOST_ROWS),
        **methods(analysis),
    )


def _annotations(table: Table) -> dict[str, str]:
    """For each feature, the first few that tell features apart. features.csv has them all."""
    telling = [(name, texts) for name, texts in table.annotations.items() if len(set(texts)) > len(texts) / 4][:3]
    return {
        feature: ", ".join(f"{name}: {shorten(texts[i], 40)}" for name, texts in telling if texts[i])
        for i, feature in enumerate(table.feature_names if telling else ())
    }


def cohort_report(cohort: Cohort, run: Run) -> dict[str, bytes]:
    return _files(
        "cohort.html",
        None,
        cohort.summary(run.wording),
        run,
        {"performance": performance_charts(cohort.held_out)},
        headline=words.cohort_headline(cohort),
        shifts=cohort.shifts[:_MOST_SHIFTS],
        markers=cohort.predictor.used_names,
        **cohort_methods(cohort),
    )


def in_a_frame(page: bytes) -> str:
    """A frame of its own keeps the report's styles out of a notebook."""
    style = "width: 100%; height: 45rem; border: 0"
    return f'<iframe title="lvqkit report" sandbox style="{style}" srcdoc="{html.escape(page.decode())}"></iframe>'


def inspection_report(resolved: Resolved, result: dict[str, Any], run: Run) -> dict[str, bytes]:
    table = resolved.table
    sections = {"look": look_charts(table, resolved.overview, everything=True)}
    guesses = [worded(guess, run.wording) for guess in resolved.guesses]
    content = {"headline": "A first look at the data", "methods": None, "guesses": guesses}
    result = result | {"notes": [note for note in result["notes"] if note not in guesses]}
    return _files("inspection.html", table._schema.target, result, run, sections, **content)


def sweep_report(analysis: SweepAnalysis, run: Run) -> dict[str, bytes]:
    result = analysis.summary(run.wording)
    return _files(
        "sweep.html",
        analysis.resolved.table._schema.target,
        result,
        run,
        {"sweep": charts.sweep_charts(analysis.result)},
        headline=f"The recommended penalty is η = {analysis.result.recommended:g}.",
        verdict=analysis.verdict(),
        chosen=next(row for row in result["sweep"] if row["eta"] == result["recommended_eta"]),
        baseline_rule=baseline_rule(analysis.resolved.plan.scoring),
        metric=words.METRICS[analysis.resolved.plan.scoring],
        **sweep_methods(analysis),
    )


def _files(
    template: str,
    target: str | None,
    result: dict[str, Any],
    run: Run,
    sections: Mapping[str, Iterable[Chart]],
    **content: object,
) -> dict[str, bytes]:
    versions = [f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn")]
    listed = [(section, chart) for section, part in sections.items() for chart in part]
    figures = defaultdict(list)
    files: dict[str, bytes] = {}
    for (section, chart), drawn in zip(listed, render([chart for _, chart in listed], run.n_jobs), strict=True):
        files |= {f"figures/{chart.name}.{suffix}": content for suffix, content in drawn.items()}
        caption, image = worded(chart.caption, run.wording), base64.b64encode(drawn["svg"]).decode()
        figures[section].append({"name": chart.name, "title": chart.title, "caption": caption, "image": image})
    page = template_of(template).render(
        result=result,
        figures=dict(figures),
        run=run,
        option=lambda name, value: run.wording(Option(name, value)),
        target=target,
        notes=[note for note in result["notes"] if not note.startswith(WARNING)],
        versions=", ".join([f"lvqkit {__version__}", f"Python {platform.python_version()}", *versions]),
        **content,
    )
    return {REPORT: page.encode(errors="backslashreplace"), **files}
