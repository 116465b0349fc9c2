from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.plots.base import BLUE, Display, legend_above, ring, selection_of
from lvqkit.selection.base import BaseSelector
from lvqkit.selection.summary import Selection


@dataclass(eq=False)
class PanelCurveDisplay(Display):
    """A `PanelSelector`'s cross-validated score against the size of the panel, with one standard error.

    Parameters
    ----------
    sizes, scores, errors : ndarray
    chosen : int
        The size that is marked.

    Examples
    --------
    >>> from lvqkit import PanelSelector, make_cigars
    >>> from lvqkit.plots import PanelCurveDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> panel = PanelSelector(cv=3, max_prototypes=1, random_state=0).fit(X, y)
    >>> PanelCurveDisplay.from_estimator(panel).sizes.tolist()
    [1, 2, 3, 4, 5]
    """

    sizes: Array
    scores: Array
    errors: Array
    chosen: int

    @classmethod
    def from_estimator(cls, selector: BaseSelector | Selection, *, ax: Axes | None = None) -> Self:
        """Draw a selector's curve.

        Parameters
        ----------
        selector : PanelSelector, fitted with folds
        ax : matplotlib Axes, optional

        Returns
        -------
        PanelCurveDisplay
        """
        selection = selection_of(selector, "panel", "PanelSelector")
        assert selection.panel is not None
        curve = selection.panel.curve
        if not curve:
            raise InputError("The selector has no curve, because it was fitted with cv=None.")
        n_selected = int(selection.support.sum())
        return cls(curve["n_features"], curve["mean_test_score"], curve["se_test_score"], n_selected).plot(ax)

    def _draw(self, ax: Axes) -> None:
        ax.fill_between(self.sizes, self.scores - self.errors, self.scores + self.errors, color=BLUE, alpha=0.15, lw=0)
        ax.plot(self.sizes, self.scores, marker="o", ms=3, lw=1.2, color=BLUE)
        ax.set(xscale="log", xlabel="Features in the panel", ylabel="Cross-validated score")
        steps = (1, 2, 5) if self.sizes[-1] < 300 else (1,)
        ticks = [step * 10**power for power in range(8) for step in steps if step * 10**power <= self.sizes[-1]]
        ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        ax.minorticks_off()
        if self.chosen:
            mark = ring(ax, self.chosen, float(np.interp(self.chosen, self.sizes, self.scores)))
            legend_above(ax, [mark], [f"chosen: {self.chosen}"])
