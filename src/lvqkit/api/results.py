"""The results that `analyze`, `validate` and `recalibrate` return."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import narwhals as nw

from lvqkit._base.errors import InputError, refusals_in
from lvqkit._base.notes import listed
from lvqkit._base.paths import expanded
from lvqkit._base.wording import WARNING
from lvqkit.api.planning import plan_file
from lvqkit.api.predict import Asking, Library, predictions
from lvqkit.deployment.cohort import Cohort
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.persistence.folders import FEATURES, HELD_OUT, MODEL, PLAN, REPORT, RESULT, write_result
from lvqkit.persistence.model_file import model_bytes
from lvqkit.persistence.output import csv_bytes, json_bytes
from lvqkit.report.contents import analysis_page, cohort_page
from lvqkit.report.figure import drawn
from lvqkit.report.headline import cohort_headline, headline
from lvqkit.report.page import Page, in_a_frame
from lvqkit.report.run import RunRecord
from lvqkit.report.text import cohort_lines, feature_lines, study_lines
from lvqkit.report.verdict import cohort_certainty, cohort_next_step
from lvqkit.study.result import Analysis
from lvqkit.study.summary import feature_columns, held_out_columns, summary
from lvqkit.tables.options import Reading
from lvqkit.tuning.scored import ScoredLVQ

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMES = 12


class _Finished(ABC):
    """What all results share: their held-out rows, their report, and how they are saved."""

    def __init__(self, run: RunRecord, library: Library) -> None:
        self._run = run
        self._library = library

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def _held_out_columns(self) -> dict[str, list[Any]]: ...

    @property
    @abstractmethod
    def _page(self) -> Page: ...

    @property
    def held_out(self) -> Any:
        """What `held_out.csv` holds: as a pandas frame if the table was one, and else as a polars frame."""
        return nw.from_dict(self._held_out_columns(), backend=self._library).to_native()

    @property
    def figure_names(self) -> list[str]:
        """The names of the report's figures, which `figure` takes."""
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

    def _files(self, folder: Path) -> dict[str, bytes]:
        """The result's files by their names, as they are to stand in this folder."""
        return {RESULT: json_bytes(self.to_dict()), HELD_OUT: csv_bytes(self._held_out_columns()), **self._report}

    def _save(self, folder: Path, force: bool) -> None:
        with refusals_in(self._run.wording):
            write_result(folder, self._files(folder), self._run.inputs, force)

    @cached_property
    def _report(self) -> dict[str, bytes]:
        """The report's files by their names, which are drawn only once."""
        return self._page.files(self._run)

    def _repr_html_(self) -> str:
        return in_a_frame(self._report[REPORT])


class Study(_Finished):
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

    def __init__(self, analysis: Analysis, run: RunRecord, library: Library) -> None:
        super().__init__(run, library)
        self._analysis = analysis

    @property
    def features(self) -> Any:
        """What `features.csv` holds: as a pandas frame if the table was one, and else as a polars frame."""
        return nw.from_dict(self._feature_columns(), backend=self._library).to_native()

    @property
    def model(self) -> FittedLVQ | ScoredLVQ | None:
        """The estimator on the short list, or None if the study has earned none."""
        return self._analysis.estimator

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
        self._save(expanded(folder), force)

    def _files(self, folder: Path) -> dict[str, bytes]:
        files = super()._files(folder)
        files |= {FEATURES: csv_bytes(self._feature_columns()), PLAN: plan_file(self._analysis.resolved, folder)}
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
        """Predict new rows. A row that the model cannot judge gets no call, and the reason.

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
            Of the same kind as `data`, and with its index: the columns of `lvqkit predict`, such as `prediction` and
            `probability_CLASS`, or `risk`.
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
        return [headline(self._analysis), *study_lines(self._analysis)]

    def __repr__(self) -> str:
        analysis = self._analysis
        answer, *lines = self.summary()
        if self.has_finding and analysis.selection and len(analysis.selected):
            lines.insert(0, listed(analysis.names(analysis.selected), _MOST_NAMES))
        return "\n".join([answer, *lines, *(WARNING + text for text in self.to_dict()["warnings"])])

    def _feature_columns(self) -> dict[str, list[Any]]:
        return {name: column.tolist() for name, column in feature_columns(self._analysis).items()}

    def _held_out_columns(self) -> dict[str, list[Any]]:
        return held_out_columns(self._analysis)

    @cached_property
    def _page(self) -> Page:
        return analysis_page(self._analysis, self._run.wording.public)


class Validation(_Finished):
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

    def __init__(self, cohort: Cohort, run: RunRecord, library: Library) -> None:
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
        self._save(expanded(folder), force)

    def summary(self) -> list[str]:
        """The answer and its figures.

        Returns
        -------
        list of str
            Lines of text, as the command prints them.
        """
        advice = [*cohort_certainty(self._cohort), self._run.wording.sentence(cohort_next_step(self._cohort))]
        return [cohort_headline(self._cohort), *cohort_lines(self._cohort), *advice]

    def __repr__(self) -> str:
        return "\n".join([*self.summary(), *(WARNING + text for text in self.to_dict()["warnings"])])

    def _held_out_columns(self) -> dict[str, list[Any]]:
        return self._cohort.columns()

    @cached_property
    def _page(self) -> Page:
        return cohort_page(self._cohort, self._run.wording.public)


class Recalibration(Validation):
    """A model for a new site, and its figures there. `predict` and `validate` take it, and `save` adds `model.lvq`.

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_breast_cancer
    >>> rows = load_breast_cancer(as_frame=True).frame
    >>> study = lvqkit.analyze(rows[::2], "target", only="mean radius", positive=0, select=False, jobs=1)
    >>> lvqkit.recalibrate(study, rows[1::2]).model.feature_names_in_.tolist()
    ['mean radius']
    """

    _cohort: Recalibrated

    @property
    def model(self) -> FittedLVQ | ScoredLVQ:
        """The new model."""
        return self._cohort.estimator

    def _files(self, folder: Path) -> dict[str, bytes]:
        return super()._files(folder) | {MODEL: model_bytes(self.model)}


def feature_rows(study: Study) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of the table of features that the terminal shows."""
    return feature_lines(study._analysis)


def save_beside_table(study: Study, folder: Path, name: str, table: bytes, force: bool) -> None:
    """Save a study together with its table, as a file of this name that its plan then points to."""
    analysis = study._analysis
    plan = replace(analysis.plan, data=folder.resolve() / name)
    files = study._files(folder) | {PLAN: plan_file(replace(analysis.resolved, plan=plan), folder), name: table}
    write_result(folder, files, [], force)
