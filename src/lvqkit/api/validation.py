"""The result that `validate` returns."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from lvqkit._base.errors import refusals_in
from lvqkit._base.wording import WARNING
from lvqkit.api.predict import Library
from lvqkit.api.reported import Reported
from lvqkit.deployment.cohort import Cohort
from lvqkit.persistence.folders import HELD_OUT, RESULT, write_result
from lvqkit.persistence.output import csv_bytes, json_bytes
from lvqkit.report.contents import cohort_page
from lvqkit.report.page import Page
from lvqkit.report.run import Run
from lvqkit.report.text import figure_lines
from lvqkit.report.verdict import cohort_certainty, cohort_next_step
from lvqkit.report.words import cohort_headline


class Validation(Reported):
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

    def __init__(self, cohort: Cohort, run: Run, library: Library) -> None:
        super().__init__(run, library)
        self._cohort = cohort

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values.

        Returns
        -------
        dict
            What `result.json` holds.
        """
        return self._cohort.summary(self._run.wording) | {"headline": cohort_headline(self._cohort)}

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
        advice = [*cohort_certainty(self._cohort), self._run.wording.sentence(cohort_next_step(self._cohort))]
        return [cohort_headline(self._cohort), *figure_lines(self.to_dict()), *advice]

    def __repr__(self) -> str:
        return "\n".join([*self.summary(), *(WARNING + text for text in self.to_dict()["warnings"])])

    def _held_out_columns(self) -> dict[str, list[Any]]:
        return self._cohort.columns()

    @cached_property
    def _page(self) -> Page:
        return cohort_page(self._cohort, self._run.wording.public)
