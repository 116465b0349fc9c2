"""The result that `validate` returns."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from lvqkit._base.notes import WARNING, refusals_in
from lvqkit.deployment.cohort import Cohort
from lvqkit.persistence.folders import HELD_OUT, REPORT, RESULT, write_result
from lvqkit.persistence.output import csv_bytes, json_bytes
from lvqkit.report.page import cohort_report, in_a_frame
from lvqkit.report.run import Run
from lvqkit.report.text import figure_lines
from lvqkit.report.words import cohort_headline


class Validation:
    """A model's figures on another cohort, from `validate`. It prints as a summary, and a notebook shows its report.

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_wine
    >>> wines = load_wine(as_frame=True).frame
    >>> study = lvqkit.analyze(wines[::2], "target", select=False, jobs=1)
    >>> lvqkit.validate(study, wines[1::2]).to_dict()["shifted"]
    []
    """

    def __init__(self, cohort: Cohort, run: Run) -> None:
        self._cohort = cohort
        self._run = run

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values.

        Returns
        -------
        dict
            What `result.json` holds.
        """
        return self._cohort.summary(self._run.wording)

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the report, its figures, `held_out.csv` and `result.json`.

        Parameters
        ----------
        folder : path
        force : bool, default=False
            Replace an earlier result. No other file is ever replaced.
        """
        with refusals_in(self._run.wording):
            write_result(Path(folder), self._files(), self._run.inputs, force)

    def _files(self) -> dict[str, bytes]:
        return {RESULT: json_bytes(self.to_dict()), HELD_OUT: csv_bytes(self._cohort.columns()), **self._report}

    def summary(self) -> list[str]:
        """The answer and its figures.

        Returns
        -------
        list of str
            Lines of text, as the command prints them.
        """
        return [cohort_headline(self._cohort), *figure_lines(self.to_dict())]

    def __repr__(self) -> str:
        return "\n".join([*self.summary(), *(WARNING + text for text in self.to_dict()["warnings"])])

    def _repr_html_(self) -> str:
        return in_a_frame(self._report[REPORT])

    @cached_property
    def _report(self) -> dict[str, bytes]:
        return cohort_report(self._cohort, self._run)
