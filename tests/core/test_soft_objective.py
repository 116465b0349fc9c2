"""The soft loss and the sparse solver, against finite differences, definitions and optimality conditions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from core.test_objective import ANGLES, CLASSES, METRICS, problem
from lvqkit.core.losses.soft import SoftLoss
from lvqkit.core.metrics import Diagonal, LocalMatrices, Matrix
from lvqkit.core.penalties.columns import ColumnLasso
from lvqkit.core.penalties.log_det import LogDet
from lvqkit.core.rows import Chunk, LocalRows
from lvqkit.core.soft_objective import SoftObjective
from lvqkit.solvers.path import penalty_at, sparse_path
from lvqkit.training.false_features import false_share
from support import blobs


@pytest.mark.parametrize("name", METRICS | ANGLES)
def test_gradient_matches_finite_differences(name):
    margin, point = problem(name, "identity", 0.3)
    rng = np.random.default_rng(2)
    parts = vars(replace(margin, loss=SoftLoss()))
    objective = SoftObjective(**parts, ridge=0.1, tether=0.2, anchors=rng.normal(size=(5, 6)))
    point = point._replace(omega=0.3 * point.omega, offsets=rng.normal(size=5))
    gradient = objective(point)[1].flatten()
    for _ in range(8):
        step = point.shaped(rng.normal(size=gradient.size))
        if name == "euclidean":  # only its scale is learned
            step.omega[:] = step.omega.flat[0]
        if "symmetric" in name:
            step.omega[:] = step.omega + step.omega.mT
        ahead, behind = (objective(point.shaped(point.flatten() + h * step.flatten()))[0] for h in (1e-6, -1e-6))
        assert_allclose(gradient @ step.flatten(), (ahead - behind) / 2e-6, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("owners", [CLASSES, np.array([0, 1])], ids=["mixture", "two prototypes"])
@pytest.mark.parametrize("size", [1, 1e4])
def test_loss_is_the_mixtures_log_likelihood_at_any_distance(owners, size):
    rng = np.random.default_rng(0)
    distances, y, weight = size * rng.random((30, len(owners))), np.arange(30) % 2, rng.random(30)
    logs = np.where(y[:, None] == owners, special.log_softmax(-distances, axis=1), -np.inf)
    value, slopes = SoftLoss()(distances, owners, y, weight)
    assert_allclose(value, -weight @ special.logsumexp(logs, axis=1))
    assert_allclose(
        slopes.T, weight * (special.softmax(logs, axis=1) - special.softmax(-distances, axis=1)).T, atol=1e-12
    )


def test_the_proximal_step_is_the_least_of_its_problem():
    rng, penalty = np.random.default_rng(0), ColumnLasso(0.4, 0.2)
    omega = rng.normal(size=(2, 3, 8)) * np.linspace(0.1, 1, 8)
    found, value = penalty.step(omega, 0.7)
    assert value == pytest.approx(penalty.value(found)) and 0 < (found != 0).any(axis=(0, 1)).sum() < 8
    others = found + 1e-3 * rng.normal(size=(300, *omega.shape)) * (rng.random((300, 1, 1, 8)) < 0.3)
    least, *rest = (penalty.value(one) + ((one - omega) ** 2).sum() / 1.4 for one in (found, *others))
    assert least <= min(rest) + 1e-12


@pytest.mark.parametrize(
    ("metric", "rank"), [(Diagonal(), 12), (Matrix(), 12), (Matrix(), 1), (LocalMatrices((0, 1, 2, 3)), 12)], ids=str
)
def test_sparse_solutions_meet_their_optimality_conditions(metric, rank):
    X, y = blobs(150, 12, n_classes=3, shift=1)
    rows = LocalRows.split(Chunk((X - X.mean(axis=0)) / X.std(axis=0), y, np.full(150, 1 / 150)))
    objective = SoftObjective(rows, metric, SoftLoss(), LogDet(0), np.arange(3), np.ones(12), ridge=0.1)
    strengths = [0.01, 0.05, 0.2]
    for strength, point in zip(strengths, sparse_path(objective, rank, strengths, tolerance=1e-5), strict=True):
        penalty, gradient = penalty_at(objective, strength), objective.with_free_omega(point)[1]
        omega, slope = point.omega.reshape(-1, 12), gradient.omega.reshape(-1, 12)
        lengths = np.linalg.norm(omega, axis=0)
        used, pull = lengths > 0, penalty.strength * lengths.sum()
        balance = slope[:, used] + (pull / lengths[used] + penalty.ridge) * omega[:, used]
        assert np.abs(balance).max() < 1e-4 and np.abs(gradient.offsets).max() < 1e-4
        assert (np.linalg.norm(slope[:, ~used], axis=0) <= pull + 1e-6).all()
    assert used[0] and not used.all()


def test_the_false_share_is_near_that_of_the_columns_known_to_be_noise():
    strengths, y = np.array([0.03, 0.08]), np.arange(200) % 2
    expected, counted = np.zeros(2), np.zeros(2)
    for seed in range(8):
        X = np.random.default_rng(seed).normal(size=(200, 100))
        X[:, :5] += y[:, None]
        rows = LocalRows.split(Chunk((X - X.mean(axis=0)) / X.std(axis=0), y, np.full(200, 1 / 200)))
        objective = SoftObjective(rows, Matrix(), SoftLoss(), LogDet(0), np.arange(2), np.ones(100), ridge=0.1)
        for i, point in enumerate(sparse_path(objective, 1, strengths)):
            used = point.omega[0, 0] != 0
            expected[i] += false_share(objective, point, strengths[i], None) * used.sum()
            counted[i] += used[5:].sum()
    assert counted[0] > 3 * counted[1] > 0
    assert expected == pytest.approx(counted, rel=0.3, abs=4)
