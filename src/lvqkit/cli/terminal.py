"""Printing. Users' text is never read as markup."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def _plain(text: Any) -> Text:
    """Without control characters, which could drive the terminal."""
    return Text("".join(c if c.isprintable() else " " for c in str(text)))


def say(text: str = "", *, stderr: bool = False, style: str | None = None) -> None:
    Console(stderr=stderr).print(_plain(text), style=style, soft_wrap=True)


def show_notes(notes: Sequence[str], *, stderr: bool = True) -> None:
    for note in notes:
        say(note, stderr=stderr, style="yellow" if note.startswith("Warning") else "dim")


def show_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(_plain(name), overflow="fold")
    for row in rows:
        table.add_row(*(_plain("" if cell is None else cell) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a file or pipe should get whole names on one line
    console.print(table)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int], Callable[[], None]]]:
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:

        def stage(name: str, total: int) -> Callable[[], None]:
            task = bars.add_task(name, total=total)
            return lambda: bars.advance(task)

        yield stage
