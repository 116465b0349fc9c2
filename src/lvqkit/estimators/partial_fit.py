"""Training piece by piece."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.alerts import collecting
from lvqkit._base.errors import InputError
from lvqkit.core.calibration import sharpened
from lvqkit.core.fingerprints import fingerprints
from lvqkit.core.objective import Objective
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.estimators.configured import ConfiguredLVQ, encode, freeze
from lvqkit.estimators.state import forget, with_fields
from lvqkit.parallel.threads import row_threads
from lvqkit.solvers.minibatch import MiniBatch
from lvqkit.solvers.stochastic import StochasticSolver
from lvqkit.training.containers import plain_labels
from lvqkit.training.cross_fitting import Calibration
from lvqkit.training.inputs import Classes, check_training_data, check_weights, generator
from lvqkit.training.starts import start_prototypes
from lvqkit.training.stream import Stream

_FOLDS, _ROWS_A_FEATURE = 3, 40


def train_on_piece(
    estimator: ConfiguredLVQ, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None
) -> None:
    first = not hasattr(estimator, "model_")
    if (estimator._is_sparse() or estimator._is_scaled()) and first:
        raise InputError("sparsity and scale need all rows. Call fit first; partial_fit keeps what it chose.")
    if estimator.shrinkage:
        raise InputError("shrinkage joins two fits to all rows, which partial_fit cannot continue. Call fit.")
    decision = None if first else estimator.model_.decision
    prior_shift = None if first else estimator.model_.prior_shift
    if decision is not None and (decision.cutoff or decision.prevalence):
        raise InputError(
            "This model has a cut-off or a prevalence, which more training would outdate. Run its study again."
        )
    X, y = check_training_data(estimator, X, y, reset=first)
    stream = _open_stream(estimator, classes)
    weight = check_weights(sample_weight, len(X))
    piece = Chunk(X[weight > 0], stream.classes.indices_of(y, "y")[weight > 0], weight[weight > 0])
    unseen, stream = stream.classes.n_rows == 0, stream.after(piece, estimator.standardize, estimator._centres)
    coordinates, counts = stream.coordinates, stream.classes.prototype_counts(estimator.prototypes_per_class)
    estimator._check_size(X.shape[1], X.shape[1], counts, in_memory=False)
    assert coordinates is not None and stream.recent is not None

    def objective_of(block: Chunk) -> Objective:
        rows = LocalRows.split(block).map(encode, coordinates, np.float64)
        return estimator._objective(rows, stream.classes, counts, coordinates.span)

    with row_threads():
        recent = objective_of(stream.recent)
        objective = replace(recent, rows=objective_of(piece).rows)
        start = stream.parameters or (
            estimator._start(objective, coordinates, stream.rng)[1] if first else objective.resumed(estimator.model_)
        )
        if start.prototypes.shape[0] != counts.sum():
            raise InputError("prototypes_per_class has changed since training began. Call fit to start again.")
        if not first and (new := (unseen & (stream.classes.n_rows > 0))[objective.prototype_classes]).any():
            placed = start_prototypes(estimator.prototype_init, objective, coordinates, stream.rng)
            start = start._replace(prototypes=np.where(new[:, None], placed, start.prototypes))
        solver, costs = estimator._solver(), [*([] if first else estimator.history_["cost"])]
        solver = solver if isinstance(solver, StochasticSolver) else MiniBatch()
        solver.check(objective)
        stream.parameters = solver.resume(
            objective, start, stream.memory, 1, stream.rng, lambda cost, _: costs.append(cost)
        )
        shown = stream.parameters._replace(omega=stream.without_constant_columns(stream.parameters.omega))
        model = freeze(recent, coordinates, shown, stream.classes)[0]
    if estimator.calibration == "auto":
        model = sharpened(model, _held_out_factor(estimator, stream, piece))
    forget(estimator, "reference_", "provenance_")
    estimator._keep(
        replace(model, decision=decision, prior_shift=prior_shift), stream.classes, {"cost": np.array(costs)}, stream
    )


def _held_out_factor(estimator: ConfiguredLVQ, stream: Stream, piece: Chunk) -> float:
    """By how much the training rows flatter. Twins train alongside, each without one fold of the rows, until the rows
    are too many to flatter. A row's fold follows from its values, so a second epoch leaks nothing."""
    enough = (
        _ROWS_A_FEATURE
        * piece.X.shape[1]
        * int(np.max(stream.classes.prototype_counts(estimator.prototypes_per_class)))
    )
    if len(stream.seen) >= enough:
        stream.twins = []
        return 1.0
    assert stream.recent is not None
    prints = fingerprints(piece.X)
    stream.seen = np.union1d(stream.seen, prints)
    stream.twins = stream.twins or [_twin(estimator) for _ in range(_FOLDS)]
    labels = stream.classes.labels
    recent_prints, distinct = np.unique(fingerprints(stream.recent.X), return_index=True)
    recent = Chunk(*(part[distinct] for part in stream.recent))
    logits = np.full((len(distinct), len(labels)), np.nan)
    for fold, twin in enumerate(stream.twins):
        rows, held = prints % _FOLDS != fold, recent_prints % _FOLDS == fold
        with collecting():  # the model itself gives any warning that matters
            if rows.any():
                train_on_piece(twin, piece.X[rows], labels[piece.y[rows]], labels, piece.weight[rows])
        if hasattr(twin, "model_") and held.any():
            logits[held] = twin.model_.logits(recent.X[held])
    known = ~np.isnan(logits[:, 0])
    weight = recent.weight * stream.classes.class_weights(estimator.class_weight)[recent.y]
    return min(1.0, Calibration(Chunk(logits[known], recent.y[known], weight[known])).factor)


def _twin(estimator: ConfiguredLVQ) -> ConfiguredLVQ:
    """It takes plain arrays, and draws its own random numbers."""
    twin = with_fields(estimator, _stream=None, without=("feature_names_in_", "column_names_"))
    return twin.set_params(calibration="training", random_state=0)


def _open_stream(estimator: ConfiguredLVQ, classes: ArrayLike | None) -> Stream:
    if not hasattr(estimator, "model_"):
        if classes is None:
            raise InputError("The first call to partial_fit needs classes, the list of all labels.")
        labels = np.unique(plain_labels(classes))
        empty = Classes(labels, np.zeros(len(labels), dtype=int), np.zeros(len(labels)))
        empty.check_several()
        return Stream(empty, generator(estimator.random_state))
    if classes is not None and not np.array_equal(np.unique(classes), estimator.classes_):
        raise InputError(f"classes={classes!r} is not the same as before, {estimator.classes_.tolist()}.")
    if estimator._stream is not None:
        return estimator._stream
    seen = Classes(estimator.classes_, estimator.class_count_, estimator.class_weight_sum_)
    return Stream(seen, generator(estimator.random_state), estimator.model_.coordinates)
