"""Missing cells. A model fills them in, and where they follow the class, the filled value tells it."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, Question, counted, listed, quoted
from lvqkit.tables.cells.spellings import NOT_KNOWN
from lvqkit.tables.checks.association import association, centred_ranks
from lvqkit.tables.checks.base import Column, Role, Samples
from lvqkit.tables.checks.labels import MOST_CLASSES

_CHANCE = 0.001  # that some column's gaps seem to follow the class by luck
_CLEAR = 0.25  # a difference between two classes' shares of missing cells that gets a warning
_TELLING = 0.5  # and one that gets a question
_FEWEST_ROWS = 5  # of a class that counts
_NAMED = 5  # columns
_SAMPLED = 500  # columns
_GAPPY_ASSAY = 20  # columns with gaps


def missing_cells(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Count the missing cells, and name the columns that have most."""
    if not np.isnan(samples.X.min()):  # one pass, however many columns
        return
    counts = np.array([np.count_nonzero(np.isnan(column.values)) for column in columns])
    gappy = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    worst = [f"{counts[i]:,} in {quoted(columns[i].name)}" for i in gappy[:_NAMED]]
    yield Note(
        "missing_cells",
        "Missing: {cells} ({worst}). A model fills them in, by default with its training means ({@impute}).",
        columns=[columns[i].name for i in gappy],
        cells=counted(int(counts.sum()), "cell"),
        worst=", ".join(worst) + (" and more" if len(gappy) > _NAMED else ""),
    )


def gaps_that_tell(columns: list[Column], samples: Samples) -> Iterator[Message]:
    """Ask about columns that one class lacks far more often, and warn of a smaller difference."""
    if not 2 <= len(samples.labels) <= MOST_CLASSES:
        return
    if not np.isnan(samples.X.min()):
        columns = [column for column in columns if column.is_text]
    differences = _uneven(columns, samples.classes)
    is_censored = bool(differences) and _gaps_are_low_values([column for column in columns if _is_measured(column)])
    telling = [
        column
        for column, difference in differences.items()
        if difference >= _TELLING and not column.is_vouched_for and not (is_censored and _is_measured(column))
    ]
    for column in telling:
        text = "{name} is missing much more often in one class, so whether it was recorded tells the class."
        remedy = "If it was ordered for some patients only, {pass} {@drop}; if a gap is a finding itself, {@keep}."
        answers = column.answers("drop", "keep")
        if _is_measured(column):
            remedy += " If it was too low to measure, {pass} {@impute}."
            answers.append(Option("impute", "low"))
        yield Question("telling_gaps", text, remedy, columns=[column.name], answers=answers, name=quoted(column.name))
    if others := [column for column in differences if column not in telling]:
        names = [column.name for column in others]
        text = "Cells of {names} are missing more often in one class."
        remedy = "If a test was ordered for some patients only, {@drop} it."
        answers = [Option("drop")]
        if all(map(_is_measured, others)):
            remedy += " If they are too low to measure, {pass} {@impute}."
            answers.append(Option("impute", "low"))
        yield Note("uneven_gaps", text, remedy, columns=names, answers=answers, warning=True, names=listed(names))


def _is_measured(column: Column) -> bool:
    """Whether a column is a measurement of the assay, and so neither clinical nor text."""
    return column.role is Role.FEATURE and not column.is_text


def _gaps(column: Column) -> Array:
    """A mask of a column's gaps. A level such as "unknown" is one too."""
    if not column.is_text:
        return np.isnan(column.values)
    unknown = [code for code, level in enumerate(column.levels.names) if NOT_KNOWN.fullmatch(level)]
    return np.isin(column.levels.codes, [-1, *unknown])


def _uneven(columns: list[Column], classes: Array) -> dict[Column, float]:
    """The columns whose share of gaps differs between the classes beyond chance, each with the largest difference."""
    sizes = np.bincount(classes)
    counts = {column: np.bincount(classes[_gaps(column)], minlength=len(sizes)) for column in columns}
    counts = {column: n_gaps for column, n_gaps in counts.items() if n_gaps.any()}
    is_large = sizes >= _FEWEST_ROWS
    if is_large.sum() < 2:
        return {}
    differences = {column: float(np.ptp((n_gaps / sizes)[is_large])) for column, n_gaps in counts.items()}
    p_values: dict[bytes, float] = {}  # the columns of a wide table have few different counts between them
    uneven = {}
    for column, difference in differences.items():
        if difference < _CLEAR:
            continue
        key = counts[column].tobytes()
        if key not in p_values:
            p_values[key] = association(_gaps(column).astype(float), classes).p_value
        if p_values[key] < _CHANCE / len(counts):
            uneven[column] = difference
    return uneven


def _gaps_are_low_values(columns: list[Column]) -> bool:
    """Whether many columns have gaps, and the faint ones more, as under a limit of detection.

    Over m columns, Spearman's correlation between the median and the share of gaps must be below −3 / √m.
    """
    sampled = [column.values for column in columns[:: max(1, len(columns) // _SAMPLED)]]
    sampled = [values for values in sampled if not np.isnan(values).all()]
    shares = np.array([np.isnan(values).mean() for values in sampled])
    if np.count_nonzero(shares) < _GAPPY_ASSAY or not np.ptp(shares):
        return False
    median_ranks = centred_ranks(np.array([np.nanmedian(values) for values in sampled]))
    if not median_ranks.any():
        return False
    return bool(np.corrcoef(median_ranks, centred_ranks(shares))[0, 1] < -3 / np.sqrt(len(sampled)))
