"""An analysis as plain lists and dictionaries, for `features.csv` and `result.json`."""

from dataclasses import asdict
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit.selection.rules import REJECTED, SELECTED, TENTATIVE
from lvqkit.study.analysis import Analysis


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
    ranked = [column[order].tolist() for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*ranked, strict=True)]


def summary(analysis: Analysis) -> dict[str, Any]:
    rows = feature_rows(analysis)
    labels, sizes = np.unique(analysis.table.y, return_counts=True)
    scores = {"all": analysis.with_all.score, "selected": analysis.with_selected.score}
    return {
        "lvqkit": __version__,
        "n_samples": len(analysis.table.y),
        "n_features": len(rows),
        "classes": dict(zip(map(str, labels.tolist()), sizes.tolist(), strict=True)),
        **{status: [r["feature"] for r in rows if r["status"] == status] for status in (SELECTED, TENTATIVE, REJECTED)},
        "score": {
            "metric": analysis.settings.scoring,
            **{name: score.value for name, score in scores.items()},
            **{f"{name}_interval": [score.low, score.high] for name, score in scores.items()},
            "baseline": analysis.baseline,
            "folds": analysis.n_folds,
        },
        "settings": asdict(analysis.settings),
        "notes": analysis.table.notes,
        "warnings": analysis.warnings,
    }
