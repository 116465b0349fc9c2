"""From a classifier's settings to the parts that train it. A subclass only chooses the metric."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.checks import check_choice, check_count, check_number
from lvqkit._base.errors import InputError
from lvqkit._base.limits import check_limit
from lvqkit._base.notes import Note, Option
from lvqkit._base.protocols import ClassWeight
from lvqkit.core.calibration import calibrated
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.losses.base import Loss
from lvqkit.core.losses.margin import ACTIVATIONS, MarginLoss
from lvqkit.core.losses.soft import SoftLoss
from lvqkit.core.metrics.base import Metric, normalized
from lvqkit.core.model import Model
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.penalties.base import Penalty
from lvqkit.core.penalties.log_det import LogDet
from lvqkit.core.preprocessing.scale import SCALES
from lvqkit.core.preprocessing.span import Span
from lvqkit.core.rows import Chunk, Rows, Sums
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.state import with_fields
from lvqkit.solvers.base import Solver
from lvqkit.solvers.lbfgs import LBFGS
from lvqkit.solvers.minibatch import MiniBatch
from lvqkit.solvers.online import Online
from lvqkit.training.inputs import Classes, generator
from lvqkit.training.starts import start_omega, start_prototypes
from lvqkit.training.stream import Stream

SOLVERS: dict[str, type[Solver]] = {"lbfgs": LBFGS, "online": Online, "minibatch": MiniBatch}
Configured = TypeVar("Configured", bound="ConfiguredLVQ")
AUTO_PENALTY = 0.04  # η times the rank, for regularization="auto"
_COPIES = 24  # of the parameters, that L-BFGS holds
_ROUNDING = 1e-12  # of a typical distance
# The strengths of the soft loss's two priors, each to be divided by the number of observations.
_RIDGE = 20.0  # on the scale of Ω
_TETHER = 100.0  # on the prototypes' distance from their start


class ConfiguredLVQ(FittedLVQ):
    """A classifier's settings, and the choices that a subclass may override. The functions below read both."""

    # Settings that only some subclasses take; the others keep these values.
    regularization: float | str = 0.0
    omega_init: str | ArrayLike = "auto"
    monotone: bool = False
    shrinkage: float = 0.0

    scale: str
    prototypes_per_class: int | Mapping[Any, int]
    activation: str
    beta: float
    solver: str | Solver
    prototype_init: str | ArrayLike
    standardize: bool
    class_weight: ClassWeight
    calibration: str
    history: str
    random_state: Seed
    verbose: bool
    history_: dict[str, Array]
    _stream: Stream | None = None

    def _metric(self, counts: Array) -> Metric:
        """The metric for so many prototypes in each class."""
        raise NotImplementedError

    def _diagonal(self) -> "ConfiguredLVQ":
        """The unfitted model that `shrinkage` draws this one towards."""
        raise NotImplementedError

    def _loss(self, negligible: float) -> Loss:
        """The loss, given a distance that is small enough to be rounding error."""
        check_choice("loss", self.loss, ("margin", "soft"))
        if self.loss == "soft":
            return SoftLoss()
        check_choice("activation", self.activation, ACTIVATIONS)
        return MarginLoss(self.activation, check_number("beta", self.beta, positive=True), negligible)

    def _penalty(self, width: int) -> Penalty:
        """The penalty on Ω, for rows of `width` training coordinates."""
        return LogDet(self._eta(width))

    def _eta(self, width: int) -> float:
        """The strength η of the penalty −(η/2) ln det(ΩΩᵀ)."""
        if isinstance(self.regularization, str):
            check_choice("regularization", self.regularization, ("auto",), "a number")
            return AUTO_PENALTY / rank_of(self, width)
        return check_number("regularization", self.regularization)

    @property
    def _centres(self) -> bool:
        """Whether each column's mean is subtracted before training."""
        return True

    def set_params(self, **params: object) -> Self:
        """Change settings, as in scikit-learn. `solver__name` also works when the solver is given by name.

        Parameters
        ----------
        **params : object

        Returns
        -------
        self
        """
        solver = params.get("solver", self.solver)
        if isinstance(solver, str) and solver in SOLVERS and any(key.startswith("solver__") for key in params):
            params["solver"] = SOLVERS[solver]()
        return super().set_params(**params)


def metric_of(estimator: ConfiguredLVQ, n_prototypes: Array | None = None) -> Metric:
    """The metric that the estimator trains for so many prototypes in each class; by default, one in each of two."""
    if n_prototypes is None:
        n_prototypes = np.ones(2, dtype=int)
    return estimator._metric(n_prototypes)


def loss_of(estimator: ConfiguredLVQ, typical_distance: float = 1.0) -> Loss:
    """The loss that the estimator trains by, for distances of about this size."""
    return estimator._loss(_ROUNDING * typical_distance)


def diagonal_of(estimator: ConfiguredLVQ) -> ConfiguredLVQ:
    """A new, unfitted model of the kind that `shrinkage` draws the estimator towards."""
    return estimator._diagonal()


def solver_of(estimator: ConfiguredLVQ) -> Solver:
    """The solver object that the setting `solver` is or names."""
    if isinstance(estimator.solver, Solver):
        return estimator.solver
    check_choice("solver", estimator.solver, tuple(SOLVERS), "a solver object")
    return SOLVERS[estimator.solver]()


def rank_of(estimator: ConfiguredLVQ, width: int) -> int:
    """The rank of Ω for rows of `width` training coordinates: `n_components`, but at most the width."""
    n_components = estimator.n_components
    if n_components is None:
        return width
    n_features = estimator.n_features_in_
    if check_count("n_components", n_components) > n_features:
        text = "{@n_components=rank} exceeds the table's features (n_features={most})."
        raise InputError(Note("high_rank", text, "Lower it.", rank=n_components, most=n_features))
    if getattr(estimator, "symmetric", False) and n_components < n_features:
        raise InputError("A symmetric Ω is square, so symmetric=True needs n_components=None.")
    return min(n_components, width)


def is_centred(estimator: ConfiguredLVQ) -> bool:
    """Whether the estimator subtracts each column's mean before training."""
    return estimator._centres


def is_scaled(estimator: ConfiguredLVQ) -> bool:
    """Whether `scale` asks for a transformation of the columns, such as their logarithms."""
    check_choice("scale", estimator.scale, SCALES)
    return estimator.scale != "linear"


def is_sparse(estimator: ConfiguredLVQ) -> bool:
    """Whether `sparsity` asks for a choice of features. Refuses a metric or a loss that cannot make one."""
    if isinstance(estimator.sparsity, str):
        check_choice("sparsity", estimator.sparsity, ("auto",), "a number")
    elif not check_number("sparsity", estimator.sparsity):
        return False
    if not metric_of(estimator).can_be_sparse:
        text = "{@sparsity} needs learned relevances under a squared distance, and {name} has none."
        raise InputError(Note("cannot_be_sparse", text, "Use GRLVQ, GMLVQ or LGMLVQ.", name=type(estimator).__name__))
    if not loss_of(estimator).has_scale:
        text = "{@sparsity} needs the soft loss: the margin loss ignores the size of Ω, which the penalty acts on."
        raise InputError(Note("needs_soft_loss", text, "Add {@loss=soft}.", answers=[Option("loss", "soft")]))
    return True


def check_size(
    estimator: ConfiguredLVQ, n_rows: int, n_features: int, n_prototypes: Array, in_memory: bool = True
) -> None:
    """Refuse a model that would pass the limit on prototypes or on memory. `n_prototypes` is for each class."""
    total = int(n_prototypes.sum(dtype=float))
    check_limit("LVQKIT_MAX_PROTOTYPES", total, "The model would have", "Lower {@prototypes_per_class}.")
    metric = metric_of(estimator, n_prototypes)
    if metric.mixes_features:
        width = min(n_features, n_rows)
        rank = min(width, estimator.n_components if isinstance(estimator.n_components, Integral) else width)
        matrix_size = rank * width
    else:
        width = n_features
        matrix_size = width
    n_matrices = int(metric.matrix_of(total)[-1] + 1)
    n_parameters = n_matrices * matrix_size + total * width
    n_distances = n_rows * total if in_memory else 0
    n_bytes = 8 * (_COPIES * n_parameters + 2 * n_distances)
    remedy = "Use fewer prototypes, one matrix, or a lower {@n_components}."
    check_limit("LVQKIT_MAX_MEMORY", n_bytes, f"The model would need {n_bytes / 1e9:,.1f} GB,", remedy)


def check_trainable(estimator: ConfiguredLVQ, n_rows: int, n_features: int, n_prototypes: Array) -> None:
    """Refuse settings that do not go together, or that would pass a limit on a table of this size."""
    check_size(estimator, n_rows, n_features, n_prototypes)
    is_sparse(estimator)


def objective_of(
    estimator: ConfiguredLVQ, rows: Rows, classes: Classes, n_prototypes: Array, span: Span, groups: Array | None = None
) -> Objective:
    """The cost that the estimator minimises on rows in training coordinates.

    Each row's weight is multiplied by its class's, and the products are scaled to sum to 1.
    """
    class_weights = classes.class_weights(estimator.class_weight)
    total_weight, squares = rows.map(_reweigh, class_weights).sum(_weight_and_squares)
    rows = rows.map(_reweigh, class_weights / total_weight)
    # Only the first piece of a stream can have no spread at all.
    variances = squares / total_weight if squares.any() else np.ones(span.n_dimensions)
    metric = metric_of(estimator, n_prototypes)
    prototype_classes = np.repeat(np.arange(len(n_prototypes)), n_prototypes)
    loss = loss_of(estimator, metric.typical_distance(variances))
    penalty = estimator._penalty(span.n_dimensions)
    if not loss.has_scale:
        return Objective(rows, metric, loss, penalty, prototype_classes, variances, monotone=bool(estimator.monotone))
    n_observations = classes.sizes.sum() if groups is None else len(np.unique(groups))
    ridge = _RIDGE / n_observations
    tether = _TETHER / n_observations
    mean_variance = variances.sum() / span.active.sum()
    unit = metric.typical_distance(np.array([mean_variance]))
    return SoftObjective(rows, metric, loss, penalty, prototype_classes, variances, ridge, tether, unit)


def start_of(
    estimator: ConfiguredLVQ, objective: Objective, coordinates: Coordinates, rng: np.random.Generator
) -> tuple[Objective, Parameters]:
    """The objective and the parameters with which training begins, from `prototype_init` and `omega_init`."""
    prototypes = start_prototypes(estimator.prototype_init, objective, coordinates, rng)
    rank = rank_of(estimator, coordinates.span.n_dimensions)
    omega = start_omega(estimator.omega_init, objective, coordinates.span, prototypes, rank, rng)
    return objective.started(prototypes, omega)


def freeze(
    objective: Objective, coordinates: Coordinates, solution: Parameters, classes: Classes
) -> tuple[Model, Rows]:
    """The model of a solution, calibrated on the objective's rows, and those rows' distances to its prototypes."""
    prototypes = solution.prototypes.copy()
    omega = normalized(solution.omega)
    link = objective.link(solution)
    model = Model(coordinates, objective.metric, prototypes, objective.prototype_classes, omega, link)
    distances = objective.rows.map(_distances, objective.metric, prototypes, omega)
    return calibrated(model, distances, classes.sizes), distances


def store_fit(
    estimator: ConfiguredLVQ, model: Model, classes: Classes, history: dict[str, Array], stream: Stream | None = None
) -> None:
    """Set the estimator's fitted attributes, and the stream that its next `partial_fit` continues."""
    eta = estimator._eta(model.span.n_dimensions)
    estimator.model_ = model
    estimator.regularization_ = eta
    estimator.classes_ = classes.labels
    estimator.class_count_ = classes.n_rows
    estimator.class_weight_sum_ = classes.weight
    estimator.history_ = history
    estimator.n_iter_ = len(history["cost"])
    estimator._stream = stream


def stream_of(estimator: ConfiguredLVQ) -> Stream:
    """The stream that a fitted estimator continues: that of its last `partial_fit`, or a new one in its coordinates."""
    stream = estimator._stream
    if stream is not None:
        return stream
    classes = Classes(estimator.classes_, estimator.class_count_, estimator.class_weight_sum_)
    return Stream(classes, generator(estimator.random_state), estimator.model_.coordinates)


def holding(estimator: Configured, model: Model, classes: Classes) -> Configured:
    """A fitted copy of the estimator that holds a model which was found without training."""
    fitted = with_fields(estimator, n_features_in_=model.span.n_features)
    store_fit(fitted, model, classes, {"cost": np.zeros(0)})
    return with_fields(fitted, regularization_=0.0)


def encode(chunk: Chunk, coordinates: Coordinates, dtype: type) -> Chunk:
    """The chunk in training coordinates, as a contiguous array of this type."""
    return chunk._replace(X=np.ascontiguousarray(coordinates.encode(chunk.X), dtype=dtype))


def _distances(chunk: Chunk, metric: Metric, prototypes: Array, omega: Array) -> Chunk:
    """The chunk with each row's distances to the prototypes in place of its values."""
    dtype = chunk.X.dtype
    return chunk._replace(X=metric.distances(chunk.X, prototypes.astype(dtype), omega.astype(dtype)))


def _reweigh(chunk: Chunk, class_weights: Array) -> Chunk:
    """The chunk with each row's weight multiplied by its class's."""
    return chunk._replace(weight=chunk.weight * class_weights[chunk.y])


def _weight_and_squares(chunk: Chunk) -> Sums:
    """Σ wᵢ, and Σ wᵢ xᵢⱼ² for each column j."""
    return chunk.weight.sum(), chunk.weight @ np.square(chunk.X)
