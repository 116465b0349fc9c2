"""The features, as a reader of the report sees them: their table, and the chart of their relevances."""

from collections.abc import Iterator

import numpy as np

from lvqkit import plots
from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.plots.base import shorten
from lvqkit.report.effects import variable_names, with_their_levels
from lvqkit.report.figure import Chart, display_chart
from lvqkit.report.numbers import p_value
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.presentation import Feature
from lvqkit.report.presentations import presentation_of
from lvqkit.selection.summary import SELECTED, Selection
from lvqkit.study.result import Analysis
from lvqkit.study.summary import feature_columns, records
from lvqkit.tables.table import Table

_MOST_ROWS = 30
_UNCLEAR = 0.25  # a q-value, above which a feature gets no direction


def leading_features(analysis: Analysis) -> list[Feature]:
    """Up to 30 features for the report: the model's, the most relevant first, and without a panel the next best."""
    n_shown = min(_MOST_ROWS, len(analysis.short_list)) if analysis.panel else _MOST_ROWS
    return _features(analysis, np.argsort(analysis.ranking)[:n_shown])


def _features(analysis: Analysis, order: Array) -> list[Feature]:
    """These features and the other levels of their categories, as the report lists them."""
    stratum = presentation_of(analysis).direction_of
    associations = analysis.markers.associations
    order = with_their_levels(analysis, order)
    rows = records({name: column[analysis.ranking[order] - 1] for name, column in feature_columns(analysis).items()})
    is_category = np.bincount(analysis.variable_of)[analysis.variable_of] > 1
    used = analysis.short_list[:_MOST_ROWS]
    effects = {} if stratum is None else dict(zip(used, _effects_in_model(analysis, used), strict=True))
    clear = np.bincount(analysis.variable_of, associations.q_values <= analysis.plan.fdr) > 0
    features = []
    for i, row, variable in zip(order, rows, variable_names(analysis, order), strict=True):
        sign = 0
        apart = ""
        if associations.q_values[i] <= _UNCLEAR and stratum is None:
            apart, sign = presentation_of(analysis).sets_apart(row)
        elif associations.q_values[i] <= _UNCLEAR:
            sign = (associations.highest_in[i] == [stratum]) - (associations.lowest_in[i] == [stratum])
        direction = {1: "higher", -1: "lower", 0: ""}[sign]
        is_contrary = bool(sign * effects.get(i, 0) < 0)
        is_unclear = i in analysis.only_helping or not (analysis.panel is None or clear[analysis.variable_of[i]])
        name = analysis.table.schema.shown_names[i]
        features.append(
            Feature(name, direction, is_contrary, is_unclear, i, row, variable if is_category[i] else "", apart)
        )
    return features


def first_variables(analysis: Analysis) -> list[Feature]:
    """The leading ones of the features that are named first. A category stands once, without a direction."""
    variables: dict[int, Feature] = {}
    for feature in _features(analysis, analysis.named_first[:_MOST_ROWS]):
        shown = presentation_of(analysis).on_first_screen(feature)
        if feature.variable:
            shown = feature._replace(name=feature.variable, direction="", is_contrary=False)
        variables.setdefault(analysis.variable_of[feature.place], shown)
    return list(variables.values())


def _effects_in_model(analysis: Analysis, features: Array) -> Array:
    """For each feature, the change in the model's score as it rises from its 2nd to its 98th percentile.

    All other inputs stay at their medians.
    """
    X = analysis.table.inputs[np.ix_(analysis.resolved.overview.rows, analysis.inputs)]
    places = np.searchsorted(analysis.inputs, features)
    scores = []
    for end in np.nanquantile(X[:, places], [0.02, 0.98], axis=0):
        rows = np.tile(observed_median(X), (len(features), 1))
        rows[np.arange(len(features)), places] = end
        scores.append(presentation_of(analysis).score_towards(analysis, rows))
    at_low, at_high = scores
    return at_high - at_low


def feature_table(analysis: Analysis, features: list[Feature]) -> PaperTable:
    """The table of markers: each one's names and status, how it goes with the outcome, and how steady it is."""
    schema = analysis.table.schema
    measure = analysis.held_out.measure
    rows = [feature.facts for feature in features]
    annotations = _annotations(analysis.table)
    columns = {"Feature": [feature.name for feature in features]}
    explanations = []
    if annotations or schema.names:
        columns["Also known as"] = [_other_names(feature, annotations) for feature in features]
    if analysis.noise:
        columns["Status"] = [analysis.status_in_words(feature.place) for feature in features]
        explanations.append(_status_explanation(analysis))
    if any(feature.is_contrary for feature in features):
        explanations.append("*The model uses this feature the other way round, to correct for others.")
    of_kind, more = presentation_of(analysis).marker_columns(analysis, features)
    columns |= of_kind
    explanations += more
    columns[f"{measure.title} alone"] = [_either_way(row[measure.name]) for row in rows]
    columns["q"] = [p_value(row["q_value"]) for row in rows]
    columns["p"] = [p_value(row["p_value"]) for row in rows]
    explanations.append(
        "q is the share of false findings among features this clear; p ignores how many were tested. "
        "Selection flatters all these figures."
    )
    if analysis.plan.select:
        count = analysis.n_folds
        columns["Used again"] = [f"{round(count * row['model_frequency'])}/{count}" for row in rows]
        explanations.append("“Used again” counts the repeats whose model also used it.")
    if analysis.markers.by_centre:
        agreeing = [f"{row['centres_agreeing']} of {row['centres_compared']} centres" for row in rows]
        columns["Same direction at"] = agreeing
    if analysis.panel:
        stand_ins = analysis.panel.stand_ins
        columns["Stand-ins"] = ["; ".join(analysis.names(stand_ins.get(feature.place, []))) for feature in features]
        explanations.append("A stand-in is a left-out feature that could take this one's place.")
    cells = [list(row) for row in zip(*columns.values(), strict=True)]
    cells = list(_under_their_categories(analysis, features, cells))
    return PaperTable("markers", "The markers", " ".join(explanations), list(columns), cells)


def _either_way(concordance: float) -> str:
    """A feature's concordance in its own direction, which another column gives; empty for NaN."""
    return "" if np.isnan(concordance) else f"{max(concordance, 1 - concordance):.2f}"


def _under_their_categories(analysis: Analysis, features: list[Feature], rows: list[list[str]]) -> Iterator[list[str]]:
    """A table's rows, with those of a category's levels indented under its name."""
    previous = ""
    for feature, row in zip(features, rows, strict=True):
        if feature.variable and feature.variable != previous:
            yield [feature.variable, *([""] * (len(row) - 1))]
        previous = feature.variable
        level = analysis.table.schema.features[feature.place][1] or "(blank)"
        yield [f"  {level}", *row[1:]] if feature.variable else row


def relevance_chart(analysis: Analysis) -> Chart:
    """The chart of the features' relevances with their ranges over random halves, and any test against noise."""
    caption = "Each feature's share in the model. Lines cover 95% of refits on half of the samples."
    if not analysis.plan.select:
        caption += " A selection tells which stand above noise."
    if analysis.noise and analysis.noise.n_rounds:
        caption += " On the right, selected features clear what noise reaches."
    if len(analysis.only_helping):
        caption += " The model can also use one that is not selected."
    # The estimator's own columns may include covariates, which have no relevance to show.
    all_selected = np.full(len(analysis.ranking), SELECTED)
    selection = analysis.selection or Selection(
        all_selected, analysis.ranking, analysis.relevances, analysis.table.feature_names
    )
    top = min(_MOST_ROWS, len(analysis.short_list)) if analysis.panel else _MOST_ROWS
    options = {"stability": analysis.stability, "feature_names": analysis.table.schema.shown_names, "top": top}
    return display_chart("relevance", "Relevance", caption, plots.RelevanceDisplay.from_estimator, selection, **options)


def _other_names(feature: Feature, annotations: dict[str, str]) -> str:
    """A feature's own column name, if it is shown by another, and its annotations, joined by commas."""
    key = feature.facts["feature"]
    names = [] if key == feature.name else [shorten(key, 48)]
    if annotations.get(key):
        names.append(annotations[key])
    return ", ".join(names)


def _status_explanation(analysis: Analysis) -> str:
    """What the statuses in the table of markers mean, or a warning if there was no test against noise."""
    if analysis.noise and not analysis.noise.n_rounds:
        return "The model alone chose, with no test against noise, so some may be there by chance."
    return (
        f"“Selected” features beat pure noise; “tentative” ones only pass a false discovery rate of "
        f"{100 * analysis.plan.fdr:g}%. No clear link is no proof of none."
    )


def _annotations(table: Table) -> dict[str, str]:
    """For each feature, its texts in the first three annotation columns that tell features apart, as "name: text"."""
    telling = [(name, texts) for name, texts in table.annotations.items() if len(set(texts)) > len(texts) / 4][:3]
    if not telling:
        return {}
    annotations = {}
    for i, (key, shown) in enumerate(zip(table.feature_names, table.schema.shown_names, strict=True)):
        parts = (f"{name}: {shorten(texts[i], 40)}" for name, texts in telling if texts[i] not in ("", key, shown))
        annotations[key] = ", ".join(parts)
    return annotations
