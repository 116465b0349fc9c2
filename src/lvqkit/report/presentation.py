"""The seam between a report and its kind of outcome: what each kind shows and says in its own way."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

from lvqkit._base.arrays import Array
from lvqkit.deployment.cohort import Cohort
from lvqkit.evaluation.next_cohort import NextCohort
from lvqkit.report.figure import Chart
from lvqkit.report.paper_tables import PaperTable
from lvqkit.study.result import Analysis, Result


class Feature(NamedTuple):
    """A feature as the report lists it."""

    name: str
    direction: str  # "higher" or "lower" in `Presentation.direction_of`, or empty if that is not clear
    is_contrary: bool  # whether the model uses it the other way
    is_unclear: bool  # whether the model uses it although its link to the outcome is not clear
    place: int  # among the table's features
    facts: dict[str, Any]  # its row of features.csv
    variable: str = ""  # for one of several indicators, the name of their category
    sets_apart: str = ""  # where there is no such one stratum, the one that the direction is about

    @property
    def direction_in_words(self) -> str:
        """The direction for a table, with a star if the model uses the feature the other way."""
        return (self.direction or "no clear shift") + ("*" if self.is_contrary else "")


class Presentation(ABC):
    """The parts of a report that depend on the kind of outcome. In a methods sentence, [key] cites a source."""

    template: ClassVar[str]  # with the macros of this kind
    model_noun: ClassVar[str] = "model"
    counts_strata: ClassVar[bool] = True  # in the line above the headline
    score_noun: ClassVar[str]  # what the averaged model's score is
    auto_panel: ClassVar[str]  # the methods sentence on the size of an automatic panel
    recalibrated: ClassVar[str]  # what a recalibration sets, after "its"
    centre_caveat: ClassVar[str]  # of a study with centres that has no graver one
    subgroup_caption: ClassVar[str] = ""
    without_concordance: ClassVar[tuple[str, str]]  # for a cohort that has none: the headline, and the next step
    if_reversed: ClassVar[tuple[str, str]]  # likewise, for one whose outcome seems coded the other way round

    def __init__(self, result: Result) -> None:
        self.result = result

    # The first screen.

    @property
    @abstractmethod
    def direction_of(self) -> Any:
        """The label of the stratum in which a feature is said to be higher or lower; None if there is no such one."""

    @abstractmethod
    def score_towards(self, analysis: Analysis, X: Array) -> Array:
        """The model's score of some raw rows, which rises towards that stratum."""

    def sets_apart(self, facts: dict[str, Any]) -> tuple[str, int]:
        """Without a `direction_of`: the stratum that a feature sets apart, and 1 if upwards or else −1."""
        return "", 0

    def on_first_screen(self, feature: Feature) -> Feature:
        """A feature with its direction as the first screen gives it."""
        return feature

    @abstractmethod
    def too_few(self) -> str | None:
        """Words such as "one class has only 12 samples", if the rows are few."""

    def cohort_in_words(self, cohort: NextCohort) -> str:
        """The subjects that a validation needs, as they stand inside a sentence."""
        return f"{cohort.n_subjects:,} subjects, {cohort.sizes[cohort.limiting]:,} of them “{cohort.limiting}”,"

    def cohort_remark(self) -> str:
        """What a cohort's headline adds to its concordance, starting with a comma."""
        return ""

    def score_sentences(self, analysis: Analysis) -> Iterator[str]:
        """What the plan's scoring comes to, if that is not the concordance."""
        yield from ()

    # Tables and figures.

    @abstractmethod
    def tables(self) -> Iterator[PaperTable]:
        """Further tables of the held-out predictions."""

    @abstractmethod
    def marker_columns(self, analysis: Analysis, features: list[Feature]) -> tuple[dict[str, list[str]], list[str]]:
        """The marker table's columns on how each feature goes with the outcome, and sentences for its caption."""

    @abstractmethod
    def centre_columns(self) -> tuple[dict[str, str], str]:
        """The headings of the calibration figures in the table of centres, by their keys; and its caption."""

    @abstractmethod
    def performance_charts(self, name: str, rivals: dict[str, Any]) -> Iterator[Chart]:
        """The figures of the held-out predictions of a model of this name, beside those of its rivals by theirs."""

    def charts_on_request(self, analysis: Analysis) -> Iterator[Chart]:
        """Figures that are not in the report, and that Python's `figure` draws."""
        yield from ()

    def marker_tables(self, analysis: Analysis, features: list[Feature]) -> Iterator[PaperTable]:
        """Further tables of the leading features."""
        yield from ()

    def outcome_variables(self) -> dict[str, Array]:
        """The outcome's own numbers, for the table of participants."""
        return {}

    @abstractmethod
    def scores(self, analysis: Analysis, X: Array) -> dict[str, Array]:
        """The model's linear scores of some raw rows, by their headings in its formula."""

    @abstractmethod
    def formula_link(self, analysis: Analysis) -> str:
        """Sentences on how the sum of those points becomes the answer."""

    def centre_charts(self) -> Iterator[Chart]:
        """The figures of each centre, beside the forest plot."""
        yield from ()

    @abstractmethod
    def marker_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The figures of the leading markers. The first stands on the first screen."""

    @abstractmethod
    def model_charts(self, analysis: Analysis) -> Iterator[Chart]:
        """The figures of how the model decides."""

    # The methods paragraph.

    def weighting_methods(self, analysis: Analysis) -> Iterator[str]:
        """How the samples were weighted."""
        yield from ()

    @abstractmethod
    def selection_methods(self, analysis: Analysis) -> Iterator[str]:
        """How the features were tested against noise."""

    @abstractmethod
    def model_methods(self, analysis: Analysis) -> Iterator[str]:
        """What the model was."""

    @abstractmethod
    def measure_methods(self, analysis: Analysis) -> Iterator[str]:
        """How the measures were computed, and what the model was compared with."""

    @abstractmethod
    def cohort_methods(self, cohort: Cohort) -> Iterator[str]:
        """What was done with a finished model on a cohort."""
