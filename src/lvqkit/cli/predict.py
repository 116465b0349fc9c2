"""`lvqkit predict`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from lvqkit.api import Asking, Reading, Running, counted, declared, flags_of, run_prediction
from lvqkit.cli.flags import CalledBy, Json, Model, with_flags
from lvqkit.cli.terminal import print_json, say, show_notes


@with_flags([*flags_of(Reading), declared(Running)["force"]])
def predict(
    model: Model,
    data: Path,
    /,
    *,
    out: Path,
    target: str | None = None,
    identifier: Annotated[tuple[str, ...], Parameter(name="--id", show_default=False)] = (),
    min_confidence: float = 0.0,
    explain: bool = False,
    same_units: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    json: Json = False,
    caller: CalledBy,
    **given: Any,
) -> None:
    """Classify the rows of a table with a saved model.

    Parameters
    ----------
    data
        The table. It needs only the columns that the model uses.
    out
        The CSV file to write.
    target
        The column of true classes to score against. By default the one that the model learned, if it is there.
    identifier
        A column to copy to the output; repeat for more. By default those that look like identifiers.
    min_confidence
        Leave the prediction empty where the largest probability is below this.
    explain
        Add the winning and the rival prototype, and each feature's contribution.
    same_units
        A column, or all, that is in the training table's unit although its values are far larger or smaller.
    """
    asking = Asking(min_confidence, explain, same_units)
    summary = run_prediction(model, data, given | {"target": target}, identifier, asking, out, caller)
    show_notes(summary["notes"])
    say(f"Written to {out}", stderr=True)
    if json:
        print_json(summary)
        return
    counts = summary["predicted"].items()
    undecided = f"; {summary['undecided']} undecided" if min_confidence or summary["undecided"] else ""
    say(f"{counted(summary['n_samples'], 'row')}: {', '.join(f'{n} {label}' for label, n in counts)}{undecided}")
    if score := summary["score"]:
        say(
            "Against the labels of {n_scored} rows: accuracy {accuracy:.3f}, balanced {balanced_accuracy:.3f}".format(
                **score
            )
        )
        say("If the model learned from these rows, that is too optimistic.")
