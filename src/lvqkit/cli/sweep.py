"""`lvqkit sweep`."""

from typing import Annotated, Any

from cyclopts import Parameter

from lvqkit.api import SWEEP_OPTIONS, run_sweep
from lvqkit.cli.flags import CalledBy, Data, Folder, Json, with_flags
from lvqkit.cli.terminal import announce, say, show_table

_ERRORS = {"train_error": "training error", "test_error": "held-out error", "difference": "change from eta = 0"}


@with_flags(SWEEP_OPTIONS)
def sweep(
    data: Data,
    /,
    *,
    out: Folder,
    eta: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    splits: int = 30,
    json: Json = False,
    caller: CalledBy,
    **given: Any,
) -> None:
    """Show how error and eigenvalues depend on the penalty eta, and recommend a value.

    Parameters
    ----------
    eta
        The values to try; 0 is always among them.
    splits
        The number of random splits, each with a third of the rows held out.
    """
    result, verdict = run_sweep(given | {"data": data}, eta, splits, out, caller)
    if announce(result, out, json):
        show_table(["eta", *_ERRORS.values(), "largest eigenvalue"], [_cells(row) for row in result["sweep"]])
        say(verdict, style="bold")
        say(f"To use it, give select or train --regularization {result['recommended_eta']:g}")


def _cells(row: dict[str, float]) -> list[str]:
    errors = (f"{row[key]:z.4f} ± {row[key + '_se']:.4f}" for key in _ERRORS)
    return [f"{row['eta']:g}", *errors, f"{row['largest_eigenvalue']:.3f}"]
