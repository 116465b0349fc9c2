"""The estimator that a study saves: it takes raw rows, knows its columns, and remembers what its training rows were."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.fingerprints import name_prints
from lvqkit.core.preprocessing.base import levelled
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.reference import Reference
from lvqkit.estimators.state import with_fields
from lvqkit.evaluation.held_out import Truth
from lvqkit.persistence.model_file import predictor_of
from lvqkit.plan.options import Plan
from lvqkit.selection.summary import Selection
from lvqkit.study.preparation import Preparation
from lvqkit.study.task import Fit
from lvqkit.tables.cells.kinds import named_as_person
from lvqkit.tables.cells.spellings import label_form
from lvqkit.tables.table import Table


def saved_model(fit: Fit, preparation: Preparation, plan: Plan, table: Table, truth: Truth) -> tuple[Any, Array]:
    """A fit's estimator with all preprocessing inside it, or None; and the indices of the columns that it reads.

    Those columns are the table's `inputs`, which start with its features. The estimator also gets their names, the
    selection's result, and a `Reference` with which later cohorts are compared.
    """
    if fit.estimator is None:
        return None, np.zeros(0, dtype=int)
    model, inputs = replace(preparation, optimism=fit.optimism).in_front_of(fit.estimator.model_, fit.support)
    schema = table.input_schema.of_features(inputs)
    fields: dict[str, object] = {"model_": model, "schema_": schema, "n_features_in_": len(inputs)}
    fields["feature_names_in_"] = np.array(schema.feature_names, dtype=object)
    if fit.selection is not None:
        fields["selection_"] = _stored_selection(fit.selection, fit.support, table)
    if hasattr(fit.estimator, "path_"):
        among_inputs = Span(np.isin(inputs, np.flatnonzero(fit.support)))
        fields["path_"] = fit.estimator.path_ | {"relevances": among_inputs.expand(fit.estimator.path_["relevances"])}
    estimator = with_fields(fit.estimator, without=("column_names_",), **fields)
    # The study scaled and calibrated on its behalf. With these settings, a refit would do both itself.
    settings = {"scale": plan.of_assay().column_scale, "calibration": "auto"}
    estimator.set_params(**{name: settings[name] for name in settings.keys() & estimator.get_params().keys()})
    return with_fields(estimator, reference_=_reference(estimator, inputs, table, truth)), inputs


def _reference(estimator: Any, inputs: Array, table: Table, truth: Truth) -> Reference:
    """The summary of the training rows that a saved model keeps: its markers' distributions, and hashes of the rows."""
    predictor = predictor_of(estimator, estimator.schema_)
    input_of = dict(zip(estimator.schema_.features, inputs, strict=True))
    rows = table.inputs[:, [input_of[feature] for feature in predictor.schema.features]]
    normalised = levelled(predictor.model.coordinates.steps, rows)
    reference = Reference.of(normalised, predictor.model.span.active, truth.outcome.strata, truth.shares, rows)
    return _with_subjects(reference, table)


def _stored_selection(selection: Selection, support: Array, table: Table) -> dict[str, Any]:
    """Each feature's name, status, rank and relevance, for the model file.

    A category that the model does not read is listed once, by its best level, and its levels are not named.
    """
    features = table.schema.features
    read = {column for column, _ in compress(features, support)}
    names = [name if column in read else column for name, (column, _) in zip(selection.names, features, strict=True)]
    best = {names[i]: i for i in np.argsort(-selection.ranking)}
    kept = sorted(best.values())
    return {
        "feature": [names[i] for i in kept],
        "status": selection.status[kept].tolist(),
        "rank": selection.ranking[kept],
        "relevance": selection.relevances[kept],
    }


def _with_subjects(reference: Reference, table: Table) -> Reference:
    """Add short hashes of the subjects' names, if the table has any, so that a later visit is not taken as new.

    Names of samples are not kept, since other studies use the same.
    """
    identifiers = table.origin.identifiers if table.origin else {}
    column = table.schema.groups or next(filter(named_as_person, identifiers), None)
    if column is None:
        return reference
    names = identifiers[column].to_list() if table.subject_names is None else table.subject_names.tolist()
    return replace(reference, subjects=name_prints(map(label_form, filter(None, names))), subject_column=column)
