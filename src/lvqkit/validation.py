"""Ways to score a model while choosing between models."""

from lvqkit.resampling.mutation import mutation_score
from lvqkit.resampling.schemes import CrossValidation, Holdout, Mutation

__all__ = ["CrossValidation", "Holdout", "Mutation", "mutation_score"]
