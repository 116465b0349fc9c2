"""Ways to score a model while choosing between models."""

from lvqkit.validation.mutation import mutation_score
from lvqkit.validation.schemes import CrossValidation, Holdout, Mutation

__all__ = ["CrossValidation", "Holdout", "Mutation", "mutation_score"]
