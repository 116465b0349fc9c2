"""Select and train on all rows, and score the same procedure on rows that it never saw."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit.core.fingerprints import name_prints
from lvqkit.core.preprocessing.base import levelled
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.reference import Reference
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.evaluation.performance import Truth
from lvqkit.evaluation.scores import baseline_score, paired_score
from lvqkit.evaluation.univariate import markers_of
from lvqkit.parallel.tasks import Progress
from lvqkit.persistence.model_file import predictor_of
from lvqkit.plan.options import Plan
from lvqkit.plan.resolving import Resolved
from lvqkit.selection.shifts import q_values
from lvqkit.selection.summary import REJECTED, Selection
from lvqkit.study.assays import added_value, assays_of
from lvqkit.study.calibration import assumed_shares, positive_index
from lvqkit.study.cross_validation import cross_validate, with_mixed_folds
from lvqkit.study.preparation import sample_of
from lvqkit.study.procedure import Fit
from lvqkit.study.result import Analysis
from lvqkit.study.stability import on_halves
from lvqkit.study.summary import provenance_of
from lvqkit.tables.cells.kinds import named_as_person
from lvqkit.tables.cells.spellings import label_form
from lvqkit.tables.table import Table


def analyse(resolved: Resolved, n_jobs: int | None, progress: Progress) -> Analysis:
    plan, table = resolved.plan, resolved.table
    sample = sample_of(table)
    labels, y = np.unique(sample.y, return_inverse=True)
    truth = Truth(
        labels=labels.tolist(),
        y=y,
        groups=sample.groups,
        positive=positive_index(sample, plan),
        shares=assumed_shares(sample, plan),
        prevalence=plan.prevalence,
        scoring=plan.scoring,
        seed=plan.seed,
        are_folds=True,
        centres=table.centres,
    )
    with collecting() as caught:
        fit, divisions = cross_validate(plan, table, sample, truth, n_jobs, progress)
        mixed = None if table.centres is None else with_mixed_folds(plan, table, sample, truth, n_jobs, progress)
    folds, places = divisions[0], fit.preparation.places
    prepared = fit.preparation.apply(sample)
    with collecting():  # they would be about halves of the table, not the user's result
        stability = on_halves(fit, sample, prepared, plan, n_jobs, progress)
    if plan.select and not plan.resamples:
        stability = replace(stability, selections=folds.selections)
    held_out = folds.held_out
    result = held_out["result"]
    with_all = held_out.get("all", result)
    baseline = baseline_score(y, plan.scoring)
    selection = replace(fit.fitted._summary(), names=table.feature_names) if plan.select else None
    classifier, inputs = _for_the_table(fit, plan, table, selection, truth)
    values = levelled(fit.preparation.steps, sample.X)[:, : table.X.shape[1]]
    analysis = Analysis(
        resolved=resolved,
        selection=selection,
        classifier=classifier,
        inputs=inputs,
        on_all=fit.on_all,
        choice=getattr(getattr(fit.fitted, "estimator_", fit.fitted), "choice_", None),
        stability=stability,
        markers=markers_of(values, truth, q_values(prepared.for_selection), places.are_logarithms & bool(plan.logged)),
        steps=fit.preparation.steps,
        fold_uses=folds.uses,
        fold_of=folds.fold_of,
        repeated_aucs=[one.held_out["result"].auc.value for one in divisions],
        n_empty_folds=int((~folds.selections.any(axis=1)).sum()),
        baseline=baseline,
        with_all=with_all,
        with_selected=result if plan.select else None,
        with_covariates=held_out.get("covariates"),
        logistic=held_out["logistic"],
        assays=assays_of(places, held_out),
        added_value=added_value(table, places, held_out),
        with_mixed_folds=mixed,
        paired=paired_score(y, result.answers.probabilities, sample.units) if plan.paired else None,
        warnings=[message for message, _ in caught],
    )
    if _is_panel_of_noise(analysis):
        return _without_panel(analysis)
    return replace(analysis, classifier=classifier and classifier._with(provenance_=provenance_of(analysis)))


def _is_panel_of_noise(analysis: Analysis) -> bool:
    """A fixed size gives that many features even from noise. Any one sign of signal keeps them."""
    has_signal = analysis.with_all.beats_chance or analysis.markers.q_values.min() <= analysis.plan.fdr
    return analysis.panel is not None and not (analysis.has_finding or has_signal or analysis.plan.include)


def _without_panel(analysis: Analysis) -> Analysis:
    selection = analysis.selection
    assert selection is not None and selection.panel is not None
    status, panel = np.full(len(selection.status), REJECTED), replace(selection.panel, stand_ins={})
    selection = replace(selection, status=status, relevances=np.zeros(len(status)), panel=panel)
    return replace(analysis, selection=selection, classifier=None, inputs=analysis.inputs[:0])


def _for_the_table(
    fit: Fit, plan: Plan, table: Table, selection: Selection | None, truth: Truth
) -> tuple[FittedLVQ | None, Array]:
    """The classifier with all steps inside it, named after its inputs; and those among the features and covariates."""
    if (classifier := fit.classifier) is None or fit.model is None:
        return None, np.zeros(0, dtype=int)
    model, inputs = fit.preparation.in_front_of(fit.model, fit.support)
    schema = table._whole_schema.of_features(inputs)
    fields: dict[str, object] = {}
    if selection is not None:
        fields["selection_"] = _stored_selection(selection, table)
    if hasattr(classifier, "path_"):
        among = Span(np.isin(inputs, np.flatnonzero(fit.support)))
        fields["path_"] = classifier.path_ | {"relevances": among.expand(classifier.path_["relevances"])}
    fields |= {"feature_names_in_": np.array(schema.feature_names, dtype=object), "n_features_in_": len(inputs)}
    classifier = classifier._with(model_=model, schema_=schema, without=("column_names_",), **fields)
    classifier.set_params(scale=plan.of_assay().column_scale, calibration="auto")  # the study did both on its behalf
    predictor, column_of = predictor_of(classifier, schema), dict(zip(schema.features, inputs, strict=True))
    rows = table._with_covariates[:, [column_of[feature] for feature in predictor.schema.features]]
    values = levelled(predictor.model.coordinates.steps, rows)
    reference = Reference.of(values, predictor.model.span.active, truth.y, truth.shares, rows)
    return classifier._with(reference_=_with_subjects(reference, table)), inputs


def _stored_selection(selection: Selection, table: Table) -> dict[str, Any]:
    """The status of every feature. A category that the model does not read is listed once, without its levels."""
    features = table._schema.features
    read = {column for column, _ in compress(features, selection.support)}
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
    """A second visit is no new patient. Names of samples are not kept, since other studies use the same."""
    identifiers = table.origin.identifiers if table.origin else {}
    column = table._schema.groups or next(filter(named_as_person, identifiers), None)
    if column is None:
        return reference
    names = identifiers[column].to_list() if table.subject_names is None else table.subject_names.tolist()
    return replace(reference, subjects=name_prints(map(label_form, filter(None, names))), subject_column=column)
