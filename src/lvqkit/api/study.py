"""The result that `analyze` returns."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import narwhals as nw

from lvqkit._base.errors import InputError, refusals_in
from lvqkit._base.notes import listed
from lvqkit._base.wording import WARNING
from lvqkit.api.planning import plan_file
from lvqkit.api.predict import Asking, Library, predictions
from lvqkit.api.reported import Reported
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.persistence.folders import FEATURES, HELD_OUT, MODEL, PLAN, RESULT, write_result
from lvqkit.persistence.model_file import model_bytes
from lvqkit.persistence.output import csv_bytes, json_bytes
from lvqkit.report.centres import new_centre_sentence
from lvqkit.report.contents import analysis_page
from lvqkit.report.page import Page
from lvqkit.report.run import Run
from lvqkit.report.text import score_lines, shown_names
from lvqkit.report.words import headline
from lvqkit.study.result import Analysis
from lvqkit.study.summary import feature_columns, held_out_columns, summary
from lvqkit.tables.options import Reading

_MOST_NAMES = 12


class Study(Reported):
    """A finished analysis, from `analyze`. It prints as a short summary, and a notebook shows its report.

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).frame
    >>> study = lvqkit.analyze(flowers, "target", select=False, jobs=1)
    >>> study.predict(flowers[::60])["prediction"].tolist()
    [0, 1, 2]
    """

    def __init__(self, analysis: Analysis, run: Run, library: Library) -> None:
        super().__init__(run, library)
        self._analysis = analysis

    @property
    def features(self) -> Any:
        """What `features.csv` holds: as a pandas frame if the table was one, and else as a polars frame."""
        columns = {name: column.tolist() for name, column in feature_columns(self._analysis).items()}
        return nw.from_dict(columns, backend=self._library).to_native()

    @property
    def model(self) -> FittedLVQ | None:
        """The classifier on the short list, or None if the study has earned none."""
        return self._analysis.classifier

    @property
    def has_finding(self) -> bool:
        """Whether anything stands above noise. If not, the ranking of the features means nothing."""
        return self._analysis.has_finding or self._analysis.n_above_noise > 0

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values.

        Returns
        -------
        dict
            What `result.json` holds.
        """
        return summary(self._analysis, self._run.wording) | {"headline": headline(self._analysis)}

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the report, its figures, `features.csv`, `held_out.csv`, `result.json`, `plan.toml` and `model.lvq`.

        Parameters
        ----------
        folder : path
        force : bool, default=False
            Replace an earlier result. No other file is ever replaced.
        """
        with refusals_in(self._run.wording):
            files = self._files() | {PLAN: plan_file(self._analysis.resolved, Path(folder))}
            write_result(Path(folder), files, self._run.inputs, force)

    def _files(self) -> dict[str, bytes]:
        """Those that are the same in any folder."""
        columns = {name: column.tolist() for name, column in feature_columns(self._analysis).items()}
        files = {RESULT: json_bytes(self.to_dict()), FEATURES: csv_bytes(columns), **self._report}
        files[HELD_OUT] = csv_bytes(self._held_out_columns())
        if self.model is not None:
            files[MODEL] = model_bytes(self.model)
        return files

    def predict(
        self,
        data: Any,
        *,
        min_confidence: float = 0.0,
        explain: bool = False,
        same_units: str | Iterable[str] = (),
        **reading: Any,
    ) -> Any:
        """Classify new rows. A row that the model cannot judge gets no call, and the reason.

        Parameters
        ----------
        data : data frame or path
            It needs only the columns that the model uses, by name and in any order.
        min_confidence : float, default=0
            Leave the prediction missing where its probability is below this.
        explain : bool, default=False
            Add the winning and the rival prototype, and each feature's contribution.
        same_units : str or list of str
            Columns, or "all", whose values are in the training table's units although they are far larger or smaller.
        **reading
            The keywords of `read_table` for how a file is written, such as `sheet`.

        Returns
        -------
        data frame
            Of the same kind as `data`, and with its index: `prediction`, `probability_CLASS` for each class, and the
            other columns of `lvqkit predict`.
        """
        if self.model is None:
            raise InputError("The study found too little for a model, so there is none to predict with.")
        asking = Asking(min_confidence=min_confidence, explain=explain, same_units=same_units)  # type: ignore[arg-type]
        return predictions(self.model, data, asking, self._library, Reading(**reading))

    def summary(self) -> list[str]:
        """The answer and its scores.

        Returns
        -------
        list of str
            Lines of text, as the command prints them.
        """
        held_out = self._analysis.held_out
        outlook = [new_centre_sentence(held_out)] if held_out.by_centre and self._analysis.has_finding else []
        return [headline(self._analysis), *score_lines(self.to_dict()), *outlook]

    def __repr__(self) -> str:
        (answer, *scores), result = self.summary(), self.to_dict()
        is_named = self.has_finding and result.get("selected")
        names = [listed(shown_names(result, "selected"), _MOST_NAMES)] if is_named else []
        return "\n".join([answer, *names, *scores, *(WARNING + text for text in result["warnings"])])

    def _held_out_columns(self) -> dict[str, list[Any]]:
        return held_out_columns(self._analysis)

    @cached_property
    def _page(self) -> Page:
        return analysis_page(self._analysis, self._run.wording.public)
