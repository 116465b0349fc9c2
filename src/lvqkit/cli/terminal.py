"""Printing. Users' text is never read as markup."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lvqkit.api import WARNING, Notice


def _printable(text: object) -> str:
    """A text without control characters, which could drive the terminal."""
    return "".join(c if c.isprintable() else " " for c in str(text))


def say(text: str = "", *, stderr: bool = False, style: str | None = None) -> None:
    """Print one line, in this style if it goes to a terminal."""
    stream = sys.stderr if stderr else sys.stdout
    if style is None or not stream.isatty():
        print(_printable(text), file=stream)
        return
    from rich.console import Console
    from rich.text import Text

    Console(stderr=stderr).print(Text(_printable(text)), style=style, soft_wrap=True)


def show_notices(notices: Sequence[Notice], *, stderr: bool = True) -> None:
    for notice in notices:
        if notice.kind == "warning":
            say(WARNING + notice.text, stderr=stderr, style="yellow")
        else:
            say(notice.text, stderr=stderr, style="dim")


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result))


def announce(result: dict[str, Any], out: Path | None, as_json: bool) -> bool:
    """Print the warnings and, if asked for, the JSON. Returns whether the answer is still to be printed in words."""
    show_notices([Notice(warning, "warning") for warning in result["warnings"]])
    say(f"Written to {out}; open {Path(out or '', 'report.html')}", stderr=True)
    if as_json:
        print_json(result)
    return not as_json


def show_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(Text(_printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(_printable("" if cell is None else cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a file or pipe should get whole names on one line
    console.print(table)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int], Callable[[], None]]]:
    """A context that yields a function to start a stage's bar. That returns a function to advance it by a step."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:

        def stage(name: str, total: int) -> Callable[[], None]:
            task = bars.add_task(name, total=total)
            return lambda: bars.advance(task)

        yield stage
