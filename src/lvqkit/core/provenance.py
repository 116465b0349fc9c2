"""Where a model came from. It holds no row of the data, and no path."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Provenance:
    version: str  # of lvqkit
    data_sha256: str
    classes: dict[str, int]  # the rows of each
    settings: dict[str, Any]
    score: dict[str, Any]  # on held-out rows, as in `result.json`
    parent: "Provenance | None" = None  # of the model that this one was made from
    study: str = ""  # its name: that of the table's file
