"""Training algorithms. A solver gets an objective and a start, and returns a solution."""

from lvqkit.solvers.lbfgs import LBFGS
from lvqkit.solvers.minibatch import MiniBatch
from lvqkit.solvers.online import Online

__all__ = ["LBFGS", "MiniBatch", "Online"]
