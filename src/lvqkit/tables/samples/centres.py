"""The centre of each row, and the columns that look as if they named it."""

import re
from collections.abc import Iterator

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Guess, Note, Option, Question, listed, quoted
from lvqkit.tables.cells.kinds import words
from lvqkit.tables.columns.covariates import check_complete
from lvqkit.tables.columns.levels import Levels, unified
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading

_SUFFIX = r"( ?(id|no|nr|num|number|#|name|code))*"
_OF_A_STUDY = "study|trial|clinical|recruiting|recruitment|collection|enrol+ment|medical"
_SURELY = re.compile(
    f"((({_OF_A_STUDY}) )?(cent(re|er|ro)|(studien)?zentrum|hospital|institution|klinik)|({_OF_A_STUDY}) site){_SUFFIX}"
)
# A site may be a tumour's.
_PERHAPS = re.compile(f"(site|study|cohort|clinic|country|lab|laboratory|data ?set){_SUFFIX}")
_ONE_OF_THEM = re.compile(r"(cent(re|er)|hospital|site) .+")
_ANSWERS = {"0", "1", "yes", "no", "y", "n", "true", "false"}
_CHANCE = 0.1
_FEWEST_ROWS = 4  # of a centre, on average


def read_centres(layout: Layout, name: str, reading: Reading, notes: list[str]) -> Array:
    levels = unified(Levels.of(layout.body, layout.columns[name], reading), name, notes)
    check_complete(levels.codes < 0, layout, name, "centre")
    return np.array(levels.names)[levels.codes]


def centre_findings(layout: Layout, taken: set[str], y: Array, reading: Reading) -> Iterator[Note]:
    """A guess if one column is plainly the centre, and a question on one that may be, and could pass for a marker."""
    free = [name for name, place in layout.columns.items() if name not in taken and place not in layout.measured]
    named = [name for name in free if _SURELY.fullmatch(words(name)) or _PERHAPS.fullmatch(words(name))]
    found = {name: Levels.of(layout.body, layout.columns[name], reading).unified() for name in named}
    found = {name: levels for name, levels in found.items() if _could_be_centres(levels)}
    surely = [name for name in found if _SURELY.fullmatch(words(name))]
    for name, levels in found.items():
        options = {option: Option(option, name, is_users=True) for option in ("centre", "drop", "keep")}
        facts = {"name": quoted(name), "levels": listed(levels.names, 4), **options}
        is_clear = (levels.codes >= 0).all() and not _ANSWERS.issuperset(level.lower() for level in levels.names)
        if is_clear and surely == [name]:
            text = "{name} names the centres ({levels}), so each is left out in turn for the score ({@drop})."
            yield Guess("centre", text, columns=[name], warning=False, **facts)
        elif name in layout.attributes or not (name in surely or _follows_class(levels, y)):
            text = "If {name} names the hospitals or studies, {centre} shows whether the result holds at a new one."
            yield Note("unused_centre", text, columns=[name], warning=False, **facts)
        else:
            text = "Does {name} say at which hospital or in which study a sample was taken? It has {levels}."
            remedy = "If so, pass {centre} or {drop}; if it describes the patient, {keep}."
            yield Question("centre_column", text, remedy, columns=[name], warning=False, **facts)
    yield from _indicators(layout, [name for name in free if _ONE_OF_THEM.fullmatch(words(name))], reading)


def _could_be_centres(levels: Levels) -> bool:
    has_fractions = any(re.fullmatch(r"-?\d*[.,]\d+", name) for name in levels.names)
    return 1 < len(levels.names) <= len(levels.codes) / _FEWEST_ROWS and not has_fractions


def _follows_class(levels: Levels, y: Array) -> bool:
    from scipy.stats import contingency  # not at the top, since predicting needs no SciPy

    return bool(contingency.chi2_contingency(contingency.crosstab(levels.codes, y).count).pvalue < _CHANCE)


def _indicators(layout: Layout, names: list[str], reading: Reading) -> Iterator[Question]:
    """Such as centre_Berlin and centre_Kiel, of which no row has two."""
    levels = {name: Levels.of(layout.body, layout.columns[name], reading) for name in names[:100]}
    marks = {name: own.codes == 1 for name, own in levels.items() if own.names == ["0", "1"]}
    marks = {name: own for name, own in marks.items() if name not in layout.attributes}
    if len(marks) > 1 and np.sum(list(marks.values()), axis=0).max() == 1:
        text = "Do {names} say at which centre a sample was taken? They would be taken for markers."
        remedy = "If so, make them one column for {@centre}, or give each to {@drop} or {@adjust}; if not, to {@keep}."
        yield Question("centre_column", text, remedy, columns=list(marks), names=listed(marks))
