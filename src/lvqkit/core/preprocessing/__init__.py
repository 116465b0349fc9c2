"""The fitted steps between a table and a metric, one kind a file.

A module's `STORED` has its steps by their names in a model file, which never change.
"""
