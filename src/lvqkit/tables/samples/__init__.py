"""Which rows are used, and what a sample sheet says of them."""
