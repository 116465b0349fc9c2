"""How a result was made."""

from dataclasses import dataclass
from pathlib import Path

from lvqkit._base.wording import Wording


@dataclass(frozen=True)
class RunRecord:
    """The data, the command and the front end of one run."""

    source: str
    data_hash: str
    command: str
    wording: Wording
    n_jobs: int | None
    inputs: list[Path]  # which the result may not replace
    n_plans: int = 1  # that were tried on this table and outcome, as far as that is known
