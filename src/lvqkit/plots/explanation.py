from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from lvqkit._base.arrays import Array
from lvqkit.estimators.pipelines import EarlierSteps
from lvqkit.plots.base import (
    BLUE,
    GREY,
    RED,
    Display,
    class_style,
    fitted_lvq,
    legend_above,
    name_rows,
    names_of,
    number,
    rows_size,
    top_of,
)


@dataclass(eq=False)
class ExplanationDisplay(Display):
    """One row's largest contributions, and the sum of the others.

    Parameters
    ----------
    names, values : list of str
        The features, and the text beside each name.
    contributions : ndarray
    winner, rival : str
        The two classes.
    colours : pair of str, optional
        For the winner and the rival.

    Examples
    --------
    >>> from lvqkit import GMLVQ, make_cigars
    >>> from lvqkit.plots import ExplanationDisplay
    >>> X, y = make_cigars(100, n_noise=3, random_state=0)
    >>> display = ExplanationDisplay.from_estimator(GMLVQ().fit(X, y), X, row=3)
    >>> sorted([display.winner, display.rival])
    ['0', '1']
    """

    names: list[str]
    values: list[str]
    contributions: Array
    winner: str
    rival: str
    colours: tuple[str, str] = (BLUE, RED)

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        X: ArrayLike,
        row: int = 0,
        *,
        feature_names: Sequence[str] | None = None,
        top: int = 12,
        ax: Axes | None = None,
    ) -> Self:
        """Draw why one row got its class.

        Parameters
        ----------
        estimator : fitted classifier, or a pipeline that ends in one
        X : array-like of shape (n_samples, n_features)
        row : int, default=0
            A position in X.
        feature_names : sequence of str, optional
        top : int, default=12
            The most features shown.
        ax : matplotlib Axes, optional

        Returns
        -------
        ExplanationDisplay
        """
        lvq = fitted_lvq(estimator)
        X_row = X.iloc[[row]] if hasattr(X, "iloc") else np.asarray(X)[[row]]
        explanation = lvq.explain(EarlierSteps.of(estimator).transform(X_row))
        all_names = names_of(lvq, feature_names)
        all_contributions = explanation.contributions[0]
        shown = top_of(-np.abs(all_contributions), top)
        names = [all_names[i] for i in shown]
        values = [_value_text(all_names[i], explanation.values[0, i], explanation.imputed[0, i]) for i in shown]
        contributions = all_contributions[shown]
        n_others = len(all_contributions) - len(shown)
        if n_others:
            names.append(f"{n_others:,} others")
            values.append("")
            contributions = np.append(contributions, all_contributions.sum() - contributions.sum())
        if explanation.offset[0]:
            names.append("offset")
            values.append("")
            contributions = np.append(contributions, explanation.offset[0])

        prototype_classes = lvq.model_.prototype_classes
        winner_colour = class_style(prototype_classes[explanation.winner[0]])["color"]
        rival_colour = class_style(prototype_classes[explanation.rival[0]])["color"]
        if rival_colour == winner_colour:  # colours repeat among many classes
            rival_colour = GREY
        winner = str(explanation.winner_label[0])
        rival = str(explanation.rival_label[0])
        return cls(names, values, contributions, winner, rival, (winner_colour, rival_colour)).plot(ax)

    @property
    def size(self) -> tuple[float, float]:
        return rows_size(len(self.names), 1.3)

    def _draw(self, ax: Axes) -> None:
        winner_colour, rival_colour = self.colours
        colours = [rival_colour if contribution < 0 else winner_colour for contribution in self.contributions]
        ax.barh(np.arange(len(self.names)), self.contributions, height=0.7, color=colours)
        ax.axvline(0, color="black", lw=0.8)
        ax.set_xlabel("Contribution to the decision")
        ax.xaxis.set_major_locator(MaxNLocator(4))
        name_rows(ax, self.names, self.values)
        handles = [Patch(color=rival_colour), Patch(color=winner_colour)]
        legend_above(ax, handles, [f"← {self.rival}", f"{self.winner} →"])


def _value_text(name: str, value: float, is_imputed: bool) -> str:
    """The text after a feature's name: its value, or yes or no for the indicator of a level, such as sex=F."""
    if is_imputed:
        return " (imputed)"
    if "=" in name and value in (0, 1):
        return ": yes" if value else ": no"
    return f": {number(value)}"
