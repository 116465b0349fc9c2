"""Displays in scikit-learn's style: `from_...` computes and draws, and `plot(ax=...)` draws again."""

from lvqkit.plots.eigenvalues import EigenvalueDisplay
from lvqkit.plots.projection import ProjectionDisplay
from lvqkit.plots.sweep import SweepDisplay
from lvqkit.plots.training_curve import TrainingCurveDisplay

__all__ = ["EigenvalueDisplay", "ProjectionDisplay", "SweepDisplay", "TrainingCurveDisplay"]
