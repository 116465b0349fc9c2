"""The next study: how many subjects a validation needs, and whether more would improve the model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from matplotlib.axes import Axes

from lvqkit.evaluation.comparison import NOTICEABLE, Comparison
from lvqkit.plots.base import BLUE
from lvqkit.report.figure import Chart, figure_of
from lvqkit.report.numbers import difference
from lvqkit.report.presentations import presentation_of
from lvqkit.study.result import Analysis


def cohort_size(analysis: Analysis) -> str:
    """A sentence on the subjects that a validation cohort needs, and on the interval that they buy."""
    cohort = analysis.held_out.next_cohort
    subjects = presentation_of(analysis).cohort_in_words(cohort)
    measure = analysis.held_out.measure.label
    precision = f"± {cohort.width / 2:.2f}"
    return f"A validation with {subjects} would give the {measure} to {precision}."


def more_subjects(analysis: Analysis) -> str:
    """A sentence on whether more subjects would improve the model, or why there is no learning curve."""
    if not analysis.with_fewer_rows:
        is_slow = not analysis.is_averaged or analysis.plan.panel == "auto"
        reason = "is drawn only for the default model" if is_slow else "needs more samples than this study has"
        return f"A learning curve {reason}."
    *_, half = analysis.with_fewer_rows.values()
    gain = Comparison(replace(analysis.held_out, repeats=()), half).lead
    verdict = "It is too noisy to say whether more subjects would improve the model"
    if gain.low > 0 and gain.value > NOTICEABLE / 2:
        verdict = "More subjects would probably improve the model"
    elif gain.high < 2 * NOTICEABLE:
        verdict = "More subjects would hardly improve the model"
    return f"{verdict}: the second half of them added {difference(gain)} to the {analysis.held_out.measure.label}."


def learning_charts(analysis: Analysis) -> Iterator[Chart]:
    """The learning curve, if there is one."""
    if analysis.learning_curve:
        yield Chart(
            "learning-curve", "Learning curve", "Lines are 95% intervals.", partial(_draw, analysis), is_for_paper=True
        )


def _draw(analysis: Analysis, ax: Axes) -> None:
    """Draw the held-out concordance, with its interval, against the number of training rows."""
    sizes = list(analysis.learning_curve)
    estimates = [held_out.concordance for held_out in analysis.learning_curve.values()]
    ax.vlines(sizes, [one.low for one in estimates], [one.high for one in estimates], color=BLUE, alpha=0.4, lw=1.2)
    ax.plot(sizes, [one.value for one in estimates], marker="o", ms=3, lw=1.2, color=BLUE)
    ax.set(xlabel="Samples to learn from", ylabel=f"Held-out {analysis.held_out.measure.label}", xticks=sizes)
    ax.set_xlim(0, 1.08 * sizes[-1])
    figure_of(ax).set_figheight(2.2)
