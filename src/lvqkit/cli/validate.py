"""`lvqkit validate` and `recalibrate`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from lvqkit.api import RECALIBRATE_OPTIONS, VALIDATE_OPTIONS, Notice, run_recalibration, run_validation
from lvqkit.cli.flags import FILES, CalledBy, Data, Folder, Json, Model, with_flags
from lvqkit.cli.terminal import announce, say, show_notices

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
    """Set a model's probabilities and cut-off for a new site, and save it as a new model."""
    _show(run_recalibration(model, given | {"data": data}, out, caller), out, json)


def _show(validation: Any, out: Path, json: bool) -> None:
    result = validation.to_dict()
    show_notices([Notice(note, "note") for note in result["notes"]])
    if announce(result, out, json):
        answer, *figures = validation.summary()
        say(answer, style="bold")
        for line in figures:
            say(line)
