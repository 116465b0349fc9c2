"""A study from end to end: fit to all rows, score the same procedure on rows that it never saw, and gather both."""

from dataclasses import replace

import numpy as np

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.base import levelled
from lvqkit.estimators.state import with_fields
from lvqkit.evaluation.added_value import added_value_p
from lvqkit.evaluation.comparison import Comparison
from lvqkit.evaluation.effects import MOST_FEATURES, Regressors
from lvqkit.evaluation.held_out import HeldOut, Truth
from lvqkit.evaluation.markers import Associations, Markers
from lvqkit.parallel.tasks import Progress, run_tasks
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.resampling.sample import Sample
from lvqkit.selection.stability import Stability
from lvqkit.selection.summary import REJECTED
from lvqkit.study.averaged import AveragedFit
from lvqkit.study.cross_validation import ALONE, COMPARATOR, RESULT, WITHOUT, Folds, cross_validate
from lvqkit.study.learning_curve import learning_curve
from lvqkit.study.resolving import Resolved
from lvqkit.study.result import Analysis, Assay
from lvqkit.study.saved_model import saved_model
from lvqkit.study.summary import provenance_of
from lvqkit.study.task import ALL, Fit, Task
from lvqkit.tables.schema import CLINICAL, COVARIATE
from lvqkit.training.inputs import draw_seed
from lvqkit.training.splits import random_half

_HALVES = 20
_FEWEST_COMPLETE = 5  # informative rows, for a comparison with the clinical columns


def analyse(resolved: Resolved, n_jobs: int | None, progress: Progress) -> Analysis:
    """Run a resolved plan: cross-validate it, fit it to all rows, test the features and measure their stability."""
    task = resolved.task
    plan = resolved.plan
    table = resolved.table
    sample = task.sample(table)
    places = Places.of(table, plan)
    covariates = places.having(COVARIATE)
    truth = task.truth(sample, table.centres, sample.X[:, covariates] if len(covariates) else None)

    with collecting() as caught:
        preparation, prepared = task.prepare(sample, places)
        # Before the fits, whose copies of a wide table would add to these. Wild cells are not masked here.
        associations = task.associations(preparation.apply(sample).for_selection)
        fit, folds, with_mixed_folds = cross_validate(task, places, sample, truth, n_jobs, progress)
        if plan.select and fit.selection is None:  # the averaged model needs no selection in the folds
            done = progress("Testing each feature against noise", 1) if plan.panel is None else lambda: None
            fit = replace(fit, selection=task.select(fit, prepared, n_jobs))
            done()
    held_out = folds.held_out[RESULT]
    if plan.select and not _earns_a_model(fit, plan, held_out):
        fit = _without_model(fit)

    with collecting():  # these warnings would be about halves of the table, not the user's result
        on_halves = _relevances_on_halves(task, fit, prepared.for_model, n_jobs, progress)
        selections = (
            _selections_on_halves(task, places, sample, n_jobs, progress) if plan.resamples else folds.selections
        )
        is_worth_a_curve = fit.estimator is not None and fit.is_quick and plan.panel != "auto"
        with_fewer = learning_curve(task, places, sample, truth, folds, n_jobs, progress) if is_worth_a_curve else {}
    relevances, ranking = _ranked_features(task, fit, prepared.for_model)
    selection = fit.selection and replace(
        fit.selection, ranking=ranking, relevances=relevances, names=table.feature_names
    )
    estimator, inputs = saved_model(replace(fit, selection=selection), preparation, plan, table, truth)
    leading = np.argsort(ranking)[:MOST_FEATURES]
    values = levelled(preparation.steps, sample.X)
    adjusters = places.having(CLINICAL, COVARIATE)
    regressors = Regressors(values, table.input_schema, leading, adjusters, folds.fold_of, np.flatnonzero(fit.used))
    comparators = {task.comparator: Comparison(held_out, folds.held_out[COMPARATOR], task.comparator_label)}
    if added_value := _added_value(sample, places, folds):
        comparators[CLINICAL] = added_value

    analysis = Analysis(
        held_out=held_out,
        comparators=comparators,
        subgroup_levels=table.subgroups,
        resolved=resolved,
        selection=selection,
        estimator=estimator,
        inputs=inputs,
        ranking=ranking,
        relevances=relevances,
        is_used=fit.used,
        choice=fit.reason,
        is_averaged=isinstance(fit, AveragedFit),
        stability=Stability(
            on_halves, selections if plan.select else None, None, associations.highest_in, associations.lowest_in
        ),
        markers=_markers(task, places, regressors, truth, associations),
        steps=preparation.steps,
        fold_uses=folds.uses,
        fold_of=folds.fold_of,
        n_empty_folds=int((~folds.selections.any(axis=1)).sum()),
        with_all=folds.held_out[ALL] if plan.select else held_out,
        by_size={name: one for name, one in folds.held_out.items() if isinstance(name, int)},
        with_fewer_rows=with_fewer,
        with_covariates=folds.held_out.get(COVARIATE),
        assays={name: _assay(name, features, folds) for name, features in places.assays.items()},
        with_mixed_folds=with_mixed_folds,
        warnings=[message for message, _ in caught],
    )
    return replace(analysis, estimator=estimator and with_fields(estimator, provenance_=provenance_of(analysis)))


def _earns_a_model(fit: Fit, plan: Plan, held_out: HeldOut) -> bool:
    """Whether a selection's model is kept: if it beats chance on held-out rows.

    A trained model that the user named is also kept if it rests on features that stand above noise.
    """
    if not plan.averages and plan.panel_size is None:
        return fit.estimator is not None
    paired = held_out.within_subjects
    beats_chance_in_pairs = paired is not None and paired.estimate.low > 0.5
    return held_out.beats_chance or held_out.beats_chance_at_these_centres or beats_chance_in_pairs


def _without_model(fit: Fit) -> Fit:
    """The fit without its model, for a study that did not beat chance on held-out rows.

    If a panel was sought, every feature is marked as rejected, since its members rest on that model alone. Features
    that passed a test against noise stay selected.
    """
    selection = fit.selection
    if selection is not None and selection.panel is not None:
        status = np.full(len(selection.status), REJECTED)
        selection = replace(selection, status=status, panel=replace(selection.panel, stand_ins={}))
    return replace(fit, support=np.zeros_like(fit.support), estimator=None, selection=selection)


def _ranked_features(task: Task, fit: Fit, train: Sample) -> tuple[Array, Array]:
    """Each feature's relevance in the model, and its rank: the model's by relevance, then the rest as selected."""
    relevances = np.zeros(len(fit.support))
    if fit.estimator is not None:
        relevances[fit.support] = task.relevances(fit.estimator.model_, train.columns(np.flatnonzero(fit.support)))
    tie_breaks = np.arange(len(relevances)) if fit.selection is None else fit.selection.ranking
    order = np.lexsort((tie_breaks, -relevances, ~fit.used))
    return relevances, np.argsort(order) + 1


def _markers(task: Task, places: Places, regressors: Regressors, truth: Truth, associations: Associations) -> Markers:
    """Describe each feature on its own, from its normalised values. The leading ones get their effects too."""
    are_logarithms = places.are_logarithms & bool(task.plan.logged)
    markers = task.markers(regressors.X[:, places.features], truth, associations, are_logarithms)
    effects = task.effects(regressors, truth, markers)
    return replace(markers, details=markers.details | {name: one[places.features] for name, one in effects.items()})


def _relevances_on_halves(task: Task, fit: Fit, train: Sample, n_jobs: int | None, progress: Progress) -> Array:
    """The relevances after refitting the model, with its own features, to 20 random halves: halves x features."""
    relevances = np.zeros((_HALVES, len(fit.support)))
    if fit.estimator is None:
        return relevances
    rng = np.random.default_rng(task.plan.seed)
    train = train.columns(np.flatnonzero(fit.support))
    calls = [(train, random_half(train.sampling, rng)) for _ in range(_HALVES)]
    on_done = progress("Refitting on halves of the rows", _HALVES)
    relevances[:, fit.support] = run_tasks(fit.refitter(task), calls, 1 if fit.is_quick else n_jobs, on_done)
    return relevances


def _selections_on_halves(task: Task, places: Places, sample: Sample, n_jobs: int | None, progress: Progress) -> Array:
    """What the whole procedure selects in each of the plan's random halves: a mask, halves x features."""
    rng = np.random.default_rng(task.plan.seed)
    calls = [(task.with_options(seed=draw_seed(rng)), places, sample) for _ in range(task.plan.resamples)]
    return np.array(
        run_tasks(_selected_in_half, calls, n_jobs, progress("Selecting on halves of the rows", len(calls)))
    )


def _selected_in_half(task: Task, places: Places, sample: Sample) -> Array:
    """A mask of the features that are selected in one random half of the rows, drawn by the plan's seed."""
    half = sample.take(random_half(sample.sampling, np.random.default_rng(task.plan.seed)))
    _, prepared = task.prepare(half, places)
    return task.selected(prepared)


def _added_value(sample: Sample, places: Places, folds: Folds) -> Comparison | None:
    """Compare the model with the clinical columns alone, on the rows that have all of those; None if they are too few.

    On other rows a marker would gain by standing in for the gaps.
    """
    if CLINICAL not in folds.held_out:
        return None
    rows = np.flatnonzero(~np.isnan(sample.X[:, places.having(CLINICAL)]).any(axis=1))
    ours = folds.held_out[RESULT].take(rows)
    if ours.truth.outcome.n_informative < _FEWEST_COMPLETE or not ours.has_concordance:
        return None
    alone = folds.held_out[CLINICAL].take(rows)
    # A short list may spare an assay whose gain is real but small, so the test is of the model of all features.
    with_all = folds.held_out.get(ALL, folds.held_out[RESULT]).take(rows)
    p_value = added_value_p(with_all, alone, sample.X[np.ix_(rows, places.having(CLINICAL))], folds.fold_of[rows])
    return Comparison(ours, alone, "the clinical columns alone", p_value)


def _assay(name: str, features: Array, folds: Folds) -> Assay:
    """Compare the whole model with one assay alone and, if there are other features, with all of those."""
    whole = folds.held_out[RESULT]
    rest = folds.held_out.get((WITHOUT, name))
    return Assay(
        features, Comparison(whole, folds.held_out[ALONE, name]), None if rest is None else Comparison(whole, rest)
    )
