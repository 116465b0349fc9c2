"""`lvqkit app`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from lvqkit.cli.flags import command_line
from lvqkit.cli.terminal import say


def app(
    folder: Path = Path("lvqkit-studies"),
    /,
    *,
    port: Annotated[int, Parameter(show_default=False)] = 0,
    no_browser: bool = False,
) -> None:
    """Do a study in the browser. Nothing leaves this computer.

    Parameters
    ----------
    folder
        Where the tables and the studies are kept.
    port
        By default a free one.
    no_browser
        Only print the address.
    """
    from lvqkit.app.server import serve

    def tell(address: str) -> None:
        say(address)
        sys.stdout.flush()
        say(f"Studies are kept in {folder}. Leave this window open; Ctrl-C stops the app.", stderr=True)

    serve(folder, port, not no_browser, command_line, tell)
