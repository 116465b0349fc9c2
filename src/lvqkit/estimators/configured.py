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
from lvqkit.training.inputs import Classes
from lvqkit.training.starts import start_omega, start_prototypes
from lvqkit.training.stream import Stream

SOLVERS: dict[str, type[Solver]] = {"lbfgs": LBFGS, "online": Online, "minibatch": MiniBatch}
Configured = TypeVar("Configured", bound="ConfiguredLVQ")
AUTO_PENALTY = 0.04  # η times the rank, for regularization="auto"
_COPIES = 24  # of the parameters, that L-BFGS holds
_ROUNDING = 1e-12  # of a typical distance
# For the soft loss, divided by the number of observations.
_RIDGE, _TETHER = 20.0, 100.0


class ConfiguredLVQ(FittedLVQ):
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
        raise NotImplementedError

    def _diagonal(self) -> "ConfiguredLVQ":
        """The model that `shrinkage` draws this one towards."""
        raise NotImplementedError

    def _loss(self, negligible: float) -> Loss:
        check_choice("loss", self.loss, ("margin", "soft"))
        if self.loss == "soft":
            return SoftLoss()
        check_choice("activation", self.activation, ACTIVATIONS)
        return MarginLoss(self.activation, check_number("beta", self.beta, positive=True), negligible)

    def _penalty(self, width: int) -> Penalty:
        return LogDet(self._eta(width))

    def _eta(self, width: int) -> float:
        if isinstance(self.regularization, str):
            check_choice("regularization", self.regularization, ("auto",), "a number")
            return AUTO_PENALTY / self._rank(width)
        return check_number("regularization", self.regularization)

    @property
    def _centres(self) -> bool:
        return True

    def _check_size(self, n_rows: int, n_features: int, counts: Array, in_memory: bool = True) -> None:
        n_prototypes = int(counts.sum(dtype=float))
        check_limit("LVQKIT_MAX_PROTOTYPES", n_prototypes, "The model would have", "Lower {@prototypes_per_class}.")
        metric = self._metric(counts)
        width = min(n_features, n_rows) if metric.mixes_features else n_features
        rank = min(width, self.n_components if isinstance(self.n_components, Integral) else width)
        n_numbers = int(metric.matrix_of(n_prototypes)[-1] + 1) * (rank if metric.mixes_features else 1) * width
        needed = 8 * (_COPIES * (n_numbers + n_prototypes * width) + 2 * in_memory * n_rows * n_prototypes)
        remedy = "Use fewer prototypes, one matrix, or a lower {@n_components}."
        check_limit("LVQKIT_MAX_MEMORY", needed, f"The model would need {needed / 1e9:,.1f} GB,", remedy)

    def _is_scaled(self) -> bool:
        check_choice("scale", self.scale, SCALES)
        return self.scale != "linear"

    def _is_sparse(self) -> bool:
        if isinstance(self.sparsity, str):
            check_choice("sparsity", self.sparsity, ("auto",), "a number")
        elif not check_number("sparsity", self.sparsity):
            return False
        if not self._metric(np.ones(2, dtype=int)).can_be_sparse:
            text = "{@sparsity} needs learned relevances under a squared distance, and {name} has none."
            raise InputError(Note("cannot_be_sparse", text, "Use GRLVQ, GMLVQ or LGMLVQ.", name=type(self).__name__))
        if not self._loss(_ROUNDING).has_scale:
            text = "{@sparsity} needs the soft loss: the margin loss ignores the size of Ω, which the penalty acts on."
            raise InputError(Note("needs_soft_loss", text, "Add {@loss=soft}.", answers=[Option("loss", "soft")]))
        return True

    def _objective(
        self, rows: Rows, classes: Classes, counts: Array, span: Span, groups: Array | None = None
    ) -> Objective:
        factors = classes.class_weights(self.class_weight)
        total, squares = rows.map(_reweigh, factors).sum(_squares)
        rows = rows.map(_reweigh, factors / total)
        # Only the first piece of a stream can have no spread at all.
        variances = squares / total if squares.any() else np.ones(span.n_dimensions)
        metric, prototype_classes = self._metric(counts), np.repeat(np.arange(len(counts)), counts)
        loss = self._loss(_ROUNDING * metric.typical_distance(variances))
        parts = rows, metric, loss, self._penalty(span.n_dimensions), prototype_classes, variances
        if not loss.has_scale:
            return Objective(*parts, monotone=bool(self.monotone))
        n_observations = classes.sizes.sum() if groups is None else len(np.unique(groups))
        unit = metric.typical_distance(np.array([variances.sum() / span.active.sum()]))
        return SoftObjective(*parts, _RIDGE / n_observations, _TETHER / n_observations, unit)

    def _start(
        self, objective: Objective, coordinates: Coordinates, rng: np.random.Generator
    ) -> tuple[Objective, Parameters]:
        prototypes = start_prototypes(self.prototype_init, objective, coordinates, rng)
        rank = self._rank(coordinates.span.n_dimensions)
        return objective.started(
            prototypes, start_omega(self.omega_init, objective, coordinates.span, prototypes, rank, rng)
        )

    def _rank(self, width: int) -> int:
        if self.n_components is None:
            return width
        if check_count("n_components", self.n_components) > self.n_features_in_:
            text = "{@n_components=rank} exceeds the table's features (n_features={most})."
            raise InputError(Note("high_rank", text, "Lower it.", rank=self.n_components, most=self.n_features_in_))
        if getattr(self, "symmetric", False) and self.n_components < self.n_features_in_:
            raise InputError("A symmetric Ω is square, so symmetric=True needs n_components=None.")
        return min(self.n_components, width)

    def _solver(self) -> Solver:
        if isinstance(self.solver, Solver):
            return self.solver
        check_choice("solver", self.solver, tuple(SOLVERS), "a solver object")
        return SOLVERS[self.solver]()

    def _keep(self, model: Model, classes: Classes, history: dict[str, Array], stream: Stream | None) -> None:
        self.model_, self.regularization_, self._stream = model, self._eta(model.span.n_dimensions), stream
        self.classes_, self.class_count_, self.class_weight_sum_ = classes.labels, classes.n_rows, classes.weight
        self.history_, self.n_iter_ = history, len(history["cost"])

    def set_params(self, **params: object) -> Self:
        """As in scikit-learn; `solver__name` also works when the solver is given by name.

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


def metric_of(estimator: ConfiguredLVQ) -> Metric:
    """The metric that the estimator would train for two classes with one prototype each."""
    return estimator._metric(np.ones(2, dtype=int))


def loss_of(estimator: ConfiguredLVQ) -> Loss:
    """The loss that the estimator trains by, for distances of about 1."""
    return estimator._loss(_ROUNDING)


def check_trainable(estimator: ConfiguredLVQ, n_rows: int, n_features: int, n_prototypes: Array) -> None:
    """Refuse settings that do not go together, or that would pass a limit on a table of this size."""
    estimator._check_size(n_rows, n_features, n_prototypes)
    estimator._is_sparse()


def holding(estimator: Configured, model: Model, classes: Classes) -> Configured:
    """A fitted copy of the estimator that holds a model which was found without training."""
    fitted = with_fields(estimator, n_features_in_=model.span.n_features)
    fitted._keep(model, classes, {"cost": np.zeros(0)}, None)
    return with_fields(fitted, regularization_=0.0)


def freeze(objective: Objective, coordinates: Coordinates, found: Parameters, classes: Classes) -> tuple[Model, Rows]:
    """The finished model, calibrated on the objective's rows, and their distances."""
    prototypes, omega = found.prototypes.copy(), normalized(found.omega)
    model = Model(coordinates, objective.metric, prototypes, objective.prototype_classes, omega, objective.link(found))
    distances = objective.rows.map(_distances, objective.metric, prototypes, omega)
    return calibrated(model, distances, classes.sizes), distances


def _distances(block: Chunk, metric: Metric, prototypes: Array, omega: Array) -> Chunk:
    return block._replace(X=metric.distances(block.X, prototypes.astype(block.X.dtype), omega.astype(block.X.dtype)))


def encode(block: Chunk, coordinates: Coordinates, dtype: type) -> Chunk:
    return block._replace(X=np.ascontiguousarray(coordinates.encode(block.X), dtype=dtype))


def _reweigh(block: Chunk, factors: Array) -> Chunk:
    return block._replace(weight=block.weight * factors[block.y])


def _squares(block: Chunk) -> Sums:
    return block.weight.sum(), block.weight @ np.square(block.X)
