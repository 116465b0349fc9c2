"""Figures of held-out predictions."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay, auc, roc_curve

from lvqkit._base.arrays import Array
from lvqkit.evaluation.performance import HeldOut
from lvqkit.evaluation.scores import confusion_of
from lvqkit.plots.base import BLUE, GREY, class_style, legend_above, ring, shorten, shorten_all
from lvqkit.report.figure import Chart

_MOST_CURVES = 7


def performance_charts(held_out: HeldOut, logistic: HeldOut | None = None) -> Iterator[Chart]:
    truth, names = held_out.truth, [str(label) for label in held_out.truth.labels]
    has_both = len(np.unique(truth.y)) > 1
    if has_both and (truth.positive is not None or len(names) <= _MOST_CURVES):
        caption = "The nearer a curve is to the top left, the better. The area under it (AUC) is 0.5 for guessing."
        caption += " The ring is the model's cut-off." * (truth.positive is not None)
        yield Chart("roc", "Sensitivity against false alarms", caption, partial(_roc, held_out, logistic))
    caption = "The diagonal counts the right answers; the shade is the share of the true class."
    yield Chart(
        "confusion",
        "Right and wrong answers",
        caption,
        lambda ax: _confusion(ax, truth.y, held_out.answers.predicted, names),
    )
    if has_both:
        caption = (
            "Rows are grouped by their probability. On the diagonal, what is given 80% is true 80% of the time. The "
            "classes are weighted to the shares that the probabilities assume."
        )
        yield Chart("calibration", "Can the probabilities be trusted?", caption, partial(_calibration, held_out))
    if has_both and truth.prevalence is not None:
        caption = (
            f"At a prevalence of {100 * truth.prevalence:g}%: the cases found for each person tested, less the false "
            "alarms weighted by the risk at which you would act. The model helps where its curve is the highest."
        )
        yield Chart("decision-curve", "Is acting on it worthwhile?", caption, partial(_decision_curve, held_out))


def _confusion(ax: Axes, y: Array, predicted: Array, names: list[str]) -> None:
    counts = confusion_of(y, predicted, len(names))
    shares, many = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), len(names) > 10
    labels = shorten_all(names, 22)
    ConfusionMatrixDisplay(shares, display_labels=labels).plot(
        ax=ax,
        include_values=False,
        cmap="Blues",
        colorbar=len(names) > 15,
        im_kw={"vmin": 0, "vmax": 1, "interpolation": "none"},
    )
    if len(names) <= 15:
        for (true, answer), count in np.ndenumerate(counts):
            colour = "white" if shares[true, answer] > 0.55 else "black"
            ax.text(answer, true, str(count), ha="center", va="center", color=colour, fontsize=6 if many else 9)
    slanted = max(map(len, labels)) * len(labels) > 22
    if slanted:
        ax.set_xticks(range(len(labels)), labels, rotation=90 if many else 35, ha="right", rotation_mode="anchor")
    ax.tick_params(labelsize=min(9, 220 / len(names)))
    ax.set(xlabel="Predicted class", ylabel="True class", aspect="auto")
    assert isinstance(ax.figure, Figure)
    ax.figure.set_figheight(min(5.6, 2.0 + 0.25 * len(names) + 0.7 * slanted))


def _roc(held_out: HeldOut, logistic: HeldOut | None, ax: Axes) -> None:
    truth, lines, labels = held_out.truth, [], []
    names = shorten_all(truth.labels, 18)
    curves = [(held_out, c, names[c], class_style(c)) for c in np.unique(truth.y).tolist()]
    if truth.positive is not None:
        curves = [(held_out, truth.positive, names[truth.positive], {"color": BLUE})]
        curves += [(logistic, truth.positive, "logistic", {"color": GREY, "lw": 1, "zorder": 1})] if logistic else []
    for own, c, name, style in (curve for curve in curves if curve[1] in truth.y):
        false_rate, true_rate, _ = roc_curve(truth.y == c, own.answers.probabilities[:, c])
        lines += ax.plot(false_rate, true_rate, markevery=0.2, markersize=4, **style)
        labels.append(f"{name}, AUC {auc(false_rate, true_rate):.3f}")
    sensitivity, specificity = (held_out.overall[name] for name in ("sensitivity", "specificity"))
    if truth.positive is not None and sensitivity and specificity:
        ring(ax, 1 - specificity.value, sensitivity.value)
    _square(ax, "False alarms (1 − specificity)", "Sensitivity", 0)
    if lines:
        legend_above(ax, lines, labels)


def _calibration(held_out: HeldOut, ax: Axes) -> None:
    """With many classes and no positive one the groups are by confidence, since a curve for each would be noise."""
    (claimed, observed), truth = held_out.calibration(), held_out.truth
    ax.plot(claimed, observed, marker="s", color=BLUE, ms=4)
    if truth.positive is None:
        _square(ax, "Probability given to the answer", "Share of right answers", min(0.5, *observed, *claimed))
    else:
        name = shorten(truth.labels[truth.positive], 24)
        _square(ax, f"Probability given to {name}", f"Share that is {name}", 0)


def _decision_curve(held_out: HeldOut, ax: Axes) -> None:
    truth, prevalence = held_out.truth, held_out.truth.prevalence
    assert prevalence is not None and truth.positive is not None
    risks, is_case = np.linspace(0.001, min(0.95, 8 * prevalence), 100), truth.y == truth.positive
    # A cohort may be scored at another prevalence than the model's own.
    odds, share = risks / (1 - risks), truth.shares[truth.positive]
    own_odds = odds * share / (1 - share) * (1 - prevalence) / prevalence
    acts = held_out.answers.probabilities[:, [truth.positive]] >= own_odds / (1 + own_odds)
    benefit = prevalence * acts[is_case].mean(axis=0) - (1 - prevalence) * acts[~is_case].mean(axis=0) * odds
    lines = ax.plot(risks, benefit, color=BLUE) + ax.plot(risks, prevalence - (1 - prevalence) * odds, color=GREY)
    lines.append(ax.axhline(0, color="black", lw=0.8, ls="--"))
    ax.set(xlabel="Risk at which you would act", ylabel="Net benefit", ylim=(-0.2 * prevalence, 1.05 * prevalence))
    ax.spines[["top", "right"]].set_visible(False)
    legend_above(ax, lines, ["the model", "act on all", "act on none"])


def _square(ax: Axes, xlabel: str, ylabel: str, low: float) -> None:
    ax.plot([low, 1], [low, 1], color=GREY, ls="--", lw=0.8, zorder=0)
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=(low - 0.02, 1.02), ylim=(low - 0.02, 1.02), aspect="auto")
    ax.spines[["top", "right"]].set_visible(False)
