"""Every compiled loop. They share one file because Numba's cache does not notice changes in another."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from lvqkit._base.arrays import Array

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning, so that divergence is seen.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
# Indices into the margin loss's `ACTIVATIONS`. The last is swish.
_IDENTITY = 0
_SIGMOID = 1
_SOFTPLUS = 2


def _compiled(function: Callable[..., Any]) -> Any:
    """Compile a function on its first call, and cache it on disk where that is possible."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder can be written: compile in each process instead
        return njit(**_OPTIONS)(function)


_inlined: Any = njit(inline="always", **_OPTIONS)


@_inlined
def _pulls(
    distances: Array, classes: Array, label: int, loss: tuple[int, float, float]
) -> tuple[int, int, float, float, float]:
    """For one row: the winners J and K, φ(μ), the pull ∂φ/∂d_J and the push ∂φ/∂d_K, as in `MarginLoss`.

    `loss` holds the activation's index, β, and the d_J + d_K that counts as zero.
    """
    activation, beta, negligible = loss
    right = -1
    wrong = -1
    for k in range(len(distances)):
        if classes[k] == label:
            if right < 0 or distances[k] < distances[right]:
                right = k
        elif wrong < 0 or distances[k] < distances[wrong]:
            wrong = k
    total = distances[right] + distances[wrong]
    inverse_total = 1.0 / total if total > negligible else 0.0
    mu = (distances[right] - distances[wrong]) * inverse_total
    value = mu
    slope = 1.0
    if activation != _IDENTITY:
        decay = np.exp(-abs(beta * mu))
        sigmoid = (1.0 if mu > 0 else decay) / (1.0 + decay)
        if activation == _SIGMOID:
            value = sigmoid
            slope = beta * sigmoid * (1.0 - sigmoid)
        elif activation == _SOFTPLUS:
            value = max(mu, 0.0) + np.log1p(decay) / beta
            slope = sigmoid
        else:
            value = mu * sigmoid
            slope = sigmoid + mu * beta * sigmoid * (1.0 - sigmoid)
    factor = 2.0 * slope * inverse_total * inverse_total
    return right, wrong, value, factor * distances[wrong], -factor * distances[right]


@_compiled
def diagonal_steps(
    data: tuple[Array, Array, Array],
    order: Array,
    prototypes: Array,
    classes: Array,
    omega: Array,
    loss: tuple[int, float, float],
    rates: tuple[float, float, float],
) -> tuple[float, int]:
    """One step of GRLVQ for each row in `order`. The prototypes and Ω, of shape (1, features), change in place.

    With s_k the row's weight times ∂φ/∂d_k, for the two winners k, and `rates` = (α_w, α_Ω, η):

        w_kj += α_w s_k ω_j² (x_j − w_kj)
        ω_j −= α_Ω (2ω_j Σ_k s_k (x_j − w_kj)² − η/ω_j)

    Then Ω is scaled back to trace Λ = 1. Returns the weighted sum of φ(μ), and the number of wild steps: those that
    doubled the trace, and so were about as long as Ω itself.
    """
    X, y, weight = data
    prototype_rate, metric_rate, eta = rates
    n_prototypes, width = prototypes.shape
    distances = np.empty(n_prototypes)
    cost = 0.0
    n_wild = 0
    for i in order:
        for k in range(n_prototypes):
            total = 0.0
            for j in range(width):
                total += (omega[0, j] * (X[i, j] - prototypes[k, j])) ** 2
            distances[k] = total
        right, wrong, value, pull, push = _pulls(distances, classes, y[i], loss)
        cost += weight[i] * value
        pull = weight[i] * pull
        push = weight[i] * push
        trace = 0.0
        for j in range(width):
            omega_j = omega[0, j]
            to_right = X[i, j] - prototypes[right, j]
            to_wrong = X[i, j] - prototypes[wrong, j]
            prototypes[right, j] += prototype_rate * pull * omega_j * omega_j * to_right
            prototypes[wrong, j] += prototype_rate * push * omega_j * omega_j * to_wrong
            slope = 2.0 * omega_j * (pull * to_right**2 + push * to_wrong**2) - (eta / omega_j if eta else 0.0)
            omega[0, j] = omega_j - metric_rate * slope
            trace += omega[0, j] ** 2
        n_wild += not trace < 2.0  # NaN counts too
        shrink = 1.0 / np.sqrt(trace)
        for j in range(width):
            omega[0, j] *= shrink
    return cost, n_wild


@_compiled
def refresh_inverse(omega: Array, inverse: Array, symmetric: bool, tolerance: float) -> float:
    """Set `inverse` to (Ω⁺)ᵀ. Returns the squared distance that Ω may move before it is off by `tolerance`."""
    gram_inverse = np.linalg.inv(omega @ omega.T)
    exact = gram_inverse @ omega
    rank, width = omega.shape
    size = 0.0  # ‖Ω⁺‖²
    sensitivity = 0.0  # ‖(ΩΩᵀ)⁻¹‖²
    for row in range(rank):
        for j in range(width):
            inverse[row, j] = (exact[row, j] + exact[j, row]) / 2 if symmetric else exact[row, j]
        size += gram_inverse[row, row]
        for j in range(rank):
            sensitivity += gram_inverse[row, j] ** 2
    # To first order ‖ΔΩ⁺‖ ≤ ‖(ΩΩᵀ)⁻¹‖ ‖ΔΩ‖, and ‖Ω⁺‖² is the trace of (ΩΩᵀ)⁻¹.
    return tolerance**2 * size / sensitivity


@_compiled
def matrix_steps(
    data: tuple[Array, Array, Array],
    order: Array,
    prototypes: Array,
    classes: Array,
    omega: Array,
    loss: tuple[int, float, float],
    rates: tuple[float, float, float],
    matrix_of: Array,
    symmetric: bool,
    tolerance: float,
) -> tuple[float, int]:
    """As `diagonal_steps`, for a stack of Ω of shape (matrices, rank, dimensions) (Schneider et al. 2008):

        w_k += α_w s_k Λ(x − w_k)
        Ω −= α_Ω (2 Σ_k s_k Ω(x − w_k)(x − w_k)ᵀ − η(Ω⁺)ᵀ)

    The sum is over the winners that use this Ω. A `symmetric` Ω takes the mean of that step and its transpose. Ω⁺ is
    reused until it may be off by the share `tolerance`.
    """
    X, y, weight = data
    prototype_rate, metric_rate, eta = rates
    n_prototypes = len(prototypes)
    n_matrices, rank, width = omega.shape
    distances = np.empty(n_prototypes)
    differences = np.empty((n_prototypes, width))  # x − w
    projected = np.empty((n_prototypes, rank))  # Ω(x − w)
    weighed = np.empty(width)  # Λ(x − w)
    inverse = np.zeros(omega.shape)  # each matrix's (Ω⁺)ᵀ
    anchor = np.zeros(omega.shape)  # where the matrix was when that was computed
    leeway = np.zeros(n_matrices)  # the squared distance that it may move from there
    stale = np.ones(n_matrices)  # whether it has moved further
    flat = omega.reshape(n_matrices, -1)
    flat_anchor = anchor.reshape(n_matrices, -1)
    penalised = eta * metric_rate > 0
    cost = 0.0
    n_wild = 0
    for i in order:
        for k in range(n_prototypes):
            m = matrix_of[k]
            total = 0.0
            for j in range(width):
                differences[k, j] = X[i, j] - prototypes[k, j]
            for row in range(rank):
                along = 0.0
                for j in range(width):
                    along += omega[m, row, j] * differences[k, j]
                projected[k, row] = along
                total += along * along
            distances[k] = total
        right, wrong, value, pull, push = _pulls(distances, classes, y[i], loss)
        cost += weight[i] * value
        pull = weight[i] * pull
        push = weight[i] * push

        for k, slope in ((right, pull), (wrong, push)):
            m = matrix_of[k]
            for j in range(width):
                weighed[j] = 0.0
            for row in range(rank):
                along = projected[k, row]
                for j in range(width):
                    weighed[j] += along * omega[m, row, j]
            for j in range(width):
                prototypes[k, j] += prototype_rate * slope * weighed[j]
        if not metric_rate:
            continue

        for m in range(n_matrices):
            by_right = -2.0 * metric_rate * pull if matrix_of[right] == m else 0.0
            by_wrong = -2.0 * metric_rate * push if matrix_of[wrong] == m else 0.0
            if not (penalised or by_right or by_wrong):
                continue
            if penalised and stale[m]:
                leeway[m] = refresh_inverse(omega[m], inverse[m], symmetric, tolerance)
                for j in range(rank * width):
                    flat_anchor[m, j] = flat[m, j]
            if symmetric:
                by_right = by_right / 2
                by_wrong = by_wrong / 2
                for row in range(rank):
                    a = by_right * differences[right, row]
                    b = by_wrong * differences[wrong, row]
                    for j in range(width):
                        omega[m, row, j] += a * projected[right, j] + b * projected[wrong, j]
            lift = metric_rate * eta
            for row in range(rank):
                a = by_right * projected[right, row]
                b = by_wrong * projected[wrong, row]
                for j in range(width):
                    omega[m, row, j] += (
                        a * differences[right, j] + b * differences[wrong, j] + lift * inverse[m, row, j]
                    )
            trace = 0.0
            for j in range(rank * width):
                trace += flat[m, j] ** 2
            n_wild += not trace < 2.0  # NaN counts too
            shrink = 1.0 / np.sqrt(trace)
            for j in range(rank * width):
                flat[m, j] *= shrink
            if penalised:
                moved = 0.0
                for j in range(rank * width):
                    moved += (flat[m, j] - flat_anchor[m, j]) ** 2
                stale[m] = moved >= leeway[m]
    return cost, n_wild
