import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes

from lvqkit._base.checks import check_choice
from lvqkit.plots.base import GREY, Display, class_style, legend_above
from lvqkit.tuning.regularization import SweepResult


@dataclass(eq=False)
class SweepDisplay(Display):
    """Error, its paired difference from η = 0, or the leading eigenvalues, against η. Bars are standard errors.

    Parameters
    ----------
    result : SweepResult
    quantity : {"error", "difference", "eigenvalues"}, default="error"

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars, sweep_regularization
    >>> from lvqkit.plots import SweepDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> result = sweep_regularization(GMLVQ(), X, y, [0.01, 0.1], n_splits=3, random_state=0)
    >>> SweepDisplay.from_result(result, "eigenvalues").quantity
    'eigenvalues'
    """

    result: SweepResult
    quantity: str = "error"

    @classmethod
    def from_result(cls, result: SweepResult, quantity: str = "error", *, ax: Axes | None = None) -> Self:
        """Draw what `sweep_regularization` found.

        Parameters
        ----------
        result : SweepResult
        quantity : {"error", "difference", "eigenvalues"}, default="error"
        ax : matplotlib Axes, optional

        Returns
        -------
        SweepDisplay
        """
        check_choice("quantity", quantity, ("error", "difference", "eigenvalues"))
        return cls(result, quantity).plot(ax)

    def _draw(self, ax: Axes) -> None:
        table = self.result.table()
        etas = self.result.etas
        if self.quantity == "eigenvalues":
            means = self.result.eigenvalues.mean(axis=0).T[:4]
            series = {f"eigenvalue {i}": (values, 0 * values) for i, values in enumerate(means, 1)}
            ax.set_ylabel("Eigenvalues of Λ")
        elif self.quantity == "error":
            keys = {"held-out rows": "test_error", "training rows": "train_error"}
            series = {name: (table[key], table[f"{key}_se"]) for name, key in keys.items()}
            ax.set_ylabel("Error")
        else:
            series = {"held-out rows": (table["difference"], table["difference_se"])}
            ax.axhline(0, color=GREY, lw=0.8)
            ax.set_ylabel("Error minus that at η = 0")
        # Even steps, because η runs over orders of magnitude and includes 0.
        positions = np.arange(len(etas))
        handles = [
            ax.errorbar(positions, values, errors, ms=5, lw=1.2, capsize=2, **class_style(i))
            for i, (values, errors) in enumerate(series.values())
        ]
        chosen = ax.axvline(float(np.searchsorted(etas, self.result.recommended)), color="black", ls=":", lw=1)
        step = math.ceil(len(etas) / 12)
        ax.set_xticks(
            positions[::step], [f"{eta:g}" for eta in etas[::step]], rotation=45, ha="right", rotation_mode="anchor"
        )
        ax.set_xlabel("Penalty η")
        legend_above(ax, [*handles, chosen], [*series, "recommended"])
