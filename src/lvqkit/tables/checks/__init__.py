"""What in a table that reads well could still mislead."""
