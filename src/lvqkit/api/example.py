"""Data to try things on: the simulated study of `lvqkit example`, and the real one of `lvqkit demo`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from lvqkit._base.errors import InputError, refusals_in
from lvqkit._base.notes import Note
from lvqkit.api.analyze import run_study
from lvqkit.api.caller import Caller, split_running
from lvqkit.persistence.folders import PLAN, REPORT, RESULT, check_folder, check_free
from lvqkit.persistence.output import csv_bytes
from lvqkit.persistence.writer import write_files

if TYPE_CHECKING:
    from lvqkit.api.results import Study

_DEMO_TABLE = "wisconsin-breast-cancer.csv"
_METABOLITES = (
    "alanine,arginine,asparagine,aspartate,betaine,carnitine,choline,citrate,citrulline,creatine,cystine,fumarate,"
    "glutamate,glutamine,glycine,hippurate,histidine,hypoxanthine,isoleucine,kynurenine,lactate,leucine,lysine,malate,"
    "methionine,ornithine,phenylalanine,proline,pyruvate,serine,succinate,taurine,threonine,tryptophan,tyrosine,valine"
)
_EFFECTS = {"kynurenine": 1.1, "glutamine": -1.0, "lactate": 0.9, "histidine": -0.9, "protein_07": 1.0}  # in SDs
_HOSPITALS = {"Central": 0.4, "North": 0.3, "South": 0.5, "West": 0.65}  # the share of cancers
_SIZE = 60  # patients of each hospital
_N_PROTEINS = 30
_N_FOLLOWED = 300
_ABOUT = f"""A simulated study. No value comes from a person, and nothing here says anything about real disease.

metabolites.csv   36 plasma metabolites of 240 patients, with gaps
proteins.csv      30 proteins of the same patients
samples.csv       the sample sheet: diagnosis, hospital, age, sex and stage
cohort.csv        all of that for 120 patients of a fifth hospital, in one table
new_patients.csv  five more, without a diagnosis
follow_up.csv     300 other patients: metabolites, grade, and the months to a relapse or the last contact
tumour_size.csv   150 others: metabolites, and the size of the tumour, which follows the same markers

The planted markers are {", ".join(_EFFECTS)}. Each hospital also shifts every value a little.
In the follow-up, the same metabolites go with a high grade and, as does the age, with an early relapse.
"""


def run_example(out: Path, caller: Caller) -> None:
    """Write the simulated study into a folder. No file is replaced."""
    with refusals_in(caller.wording):
        files = example_files()
        check_free(out, [], force=False)
        for name, content in files.items():
            if (out / name).exists() and (out / name).read_bytes() != content:
                raise InputError(
                    Note("foreign_file", "{path} exists already.", "Choose another folder.", path=out / name)
                )
        write_files(out, files)


def example_files() -> dict[str, bytes]:
    """The simulated study's files by their names. The values are log-normal, with 2% gaps."""
    import numpy as np

    rng = np.random.RandomState(7)  # whose numbers never change
    metabolites = _METABOLITES.split(",")
    proteins = [f"protein_{i:02}" for i in range(1, _N_PROTEINS + 1)]
    log_means = dict(zip(metabolites + proteins, rng.uniform(1, 5, len(metabolites + proteins)), strict=True))

    def hospital(name: str, share: float, size: int, drift: float) -> list[dict[str, Any]]:
        """The rows of one hospital, with this share of cancers, and shifts whose deviation is `drift`."""
        shifts = rng.normal(0, drift, len(log_means))
        rows = []
        for number in range(1, size + 1):
            stage = rng.choice(["early", "late"]) if rng.rand() < share else None
            burden = {None: 0.0, "early": 0.75, "late": 1.25}[stage]
            scores = shifts + rng.normal(size=len(log_means)) + [burden * _EFFECTS.get(key, 0) for key in log_means]
            values = np.exp(np.array(list(log_means.values())) + 0.3 * scores).round(2)
            values[rng.rand(len(log_means)) < 0.02] = np.nan
            chart: dict[str, Any] = {
                "sample": f"{name[0]}{number:03}",
                "diagnosis": "cancer" if stage else "control",
                "hospital": name,
            }
            mean_age = 65 if stage else 61
            chart["age"] = int(rng.normal(mean_age, 9))
            chart["sex"] = rng.choice(["female", "male"])
            rows.append(chart | {"stage": stage} | dict(zip(log_means, values.tolist(), strict=True)))
        return rows

    def table(rows: list[dict[str, Any]], columns: list[str]) -> bytes:
        return csv_bytes({column: [row[column] for row in rows] for column in ["sample", *columns]})

    study = [row for name, share in _HOSPITALS.items() for row in hospital(name, share, _SIZE, 0.3)]
    later = hospital("East", 0.35, 125, 0.1)
    sheet = ["diagnosis", "hospital", "age", "sex", "stage"]
    followed = hospital("Follow-up", 0.0, _N_FOLLOWED, 0.0)
    for row in followed:
        scores = np.nan_to_num([(np.log(row[key]) - log_means[key]) / 0.3 for key in metabolites])
        log_hazard = 0.45 * scores @ [_EFFECTS.get(key, 0) for key in metabolites] + 0.03 * (row["age"] - 61)
        relapse = rng.exponential(60 / np.exp(log_hazard))
        last_contact = rng.uniform(12, 96)
        row["grade"] = ("I", "II", "III")[np.digitize(log_hazard + rng.normal(0, 0.8), [-0.5, 0.6])]
        row["months"] = round(min(relapse, last_contact), 1)
        row["status"] = "relapse" if relapse <= last_contact else "no relapse"
    measured = hospital("Imaging", 0.0, 150, 0.0)
    for row in measured:
        scores = np.nan_to_num([(np.log(row[key]) - log_means[key]) / 0.3 for key in metabolites])
        log_size = 3 + 0.15 * scores @ [_EFFECTS.get(key, 0) for key in metabolites]
        row["size_mm"] = round(float(np.exp(rng.normal(log_size, 0.2))), 1)
    return {
        "tumour_size.csv": table(measured, ["size_mm", *metabolites]),
        "follow_up.csv": table(followed, ["status", "months", "grade", "age", "sex", *metabolites]),
        "README.txt": _ABOUT.encode(),
        "metabolites.csv": table(study, metabolites),
        "proteins.csv": table(study, proteins),
        "samples.csv": table(study, sheet),
        "cohort.csv": table(later[:120], sheet + metabolites + proteins),
        "new_patients.csv": table(later[120:], ["age", "sex", *metabolites, *proteins]),
    }


def run_demo(given: dict[str, Any], out: Path, caller: Caller) -> "Study":
    """Run a study of the breast cancer data. The table is saved with it, so that its plan can be run again."""
    from sklearn.datasets import load_breast_cancer

    from lvqkit.api.results import save_beside_table

    with refusals_in(caller.wording), caller.workers(given):
        running, _ = split_running(given)
        check_folder(out, [RESULT, REPORT, PLAN, _DEMO_TABLE], [], running.force)
        data = load_breast_cancer()
        columns = dict(zip(data.feature_names.tolist(), data.data.T.tolist(), strict=True))
        table = csv_bytes(columns | {"diagnosis": data.target_names[data.target].tolist()})
        with TemporaryDirectory() as scratch:
            path = Path(scratch, _DEMO_TABLE)
            path.write_bytes(table)
            options = given | {"data": path, "target": "diagnosis"}
            study = run_study(options, None, None, replace(caller, owns_process=False))
        save_beside_table(study, out, _DEMO_TABLE, table, running.force)
    return study
