"""The mathematics, against finite differences and the definitions written out row by row."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cosine

from lvqkit.core.losses.margin import ACTIVATIONS, MarginLoss
from lvqkit.core.metrics import Diagonal, LocalMatrices, Matrix, normalized
from lvqkit.core.metrics.angle import Angle
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.penalties.log_det import LogDet
from lvqkit.core.rows import Chunk, LocalRows

CLASSES = np.array([0, 0, 1, 2, 2])
PER_PROTOTYPE, PER_CLASS = (0, 1, 2, 3, 4, 5), (0, 2, 3, 5)
METRICS = {
    "euclidean": (Diagonal(learned=False), (1, 6)),
    "diagonal": (Diagonal(), (1, 6)),
    "full": (Matrix(), (1, 6, 6)),
    "symmetric": (Matrix(symmetric=True), (1, 6, 6)),
    "limited rank": (Matrix(), (1, 2, 6)),
    "per prototype": (LocalMatrices(PER_PROTOTYPE), (5, 6, 6)),
    "per class": (LocalMatrices(PER_CLASS), (3, 6, 6)),
    "local limited rank": (LocalMatrices(PER_PROTOTYPE), (5, 2, 6)),
    "local symmetric": (LocalMatrices(PER_CLASS, symmetric=True), (3, 6, 6)),
}
ANGLES = {"angle": (Angle(1.5), (1, 6, 6)), "angle, limited rank": (Angle(0.3), (1, 2, 6))}
pytestmark = [
    pytest.mark.parametrize("name", METRICS | ANGLES),
    pytest.mark.parametrize("activation", ACTIVATIONS),
    pytest.mark.parametrize("eta", [0.0, 0.3]),
]


def problem(name, activation, eta, n=40, cuts=(13,)):
    rng = np.random.default_rng(1)
    metric, shape = (METRICS | ANGLES)[name]
    data = Chunk(rng.normal(size=(n, 6)), np.arange(n) % 3, rng.dirichlet(np.ones(n) * 5))
    blocks = [Chunk(*parts) for parts in zip(*(np.split(part, cuts) for part in data), strict=True)]
    omega = np.ones(shape) if name == "euclidean" else rng.normal(size=shape)
    if "symmetric" in name:
        omega = omega + omega.mT
    objective = Objective(LocalRows(blocks), metric, MarginLoss(activation, 3.0), LogDet(eta), CLASSES, np.ones(6))
    return objective, Parameters(rng.normal(size=(5, 6)), omega)


def test_gradient_matches_finite_differences(name, activation, eta):
    objective, point = problem(name, activation, eta)
    gradient = objective(point)[1].flatten()
    rng = np.random.default_rng(2)
    for _ in range(8):
        step = point.shaped(rng.normal(size=gradient.size))
        if name == "euclidean":
            step.omega[:] = 0
        if "symmetric" in name:
            step.omega[:] = step.omega + step.omega.mT
        ahead, behind = (objective(point.shaped(point.flatten() + h * step.flatten()))[0] for h in (1e-7, -1e-7))
        assert_allclose(gradient @ step.flatten(), (ahead - behind) / 2e-7, rtol=1e-5, atol=1e-7)


def test_cost_matches_its_definition(name, activation, eta):
    objective, point = problem(name, activation, eta)
    omegas = [np.diag(omega) if omega.ndim == 1 else omega for omega in normalized(point.omega)]
    owner = {1: [0] * 5, 3: CLASSES, 5: range(5)}[len(omegas)]
    phi = {
        "identity": lambda mu: mu,
        "sigmoid": lambda mu: 1 / (1 + np.exp(-3 * mu)),
        "softplus": lambda mu: np.log(1 + np.exp(3 * mu)) / 3,
        "swish": lambda mu: mu / (1 + np.exp(-3 * mu)),
    }[activation]
    expected = 0.0
    for x, label, weight in zip(*objective.rows.gather(), strict=True):
        d = np.array([np.sum((omegas[m] @ (x - w)) ** 2) for m, w in zip(owner, point.prototypes, strict=True)])
        if name in ANGLES:
            s = objective.metric.steepness
            d = np.array(
                [(np.exp(s * cosine(omegas[0] @ x, omegas[0] @ w)) - 1) / (np.exp(2 * s) - 1) for w in point.prototypes]
            )
        right, wrong = d[label == CLASSES].min(), d[label != CLASSES].min()
        expected += weight * phi((right - wrong) / (right + wrong))
    if name != "euclidean":
        share = min(1, 2 / len(omegas))
        expected -= share * eta / 2 * sum(np.log(np.linalg.det(omega @ omega.T)) for omega in omegas)
    assert_allclose(objective(point)[0], expected, rtol=1e-9)
