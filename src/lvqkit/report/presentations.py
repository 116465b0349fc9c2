"""The presentation for each kind of outcome."""

from lvqkit.report.class_report import ClassPresentation
from lvqkit.report.continuous_report import ContinuousPresentation
from lvqkit.report.ordered_report import OrderedPresentation
from lvqkit.report.presentation import Presentation
from lvqkit.report.survival_report import SurvivalPresentation
from lvqkit.study.result import Result

_BY_KIND: dict[str, type[Presentation]] = {
    "classes": ClassPresentation,
    "ordered": OrderedPresentation,
    "continuous": ContinuousPresentation,
    "survival": SurvivalPresentation,
}


def presentation_of(result: Result) -> Presentation:
    """The presentation that suits a result's kind of outcome."""
    return _BY_KIND[result.held_out.truth.outcome.kind](result)
