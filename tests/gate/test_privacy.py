"""Nothing that is passed on names a person or a folder."""

import base64
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from effort import draw_only
from lvqkit import analyze, load
from support import noise, resolved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SURNAMES = [
    first + last for first in ("Okaf", "Lindqv", "Brzez", "Quenn") for last in ("or", "ist", "ina", "ell", "ux")
]
PERSON = np.arange(60) // 3
FOLDER = "my-private-folder"


def people():
    frame = noise(60).assign(label=np.array(["control", "case"])[PERSON % 2])
    frame["f0"] += 3 * (PERSON % 2)
    frame.loc[7, "f1"] = 9000
    return frame.assign(patient_id=[f"ZQ{i:02}" for i in PERSON], sample=[f"TUBE{i:02}" for i in range(60)])


def text_of(path):
    if path.suffix == ".lvq":
        with zipfile.ZipFile(path) as archive:
            return "".join(archive.read(name).replace(b"\0", b"").decode("latin1") for name in archive.namelist())
    text = path.read_text(encoding="utf-8")
    return text + "".join(base64.b64decode(image).decode() for image in re.findall(r'base64,([^"]+)', text))


def assert_tells_nothing(*paths):
    secrets = "|".join([*SURNAMES, r"ZQ\d\d", r"TUBE\d\d", FOLDER, re.escape(str(Path.cwd()))])
    for path in paths:
        assert not re.findall(secrets, text_of(Path(path)), re.IGNORECASE), path


@pytest.mark.parametrize("name", ["surname", "Last Name", "who"])
def test_text_that_names_the_subjects_is_an_identifier(name):
    assert resolved(people().assign(**{name: np.array(SURNAMES)[PERSON]})).table.roles[name] == "identifier"


@pytest.mark.figures
def test_no_name_and_no_folder_is_in_a_model_a_report_or_a_calculator(command, monkeypatch):
    draw_only("markers", "explanation", assign=monkeypatch.setattr)
    folder = Path(FOLDER).absolute()
    folder.mkdir()
    frame = people().assign(who=np.array(SURNAMES)[PERSON])
    matrix = frame.set_index(frame["sample"] + ".raw").filter(regex=r"^f\d").T.rename_axis("protein")
    matrix.to_csv(folder / "matrix.csv")
    frame[["sample", "patient_id", "who", "label"]][:-3].to_csv(folder / "sheet.csv", index=False)
    files = [folder / "matrix.csv", "--samples", folder / "sheet.csv", "--where", f"who!={SURNAMES[0]}"]
    done = command("select", *files, "--target=label", "--folds=2", "--jobs=1", "--out", folder / "out")
    assert done.code == 0 and "TUBE59" in done.err and "TUBE07" in done.err
    assert command("inspect", *files, "--target=label", "--out", folder / "look").code == 0
    assert command("export", folder / "out", "--out", "page.html").code == 0

    cohort = pd.concat([frame[:30], frame[30:].assign(f0=frame["f0"] + 0.01, f1=frame["f1"] + 0.01)])
    (folder / "cohort.csv").write_text(f"Sent by Dr {SURNAMES[3]}\n" + cohort.to_csv(index=False))
    flags = ["--independent-rows", "--out", folder / "validated"]
    assert command("validate", folder / "out", folder / "cohort.csv", *flags).code == 0
    reports = [folder / name / "report.html" for name in ("out", "look", "validated")]
    assert_tells_nothing(folder / "out" / "model.lvq", "page.html", *reports, *(folder / "out").glob("tables/*"))
    assert "matrix.csv" in text_of(reports[0]) and "matrix.csv" in text_of(Path("page.html"))


def test_a_model_holds_the_levels_only_of_what_it_reads():
    frame = noise().assign(doctor=np.array(SURNAMES[:5])[np.arange(120) // 2 % 5])
    frame["f0"] += 3 * (frame["label"] == "case")
    Path(FOLDER).mkdir()
    frame.to_csv(Path(FOLDER, "t.csv"), index=False)
    analyze(Path(FOLDER, "t.csv").absolute(), "label", panel=1, folds=2, jobs=1, out=Path(FOLDER, "out"))
    model = Path(FOLDER, "out", "model.lvq")
    assert_tells_nothing(model)
    assert "doctor" in load(model).selection_["feature"] and FOLDER not in text_of(model.with_name("report.html"))


def test_a_model_of_twelve_rows_holds_few_of_their_cells_and_says_so(command):
    frame = noise(12, 2)
    frame["f0"] = np.exp(frame["f0"] - 9 + 2 * (np.arange(12) % 2)).round(3)
    study = analyze(frame, "label", select=False, scale="rank", folds=2, jobs=1, out="out")
    with zipfile.ZipFile("out/model.lvq") as archive:
        stored = [np.load(archive.open(name)).ravel() for name in archive.namelist() if name.endswith(".npy")]
    assert np.isin(frame["f0"], np.concatenate(stored)).sum() == 2  # the ends of its range
    assert any("quantiles" in note for note in study.to_dict()["notes"])
    assert "quantiles" in command("export", "out", "--out", "page.html").err
