"""The one fit that all LVQ classifiers share."""

from copy import copy
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_consistent_length, column_or_1d

from lvqkit._base.alerts import alert
from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_choice, check_number
from lvqkit._base.errors import InputError, checking_input
from lvqkit.core.calibration import sharpened
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.preprocessing.base import Step
from lvqkit.core.preprocessing.scale import unstandardised, with_scale
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.preprocessing.standardize import Moments
from lvqkit.core.rows import Chunk, LocalRows, Rows
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.estimators.calibration import recalibrated
from lvqkit.estimators.configured import (
    ConfiguredLVQ,
    check_size,
    encode,
    freeze,
    is_scaled,
    is_sparse,
    objective_of,
    rank_of,
    solver_of,
    start_of,
    store_fit,
)
from lvqkit.estimators.partial_fit import train_on_piece
from lvqkit.estimators.shrinkage import check_shrinkage, shrunk
from lvqkit.estimators.state import forget
from lvqkit.parallel.threads import row_threads
from lvqkit.solvers.base import Solution
from lvqkit.solvers.lbfgs import LBFGS, ROUGH_TOL
from lvqkit.training.containers import plain_labels
from lvqkit.training.history import BRIEF, LEVELS, Recorder, with_progress_bar
from lvqkit.training.inputs import (
    Classes,
    NoVariationError,
    check_new_data,
    check_training_data,
    check_weights,
    feature_names_of,
    generator,
    group_codes,
    is_dask,
)
from lvqkit.training.sparsity import Sparse, choose_features, strengths_for
from lvqkit.training.starts import second_start

_KEEP_FLOAT32_FROM = 2**20  # cells; on less, single precision saves nothing worth its rounding
_ROUGH_FLOAT32_FROM = 2**14  # cells, for a fit whose tolerance is rough anyway
_ROWS_A_FEATURE = 40  # with more, choosing features does not flatter a model


class BaseLVQ(ConfiguredLVQ):
    """Training: from checked rows to coordinates, an objective, its solution and a calibrated model."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the prototypes and the metric.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            NaN marks a missing cell, which is given the column's training mean. A Dask array is read
            chunk by chunk on its workers.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            An integer weight acts as repeated rows, and 0 as leaving the row out.
        X_val, y_val : array-like, optional
            Rows whose error is recorded in `history_`. They have no effect on training.
        groups : array-like, optional
            Such as the subject. The refits that calibrate the probabilities keep a group's rows together.

        Returns
        -------
        self
        """
        forget(self, "column_names_", "schema_", "selection_", "sparsity_", "path_", "reference_", "provenance_")
        with row_threads() as pool:
            rows: Rows
            if is_dask(X):
                from lvqkit.training.chunks import DaskRows

                X = self._check_chunks(X, reset=True)
                labelled = DaskRows.of(X, y, sample_weight)
                classes = labelled.classes()
                rows = labelled.indexed(classes)
                groups = None
            else:
                X, y = check_training_data(self, X, y)
                weight = check_weights(sample_weight, len(X))
                groups = group_codes(groups)
                with checking_input():
                    check_consistent_length(y, groups)
                has_weight = weight > 0
                if not has_weight.all():
                    X = X[has_weight]
                    y = y[has_weight]
                    weight = weight[has_weight]
                    groups = None if groups is None else groups[has_weight]
                classes, indices = Classes.encode(y, weight)
                rows = LocalRows.split(Chunk(X, indices, weight), pool)
            dtype = self._training_dtype(X)
            validation = self._validation_rows(X_val, y_val, classes)
            if check_number("shrinkage", self.shrinkage):
                self._fit_shrunk(rows, classes, groups, validation)
            else:
                self._fit_rows(rows, classes, groups, dtype, validation)
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train for one epoch on one piece of the data, with the `Online` solver if chosen and else `MiniBatch`.

        The first call needs `classes`, every label that will occur. Means and scales follow all pieces so far; after
        `fit`, they stay as they were. Each piece should mix the classes.

        Parameters
        ----------
        X, y, sample_weight : array-like
            The piece, as in `fit`.
        classes : array-like, optional

        Returns
        -------
        self
        """
        train_on_piece(self, X, y, classes, sample_weight)
        return self

    def _fit_shrunk(self, raw: Rows, classes: Classes, groups: Array | None, validation: Rows | None) -> None:
        """Fit with `shrinkage`: this model and a diagonal one, joined. `raw` is in the data's units."""
        check_shrinkage(self, validation)
        steps, scaled = self._scaled(raw)
        estimator = copy(self).set_params(standardize=self._standardizes(steps))
        unshrunk, model = shrunk(estimator, scaled.gather(), classes, groups)
        store_fit(self, model.after(*steps), classes, unshrunk.history_)
        self.regularization_ = unshrunk.regularization_

    def _fit_rows(
        self, raw: Rows, classes: Classes, groups: Array | None, dtype: type, validation: Rows | None
    ) -> None:
        """Fit without `shrinkage`. `raw` is in the data's units, and training is in the precision `dtype`."""
        classes.check_several()
        n_prototypes = classes.prototype_counts(self.prototypes_per_class)
        classes.check_enough_rows(n_prototypes)
        in_memory = isinstance(raw, LocalRows)
        check_size(self, int(classes.n_rows.sum()), self.n_features_in_, n_prototypes, in_memory)
        metric = self._metric(n_prototypes)
        if not isinstance(solver_of(self), LBFGS) and not in_memory:
            raw.gather()  # refuses now, and not after several passes over the data

        steps, scaled = self._scaled(raw)
        moments = Moments.of(scaled)
        if not moments.varies.any():
            raise NoVariationError("Every column is constant or empty, so nothing can tell the classes apart.")
        coordinates = Coordinates.from_moments(moments, self._standardizes(steps), self._centres)
        sparse = None
        if is_sparse(self):
            sparse = self._choose_features(scaled, coordinates, classes, n_prototypes, groups)
            self.sparsity_ = sparse.strength
            self.path_ = sparse.path | {"relevances": coordinates.span.expand(sparse.path["relevances"])}
            coordinates = replace(coordinates, span=Span(coordinates.span.expand(sparse.support) > 0))
        if metric.mixes_features:
            coordinates = coordinates.onto_span(scaled, wide=coordinates.span.n_dimensions > classes.n_rows.sum())
        rows = scaled.map(encode, coordinates, dtype)
        objective = objective_of(self, rows, classes, n_prototypes, coordinates.span, groups)
        coordinates = coordinates.after(*steps)
        rng = generator(self.random_state)
        objective, start = start_of(self, objective, coordinates, rng)

        check_choice("calibration", self.calibration, ("auto", "training"))
        check_choice("history", self.history, LEVELS)
        watched = {"train": rows}
        if validation is not None:
            watched["validation"] = validation.map(encode, coordinates, dtype)
        level = "full" if validation is not None and self.history in BRIEF else self.history
        recorder = Recorder(level, objective, coordinates, watched)
        solution = self._solve(objective, start, classes, recorder, rng)

        model, distances = freeze(objective, coordinates, solution.parameters, classes)
        if self.calibration == "auto" and sparse is not None:
            model = sharpened(model, sparse.sharpening)
        elif self.calibration == "auto" and in_memory:
            model = recalibrated(self, model, objective, distances, classes.sizes, groups)
        store_fit(self, model, classes, recorder.arrays())
        if solution.advice:
            alert(solution.advice, ConvergenceWarning, stacklevel=3)

    def _solve(
        self, objective: Objective, start: Parameters, classes: Classes, recorder: Recorder, rng: np.random.Generator
    ) -> Solution:
        """Minimise the objective. If L-BFGS converges to a known kind of local minimum, it starts a second time."""
        solver = solver_of(self)
        class_totals = classes.weight * classes.class_weights(self.class_weight)
        solver.check(objective)
        with with_progress_bar(recorder, solver.max_steps(), self.verbose) as observe:
            solution = solver.solve(objective, start, rng, observe)
            if isinstance(solver, LBFGS) and not solution.advice:
                restart = second_start(objective, solution.parameters, class_totals)
                if restart is not None:
                    solution = solver.solve(objective, restart, rng, observe)
        return solution

    def _training_dtype(self, X: Array) -> type:
        """The precision to train in: single for a large table, if it came so or the solver's tolerance is rough."""
        solver = solver_of(self)
        if isinstance(solver, LBFGS) and check_number("tol", solver.tol) >= ROUGH_TOL:
            is_single = X.size >= _ROUGH_FLOAT32_FROM
        else:
            is_single = X.dtype == np.float32 and X.size >= _KEEP_FLOAT32_FROM
        return np.float32 if is_single else np.float64

    def _standardizes(self, steps: tuple[Step, ...]) -> bool:
        """Whether to scale the columns to unit variance after these steps: not if any has become percentiles."""
        return self.standardize and not len(unstandardised(steps))

    def _scaled(self, raw: Rows) -> tuple[tuple[Step, ...], Rows]:
        """The fitted steps of the setting `scale`, and the rows after them."""
        if not is_scaled(self):
            return (), raw
        if not isinstance(raw, LocalRows):
            raise InputError("scale needs all rows in memory. Transform the Dask array first, as with dask.array.log.")
        X, y, weight = raw.gather()
        steps, scaled = with_scale(X, weight, self.scale, feature_names_of(self))
        return steps, LocalRows.split(Chunk(scaled, y, weight), raw.pool)

    def _choose_features(
        self, scaled: Rows, coordinates: Coordinates, classes: Classes, n_prototypes: Array, groups: Array | None
    ) -> Sparse:
        """The features that `sparsity` keeps, among the columns that vary."""
        if not isinstance(scaled, LocalRows):
            raise InputError(
                "sparsity needs all rows in memory. Choose the features on a sample, and fit those with sparsity=0."
            )
        width = coordinates.span.n_dimensions
        rows = scaled.map(encode, coordinates, np.float64)
        objective = objective_of(self, rows, classes, n_prototypes, coordinates.span, groups)
        assert isinstance(objective, SoftObjective)
        solver_of(self).check(objective)
        calibrates = self.calibration == "auto" and classes.sizes.sum() < _ROWS_A_FEATURE * width
        strengths = strengths_for(self.sparsity, objective, keeps_path=self.history != "least")
        is_auto = self.sparsity == "auto"
        return choose_features(objective, rank_of(self, width), strengths, is_auto, classes.sizes, groups, calibrates)

    @checking_input()
    def _validation_rows(self, X_val: ArrayLike | None, y_val: ArrayLike | None, classes: Classes) -> Rows | None:
        """The checked validation rows, with their class indices and weights of 1; None if none were given."""
        if X_val is None and y_val is None:
            return None
        if X_val is None or y_val is None:
            raise InputError("X_val and y_val go together. Give both or neither.")
        X = check_new_data(self, X_val)
        y = column_or_1d(plain_labels(y_val))
        check_consistent_length(X, y)
        return LocalRows.split(Chunk(X, classes.indices_of(y, "y_val"), np.ones(len(y))))
