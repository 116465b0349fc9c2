from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from lvqkit._base.arrays import Array
from lvqkit.plots.base import STATUS_STYLES, Display, name_rows, names_of, rows_size, selection_of, top_of
from lvqkit.selection.base import BaseSelector
from lvqkit.selection.summary import Selection


@dataclass(eq=False)
class HitsDisplay(Display):
    """For a `NafesSelector`: in how many local matrices each feature is significant, and the status that follows.

    Parameters
    ----------
    names : list of str
    hits, misses, status : ndarray
        One entry for each name.

    Examples
    --------
    >>> from lvqkit import LGMLVQ, NafesSelector, make_cigars
    >>> from lvqkit.plots import HitsDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> selector = NafesSelector(LGMLVQ(), max_prototypes=1, threshold=0.1, random_state=0).fit(X, y)
    >>> display = HitsDisplay.from_estimator(selector)
    >>> int(display.hits[0] + display.misses[0])
    2
    """

    names: list[str]
    hits: Array
    misses: Array
    status: Array

    @classmethod
    def from_estimator(
        cls,
        selector: BaseSelector | Selection,
        *,
        feature_names: Sequence[str] | None = None,
        top: int = 40,
        ax: Axes | None = None,
    ) -> Self:
        """Draw a selector's hits and misses.

        Parameters
        ----------
        selector : fitted NafesSelector
        feature_names : sequence of str, optional
        top : int, default=40
            The most features shown.
        ax : matplotlib Axes, optional

        Returns
        -------
        HitsDisplay
        """
        selection = selection_of(selector, "noise", "NafesSelector")
        assert selection.noise is not None
        names = names_of(selection, feature_names)
        shown = top_of(selection.ranking, top)
        hits = selection.noise.hits[shown]
        misses = selection.noise.misses[shown]
        return cls([names[i] for i in shown], hits, misses, selection.status[shown]).plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return rows_size(len(self.names), 0.8)

    def _draw(self, ax: Axes) -> None:
        rows = np.arange(len(self.names))
        colours = [STATUS_STYLES[status]["color"] for status in self.status]
        ax.barh(rows, self.hits, height=0.7, color=colours)
        ax.barh(rows, -self.misses, height=0.6, color="white", edgecolor=colours)
        ax.axvline(0, color="black", lw=0.8)
        for row, status in enumerate(self.status):
            ax.text(1.02, row, status, transform=ax.get_yaxis_transform(), va="center", fontsize=8)
        limit = 1.05 * (self.hits + self.misses).max()
        ax.set(xlim=(-limit, limit), xlabel="← misses | hits →")
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):g}"))
        name_rows(ax, self.names)
