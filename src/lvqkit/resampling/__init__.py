"""Samples, refits to parts of them, and the schemes that score a model while choosing between models."""
