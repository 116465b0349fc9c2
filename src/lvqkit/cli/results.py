"""The result folder and the closing messages, which all analysing commands share."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lvqkit.cli.options import Running
from lvqkit.cli.terminal import say
from lvqkit.io.output import check_free, staged, write_csv


def check_run(out: Path, files: Sequence[str], running: Running) -> None:
    if running.jobs == 0:
        raise ValueError("--jobs cannot be 0. Give a number of processes, or -1 for one on each core.")
    if not 0 <= running.seed < 2**32:
        raise ValueError(f"--seed must be between 0 and {2**32 - 1}.")
    check_free(out, files, running.force)


@contextmanager
def result_folder(
    out: Path, files: Sequence[str], running: Running, result: dict[str, Any], name: str, rows: list[dict[str, Any]]
) -> Iterator[Path]:
    """Stage `result.json` and one CSV file; the caller may add more before they all move into `out`."""
    check_run(out, files, running)  # again, since another run may have ended meanwhile
    with staged(out, files) as stage:
        write_csv(stage / name, list(rows[0]), (list(row.values()) for row in rows))
        (stage / "result.json").write_text(json.dumps(result, indent=2) + "\n", encoding="utf-8")
        yield stage


def announce(result: dict[str, Any], out: Path, running: Running) -> bool:
    """Print the warnings and, if asked for, the JSON. Returns whether the answer is still to be printed in words."""
    for warning in result["warnings"]:
        say(f"Warning: {warning}", stderr=True, style="yellow")
    say(f"Written to {out}", stderr=True)
    if running.json:
        print(json.dumps(result))
    return not running.json
