"""Run an analysis, write its files and print its answer."""

from pathlib import Path
from typing import Any

from lvqkit.cli.options import Running
from lvqkit.cli.results import announce, result_folder
from lvqkit.cli.terminal import progress_bars, say, show_table
from lvqkit.io.table import Table
from lvqkit.study.analysis import analyse
from lvqkit.study.settings import Settings
from lvqkit.study.summary import feature_rows, summary

RESULT_FILES = ("features.csv", "result.json")
_MOST_ROWS = 40


def run_analysis(table: Table, settings: Settings, out: Path, running: Running) -> None:
    with progress_bars() as progress:
        analysis = analyse(table, settings, running.jobs, progress)
    result, rows = summary(analysis), feature_rows(analysis)
    with result_folder(out, RESULT_FILES, running, result, "features.csv", rows):
        pass
    if announce(result, out, running):
        _print_answer(result, rows)


def _print_answer(result: dict[str, Any], rows: list[dict[str, Any]]) -> None:
    columns = ["rank", "feature", "status", "relevance", "evidence"]
    show_table(columns, [[_shown(row[name]) for name in columns] for row in rows[:_MOST_ROWS]])
    if len(rows) > _MOST_ROWS:
        say(f"... and {len(rows) - _MOST_ROWS} more in features.csv")
    if not result["selected"]:
        say("No feature stands above noise, so nothing is selected.", style="bold")
    say(", ".join(f"{len(result[status])} {status}" for status in ("selected", "tentative", "rejected")))
    score = result["score"]
    say(f"\nHeld-out {score['metric'].replace('_', ' ')} over {score['folds']} folds, with 95% intervals:".strip())
    for key, name in [("selected", "features selected in each fold"), ("all", "all features")]:
        low, high = score[f"{key}_interval"]
        say(f"  {score[key]:.3f} ({low:.3f} to {high:.3f})  {name}")
    say(f"  {score['baseline']:.3f}{'':19}always naming the largest class (baseline)")


def _shown(value: Any) -> Any:
    return f"{value:.3g}" if isinstance(value, float) else value
