from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_choice
from lvqkit._base.errors import InputError
from lvqkit.plots.base import Display, class_style, fitted_lvq, legend_above

# For each quantity, its key in `history_` and the label of its axis.
_QUANTITIES = {
    "cost": ("cost", "Cost"),
    "error": ("train_error", "Error"),
    "class_error": ("train_error_by_class", "Error in each class"),
    "eigenvalues": ("eigenvalues", "Eigenvalues of Λ"),
    "prototypes": ("prototypes", "Prototype coordinates"),
}
_MOST_CURVES = 12


@dataclass(eq=False)
class TrainingCurveDisplay(Display):
    """Learning curves: named series with one value for each iteration or epoch.

    Parameters
    ----------
    curves : dict of ndarray
    ylabel : str

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars
    >>> from lvqkit.plots import TrainingCurveDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> TrainingCurveDisplay.from_estimator(GMLVQ(history="full").fit(X, y), "error").ylabel
    'Error'
    """

    curves: dict[str, Array]
    ylabel: str

    @classmethod
    def from_estimator(
        cls, estimator: BaseEstimator, quantity: str = "cost", *, index: int = 0, ax: Axes | None = None
    ) -> Self:
        """Draw a classifier's `history_`.

        Parameters
        ----------
        estimator : fitted classifier, or a pipeline that ends in one
        quantity : {"cost", "error", "class_error", "eigenvalues", "prototypes"}, default="cost"
            Class errors are on the validation rows if there were any.
        index : int, default=0
            Which local matrix, or which prototype.
        ax : matplotlib Axes, optional

        Returns
        -------
        TrainingCurveDisplay
        """
        check_choice("quantity", quantity, tuple(_QUANTITIES))
        lvq = fitted_lvq(estimator)
        history: dict[str, Array] = getattr(lvq, "history_", {})
        key, ylabel = _QUANTITIES[quantity]
        if key not in history:
            level = "paths" if quantity == "prototypes" else "full"
            raise InputError(f"The model did not record {quantity!r}. Fit it with history={level!r}.")
        values = history[key]
        if not len(values):
            raise InputError("The averaged model is not trained, so it has no training curve. Fit a GMLVQ for one.")
        if quantity in ("cost", "error"):
            curves = {"training": values}
            if quantity == "error" and "validation_error" in history:
                curves["validation"] = history["validation_error"]
        elif quantity == "class_error":
            errors = history.get("validation_error_by_class", values)
            curves = dict(zip(map(str, lvq.classes_), errors.T, strict=True))
        else:
            if values.ndim == 3:
                values = values[:, index]
            curves = {str(number): curve for number, curve in enumerate(values.T[:_MOST_CURVES], 1)}
        return cls(curves, ylabel).plot(ax)

    def _draw(self, ax: Axes) -> None:
        lines = []
        for i, curve in enumerate(self.curves.values()):
            steps = np.arange(1, len(curve) + 1)
            lines += ax.plot(steps, curve, lw=1.2, ms=4, markevery=max(1, len(curve) // 8), **class_style(i))
        ax.set(xlabel="Iteration or epoch", ylabel=self.ylabel)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        if len(lines) > 1:
            legend_above(ax, lines, list(self.curves))
