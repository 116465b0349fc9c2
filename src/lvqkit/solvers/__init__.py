"""Training algorithms. A solver gets an objective and a start, and returns a solution."""

from lvqkit.solvers.lbfgs import LBFGS

__all__ = ["LBFGS"]
