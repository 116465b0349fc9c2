from dataclasses import dataclass
from typing import Self

from matplotlib.axes import Axes

from lvqkit._base.arrays import Array
from lvqkit.plots.base import BLUE, Display, legend_above, ring, selection_of
from lvqkit.selection.base import BaseSelector
from lvqkit.selection.summary import Selection


@dataclass(eq=False)
class SearchDisplay(Display):
    """A `NafesSelector`'s validation score for each number of prototypes that it tried.

    Parameters
    ----------
    counts : list of str
        The prototypes a class at each step.
    scores : ndarray
    chosen : int
        The index of the step that was kept.

    Examples
    --------
    >>> from lvqkit import NafesSelector, make_cigars
    >>> from lvqkit.plots import SearchDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> selector = NafesSelector(max_prototypes=2, threshold=0, random_state=0).fit(X, y)
    >>> SearchDisplay.from_estimator(selector).counts
    ['1', '2']
    """

    counts: list[str]
    scores: Array
    chosen: int

    @classmethod
    def from_estimator(cls, selector: BaseSelector | Selection, *, ax: Axes | None = None) -> Self:
        """Draw a selector's search.

        Parameters
        ----------
        selector : fitted NafesSelector
        ax : matplotlib Axes, optional

        Returns
        -------
        SearchDisplay
        """
        noise = selection_of(selector, "noise", "NafesSelector").noise
        assert noise is not None
        results = noise.search
        counts = [
            str(count) if isinstance(count, int) else "as given" for count in results["prototypes_per_class"].tolist()
        ]
        return cls(counts, results["score"], int(results["chosen"].argmax())).plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return 5.6, 2.6

    def _draw(self, ax: Axes) -> None:
        ax.plot(self.scores, marker="o", color=BLUE)
        ax.set_xticks(range(len(self.counts)), self.counts)
        xlim = (-0.5, len(self.counts) - 0.5)
        ylim = (self.scores.min() - 0.03, self.scores.max() + 0.03)
        ax.set(xlabel="Prototypes a class", ylabel="Validation score", xlim=xlim, ylim=ylim)
        mark = ring(ax, self.chosen, self.scores[self.chosen])
        legend_above(ax, [mark], ["chosen"])
