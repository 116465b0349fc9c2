"""A first look at a table: what it mainly varies by, and what follows the class that should not."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, Question, quoted
from lvqkit.core.preprocessing.adjust import regression
from lvqkit.core.preprocessing.base import applied, centred, observed_mean
from lvqkit.core.preprocessing.normalize import Level
from lvqkit.core.preprocessing.scale import fit_scale
from lvqkit.tables.checks.association import association
from lvqkit.tables.checks.label_search import LabelSearch
from lvqkit.tables.checks.repeats import fill_values, identical_columns
from lvqkit.tables.table import Table

_MOST_ROWS = 2000
_CHANCE = 0.005
_MANY_GAPS = 2  # in a row
_NOTICEABLE = 0.1  # the share of the variance that the class explains
_LEAST_RATIO = 1.15  # between two classes' median totals
_ASSAY, _ALIKE, _WIDE_ASSAY = 8, 15, 50  # columns


@dataclass(frozen=True)
class Overview:
    """Of up to 2,000 rows, evenly spread."""

    rows: Array
    components: Array  # the first two principal ones
    shares: Array  # of the variance
    explained: dict[str, Array]  # for the class and each covariate, its share of each component
    y: Array | None
    totals: Array | None  # if the columns are amounts
    gaps: Array
    findings: list[Message]

    def to_dict(self) -> dict[str, Any]:
        def by_class(values: Array | None, middle: Any) -> dict[str, float] | None:
            if values is None or self.y is None:
                return None
            return {str(label): float(middle(values[self.y == label])) for label in np.unique(self.y)}

        return {
            "component_shares": self.shares.tolist(),
            "components_explained_by": {name: shares.tolist() for name, shares in self.explained.items()},
            "median_total": by_class(self.totals, np.median),
            "mean_gaps": by_class(self.gaps, np.mean),
        }


@dataclass(frozen=True)
class Treatment:
    """What the plan does about the rows' levels and their gaps."""

    levelled: Array | None = None  # the features without the rows' depth or dilution
    levelled_assays: Collection[str] = ()
    vouched_assays: Collection[str] = ()  # of which the user has said that their amounts are as they should be
    fills_low: bool = False


def overview_of(table: Table, treatment: Treatment) -> Overview:
    """The principal components, the rows' totals and gaps, and the findings about those."""
    rows = np.unique(np.linspace(0, len(table.X) - 1, _MOST_ROWS).astype(int))
    X, y = table.X[rows], None if table.y is None or len(np.unique(table.y)) > 50 else table.y[rows]
    assays = table.schema.by_assay or {"": table.schema.measurements}
    amounts = {name: X[:, own] for name, own in assays.items() if len(own) >= _ASSAY and not (X[:, own] < 0).any()}
    totals = np.nansum(amounts[""], axis=1) if "" in amounts else None
    one_of_each = {column: i for i, (column, _) in enumerate(table.schema.features)}  # a category counts once
    gaps = np.isnan(X)[:, list(one_of_each.values())].sum(axis=1)
    components, shares = _components(X if treatment.levelled is None else treatment.levelled[rows])
    terms = {name: own[rows] for name, own in table.covariates.by_column().items()} if table.covariates else {}
    findings: list[Message] = []
    if y is not None:
        terms = {(table.schema and table.schema.target) or "class": y[:, None] == np.unique(y), **terms}
        for name, own in amounts.items():
            if name not in treatment.levelled_assays:
                findings += _totals_follow(own, y, name, name in treatment.vouched_assays)
        findings += _gaps_follow(gaps, y, treatment.fills_low)
    explained = {name: _explained(components, own) for name, own in terms.items()}
    return Overview(rows, components, shares, explained, y, totals, gaps, findings)


def with_look(table: Table, look: Overview, is_levelled: bool) -> Table:
    """With the look's findings first, and without blame on single columns for what the rows' totals do."""
    messages = table.messages
    suspects = [message for message in messages if message.code in ("separates", "separates_class")]
    if suspects and (is_levelled or any(finding.code == "totals_follow_class" for finding in look.findings)):
        shares = Level.fit(table.X, table.schema.measurements, "total").apply(table.X)
        still_tells = LabelSearch(list(shares.T), np.unique(table.y, return_inverse=True)[1]).tells.sum(axis=1) > 0
        cleared = {table.feature_names[i] for i in table.schema.measurements if not still_tells[i]}
        messages = [one for one in messages if one not in suspects or not cleared.issuperset(one.columns)]
    X, names = (
        table.X[np.ix_(look.rows, table.schema.measurements)],
        [table.feature_names[i] for i in table.schema.measurements],
    )
    return replace(table, messages=[*look.findings, *messages, *identical_columns(X, names), *fill_values(X, names)])


def _components(X: Array) -> tuple[Array, Array]:
    Z = applied(fit_scale(X, np.ones(len(X)), "auto"), X)
    Z = centred(Z)
    Z /= np.where((spread := Z.std(axis=0)) > 0, spread, 1.0)
    is_wide = Z.shape[1] > len(Z)
    values, vectors = np.linalg.eigh(Z @ Z.T if is_wide else Z.T @ Z)
    leading, axes = values[:-3:-1].clip(0), vectors[:, :-3:-1]
    components, missing = axes * np.sqrt(leading) if is_wide else Z @ axes, (0, 2 - len(leading))
    return np.pad(components, ((0, 0), missing)), np.pad(leading / max(values.sum(), 1e-300), missing)


def _explained(components: Array, terms: Array) -> Array:
    design = np.c_[np.ones(len(terms)), terms - terms.mean(axis=0)]
    return (design @ regression(components, design)[0]).var(axis=0) / np.maximum(components.var(axis=0), 1e-300)


def _ends(values: Array, y: Array, middle: Any) -> tuple[Any, Any] | None:
    """The classes with the least and the most, if chance does not explain that the classes differ."""
    labels = np.unique(y)
    parts = [values[y == label] for label in labels]
    if len(labels) < 2 or not np.ptp(values) or stats.kruskal(*parts).pvalue > _CHANCE:
        return None
    middles = [middle(part) for part in parts]
    return labels[np.argmin(middles)], labels[np.argmax(middles)]


def _totals_follow(amounts: Array, y: Array, assay: str, is_vouched_for: bool) -> Iterator[Message]:
    totals = np.nansum(amounts, axis=1)
    if (ends := _ends(totals, y, np.median)) is None:
        return
    low, high = (float(np.median(totals[y == end])) for end in ends)
    below, above = (observed_mean(amounts[y == end]) for end in ends)
    if high < _LEAST_RATIO * low or not (both := (below > 0) & (above > 0)).any():
        return
    # The total of a clinical table's mixed units means nothing, unless nearly all columns rise alike.
    tenth, first, middle, last = np.quantile(np.log(above[both] / below[both]), [0.1, 0.25, 0.5, 0.75])
    are_counts = not (amounts % 1 > 0).any()
    is_assay = amounts.shape[1] >= _WIDE_ASSAY or (len(both) >= _ALIKE and middle > last - first)
    rises_alike = middle > np.log(_LEAST_RATIO) and (tenth > 0 or (first > 0 and both.sum() >= _WIDE_ASSAY))
    is_open = rises_alike and (is_assay or are_counts)
    if not is_open and not is_assay:
        return
    least, most = (quoted(str(end)) for end in ends)
    pqn, none = (f"{assay}={method}" if assay else method for method in ("pqn", "none"))
    values: dict[str, Any] = {"low": low, "high": high, "least": least, "most": most, "pqn": pqn, "none": none}
    values["assay"] = f" of the assay {quoted(assay)}" if assay else ""
    text = "Row totals{assay} follow the class: the median is {high:,.6g} in {most} and {low:,.6g} in {least}."
    answers = [Option("normalize", pqn), Option("normalize", none)]
    if is_vouched_for:
        yield Note("totals_follow_class", text, "The values were left as they are.", warning=True, **values)
    elif is_open:
        text += " Is that depth or dilution, by which every feature would seem to differ?"
        remedy = "If so, {pass} {@normalize=pqn}; if the amounts really differ, {@normalize=none}."
        yield Question("totals_follow_class", text, remedy, answers=answers, **values)
    else:
        remedy = "If that is depth or dilution, {pass} {@normalize}."
        yield Note("totals_follow_class", text, remedy, answers=answers[:1], warning=True, **values)


def _gaps_follow(gaps: Array, y: Array, fills_low: bool) -> Iterator[Message]:
    """Warn if the number of gaps in a row tells something of its class."""
    ends = _ends(gaps, y, np.mean)
    if ends is None:
        return
    few, many = (gaps[y == end].mean() for end in ends)
    if many - few < _MANY_GAPS and association(gaps * 1.0, np.unique(y, return_inverse=True)[1]).share < _NOTICEABLE:
        return
    least, most = (quoted(str(end)) for end in ends)
    text = "Gaps follow the class: a row lacks on average {many:.3g} values in {most}, and {few:.3g} in {least}."
    remedy = "Find out why: tests that were ordered for some patients only would flatter the score."
    answers = []
    if not fills_low:
        remedy += " If the values are too low to measure, {pass} {@impute}."
        answers = [Option("impute", "low")]
    values: dict[str, Any] = {"few": few, "many": many, "least": least, "most": most}
    yield Note("gaps_follow_class", text, remedy, answers=answers, warning=True, **values)
