"""From a table to what is fitted, with checks that it can be learned and scored."""

import difflib
from dataclasses import replace

import numpy as np

from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit
from lvqkit._base.notes import Note, Option, listed
from lvqkit.core.preprocessing.normalize import check_amounts
from lvqkit.core.preprocessing.scale import check_scale
from lvqkit.estimators.configured import ConfiguredLVQ
from lvqkit.study.positive import positive_class
from lvqkit.study.preparation import Recipe
from lvqkit.study.settings import Settings
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.table import Table
from lvqkit.training.inputs import Classes
from lvqkit.validation.design import class_share_left, is_paired
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import check_splittable

_LEAST_LEFT = 0.05  # of a class's variance, beside the covariates
SMALLEST_CLASS = 3  # one to score on, and two to train and validate with


def sample_of(table: Table) -> Sample:
    if not len(table.y):
        raise InputError(Note("no_labels", "The table has no rows with a label.", "Check the file and {@target}."))
    labels, sizes = np.unique(table.y, return_counts=True)
    advice = "It looks continuous or like an identifier: choose another {@target}, or cut this one into classes."
    check_limit("LVQKIT_MAX_CLASSES", len(labels), f"The target has {len(labels):,} different values,", advice)
    fractional = labels.dtype.kind == "f" and (labels != np.round(labels)).any()
    if (len(labels) > 20 and np.median(sizes) < SMALLEST_CLASS) or fractional:
        text = (
            "The target has {n_values} different values in {n_rows} rows, so it looks continuous or like an identifier."
        )
        remedy = "lvqkit tells classes apart: choose another {@target}, or cut this one into classes."
        raise InputError(Note("not_classes", text, remedy, n_values=len(labels), n_rows=len(table.y)))
    sample = Sample.of(table.X, table.y, groups=table.groups)
    remedy = f"Give it to {{@merge}}, or pass {{@min_class_size={SMALLEST_CLASS}}} to leave such classes out."
    if is_paired(sample) and sample.units.max() < SMALLEST_CLASS:
        remedy = "If the groups are batches or centres, give the column to {@adjust} and not to {@groups}."
    check_splittable(sample, SMALLEST_CLASS, remedy)
    if table.covariates is None:
        return sample
    by_column = table.covariates.by_column()
    for names in (*([name] for name in by_column), list(by_column)):
        if _tell_the_class(replace(sample, covariates=np.hstack([by_column[name] for name in names]))):
            text = "The class, or one of the classes, can be read off {names}, so their effects cannot be told apart."
            remedy = "Leave out that {@adjust}, and {@drop} the column; or compare only classes that overlap in it."
            raise InputError(Note("covariate_is_class", text, remedy, columns=names, names=listed(names)))
    return replace(sample, covariates=table.covariates.X)


def _tell_the_class(sample: Sample) -> bool:
    assert sample.covariates is not None
    values = sample.covariates[:, 0]
    apart = (
        values[own].min() > values[~own].max() or values[own].max() < values[~own].min()
        for own in sample.y == np.unique(sample.y)[:, None]
    )
    return class_share_left(sample) < _LEAST_LEFT or (sample.covariates.shape[1] == 1 and any(apart))


def recipe_of(table: Table, settings: Settings) -> Recipe:
    """It refuses values that the steps cannot take, while it can still name them."""
    measured = table._measured
    if settings.normalize != "none":
        if len(measured) < 2:
            raise InputError(Note("unused_option", "{@normalize} needs several columns of numbers.", "Leave it out."))
        check_amounts(table.X[:, measured], [table.feature_names[i] for i in measured], table._row_name)
    check_scale(table.X, settings.column_scale, table.feature_names)
    labels, sizes = np.unique(table.y, return_counts=True)
    for name in ("sensitivity", "specificity", "prevalence"):
        if getattr(settings, name) is not None and len(labels) > 2:
            text, remedy = "{option} is for two classes, and there are {count}.", "Make two by {@classes} or {@merge}."
            raise InputError(Note("unused_option", text, remedy, option=Option(name), count=len(labels)))
    if isinstance(classifier := settings.classifier(), ConfiguredLVQ):
        counts = Classes(labels, sizes, sizes).prototype_counts(classifier.prototypes_per_class)
        classifier._check_size(len(table.X), table.X.shape[1], counts)
    included = tuple(i for name in settings.include for i in _features_named(name, table))
    matters = bool(settings.sensitivity or settings.specificity or settings.prevalence)
    return Recipe(settings, measured, included, *positive_class(labels, sizes, settings.positive, matters))


def _features_named(name: str, table: Table) -> list[int]:
    """A category stands for all its indicators."""
    for same in (str, loose):
        named = enumerate(zip(table._schema.features, table.feature_names, strict=True))
        if found := [i for i, ((column, _), own) in named if same(name) in (same(column), same(own))]:
            return found
    near = listed(difflib.get_close_matches(name, table.feature_names, cutoff=0.3))
    remedy = "It is read as: {role}." if name in table.roles else "The nearest are {near}." * bool(near)
    text, role = "{@include=name} names no feature.", table.roles.get(name)
    raise InputError(Note("no_such_column", text, remedy, name=name, near=near, role=role))
