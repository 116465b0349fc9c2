"""The `lvqkit` command. Each command imports what it needs when it runs, so that the command starts quickly."""

import io
import shlex
import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from lvqkit import __version__
from lvqkit.cli.demo import demo
from lvqkit.cli.inspect import inspect
from lvqkit.cli.invocation import COMMAND
from lvqkit.cli.predict import predict
from lvqkit.cli.select import select
from lvqkit.cli.sweep import sweep
from lvqkit.cli.train import train

app = App(
    name="lvqkit",
    help="Find the columns of a table that matter, and train a classifier that can be read.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for command in (demo, inspect, select, train, predict, sweep):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a terminal may lack the letters of a name
    COMMAND.set(shlex.join(["lvqkit", *(sys.argv[1:] if arguments is None else arguments)]))
    try:
        app(arguments)
    except (ValueError, OSError) as error:
        _stop(f"Error: {error}", 1)
    except MemoryError:
        _stop("Error: there is not enough memory. Try --jobs 1, or fewer rows or columns.", 1)
    except KeyboardInterrupt:
        _stop("Interrupted.", 130)


def _stop(message: str, code: int) -> None:
    from lvqkit.cli.terminal import say

    say(message, stderr=True)
    sys.exit(code)
