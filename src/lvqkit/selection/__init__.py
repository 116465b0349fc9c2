"""Feature selection from learned relevances."""

from lvqkit.selection.auto import AutoLVQ
from lvqkit.selection.nafes import NafesSelector
from lvqkit.selection.panel import PanelSelector
from lvqkit.selection.stability import Stability, resample_stability

__all__ = ["AutoLVQ", "NafesSelector", "PanelSelector", "Stability", "resample_stability"]
