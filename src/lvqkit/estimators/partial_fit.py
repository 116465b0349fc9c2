"""Training piece by piece."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.alerts import collecting
from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit.core.calibration import sharpened
from lvqkit.core.fingerprints import fingerprints
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.estimators.configured import (
    ConfiguredLVQ,
    check_size,
    encode,
    freeze,
    is_centred,
    is_scaled,
    is_sparse,
    objective_of,
    solver_of,
    start_of,
    store_fit,
    stream_of,
)
from lvqkit.estimators.state import forget, with_fields
from lvqkit.parallel.threads import row_threads
from lvqkit.solvers.minibatch import MiniBatch
from lvqkit.solvers.stochastic import StochasticSolver
from lvqkit.training.containers import plain_labels
from lvqkit.training.cross_fitting import Calibration, cross_fit
from lvqkit.training.inputs import Classes, check_training_data, check_weights, generator
from lvqkit.training.starts import start_prototypes
from lvqkit.training.stream import Stream

_FOLDS = 3
_ROWS_A_FEATURE = 40  # for each prototype of a class; with more, the training rows do not flatter a model


def train_on_piece(
    estimator: ConfiguredLVQ, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None
) -> None:
    """Train the estimator for one epoch on a piece of the data, and calibrate it on the most recent rows."""
    is_first = not hasattr(estimator, "model_")
    _check_can_continue(estimator, is_first)
    X, y = check_training_data(estimator, X, y, reset=is_first)
    stream = _open_stream(estimator, classes)
    weight = check_weights(sample_weight, len(X))
    indices = stream.classes.indices_of(y, "y")
    has_weight = weight > 0
    piece = Chunk(X[has_weight], indices[has_weight], weight[has_weight])
    was_unseen = stream.classes.n_rows == 0
    stream = stream.after(piece, estimator.standardize, is_centred(estimator))
    is_new_class = was_unseen & (stream.classes.n_rows > 0)
    n_prototypes = stream.classes.prototype_counts(estimator.prototypes_per_class)
    check_size(estimator, X.shape[1], X.shape[1], n_prototypes, in_memory=False)
    coordinates = stream.coordinates
    assert coordinates is not None and stream.recent is not None

    def objective_on(chunk: Chunk) -> Objective:
        rows = LocalRows.split(chunk).map(encode, coordinates, np.float64)
        return objective_of(estimator, rows, stream.classes, n_prototypes, coordinates.span)

    with row_threads():
        recent_objective = objective_on(stream.recent)
        objective = replace(recent_objective, rows=objective_on(piece).rows)
        start = _start_of_epoch(estimator, stream, objective, is_new_class)
        solver = solver_of(estimator)
        if not isinstance(solver, StochasticSolver):
            solver = MiniBatch()
        costs = [] if is_first else list(estimator.history_["cost"])
        solver.check(objective)
        stream.parameters = solver.resume(
            objective, start, stream.memory, 1, stream.rng, lambda cost, _: costs.append(cost)
        )
        solution = stream.parameters._replace(omega=stream.without_constant_columns(stream.parameters.omega))
        model, _ = freeze(recent_objective, coordinates, solution, stream.classes)
    if estimator.calibration == "auto":
        model = sharpened(model, _held_out_factor(estimator, stream, piece))
    if not is_first:
        model = replace(model, decision=estimator.model_.decision, prior_shift=estimator.model_.prior_shift)
    forget(estimator, "reference_", "provenance_")
    store_fit(estimator, model, stream.classes, {"cost": np.array(costs)}, stream)


def _check_can_continue(estimator: ConfiguredLVQ, is_first: bool) -> None:
    """Refuse settings that need all rows at once, and a model whose decision more training would outdate."""
    if (is_sparse(estimator) or is_scaled(estimator)) and is_first:
        raise InputError("sparsity and scale need all rows. Call fit first; partial_fit keeps what it chose.")
    if estimator.shrinkage:
        raise InputError("shrinkage joins two fits to all rows, which partial_fit cannot continue. Call fit.")
    decision = None if is_first else estimator.model_.decision
    if decision is not None and (decision.cutoff or decision.prevalence):
        raise InputError(
            "This model has a cut-off or a prevalence, which more training would outdate. Run its study again."
        )


def _open_stream(estimator: ConfiguredLVQ, classes: ArrayLike | None) -> Stream:
    """The stream to add a piece to: an empty one at the first call, which must name all the classes."""
    if not hasattr(estimator, "model_"):
        if classes is None:
            raise InputError("The first call to partial_fit needs classes, the list of all labels.")
        labels = np.unique(plain_labels(classes))
        empty = Classes(labels, np.zeros(len(labels), dtype=int), np.zeros(len(labels)))
        empty.check_several()
        return Stream(empty, generator(estimator.random_state))
    if classes is not None and not np.array_equal(np.unique(classes), estimator.classes_):
        raise InputError(f"classes={classes!r} is not the same as before, {estimator.classes_.tolist()}.")
    return stream_of(estimator)


def _start_of_epoch(estimator: ConfiguredLVQ, stream: Stream, objective: Objective, is_new_class: Array) -> Parameters:
    """The parameters to go on from. The prototypes of a class whose first rows are in this piece start afresh."""
    assert stream.coordinates is not None
    if not hasattr(estimator, "model_"):
        _, start = start_of(estimator, objective, stream.coordinates, stream.rng)
        return start
    start = objective.resumed(estimator.model_) if stream.parameters is None else stream.parameters
    if len(start.prototypes) != len(objective.prototype_classes):
        raise InputError("prototypes_per_class has changed since training began. Call fit to start again.")
    is_new_prototype = is_new_class[objective.prototype_classes]
    if not is_new_prototype.any():
        return start
    fresh = start_prototypes(estimator.prototype_init, objective, stream.coordinates, stream.rng)
    return start._replace(prototypes=np.where(is_new_prototype[:, None], fresh, start.prototypes))


def _held_out_factor(estimator: ConfiguredLVQ, stream: Stream, piece: Chunk) -> float:
    """The factor on the logits, at most 1, that undoes the flattery of the training rows.

    Twins of the estimator train alongside it, each without one fold of the rows, until the rows are too many to
    flatter. A row's fold follows from its values, so a second epoch leaks nothing.
    """
    most_prototypes = int(np.max(stream.classes.prototype_counts(estimator.prototypes_per_class)))
    if len(stream.seen) >= _ROWS_A_FEATURE * piece.X.shape[1] * most_prototypes:
        stream.twins = []
        return 1.0
    hashes = fingerprints(piece.X)
    stream.seen = np.union1d(stream.seen, hashes)
    if not stream.twins:
        stream.twins = [_twin(estimator) for _ in range(_FOLDS)]
    labels = stream.classes.labels
    for fold, twin in enumerate(stream.twins):
        train = hashes % _FOLDS != fold
        if train.any():
            with collecting():  # the model itself gives any warning that matters
                train_on_piece(twin, piece.X[train], labels[piece.y[train]], labels, piece.weight[train])
    held_out = _held_out_logits(stream, stream.classes.class_weights(estimator.class_weight))
    return min(1.0, Calibration(held_out).factor)


def _held_out_logits(stream: Stream, class_weights: Array) -> Chunk:
    """The logits of each distinct recent row, from the twin that leaves out its fold, if that twin has been trained."""
    assert stream.recent is not None
    hashes, distinct = np.unique(fingerprints(stream.recent.X), return_index=True)
    X, y, weight = (part[distinct] for part in stream.recent)
    fold_of = hashes % _FOLDS
    folds = [fold for fold in np.unique(fold_of) if hasattr(stream.twins[fold], "model_")]
    splits = [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in folds]

    def twin_logits(_train: Array, test: Array) -> Array:
        twin = stream.twins[fold_of[test[0]]]
        return twin.model_.logits(X[test])

    no_logits = np.full((len(y), len(class_weights)), np.nan)
    return cross_fit(Chunk(no_logits, y, weight * class_weights[y]), splits, twin_logits)


def _twin(estimator: ConfiguredLVQ) -> ConfiguredLVQ:
    """A copy of the estimator that takes plain arrays, draws its own random numbers and has no twins itself."""
    twin = with_fields(estimator, _stream=None, without=("feature_names_in_", "column_names_"))
    return twin.set_params(calibration="training", random_state=0)
