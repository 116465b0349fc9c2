"""An analysis as plain lists and dictionaries, for `features.csv` and `result.json`."""

from dataclasses import asdict
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit.core.arrays import Array
from lvqkit.io.table import Table
from lvqkit.selection.rules import REJECTED, SELECTED, TENTATIVE
from lvqkit.study.analysis import Analysis
from lvqkit.study.settings import Settings


def records(columns: dict[str, Array]) -> list[dict[str, Any]]:
    lists = (column.tolist() for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def run_facts(table: Table, settings: Settings, warnings: list[str]) -> dict[str, Any]:
    labels, sizes = np.unique(table.y, return_counts=True)
    return {
        "lvqkit": __version__,
        "n_samples": len(table.y),
        "n_features": len(table.feature_names),
        "classes": dict(zip(map(str, labels.tolist()), sizes.tolist(), strict=True)),
        "settings": asdict(settings),
        "notes": table.notes,
        "warnings": warnings,
    }


def feature_rows(analysis: Analysis) -> list[dict[str, Any]]:
    """One record for each feature, in ranked order."""
    selector = analysis.selector
    columns = {
        "rank": selector.ranking_,
        "feature": np.array(analysis.table.feature_names, dtype=object),
        "status": selector.status_,
        "relevance": selector.relevances_,
        "evidence": selector.evidence_,
        "hits": selector.hits_,
        "misses": selector.misses_,
    }
    order = np.argsort(selector.ranking_)
    return records({name: column[order] for name, column in columns.items()})


def summary(analysis: Analysis) -> dict[str, Any]:
    rows = feature_rows(analysis)
    scores = {"all": analysis.with_all.score, "selected": analysis.with_selected.score}
    return run_facts(analysis.table, analysis.settings, analysis.warnings) | {
        **{status: [r["feature"] for r in rows if r["status"] == status] for status in (SELECTED, TENTATIVE, REJECTED)},
        "score": {
            "metric": analysis.settings.scoring,
            **{name: score.value for name, score in scores.items()},
            **{f"{name}_interval": [score.low, score.high] for name, score in scores.items()},
            "baseline": analysis.baseline,
            "folds": analysis.n_folds,
        },
    }
