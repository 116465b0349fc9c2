"""The ways in which a table lies in a grid, one module each."""
