"""A first look at a table: what it mainly varies by, and what follows the class that should not."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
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
from lvqkit.tables.checks.base import evenly_spaced
from lvqkit.tables.checks.label_search import LabelSearch
from lvqkit.tables.checks.labels import MOST_CLASSES
from lvqkit.tables.checks.repeats import fill_values, identical_columns
from lvqkit.tables.table import Table

_MOST_ROWS = 2000
_CHANCE = 0.005
_MANY_GAPS = 2  # in a row
_NOTICEABLE = 0.1  # the share of the variance that the class explains
_LEAST_RATIO = 1.15  # between two classes' median totals
_ASSAY = 8  # the fewest columns that have a total
_ALIKE = 15  # columns, which are an assay if they rise alike
_WIDE_ASSAY = 50  # columns, which are an assay in any case


@dataclass(frozen=True)
class Overview:
    """The principal components, totals and gaps of up to 2,000 rows, evenly spread."""

    rows: Array
    features: Array  # of all the table's rows, after any normalisation
    terms: dict[str, Array]  # the class and each covariate, as rows x terms
    y: Array | None
    totals: Array | None  # if the columns are amounts
    gaps: Array
    findings: list[Message]

    @cached_property
    def _principal(self) -> tuple[Array, Array]:
        return _components(self.features[self.rows])

    @property
    def components(self) -> Array:
        """The first two principal components, rows x 2. They are computed when first asked for."""
        return self._principal[0]

    @property
    def shares(self) -> Array:
        """Each component's share of the variance."""
        return self._principal[1]

    @cached_property
    def explained(self) -> dict[str, Array]:
        """For the class and each covariate, its share of each component."""
        return {name: _r_squared(self.components, values) for name, values in self.terms.items()}

    def to_dict(self) -> dict[str, Any]:
        """The overview as the JSON has it, with the totals and the gaps summed up by class."""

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
    rows = evenly_spaced(len(table.X), _MOST_ROWS)
    X = table.X[rows]
    y = None if table.classes is None or len(np.unique(table.classes)) > MOST_CLASSES else table.classes[rows]
    assays = table.schema.by_assay or {"": table.schema.measurements}
    amounts = {name: X[:, columns] for name, columns in assays.items() if len(columns) >= _ASSAY}
    amounts = {name: values for name, values in amounts.items() if not (values < 0).any()}
    totals = np.nansum(amounts[""], axis=1) if "" in amounts else None
    one_of_each = {column: i for i, (column, _) in enumerate(table.schema.features)}  # a category counts once
    gaps = np.isnan(X)[:, list(one_of_each.values())].sum(axis=1)
    terms = {name: values[rows] for name, values in table.covariates.by_column().items()} if table.covariates else {}
    findings: list[Message] = []
    if y is not None:
        terms = {(table.schema and table.schema.target) or "class": y[:, None] == np.unique(y), **terms}
        for name, values in amounts.items():
            if name not in treatment.levelled_assays:
                findings += _totals_follow(values, y, name, name in treatment.vouched_assays)
        findings += _gaps_follow(gaps, y, treatment.fills_low)
    features = table.X if treatment.levelled is None else treatment.levelled
    return Overview(rows, features, terms, y, totals, gaps, findings)


def with_overview(table: Table, look: Overview, is_levelled: bool) -> Table:
    """Add the overview's findings to a table's messages, and clear columns of blame for what the rows' totals do."""
    messages = table.messages
    suspects = [message for message in messages if message.code in ("separates", "separates_class")]
    if suspects and (is_levelled or any(finding.code == "totals_follow_class" for finding in look.findings)):
        shares = Level.fit(table.X, table.schema.measurements, "total").apply(table.X)
        still_tells = (
            LabelSearch(list(shares.T), np.unique(table.classes, return_inverse=True)[1]).tells.sum(axis=1) > 0
        )
        cleared = {table.feature_names[i] for i in table.schema.measurements if not still_tells[i]}
        cleared_messages = [message for message in suspects if cleared.issuperset(message.columns)]
        messages = [message for message in messages if message not in cleared_messages]
    X = table.X[np.ix_(look.rows, table.schema.measurements)]
    names = [table.feature_names[i] for i in table.schema.measurements]
    return replace(table, messages=[*look.findings, *messages, *identical_columns(X, names), *fill_values(X, names)])


def _components(X: Array) -> tuple[Array, Array]:
    """The first two principal components of the standardised columns, rows x 2, and their shares of the variance."""
    Z = applied(fit_scale(X, np.ones(len(X)), "auto"), X)
    Z = centred(Z)
    deviations = Z.std(axis=0)
    Z /= np.where(deviations > 0, deviations, 1.0)
    is_wide = Z.shape[1] > len(Z)
    eigenvalues, eigenvectors = np.linalg.eigh(Z @ Z.T if is_wide else Z.T @ Z)
    leading = eigenvalues[:-3:-1].clip(0)
    axes = eigenvectors[:, :-3:-1]
    components = axes * np.sqrt(leading) if is_wide else Z @ axes
    shares = leading / max(eigenvalues.sum(), 1e-300)
    padding = (0, 2 - len(leading))
    return np.pad(components, ((0, 0), padding)), np.pad(shares, padding)


def _r_squared(components: Array, terms: Array) -> Array:
    """The R² of each component's linear regression on these terms."""
    design = np.c_[np.ones(len(terms)), terms - terms.mean(axis=0)]
    return (design @ regression(components, design)[0]).var(axis=0) / np.maximum(components.var(axis=0), 1e-300)


def _extreme_classes(values: Array, y: Array, middle: Any) -> tuple[Any, Any] | None:
    """The classes with the least and the greatest `middle`, if Kruskal and Wallis's test finds that they differ."""
    labels = np.unique(y)
    parts = [values[y == label] for label in labels]
    if len(labels) < 2 or not np.ptp(values) or stats.kruskal(*parts).pvalue > _CHANCE:
        return None
    middles = [middle(part) for part in parts]
    return labels[np.argmin(middles)], labels[np.argmax(middles)]


def _totals_follow(amounts: Array, y: Array, assay: str, is_vouched_for: bool) -> Iterator[Message]:
    """Warn or ask if the rows' totals differ between the classes, as depth or dilution would make them."""
    totals = np.nansum(amounts, axis=1)
    ends = _extreme_classes(totals, y, np.median)
    if ends is None:
        return
    low, high = (float(np.median(totals[y == end])) for end in ends)
    below, above = (observed_mean(amounts[y == end]) for end in ends)
    in_both = (below > 0) & (above > 0)
    if high < _LEAST_RATIO * low or not in_both.any():
        return
    # The total of a clinical table's mixed units means nothing, unless nearly all columns rise alike.
    log_ratios = np.log(above[in_both] / below[in_both])
    decile, lower_quartile, median, upper_quartile = np.quantile(log_ratios, [0.1, 0.25, 0.5, 0.75])
    are_counts = not (amounts % 1 > 0).any()
    is_assay = amounts.shape[1] >= _WIDE_ASSAY or (len(in_both) >= _ALIKE and median > upper_quartile - lower_quartile)
    most_rise = decile > 0 or (lower_quartile > 0 and in_both.sum() >= _WIDE_ASSAY)
    rises_alike = median > np.log(_LEAST_RATIO) and most_rise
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
    ends = _extreme_classes(gaps, y, np.mean)
    if ends is None:
        return
    few, many = (gaps[y == end].mean() for end in ends)
    classes = np.unique(y, return_inverse=True)[1]
    if many - few < _MANY_GAPS and association(gaps.astype(float), classes).share < _NOTICEABLE:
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
