"""A source's cells, and the numbers, dates and names that they spell."""
