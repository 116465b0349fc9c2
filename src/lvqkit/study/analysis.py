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
from lvqkit.core.relevance import separating_shares
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.state import with_fields
from lvqkit.evaluation.performance import HeldOut, Truth
from lvqkit.evaluation.scores import Score, baseline_score, paired_score
from lvqkit.evaluation.univariate import markers_of
from lvqkit.parallel.tasks import Progress
from lvqkit.persistence.model_file import predictor_of
from lvqkit.plan.models import classifier_of, selector_of
from lvqkit.plan.options import Plan
from lvqkit.plan.resolving import Resolved
from lvqkit.plan.roles import Places
from lvqkit.selection.direction import directions
from lvqkit.selection.panel.stand_ins import given_panel
from lvqkit.selection.shifts import q_values
from lvqkit.selection.stability import Stability
from lvqkit.selection.summary import REJECTED, Selection
from lvqkit.study.assays import added_value, assays_of
from lvqkit.study.calibration import assumed_shares, positive_index
from lvqkit.study.cross_validation import cross_validate
from lvqkit.study.fold import SIZES
from lvqkit.study.preparation import Preparation, Prepared, sample_of
from lvqkit.study.procedure import Fit
from lvqkit.study.result import Analysis
from lvqkit.study.stability import relevances_on_halves, selections_on_halves
from lvqkit.study.summary import provenance_of
from lvqkit.tables.cells.kinds import named_as_person
from lvqkit.tables.cells.spellings import label_form
from lvqkit.tables.schema import COVARIATE
from lvqkit.tables.table import Table


def analyse(resolved: Resolved, n_jobs: int | None, progress: Progress) -> Analysis:
    plan, table = resolved.plan, resolved.table
    sample, places = sample_of(table), Places.of(table, plan)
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
        covariates=sample.X[:, covariates] if len(covariates := places.having(COVARIATE)) else None,
    )
    with collecting() as caught:
        preparation, prepared = Preparation.fit(sample, plan, places)
        # Before the fits, whose copies of a wide table would add to these.
        unmasked = preparation.apply(sample).for_selection
        highest_and_lowest, q = directions(unmasked), q_values(unmasked)
        del unmasked
        fit, folds, mixed = cross_validate(plan, table, sample, truth, n_jobs, progress)
        if plan.select and fit.selection is None:
            fit = _with_selection(fit, prepared, plan, n_jobs, progress)
    held_out = folds.held_out
    result = held_out["result"]
    paired = paired_score(y, [one.probabilities for one in result.divisions], sample.units) if plan.paired else None
    if plan.select and not _earns_a_model(fit, plan, result, paired):
        fit = _without_model(fit)
    with collecting():  # they would be about halves of the table, not the user's result
        on_halves = relevances_on_halves(fit, prepared.for_model, plan, n_jobs, progress)
        chosen = selections_on_halves(plan, places, sample, n_jobs, progress) if plan.resamples else folds.selections
    relevances = np.zeros(len(fit.support))
    if fit.classifier is not None:
        rows = prepared.for_model.columns(np.flatnonzero(fit.support)).rows
        relevances[fit.support] = separating_shares(fit.classifier.model_, rows)
    ties = np.arange(len(relevances)) if fit.selection is None else fit.selection.ranking
    ranking = np.argsort(np.lexsort((ties, -relevances, ~fit.used))) + 1
    names = table.feature_names
    selection = fit.selection and replace(fit.selection, ranking=ranking, relevances=relevances, names=names)
    classifier, inputs = _for_the_table(replace(fit, selection=selection), preparation, plan, table, truth)
    values = levelled(preparation.steps, sample.X)[:, : table.X.shape[1]]
    analysis = Analysis(
        resolved=resolved,
        selection=selection,
        classifier=classifier,
        inputs=inputs,
        ranking=ranking,
        relevances=relevances,
        is_used=fit.used,
        on_all=fit.selecting,
        choice=fit.reason,
        stability=Stability(on_halves, chosen if plan.select else None, None, *highest_and_lowest),
        markers=markers_of(values, truth, q, places.are_logarithms & bool(plan.logged)),
        steps=preparation.steps,
        fold_uses=folds.uses,
        fold_of=folds.fold_of,
        n_empty_folds=int((~folds.selections.any(axis=1)).sum()),
        baseline=baseline_score(y, plan.scoring),
        with_all=held_out["all"] if plan.select else result,
        with_selected=result if plan.select else None,
        by_size={size: held_out[f"size:{size}"] for size in SIZES if f"size:{size}" in held_out},
        with_covariates=held_out.get("covariates"),
        logistic=held_out["logistic"],
        assays=assays_of(places, held_out),
        added_value=added_value(table, places, held_out),
        with_mixed_folds=mixed,
        paired=paired,
        warnings=[message for message, _ in caught],
    )
    return replace(analysis, classifier=classifier and with_fields(classifier, provenance_=provenance_of(analysis)))


def _with_selection(fit: Fit, prepared: Prepared, plan: Plan, n_jobs: int | None, progress: Progress) -> Fit:
    """Add what the averaged model needs in no fold: the test against noise or, for a panel, its stand-ins."""
    gmlvq = classifier_of(plan)
    if plan.panel is not None and fit.projection is not None:
        members = np.flatnonzero(fit.used & fit.projection.average.varies)
        return replace(fit, selection=given_panel(gmlvq, prepared.for_model, members, n_jobs))
    done = progress("Testing each feature against noise", 1)
    selector = selector_of(plan, gmlvq, gmlvq, prepared.included, in_full=True).set_params(n_jobs=n_jobs)
    selector = selector._fit_prepared(prepared.for_selection, None)
    done()
    return replace(fit, selection=selector._summary(), selecting=selector.full_estimator_)


def _earns_a_model(fit: Fit, plan: Plan, result: HeldOut, paired: Score | None) -> bool:
    """Whether the held-out score beats chance. A trained model may also rest on features that stand above noise."""
    if not plan.averages and plan.panel_size is None:
        return fit.classifier is not None
    return result.beats_chance or result.beats_chance_at_these_centres or (paired is not None and paired.low > 0.5)


def _without_model(fit: Fit) -> Fit:
    """A panel of a fixed size goes with its model, since even noise gives one."""
    selection = fit.selection
    if selection is not None and selection.panel is not None:
        status = np.full(len(selection.status), REJECTED)
        selection = replace(selection, status=status, panel=replace(selection.panel, stand_ins={}))
    return replace(fit, support=np.zeros_like(fit.support), classifier=None, selection=selection)


def _for_the_table(
    fit: Fit, preparation: Preparation, plan: Plan, table: Table, truth: Truth
) -> tuple[FittedLVQ | None, Array]:
    """The classifier with all steps inside it, named after its inputs; and those among the features and covariates."""
    if (classifier := fit.classifier) is None:
        return None, np.zeros(0, dtype=int)
    model, inputs = replace(preparation, optimism=fit.optimism).in_front_of(classifier.model_, fit.support)
    schema = table.input_schema.of_features(inputs)
    fields: dict[str, object] = {}
    if fit.selection is not None:
        fields["selection_"] = _stored_selection(fit.selection, fit.support, table)
    if hasattr(classifier, "path_"):
        among = Span(np.isin(inputs, np.flatnonzero(fit.support)))
        fields["path_"] = classifier.path_ | {"relevances": among.expand(classifier.path_["relevances"])}
    fields |= {"feature_names_in_": np.array(schema.feature_names, dtype=object), "n_features_in_": len(inputs)}
    classifier = with_fields(classifier, model_=model, schema_=schema, without=("column_names_",), **fields)
    classifier.set_params(scale=plan.of_assay().column_scale, calibration="auto")  # the study did both on its behalf
    predictor, column_of = predictor_of(classifier, schema), dict(zip(schema.features, inputs, strict=True))
    rows = table.inputs[:, [column_of[feature] for feature in predictor.schema.features]]
    values = levelled(predictor.model.coordinates.steps, rows)
    reference = Reference.of(values, predictor.model.span.active, truth.y, truth.shares, rows)
    return with_fields(classifier, reference_=_with_subjects(reference, table)), inputs


def _stored_selection(selection: Selection, support: Array, table: Table) -> dict[str, Any]:
    """The status of every feature. A category that the model does not read is listed once, without its levels."""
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
    """A second visit is no new patient. Names of samples are not kept, since other studies use the same."""
    identifiers = table.origin.identifiers if table.origin else {}
    column = table.schema.groups or next(filter(named_as_person, identifiers), None)
    if column is None:
        return reference
    names = identifiers[column].to_list() if table.subject_names is None else table.subject_names.tolist()
    return replace(reference, subjects=name_prints(map(label_form, filter(None, names))), subject_column=column)
