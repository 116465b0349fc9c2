"""`lvqkit export`."""

from pathlib import Path

from lvqkit.api import run_export
from lvqkit.cli.flags import CalledBy, Model
from lvqkit.cli.terminal import say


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
