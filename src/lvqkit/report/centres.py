"""What a study with centres shows of the next one."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lvqkit.evaluation.performance import HeldOut
from lvqkit.evaluation.scores import Score
from lvqkit.plots.base import BLUE, GREY, wrapped
from lvqkit.report.figure import Chart, figure_of
from lvqkit.report.numbers import rounded, with_interval

_MOST_PANELS, _MOST_ROWS = 12, 60


def new_centre_sentence(held_out: HeldOut) -> str:
    trials = {name: own.auc for name, own in held_out.by_centre.items() if own.overall["auc"] is not None}
    expected = held_out.pooled_auc and held_out.pooled_auc.new_centre
    if not expected:
        aucs = " and ".join(f"{auc.value:.2f} at {name}" for name, auc in trials.items())
        count = "These are two single trials" if len(trials) > 1 else "That is a single trial"
        return f"The AUC was {aucs}. {count}, too few to say what to expect at a new site."
    low, high = expected
    return f"At a new site, expect an AUC between {low:.2f} and {high:.2f}" + (
        "." if low > 0.5 else ", so it may be no better than chance there."
    )


def centre_charts(held_out: HeldOut, mixed: HeldOut) -> Iterator[Chart]:
    caption = (
        "Each centre was scored by a model that had never seen it. The diamond is their mean, and the bar below it is "
        "where a new centre is likely to fall. The last line is for centres that the model has seen."
    )
    yield Chart(
        "forest", "Forest plot: the AUC at each centre", caption, partial(_forest, held_out, mixed), is_for_paper=True
    )
    if trials := {name: own for name, own in held_out.by_centre.items() if own.overall["auc"] is not None}:
        caption = "Below the diagonal the probabilities are too high for that centre, and above it too low."
        draw = partial(_calibrations, trials)
        yield Chart("calibration-by-centre", "Calibration at each centre", caption, draw, is_for_paper=True)


def _forest(held_out: HeldOut, mixed: HeldOut, ax: Axes) -> None:
    centres = _largest(held_out.by_centre, _MOST_ROWS)
    names: list[str] = []
    texts: list[str] = []
    for name, own in zip(wrapped(list(centres), 16), centres.values(), strict=True):
        if auc := own.overall["auc"]:
            _point(ax, len(names), auc, "s", "black")
        names.append(name)
        texts.append(with_interval(auc, "auc") or "one class only")
    row, auc = len(names), held_out.auc
    ax.fill([auc.low, auc.value, auc.high, auc.value], [row, row - 0.3, row, row + 0.3], color=BLUE)
    names.append("Pooled")
    texts.append(with_interval(auc, "auc"))
    if expected := held_out.pooled_auc and held_out.pooled_auc.new_centre:
        ax.plot(expected, [len(names)] * 2, color=BLUE, lw=4, solid_capstyle="butt")
        names.append("A new centre")
        texts.append("–".join(rounded(end, "auc") for end in expected))
    _point(ax, len(names), mixed.auc, "o", GREY)
    names.append("Ordinary folds")
    texts.append(with_interval(mixed.auc, "auc"))
    ax.axvline(0.5, color=GREY, ls="--", lw=0.8, zorder=0)
    ax.axhline(row - 0.55, color=GREY, lw=0.5)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="AUC", xlim=(None, 1.01), ylim=(len(names) - 0.4, -0.6))
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(len(texts)), texts)
    for axes in (ax, right):
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "left", "right"]].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 2.5, 5]))
    n_lines = max(name.count("\n") for name in names) + 1
    figure_of(ax).set_figheight(0.6 + len(names) * (0.1 + 0.13 * n_lines))


def _point(ax: Axes, row: int, auc: Score, marker: str, colour: str) -> None:
    ax.plot([auc.low, auc.high], [row, row], color=colour, lw=1)
    ax.plot(auc.value, row, marker=marker, color=colour, ms=5)


def _largest(centres: dict[str, HeldOut], most: int) -> dict[str, HeldOut]:
    kept = sorted(centres, key=lambda name: -len(centres[name].truth.y))[:most]
    return {name: own for name, own in centres.items() if name in kept}


def _calibrations(trials: dict[str, HeldOut], whole: Axes) -> None:
    figure, trials = figure_of(whole), _largest(trials, _MOST_PANELS)
    whole.remove()
    n_columns = min(2, len(trials))
    n_rows = -(-len(trials) // n_columns)
    figure.set_figheight(0.5 + 1.3 * n_rows)
    for i, (name, own) in enumerate(zip(wrapped(list(trials), 20), trials.values(), strict=True)):
        ax = figure.add_subplot(n_rows, n_columns, i + 1)
        ax.plot([0, 1], [0, 1], color=GREY, ls="--", lw=0.8)
        ax.plot(*own.calibration(), marker="s", color=BLUE, ms=3, clip_on=False)
        ax.set(xlim=(0, 1), ylim=(0, 1), xticks=np.linspace(0, 1, 3), yticks=np.linspace(0, 1, 3))
        ax.set_title(name, fontsize="medium", loc="left")
    figure.supxlabel("Probability given", fontsize="medium")
    figure.supylabel("Share in which it held", fontsize="medium")
