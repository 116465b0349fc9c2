"""The task of telling classes apart."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, counted, quoted
from lvqkit.averaging.discriminant import discriminant_of
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.core.decision import shifted, softmax
from lvqkit.core.model import Model
from lvqkit.core.relevance import separating_shares
from lvqkit.core.rows import Chunk
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.evaluation.class_held_out import ClassHeldOut, ClassPredictions, ClassTruth
from lvqkit.evaluation.class_markers import class_markers, cutoff_columns, odds_ratio_columns
from lvqkit.evaluation.effects import Regressors
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.evaluation.logistic import logistic_probabilities
from lvqkit.evaluation.markers import Associations, Markers
from lvqkit.outcomes.classes import ClassOutcome
from lvqkit.persistence.predictor import Predictor
from lvqkit.plan.checks import classes, design, positive
from lvqkit.plan.models import classifier_of, final_classifier, search_of, selector_of
from lvqkit.plan.options import Plan
from lvqkit.resampling.sample import Sample
from lvqkit.selection.base import select_in
from lvqkit.selection.panel.stand_ins import given_panel
from lvqkit.selection.rank_tests import benjamini_hochberg, extreme_classes, p_values
from lvqkit.selection.summary import Selection
from lvqkit.study.averaged import AveragedFit, fit_averaged
from lvqkit.study.class_decision import assumed_shares, decision_of, positive_index, prior_shift, with_decision
from lvqkit.study.class_labels import label_indices, unknown_labels
from lvqkit.study.class_training import fit_trained
from lvqkit.study.preparation import Prepared
from lvqkit.study.task import Check, Fit, Task
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.table import Table
from lvqkit.tuning.choice import choose

_MOST_NAMED = 12  # classes
_HEAVIEST = 5.0  # a row's weight, so that a centre's one control does not count for hundreds
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class Classification(Task):
    """The model gives each class a probability and calls one, beside a ridge logistic regression."""

    outcome = ClassOutcome
    measures = ClassHeldOut.measures
    comparator = "logistic"
    comparator_label = "logistic regression"

    @property
    def outcome_checks(self) -> tuple[Check, ...]:
        """That the target holds classes, with enough subjects in each."""
        return (classes.learnable_classes,)

    @property
    def checks(self) -> tuple[Check, ...]:
        """The checks of the positive class and its cut-off, of the design, and of the model's settings."""
        of_a_test = (classes.two_classes, positive.positive_class, classes.enough_for_cutoff)
        return (
            classes.possible_order,
            *of_a_test,
            design.pairing,
            design.covariates,
            design.centres,
            classes.trainable_model,
        )

    def completed(self, table: Table) -> Plan:
        """The plan with the positive class as the table spells it and, without centres, the classes' shares."""
        plan = replace(self.plan, class_shares=())
        if table.y is None:
            return plan
        sizes = ClassOutcome.of(table.y).sizes
        if plan.positive is not None:
            plan = replace(plan, positive=positive.class_named(plan.positive, list(sizes)))
        if table.centres is None:
            plan = replace(plan, class_shares=tuple(size / len(table.y) for size in sizes.values()))
        return plan

    def facts(self, table: Table) -> dict[str, Any]:
        """The number of rows in each class, and the positive class, for the JSON."""
        sizes = {} if table.y is None else ClassOutcome.of(table.y).sizes
        return {"classes": sizes, "positive": self.plan.positive}

    def intentions(self, table: Table) -> Iterator[str]:
        """Sentences that name the classes to be told apart, with their sizes, and the positive one."""
        sizes = ClassOutcome.of(table.y).sizes
        named = ", ".join(f"{label} ({counted(size, 'row')})" for label, size in list(sizes.items())[:_MOST_NAMED])
        more = f" and {len(sizes) - _MOST_NAMED:,} more" if len(sizes) > _MOST_NAMED else ""
        yield f"Tell apart the classes of {quoted(str(table.schema.target))}: {named}{more}."
        if self.plan.positive is not None:
            yield f"Count {quoted(self.plan.positive)} as the positive class, the one to be found."

    def link_intentions(self) -> Iterator[str]:
        """Sentences on the aim of the cut-off and on the prevalence, where the plan sets them."""
        for name in ("sensitivity", "specificity"):
            if (target := getattr(self.plan, name)) is not None:
                yield f"Set its cut-off for a {name} of {100 * target:g}%."
        if self.plan.prevalence is not None:
            yield f"Give probabilities for a population in which {100 * self.plan.prevalence:g}% are positive."

    def row_weights(self, sample: Sample) -> Array | None:
        """With centres, weights that give each the same mix of classes; None without."""
        return None if sample.centres is None else balancing_weights(sample.y, sample.centres)

    def fit(self, prepared: Prepared, in_full: bool = False) -> Fit:
        """Fit the trained model that the plan names. By default, fit the averaged one unless a trained one beats it."""
        plan = self.plan
        train = prepared.for_model
        if not plan.averages:
            return fit_trained(plan, classifier_of(plan), final_classifier(plan, train.n_subjects), prepared, in_full)
        choice = choose(train, prepared.is_ranked, search_of(plan))
        if choice.trained is not None:
            trained = fit_trained(plan, choice.trained, choice.trained, prepared, in_full)
            if trained.estimator is not None:
                return replace(trained, reason=choice.reason)
        panel = None
        if plan.panel == "auto":  # each member has to beat permuted copies, which takes a trained model
            selector = selector_of(plan, classifier_of(plan), classifier_of(plan), prepared.included, in_full)
            panel = select_in(selector, prepared.for_selection, train if in_full else None)
        reason = choice.reason if choice.trained is None else None
        return replace(fit_averaged(self, choice.average, prepared, panel), reason=reason)

    def link(self, score: LinearScore, train: Sample) -> FittedLVQ:
        """The calibrated classifier of a linear score, with the plan's cut-off and mix of classes."""
        classifier, held_out = discriminant_of(score, train.classes, "balanced" if self.plan.balance else None)
        return with_decision(classifier, held_out, train, self.plan)

    def select(self, fit: Fit, prepared: Prepared, n_jobs: int | None) -> Selection:
        """Find the stand-ins of a fixed panel or, without one, run the Nafes selection. Both read a trained GMLVQ."""
        assert isinstance(fit, AveragedFit)
        gmlvq = classifier_of(self.plan)
        if self.plan.panel is not None:
            members = np.flatnonzero(fit.used & fit.projection.average.varies)
            return given_panel(gmlvq, prepared.for_model, members, n_jobs)
        selector = selector_of(self.plan, gmlvq, gmlvq, prepared.included, in_full=True).set_params(n_jobs=n_jobs)
        return select_in(selector, prepared.for_selection, None)

    def selected(self, prepared: Prepared) -> Array:
        """A mask of the plan's panel in these rows or, without a panel, of the features that stand above noise."""
        reads_gmlvq = self.plan.averages and self.plan.panel is None
        task = self.with_options(model="gmlvq") if reads_gmlvq else self
        return task.fit(prepared).support

    def relevances(self, model: Model, sample: Sample) -> Array:
        """Each feature's share in separating the classes of these rows under the model's metric."""
        return separating_shares(model, sample.chunk)

    def predict(self, model: Model, X: Array) -> ClassPredictions:
        """The model's probabilities and calls for these rows."""
        return ClassPredictions.of(model, X)

    def predict_without_features(self, train: Sample, n_rows: int) -> ClassPredictions:
        """For so many rows, the classes' assumed shares as probabilities, and the largest class as the call."""
        probabilities = np.tile(assumed_shares(train, self.plan), (n_rows, 1))
        return ClassPredictions(probabilities, np.full(n_rows, train.classes.weight.argmax()))

    def predict_by_comparator(self, train: Sample, X: Array) -> ClassPredictions:
        """A ridge logistic regression's predictions for X, with the plan's rule for the cut-off and mix of classes."""
        plan = self.plan
        probabilities, held_out = logistic_probabilities(train, X, plan.balance, plan.seed, plan.moves_cutoff)
        logits = np.log(np.maximum(probabilities, 1e-300))
        was_held_out = ~np.isnan(held_out[:, 0])
        held_out_logits = np.log(np.maximum(held_out[was_held_out], 1e-300))
        inner = Chunk(held_out_logits, train.outcome.strata[was_held_out], np.ones(len(held_out_logits)))
        decision = decision_of(inner, train, plan)
        calls = (logits if decision is None else decision.from_cutoff(logits)).argmax(axis=1)
        return ClassPredictions(softmax(shifted(logits, prior_shift(train, plan))), calls)

    def truth(self, sample: Sample, centres: Array | None, covariates: Array | None) -> ClassTruth:
        """The true classes of a study's rows, with the plan's positive class, prevalence and scoring."""
        plan = self.plan
        return ClassTruth(
            outcome=sample.outcome,
            shares=assumed_shares(sample, plan),
            groups=sample.groups,
            seed=plan.seed,
            are_folds=True,
            centres=centres,
            covariates=covariates,
            positive=positive_index(sample, plan),
            prevalence=plan.prevalence,
            scoring=plan.scoring,
            is_paired=plan.paired,
        )

    def associations(self, sample: Sample) -> Associations:
        """Each feature's q-value, and the classes in which it is highest and lowest, from tests of its ranks."""
        tested = p_values(sample)
        return Associations(tested, benjamini_hochberg(tested, sample.assay_masks), *extreme_classes(sample))

    def markers(self, X: Array, truth: ClassTruth, associations: Associations, are_logarithms: Array) -> Markers:
        """Each feature's own AUC, its median in each class and its fold change."""
        return class_markers(X, truth, associations, are_logarithms)

    def effects(self, regressors: Regressors, truth: ClassTruth, markers: Markers) -> dict[str, Array]:
        """The odds ratios and, where there is a case class, each leading feature's own cut-off."""
        columns = odds_ratio_columns(regressors, truth, markers.details.get("sets_apart"))
        if truth.case_class is None:
            return columns
        return columns | cutoff_columns(regressors, truth, (self.plan.sensitivity, self.plan.specificity))

    def rival_plan(self, predictor: Predictor) -> Plan:
        """The plan by which another model is scored beside this one. It keeps its own positive class."""
        return replace(super().rival_plan(predictor), positive=None, prevalence=None)

    def cohort_questions(self, predictor: Predictor, rows: NewRows) -> Iterator[Message]:
        """Ask about a cohort's labels that are none of the model's classes, unless a check has asked already."""
        return unknown_labels(predictor, rows)

    def cohort_truth(self, predictor: Predictor, rows: NewRows) -> tuple[ClassTruth, list[Message]]:
        """A cohort's true classes, with the positive class and the prevalence as asked, or else the model's."""
        labels = predictor.classes.tolist()
        prevalence = self.plan.prevalence
        if prevalence is not None and len(labels) > 2:
            raise InputError(Note("unused_option", "{@prevalence} is for two classes.", "Leave it out."))
        index, guesses = _positive_of_cohort(predictor, self.plan.positive, prevalence)
        shares = np.full(len(labels), 1 / len(labels)) if predictor.reference is None else predictor.reference.shares
        if prevalence is None and predictor.has_stated_prevalence and index is not None:
            prevalence = float(shares[index])
        truth = ClassTruth(
            outcome=ClassOutcome(labels, label_indices(predictor, rows)),
            shares=shares,
            groups=None if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1],
            seed=self.plan.seed,
            are_folds=False,
            positive=index,
            prevalence=prevalence,
            scoring="balanced_accuracy",
        )
        return truth, guesses

    def cohort_doubts(self, held_out: HeldOut) -> Iterator[Message]:
        """Notes on a cohort whose labels seem swapped, that has one class or gets one call, or is miscalibrated."""
        assert isinstance(held_out, ClassHeldOut)
        labels = [quoted(str(label)) for label in held_out.truth.labels]
        y = held_out.truth.y
        calls = held_out.predictions.calls
        if held_out.is_reversed:
            text = "The AUC is far below one half, so the cohort's labels may be swapped, or coded the other way round."
            yield Note("swapped", text, "Check them; {@merge=CLASS=LABEL} renames one.", answers=[Option("merge")])
        if len(np.unique(y)) == 1:
            yield Note("one_class", "The cohort has only the class {label}, so there is no AUC.", label=labels[y[0]])
        elif len(np.unique(calls)) == 1:
            yield Note("one_answer", "The model puts every row in the class {label}.", label=labels[calls[0]])
        if held_out.beats_chance and held_out.is_miscalibrated:
            text = "The model still tells the classes apart, but its probabilities are off on this cohort."
            yield Note("miscalibrated", text, "Run {@recalibrate} to set them and the cut-off for this site.")


def balancing_weights(y: Array, centres: Array) -> Array:
    """Weights for the rows, with a mean of 1, that give every centre the whole table's mix of classes.

    Knowing the centre then says nothing of the class. A centre of one class has no comparison to offer, and counts for
    next to nothing.
    """
    indices = np.unique(y, return_inverse=True)[1]
    shares = np.bincount(indices) / len(y)
    weight = np.empty(len(y))
    for centre in np.unique(centres):
        is_here = centres == centre
        sizes = np.bincount(indices[is_here])
        factors = is_here.sum() * shares[indices[is_here]] / sizes[indices[is_here]]
        is_mixed = np.count_nonzero(sizes) > 1
        weight[is_here] = factors * min(1.0, _HEAVIEST / factors.max()) if is_mixed else _NEGLIGIBLE
    return weight / weight.mean()


def _positive_of_cohort(
    predictor: Predictor, given: str | None, prevalence: float | None
) -> tuple[int | None, list[Message]]:
    """The index of the positive class, and a note if it was guessed: the one given, the model's own, or by its name."""
    names = [str(label) for label in predictor.classes.tolist()]
    if given is not None:
        return names.index(positive.class_named(given, names)), []
    if predictor.model.decision is not None:
        return predictor.model.decision.positive, []
    if len(names) > 2:
        return None, []
    finding = positive.which_is_positive(names, predictor.schema.target, None if prevalence is None else "prevalence")
    if finding.is_question:
        raise InputError(finding)
    index = names.index(str(finding.values["value"])) if finding.is_guess else None
    return index, [finding]
