import json
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lvqkit import InputError, analyze
from lvqkit._base.options import flags_of
from lvqkit.plan.options import Plan
from lvqkit.plan.toml_file import read_plan
from lvqkit.study import resolving
from support import clinic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = ["--folds=2", "--jobs=1"]


@pytest.fixture
def data(command):
    clinic().assign(drawn="2024-03-01").to_csv("data.csv", index=False)
    assert command("inspect", "data.csv", "--target=label", "--adjust=age", "--folds=2", "--out=look").code == 0


def edited(old, new):
    text = Path("look/plan.toml").read_text()
    assert old in text
    Path("look/plan.toml").write_text(text.replace(old, new))


def inspected(command, *flags):
    done = command("inspect", "--plan=look/plan.toml", "--json", *flags)
    assert done.code == 0, done.err
    return json.loads(done.out)


# Values as Python gives them, for a table that is read the same way with each.
VALUES = {
    "groups": ["sample_id", "SAMPLE_ID"],
    "independent_rows": [True],
    "hidden": ["drop"],
    "centre": ["hospital"],
    "clinical": ["age", ["Age", "m9"]],
    "allow_confounder": ["hospital"],
    "adjust": ["sex", ["age", "sex"]],
    "divide_by": ["creatinine"],
    "logged": [True, False],
    "only": [[f"m{i}" for i in range(9)]],
    "keep": ["m2"],
    "drop": ["m8", ("m7", 9)],
    "categorical": ["sex"],
    "where": ["age>30", ["sex=f", "sex=m"]],
    "merge": ["ill=case", "ill!=control"],
    "classes": [["control"]],
    "subgroup": ["sex", ["sex", "age>=60"]],
    "names": [Path("names.csv")],
    "min_class_size": [3],
    "samples": [Path("sheet.csv")],
    "assay": ["extra=sheet.csv"],
    "sample_key": ["sample_id"],
    "transpose": [True],
    "sheet": ["Sheet1"],
    "separator": [","],
    "decimal": ["."],
    "encoding": ["cp1252"],
    "header": [1],
    "last_row": [np.int64(80)],
    "missing": [-999, ["n.d.", 'a "b" \\']],
    "not_missing": ["NA"],
    "detection_limits": ["half"],
    "long": [("sample_id", "sex", "m0")],
    "block": ["m"],
    "taxon_rank": ["genus"],
    "rename": ["m6=µ6"],
    "absent_as_zero": [True],
    "normalize": ["pqn"],
    "scale": ["rank"],
    "impute": ["low", "knn"],
    "positive": ["CONTROL"],
    "sensitivity": [0.9],
    "specificity": [np.float64(0.8)],
    "prevalence": [1e-05],
    "outcome": ["classes"],
    "order": [["control", "case"]],
    "time": ["age"],
    "horizon": [5],
    "censored": ["control"],
    "panel": [2, "auto"],
    "include": ["M0"],
    "threshold": [0, 0.1],
    "fdr": [0.1],
    "resamples": [4],
    "validation": ["cv"],
    "reject": ["none"],
    "model": ["lgmlvq", "auto"],
    "loss": ["soft"],
    "sparsity": [0, 0.1, "auto"],
    "prototypes": [2],
    "rank": [2],
    "regularization": [1],
    "beta": [2.5],
    "balance": [False],
    "scoring": ["accuracy"],
    "folds": [3],
    "seed": [7],
}


def as_flags(keywords):
    for name, value in keywords.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            yield flag if value else f"--no-{name}"
        elif name == "long":
            yield from (flag, *value)
        else:
            yield from (f"{flag}={one}" for one in (value if isinstance(value, list | tuple) else [value]))


class Stop(BaseException):
    pass


def test_flags_keywords_and_a_file_give_equal_plans(command, monkeypatch):
    assert {"target", *VALUES} == {one.name for one in flags_of(Plan)}
    table = clinic()
    table.to_csv("data.csv", index=False)
    table[["sample_id"]].assign(bmi=25).to_csv("sheet.csv", index=False)
    Path("names.csv").write_text("key,name\nm0,alanine\nm1,lactate\n")
    asked, resolved = [], []

    def resolve(plan, *others):
        asked.append(plan)
        resolved.append(resolving.resolve(plan, *others))
        return resolved[-1]

    def stop(*_):
        raise Stop

    monkeypatch.setattr("lvqkit.api.planning.resolve", resolve)
    monkeypatch.setattr("lvqkit.study.analysis.analyse", stop)
    monkeypatch.setattr("lvqkit.report.page.render", lambda charts, _: [{"svg": b""}] * len(charts))
    rng = np.random.default_rng(0)
    for name in VALUES:
        chosen = [name, *rng.choice(list(VALUES), 4)]
        keywords = {str(one): VALUES[one][rng.integers(len(VALUES[one]))] for one in chosen}
        asked.clear()
        resolved.clear()
        done = command("inspect", "data.csv", "--target=label", "--out=look", "--force", *as_flags(keywords))
        with pytest.raises((Stop, InputError)):
            analyze("data.csv", "label", **keywords)
        assert len(resolved) == (2 if done.code == 0 else 0), keywords
        assert asked[0] == asked[1] or "drop" in keywords  # a flag gives a position as text
        if resolved:
            assert command("inspect", "--plan=look").code == 0
            by_flags, by_keywords, by_file = (one.plan for one in resolved)
            assert by_flags == by_keywords == by_file and hash(by_flags) == hash(by_file), keywords


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("name", ["select", "train"])
def test_a_results_plan_repeats_it_after_a_move(name, command):
    shutil.rmtree("look")
    flags = ["--target=label", "--adjust=age", "--normalize=pqn", "--sensitivity=0.9", "--seed=3", *QUICK]
    first = json.loads(command(name, "data.csv", *flags, "--out=out", "--json").out)
    Path("moved").mkdir()
    for path in ("data.csv", "out"):
        shutil.move(path, "moved")
    again = json.loads(command(name, "--plan=moved/out/plan.toml", "--jobs=1", "--json").out)
    prose = {"notes": None, "guesses": None}
    assert again | prose == first | prose
    assert Path("lvqkit-result/model.lvq").read_bytes() == Path("moved/out/model.lvq").read_bytes()
    assert analyze(plan="moved/out", jobs=1).to_dict()["score"] == first["score"]


@pytest.mark.usefixtures("data")
def test_flags_win_and_change_no_more_than_they_must(command):
    roles = inspected(command, "--clinical=age", "--drop=m3")["roles"]
    assert (roles["clinical"], roles["covariate"], roles["left_out"]) == (["age"], [], ["m3", "drawn"])
    assert "drawn" not in inspected(command, "--keep=drawn")["roles"]["left_out"]
    other = inspected(command, "--target=sex")
    assert "label" in other["roles"]["left_out"] and other["positive"] is None
    edited("# sensitivity =", "sensitivity = 0.9")
    edited("# panel =", "panel = 2")
    settings = inspected(command, "--specificity=0.8", "--seed=0")["settings"]
    assert (settings["sensitivity"], settings["specificity"], settings["panel"]) == (None, 0.8, 2)
    assert analyze(plan="look", select=False, jobs=1).to_dict()["settings"]["panel"] is None


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("# normalize =", "normalise =", r"unknown key 'normalise'. The nearest is 'normalize'"),
        ('adjust = ["age"]', 'adjust = ["aeg"]', r"no column 'aeg' for adjust in look.plan.toml.*nearest.*'age'"),
        ('left_out = ["drawn"]', 'left_out = ["drwn"]', r"no column 'drwn' for left_out.*'drawn'"),
        ("# drop = []", 'drop = "age"', r"'age' is given as both adjust in .* and drop in"),
        ("folds = 2", "folds = 2 3", r"not valid TOML.*line \d+"),
        ("seed = 0", 'seed = "0', r"not valid TOML.*line \d+"),
        ("folds = 2", 'folds = "two"', r"folds in look.plan.toml must be a whole number"),
        ('scale = "auto"', 'scale = "logg"', r"scale in .* must be one of .*'log'"),
        ('version = "0.', 'version = "10.', r"later version 10.*Upgrade"),
        ('"../data.csv"', '"gone.csv"', r"no file .*gone.csv"),
        ('positive = "case"', 'positive = "cases"', r"positive = .cases. in .* is not one of the classes"),
    ],
)
def test_a_bad_plan_is_named_and_nothing_is_written(old, new, said, command):
    edited(old, new)
    done = command("select", "--plan=look/plan.toml", "--out=out")
    assert done.code == 1 and re.search(said, done.err), done.err
    with pytest.raises(InputError, match=said) as refusal:
        analyze(plan="look/plan.toml", out="out")
    assert "--" not in str(refusal.value) and not Path("out").exists()


@pytest.mark.usefixtures("data")
def test_a_plan_whose_data_changed_runs_and_says_so(command):
    assert not inspected(command)["warnings"]
    pd.read_csv("data.csv").drop(columns="drawn")[:80].to_csv("data.csv", index=False)
    done = command("train", "--plan=look", "--out=out", "--jobs=1")
    assert done.code == 0 and "The data have changed" in done.err


@pytest.mark.usefixtures("data")
def test_a_plan_as_notepad_saves_it_is_read():
    plan = read_plan(Path("look/plan.toml")).plan
    text = Path("look/plan.toml").read_text().replace("min_class_size", "min-class-size")
    Path("look/plan.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_plan(Path("look/plan.toml")).plan == plan


@pytest.mark.usefixtures("command")
def test_the_plan_of_a_frame_names_no_file_and_keeps_names_as_text():
    name = 'id "a"\x1b\\\u2028seed = 5'
    table = clinic().rename(columns={"m9": name}).replace({"case": "case\nseed = 6"})
    study = analyze(table, "label", select=False, clinical=name, folds=2, jobs=1, out="out")
    keys = tomllib.loads(Path("out/plan.toml").read_text(encoding="utf-8"))
    assert "data" not in keys and keys["seed"] == 0
    assert analyze(table, plan="out", jobs=1).to_dict()["score"] == study.to_dict()["score"]
    with pytest.raises(InputError, match="No table is given"):
        analyze(plan="out")


def test_inspect_puts_questions_first_and_writes_them_into_the_plan(command):
    table = clinic().replace({"case": "A", "control": "B"})
    table.assign(arm=table["label"]).to_csv("data.csv", index=False)
    flags = ["data.csv", "--target=label", "--prevalence=0.1", "--adjust=arm"]
    done = command("inspect", *flags, "--out=look")
    assert done.code == 0 and done.out.index("--positive") < done.out.index("Guessed") < done.out.index("The plan")
    assert Path("look/plan.toml").read_text().count("# OPEN QUESTION") == 2
    refused = command("select", *flags, "--out=out")
    assert re.search(r"\n1\. Which class.*--positive.\n2\. .*--adjust", refused.err) and not Path("out").exists()
    assert "--target" in json.loads(command("inspect", "data.csv", "--json").out)["questions"][0]
