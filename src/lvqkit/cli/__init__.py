"""The `lvqkit` command. Each command imports what it needs when it runs, so that the command starts quickly."""

import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from lvqkit import __version__
from lvqkit.cli.demo import demo
from lvqkit.cli.select import select
from lvqkit.cli.sweep import sweep

app = App(
    name="lvqkit",
    help="Find the columns of a table that matter, and train a classifier that can be read.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for command in (demo, select, sweep):
    app.command(command)


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments)
    except (ValueError, OSError) as error:
        _stop(f"Error: {error}", 1)
    except MemoryError:
        _stop("Error: there is not enough memory. Try --jobs 1, or fewer rows or columns.", 1)
    except KeyboardInterrupt:
        _stop("Interrupted.", 130)


def _stop(message: str, code: int) -> None:
    print(message, file=sys.stderr)
    sys.exit(code)
