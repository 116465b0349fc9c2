"""Tell measurements and categories from identifiers, counters, dates and free text."""

import re
from functools import lru_cache

import numpy as np
import polars as pl

from lvqkit._base.arrays import Array

NUMBER = "number"
CATEGORY = "category"
IDENTIFIER = "identifier"
COUNTER = "row counter"
DATE = "date"
FREE_TEXT = "free text"
CONSTANT_TEXT = "constant text"
EMPTY = "empty"
PAIRS = "pairs of numbers"
DURATION = "duration"
INTERVAL = "interval"
UNREADABLE = "unreadable"
ATTRIBUTE = "sample attribute"
CONTROL_PROBE = "control probe"
IDENTIFYING = (IDENTIFIER, COUNTER)
MOST_LEVELS = 20

_THINGS = "sample|case|patient|pat|subject|subj|record|row|participant|animal|mouse|serial|accession|specimen|obs"
_ID_NAME = re.compile(r"(.* )?(id|uuid|identifier)|id [a-z ]+|(" + _THINGS + ")id|unnamed \\d+|index level \\d+")
_ID_NAME_IF_MANY = re.compile(
    f"({_THINGS}|observation|individual|donor|person|volunteer|proband|rat|study|lab|run)"
    "( (code )?(number|no|nr|num|#|code|index|name))?"
    "|#|no|nr|number|idx|index|mrn|pid|eid|seqn|name|barcode|rid|ptid|usubjid|patno"
    "|(nhs|hospital|chart|medical record|registration|registry|insurance|admission|screening) (number|no|nr|num|#)"
    "|(fall|patienten|probanden|proben|labor) ?(nummer|nr|id)"
)
_PEOPLE = "patient(en)?|subject|subj|participant|person|individual|donor|volunteer|proband(en)?|animal|mouse|rat"
_WITH_A_NUMBER = "pat|pt|child|infant|woman|pig|dog|cow|monkey|tier"  # alone, PT and Child are measurements
_NUMBERED = "id|identifier|code|number|nummer|no|nr|num|#|name|index"
_PERSON_NAME = re.compile(
    f"((unique|study|anon[a-z]*) )?(({_PEOPLE})( ?({_NUMBERED}))*|({_WITH_A_NUMBER})( ?({_NUMBERED}))+)|id ({_PEOPLE})"
    "|mrn|pid|eid|rid|ptid|usubjid|nhs (number|no)"
)
_SAMPLE_NAME = re.compile(f"(sample|specimen|case|record)( ?({_NUMBERED}))*|id|identifier|uuid|name")
_OF_A_RUN = re.compile(
    r"((assay|analytical|extraction|sequencing|seq|lab|ms|lc|sample) ?)?"
    r"(batch|plate|well|box|slide|lane|flow ?cell|run|injection)"
    r"( ?(id|no|nr|num|number|#|name|code|bar ?code|position|pos|order|sequence|index|day))*"
    r"|(acquisition|analysis|measurement|processing|sample) ?(order|sequence)"
)
_NUMBERING = r"( ?(id|no|nr|num|number|#|name|code))*"
_OF_A_STUDY = "study|trial|clinical|recruiting|recruitment|collection|enrol+ment|medical"
_CENTRE = "cent(re|er|ro)|(studien)?zentrum|hosp(ital)?|institution|klinik"
_SURELY_A_CENTRE = re.compile(f"((({_OF_A_STUDY}) )?({_CENTRE})|({_OF_A_STUDY}) site){_NUMBERING}")
_PLACE = f"{_CENTRE}|site|study|cohort|clinic|country|lab|laboratory|data ?set|biobank|scanner|instrument|operator"
_PERHAPS_A_CENTRE = re.compile(
    rf"(\w+ ){{0,2}}({_PLACE})( (of )?(origin|source|location|recruitment|collection))?{_NUMBERING}"
)
_NO_CENTRE = re.compile(  # a site in the body, or a stay
    r"(.* )?(tumou?r|primary|biopsy|anatomic\w*|body|disease|metasta\w+|infection|lesion|tissue|surgical|injection"
    r"|binding|active|splice|reaction|germinal|in|at|to) \w+"
)
_HINTS_AT_A_SET = re.compile(rf"(?i){_PLACE}|data|batch|plate|well|box|slide|lane|flow|run|injection|order|sequence")
_PRIVATE_NAME = re.compile(
    r"((patient|pt|subject|participant|child|mother|father|doctor|physician)s? (s )?)?"
    r"((sur|last|first|family|given|fore|full|middle|maiden|nach|vor|familien) ?name|initials|e ?mail( address)?"
    r"|(tele)?phone( number| no)?|(home |street )?address|nom|prénom|apellidos?|nombre|cognome)"
    r"|(patient|pt|subject|participant|child|mother|father|doctor|physician)s? ?(s )?name"
)
_ID_NAME_IF_LONG = re.compile(r".* (nr|code)|.*nummer")  # but not # or no, as in "platelet #"
_ROW_NAMES = ("X", "...1", "X.1")  # what R calls a first column without a name
_DATE_NAME = re.compile(r"(.* )?(date|datum|datetime|timestamp|dob|birthdate)( .*)?")
# Names that make a date of numbers only if these also lie in a range of days: since 1927, and since 1990.
# Arachidate and exudate are none.
_HINTS_AT_DATE = re.compile(r"(?<![iu])date|datum|fecha|birth|geburt|\b(born|dt|dat|dod|dos|doa|dov)\b|(st|en|rf)dt")
_HINTS_AT_EVENT = re.compile(
    r"\b(on|at|am|when|start|end|seen|drawn|taken|dx|data)\b|[a-z]{3}ed\b|day|time|visit|admi[st]|discharge|enrol|onset"
    r"|diagnos|surgery|operation|biopsy|collect|sampling|death|follow|consent|inclusion|baseline|screen|entnahme|aufnahme"
)
_HAS_A_TIME = re.compile(r"\b(on|at|am|when)\b|time|dtc?\b")  # other days are whole numbers
DAYS = (10_000, 51_136)  # from 1927 to 2040, as spreadsheets count them
RECENT_DAYS = (32_874, 51_136)  # from 1990
_REMARK_NAME = re.compile(r"(.* )?(comments?|notes?|remarks?|description)")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?i)^(\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.](\d{2}|\d{4})|(19|20)\d\d-(0\d|1[012])|\d{1,2}:\d\d(:\d\d)?"
    rf"|\d{{1,2}}[-. ]*{_MONTH}([-, ]*\d{{2,4}})?|{_MONTH}[- ]\d{{1,4}}(,? \d{{4}})?)([T ,].*)?$"
)


@lru_cache(maxsize=2**16)
def words(name: str) -> str:
    """A name as words in lower case, split where it has a capital or a sign."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))).lower()


def named_as_identifier(name: str, n_different: int, n_rows: int) -> bool:
    """Whether the name is an identifier's. Some, such as "patient", are so only above many different values."""
    spelled = words(name)
    many = n_different > min(10, n_rows / 2) and name not in ("NO", "nO")  # nitric oxide, and oxygen atoms
    return bool(_ID_NAME.fullmatch(spelled) or (many and _ID_NAME_IF_MANY.fullmatch(spelled)))


def named_as_person(name: str) -> bool:
    """Whether the name is that of a column of people or animals, who may have been measured several times."""
    return bool(_PERSON_NAME.fullmatch(words(name)))


def named_as_bookkeeping(name: str) -> bool:
    """Whether the name means a run order, a plate, a well or a batch."""
    return bool(_OF_A_RUN.fullmatch(words(name)))


def named_as_centre(name: str) -> bool:
    """Whether the name can only mean a hospital or a study's site."""
    return bool(_SURELY_A_CENTRE.fullmatch(words(name)))


def may_name_centre(name: str) -> bool:
    """Whether the name may mean a centre, as "site" and "source_hospital" do."""
    return (
        may_name_a_set(name)
        and bool(_PERHAPS_A_CENTRE.fullmatch(words(name)))
        and not _NO_CENTRE.fullmatch(words(name))
    )


@lru_cache(maxsize=2**16)
def may_name_a_set(name: str) -> bool:
    """A quick test for a centre or a run, so that most columns of a wide table need no closer look."""
    return bool(_HINTS_AT_A_SET.search(name))


def named_as_private(name: str) -> bool:
    """Whether the name is that of a column of people's names or addresses."""
    return bool(_PRIVATE_NAME.fullmatch(words(name)))


def named_as_sample(name: str) -> bool:
    return bool(_SAMPLE_NAME.fullmatch(words(name)))


@lru_cache(maxsize=2**16)
def name_is_telling(name: str) -> bool:
    """A quick test for a date or an identifier, so that most columns of a wide table need no closer look."""
    spelled = words(name)
    if any(pattern.search(spelled) for pattern in (_HINTS_AT_DATE, _HINTS_AT_EVENT)):
        return True
    return named_as_identifier(name, 11, 0) or any(p.fullmatch(spelled) for p in (_DATE_NAME, _ID_NAME_IF_LONG))


def _are_dates(name: str, values: Array) -> bool:
    """Whether the name hints at a date, and the numbers count days or spell a date as 20240131 does."""
    spelled = words(name)
    low = values.min()
    high = values.max()
    if low > DAYS[0] and _DATE_NAME.fullmatch(spelled):
        return True
    if _DATE_NAME.fullmatch(spelled) or _HINTS_AT_DATE.search(spelled):
        first, last = DAYS
        low = np.quantile(values, 0.2) if low > 0 else low  # some were born earlier
    elif _HINTS_AT_EVENT.search(spelled):
        first, last = RECENT_DAYS
    else:
        return False
    if (values % 1 > 0).any() and not (_DATE_NAME.fullmatch(spelled) or _HAS_A_TIME.search(spelled)):
        return False
    if low > 19_000_000 and high < 21_000_000:
        return bool(((values // 100 % 100 <= 12) & (values % 100 <= 31) & (values % 1 == 0)).all())
    return bool(first <= low and high <= last)


def _is_counter(values: Array, is_first: bool) -> bool:
    """Whether whole numbers that all differ number the rows: they leave no gap, or few gaps and are in order."""
    if len(values) < (3 if is_first else 10):
        return False
    steps = np.diff(values)
    in_order = (steps > 0).all() or (steps < 0).all()
    span = values.max() - values.min() + 1
    if span == len(values):
        return bool(in_order or span >= 20)
    return bool(in_order and 20 <= span <= 1.5 * len(values))


def kind_of_numbers(name: str, values: Array, is_first: bool, has_header: bool) -> str:
    """The kind of a column that holds only numbers. `is_first` says that it is the table's first column."""
    values = values[~np.isnan(values)]
    if not len(values):
        return EMPTY
    if _are_dates(name, values):
        return DATE
    if (values != np.round(values)).any():
        return NUMBER
    n_different = len(np.unique(values))
    all_differ = n_different == len(values)
    if all_differ and _is_counter(values, is_first):
        return COUNTER
    if named_as_identifier(name, n_different, len(values)):
        return IDENTIFIER
    is_long = n_different > 10 and np.median(values) >= 10_000
    if is_long and _ID_NAME_IF_LONG.fullmatch(words(name)):
        return IDENTIFIER
    if is_first and name in ("column_0", *_ROW_NAMES):
        steps = np.diff(values)
        may_be_row_names = has_header and all_differ and len(values) >= 10
        if may_be_row_names and (name != "X" or (steps.min() > 0 and steps.mean() < 10)):
            return IDENTIFIER
        if is_long and n_different > 0.9 * len(values) >= 18:
            return IDENTIFIER
    return NUMBER


def kind_of_text(name: str, text: pl.Series, values: Array) -> str:
    """The kind of a column with some text, from its filled cells. NUMBER means that the text is a slip.

    `values` has the cells that are numbers, and NaN for the others.
    """
    levels = text.unique()
    is_number = ~np.isnan(values)
    if named_as_identifier(name, len(levels), len(text)) or named_as_private(name):
        return IDENTIFIER
    texts = levels.filter(~levels.is_in(text.filter(is_number).implode()))
    numbers = np.unique(values[is_number])
    measured = len(numbers) > 5 or (numbers != np.round(numbers)).any()
    is_limit = texts.str.contains(r"^([<>≤≥]=?|\*) ?[-+]?[0-9.,]+$")
    share_of_dates = text.head(1000).str.contains(_DATE).mean()
    if share_of_dates >= 0.8 or (_DATE_NAME.fullmatch(words(name)) and len(levels) > 5):  # type: ignore[operator]
        return DATE
    if is_number.mean() >= 0.5 or (measured and len(texts) <= 5) or (len(numbers) and is_limit.all()):
        return NUMBER
    if _REMARK_NAME.fullmatch(words(name)):
        return FREE_TEXT
    if len(levels) == 1:
        return CONSTANT_TEXT
    n_words = float(levels.str.count_matches(" ").to_numpy().mean()) + 1
    if len(levels) <= min(MOST_LEVELS, max(2, len(text) / 2)):
        return FREE_TEXT if n_words >= 4 and len(levels) > 7 else CATEGORY
    # Numbers in a form that is not read, such as (12.5) or 3.1 g beside 40 mg, must not vanish as "identifiers".
    if levels.str.contains(r"^[(<>≤≥~]? ?[-+]?[0-9]+[.,][0-9]+ ?\D{0,8}$").mean() >= 0.5:  # type: ignore[operator]
        return NUMBER
    if levels.str.contains(r"^[0-9.]+ ?[/+x×] ?[0-9.]+$").all():  # a blood pressure, or weeks and days
        return PAIRS
    return FREE_TEXT if n_words >= 2.5 else IDENTIFIER


def kind_of_levels(name: str, text: pl.Series) -> str:
    """The kind of a column whose type is categorical, from its filled cells.

    It is never a measurement, but people give that type to all their text, identifiers included.
    """
    n_levels = text.n_unique()
    kind = kind_of_text(name, text, np.full(len(text), np.nan))
    is_named_so = named_as_identifier(name, n_levels, len(text)) or named_as_private(name)
    if is_named_so or kind not in (NUMBER, IDENTIFIER, PAIRS):
        return kind
    if kind != NUMBER and text.cast(pl.Float64, strict=False).has_nulls():
        return CATEGORY if n_levels <= MOST_LEVELS and n_levels < len(text) else kind
    return CATEGORY if n_levels <= max(MOST_LEVELS, len(text) / 2) else IDENTIFIER
