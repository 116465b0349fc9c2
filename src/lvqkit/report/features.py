"""The features, as a reader of the report sees them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.plots.base import shorten
from lvqkit.report.numbers import number
from lvqkit.report.paper_tables import PaperTable
from lvqkit.selection.summary import SELECTED
from lvqkit.study.result import Analysis
from lvqkit.study.summary import feature_columns, records
from lvqkit.tables.table import Table

_MOST_ROWS, _MOST_MEDIANS = 30, 3
_UNCLEAR = 0.25  # a q-value


@dataclass(frozen=True)
class Feature:
    name: str
    direction: str  # "higher" or "lower" in the positive class, or empty if that is not clear
    is_contrary: bool  # whether the model uses it the other way
    only_helps: bool  # whether the model uses it although it is not selected
    facts: dict[str, Any]  # its row of features.csv


def leading_features(analysis: Analysis) -> list[Feature]:
    """Those of the model, the most relevant first, and then the best of the rest."""
    by_key = {row["feature"]: row for row in records(feature_columns(analysis))}
    used = analysis.short_list[:_MOST_ROWS]
    pulls = dict(zip((analysis.table.feature_names[i] for i in used), _pulls(analysis, used), strict=True))
    keys = list(dict.fromkeys([*pulls, *([] if analysis.panel else by_key)]))[:_MOST_ROWS]
    features, truth = [], analysis.held_out.truth
    about = None if truth.about is None else str(truth.labels[truth.about])
    for key in keys:
        row = by_key[key]
        sign = (row["highest_in"] == about) - (row["lowest_in"] == about)
        sign *= row["q_value"] <= _UNCLEAR
        direction = ("", "higher", "lower")[sign]
        is_contrary = bool(sign * pulls.get(key, 0) < 0)
        features.append(Feature(row.get("name", key), direction, is_contrary, only_helps(row), row))
    return features


def only_helps(row: dict[str, Any]) -> bool:
    """Whether a row of features.csv is of a feature that the model uses although it is not selected."""
    return bool(row.get("in_model")) and row["status"] != SELECTED


def _pulls(analysis: Analysis, features: Array) -> Array:
    """For each, how the odds of the positive class change as it rises in a typical row."""
    positive = analysis.held_out.truth.about
    if analysis.classifier is None or positive is None:
        return np.zeros(len(features))
    X = analysis.table.inputs[np.ix_(analysis.resolved.overview.rows, analysis.inputs)]
    places, each = np.searchsorted(analysis.inputs, features), np.arange(len(features))
    odds = []
    for end in np.nanquantile(X[:, places], [0.02, 0.98], axis=0):
        rows = np.tile(observed_median(X), (len(features), 1))
        rows[each, places] = end
        logits = analysis.classifier.model_.logits(rows)
        odds.append(logits[:, positive] - np.delete(logits, positive, axis=1).max(axis=1))
    return odds[1] - odds[0]


def feature_table(analysis: Analysis, features: list[Feature]) -> PaperTable:
    truth, plan, rows = analysis.held_out.truth, analysis.plan, [one.facts for one in features]
    notes = _annotations(analysis.table)
    columns = {"Feature": [one.name for one in features]}
    if notes or analysis.table.schema.names:
        keys = (shorten(one.facts["feature"], 48) * (one.name != one.facts["feature"]) for one in features)
        columns["Also known as"] = [
            ", ".join(filter(None, [key, notes.get(row["feature"])])) for key, row in zip(keys, rows, strict=True)
        ]
    terms = []
    if analysis.noise:
        columns["Status"] = [_status(row) for row in rows]
        terms.append(_statuses(analysis))
    if truth.about is None:
        columns["Highest in"] = [row["highest_in"] for row in rows]
    else:
        columns[f"In {truth.labels[truth.about]}"] = [
            (one.direction or "no clear shift") + "*" * one.is_contrary for one in features
        ]
    if any(one.is_contrary for one in features):
        terms.append("*The model uses this feature the other way round, to correct for others.")
    for label in truth.labels if len(truth.labels) <= _MOST_MEDIANS else ():
        columns[f"Median, {label}"] = [number(row[f"median_{label}"]) for row in rows]
    if plan.positive is not None and not np.isnan([row["fold_change"] for row in rows]).all():
        columns["Fold change"] = [number(row["fold_change"]) for row in rows]
        terms.append("The fold change is the ratio of the medians.")
    columns["AUC alone"] = [f"{row['auc']:.2f}".replace("nan", "") for row in rows]
    columns["q"] = ["<0.001" if row["q_value"] < 0.001 else number(row["q_value"], 2) for row in rows]
    terms.append(
        "An AUC far from 0.5, on either side, means that the feature alone parts the classes. q is the share of false "
        "findings to expect among features this clear. Both are from all samples, so they flatter a selected feature."
    )
    if plan.select:
        count = analysis.n_folds
        columns["Used again"] = [f"{round(count * row['model_frequency'])} of {count}" for row in rows]
        terms.append(f"“Used again” counts the {count} repeats on parts of the samples whose model also used it.")
    if truth.centres is not None:
        columns["Same direction at"] = [
            f"{row['centres_agreeing']} of {row['centres_compared']} centres" for row in rows
        ]
    if analysis.panel:
        shown = dict(zip(analysis.table.feature_names, analysis.table.schema.shown_names, strict=True))
        columns["Stand-ins"] = ["; ".join(shown.get(key, key) for key in row["stand_ins"].split("; ")) for row in rows]
        terms.append("A stand-in is a left-out feature that could take this one's place.")
    cells = [list(row) for row in zip(*columns.values(), strict=True)]
    return PaperTable("markers", "The markers", " ".join(terms), list(columns), cells)


def _status(row: dict[str, Any]) -> str:
    if row["in_model"]:
        return "in the model, only helps" if only_helps(row) else "selected, in the model"
    return "selected, not needed" if row["status"] == SELECTED else row["status"]


def _statuses(analysis: Analysis) -> str:
    if analysis.noise and not analysis.noise.n_rounds:
        return "The model alone chose, with no test against noise, so some may be there by chance."
    return (
        "“Selected” stands above noise: it did better than the best of all columns with their values shuffled. "
        f"“Tentative” only passes a false discovery rate of {100 * analysis.plan.fdr:g}%, and “rejected” does not "
        "prove that it is unrelated. A feature that “only helps” improves the model, but is not shown to matter."
    )


def _annotations(table: Table) -> dict[str, str]:
    """For each feature, the first few that tell features apart. features.csv has them all."""
    telling = [(name, texts) for name, texts in table.annotations.items() if len(set(texts)) > len(texts) / 4][:3]
    return {
        key: ", ".join(
            f"{name}: {shorten(texts[i], 40)}" for name, texts in telling if texts[i] not in ("", key, shown)
        )
        for i, (key, shown) in enumerate(
            zip(table.feature_names, table.schema.shown_names, strict=True) if telling else ()
        )
    }
