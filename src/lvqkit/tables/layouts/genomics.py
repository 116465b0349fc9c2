"""The exports of sequencing and of arrays: featureCounts, MetaPhlAn, biom, NanoString and detection calls."""

import re
from collections.abc import Sequence

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.notes import Guess, Message, Note, Option, counted, listed
from lvqkit.tables.cells import kinds
from lvqkit.tables.cells.grid import Grid
from lvqkit.tables.layout import Layout
from lvqkit.tables.layouts import plain
from lvqkit.tables.layouts.header import KnownByHeader
from lvqkit.tables.layouts.matrix import FeatureRows
from lvqkit.tables.options import Reading

_RANKS = {"k": "kingdom", "p": "phylum", "c": "class", "o": "order", "f": "family", "g": "genus", "s": "species"}
_RANKS |= {"t": "strain"}


class FeatureCounts(KnownByHeader):
    """The output of featureCounts: a gene's place and length, and then a column for each BAM file."""

    def is_header(self, names: list[str]) -> bool:
        return {"Geneid", "Chr", "Start", "End", "Strand", "Length"} <= set(names)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        body, names = self.body_and_names(grid, reading, notes)
        text = "Read as featureCounts output. Raw counts grow with sequencing depth:"
        notes.append(Note("featurecounts", text, "consider {@normalize=pqn}.", answers=[Option("normalize", "pqn")]))
        return FeatureRows(body, names, "featureCounts", key=names.index("Geneid"))


class MetaPhlAn(KnownByHeader):
    """Merged MetaPhlAn profiles, in which each rank repeats the whole community."""

    def is_header(self, names: list[str]) -> bool:
        return names[0] in ("clade_name", "#clade_name")

    def fits(self, grid: Grid, reading: Reading) -> bool:
        top = grid.at(np.arange(min(len(grid), 100)), np.array(0))
        lineages = top.filter(top.str.contains(r"^[kd]__[^|]*\|p__"))
        if 2 * len(lineages) < len(top) - 10 or not len(lineages) or reading.long is not None:
            return False
        if super().fits(grid, reading):
            return True
        # Version 2 has no fixed header. LEfSe's input looks the same, but brings its classes and means all ranks.
        is_stacked = lineages.str.replace(r"\|[^|]*$", "").is_in(top.implode()).any()
        return is_stacked and (reading.samples is not None or not reading.transpose)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows | Layout:
        if reading.transpose and any("|" in name for name in wanted):  # for a model that knows whole lineages
            return plain.read_transposed(grid, reading, notes)
        body, names = self.body_and_names(grid, reading, notes)
        clades = body.column(0).str.replace(r"^.*\|", "")
        ranks = clades.str.extract("^([a-z])__").replace_strict(_RANKS | {"d": "kingdom"}, default="").fill_null("")
        present = [rank for rank in _RANKS.values() if rank in ranks]
        rank = reading.taxon_rank or self._default_rank(present, wanted)
        if rank not in present:
            text = "The table has no rank {asked!r}."
            remedy = "Give {@taxon_rank} one of {names}."
            answers = [Option("taxon_rank")]
            raise InputError(Note("no_such_rank", text, remedy, answers=answers, asked=rank, names=listed(present, 8)))
        is_used = (ranks == rank).to_numpy()
        text = "Read as MetaPhlAn profiles, at the rank of {shown}, without the {rows} of other ranks or none."
        remedy = "The values are shares of a whole: consider {@normalize=clr}."
        answers = [Option("taxon_rank"), Option("normalize", "clr")]
        left_out = counted(int((~is_used).sum()), "row")
        notes.append(Guess("taxon_rank", text, remedy, answers=answers, shown=rank, rows=left_out))
        return FeatureRows(body.take(is_used), names, "MetaPhlAn", 0, clades.filter(is_used))

    def _default_rank(self, present: list[str], wanted: Sequence[str]) -> str:
        """The rank of a model's features, or else species, or else the lowest that is present."""
        for name in wanted:
            if name[1:3] == "__" and name[0] in _RANKS:
                return _RANKS[name[0]]
        if "species" in present:
            return "species"
        return present[-1] if present else ""


class Biom(KnownByHeader):
    """A biom table as text: a row for each OTU or sequence variant, and perhaps its taxonomy last."""

    def is_header(self, names: list[str]) -> bool:
        return names[0] in ("#OTU ID", "#OTUID", "#OTU_ID", "#Feature ID", "#FeatureID", "#ASV ID")

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        body, names = self.body_and_names(grid, reading, notes)
        text = "Read as a biom table. Its counts are shares of each sample's reads:"
        notes.append(Note("biom", text, "consider {@normalize=clr}.", answers=[Option("normalize", "clr")]))
        return FeatureRows(body, names, "biom", key=0)


class NanoString(KnownByHeader):
    """NanoString's counts, with a class for each probe."""

    _CLASS = ("code class", "codeclass", "class name")
    _NAME = ("name", "probe name")
    _CONTROL = r"(?i)^(positive|negative|ligation|spikein|binding|purification)"

    def is_header(self, names: list[str]) -> bool:
        spelled = {kinds.words(name) for name in names[:10]}
        has_accession = "accession" in {name.removesuffix(" #") for name in spelled}
        return has_accession and not spelled.isdisjoint(self._CLASS) and not spelled.isdisjoint(self._NAME)

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        body, names = self.body_and_names(grid, reading, notes)
        class_column = next(i for i, name in enumerate(names) if kinds.words(name) in self._CLASS)
        key = next(i for i, name in enumerate(names) if kinds.words(name) in self._NAME)
        notes.append(Note("nanostring", "Read as NanoString counts. Housekeeping genes stay among the features."))
        is_control = body.column(class_column).str.contains(self._CONTROL).to_numpy()
        return FeatureRows(body, names, "NanoString", key, controls=is_control)


class DetectionCalls(KnownByHeader):
    """A microarray matrix in which a column of detection calls follows each sample: absent, marginal or present."""

    _CALL_NAME = re.compile(r"(.*[ ._-])?(call|detection)([ ._]*\(?\d+\)?|_duplicated_\d+)?", re.IGNORECASE)
    _CALLS = ("A", "M", "P", "NC", "ABSENT", "MARGINAL", "PRESENT", "")
    _VALUE_SUFFIX = re.compile(r"[ ._-](signal|value|avg_diff)$", re.IGNORECASE)

    def is_header(self, names: list[str]) -> bool:
        """Whether columns of calls recur at even steps, up to the end of the row."""
        joined = "".join(names).lower()
        if "call" not in joined and "detection" not in joined:
            return False
        places = self._call_columns(names)
        is_lone = len(places) == 1 and len(names) <= 4 and names[-1].lower() == "call"
        return is_lone or (set(np.diff(places).tolist()) in ({2}, {3}) and 4 * len(places) >= len(names) - 4)

    def fits(self, grid: Grid, reading: Reading) -> bool:
        header = self.header_row(grid, reading)
        if header is None:
            return False
        places = np.array(self._call_columns(grid.names or grid.row(header).to_list()))
        cells = grid.at(np.arange(header + 1, min(len(grid), header + 20))[:, None], places).str.to_uppercase()
        return cells.ne("").any() and cells.is_in(list(self._CALLS)).to_numpy().mean() > 0.9

    def read(self, grid: Grid, reading: Reading, wanted: Sequence[str], notes: list[Message]) -> FeatureRows:
        body, names = self.body_and_names(grid, reading, notes)
        places = self._call_columns(names)
        samples = {i - 1: self._VALUE_SUFFIX.sub("", names[i - 1]) for i in places}
        step = places[1] - places[0] if len(places) > 1 else 2  # 3 if a p-value follows each call
        text = (
            "Read as a matrix with detection calls. Left out {columns_of_calls}; values called absent stay as they are."
        )
        remedy = "If the arrays were not scaled alike, and no value is negative, consider {@normalize=pqn}."
        left_out = counted(len(places), "call column")
        notes.append(Note("calls", text, remedy, answers=[Option("normalize", "pqn")], columns_of_calls=left_out))
        ignored = frozenset(range(places[0], places[-1] + step - 1))
        return FeatureRows(body, names, "matrix with call columns", samples=samples, ignored=ignored)

    def _call_columns(self, names: Sequence[str]) -> list[int]:
        return [i for i, name in enumerate(names) if i > 1 and self._CALL_NAME.fullmatch(name)]
