"""No behaviour rests on the words of a message."""

import ast
import json
import re
import tomllib
from pathlib import Path
from string import Formatter

import numpy as np
import pytest

from lvqkit._base.notes import Message
from lvqkit.api.preview import preview_study
from lvqkit.app.drafts import IN_A_FORM
from support import ROOT, clinic

PROSE = ("notes", "warnings", "questions", "guesses")


def reworded(template):
    """Other words, a misleading mark in front, and the fields in reverse."""
    fields = [f"{{{name}:{form}}}" for _, name, form, _ in Formatter().parse(template) if name]
    return template and "Warning: lorem " + " ipsum ".join(reversed(fields))


def outcomes(command, folder):
    """What some runs decide, with each list of sentences as its length."""
    rng = np.random.default_rng(0)
    frame = clinic().assign(m9=lambda rows: rows["m9"].mask(rng.random(90) < 0.1), age=lambda rows: rows["age"].round())
    frame.loc[3, "m5"] = 9000
    frame.drop(columns=["hospital", "label", "age"]).to_csv(f"{folder}.csv", sep=";", index=False)
    frame[["sample_id", "label", "age", "hospital"]][:-4].to_csv("sheet.csv", index=False)
    frame.assign(age=frame["age"].mask(frame.index % 9 == 0, 999), copy=frame["label"]).to_csv("bad.csv", index=False)
    study = [f"{folder}.csv", "--samples=sheet.csv", "--target=label", "--where=age>=40", "--impute=low", "--jobs=1"]
    runs = [
        ["train", *study, "--drop=hospital", "--folds=2", "--out", folder],
        ["inspect", "bad.csv", "--target=label", "--out", f"{folder}-look"],
        ["select", "bad.csv", "--target=label"],
        ["predict", folder, "bad.csv", "--out", f"{folder}-new.csv"],
    ]
    found = []
    for run in runs:
        done = command(*run, "--json")
        result = json.loads(done.out or "{}")
        found.append([done.code, {key: len(value) if key in PROSE else value for key, value in result.items()}])
    plan = tomllib.loads(Path(f"{folder}-look", "plan.toml").read_text())
    Path(f"{folder}-form.csv").write_bytes(Path("bad.csv").read_bytes())
    notices = preview_study({"data": Path(f"{folder}-form.csv"), "target": "label"}, IN_A_FORM).messages
    caveat = re.search(r"Main caveat.*", Path(folder, "report.html").read_text(encoding="utf-8"), re.IGNORECASE)[0]
    files = [Path(name).read_text() for name in (f"{folder}/tables/flow.csv", f"{folder}-new.csv")]
    return found, plan, [(notice.kind, notice.answers) for notice in notices], caveat, files


def test_other_words_give_the_same_decisions(command, monkeypatch):
    before = outcomes(command, "first")
    assert [code for code, _ in before[0]] == [0, 0, 1, 0] and "question" in dict(before[2])
    make = Message.__init__

    def in_other_words(self, code, severity, text, remedy="", *rest, **more):
        make(self, code, severity, reworded(text), reworded(remedy), *rest, **more)

    monkeypatch.setattr(Message, "__init__", in_other_words)
    assert "lorem" in command("select", "bad.csv", "--target=label").err
    assert outcomes(command, "again") == before


@pytest.mark.parametrize("layer", ["tables", "plan", "deployment", "study", "api", "report"])
def test_only_the_wording_reads_a_template(layer):
    for path in (ROOT / "src" / "lvqkit" / layer).rglob("*.py"):
        calls = (
            node.func for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.Call)
        )
        methods = (ast.unparse(call) for call in calls if isinstance(call, ast.Attribute))
        assert not [
            name for name in methods if re.search(r"(note|message|question|warning|guess)\.(text|remedy)\.", name)
        ]
