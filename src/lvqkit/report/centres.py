"""What a study with centres shows of the next one."""

from functools import partial
from typing import TypeVar

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lvqkit.evaluation.bootstrap import Estimate
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.plots.base import BLUE, GREY, wrapped
from lvqkit.report.figure import Chart, figure_of
from lvqkit.report.numbers import brief_interval, in_brief
from lvqkit.report.paper_tables import PaperTable, measure_cells, measure_headings

Centre = TypeVar("Centre", bound=HeldOut)
_MOST_ROWS = 60
_WIDE = 0.25  # a range of concordances


def new_centre_sentence(held_out: HeldOut) -> str:
    """The concordance to expect at a new site, in words; or, with fewer than three centres, that of each."""
    measure = held_out.measure
    expected = held_out.pooled and held_out.pooled.new_centre
    if not expected:
        centres = {name: centre for name, centre in held_out.by_centre.items() if centre.has_concordance}
        values = " and ".join(f"{centre.concordance.value:.2f} at {name}" for name, centre in centres.items())
        count = "These are two single trials" if len(centres) > 1 else "That is a single trial"
        sentences = f"The {measure.label} was {values}. {count}, too few to say what to expect at a new site."
        if held_out.beats_chance and held_out.concordance.low <= 0.5:
            sentences += " That is why the overall interval is wide, although each centre's is above chance."
        return sentences
    low, high = expected
    doubt = "" if low > 0.5 else ", so it may be no better than chance there"
    sentence = f"At a new site, expect {measure.with_article} between {low:.2f} and {high:.2f}{doubt}."
    if high - low < _WIDE:
        return sentence
    centres = {name: centre for name, centre in held_out.by_centre.items() if centre.has_concordance}
    low, *_, high = sorted(centre.concordance.value for centre in centres.values())
    n_held = sum(centre.beats_chance for centre in centres.values())
    name, largest = max(centres.items(), key=lambda item: len(item[1].truth))
    return (
        f"It beat chance at {n_held} of {len(centres)} centres, with {largest.concordance.value:.2f} at the largest, "
        f"{name}. {sentence} That range is wide because these centres, from {low:.2f} to {high:.2f}, are too few or "
        "too different to say more."
    )


def centre_table(held_out: HeldOut, calibration: dict[str, str], caption: str) -> PaperTable:
    """A table of each centre's size and measures, and of the calibration figures whose keys and headings are given."""
    rows = []
    for name, centre in held_out.by_centre.items():
        figures = centre.calibration_figures()
        cells = ["" if figures[key] is None else f"{figures[key]:z.2f}" for key in calibration]
        rows.append([name, f"{len(centre.truth):,}", *measure_cells(centre.tabled, held_out.measures), *cells])
    header = ["Centre", "Samples", *measure_headings(held_out), *calibration.values()]
    return PaperTable("centres", "By centre", caption, header, rows)


def forest_chart(held_out: HeldOut, mixed: HeldOut) -> Chart:
    """The forest plot of the centres' concordances, beside that of ordinary folds in which the centres are `mixed`."""
    caption = "Each centre was scored by a model that had never seen it. The diamond is their mean"
    if held_out.pooled and held_out.pooled.new_centre:
        caption += ", and the bar below it is where a new centre is likely to fall"
    caption += ". The last line is for centres that the model has seen."
    title = f"Forest plot: the {held_out.measure.label} at each centre"
    return Chart("forest", title, caption, partial(_forest, held_out, mixed), is_for_paper=True)


def largest_centres(centres: dict[str, Centre], most: int) -> dict[str, Centre]:
    """At most so many centres, those with the most rows, in their given order."""
    kept = sorted(centres, key=lambda name: -len(centres[name].truth))[:most]
    return {name: centre for name, centre in centres.items() if name in kept}


def _forest(held_out: HeldOut, mixed: HeldOut, ax: Axes) -> None:
    """Draw each centre's concordance, the pooled one, the range for a new centre, and that of ordinary folds."""
    measure = held_out.measure
    centres = largest_centres(held_out.by_centre, _MOST_ROWS)
    names: list[str] = []
    texts: list[str] = []
    for name, centre in zip(wrapped(list(centres), 16), centres.values(), strict=True):
        if centre.has_concordance:
            _point(ax, len(names), centre.concordance, "s", "black")
        names.append(name)
        texts.append(in_brief(centre.estimates[measure.name], measure) or "one outcome only")
    row = len(names)
    pooled = held_out.concordance
    ax.fill([pooled.low, pooled.value, pooled.high, pooled.value], [row, row - 0.3, row, row + 0.3], color=BLUE)
    names.append("Pooled")
    texts.append(in_brief(pooled, measure))
    if expected := held_out.pooled and held_out.pooled.new_centre:
        ax.plot(expected, [len(names)] * 2, color=BLUE, lw=4, solid_capstyle="butt")
        names.append("A new centre")
        texts.append(brief_interval(*expected, measure))
    _point(ax, len(names), mixed.concordance, "o", GREY)
    names.append("Ordinary folds")
    texts.append(in_brief(mixed.concordance, measure))
    ax.axvline(0.5, color=GREY, ls="--", lw=0.8, zorder=0)
    ax.axhline(row - 0.55, color=GREY, lw=0.5)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel=measure.title, xlim=(None, 1.01), ylim=(len(names) - 0.4, -0.6))
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(len(texts)), texts)
    for axes in (ax, right):
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "left", "right"]].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 2.5, 5]))
    n_lines = max(name.count("\n") for name in names) + 1
    figure_of(ax).set_figheight(0.6 + len(names) * (0.1 + 0.13 * n_lines))


def _point(ax: Axes, row: int, estimate: Estimate, marker: str, colour: str) -> None:
    """Draw an estimate as a mark, with its interval as a line, in one row of a forest plot."""
    ax.plot([estimate.low, estimate.high], [row, row], color=colour, lw=1)
    ax.plot(estimate.value, row, marker=marker, color=colour, ms=5)
