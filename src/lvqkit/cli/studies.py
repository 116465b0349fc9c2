"""The commands for making a study: `select`, `train`, `demo`, `example`, `sweep` and `app`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from lvqkit.api import (
    SWEEP_OPTIONS,
    Caller,
    Plan,
    Running,
    Selecting,
    declared,
    flags_of,
    run_demo,
    run_example,
    run_study,
    run_sweep,
)
from lvqkit.cli.flags import (
    CalledBy,
    Data,
    Folder,
    Json,
    NewFolder,
    PlannedData,
    PlanPath,
    command_line,
    new_folder,
    with_flags,
)
from lvqkit.cli.terminal import announce, say, show_table

_MOST_ROWS = 40  # of the table of features
_SWEEP_ERRORS = {"train_error": "training error", "test_error": "held-out error", "difference": "change from eta = 0"}


@with_flags(flags_of(Plan, Running))
def select(
    data: PlannedData = None,
    /,
    *,
    plan: PlanPath = None,
    out: NewFolder = None,
    json: Json = False,
    caller: CalledBy,
    **given: Any,
) -> None:
    """Select the features that matter, and score them on held-out rows."""
    out = out or new_folder("lvqkit-result", may_exist=False)
    study = run_study(with_data(given, data, caller) | {"select": True}, plan, out, caller)
    _show(study, out, json)


@with_flags(option for option in flags_of(Plan, Running) if option.name not in declared(Selecting))
def train(
    data: PlannedData = None,
    /,
    *,
    plan: PlanPath = None,
    out: NewFolder = None,
    json: Json = False,
    caller: CalledBy,
    **given: Any,
) -> None:
    """Train a model on all features, and score it on held-out rows."""
    out = out or new_folder("lvqkit-result", may_exist=False)
    study = run_study(with_data(given, data, caller) | {"select": False}, plan, out, caller)
    _show(study, out, json)


@with_flags([*flags_of(Running), declared(Plan)["seed"]])
def demo(*, out: NewFolder = None, json: Json = False, caller: CalledBy, **given: Any) -> None:
    """Run select on the Wisconsin breast cancer data that comes with scikit-learn."""
    out = out or new_folder("lvqkit-demo", may_exist=given.get("force", False))
    _show(run_demo(given, out, caller), out, json)


def example(folder: Path = Path("lvqkit-example"), /, *, caller: CalledBy) -> None:
    """Write a simulated study into a folder, to try things on."""
    run_example(folder, caller)
    say(f"Written to {folder}; README.txt says what each file is.", stderr=True)


def with_data(given: dict[str, Any], files: list[Path] | None, caller: Caller) -> dict[str, Any]:
    """The options with the files that were named before them."""
    from lvqkit.api.planning import with_files

    return with_files(given, files or [], caller)


def _show(study: Any, out: Path, json: bool) -> None:
    """Print a study's result, in words or as JSON."""
    if announce(study.to_dict(), out, json):
        if study.has_finding:
            _print_features(study)
        answer, *scores = study.summary()
        say(answer, style="bold")
        for line in scores:
            say(line)


def _print_features(study: Any) -> None:
    from lvqkit.api.results import feature_rows

    header, rows = feature_rows(study)
    show_table(header, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        say(f"... and {len(rows) - _MOST_ROWS} more in features.csv")


@with_flags(SWEEP_OPTIONS)
def sweep(
    data: Data,
    /,
    *,
    out: Folder,
    eta: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    splits: int = 30,
    json: Json = False,
    caller: CalledBy,
    **given: Any,
) -> None:
    """Show how error and eigenvalues depend on the penalty eta, and recommend a value.

    Parameters
    ----------
    eta
        The values to try; 0 is always among them.
    splits
        The number of random splits, each with a third of the rows held out.
    """
    result, verdict = run_sweep(given | {"data": data}, eta, splits, out, caller)
    if announce(result, out, json):
        show_table(
            ["eta", *_SWEEP_ERRORS.values(), "largest eigenvalue"], [_sweep_cells(row) for row in result["sweep"]]
        )
        say(verdict, style="bold")
        say(f"To use it, give select or train --regularization {result['recommended_eta']:g}")


def _sweep_cells(row: dict[str, float]) -> list[str]:
    """One row of a sweep's table, with each error's standard error."""
    errors = (f"{row[key]:z.4f} ± {row[key + '_se']:.4f}" for key in _SWEEP_ERRORS)
    return [f"{row['eta']:g}", *errors, f"{row['largest_eigenvalue']:.3f}"]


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
