"""Limited-memory BFGS.

SciPy's L-BFGS-B takes no preconditioner, cannot back away from an infinite cost, and on a small table spends
longer on an iteration than the objective does.
"""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import daxpy, ddot

from lvqkit._base.arrays import Array
from lvqkit._base.checks import check_count, check_number
from lvqkit.core.objective import Objective, Parameters
from lvqkit.solvers.base import Observer, Solution, Solver

ROUGH_TOL = 1e-2  # from which single precision will do
_MEMORY = 8
_WINDOW = 5
_Pair = tuple[Array, Array, float]  # a step, the change in gradient over it, and their product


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

        def evaluate(vector: Array) -> tuple[float, Array]:
            value, gradient = objective(start.shaped(vector))
            return value, gradient.flatten()

        scales = objective.step_scales(start).flatten()
        point = start.flatten()
        cost, gradient = evaluate(point)
        costs = [cost]
        pairs: deque[_Pair] = deque(maxlen=_MEMORY)
        for n_iter in range(1, self.max_steps() + 1):
            found = _line_search(evaluate, point, cost, gradient, _direction(gradient, pairs, scales))
            if found is None and pairs:
                # The cost has kinks where a winner changes, which can spoil the remembered curvature.
                pairs.clear()
                found = _line_search(evaluate, point, cost, gradient, _direction(gradient, pairs, scales))
            if found is not None:
                step, change = found[0] - point, found[2] - gradient
                if (curvature := ddot(step, change)) > 0:
                    pairs.append((step, change, curvature))
                else:
                    pairs.clear()
                point, cost, gradient = found
            costs.append(cost)
            observe(cost, start.shaped(point))
            if found is None or (n_iter > _WINDOW and costs[-1 - _WINDOW] - cost <= tol * (costs[0] - cost)):
                return Solution(start.shaped(point))
        advice = f"L-BFGS stopped at max_iter={self.max_iter}. Raise it with solver=LBFGS(max_iter=...), or raise tol."
        return Solution(start.shaped(point), advice)


def _direction(gradient: Array, pairs: deque[_Pair], scales: Array) -> Array:
    """The two-loop recursion, with `scales` as the shape of the initial inverse Hessian."""
    direction = -gradient
    if not pairs:
        length = np.sqrt(ddot(gradient, scales * gradient))
        return direction * scales * (0.3 / length if length > 1e-12 else 0.0)
    weights = []
    for step, change, curvature in reversed(pairs):
        weights.append(ddot(step, direction) / curvature)
        direction = daxpy(change, direction, a=-weights[-1])
    _, change, curvature = pairs[-1]
    direction *= scales * (curvature / ddot(change, scales * change))
    for (step, change, curvature), weight in zip(pairs, reversed(weights), strict=True):
        direction = daxpy(step, direction, a=weight - ddot(change, direction) / curvature)
    return direction


def _line_search(
    evaluate: Callable[[Array], tuple[float, Array]], point: Array, cost: float, gradient: Array, direction: Array
) -> tuple[Array, float, Array] | None:
    """Shorten the step until the cost falls enough (Armijo). None if it does not fall."""
    slope = ddot(gradient, direction)
    if not slope < -1e-15:
        return None
    length = 1.0
    for _ in range(12):
        trial = point + length * direction
        trial_cost, trial_gradient = evaluate(trial)
        if trial_cost <= cost + 1e-4 * length * slope:
            return trial, trial_cost, trial_gradient
        length *= 0.3
    return None
