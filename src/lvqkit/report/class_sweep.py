"""The report of `lvqkit sweep`."""

from lvqkit._base.wording import Wording
from lvqkit.evaluation.class_measures import SCORINGS
from lvqkit.report.class_methods import sweep_methods
from lvqkit.report.class_model import sweep_charts
from lvqkit.report.contents import notes_of
from lvqkit.report.methods import cited, data_methods
from lvqkit.report.page import Page
from lvqkit.study.class_sweep import SweepAnalysis


def sweep_page(analysis: SweepAnalysis, wording: Wording) -> Page:
    """The report of a sweep: the recommended η with its score, the charts against η, and a methods paragraph."""
    resolved = analysis.resolved
    result = analysis.summary(wording)
    _, baseline_rule = analysis.baseline
    content = {
        "headline": f"The recommended penalty is η = {analysis.result.recommended:g}.",
        "verdict": analysis.verdict(),
        "notes": notes_of(resolved.table.messages, wording),
        "chosen": next(row for row in result["sweep"] if row["eta"] == result["recommended_eta"]),
        "baseline_rule": baseline_rule,
        "metric": SCORINGS[resolved.plan.scoring].label,
    }
    weighting = ["Classes were given equal weight."] if resolved.plan.balance else []
    methods = cited([*data_methods(resolved, ()), *weighting, sweep_methods(analysis)])
    charts = {"sweep": [*sweep_charts(analysis.result)]}
    return Page("sweep.html", resolved.table.schema.target, result, charts, [], content | methods)
