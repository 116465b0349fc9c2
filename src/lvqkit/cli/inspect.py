"""`lvqkit inspect`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from lvqkit.api import Plan, Running, flags_of, run_inspection
from lvqkit.cli.flags import FILES, CalledBy, Json, PlannedData, PlanPath, with_flags
from lvqkit.cli.studies import with_data
from lvqkit.cli.terminal import print_json, say, show_notices, show_table

_MOST_ROWS = 60  # for columns of plain numbers; the whole table may have three times as many
_MOST_CLASSES = 30
_Folder = Annotated[Path | None, Parameter(group=FILES, help="A folder for plan.toml, and a report with figures.")]


@with_flags(flags_of(Plan, Running))
def inspect(
    data: PlannedData = None,
    /,
    *,
    plan: PlanPath = None,
    out: _Folder = None,
    json: Json = False,
    caller: CalledBy,
    **given: Any,
) -> None:
    """Show how a table is read and what select would do with it. Nothing is fitted."""
    inspection = run_inspection(with_data(given, data, caller), plan, out, caller)
    facts = inspection.result
    if json:
        print_json(facts)
    else:
        say(facts["verdict"], style="bold")
        say()
        _show_list("To be answered before anything is fitted:", facts["questions"])
        _show_list("Guessed:", inspection.guesses)
        _show_list("The plan:", facts["plan"])
        _show_columns(facts)
        _show_look(facts["look"])
        show_notices(inspection.notices, stderr=False)
    if out is not None:
        say(f"Written to {out}; open {out / 'report.html'}", stderr=True)
        say(f"To run it: lvqkit select --plan {out / 'plan.toml'}", stderr=True)


def _show_list(title: str, lines: list[str]) -> None:
    if lines:
        say(title, style="bold")
        for line in lines:
            say(f"  - {line}")
        say()


def _show_columns(facts: dict[str, Any]) -> None:
    """Print how each column is read, and the sizes of the table and its classes."""
    rows = facts["columns"]
    plain = [i for i, row in enumerate(rows) if row["role"] == "number" and not row["remark"]]
    hidden = set(plain[_MOST_ROWS:])
    keys = [key for key in rows[0] if any(row[key] is not None for row in rows)]
    shown = [[row[key] for key in keys] for i, row in enumerate(rows) if i not in hidden][: 3 * _MOST_ROWS]
    show_table(["read as" if key == "role" else key for key in keys], shown)
    if len(shown) < len(rows):
        say(f"... and {len(rows) - len(shown)} more; --json lists them all")
    say(f"Layout: {facts['layout']}")
    say(f"{facts['n_samples']} rows, {facts['n_features']} features")
    classes = [f"{label} ({size})" for label, size in facts["classes"].items()]
    if classes:
        more = ", ..." if len(classes) > _MOST_CLASSES else ""
        kind = f"{len(classes)} classes" if facts["outcome"] == "classes" else f"Outcome ({facts['outcome']})"
        say(f"{kind}: {', '.join(classes[:_MOST_CLASSES])}{more}")


def _show_look(look: dict[str, Any]) -> None:
    """Print the principal components, and each class's row totals and gaps."""
    for i, share in enumerate(look["component_shares"]):
        causes = (f"{name} explains {shares[i]:.0%}" for name, shares in look["components_explained_by"].items())
        say("; ".join([f"Principal component {i + 1} has {share:.0%} of the variance", *causes]))
    for title, by_class in (("Median row total", look["median_total"]), ("Gaps in a row", look["mean_gaps"])):
        if by_class and any(by_class.values()):
            say(f"{title}: {', '.join(f'{label} {value:.4g}' for label, value in list(by_class.items())[:12])}")
