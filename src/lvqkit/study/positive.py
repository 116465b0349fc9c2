"""Which class is the one to be found."""

import re

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, listed, quoted
from lvqkit.tables.columns.levels import index_among

_NEGATIVE = re.compile(
    r"\b(controls?|ctrl|ctl|hc|he|nc|bn|healthy|well|normal|negative|neg|benign|non?|not|without|placebo|sham|wt"
    r"|absent|false|alive|survived|survivors?|donors?|untreated|unaffected|before|pre|baseline)\b|^(0|-1?|n|b)$|^non"
)
_POSITIVE = re.compile(
    r"\b(cases?|diseased?|ill|sick|patients?|positive|pos|yes|true|malignant|cancer|tumou?r|dead|died|death|affected"
    r"|present|abnormal|relapse|event|treated)\b|^(\+1?|y)$"
)


def positive_class(labels: Array, sizes: Array, given: object, matters: bool = False) -> tuple[int | None, list[Note]]:
    """Its index, and the note that says so. Among more than two classes there is none, unless one is given.

    A mere guess is a warning if it `matters` to the model.
    """
    names = [str(label) for label in labels.tolist()]
    if given is not None:
        if (index := index_among(str(given), names)) < 0:
            text, remedy = "{@positive=given} is not one of the classes.", "They are {names}."
            raise InputError(Note("no_such_level", text, remedy, given=str(given), names=listed(names, 30)))
        return index, []
    if len(names) > 2:
        return None, []
    words = [re.sub(r"[_=.]", " ", name).casefold() for name in names]
    signs = [-1 if _NEGATIVE.search(one) else int(bool(_POSITIVE.search(one))) for one in words]
    index, is_guess = int(np.lexsort((-sizes, np.array(signs)))[-1]), signs[0] == signs[1]
    text = "The positive class is taken to be {name}" + ", the smaller one" * int(is_guess and sizes[0] != sizes[1])
    return index, [
        Note("positive_class", text + " ({@positive}).", warning=matters and is_guess, name=quoted(names[index]))
    ]
