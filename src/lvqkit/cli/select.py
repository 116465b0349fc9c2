"""`lvqkit select`."""

from dataclasses import asdict
from pathlib import Path
from typing import Literal

from lvqkit.cli.options import Modelling, Running


def select(
    data: Path,
    /,
    *,
    target: str,
    out: Path,
    validation: Literal["mutation", "holdout", "cv"] = "mutation",
    reject: Literal["full", "relaxed", "none"] = "full",
    modelling: Modelling = Modelling(),
    running: Running = Running(),
) -> None:
    """Select the features that matter, and score them on held-out rows.

    Parameters
    ----------
    data
        The table, with one row for each sample.
    target
        The column that holds the class.
    out
        The folder for the result.
    validation
        How the number of prototypes is chosen.
    reject
        For lgmlvq, how many of the local matrices must use a feature: most, half or one.
    """
    from lvqkit.cli.analysis import RESULT_FILES, run_analysis
    from lvqkit.cli.results import check_run
    from lvqkit.io.table import read_table
    from lvqkit.study.settings import Settings

    settings = Settings(
        **asdict(modelling), validation=validation, reject=None if reject == "none" else reject, seed=running.seed
    )
    check_run(out, RESULT_FILES, running)
    run_analysis(read_table(data, target=target), settings, out, running)
