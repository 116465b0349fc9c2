"""What the reports share whose outcome is modelled by one linear predictor."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.preprocessing.scale import FEW_ROWS
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.report.effects import Effect
from lvqkit.report.figure import Chart
from lvqkit.report.numbers import number
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.presentation import Feature, Presentation
from lvqkit.study.result import Analysis

_MOST_ROWS = 30  # of the table of prototypes


class ScoredPresentation(Presentation):
    """A report with the markers' effects, and the prototypes as a table."""

    effect: ClassVar[Effect]
    test_name: ClassVar[str]  # of one feature, as in the middle of a sentence
    target_name: ClassVar[str]  # what the ridge regressions predict
    prototype_words: ClassVar[str]  # what the prototypes are
    response_name: ClassVar[str]  # what a recalibration refits beside the slope

    score_noun = "regression"
    auto_panel = "Its members were those of the short list that passed a test against noise."

    @abstractmethod
    def link_methods(self) -> Iterator[str]:
        """How the model's score became its answer."""

    def score_towards(self, analysis: Analysis, X: Array) -> Array:
        """The linear predictor of some raw rows."""
        return analysis.estimator.model_.linear_predictor(X)

    def scores(self, analysis: Analysis, X: Array) -> dict[str, Array]:
        """The linear predictor."""
        return {"points": self.score_towards(analysis, X)}

    def marker_columns(self, analysis: Analysis, features: list[Feature]) -> tuple[dict[str, list[str]], list[str]]:
        """The marker table's columns of each feature's direction and effect, and their explanations."""
        columns, sentences = self.effect.columns([feature.facts for feature in features])
        directions = {f"In {self.direction_of}": [feature.direction_in_words for feature in features]}
        return directions | columns, sentences

    def marker_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The forest plot of the effects of the model's leading features."""
        return self.effect.charts(analysis)

    def model_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """None: the prototypes stand in a table."""
        yield from ()

    def prototype_table(self) -> Iterator[PaperTable]:
        """For a study with a model, a table of its prototypes in the data's units."""
        analysis = self.result
        if not isinstance(analysis, Analysis) or analysis.estimator is None:
            return
        features = analysis.short_list[:_MOST_ROWS]
        prototypes = analysis.estimator.prototypes_[:, np.searchsorted(analysis.inputs, features)]
        rows: list[list[Any]] = [[name] for name in analysis.names(features)]
        for row, values in zip(rows, prototypes.T, strict=True):
            row += map(number, values)
        header = ["Feature", *(str(label).capitalize() for label in analysis.estimator.prototype_labels_)]
        caption = "Each is a mean on the model's scale, turned back into the data's units."
        yield PaperTable("prototypes", "The prototypes", caption, header, rows)

    def selection_methods(self, analysis: Analysis) -> Iterator[str]:
        """A sentence on the test against noise, if it was run."""
        if analysis.noise is None:
            return
        is_wide = analysis.table.X.shape[1] > len(analysis.held_out.truth)
        yield (
            f"Each feature's normal scores were tested by {self.test_name}, alone and then beside the strongest of "
            "those that passed. A feature counted as relevant if it exceeded the greatest statistic of all features "
            f"under 1,000 random signs of the subjects' contributions (nominal family-wise error rate "
            f"{'at most 5' if is_wide else 1}%) [signs] [shuffles]. Others were called tentative at a false "
            f"discovery rate of {100 * analysis.plan.fdr:g}% [fdr]."
        )

    def model_methods(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on the averaged model, its link and its short list."""
        plan = analysis.plan
        has_centres = plan.centre is not None
        how = "with strong penalties, within centres" if has_centres else "weighted by an inner cross-validation"
        yield (
            f"The model was a matrix learning vector quantization model [gmlvq] of rank one, whose prototypes were "
            f"{self.prototype_words}. Its direction was the average of ridge regressions of {self.target_name}, {how}."
        )
        if plan.of_assay().column_scale == "auto" and not plan.adjust and len(analysis.table.X) >= FEW_ROWS:
            halfway = "the mean of each feature's standardised value and its standardised percentile"
            has_percentiles = has_centres or analysis.held_out.truth.outcome.reads_percentiles
            yield "It read each feature's percentile." if has_percentiles else f"It read {halfway}."
        if plan.select and plan.panel is None:
            yield "Its features were chosen by forward selection, to reproduce that score [projection]."
        yield from self.link_methods()

    def cohort_methods(self, cohort: Cohort) -> Iterator[str]:
        """Sentences that say whether a finished model was only applied to a cohort, or was recalibrated on it."""
        if isinstance(cohort, Recalibrated):
            refitted = self.response_name + ("" if cohort.slope is None else " and the slope of its score")
            yield f"The finished model was recalibrated on them, by refitting {refitted}."
            yield "Figures are from a 5-fold cross-validation of that step."
        else:
            yield "The finished model was applied to them, with nothing refitted."
        yield from self.definitions()
        yield "Intervals are from a Bayesian bootstrap [bootstrap]."

    def measure_methods(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on the measures, their intervals and the comparator."""
        yield from self.definitions()
        yield (
            "They are held out, with 95% intervals from a Bayesian bootstrap [bootstrap] over subjects, widened for "
            "the overlap of the folds."
        )
        yield f"The comparator was ridge {analysis.comparator.label} on all features, treated alike."
        yield from self.effect_methods(analysis)

    @abstractmethod
    def definitions(self) -> Iterator[str]:
        """Sentences that define the measures."""

    @abstractmethod
    def effect_methods(self, analysis: Analysis) -> Iterator[str]:
        """Sentences on how the markers' effects were estimated."""
