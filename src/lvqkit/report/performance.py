"""Figures of held-out predictions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import roc_curve

from lvqkit._base.arrays import Array
from lvqkit.evaluation.curves import GRID, at_prevalence, net_benefit
from lvqkit.evaluation.performance import HeldOut
from lvqkit.evaluation.scores import confusion_of
from lvqkit.plots.base import BLUE, GREY, class_style, wrapped
from lvqkit.report.figure import Chart, figure_of, legend_below
from lvqkit.report.numbers import percent, rounded, with_interval

_MOST_CURVES, _MOST_COUNTS = 7, 10
_RARE = 0.15  # a prevalence, below which most probabilities would crowd into a corner
_RARE_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 1)
_LINES = ("--", ":", "-.")


def performance_charts(held_out: HeldOut, name: str, rivals: dict[str, HeldOut]) -> Iterator[Chart]:
    """`name` is what the model is called, beside its `rivals`."""
    chart = partial(Chart, is_for_paper=True)
    truth = held_out.truth
    has_both = len(np.unique(truth.y)) > 1
    caption = "Each point of a curve is a cut-off. The nearer to the top left, the better; guessing gives the diagonal."
    caption += " It counts the rows of all centres together." * (truth.centres is not None)
    if held_out.roc is not None:
        yield chart("roc", "ROC curve", caption + " The shade is the 95% band.", partial(_roc, held_out, name, rivals))
    elif has_both and len(truth.labels) <= _MOST_CURVES:
        yield chart("roc", "ROC curves", caption + " Each class is set against the rest.", partial(_rocs, held_out))
    caption = "The diagonal counts the right answers; the shade is the share of the true class."
    if held_out.repeats:
        caption += " The counts are of the first division into folds, as in held_out.csv."
    yield chart("confusion", "Right and wrong answers", caption, partial(_confusion, held_out))
    if has_both:
        caption = (
            "Can the probabilities be taken at their word? On the diagonal, what is given 80% is true 80% of the time. "
            "Each point is a group of samples, with the classes weighted to the shares that the probabilities assume."
        )
        yield chart("calibration", "Calibration", caption, partial(_calibration, held_out))
    if held_out.roc is not None and truth.positive is not None:
        whose = "" if truth.prevalence else ", the share in these rows"
        caption = (
            f"Is acting on it worthwhile, at a prevalence of {percent(truth.stated_prevalence)}{whose}? The net "
            "benefit is the cases found for each person tested, less the false alarms weighted by the risk at which "
            "you would act. The model helps where its curve is the highest."
        )
        yield chart("decision-curve", "Decision curve", caption, partial(_decision_curve, held_out, name))


def _confusion(held_out: HeldOut, ax: Axes) -> None:
    labels = held_out.truth.labels
    counts = confusion_of(held_out.truth.y, held_out.answers.predicted, len(labels))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for (true, answer), count in np.ndenumerate(counts if len(labels) <= _MOST_COUNTS else counts[:0]):
        colour = "white" if shares[true, answer] > 0.55 else "black"
        ax.text(answer, true, str(count), ha="center", va="center", color=colour, fontsize=8 if len(labels) < 6 else 6)
    rows = columns = wrapped(labels, 20)
    if max(map(len, rows)) * len(rows) > 24:  # the columns have room for numbers alone
        columns = [str(number) for number in range(1, len(rows) + 1)]
        rows = [f"{name} ({number})" for name, number in zip(rows, columns, strict=True)]
    step = -(-len(rows) // _MOST_COUNTS)
    ax.set_xticks(range(0, len(rows), step), columns[::step])
    ax.set_yticks(range(len(rows)), rows)
    ax.set(xlabel="Predicted class", ylabel="True class")
    n_lines = max(row.count("\n") for row in rows) + 1
    figure_of(ax).set_figheight(max(2.0, 0.6 + len(rows) * (0.08 + 0.13 * n_lines)))


def _roc(held_out: HeldOut, name: str, rivals: dict[str, HeldOut], ax: Axes) -> None:
    roc, truth = held_out.roc, held_out.truth
    assert roc is not None
    ax.fill_between(GRID, *roc.band, color=BLUE, alpha=0.2, lw=0)
    handles: list[Any] = ax.plot(roc.false_rates, roc.true_rates, color=BLUE, lw=1.6)
    for rival, line in zip(rivals.values(), _LINES, strict=False):
        rates = _rates(rival, truth.about)
        handles += ax.plot(*rates, color="black", ls=line, lw=0.9)
    labels = list({name: held_out} | rivals)
    if truth.centres is None:  # or else the curve's area is not the AUC that is reported
        labels = [f"{label}: AUC {with_interval(own.auc, 'auc')}" for label, own in ({name: held_out} | rivals).items()]
    sensitivity, specificity = held_out.draws.by_class[truth.about, 1:, 0]
    handles += ax.plot(1 - specificity, sensitivity, "o", color="black", mfc="white", ms=6, mew=1.4)
    (whose,) = wrapped([truth.labels[1]], 26) if truth.positive is None else [""]
    _square(ax, "False alarms (1 − specificity)", "Sensitivity" + f" for {whose}" * bool(whose))
    legend_below(ax, handles, [*labels, "The cut-off in use"])


def _rates(held_out: HeldOut, about: int | None) -> tuple[Array, Array]:
    rows = held_out.stacked
    return roc_curve(rows.truth.y == about, rows.answers.probabilities[:, about])[:2]


def _rocs(held_out: HeldOut, ax: Axes) -> None:
    truth, handles, labels = held_out.truth, [], []
    for c, name in enumerate(wrapped(truth.labels, 36)):
        if auc := held_out.by_class[c]["auc"]:
            rates = _rates(held_out, c)
            handles += ax.plot(*rates, markevery=0.2, markersize=4, lw=1.2, **class_style(c))
            labels.append(name + f": AUC {rounded(auc.value, 'auc')}" * (truth.centres is None))
    _square(ax, "False alarms (1 − specificity)", "Sensitivity")
    legend_below(ax, handles, labels)


def _calibration(held_out: HeldOut, ax: Axes) -> None:
    """With many classes and no positive one the groups are by confidence, since a curve for each would be noise."""
    truth = held_out.truth
    claimed, observed = held_out.calibration()
    ax.plot(claimed, observed, marker="s", color=BLUE, ms=4)
    if truth.about is None:
        _square(ax, "Probability given to the answer", "Share of right answers")
        return
    (name,) = wrapped([truth.labels[truth.about]], 26)
    _square(ax, f"Probability given to {name}", "Share in which it held")
    if truth.shares[truth.about] < _RARE:
        top = min(1.04, 1.3 * max(*claimed, *observed))
        ax.set_xscale("function", functions=(_signed_root, _signed_square))
        ax.set_yscale("function", functions=(_signed_root, _signed_square))
        ticks = [0, *(tick for tick in _RARE_TICKS if top / 120 < tick <= top)]
        ax.set(xticks=ticks, yticks=ticks, xlim=(-top / 2000, top), ylim=(-top / 2000, top))
        _in_percent(ax)


def _signed_square(values: Array) -> Array:
    return values * np.abs(values)


def _signed_root(values: Array) -> Array:
    return np.sign(values) * np.sqrt(np.abs(values))


def _decision_curve(held_out: HeldOut, name: str, ax: Axes) -> None:
    held_out = held_out.stacked
    truth, prevalence = held_out.truth, held_out.truth.stated_prevalence
    thresholds, is_case = np.linspace(0.001, 1, 100) * min(0.95, 8 * prevalence), truth.y == truth.positive
    assert truth.positive is not None
    risk = at_prevalence(held_out.answers.probabilities[:, truth.positive], truth.shares[truth.positive], prevalence)
    lines = ax.plot(thresholds, net_benefit(risk, is_case, prevalence, thresholds), color=BLUE, lw=1.6)
    lines += ax.plot(thresholds, net_benefit(np.ones(len(risk)), is_case, prevalence, thresholds), "k--", lw=0.9)
    lines.append(ax.axhline(0, color=GREY, lw=1.2, ls=":"))
    ax.set(xlabel="Risk at which you would act", ylabel="Net benefit", ylim=(-0.2 * prevalence, 1.05 * prevalence))
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.xaxis.set_major_formatter(lambda value, _: percent(value))
    figure_of(ax).set_figheight(2.7)
    legend_below(ax, lines, [name, "Act on all", "Act on none"])


def _square(ax: Axes, xlabel: str, ylabel: str) -> None:
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.6, zorder=0)
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    _in_percent(ax)
    figure_of(ax).set_figheight(3.0)


def _in_percent(ax: Axes) -> None:
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda value, _: percent(value))
