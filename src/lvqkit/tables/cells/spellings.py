"""How people write numbers, missing values and names."""

import re
import unicodedata
from dataclasses import replace

from lvqkit.tables.options import Reading

_ERRORS = "#n/a #na #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert! #zahl! #bezug! #n/d #valeur!"
FAILED_FORMULAS = [error.upper() for error in _ERRORS.split() if error[-1] in "!?"]  # #N/A is often meant
_OF_TCGA = ("[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]", "[pending]", "'--")
_USUAL = f"na n/a n.a. n.a nan -nan <na> nat null \\n missing ? . .. -- --- – — {_ERRORS}"
MISSING = frozenset(["", *_USUAL.split(), *_OF_TCGA])
# As text these can be answers: a side effect of "none", a test that is "-".
MISSING_AMONG_NUMBERS = frozenset(["none", "-", "unknown"])

NUMBER_LIKE = re.compile(r"[-+−]?(\d[\d.,' \xa0\u202f]*|[.,]\d+)([eE][-+]?\d+)?")
SUMMARY_WORDS = "(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median|sd|std|stdev|min|max|count)"
TICKS = frozenset(["1", "x", "y", "yes", "true", "checked", "+", "✓", "✔", "√", "ja", "oui", "sí", "si"])
UNTICKED = frozenset(["0", "n", "no", "false", "unchecked"])
YES_OR_NO = frozenset(["", *TICKS, *UNTICKED])
NOT_KNOWN = re.compile(
    r"(?i)\[?(unknown|unk|pending|unbekannt|undetermined"
    r"|not (known|done|available|recorded|reported|assessed|evaluated|determined|measured|tested))\]?"
)
_GENOTYPE = re.compile(r"(?i)(([a-z])/?\2)+")  # AA, Aa and aa are three
COMMENT = re.compile(r"(?!#(N/A|NA\b|NV\b|[A-Z/0]+[!?]|\d|!\{))(#|%|!|;|//|```)")


def missing_spellings(reading: Reading, among_numbers: bool) -> list[str]:
    """The texts that mean a missing value, in lower case."""
    usual = MISSING | MISSING_AMONG_NUMBERS if among_numbers else MISSING
    given = {text.strip().lower() for text in reading.missing}
    return sorted((usual - {text.strip().lower() for text in reading.not_missing}) | given | {""})


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def loose(text: str) -> str:
    """A form that is equal for names that differ only in case, spacing or width."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def label_form(text: str) -> str:
    """A form that is equal for labels that differ only in case, spaces, underscores or a full stop. 1 1 is not 11."""
    if _GENOTYPE.fullmatch(text):
        return text
    folded = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
    return re.sub(r"(?<!\d)[\s_]+|[\s_]+(?!\d)", "", folded)


def for_column(reading: Reading, name: str) -> Reading:
    """The reading for one column: the missing codes given for it alone, as COLUMN=CODE, join those for all."""
    codes = [code for column, code in column_codes(reading) if loose(column) == loose(name)]
    return replace(reading, missing=(*reading.missing, *codes)) if codes else reading


def column_codes(reading: Reading) -> list[tuple[str, str]]:
    """The column and the code of each missing code that was given as COLUMN=CODE."""
    pairs = (text.rpartition("=")[::2] for text in reading.missing)
    return [(column.strip(), code.strip()) for column, code in pairs if column.strip("<> ") and code]
