"""How a report presents classes: its tables of classes and cut-offs, and its words for them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import counted
from lvqkit.core.preprocessing.base import observed_median
from lvqkit.deployment.cohort import Cohort
from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.class_held_out import ClassHeldOut
from lvqkit.evaluation.class_measures import AUC, NPV, PPV, SENSITIVITY, SPECIFICITY
from lvqkit.evaluation.effects import ODDS_RATIO
from lvqkit.evaluation.roc import YOUDEN
from lvqkit.outcomes.classes import ClassOutcome
from lvqkit.report import class_charts, class_markers, class_methods, class_model
from lvqkit.report.class_map import map_chart
from lvqkit.report.effects import Effect
from lvqkit.report.figure import Chart
from lvqkit.report.numbers import in_brief, number, percent, rounded
from lvqkit.report.paper_tables import PaperTable, counted_share, measure_cells
from lvqkit.report.presentation import Feature, Presentation
from lvqkit.selection.exact_tests import has_two_values
from lvqkit.study.result import Analysis, Result

_FEW = 30  # subjects of a class
_MOST_ALONE = 6  # markers with a cut-off of their own
_RATES = (SENSITIVITY, SPECIFICITY)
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

    def on_first_screen(self, feature: Feature) -> Feature:
        """Of two classes without a positive one, name the class in which a feature is higher."""
        if self.direction_of is None or self.truth.positive is not None or not feature.direction:
            return feature
        (other,) = (label for label in self.truth.labels if label != self.direction_of)
        higher_in = self.direction_of if feature.direction == "higher" else other
        return feature._replace(direction="higher", sets_apart=str(higher_in))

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
        """Sentences on the plan's score of the calls, beside the covariates'; and on the right calls of two classes."""
        scoring = self.held_out.scoring
        yield f"The {scoring.label} is {in_brief(self.held_out.score, scoring)}."
        if alone := analysis.with_covariates:
            yield f"The covariates alone ({', '.join(analysis.table.covariate_names)}) score {alone.score.value:.0%}."
        if len(self.truth.labels) == 2:
            is_right = np.mean([predictions.calls == self.truth.y for predictions in self.held_out.divisions], axis=0)
            sizes = enumerate(self.truth.outcome.sizes.items())
            counts = [f"{is_right[self.truth.y == c].sum():,.0f} of {size:,} “{label}”" for c, (label, size) in sizes]
            yield f"It was right for {' and '.join(counts)}{', on average' if self.held_out.repeats else ''}."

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
        entries += [
            (one.probability, ", ".join(one.aims), one.estimates)
            for one in held_out.roc.cutoffs
            if _is_listed(one.aims)
        ]
        measures = (SENSITIVITY, SPECIFICITY, PPV, NPV)
        rows = [[aim, percent(cutoff), *measure_cells(estimates, measures)] for cutoff, aim, estimates in entries]
        caption = (
            "PPV and NPV are the shares of positive and negative calls that are right, at a prevalence of "
            f"{percent(prevalence)}. The other cut-offs were picked on these samples, and so are a little flattered."
        )
        marked = [i for i, (_, aim, _) in enumerate(entries) if i == 0 or YOUDEN in aim]
        header = ["Cut-off", "Probability", "Sensitivity", "Specificity", "PPV", "NPV"]
        return PaperTable("cutoffs", "Cut-offs", caption, header, rows, marked)

    def marker_columns(self, analysis: Analysis, features: list[Feature]) -> tuple[dict[str, list[str]], list[str]]:
        """The marker table's columns of each feature's direction, medians or counts, and odds ratio."""
        rows = [feature.facts for feature in features]
        columns = {}
        if self.direction_of is None:
            columns["Sets apart"] = [f"{one.sets_apart} ({one.direction})" if one.direction else "" for one in features]
        else:
            columns[f"In {self.direction_of}"] = [feature.direction_in_words for feature in features]
        for c, label in enumerate(self.truth.labels) if len(self.truth.labels) <= _MOST_MEDIANS else ():
            values = analysis.markers.values[:, [feature.place for feature in features]]
            columns[f"Median or count, {label}"] = [_typical(column, self.truth.y == c) for column in values.T]
        if self.truth.positive is not None and not np.isnan([row["fold_change"] for row in rows]).all():
            columns["Fold change"] = [number(row["fold_change"]) for row in rows]
        effects, explanations = self.effect.columns(rows)
        return columns | effects, explanations

    @property
    def effect(self) -> Effect:
        """The odds ratio, with the class that it is for."""
        whose = "the class that it sets apart" if self.direction_of is None else f"“{self.direction_of}”"
        within = ", within matched sets" if self.truth.is_paired else ""
        return Effect(ODDS_RATIO, "odds ratio", f"Odds ratios are of {whose}, for one step{within}.")

    def marker_tables(self, analysis: Analysis, features: list[Feature]) -> Iterator[PaperTable]:
        """A table of the own cut-off of each of the model's first markers, if there is a case class."""
        rows = []
        for feature in features:
            facts = feature.facts
            if analysis.is_used[feature.place] and facts.get("cutoff_side"):
                side = {">=": "≥", "<=": "≤"}[facts["cutoff_side"]]
                parts = ([facts[f"cutoff_{rate.name}{end}"] for end in ("", "_low", "_high")] for rate in _RATES)
                cells = (in_brief(Estimate(*part), rate) for part, rate in zip(parts, _RATES, strict=True))
                rows.append([feature.name, f"{side}{facts['cutoff']:.4g}", *cells])
        if rows:
            header = ["Marker", f"“{self.direction_of}” if", "Sensitivity", "Specificity"]
            yield PaperTable("single", "One marker alone", "The rates are held out.", header, rows[:_MOST_ALONE])

    def scores(self, analysis: Analysis, X: Array) -> dict[str, Array]:
        """The log-odds of the case class of two or, of more classes, those of each against the first."""
        logs = np.log(np.maximum(analysis.estimator.model_.probabilities(X), 1e-300))
        if len(self.truth.labels) == 2 and self.truth.case_class is not None:
            return {"points": logs[:, self.truth.case_class] - logs[:, 1 - self.truth.case_class]}
        return {f"points for {label}": logs[:, c] - logs[:, 0] for c, label in enumerate(self.truth.labels) if c}

    def formula_link(self, analysis: Analysis) -> str:
        """The logistic function, or that of several classes."""
        if len(self.truth.labels) == 2:
            return f"The probability of “{self.direction_of}” is 1/(1 + exp(−sum))."
        return f"“{self.truth.labels[0]}” has the sum 0. A class's probability is its exp(sum) over the total of those."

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
        """The values of the model's leading features by class, with the cases last; and their odds ratios."""
        outcome = self.truth.outcome
        if len(self.truth.labels) == 2 and self.truth.case_class == 0:  # so that the cases always have one colour
            outcome = ClassOutcome(self.truth.labels[::-1], 1 - outcome.strata)
        yield from class_markers.marker_charts(analysis, outcome)
        yield from self.effect.charts(analysis)

    def model_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The figures of a trained classifier: its selection, prototypes, matrices and training."""
        yield from () if analysis.plan.averages else class_model.model_charts(analysis)

    def charts_on_request(self, analysis: Analysis) -> Iterator[Chart]:
        """Those same figures of the default model."""
        yield from class_model.model_charts(analysis) if analysis.plan.averages else ()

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


def _is_listed(aims: list[str]) -> bool:
    """Whether the report's table has a row for a cut-off. `result.json` also has those for 80%."""
    return any(aim == YOUDEN or aim.endswith(("90%", "95%")) for aim in aims)


def _typical(values: Array, is_member: Array) -> str:
    """The median of a class's values or, of a yes/no column, the count and the share of its higher value.

    A median of zero says little, so it comes with the share above zero.
    """
    if has_two_values(values[:, None])[0]:
        return counted_share(values[is_member & ~np.isnan(values)] == np.nanmax(values))
    median = observed_median(values[is_member, None])[0]
    if median == 0 and np.nanmin(values) == 0:
        return f"0 ({np.mean(values[is_member & ~np.isnan(values)] > 0):.0%} above 0)"
    return number(median)
