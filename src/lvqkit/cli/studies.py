"""`lvqkit select`, `train` and `demo`."""

from pathlib import Path
from typing import Any

from lvqkit.api import Plan, Running, Selecting, declared, flags_of, run_demo, run_example, run_study
from lvqkit.cli.flags import CalledBy, Json, NewFolder, PlannedData, PlanPath, new_folder, with_flags
from lvqkit.cli.terminal import announce, say, show_table

_MOST_ROWS = 40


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
    _show(run_study(_with_data(given, data) | {"select": True}, plan, out, caller), out, json)


@with_flags(one for one in flags_of(Plan, Running) if one.name not in declared(Selecting))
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
    """Train a classifier on all features, and score it on held-out rows."""
    out = out or new_folder("lvqkit-result", may_exist=False)
    _show(run_study(_with_data(given, data) | {"select": False}, plan, out, caller), out, json)


@with_flags([*flags_of(Running), declared(Plan)["seed"]])
def demo(*, out: NewFolder = None, json: Json = False, caller: CalledBy, **given: Any) -> None:
    """Run select on the Wisconsin breast cancer data that comes with scikit-learn."""
    out = out or new_folder("lvqkit-demo", may_exist=given.get("force", False))
    _show(run_demo(given, out, caller), out, json)


def example(folder: Path = Path("lvqkit-example"), /, *, caller: CalledBy) -> None:
    """Write a simulated study into a folder, to try things on."""
    run_example(folder, caller)
    say(f"Written to {folder}; README.txt says what each file is.", stderr=True)


def _with_data(given: dict[str, Any], data: Path | None) -> dict[str, Any]:
    return given if data is None else given | {"data": data}


def _show(study: Any, out: Path, json: bool) -> None:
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
