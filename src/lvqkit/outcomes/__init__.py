"""What a study predicts. Each kind of outcome is one file behind `base.Outcome`. NumPy and SciPy only."""
