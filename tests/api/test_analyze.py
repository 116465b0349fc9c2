import html
import inspect
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import InputError, analyze

pytestmark = [pytest.mark.usefixtures("command"), pytest.mark.filterwarnings("ignore::UserWarning")]
QUICK = {"folds": 2, "jobs": 1}


def as_polars(frame):
    return pl.DataFrame({name: frame[name].tolist() for name in frame}, nan_to_null=True)


@pytest.fixture
def table(frame):
    frame = frame.round(4)
    frame.loc[::9, "f0"] = np.nan
    return frame.assign(side=np.where((frame["label"] == "ill") ^ (frame.index % 7 == 0), "north", "south"))


@pytest.mark.parametrize("kind", ["path", "typed", "polars"])
def test_it_answers_as_the_command_does(command, table, kind):
    table.to_csv("data.csv", index=False)
    shown = json.loads(
        command("select", "data.csv", "--target=label", "--out=out", "--folds=2", "--jobs=1", "--json").out
    )
    typed = table.astype(
        {"side": pd.CategoricalDtype(["west", "south", "north"]), "f0": "Float64", "label": "category"}
    )
    study = analyze({"path": "data.csv", "typed": typed, "polars": as_polars(table)}[kind], "label", **QUICK)
    assert {**study.to_dict(), "notes": None} == {**shown, "notes": None} and "side=south" in shown["selected"]
    assert isinstance(study.features, pl.DataFrame if kind in ("path", "polars") else pd.DataFrame)
    study.save("saved")
    assert json.loads(Path("saved/result.json").read_text()) == study.to_dict()
    assert Path("saved/features.csv").read_bytes() == Path("out/features.csv").read_bytes()
    assert list(study.features["feature"]) == pd.read_csv("out/features.csv")["feature"].tolist()


def test_every_flag_is_a_keyword_with_its_default(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    keywords = {name: one.default for name, one in inspect.signature(analyze).parameters.items()}
    flags = re.findall(r"^│[ *]+--([a-z-]+)(.*)", command("select", "--help").out, re.MULTILINE)
    assert {flag.replace("-", "_") for flag, _ in flags} - {"json"} == keywords.keys() - {"data", "select"}
    for flag, text in flags:
        assert f"\n{flag.replace('-', '_')} : " in analyze.__doc__ or flag == "json"
        if (default := re.search(r"\[default: (.*?)\]", text)) and flag != "json":
            assert str(keywords[flag.replace("-", "_")]) == default[1]


def test_predictions_go_by_name_and_keep_the_rows(command, table):
    table = table.assign(sample_id=[f"s{i}" for i in table.index], patient=table.index)
    study = analyze(table, "label", out="out", **QUICK)
    new = table.drop(columns="label").set_axis(range(500, 590))
    answers = study.predict(new)
    pd.testing.assert_frame_equal(study.predict(new[new.columns[::-1]]), answers)
    is_called = answers["prediction"].notna().to_numpy()
    assert answers.index.equals(new.index) and is_called[table["f0"].notna()].all()
    assert (answers["prediction"].to_numpy() == table["label"])[is_called].mean() > 0.85
    assert_array_equal(study.predict(as_polars(new))["probability_ill"], answers["probability_ill"])
    assert pickle.loads(pickle.dumps(study)).predict(new).equals(answers)
    new.to_csv("new.csv", index=False)
    command("predict", "out", "new.csv", "--out", "p.csv")
    assert_allclose(pd.read_csv("p.csv")["probability_ill"], answers["probability_ill"])
    assert study.predict(new, min_confidence=0.9)["prediction"].isna().any()
    with pytest.warns(UserWarning, match="No call for 2 rows"):
        study.predict(new[:2].assign(f1=1e3))
    with pytest.raises(InputError, match="'f1'"):
        study.predict(new.drop(columns="f1"))


def test_it_prints_and_shows_itself(table):
    with pytest.warns(UserWarning, match="without error"):
        study = analyze(table.assign(**{"<b>": table["label"] == "ill"}), "label", keep="<b>", **QUICK)
    assert (
        "are clearly linked to the outcome" in repr(study)
        and "'f1'" in repr(study)
        and "Warning: '<b>' alone" in repr(study)
    )
    page = html.unescape(re.fullmatch('<iframe [^>]*srcdoc="([^"<]*)"></iframe>', study._repr_html_())[1])
    assert "lvqkit.analyze(data, target=" in page and "&#39;&lt;b&gt;&#39; alone" in page and "--drop" not in page


def test_noise_gives_no_model(table):
    study = analyze(table[["f2", "f3", "f4", "label"]], "label", **QUICK)
    assert study.model is None and not study.has_finding
    with pytest.raises(InputError, match="too little for a model"):
        study.predict(table)


def test_saving_spares_the_input_and_an_earlier_result(table):
    table.to_csv("features.csv", index=False)
    study = analyze("features.csv", "label", select=False, out="out", **QUICK)
    with pytest.raises(InputError, match="one of the inputs"):
        study.save(".", force=True)
    with pytest.raises(InputError, match="force=True"):
        study.save("out")
    study.save("out", force=True)


@pytest.mark.parametrize(
    ("options", "keyword", "flag"),
    [
        ({"prototypes": 60}, "Lower prototypes.", "Lower --prototypes."),
        ({"rank": 9}, "rank=9 exceeds", "--rank 9 exceeds"),
        (
            {"rank": 2, "model": "grlvq"},
            "rank does not apply to model='grlvq'",
            "--rank does not apply to --model grlvq",
        ),
        ({"panel": 0}, "panel must be", "--panel must be"),
        ({"folds": 1}, "folds must be", "--folds must be"),
        ({"jobs": 0}, "jobs cannot be 0", "--jobs cannot be 0"),
        ({"groups": "nobody"}, "for groups", "for --groups"),
        ({"beta": -1}, "beta must be", "--beta must be"),
    ],
)
def test_a_refusal_names_the_keyword_or_the_flag(command, table, options, keyword, flag):
    table.to_csv("data.csv", index=False)
    with pytest.raises(InputError, match=re.escape(keyword)) as refusal:
        analyze("data.csv", "label", **QUICK | options)
    flags = [f"--{name}={value}" for name, value in (QUICK | options).items()]
    assert (
        "--" not in str(refusal.value)
        and flag in command("select", "data.csv", "--target=label", "--out=o", *flags).err
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"modell": "glvq"}, "Did you mean 'model'"),
        ({"scoring": "auc"}, "scoring must be one of"),
        ({"balance": "no"}, "True or False"),
        ({"select": False, "panel": 2}, "panel is for a selection"),
    ],
)
def test_what_the_parser_would_catch_is_caught(table, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        analyze(table, "label", **options)
