from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count
from lvqkit._base.errors import InputError
from lvqkit.plots.base import GREY, Display, class_style, fitted_lvq, legend_above, legend_height, names_of

_MOST_LINES = 200


@dataclass(eq=False)
class SparsePathDisplay(Display):
    """Each feature's relevance as the sparsity rises. The features that stay longest are named.

    Parameters
    ----------
    names : list of str
    strengths : ndarray
    relevances : ndarray of shape (n_strengths, n_lines)
        The named features come first.
    counts : ndarray
        How many features are left at each strength.
    chosen : float
        The strength that is marked.

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars
    >>> from lvqkit.plots import SparsePathDisplay
    >>> model = GMLVQ(loss="soft", sparsity="auto").fit(*make_cigars(100, n_noise=3, random_state=0))
    >>> SparsePathDisplay.from_estimator(model, top=1).names
    ['x0']
    """

    names: list[str]
    strengths: Array
    relevances: Array
    counts: Array
    chosen: float

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        *,
        feature_names: Sequence[str] | None = None,
        top: int = 7,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the path of a classifier that was fitted with `sparsity`.

        Parameters
        ----------
        estimator : fitted classifier
        feature_names : sequence of str, optional
        top : int, default=7
            The most features named.
        ax : matplotlib Axes, optional

        Returns
        -------
        SparsePathDisplay
        """
        lvq = fitted_lvq(estimator)
        if not hasattr(lvq, "path_"):
            raise InputError("The classifier has no path. Fit it with loss='soft' and sparsity='auto'.")
        path = lvq.path_
        names = names_of(lvq, feature_names)
        relevances = path["relevances"]
        n_ever_used = (relevances > 0).any(axis=0).sum()
        by_staying = np.lexsort(-relevances)  # by relevance at the last strength, then at the one before, and so on
        shown = by_staying[: min(_MOST_LINES, n_ever_used)]
        named = [names[i] for i in shown[: check_count("top", top)]]
        return cls(named, path["sparsity"], relevances[:, shown], path["n_features"], lvq.sparsity_).plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return 5.6, 3.3 + legend_height(self.names)

    def _draw(self, ax: Axes) -> None:
        named, others = np.split(self.relevances, [len(self.names)], axis=1)
        ax.plot(self.strengths, others, color=GREY, lw=0.6)
        lines = []
        for i, relevances in enumerate(named.T):
            lines += ax.plot(self.strengths, relevances, ms=3, lw=1.3, **class_style(i))
        ax.axvline(self.chosen, color="black", ls="--", lw=0.9)
        ax.set(xscale="log", xlabel="Sparsity (features left)", ylabel="Relevance")
        ax.set_yscale("function", functions=(lambda v: np.sqrt(np.maximum(v, 0)), np.square))
        ax.set_yticks([0, 0.01, 0.1, 0.3, 1], ["0", "0.01", "0.1", "0.3", "1"])
        ax.set_ylim(0, 1.05)
        ticks = zip(self.strengths[::-2], self.counts[::-2], strict=True)
        ax.set_xticks(self.strengths[::-2], [f"{strength:.2g}\n({count})" for strength, count in ticks])
        ax.minorticks_off()
        legend_above(ax, lines, self.names)
