"""Feature selection from learned relevances."""

from lvqkit.selection.nafes import NafesSelector

__all__ = ["NafesSelector"]
