"""A first look at a table: what it mainly varies by, and what follows the class that should not."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Note, Question, quoted
from lvqkit.core.preprocessing.adjust import regression
from lvqkit.core.preprocessing.base import applied, centred, observed_mean
from lvqkit.core.preprocessing.normalize import Level
from lvqkit.core.preprocessing.scale import fit_scale
from lvqkit.tables.checks.gaps import IF_LOW, WHY_MISSING
from lvqkit.tables.checks.label_leaks import leaks
from lvqkit.tables.checks.repeats import fill_values, identical_columns
from lvqkit.tables.table import Table

_MOST_ROWS = 2000
_CHANCE = 0.005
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
    warnings: list[Note]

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


def overview_of(table: Table, levelled: Array | None = None, of_assays: Collection[str] = ("",)) -> Overview:
    """`levelled` are the features without the rows' depth or dilution, if that is to be taken out of some assays."""
    rows = np.unique(np.linspace(0, len(table.X) - 1, _MOST_ROWS).astype(int))
    X, y = table.X[rows], None if table.y is None or len(np.unique(table.y)) > 50 else table.y[rows]
    assays = table._schema.by_assay or {"": table._assay}
    amounts = {name: X[:, own] for name, own in assays.items() if len(own) >= _ASSAY and not (X[:, own] < 0).any()}
    totals, gaps = np.nansum(amounts[""], axis=1) if "" in amounts else None, np.isnan(X).sum(axis=1)
    components, shares = _components(X if levelled is None else levelled[rows])
    terms = {name: own[rows] for name, own in table.covariates.by_column().items()} if table.covariates else {}
    warnings: list[Note] = []
    if y is not None:
        terms = {(table.schema and table.schema.target) or "class": y[:, None] == np.unique(y), **terms}
        for name, own in amounts.items():
            if levelled is None or name not in of_assays:
                warnings += _totals_follow(own, y, name)
        warnings += _gaps_follow(gaps, y)
    explained = {name: _explained(components, own) for name, own in terms.items()}
    return Overview(rows, components, shares, explained, y, totals, gaps, warnings)


def with_look(table: Table, look: Overview, is_levelled: bool) -> Table:
    """With the look's findings first, and without blame on single columns for what the rows' totals do."""
    notes = table.notes
    suspects = [note for note in notes if getattr(note, "code", "") == "separates"]
    if suspects and (is_levelled or "totals_follow_class" in {note.code for note in look.warnings}):
        shares = Level.fit(table.X, table._assay, "total").apply(table.X)
        columns = dict(zip(table.feature_names, shares.T, strict=True))
        still = {name for note in leaks(columns, table.y, {}, set(columns)) for name in note.columns}
        cleared = {table.feature_names[i] for i in table._assay}.difference(still)
        notes = [note for note in notes if note not in suspects or not cleared.issuperset(getattr(note, "columns", ()))]
    X, names = table.X[np.ix_(look.rows, table._assay)], [table.feature_names[i] for i in table._assay]
    warnings = (note if isinstance(note, Question) else note.marked(True) for note in look.warnings)
    return replace(table, notes=[*warnings, *notes, *identical_columns(X, names), *fill_values(X, names)])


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


def _totals_follow(amounts: Array, y: Array, assay: str) -> Iterator[Note]:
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
    least, most = (quoted(str(end)) for end in ends)
    facts: dict[str, Any] = {"low": low, "high": high, "least": least, "most": most, "assay": assay}
    if assay:
        facts |= {"pqn": f"{assay}=pqn", "none": f"{assay}=none"}
    text = (
        "Row totals"
        + " of the assay '{assay}'" * bool(assay)
        + " follow the class: the median is {high:,.6g} in {most} and {low:,.6g} in {least}."
    )
    if (
        middle > np.log(_LEAST_RATIO)
        and (tenth > 0 or (first > 0 and both.sum() >= _WIDE_ASSAY))
        and (is_assay or are_counts)
    ):
        text += " Is that depth or dilution, by which every feature would seem to differ?"
        remedy = "If so, pass {@normalize=pqn}; if the amounts really differ, {@normalize=none}."
        yield Question("totals_follow_class", text, remedy, **facts)
    elif is_assay:
        remedy = "If that is depth or dilution, pass {@normalize=pqn}."
        yield Note("totals_follow_class", text, remedy, **facts)


def _gaps_follow(gaps: Array, y: Array) -> Iterator[Note]:
    if (ends := _ends(gaps, y, np.mean)) is not None:
        text = "Gaps follow the class: a row lacks on average {many:.3g} cells in {most}, and {few:.3g} in {least}."
        (low, high), (least, most) = (gaps[y == end].mean() for end in ends), (quoted(str(end)) for end in ends)
        yield Note("gaps_follow_class", text, WHY_MISSING + IF_LOW, few=low, many=high, least=least, most=most)
