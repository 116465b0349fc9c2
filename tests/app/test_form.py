"""What is entered is kept, and each message stands at the control that answers it."""

import html
import io
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from lvqkit.cli.flags import command_line
from support import clinic

pytestmark = pytest.mark.xdist_group("app")


def form_of(app, table=None, **fields):
    table = clinic().drop(columns="hospital") if table is None else table
    return app.post(app.open({"table.csv": table.to_csv(index=False)}), **{"target": "label"} | fields)


def values(app, page):
    return json.loads((app.folder / ".lvqkit" / f"{page.url.path[1:]}.json").read_text())["values"]


def test_a_bad_file_gets_its_message_and_can_be_replaced(app):
    page = app.open({"page.html": b"<html><body>A page</body></html>"})
    assert "</b> page.html is not a table" in app.said_at(page, "files")
    page = app.open({"table.csv": clinic().to_csv(index=False)}, app.post(page, use=""))
    assert "Read as 90 rows" in page.text and "outcome" in app.said_at(page, "target")


def test_the_reading_can_be_corrected(app):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as sheets:
        clinic().to_excel(sheets, sheet_name="first", index=False)
        clinic(60, 1).to_excel(sheets, sheet_name="second", index=False)
    page = app.post(app.open({"book.xlsx": book.getvalue()}), target="label")
    assert "Which sheet" in app.said_at(page, "sheet") and '<option value="second"' in page.text
    assert "Ready to run, on 60 rows" in app.post(page, sheet="second").text


@pytest.mark.parametrize(
    ("fields", "place", "said"),
    [
        ({"sensitivity": "90"}, "sensitivity", "“Needed sensitivity” must be"),
        ({"panel": "five"}, "panel", "whole number"),
        ({"folds": "1"}, "folds", "at least 2"),
        ({"where": "sex=x"}, "where", "sex"),
        ({"long": ["m0", "m1"]}, "long", "3 values"),
        ({"target": "m0", "outcome": "classes"}, "target", "different values"),
    ],
)
def test_an_impossible_plan_is_not_run_and_keeps_what_was_entered(app, fields, place, said):
    page = form_of(app, seed="7", run="1", **fields)
    assert page.url.path.startswith("/drafts/") and said in app.said_at(page, place)
    assert values(app, page)["seed"] == ["7"] and "Read as 90 rows" in page.text and "--" not in page.text


@pytest.mark.parametrize("typed", ["0.9", "0,9", "90%", " 90 % "])
def test_a_share_as_people_type_it(app, typed):
    assert "sensitivity of 90%" in form_of(app, sensitivity=typed).text


def test_a_question_is_answered_by_its_buttons(app):
    table = clinic().drop(columns="hospital")
    page = form_of(app, table.assign(treated=np.where(table["label"] == "case", "yes", "no")))
    answers = re.findall(r'name="answer" value="(.*?)" hx', app.said_at(page, "columns"))
    assert list(map(json.loads, answers)) == [["drop", "treated"], ["keep", "treated"]]
    dropped = app.post(page, answer=answers[0])
    assert "Ready to run" in dropped.text
    assert values(app, app.post(dropped, answer=answers[1])) == {"target": ["label"], "keep": ["treated"]}


def test_a_newer_choice_displaces_an_older_one(app):
    page = form_of(app, positive="case", sensitivity="0.9", column="age", role="adjust", aim="all")
    page = app.post(page, target="sex", positive="case", sensitivity="0.9", specificity="0.8", panel="3", aim="all")
    page = app.post(page, groups="age", column="age", role="adjust")
    assert values(app, page) == {"target": ["sex"], "specificity": ["0.8"], "panel": ["3"], "groups": ["age"]}


def test_two_tabs_on_one_form_do_not_mix(app):
    page = form_of(app)
    first, second = app.post(page, panel="2"), app.post(page, seed="3")
    assert "seed" not in values(app, first) and "panel" not in values(app, second)
    assert second.url.path in app.client.get("/").text


def test_thousands_of_columns_make_a_small_page_that_can_be_searched(app):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4000)).round(2)).add_prefix("g")
    page = form_of(app, wide.assign(label=["case", "control"] * 15))
    assert len(page.text) < 100_000 and 'value="g3999"' not in page.text
    assert 'name="column" value="g3999"' in app.post(page, search="G3999").text


def test_users_text_stays_text(app):
    name = '"><img src=x onerror=alert(1)>'
    page = form_of(app, clinic().rename(columns={"m0": name}).replace({"case": name}), subgroup=name, search=name)
    assert "<img" not in page.text and name in html.unescape(page.text)


def test_the_shown_command_gives_the_options_back(command, monkeypatch):
    options = {"target": "-a b", "drop": ("it's", "3"), "long": ("a", "b", "c"), "balance": False, "logged": True}
    options |= {"missing": ("-999",), "panel": "auto", "sensitivity": 0.9, "where": ("age>=65",)}
    given = []
    monkeypatch.setattr("lvqkit.cli.studies.run_study", lambda *arguments: given.append(arguments[0]))
    monkeypatch.setattr("lvqkit.cli.studies._show", lambda *_: None)
    command(*shlex.split(command_line("select", [], options))[1:])
    assert given == [options | {"select": True}]


def test_several_files_are_assays_for_a_study_and_for_its_model(app):
    def files(seed):
        table = clinic(seed=seed)
        table["sample_id"] += f"_{seed}"
        parts = {"sheet": ["label"], "serum": ["m0", "m2", "m3"], "urine": ["m1", "m4", "m5"]}
        return {f"{name}.csv": table[["sample_id", *own]].to_csv(index=False) for name, own in parts.items()}

    page = app.post(app.open(files(0)), target="label", scale=["", "", "urine=rank"], folds="3", assay="a=other.csv")
    assert "For urine: replace each value by its rank" in page.text and "assay" not in values(app, page)
    study = app.finish(app.post(page, run="1"))
    name = study.url.path.rpartition("/")[2]
    assert set(json.loads((app.folder / name / "result.json").read_text())["short_list"]) == {"serum:m0", "urine:m1"}
    new_rows = app.client.post(f"/studies/{name}/next?task=predict")
    assert "Add the sample sheet" in app.open({"serum.csv": files(1)["serum.csv"]}, new_rows).text
    lacking = app.open({file: files(1)[file] for file in ("serum.csv", "sheet.csv")}, new_rows)
    assert "Give its file as Assay “urine”" in lacking.text and "Ready to run" not in lacking.text
    page = app.open(files(1), app.client.post(f"/studies/{name}/next?task=validate"))
    cohort = app.finish(app.post(page, run="1")).url.path.rpartition("/")[2]
    assert json.loads((app.folder / cohort / "result.json").read_text())["score"]["auc"] > 0.8
