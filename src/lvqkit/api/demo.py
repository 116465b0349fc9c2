"""`lvqkit demo`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from lvqkit._base.errors import refusals_in
from lvqkit.api.analyze import run_study
from lvqkit.api.caller import Caller, split_running
from lvqkit.persistence.folders import PLAN, REPORT, RESULT, check_folder
from lvqkit.persistence.output import csv_bytes

if TYPE_CHECKING:
    from lvqkit.api.results import Study

_TABLE = "wisconsin-breast-cancer.csv"


def run_demo(given: dict[str, Any], out: Path, caller: Caller) -> "Study":
    """The table goes into the result's folder, so that its plan can be run again."""
    from sklearn.datasets import load_breast_cancer

    from lvqkit.api.results import save_beside_table

    with refusals_in(caller.wording), caller.workers(given):
        running, _ = split_running(given)
        check_folder(out, [RESULT, REPORT, PLAN, _TABLE], [], running.force)
        data = load_breast_cancer()
        columns = dict(zip(data.feature_names.tolist(), data.data.T.tolist(), strict=True))
        table = csv_bytes(columns | {"diagnosis": data.target_names[data.target].tolist()})
        with TemporaryDirectory() as scratch:
            path = Path(scratch, _TABLE)
            path.write_bytes(table)
            study = run_study(
                given | {"data": path, "target": "diagnosis"}, None, None, replace(caller, owns_process=False)
            )
        save_beside_table(study, out, _TABLE, table, running.force)
    return study
