"""The steps of a form: what is entered is kept, and each message comes at its step, with its answers."""

import html
import io
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from lvqkit.app.draft_pages import EXAMPLES
from lvqkit.cli.flags import command_line
from support import clinic

pytestmark = pytest.mark.xdist_group("app")


def form_of(app, table=None, **fields):
    table = clinic().drop(columns="hospital") if table is None else table
    return app.post(app.open({"table.csv": table.to_csv(index=False)}), **{"target": "label"} | fields)


def values(app, page):
    return app.draft(page)["values"]


def test_a_clean_table_goes_through_its_steps_and_back(app):
    page = app.open({"table.csv": clinic().drop(columns="hospital").to_csv(index=False)})
    refused = app.post(page, go="next")
    assert app.step(page) == app.step(refused) == "outcome" and "Which column" in app.said(refused)
    look = app.post(page, target="label", go="next")
    assert app.step(look) == "look" and look.text.count("<title>s") == 90 and '<option value="sex"' in look.text
    aim = app.post(look, go="next")
    assert app.step(aim) == "aim" and 'value="look">Back' in aim.text and "Ready to run" in aim.text
    assert 'name="horizon"' not in aim.text and 'name="panel"' not in aim.text


def test_the_look_names_outliers_and_gaps(app):
    table = clinic().drop(columns="hospital")
    amounts = [f"m{i}" for i in range(10)]
    table[amounts] = np.random.default_rng(0).normal(size=(90, 10))
    table.loc[7, amounts] = 15
    table.loc[9, amounts[:6]] = np.nan
    shown = app.text(app.post(form_of(app, table, scale="linear"), go="look"))
    assert "Over a fifth is missing in s9." in shown and "(ringed): s7." in shown


def test_the_reading_can_be_corrected(app):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as sheets:
        clinic().to_excel(sheets, sheet_name="first", index=False)
        clinic(60, 1).to_excel(sheets, sheet_name="second", index=False)
    page = app.post(app.open({"book.xlsx": book.getvalue()}), target="label", go="next")
    assert "Which sheet" in app.said(page)
    assert "Ready to run, on 60 rows" in app.post(page, answer=app.answers(page)[1]).text


@pytest.mark.parametrize(
    ("fields", "step", "said"),
    [
        ({"sensitivity": "190"}, "aim", "“Needed sensitivity” must be"),
        ({"panel": "five"}, "aim", "whole number"),
        ({"panel": "30"}, "aim", "more than the table has"),
        ({"folds": "1"}, "questions", "at least 2"),
        ({"where": "sex=x"}, "questions", "sex"),
        ({"long": ["m0", "m1"]}, "questions", "3 values"),
        ({"target": "m0", "outcome": "classes"}, "outcome", "different values"),
    ],
)
def test_an_impossible_plan_is_not_run_and_keeps_what_was_entered(app, fields, step, said):
    page = form_of(app, seed="7", run="1", **fields)
    assert app.step(page) == step and said in app.said(page) and f'name="{next(iter(fields))}"' in page.text
    assert values(app, page)["seed"] == ["7"] and "--" not in page.text


@pytest.mark.parametrize("typed", ["0.9", "0,9", "90%", " 90 % ", "90"])
def test_a_share_as_people_type_it(app, typed):
    assert "sensitivity of 90%" in form_of(app, sensitivity=typed, go="aim").text


def test_the_cutoff_has_one_aim_which_keeps_its_level(app):
    page = app.post(form_of(app, sensitivity="80", go="aim"), cutoff="specificity", sensitivity="80")
    assert values(app, page) == {"target": ["label"], "specificity": ["80"]}
    assert 'name="sensitivity"' not in page.text


def test_questions_come_one_at_a_time_with_their_answers_as_buttons(app):
    table = clinic().drop(columns="hospital").replace({"case": "x", "control": "y"})
    table.loc[:5, "m3"] = -999
    page = form_of(app, table.assign(treated=np.where(table["label"] == "x", "yes", "no")), sensitivity="90", go="next")
    pressed = []
    while app.step(page) == "questions":
        assert page.text.count('class="message question"') == 1 and len(pressed) < 3
        pressed.append(json.loads(app.answers(page)[0]))
        page = app.post(page, answer=app.answers(page)[0])
    assert sorted(pressed) == [["drop", "treated"], ["missing", "-999"], ["positive", "x"]]
    assert "Ready to run" in page.text


def test_words_for_a_grade_are_put_in_order_by_lists(app):
    table = clinic().drop(columns="hospital").assign(label=["mild", "severe", "fair"] * 30)
    page = form_of(app, table, outcome="ordered", go="next")
    assert page.text.count('name="order"') == 3
    assert "Ready to run" in app.post(page, order=["mild", "fair", "severe"], go="next").text


def test_no_control_asks_for_the_commands_syntax(app):
    page = form_of(app, go="expert")
    assert not re.search(r"\w!?=[A-Z]|pqn|clr|knn", app.text(page))
    page = app.post(page, **{"where-left": "age", "where-sign": ">=", "where-right": "45"})
    assert values(app, page)["where"] == ["age>=45"] and "age is at least 45" in page.text
    assert "where" not in values(app, app.post(page, where=""))


def test_a_newer_choice_displaces_an_older_one(app):
    page = form_of(app, positive="case", sensitivity="0.9", column="age", role="adjust", aim="all")
    page = app.post(page, target="sex", positive="case", sensitivity="0.9", specificity="0.8", panel="3", aim="all")
    page = app.post(page, groups="age")
    assert values(app, page) == {"target": ["sex"], "specificity": ["0.8"], "panel": ["3"], "groups": ["age"]}


def test_many_columns_get_a_role_at_once(app):
    page = app.post(form_of(app, go="columns"), column=["age", "sex"], role="clinical")
    page = app.post(page, search="m", all="on", role="drop")
    assert values(app, page)["clinical"] == ["age", "sex"]
    assert set(values(app, page)["drop"]) == {"sample_id", *(f"m{i}" for i in range(10))}
    assert values(app, app.post(page, column="age", role="-")) == values(app, page)


def test_two_tabs_on_one_form_do_not_mix(app):
    page = form_of(app)
    first, second = app.post(page, panel="2"), app.post(page, seed="3")
    assert "seed" not in values(app, first) and "panel" not in values(app, second)
    assert second.url.path in app.client.get("/").text


def test_thousands_of_columns_make_a_small_page_that_can_be_searched(app):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4000)).round(2)).add_prefix("g")
    page = form_of(app, wide.assign(label=["case", "control"] * 15), go="columns")
    assert len(page.text) < 100_000 and 'value="g3999"' not in page.text
    assert 'name="column" value="g3999"' in app.post(page, search="G3999").text


def test_users_text_stays_text(app):
    name = '"><img src=x onerror=alert(1)>'
    page = form_of(app, clinic().rename(columns={"sex": name}).replace({"case": name, "s1": name}), subgroup=name)
    for step in ("files", "outcome", "look", "aim", "columns", "expert"):
        shown = app.post(page, go=step)
        assert "<img" not in shown.text and "<img src=x" in html.unescape(shown.text), step


@pytest.mark.parametrize("kind", EXAMPLES)
def test_each_example_is_ready(app, kind):
    assert "Ready to run" in app.client.post("/example", params={"kind": kind}).text


def test_the_shown_command_gives_the_options_back(command, monkeypatch):
    options = {"target": "-a b", "drop": ("it's", "3"), "long": ("a", "b", "c"), "balance": False, "logged": True}
    options |= {"missing": ("-999",), "panel": "auto", "sensitivity": 0.9, "where": ("age>=65",)}
    given = []
    monkeypatch.setattr("lvqkit.cli.studies.run_study", lambda *arguments: given.append(arguments[0]))
    monkeypatch.setattr("lvqkit.cli.studies._show", lambda *_: None)
    command(*shlex.split(command_line("select", [], options))[1:])
    assert given == [options | {"select": True}]


def test_what_is_best_settled_before_a_run_has_buttons_at_the_last_step(app):
    rows = clinic().drop(columns="hospital")
    rows["label"] = np.where(rows["label"] == rows["label"][0], "GC", "HE")
    files = {"sheet.csv": ["sample_id", "label", "age"], "serum.csv": ["sample_id", "m0", "m1", "m2", "m3"]}
    page = app.open({name: rows[columns].to_csv(index=False) for name, columns in files.items()})
    page = app.post(page, target="label", go="aim")
    assert app.answers(page) == ['["positive", "GC"]', '["positive", "HE"]', '["clinical", "age"]']
    page = app.post(app.post(page, answer=app.answers(page)[0], go="aim"), answer=app.answers(page)[2], go="aim")
    assert not app.answers(page) and "add to the clinical features: 'age'" in app.text(page)


def test_a_measured_outcome_is_offered_among_many_columns_and_grades_are_suggested(app):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 400)).round(3)).add_prefix("m")
    rows = rows.rename(columns={"m250": "outcome", "m399": "weight"}).assign(stage=np.arange(60) % 3)
    page = app.open({"wide.csv": rows.to_csv(index=False)})
    assert all(f'<option value="{name}"' in page.text for name in ("outcome", "weight")) and "Find another" in page.text
    assert app.answers(app.post(page, target="stage", go="outcome")) == ['["outcome", "ordered"]']


def test_a_picture_is_called_one(app):
    assert "is a picture" in app.said(app.open({"scan.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))}))
