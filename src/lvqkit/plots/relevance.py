from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.plots.base import (
    STATUS_STYLES,
    Display,
    fitted_lvq,
    legend_above,
    name_rows,
    names_of,
    rows_size,
    selection_of,
    top_of,
)
from lvqkit.selection import Stability
from lvqkit.selection.base import BaseSelector
from lvqkit.selection.summary import Selection


@dataclass(eq=False)
class RelevanceDisplay(Display):
    """The leading features' relevances.

    Parameters
    ----------
    names : list of str
    relevances : ndarray
    n_features : int
        How many features there are in all.
    interval : ndarray of shape (2, n_names), optional
    status : ndarray, optional
    evidence : ndarray, optional
        Against noise. It gets a strip of its own, with the noise floor.

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars
    >>> from lvqkit.plots import RelevanceDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> RelevanceDisplay.from_estimator(GMLVQ().fit(X, y), feature_names=list("abcde"), top=1).names
    ['a']
    """

    names: list[str]
    relevances: Array
    n_features: int
    interval: Array | None = None
    status: Array | None = None
    evidence: Array | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        *,
        stability: Stability | None = None,
        feature_names: Sequence[str] | None = None,
        top: int = 30,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the relevances of a classifier or a selector.

        Parameters
        ----------
        estimator : fitted classifier or selector
        stability : Stability, optional
            From `resample_stability`. It adds the intervals.
        feature_names : sequence of str, optional
        top : int, default=30
            The most features shown.
        ax : matplotlib Axes, optional

        Returns
        -------
        RelevanceDisplay
        """
        status = None
        evidence = None
        if isinstance(estimator, BaseSelector | Selection):
            selection = selection_of(estimator, "status", "selector")
            shown = top_of(selection.ranking, top)
            relevances = selection.relevances
            status = selection.status[shown]
            if selection.noise and selection.noise.n_rounds:
                evidence = selection.noise.evidence[shown]
            names = names_of(selection, feature_names)
        else:
            lvq = fitted_lvq(estimator)
            relevances = lvq.feature_importances_
            shown = top_of(-relevances, top)
            names = names_of(lvq, feature_names)
        if stability is not None and len(stability.mean) != len(names):
            raise InputError(f"stability is for {len(stability.mean)} features, but the estimator has {len(names)}.")
        interval = None if stability is None else stability.interval[:, shown]
        return cls([names[i] for i in shown], relevances[shown], len(names), interval, status, evidence).plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return rows_size(len(self.names))

    def _draw(self, ax: Axes) -> None:
        rows = np.arange(len(self.names))
        status = np.full(len(rows), "selected") if self.status is None else self.status
        ax.barh(rows, self.relevances, height=0.7, color=[STATUS_STYLES[s]["color"] for s in status], alpha=0.75)
        if self.interval is not None:
            ax.hlines(rows, self.interval[0], self.interval[1], color="black", lw=1)
        name_rows(ax, self.names)
        xlabel = "Relevance"
        if len(rows) < self.n_features:
            xlabel += f"\ntop {len(rows)} of {self.n_features:,}"
        ax.set(xlabel=xlabel, xlim=(0, None))
        ax.xaxis.set_major_locator(MaxNLocator(3))
        present = [name for name in STATUS_STYLES if name in status]
        handles: list[Any] = [Patch(color=STATUS_STYLES[name]["color"], alpha=0.75) for name in present]
        if self.evidence is not None:
            strip = self._add_strip(ax)
            handles = [self._draw_evidence(strip, np.flatnonzero(status == name), name) for name in present]
            self._mark_floor(strip)
        if len(present) > 1:
            legend_above(ax, handles, present)

    def _add_strip(self, ax: Axes) -> Axes:
        """Add a strip for the evidence. It lies inside the axes, so that any layout has room for it."""
        end = ax.get_xlim()[1]
        ax.set_xticks([tick for tick in ax.get_xticks() if tick <= end])
        ax.set_xlim(0, end / 0.56)
        ax.spines["bottom"].set_bounds(0, end)
        ax.xaxis.label.set_x(0.28)
        return ax.inset_axes((0.64, 0, 0.36, 1), sharey=ax)

    def _draw_evidence(self, strip: Axes, rows: Array, status: str) -> Any:
        """Mark the evidence of some rows, in the style of their status. Returns the marks, for the legend."""
        assert self.evidence is not None
        return strip.scatter(np.clip(self.evidence[rows], -1, 20), rows, s=22, clip_on=False, **STATUS_STYLES[status])

    def _mark_floor(self, strip: Axes) -> None:
        """Set up the strip's axis, and shade it up to the noise floor."""
        strip.set_xscale("symlog", linthresh=1, linscale=0.5)
        strip.axvspan(-1.3, 1, color="0.92", lw=0, zorder=0)
        strip.axvline(1, color="black", ls="--", lw=0.9, zorder=0.5)
        strip.set(xlim=(-1.3, 26), xlabel="Evidence\n(noise floor at 1)")
        strip.set_xticks([0, 1, 5, 20], ["0", "1", "5", "≥20"])
        strip.minorticks_off()
        strip.tick_params(left=False, labelleft=False)
        strip.spines[["top", "right", "left"]].set_visible(False)
