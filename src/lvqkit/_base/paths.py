"""Paths as people type them."""

import os
from pathlib import Path


def expanded(given: str | os.PathLike[str]) -> Path:
    """A path with the home folder in place of a leading ~, which Python, Windows and NAME=~/FILE leave as it is."""
    path = Path(given)
    # Only ~ alone: a file's own name may begin with one.
    return path.expanduser() if path.parts[:1] == ("~",) else path
