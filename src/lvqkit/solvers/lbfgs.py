"""Limited-memory BFGS (Nocedal and Wright 2006, section 7.2).

SciPy's L-BFGS-B takes no preconditioner, cannot back away from an infinite cost, and on a small table spends
longer on an iteration than the objective does.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy, ddot

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count, check_number
from lvqkit.core.objective import Objective, Parameters
from lvqkit.solvers.base import Observer, Solution, Solver

ROUGH_TOL = 1e-2  # from which single precision will do
_MEMORY = 8  # pairs
_WINDOW = 5  # iterations, over which the gain is judged
_MOST_TRIALS = 12  # of one line search


class _Pair(NamedTuple):
    """What one iteration has shown of the curvature."""

    step: Array  # s
    change: Array  # y, the change in the gradient over the step
    curvature: float  # sᵀy


class _Iterate(NamedTuple):
    """A vector of all parameters, with the cost and the gradient there."""

    point: Array
    cost: float
    gradient: Array


class LBFGS(Solver):
    """Full-batch quasi-Newton training: the default, with no rates to tune.

    Parameters
    ----------
    max_iter : int, default=1000
        The most iterations. Reaching it gives a `ConvergenceWarning`.
    tol : float, default=3e-3
        Stop when five iterations together gain less than this share of all that was gained so far. From 0.01 up, all
        but small tables are trained in single precision.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from lvqkit import GMLVQ
    >>> from lvqkit.solvers import LBFGS
    >>> X, y = load_wine(return_X_y=True)
    >>> GMLVQ(solver=LBFGS(tol=1e-5)).fit(X, y).n_iter_ > GMLVQ().fit(X, y).n_iter_
    True
    """

    def __init__(self, max_iter: int = 1000, tol: float = 3e-3) -> None:
        self.max_iter = max_iter
        self.tol = tol

    def max_steps(self) -> int:
        return check_count("max_iter", self.max_iter)

    def solve(self, objective: Objective, start: Parameters, rng: np.random.Generator, observe: Observer) -> Solution:
        tol = check_number("tol", self.tol)

        def evaluate(point: Array) -> _Iterate:
            cost, gradient = objective(start.shaped(point))
            return _Iterate(point, cost, gradient.flatten())

        scales = objective.step_scales(start).flatten()
        current = evaluate(start.flatten())
        costs = [current.cost]
        pairs: deque[_Pair] = deque(maxlen=_MEMORY)
        for _ in range(self.max_steps()):
            better = _line_search(evaluate, current, _direction(current.gradient, pairs, scales))
            if better is None and pairs:
                # The cost has kinks where a winner changes, which can spoil the remembered curvature.
                pairs.clear()
                better = _line_search(evaluate, current, _direction(current.gradient, pairs, scales))
            if better is not None:
                _remember(pairs, current, better)
                current = better
            costs.append(current.cost)
            observe(current.cost, start.shaped(current.point))
            if better is None or _has_converged(costs, tol):
                return Solution(start.shaped(current.point))
        advice = f"L-BFGS stopped at max_iter={self.max_iter}. Raise it with solver=LBFGS(max_iter=...), or raise tol."
        return Solution(start.shaped(current.point), advice)


def _remember(pairs: deque[_Pair], before: _Iterate, after: _Iterate) -> None:
    """Add an iteration's pair or, if its curvature is not positive, forget all pairs."""
    step = after.point - before.point
    change = after.gradient - before.gradient
    curvature = ddot(step, change)
    if curvature > 0:
        pairs.append(_Pair(step, change, curvature))
    else:
        pairs.clear()


def _has_converged(costs: list[float], tol: float) -> bool:
    """Whether the last few iterations gained at most the share `tol` of all that was gained since the start."""
    n_iterations = len(costs) - 1
    if n_iterations <= _WINDOW:
        return False
    recent_gain = costs[-1 - _WINDOW] - costs[-1]
    total_gain = costs[0] - costs[-1]
    return recent_gain <= tol * total_gain


def _direction(gradient: Array, pairs: deque[_Pair], scales: Array) -> Array:
    """The quasi-Newton direction −Hg, by the two-loop recursion (Nocedal and Wright 2006, algorithm 7.4).

    With D = diag(scales), the initial inverse Hessian is D sᵀy/(yᵀDy) for the last pair. Without a pair, the direction
    is a short step along −Dg.
    """
    direction = -gradient
    if not pairs:
        length = np.sqrt(ddot(gradient, scales * gradient))
        factor = 0.3 / length if length > 1e-12 else 0.0
        return direction * scales * factor
    alphas = []
    for step, change, curvature in reversed(pairs):
        alpha = ddot(step, direction) / curvature
        direction = daxpy(change, direction, a=-alpha)  # direction − α y
        alphas.append(alpha)
    last = pairs[-1]
    direction *= scales * (last.curvature / ddot(last.change, scales * last.change))
    for (step, change, curvature), alpha in zip(pairs, reversed(alphas), strict=True):
        beta = ddot(change, direction) / curvature
        direction = daxpy(step, direction, a=alpha - beta)  # direction + (α − β) s
    return direction


def _line_search(evaluate: Callable[[Array], _Iterate], current: _Iterate, direction: Array) -> _Iterate | None:
    """Shorten the step until the cost falls enough (Armijo's condition). None if it does not fall."""
    slope = ddot(current.gradient, direction)
    if not slope < -1e-15:
        return None
    length = 1.0
    for _ in range(_MOST_TRIALS):
        trial = evaluate(current.point + length * direction)
        if trial.cost <= current.cost + 1e-4 * length * slope:
            return trial
        length *= 0.3
    return None
