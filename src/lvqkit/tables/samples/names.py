"""Pair two lists of names, of which one may have been rewritten by a program."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

Pair = tuple[int, int]

_ENDINGS = re.compile(
    r"(_S\d+_L\d{3}|(_S\d+(_L\d{3})?)?_R[12]_001|[._]?Aligned\.(sortedByCoord\.)?out"
    r"|[._-](sorted|dedup|markdup|trimmed|profile|metaphlan\d?)"
    r"|\.(bam|sam|cram|fastq|fq|gz|bz2|cel|idat|mzml|mzxml|mzdata|cdf|raw|wiff|txt|tsv|csv|tab|counts?|sf))$",
    re.IGNORECASE,
)
_MOST_WORDS = 30
AS_WRITTEN = "as they are written"


@dataclass(frozen=True)
class Match:
    """The pairs that one rule finds between a table's names and a sheet's keys."""

    pairs: list[Pair]  # a place among the names, and one among the keys
    how: str
    rivals: tuple[Pair, Pair] | None = None  # two pairs that cannot both hold
    is_partial: bool = False  # one name is only a part of the other

    @cached_property
    def size(self) -> int:
        """The number of different names that are paired, or of keys if that is less."""
        return min(len({name for name, _ in self.pairs}), len({key for _, key in self.pairs}))


def plain_form(name: str) -> str:
    """The form that a name shares with what R, janitor or a spreadsheet makes of it: 101-a and X101.a, 007 and 7."""
    words = ".".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))
    return re.sub(r"^0+(?=\d+$)", "", re.sub(r"^x\.?(?=\d)", "", words))


def differ_in_sign(first: str, second: str) -> bool:
    """Whether one name has a plus where the other has a minus. No program turns CD4+ into CD4-."""
    return (first.count("+") - second.count("+")) * (first.count("-") - second.count("-")) < 0


def are_numbers(names: Iterable[str]) -> bool:
    """Whether all names consist only of digits, signs and decimal marks."""
    return all(re.fullmatch(r"[-+\d.,]*", name) for name in names)


def _file_form(name: str) -> str:
    """The plain form of a name without its folder and its file endings."""
    stem = name
    while _ENDINGS.search(stem):
        stem = _ENDINGS.sub("", stem)
    # Only a file has a folder: 12/2020 and 13/2020 are two samples.
    return plain_form(re.split(r"[/\\]", stem)[-1] if stem != name else name)


class Names:
    """A list of names, whose forms are worked out once and only if needed."""

    def __init__(self, names: Sequence[str]) -> None:
        self.written = list(names)
        self.count = sum(map(bool, names))

    @cached_property
    def are_numbers(self) -> bool:
        return are_numbers(self.written)

    @cached_property
    def plain(self) -> list[str]:
        return list(map(plain_form, self.written))

    @cached_property
    def of_files(self) -> list[str]:
        return list(map(_file_form, self.written))

    @cached_property
    def parts(self) -> dict[str, list[tuple[int, str, str]]]:
        """For each run of words: the names that have it, and what stands before and after it there."""
        uses = defaultdict(list)
        for place, form in enumerate(self.plain):
            words = form.split(".")[:_MOST_WORDS]
            for first, end in combinations(range(len(words) + 1), 2):
                part = ".".join(words[first:end])
                if part.isdecimal():
                    part = part.lstrip("0") or "0"
                uses[part].append((place, ".".join(words[:first]), ".".join(words[end:])))
        return uses


_FORMS: dict[str, Callable[[Names], list[str]]] = {
    AS_WRITTEN: lambda names: names.written,
    "apart from case, punctuation, leading zeros and R's X": lambda names: names.plain,
    "without folders and file endings": lambda names: names.of_files,
}


def match(names: Names, keys: Names) -> Match:
    """Pair names with keys. One rule holds for all, so that a stray name cannot find a partner by a rule of its own."""
    most = min(names.count, keys.count)
    whole = Match([], AS_WRITTEN)
    for how, form in _FORMS.items():
        candidate = _checked(Match(_equal(form(names), form(keys)), how), names, keys)
        if candidate.size > whole.size:
            whole = candidate
        if whole.size == most:
            break
    if whole.how == AS_WRITTEN and whole.pairs and not whole.rivals:
        whole = replace(whole, rivals=_rewritten_rival(whole, names, keys))
    if 2 * whole.size > most:
        return whole
    inside = [Match(pairs, "as a part of the table's", is_partial=True) for pairs in _inside(names, keys)]
    around = [[(name, key) for key, name in pairs] for pairs in _inside(keys, names)]
    partial = [*inside, *(Match(pairs, "as a part of the sheet's", is_partial=True) for pairs in around)]
    large = [candidate for candidate in partial if 2 * candidate.size >= most]
    best = max([whole, *large], key=lambda candidate: candidate.size)
    if best is whole:
        return whole
    contests = (_contest(best, other) for other in [whole, *partial] if other is not best)
    return _checked(replace(best, rivals=next(filter(None, contests), None)), names, keys)


def _equal(names: Sequence[str], keys: Sequence[str]) -> list[Pair]:
    """The places of the names and keys that are equal, and not empty."""
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    # Two places are enough to show that a key repeats.
    return [(place, key) for place, name in enumerate(names) if name for key in places.get(name, ())[:2]]


def _checked(candidate: Match, names: Names, keys: Names) -> Match:
    """The match without pairs that differ in a sign, and with its rivals if a name or a key is paired twice."""
    pairs = [pair for pair in candidate.pairs if not differ_in_sign(names.written[pair[0]], keys.written[pair[1]])]
    seen: dict[tuple[int, int], Pair] = {}
    for pair in pairs:
        for side in enumerate(pair):
            if seen.setdefault(side, pair) != pair:
                return replace(candidate, pairs=pairs, rivals=(seen[side], pair))
    return replace(candidate, pairs=pairs)


def _rewritten_rival(exact: Match, names: Names, keys: Names) -> tuple[Pair, Pair] | None:
    """Two rival pairs, if the table's a.1 may be the sheet's a.1 or what R made of its unmatched a-1."""
    by_name = {names.written[pair[0]]: pair for pair in exact.pairs}
    used = {key for _, key in exact.pairs}
    for place, key in enumerate(keys.written):
        if place in used:
            continue
        as_in_r = re.sub(r"^(?=[\d_])", "X", re.sub(r"\W", ".", key))
        if pair := by_name.get(as_in_r):
            return pair, (pair[0], place)
    return None


def _inside(longer: Names, shorter: Names) -> Iterator[list[Pair]]:
    """The pairs for each position that the shorter names have in the longer ones."""
    by_position: dict[tuple[object, ...], dict[Pair, str]] = defaultdict(dict)
    for key, (form, of_file) in enumerate(zip(shorter.plain, shorter.of_files, strict=True)):
        if not form:
            continue
        uses = longer.parts.get(form) or longer.parts.get(of_file) or []
        for place, before, after in uses[:50]:
            # A bare number says little, so all that surrounds it must be the same: Blank_7 is not S_7.
            around = (before, after) if are_numbers([of_file]) else (_n_words(before), _n_words(after))
            by_position[around][place, key] = re.sub(r"\d+", "0", f"{before} {after}")
    for shapes in by_position.values():
        counts = Counter(shapes.values())
        yield [pair for pair, shape in shapes.items() if counts[shape] > 1 or len(shapes) == 1]


def _n_words(form: str) -> int:
    return form.count(".") + 1 if form else 0


def _contest(best: Match, other: Match) -> tuple[Pair, Pair] | None:
    """Two rival pairs, if another rule does as well, or finds a second block of columns for the same samples."""
    by_name = {pair[0]: pair for pair in best.pairs}
    by_key = {pair[1]: pair for pair in best.pairs}
    counterparts = [(by_name.get(pair[0], by_key.get(pair[1], pair)), pair) for pair in other.pairs]
    clashes = [(in_best, in_other) for in_best, in_other in counterparts if in_best != in_other]
    second_block = [clash for clash in clashes if clash[1][0] not in by_name]
    if 2 * len(second_block) >= best.size:
        return second_block[0]
    return clashes[0] if clashes and other.size >= 0.8 * best.size else None
