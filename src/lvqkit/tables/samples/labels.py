"""The rows that have a class, and their labels and groups."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Exclusion, Guess, Message, Note, Option, Private, listed, quoted
from lvqkit.tables.cells.spellings import for_column
from lvqkit.tables.checks import rows as row_checks
from lvqkit.tables.columns.levels import Levels, unified
from lvqkit.tables.layout import Layout
from lvqkit.tables.options import Reading, TableOptions
from lvqkit.tables.samples import contrasts
from lvqkit.tables.samples.quantities import rough_halves
from lvqkit.tables.samples.subjects import subject_stems


@dataclass(frozen=True)
class Labelled:
    """The rows that are compared, with the label and the group of each."""

    layout: Layout
    y: Array | None
    groups: Array | None
    merged: dict[str, str]  # the new class of each level that was merged
    written: Levels | None  # the labels of these rows, before any merge


def labelled_rows(
    layout: Layout,
    target: str | None,
    groups: str | None,
    options: TableOptions,
    notes: list[Message],
    trained_merges: dict[str, str] | None = None,
) -> Labelled:
    """Read the labels and the groups, merge classes, and keep the rows of the classes that are compared.

    A cohort for a finished model brings that model's merges, and may have one class.
    """
    body = layout.body
    kept = np.ones(len(body), dtype=bool)
    y = None
    written = None
    merged = {}
    labels = None if target is None else _labels(layout, target, options, notes)
    subjects = None if groups is None else _subjects(layout, groups, labels, options, notes)
    if target is not None and labels is not None:
        if trained_merges is None:  # an earlier model may have learned two spellings as two classes
            labels = unified(labels, target, notes)
        written = labels
        merged = contrasts.merges(options.merge, labels.names, target)
        if merged:
            notes += contrasts.merge_notes(labels, merged)
            labels = contrasts.relabelled(labels, merged)
        if trained_merges:
            labels = contrasts.relabelled(labels, trained_merges)
        kept = contrasts.of_classes(labels, options.classes, target, notes)
        kept &= _of_large_classes(labels, kept, subjects, options.min_class_size, notes)
        y = labels.as_labels()[kept]
        written = replace(written, codes=written.codes[kept])
        asked = [option for option in ("where", "merge", "classes") if getattr(options, option)]
        if asked and trained_merges is None and options.outcome_kind == "classes" and len(np.unique(y)) < 2:
            text = "After {option}, only the class {label} of {name} is left."
            facts: dict[str, Any] = {"option": Option(asked[-1]), "label": quoted(str(y[0])), "name": quoted(target)}
            raise InputError(Note("one_class", text, "Keep at least two.", columns=[target], **facts))
    elif options.merge or options.classes:
        text = "{@classes} and {@merge} choose among classes."
        raise InputError(Note("no_target", text, "Give a {@target}.", answers=[Option("target")]))
    group_values = None
    if subjects is not None:
        lacks_group = kept & (subjects.codes < 0)
        if lacks_group.any():
            raise InputError(f"{body.where(int(lacks_group.argmax()), str(groups))} is empty. Give every row a group.")
        group_values = np.array(subjects.names)[subjects.codes[kept]]
    return Labelled(replace(layout, body=body.take(kept)), y, group_values, merged, written)


def _labels(layout: Layout, target: str, reading: TableOptions, notes: list[Message]) -> Levels:
    """Read the target's levels, and note the rows that have none."""
    if reading.outcome == "continuous":  # the checks compare its halves, as they do classes
        labels = rough_halves(layout, target, reading)
    else:
        labels = Levels.of(layout.body, layout.columns[target], for_column(reading, target))
    kept = labels.codes >= 0
    if not kept.any():
        text = "The column {name} is empty, so no row has a label."
        remedy = "Check {@target}."
        answers = [Option("target")]
        raise InputError(Note("no_labels", text, remedy, answers=answers, columns=[target], name=quoted(target)))
    if not kept.all():
        spelled = set(layout.body.take(~kept).column(layout.columns[target])) - {""}
        notes.append(
            Note(
                "unlabelled_rows",
                "Left out {rows} without a label" + ("; {words} counts as none ({@not_missing})." if spelled else "."),
                columns=[target],
                warning=bool(kept.mean() < 0.8),
                rows=Exclusion(int((~kept).sum()), "without an outcome"),
                words=listed(sorted(spelled)),
            )
        )
        notes += row_checks.headings(layout.body, kept, reading)
    return labels


def _subjects(layout: Layout, name: str, labels: Levels | None, reading: Reading, notes: list[Message]) -> Levels:
    """Read the subjects from a column: its levels or, if it names each row, their stems."""
    levels = Levels.of(layout.body, layout.columns[name], reading).unified()
    stems = subject_stems(levels, None if labels is None else labels.unified().codes)
    if stems is None:
        return levels
    text = "{name} names each row, so the subjects are its stems{example}."
    whole = levels.names[levels.codes[stems.codes == 0][0]]
    example = Private(f", such as {quoted(stems.names[0])} of {quoted(whole)}", "")
    notes.append(Guess("subjects", text, name=quoted(name), example=example))
    return stems


def _of_large_classes(labels: Levels, kept: Array, subjects: Levels | None, least: int, notes: list[Message]) -> Array:
    """A mask without the classes that have fewer than `least` subjects, or else rows, among those `kept`."""
    codes = labels.codes[kept]
    if subjects is not None:
        codes = np.unique(np.c_[codes, subjects.codes[kept]], axis=0)[:, 0]
    present, sizes = np.unique(codes, return_counts=True)
    if sizes.max() < least:
        text = "Every class is smaller than {@min_class_size=size}."
        remedy = "Check it and {@target}."
        raise InputError(Note("only_small_classes", text, remedy, answers=[Option("target")], size=least))
    small = present[sizes < least]
    in_small = np.isin(labels.codes, small)
    if len(small):
        text = "Left out {rows} of the small classes {names}."
        rows = Exclusion(int(in_small.sum()), "of small classes")
        notes.append(Note("small_classes", text, rows=rows, names=listed(labels.names[i] for i in small)))
    return ~in_small
