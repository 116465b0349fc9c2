"""What the results of `analyze` and `validate` share."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import narwhals as nw

from lvqkit._base.errors import InputError
from lvqkit._base.notes import listed
from lvqkit.api.predict import Library
from lvqkit.persistence.folders import REPORT
from lvqkit.report.figure import drawn
from lvqkit.report.page import Page, in_a_frame
from lvqkit.report.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Reported:
    def __init__(self, run: Run, library: Library) -> None:
        self._run = run
        self._library = library

    @property
    def held_out(self) -> Any:
        """What `held_out.csv` holds: as a pandas frame if the table was one, and else as a polars frame."""
        return nw.from_dict(self._held_out_columns(), backend=self._library).to_native()

    @property
    def figure_names(self) -> list[str]:
        """Those that `figure` takes."""
        return list(self._page.all_charts)

    def figure(self, name: str) -> "Figure":
        """Draw one of the report's figures anew, to relabel, resize or save it.

        Parameters
        ----------
        name : str
            One of `figure_names`, such as "roc".

        Returns
        -------
        matplotlib Figure
        """
        from matplotlib import pyplot

        if name not in self.figure_names:
            raise InputError(f"This report has no figure {name!r}. It has {listed(self.figure_names, 30)}.")
        return drawn(self._page.all_charts[name], pyplot.figure)

    def _held_out_columns(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    @property
    def _page(self) -> Page:
        raise NotImplementedError

    @cached_property
    def _report(self) -> dict[str, bytes]:
        return self._page.files(self._run)

    def _repr_html_(self) -> str:
        return in_a_frame(self._report[REPORT])
