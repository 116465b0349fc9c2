"""The mathematics, on NumPy and SciPy alone. Internal: nothing here is public interface."""
