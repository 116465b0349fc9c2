"""The whole analysis of one table, as one plain result."""
