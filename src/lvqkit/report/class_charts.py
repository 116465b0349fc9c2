"""Figures of held-out probabilities and calls of classes."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from lvqkit._base.arrays import Array
from lvqkit.evaluation.class_confusion import confusion_matrix
from lvqkit.evaluation.class_held_out import ClassHeldOut
from lvqkit.evaluation.class_measures import AUC, SENSITIVITY, SPECIFICITY
from lvqkit.evaluation.roc import GRID, at_prevalence, net_benefit
from lvqkit.plots.base import BLUE, GREY, class_style, wrapped
from lvqkit.report.centres import largest_centres
from lvqkit.report.figure import Chart, draw_decision_curve, figure_of, in_percent, legend_below, unit_square
from lvqkit.report.numbers import in_brief, percent, rounded

_MOST_CURVES = 7
_MOST_COUNTS = 10  # classes, up to which a confusion matrix shows its numbers
_MOST_PANELS = 12  # centres
_RARE = 0.15  # a prevalence, below which most probabilities would crowd into a corner
_RARE_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 1)
_LINES = ("--", ":", "-.")


def performance_charts(held_out: ClassHeldOut, name: str, rivals: dict[str, ClassHeldOut]) -> Iterator[Chart]:
    """The ROC curve, the confusion matrix, the calibration plot and the decision curve, as far as they exist.

    `name` is what the model is called, beside its `rivals`.
    """
    chart = partial(Chart, is_for_paper=True)
    truth = held_out.truth
    has_several_classes = len(np.unique(truth.y)) > 1
    caption = "Of held-out samples. Each point is a cut-off; guessing gives the diagonal."
    if truth.centres is not None:
        caption += " It counts the rows of all centres together."
    if held_out.roc is not None:
        yield chart("roc", "ROC curve", caption + " The shade is the 95% band.", partial(_roc, held_out, name, rivals))
    elif has_several_classes and len(truth.labels) <= _MOST_CURVES:
        yield chart("roc", "ROC curves", caption + " Each class is set against the rest.", partial(_rocs, held_out))
    caption = "The diagonal counts the right answers; the shade is the share of the true class."
    if held_out.repeats:
        caption += " The counts are of the first division into folds, as in held_out.csv."
    draw = partial(draw_confusion, truth.labels, truth.y, held_out.predictions.calls, "class")
    # For two classes, a sentence has the same four counts.
    yield chart("confusion", "Right and wrong answers", caption, draw, is_on_request=len(truth.labels) == 2)
    if has_several_classes:
        caption = "On the diagonal, what is given 80% is true 80% of the time. Each point is a group of samples."
        yield chart("calibration", "Calibration", caption, partial(_calibration, held_out))
    if held_out.roc is not None and truth.positive is not None:
        caption = (
            f"Cases found less weighted false alarms, at a prevalence of {percent(truth.stated_prevalence)}. The model "
            "helps where its curve is the highest."
        )
        yield chart("decision-curve", "Decision curve", caption, partial(_decision_curve, held_out, name))


def centre_charts(held_out: ClassHeldOut) -> Iterator[Chart]:
    """The chart of calibration plots for the centres that have several classes, if there are any."""
    if centres := {name: centre for name, centre in held_out.by_centre.items() if centre.has_concordance}:
        caption = "Below the diagonal the probabilities are too high for that centre, and above it too low."
        draw = partial(_calibration_by_centre, largest_centres(centres, _MOST_PANELS))
        yield Chart("calibration-by-centre", "Calibration at each centre", caption, draw, is_for_paper=True)


def draw_confusion(labels: list[Any], y: Array, calls: Array, noun: str, ax: Axes) -> None:
    """Draw the confusion matrix of true and called indices, with each cell shaded by its share of the true ones."""
    counts = confusion_matrix(y, calls, len(labels))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for (true, answer), count in np.ndenumerate(counts if len(labels) <= _MOST_COUNTS else counts[:0]):
        colour = "white" if shares[true, answer] > 0.55 else "black"
        ax.text(answer, true, str(count), ha="center", va="center", color=colour, fontsize=8 if len(labels) < 6 else 6)
    rows = columns = wrapped(labels, 20)
    if max(map(len, rows)) * len(rows) > 24:  # the columns have room for numbers alone
        columns = [str(number) for number in range(1, len(rows) + 1)]
        rows = [f"{name} ({number})" for name, number in zip(rows, columns, strict=True)]
    step = math.ceil(len(rows) / _MOST_COUNTS)
    ax.set_xticks(range(0, len(rows), step), columns[::step])
    ax.set_yticks(range(len(rows)), rows)
    ax.set(xlabel=f"Predicted {noun}", ylabel=f"True {noun}")
    n_lines = max(row.count("\n") for row in rows) + 1
    figure_of(ax).set_figheight(max(2.0, 0.6 + len(rows) * (0.08 + 0.13 * n_lines)))


def _roc(held_out: ClassHeldOut, name: str, rivals: dict[str, ClassHeldOut], ax: Axes) -> None:
    """Draw the ROC curve with its band, the rivals' curves, and a mark at the cut-off in use."""
    roc = held_out.roc
    truth = held_out.truth
    assert roc is not None and truth.case_class is not None
    ax.fill_between(GRID, *roc.band, color=BLUE, alpha=0.2, lw=0)
    handles: list[Any] = ax.plot(roc.false_positive_rates, roc.true_positive_rates, color=BLUE, lw=1.6)
    for rival, line in zip(rivals.values(), _LINES, strict=False):
        handles += ax.plot(*_roc_points(rival, truth.case_class), color="black", ls=line, lw=0.9)
    models = {name: held_out} | rivals
    labels = list(models)
    if truth.centres is None:  # or else the curve's area is not the AUC that is reported
        labels = [f"{label}: AUC {in_brief(model.concordance, AUC)}" for label, model in models.items()]
    draws = held_out.class_draws[truth.case_class]
    in_use = (1 - draws[SPECIFICITY.name][0], draws[SENSITIVITY.name][0])
    handles += ax.plot(*in_use, "o", color="black", mfc="white", ms=6, mew=1.4)
    ylabel = "Sensitivity"
    if truth.positive is None:
        ylabel += f" for {wrapped([truth.labels[truth.case_class]], 26)[0]}"
    unit_square(ax, "False alarms (1 − specificity)", ylabel)
    legend_below(ax, handles, [*labels, "The cut-off in use"])


def _roc_points(held_out: ClassHeldOut, c: int) -> tuple[Array, Array]:
    """The false and the true positive rates along the ROC curve of class c against the rest, over all divisions."""
    stacked = held_out.stacked
    return roc_curve(stacked.truth.y == c, stacked.predictions.probabilities[:, c])[:2]


def _rocs(held_out: ClassHeldOut, ax: Axes) -> None:
    """Draw the ROC curve of each class against the rest."""
    truth = held_out.truth
    handles = []
    labels = []
    for c, name in enumerate(wrapped(truth.labels, 36)):
        if auc := held_out.by_class[c][AUC.name]:
            handles += ax.plot(*_roc_points(held_out, c), markevery=0.2, markersize=4, lw=1.2, **class_style(c))
            labels.append(f"{name}: AUC {rounded(auc.value, AUC)}" if truth.centres is None else name)
    unit_square(ax, "False alarms (1 − specificity)", "Sensitivity")
    legend_below(ax, handles, labels)


def _calibration(held_out: ClassHeldOut, ax: Axes) -> None:
    """Draw the share in which a class held against the probability that it was given, on root axes if it is rare.

    With many classes and no positive one, it is the most probable class, since a curve for each would be noise.
    """
    truth = held_out.truth
    claimed, observed = held_out.calibration_curve()
    ax.plot(claimed, observed, marker="s", color=BLUE, ms=4)
    if truth.case_class is None:
        unit_square(ax, "Probability given to the answer", "Share of right answers")
        return
    (name,) = wrapped([truth.labels[truth.case_class]], 26)
    unit_square(ax, f"Probability given to {name}", "Share in which it held")
    if truth.shares[truth.case_class] < _RARE:
        top = min(1.04, 1.3 * max(*claimed, *observed))
        ax.set_xscale("function", functions=(_signed_root, _signed_square))
        ax.set_yscale("function", functions=(_signed_root, _signed_square))
        ticks = [0, *(tick for tick in _RARE_TICKS if top / 120 < tick <= top)]
        ax.set(xticks=ticks, yticks=ticks, xlim=(-top / 2000, top), ylim=(-top / 2000, top))
        in_percent(ax)


def _signed_square(values: Array) -> Array:
    """The square of each value, with its sign."""
    return values * np.abs(values)


def _signed_root(values: Array) -> Array:
    """The square root of each value's size, with its sign."""
    return np.sign(values) * np.sqrt(np.abs(values))


def _calibration_by_centre(centres: dict[str, ClassHeldOut], whole: Axes) -> None:
    """Draw a small calibration plot for each centre, two to a row, in the place of the given axes."""
    figure = figure_of(whole)
    whole.remove()
    n_columns = min(2, len(centres))
    n_rows = math.ceil(len(centres) / n_columns)
    figure.set_figheight(0.5 + 1.3 * n_rows)
    for i, (name, centre) in enumerate(zip(wrapped(list(centres), 20), centres.values(), strict=True)):
        ax = figure.add_subplot(n_rows, n_columns, i + 1)
        ax.plot([0, 1], [0, 1], color=GREY, ls="--", lw=0.8)
        ax.plot(*centre.calibration_curve(), marker="s", color=BLUE, ms=3, clip_on=False)
        ax.set(xlim=(0, 1), ylim=(0, 1), xticks=np.linspace(0, 1, 3), yticks=np.linspace(0, 1, 3))
        ax.set_title(name, fontsize="medium", loc="left")
    figure.supxlabel("Probability given", fontsize="medium")
    figure.supylabel("Share in which it held", fontsize="medium")


def _decision_curve(held_out: ClassHeldOut, name: str, ax: Axes) -> None:
    """Draw the net benefit of acting on the model, on all and on none, against the risk at which one would act."""
    stacked = held_out.stacked
    truth = stacked.truth
    assert truth.positive is not None
    prevalence = truth.stated_prevalence
    thresholds = np.linspace(0.001, 1, 100) * min(0.95, 8 * prevalence)  # few rows get a higher risk than that
    is_case = truth.y == truth.positive
    probability = stacked.predictions.probabilities[:, truth.positive]
    risk = at_prevalence(probability, truth.shares[truth.positive], prevalence)
    of_model = net_benefit(risk, is_case, prevalence, thresholds)
    of_all = net_benefit(np.ones(len(risk)), is_case, prevalence, thresholds)
    draw_decision_curve(ax, name, thresholds, of_model, of_all, prevalence)
