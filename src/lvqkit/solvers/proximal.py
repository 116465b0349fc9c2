"""Proximal gradient steps on Ω and the offsets, for a penalty that takes columns away. The prototypes stay put.

A step of length t takes Ω to prox_t(Ω − t ∂cost/∂Ω). The lengths are those of Barzilai and Borwein (1988), under a line
search that need not lower the cost at every step, as in SpaRSA (Wright, Nowak and Figueiredo 2009).
"""

from collections import deque

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.metrics.base import column_lengths
from lvqkit.core.objective import Parameters
from lvqkit.core.penalties.base import ProximalPenalty
from lvqkit.core.soft_objective import SoftObjective

_MOST_STEPS = 400
_REMEMBERED = 5  # costs. A step need only beat the worst of them, which lets the long steps through
_OFFSET_STEP = 4.0  # beside that of Ω: the inverse of a two-class loss's greatest curvature
_BOLDEST = 0.4  # of the largest entry. A column that one step throws to zero may never return
_WORTH_NARROWING = 100  # columns that have become zero


class Descent:
    """Holds a solution, and moves it as the penalty changes. Only the columns that are not zero are worked on."""

    def __init__(self, objective: SoftObjective, start: Parameters) -> None:
        self.objective = objective
        self.parameters = start
        self.length = 0.1 / objective.unit  # of the next step
        self.cost, self.gradient = objective.with_free_omega(start)

    def solve(self, penalty: ProximalPenalty, tolerance: float) -> Parameters:
        """Descend until a step moves no entry by more than `tolerance` times its length, and no column would return."""
        columns = self._working_set(penalty)
        for _ in range(_MOST_STEPS):
            narrow, is_settled = self._descend(columns, penalty, tolerance)
            omega = np.zeros_like(self.parameters.omega)
            omega[..., columns] = narrow.omega
            self.parameters = Parameters(self.parameters.prototypes, omega, narrow.offsets)
            self.cost, self.gradient = self.objective.with_free_omega(self.parameters)
            next_columns = self._working_set(penalty)
            if is_settled and not (next_columns & ~columns).any():
                break
            columns = next_columns
        return self.parameters

    def _working_set(self, penalty: ProximalPenalty) -> Array:
        """A mask of the columns that are not zero, now or after one more step."""
        omega = self.parameters.omega
        stepped, _ = penalty.step(omega - self.length * self.gradient.omega, self.length)
        return column_lengths(omega) + column_lengths(stepped) > 0

    def _descend(self, columns: Array, penalty: ProximalPenalty, tolerance: float) -> tuple[Parameters, bool]:
        """Take steps on the columns in a mask. Returns their parameters, and False if it stopped only to drop some."""
        objective = self.objective.on_columns(columns)
        point = on_columns(self.parameters, columns)
        gradient = on_columns(self.gradient, columns)
        unit = objective.unit
        width = point.prototypes.shape[1]
        offset_ratio = _OFFSET_STEP * unit  # the offsets' step length over that of Ω
        recent_costs = deque([self.cost + penalty.value(point.omega)], maxlen=_REMEMBERED)
        for n_steps in range(_MOST_STEPS):
            prototypes, omega, offsets = point
            # Shorten the step until it is not too bold, and lowers the cost enough.
            while True:
                new_omega, new_penalty = penalty.step(omega - self.length * gradient.omega, self.length)
                move = new_omega - omega
                largest_move = np.abs(move).max()
                if largest_move > _BOLDEST * np.abs(omega).max():
                    self.length *= 0.5
                    continue
                new_offsets = offsets - offset_ratio * self.length * gradient.offsets
                new_point = Parameters(prototypes, new_omega, new_offsets)
                new_cost, new_gradient = objective.with_free_omega(new_point)
                offset_move = new_offsets - offsets
                squared_move = np.vdot(move, move) + offset_move @ offset_move / offset_ratio
                if new_cost + new_penalty <= max(recent_costs) - 1e-4 * squared_move / self.length:
                    break
                if self.length * unit < 1e-9:  # rounding hides any further gain
                    self.length = 0.1 / unit
                    return point, True
                self.length *= 0.3
            recent_costs.append(new_cost + new_penalty)
            if max(largest_move / np.sqrt(unit), np.abs(offset_move).max() / offset_ratio) <= tolerance * self.length:
                return new_point, True

            # For the move s and the gradient's change y, the next length is sᵀy/yᵀy and sᵀs/sᵀy in turn.
            change = new_gradient.omega - gradient.omega
            offset_change = new_gradient.offsets - gradient.offsets
            curvature = np.vdot(move, change) + offset_move @ offset_change
            if curvature <= 0:
                length = 2 * self.length
            elif n_steps % 2:
                length = squared_move / curvature
            else:
                length = curvature / (np.vdot(change, change) + offset_ratio * offset_change @ offset_change)
            self.length = min(length, 100 / unit)
            point = new_point
            gradient = new_gradient
            if width > _WORTH_NARROWING and 2 * np.count_nonzero(column_lengths(new_omega)) < width - _WORTH_NARROWING:
                return point, False
        return point, True


def on_columns(parameters: Parameters, columns: Array) -> Parameters:
    """The parameters, or a gradient, on the columns in a mask."""
    prototypes, omega, offsets = parameters
    return Parameters(prototypes.compress(columns, axis=-1), omega.compress(columns, axis=-1), offsets)
