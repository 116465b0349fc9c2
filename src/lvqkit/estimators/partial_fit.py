"""Training piece by piece."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lvqkit.core.objective import Objective
from lvqkit.core.rows import Block, LocalRows
from lvqkit.estimators.configured import ConfiguredLVQ, encode, freeze
from lvqkit.parallel.threads import row_threads
from lvqkit.solvers.minibatch import MiniBatch
from lvqkit.solvers.stochastic import StochasticSolver
from lvqkit.training.containers import plain_labels
from lvqkit.training.inputs import Classes, check_training_data, check_weights
from lvqkit.training.seeds import generator
from lvqkit.training.starts import start_prototypes
from lvqkit.training.stream import Stream


class PartialFitLVQ(ConfiguredLVQ):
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
        first = not hasattr(self, "model_")
        if (self._is_sparse() or self._is_scaled()) and first:
            raise ValueError("sparsity and scale need all rows. Call fit first; partial_fit keeps what it chose.")
        if self.shrinkage:
            raise ValueError("shrinkage joins two fits to all rows, which partial_fit cannot continue. Call fit.")
        X, y = check_training_data(self, X, y, reset=first)
        stream = self._open_stream(classes)
        weight = check_weights(sample_weight, len(X))
        piece = Block(X[weight > 0], stream.classes.indices_of(y, "y")[weight > 0], weight[weight > 0])
        unseen, stream = stream.classes.n_rows == 0, stream.after(piece, self.standardize, self._centres)
        coordinates, counts = stream.coordinates, stream.classes.prototype_counts(self.prototypes_per_class)
        self._check_size(X.shape[1], X.shape[1], counts, in_memory=False)
        assert coordinates is not None and stream.recent is not None

        def objective_of(block: Block) -> Objective:
            rows = LocalRows.split(block).map(encode, coordinates, np.float64)
            return self._objective(rows, stream.classes, counts, coordinates.span)

        with row_threads():
            recent = objective_of(stream.recent)
            objective = replace(recent, rows=objective_of(piece).rows)
            start = stream.parameters or (
                self._start(objective, coordinates, stream.rng)[1] if first else objective.resumed(self.model_)
            )
            if start.prototypes.shape[0] != counts.sum():
                raise ValueError("prototypes_per_class has changed since training began. Call fit to start again.")
            if not first and (new := (unseen & (stream.classes.n_rows > 0))[objective.prototype_classes]).any():
                placed = start_prototypes(self.prototype_init, objective, coordinates, stream.rng)
                start = start._replace(prototypes=np.where(new[:, None], placed, start.prototypes))
            solver, costs = self._solver(), [*([] if first else self.history_["cost"])]
            solver = solver if isinstance(solver, StochasticSolver) else MiniBatch()
            solver.check(objective)
            stream.parameters = solver.resume(
                objective, start, stream.memory, 1, stream.rng, lambda cost, _: costs.append(cost)
            )
            shown = stream.parameters._replace(omega=stream.without_constant_columns(stream.parameters.omega))
            model = freeze(recent, coordinates, shown, stream.classes)[0]
        self._keep(model, stream.classes, {"cost": np.array(costs)}, stream)
        return self

    def _open_stream(self, classes: ArrayLike | None) -> Stream:
        if not hasattr(self, "model_"):
            if classes is None:
                raise ValueError("The first call to partial_fit needs classes, the list of all labels.")
            labels = np.unique(plain_labels(classes))
            empty = Classes(labels, np.zeros(len(labels), dtype=int), np.zeros(len(labels)))
            empty.check_several()
            return Stream(empty, generator(self.random_state))
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as before, {self.classes_.tolist()}.")
        if self._stream is not None:
            return self._stream
        seen = Classes(self.classes_, self.class_count_, self.class_weight_sum_)
        return Stream(seen, generator(self.random_state), self.model_.coordinates)
