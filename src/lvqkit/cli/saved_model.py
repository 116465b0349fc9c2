"""The commands that take a saved model: `validate`, `recalibrate`, `predict` and `export`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from lvqkit.api import (
    PREDICT_OPTIONS,
    RECALIBRATE_OPTIONS,
    VALIDATE_OPTIONS,
    Notice,
    prediction_lines,
    run_export,
    run_prediction,
    run_recalibration,
    run_validation,
)
from lvqkit.cli.flags import FILES, CalledBy, Data, Folder, Json, Model, with_flags
from lvqkit.cli.terminal import announce, print_json, say, show_notices

_Rows = Annotated[Path, Parameter(group=FILES, help="The table. It needs only the columns that the model uses.")]
_File = Annotated[Path, Parameter(group=FILES, help="The CSV file to write.")]
_Rival = Annotated[Path | None, Parameter(group=FILES, help="Another model, to compare with on the same rows.")]


@with_flags(VALIDATE_OPTIONS)
def validate(
    model: Model,
    data: Data,
    /,
    *,
    out: Folder,
    against: _Rival = None,
    json: Json = False,
    caller: CalledBy,
    **given: Any,
) -> None:
    """Score a finished model on another cohort, with nothing refitted."""
    _show(run_validation(model, given | {"data": data}, out, caller, against), out, json)


@with_flags(RECALIBRATE_OPTIONS)
def recalibrate(
    model: Model, data: Data, /, *, out: Folder, json: Json = False, caller: CalledBy, **given: Any
) -> None:
    """Set a model's probabilities and cut-off, or its risks, for a new site, and save it as a new model."""
    _show(run_recalibration(model, given | {"data": data}, out, caller), out, json)


def _show(validation: Any, out: Path, json: bool) -> None:
    """Print a cohort's result, in words or as JSON."""
    result = validation.to_dict()
    show_notices([Notice(note, "note") for note in result["notes"]])
    if announce(result, out, json):
        answer, *figures = validation.summary()
        say(answer, style="bold")
        for line in figures:
            say(line)


@with_flags(PREDICT_OPTIONS)
def predict(model: Model, data: _Rows, /, *, out: _File, json: Json = False, caller: CalledBy, **given: Any) -> None:
    """Predict the rows of a table with a saved model."""
    summary = run_prediction(model, given | {"data": data}, out, caller)
    say(f"Written to {out}", stderr=True)
    if json:
        print_json(summary)
        return
    for line in prediction_lines(summary):
        say(line)


def export(model: Model, /, *, out: Path, force: bool = False, caller: CalledBy) -> None:
    """Write a model as a calculator: one page that works offline.

    Parameters
    ----------
    out
        The HTML file to write.
    force
        Replace an earlier calculator.
    """
    run_export(model, out, force, caller)
    say(f"Written to {out}", stderr=True)
