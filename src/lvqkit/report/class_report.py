"""How a report presents classes: its tables of classes and cut-offs, and its words for them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import counted
from lvqkit.deployment.cohort import Cohort
from lvqkit.evaluation.class_held_out import ClassHeldOut
from lvqkit.evaluation.class_measures import AUC, NPV, PPV, SENSITIVITY, SPECIFICITY
from lvqkit.evaluation.roc import YOUDEN
from lvqkit.report import class_charts, class_markers, class_methods, class_model
from lvqkit.report.class_map import map_chart
from lvqkit.report.figure import Chart
from lvqkit.report.numbers import in_brief, interval, number, percent, rounded
from lvqkit.report.paper_tables import PaperTable, measure_cells
from lvqkit.report.presentation import Feature, Presentation
from lvqkit.study.result import Analysis, Result

_FEW = 30  # subjects of a class
_BETTER = 0.05  # in AUC
_FAR_BETTER = 0.15
_MOST_MEDIANS = 3  # classes


class ClassPresentation(Presentation):
    """The report of a diagnostic test."""

    template = "classes.html"
    model_noun = "classifier"
    score_noun = "discriminant"
    auto_panel = "Its size came from a cross-validated curve, and each member had to do better than permuted copies."
    recalibrated = "probabilities and cut-off"
    centre_caveat = "the cut-off may not suit a new site."
    subgroup_caption = (
        "A level that only one class has, such as a stage, gets its AUC against all samples of the other class."
    )
    without_concordance = (
        "The cohort lacks a class, so only some figures exist.",
        "Add samples of the other class. One rate alone says little.",
    )
    if_reversed = (
        "The model is reliably wrong on this cohort: its labels may be swapped.",
        "Check how the cohort's classes are coded, and run this again.",
    )

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        assert isinstance(result.held_out, ClassHeldOut)
        self.held_out = result.held_out
        self.truth = result.held_out.truth

    @property
    def direction_of(self) -> Any:
        """The label of the positive class, or of the second of two; None for more classes without a positive one."""
        return None if self.truth.case_class is None else self.truth.labels[self.truth.case_class]

    def score_towards(self, analysis: Analysis, X: Array) -> Array:
        """Each row's log-odds of the case class against the most probable other class."""
        case_class = self.truth.case_class
        assert case_class is not None
        logits = analysis.estimator.model_.logits(X)
        return logits[:, case_class] - np.delete(logits, case_class, axis=1).max(axis=1)

    def sets_apart(self, facts: dict[str, Any]) -> tuple[str, int]:
        """The class that a feature sets apart most clearly, and 1 if it is higher there or else −1."""
        return facts["sets_apart"], 1 if facts["sets_apart_auc"] > 0.5 else -1

    @property
    def hardest_pair(self) -> str:
        """Sentences on the pair with the lowest AUC, and on the two classes whose best and worst pairs differ most."""
        pairs = self.held_out.by_pair
        if len(pairs) < 2:
            return ""
        (first, second), hardest = next(iter(pairs.items()))
        contrasts = []
        for own in dict.fromkeys(label for pair in pairs for label in pair):
            against = [(b if a == own else a, one.value) for (a, b), one in pairs.items() if own in (a, b)]
            near, worst = against[0]
            far, best = against[-1]
            how = "far better" if best - worst > _FAR_BETTER else "better"
            text = f"“{own}” is told from “{far}” ({rounded(best, AUC)}) {how}"
            text += f" than from “{near}” ({rounded(worst, AUC)})."
            contrasts.append((best - worst, text))
        clearest = [text for gap, text in sorted(contrasts, reverse=True)[:2] if gap > _BETTER]
        opening = f"The hardest pair is “{first}” against “{second}”, with an AUC of {in_brief(hardest, AUC)}."
        return " ".join([opening, *clearest])

    def too_few(self) -> str | None:
        """Words on the size of the smallest class, if it has fewer than 30 subjects."""
        fewest = int(self.truth.bootstrap.subjects_per_stratum.min())
        unit = "sample" if self.truth.groups is None else "subject"
        return f"one class has only {counted(fewest, unit)}" if fewest < _FEW else None

    def cohort_remark(self) -> str:
        """Words that name the first class whose sensitivity is below one half; empty if there is none."""
        for label, estimates in zip(self.truth.labels, self.held_out.by_class, strict=True):
            sensitivity = estimates[SENSITIVITY.name]
            if sensitivity is not None and sensitivity.value < 0.5:
                return f", and misses most of “{label}”"
        return ""

    def score_sentences(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on the plan's score of the calls, beside guessing, all features and the covariates."""
        scoring = self.held_out.scoring
        score = self.held_out.score
        baseline, rule = self.held_out.baseline
        name = f"{scoring.label}, {scoring.meaning}," if scoring.meaning else scoring.label
        yield f"The {name} is {score.value:.1%} (95% interval {interval(score.low, score.high, '{:.1%}'.format)})."
        of_all = f", and all features {analysis.with_all.score.value:.1%}" if analysis.plan.select else ""
        yield f"{rule.capitalize()} scores {baseline:.1%}{of_all}."
        if alone := analysis.with_covariates:
            yield f"The covariates alone ({', '.join(analysis.table.covariate_names)}) score {alone.score.value:.1%}."

    def tables(self) -> Iterator[PaperTable]:
        """The tables of several classes, against the rest and in pairs; and of the cut-offs, if there is a curve."""
        if len(self.truth.labels) > 2:
            yield self._class_table()
        if pairs := self.held_out.by_pair:
            caption = "Each AUC counts only the samples of those two classes. Easy pairs flatter the overall figures."
            rows = [[*pair, in_brief(estimate, AUC)] for pair, estimate in pairs.items()]
            yield PaperTable("pairs", "By pair, the hardest first", caption, ["Class", "Against", "AUC"], rows, [0])
        if self.held_out.roc is not None:
            yield self._cutoff_table()

    def _class_table(self) -> PaperTable:
        """A table of each class's size and its measures against all other classes."""
        measures = self.held_out.measures
        by_class = zip(self.truth.outcome.sizes.items(), self.held_out.by_class, strict=True)
        rows = [[label, f"{size:,}", *measure_cells(estimates, measures)] for (label, size), estimates in by_class]
        header = ["Class", "Samples", *(measure.title for measure in measures)]
        return PaperTable("classes", "By class", "Each class is set against all the others.", header, rows)

    def _cutoff_table(self) -> PaperTable:
        """A table of the sensitivity, the specificity and the predictive values at the model's cut-off and others."""
        held_out = self.held_out
        prevalence = self.truth.stated_prevalence
        assert held_out.roc is not None
        in_use = held_out.cutoff_of(self.result.model)
        entries = [
            (0.5 if in_use is None else in_use, "in use", held_out.tabled | held_out.predictive_values(prevalence))
        ]
        entries += [(one.probability, ", ".join(one.aims), one.estimates) for one in held_out.roc.cutoffs]
        measures = (SENSITIVITY, SPECIFICITY, PPV, NPV)
        rows = [[aim, percent(cutoff), *measure_cells(estimates, measures)] for cutoff, aim, estimates in entries]
        caption = (
            f"A sample is called {self.direction_of} from this probability on. PPV and NPV, the predictive "
            "values, are the shares of positive and of negative calls that are right, at a prevalence of "
            f"{percent(prevalence)}{'' if self.truth.prevalence else ', as in these samples'}. Youden's point has "
            "the greatest sum of sensitivity and specificity. All cut-offs but the one in use were picked on these "
            "same samples, so their figures are a little too good."
        )
        marked = [i for i, (_, aim, _) in enumerate(entries) if i == 0 or YOUDEN in aim]
        header = ["Cut-off", "Probability", "Sensitivity", "Specificity", "PPV", "NPV"]
        return PaperTable("cutoffs", "Cut-offs", caption, header, rows, marked)

    def marker_columns(self, analysis: Analysis, features: list[Feature]) -> tuple[dict[str, list[str]], list[str]]:
        """The marker table's columns of each feature's direction, medians and fold change, and their explanations."""
        rows = [feature.facts for feature in features]
        columns = {}
        explanations = []
        if self.direction_of is None:
            columns["Sets apart"] = [f"{one.sets_apart} ({one.direction})" if one.direction else "" for one in features]
        else:
            columns[f"In {self.direction_of}"] = [feature.direction_in_words for feature in features]
        for label in self.truth.labels if len(self.truth.labels) <= _MOST_MEDIANS else ():
            columns[f"Median, {label}"] = [number(row[f"median_{label}"]) for row in rows]
        if self.truth.positive is not None and not np.isnan([row["fold_change"] for row in rows]).all():
            columns["Fold change"] = [number(row["fold_change"]) for row in rows]
            explanations.append("The fold change is the ratio of the medians.")
        explanations.append("An AUC far from 0.5, on either side, means that the feature alone parts the classes.")
        return columns, explanations

    def centre_columns(self) -> tuple[dict[str, str], str]:
        """The headings of the calibration intercept and slope in the table of centres, by their keys; and a caption."""
        caption = "Where the probabilities mean what they say, the calibration intercept is 0 and the slope is 1."
        return {"calibration_intercept": "Intercept", "calibration_slope": "Slope"}, caption

    def performance_charts(self, name: str, rivals: dict[str, Any]) -> Iterator[Chart]:
        """The ROC curve, the confusion matrix, calibration, the decision curve and the map, as far as they exist."""
        yield from class_charts.performance_charts(self.held_out, name, rivals)
        if isinstance(self.result, Analysis) and self.held_out.by_pair:
            yield map_chart(self.result, self.held_out)

    def centre_charts(self) -> Iterator[Chart]:
        """The calibration plot of each centre."""
        return class_charts.centre_charts(self.held_out)

    def marker_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The values of the model's leading features, by class."""
        return class_markers.marker_charts(analysis, self.truth.outcome)

    def model_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The figures of the classifier: its selection, prototypes, matrices and training."""
        return class_model.model_charts(analysis)

    def weighting_methods(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on the weights that balance the classes, overall and within centres."""
        if analysis.plan.balance:
            yield "Classes were given equal weight."
        if analysis.plan.centre is not None:
            yield "Samples were weighted so that every centre had the same mix of classes."

    def selection_methods(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on the Nafes selection and its test against noise, if they were run."""
        return class_methods.selection_methods(analysis)

    def model_methods(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on the classifier, trained or averaged."""
        return class_methods.classifier_methods(analysis)

    def measure_methods(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on the measures, the calibration, the cut-off and the comparator."""
        return class_methods.diagnosis_methods(analysis, self.held_out)

    def cohort_methods(self, cohort: Cohort) -> Iterator[str]:
        """A sentence on what was, or was not, refitted to a cohort."""
        return class_methods.cohort_methods(cohort, self.truth)
