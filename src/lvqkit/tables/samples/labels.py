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
from lvqkit.tables.options import Design, Reading
from lvqkit.tables.samples import contrasts
from lvqkit.tables.samples.subjects import subject_stems


@dataclass(frozen=True)
class Labelled:
    layout: Layout
    y: Array | None
    groups: Array | None
    merged: dict[str, str]
    written: Levels | None  # the labels of these rows, before any merge


def labelled_rows(
    layout: Layout,
    target: str | None,
    groups: str | None,
    design: Design,
    reading: Reading,
    notes: list[Message],
    trained_merges: dict[str, str] | None = None,
) -> Labelled:
    """A cohort for a finished model brings that model's merges, and may have one class."""
    body, y, merged, written = layout.body, None, {}, None
    kept = np.ones(len(body), dtype=bool)
    labels = None if target is None else _labels(layout, target, reading, notes)
    units = None if groups is None else _subjects(layout, groups, labels, reading, notes)
    if target is not None and labels is not None:
        if trained_merges is None:  # an earlier model may have learned two spellings as two classes
            labels = unified(labels, target, notes)
        written = labels
        if merged := contrasts.merges(design.merge, labels.names, target):
            notes += contrasts.merge_notes(labels, merged)
            labels = contrasts.relabelled(labels, merged)
        labels = contrasts.relabelled(labels, trained_merges or {}) if trained_merges else labels
        kept = contrasts.of_classes(labels, design.classes, target, notes)
        kept &= _of_large_classes(labels, kept, units, design.min_class_size, notes)
        y = labels.as_labels()[kept]
        written = replace(written, codes=written.codes[kept])
        asked = [one for one in ("where", "merge", "classes") if getattr(design, one)]
        if asked and trained_merges is None and len(np.unique(y)) < 2:
            text = "After {option}, only the class {label} of {name} is left."
            facts: dict[str, Any] = {"option": Option(asked[-1]), "label": quoted(str(y[0])), "name": quoted(target)}
            raise InputError(Note("one_class", text, "Keep at least two.", columns=[target], **facts))
    elif design.merge or design.classes:
        raise InputError(
            Note(
                "no_target",
                "{@classes} and {@merge} choose among classes.",
                "Give a {@target}.",
                answers=[Option("target")],
            )
        )
    if units is not None and (lost := kept & (units.codes < 0)).any():
        raise InputError(f"{body.where(int(lost.argmax()), str(groups))} is empty. Give every row a group.")
    group_values = None if units is None else np.array(units.names)[units.codes[kept]]
    return Labelled(replace(layout, body=body.take(kept)), y, group_values, merged, written)


def _labels(layout: Layout, target: str, reading: Reading, notes: list[Message]) -> Levels:
    labels = Levels.of(layout.body, layout.columns[target], for_column(reading, target))
    if not (kept := labels.codes >= 0).any():
        text = "The column {name} is empty, so no row has a label."
        raise InputError(
            Note(
                "no_labels", text, "Check {@target}.", answers=[Option("target")], columns=[target], name=quoted(target)
            )
        )
    if not kept.all():
        spelled = set(layout.body.take(~kept).column(layout.columns[target])) - {""}
        notes.append(
            Note(
                "unlabelled_rows",
                "Left out {rows} without a label" + ("; {words} counts as none ({@not_missing})." if spelled else "."),
                columns=[target],
                warning=bool(kept.mean() < 0.8),
                rows=Exclusion(int((~kept).sum()), "without a class"),
                words=listed(sorted(spelled)),
            )
        )
        notes += row_checks.headings(layout.body, kept, reading)
    return labels


def _subjects(layout: Layout, name: str, labels: Levels | None, reading: Reading, notes: list[Message]) -> Levels:
    levels = Levels.of(layout.body, layout.columns[name], reading).unified()
    stems = subject_stems(levels, None if labels is None else labels.unified().codes)
    if stems is None:
        return levels
    text = "{name} names each row, so the subjects are its stems{example}."
    whole = levels.names[levels.codes[stems.codes == 0][0]]
    example = Private(f", such as {quoted(stems.names[0])} of {quoted(whole)}", "")
    notes.append(Guess("subjects", text, name=quoted(name), example=example))
    return stems


def _of_large_classes(labels: Levels, kept: Array, units: Levels | None, least: int, notes: list[Message]) -> Array:
    codes = labels.codes[kept] if units is None else np.unique(np.c_[labels.codes, units.codes][kept], axis=0)[:, 0]
    present, sizes = np.unique(codes, return_counts=True)
    if sizes.max() < least:
        text = "Every class is smaller than {@min_class_size=size}."
        raise InputError(
            Note("only_small_classes", text, "Check it and {@target}.", answers=[Option("target")], size=least)
        )
    in_small = np.isin(labels.codes, small := present[sizes < least])
    if len(small):
        text, rows = "Left out {rows} of the small classes {names}.", Exclusion(int(in_small.sum()), "of small classes")
        notes.append(Note("small_classes", text, rows=rows, names=listed(labels.names[i] for i in small)))
    return ~in_small
