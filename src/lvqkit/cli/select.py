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
    groups: str | None = None,
    panel: int | Literal["auto"] | None = None,
    resamples: int = 0,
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
    groups
        A column, such as the subject, whose rows must stay together.
    panel
        Find a small panel, of this many features or auto, instead of all that carry signal.
    resamples
        Repeat the selection on this many random halves to see how often each feature is chosen. By default the
        folds are counted.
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
        **asdict(modelling),
        panel=panel,
        resamples=resamples,
        validation=validation,
        reject=None if reject == "none" else reject,
        seed=running.seed,
    )
    check_run(out, RESULT_FILES, running)
    run_analysis(read_table(data, target=target, groups=groups), settings, out, running)
