"""`lvqkit predict`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from lvqkit.api import PREDICT_OPTIONS, prediction_lines, run_prediction
from lvqkit.cli.flags import FILES, CalledBy, Json, Model, with_flags
from lvqkit.cli.terminal import print_json, say

_Rows = Annotated[Path, Parameter(group=FILES, help="The table. It needs only the columns that the model uses.")]
_File = Annotated[Path, Parameter(group=FILES, help="The CSV file to write.")]


@with_flags(PREDICT_OPTIONS)
def predict(model: Model, data: _Rows, /, *, out: _File, json: Json = False, caller: CalledBy, **given: Any) -> None:
    """Classify the rows of a table with a saved model."""
    summary = run_prediction(model, given | {"data": data}, out, caller)
    say(f"Written to {out}", stderr=True)
    if json:
        print_json(summary)
        return
    for line in prediction_lines(summary):
        say(line)
