"""Pair two lists of names, of which one may have been rewritten by a program."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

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
    pairs: list[Pair]  # a place among the names, and one among the keys
    how: str
    rivals: tuple[Pair, Pair] | None = None  # two pairs that cannot both hold
    is_partial: bool = False  # one name is only a part of the other

    @cached_property
    def size(self) -> int:
        return min(len({name for name, _ in self.pairs}), len({key for _, key in self.pairs}))


def plain_form(name: str) -> str:
    """Equal for a name and for what R, janitor or a spreadsheet makes of it: 101-a and X101.a, or 007 and 7."""
    words = ".".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))
    return re.sub(r"^0+(?=\d+$)", "", re.sub(r"^x\.?(?=\d)", "", words))


def differ_in_sign(one: str, other: str) -> bool:
    """No program turns CD4+ into CD4-."""
    return (one.count("+") - other.count("+")) * (one.count("-") - other.count("-")) < 0


def are_numbers(names: Iterable[str]) -> bool:
    return all(re.fullmatch(r"[-+\d.,]*", name) for name in names)


def _file_form(name: str) -> str:
    stem = name
    while (shorter := _ENDINGS.sub("", stem)) != stem:
        stem = shorter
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
        found = defaultdict(list)
        for place, form in enumerate(self.plain):
            words = form.split(".")[:_MOST_WORDS]
            for first, end in ((a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1)):
                part = ".".join(words[first:end])
                part = (part.lstrip("0") or "0") if part.isdecimal() else part
                found[part].append((place, ".".join(words[:first]), ".".join(words[end:])))
        return found


_FORMS: dict[str, Callable[[Names], list[str]]] = {
    AS_WRITTEN: lambda names: names.written,
    "apart from case, punctuation, leading zeros and R's X": lambda names: names.plain,
    "without folders and file endings": lambda names: names.of_files,
}


def match(names: Names, keys: Names) -> Match:
    """By one rule for all names, so that a stray name cannot find a partner by a rule of its own."""
    most, whole = min(names.count, keys.count), Match([], AS_WRITTEN)
    for how, form in _FORMS.items():
        found = _checked(Match(_equal(form(names), form(keys)), how), names, keys)
        whole = found if found.size > whole.size else whole
        if whole.size == most:
            break
    if whole.how == AS_WRITTEN and whole.pairs and not whole.rivals:
        whole = replace(whole, rivals=_rewritten_rival(whole, names, keys))
    if 2 * whole.size > most:
        return whole
    inside = [Match(pairs, "as a part of the table's", is_partial=True) for pairs in _inside(names, keys)]
    around = [[(name, key) for key, name in pairs] for pairs in _inside(keys, names)]
    partial = [*inside, *(Match(pairs, "as a part of the sheet's", is_partial=True) for pairs in around)]
    best = max([whole, *(one for one in partial if 2 * one.size >= most)], key=lambda one: one.size)
    if best is whole:
        return whole
    rivals = next(filter(None, (_contest(best, other) for other in [whole, *partial] if other is not best)), None)
    return _checked(replace(best, rivals=rivals), names, keys)


def _equal(names: Sequence[str], keys: Sequence[str]) -> list[Pair]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    # Two places are enough to show that a key repeats.
    return [(place, key) for place, name in enumerate(names) if name for key in places.get(name, ())[:2]]


def _checked(found: Match, names: Names, keys: Names) -> Match:
    pairs = [pair for pair in found.pairs if not differ_in_sign(names.written[pair[0]], keys.written[pair[1]])]
    seen: dict[tuple[int, int], Pair] = {}
    for pair in pairs:
        for side in enumerate(pair):
            if seen.setdefault(side, pair) != pair:
                return replace(found, pairs=pairs, rivals=(seen[side], pair))
    return replace(found, pairs=pairs)


def _rewritten_rival(found: Match, names: Names, keys: Names) -> tuple[Pair, Pair] | None:
    """The table's a.1 may be the sheet's a.1, or what R made of its a-1."""
    by_name, used = {names.written[pair[0]]: pair for pair in found.pairs}, {key for _, key in found.pairs}
    for place, key in enumerate(keys.written):
        if place not in used and (pair := by_name.get(re.sub(r"^(?=[\d_])", "X", re.sub(r"\W", ".", key)))):
            return pair, (pair[0], place)
    return None


def _inside(longer: Names, shorter: Names) -> Iterator[list[Pair]]:
    """The pairs for each position that the shorter names have in the longer ones."""
    by_position: dict[tuple[object, ...], dict[Pair, str]] = defaultdict(dict)
    for key, (form, of_file) in enumerate(zip(shorter.plain, shorter.of_files, strict=True)):
        for place, before, after in (longer.parts.get(form) or longer.parts.get(of_file) or [])[:50] if form else ():
            # A bare number says little, so all that surrounds it must be the same: Blank_7 is not S_7.
            around = (before, after) if are_numbers([of_file]) else (_n_words(before), _n_words(after))
            by_position[around][place, key] = re.sub(r"\d+", "0", f"{before} {after}")
    for shapes in by_position.values():
        counts = Counter(shapes.values())
        yield [pair for pair, shape in shapes.items() if counts[shape] > 1 or len(shapes) == 1]


def _n_words(form: str) -> int:
    return form.count(".") + bool(form)


def _contest(best: Match, other: Match) -> tuple[Pair, Pair] | None:
    """Another rule is a rival if it does as well, or finds a second block of columns for the same samples."""
    by_name, by_key = ({pair[side]: pair for pair in best.pairs} for side in (0, 1))
    clashes = [(own, pair) for pair in other.pairs if (own := by_name.get(pair[0], by_key.get(pair[1], pair))) != pair]
    second_block = [clash for clash in clashes if clash[1][0] not in by_name]
    if 2 * len(second_block) >= best.size:
        return second_block[0]
    return clashes[0] if clashes and other.size >= 0.8 * best.size else None
