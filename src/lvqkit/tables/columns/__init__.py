"""What each column is, and its values as features or covariates."""
