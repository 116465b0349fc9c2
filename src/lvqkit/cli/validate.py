"""`lvqkit validate`."""

from typing import Any

from lvqkit.api import VALIDATE_OPTIONS, run_validation
from lvqkit.cli.flags import CalledBy, Data, Folder, Json, Model, with_flags
from lvqkit.cli.terminal import announce, say, show_notes


@with_flags(VALIDATE_OPTIONS)
def validate(model: Model, data: Data, /, *, out: Folder, json: Json = False, caller: CalledBy, **given: Any) -> None:
    """Score a finished model on another cohort, with nothing refitted."""
    validation = run_validation(model, given | {"data": data}, out, caller)
    result = validation.to_dict()
    show_notes(result["notes"])
    if announce(result, out, json):
        answer, *figures = validation.summary()
        say(answer, style="bold")
        for line in figures:
            say(line)
