"""The checks of a table. `gate.py` lists them, and `base.py` says what each is given."""
