"""Flags beside a plan and the app's form edit a plan by the same rules."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from starlette.datastructures import FormData

from lvqkit._base.options import several
from lvqkit.app.drafts import ASSAY, STUDY, VALIDATE, Draft, typed
from lvqkit.app.editing import edited
from lvqkit.app.workspace import Workspace
from lvqkit.plan.editing import overruled
from lvqkit.plan.options import Plan

OF_THE_TARGET = {"positive": "ill", "classes": ["ill", "well"], "merge": ["ill=case"]}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def texts(options):
    return {name: [typed(value) for value in several(values)] for name, values in options.items()}


def controls(options):
    return [(name, text) for name, values in texts(options).items() for text in values]


def posted(workspace, options, fields, task=STUDY):
    return edited(Draft(task, values=texts(options)), FormData(fields), workspace)


def role(column, name):
    return [("column", column), ("role", name)]


def answer(*words):
    return [("answer", json.dumps(words))]


# The stored options, the flags, the same edit in the form (None: the flags' own controls), and what else changes.
EDITS = [
    ({"adjust": ["age", "sex"]}, {"groups": "age"}, None, {"adjust": ["sex"]}),
    ({"adjust": ["age"], "drop": ["x"]}, {"drop": "age"}, role("age", "drop"), {"adjust": [], "drop": ["x", "age"]}),
    ({"drop": ["x", "y"]}, {"keep": "x"}, answer("keep", "x"), {"drop": ["y"]}),
    ({"groups": "ward"}, {"centre": "ward"}, role("ward", "centre"), {"groups": None}),
    ({"target": "label", **OF_THE_TARGET}, {"target": "sex"}, None, {"positive": None, "classes": [], "merge": []}),
    ({"target": "label", "positive": "ill"}, {"target": "sex", "positive": "f"}, None, {}),
    ({"target": "label", **OF_THE_TARGET}, {"target": "label"}, None, {}),
    ({"sensitivity": 0.9}, {"specificity": 0.8}, None, {"sensitivity": None}),
    ({}, {"sensitivity": 0.9, "specificity": 0.8}, None, {}),
    ({"groups": "id"}, {"independent_rows": True}, None, {"groups": None}),
    ({"normalize": "pqn", "logged": True}, {"divide_by": "creatinine"}, None, {"normalize": "none"}),
    ({"divide_by": "creatinine"}, {"normalize": "none"}, None, {}),
    ({"panel": 3, "include": ["x"]}, {"select": False}, [("aim", "all")], {"panel": None, "include": []}),
    ({"select": False}, {"panel": 3}, None, {"select": True}),
    ({"rank": 2}, {"model": "glvq"}, None, {"rank": None}),
    ({"only": ["x"], "clinical": ["age", "sex"]}, {"only": ["y", "age"]}, None, {"clinical": ["age"]}),
    ({"only": ["x"]}, {"drop": "x"}, role("x", "drop"), {}),
    ({"scale": ["log", "a=rank"]}, {"scale": "a=linear"}, answer("scale", "a=linear"), {"scale": ["log", "a=linear"]}),
    ({"scale": ["a=rank"]}, {"scale": "log"}, None, {}),
]


@pytest.mark.parametrize(("stored", "flags", "fields", "effects"), EDITS)
def test_the_same_edit_gives_the_same_options_by_both_roads(stored, flags, fields, effects, workspace):
    by_flags = overruled(Plan(**stored), flags)
    by_form, errors = posted(workspace, stored, fields or controls(flags)).given(workspace)
    assert not errors
    assert replace(by_flags, left_out=()) == Plan(**by_form) == Plan(**stored | flags | effects)


def test_a_flag_leaves_out_the_column_that_loses_its_place_unless_that_gets_another():
    stored = Plan(target="label", groups="id", left_out=("date",))
    assert overruled(stored, {"target": "sex", "groups": "name"}).left_out == ("date", "label", "id")
    assert overruled(stored, {"target": "sex", "adjust": "LABEL"}).left_out == ("date",)


def test_a_choice_for_new_assays_replaces_those_for_the_old():
    stored = Plan(assay="a=a.csv", scale="a=rank")
    plan = overruled(stored, {"assay": "b=b.csv", "scale": "b=log"})
    assert (plan.assay[0].source, plan.scale) == (Path("b.csv"), ("b=log",))


def test_a_text_that_is_no_value_is_kept_and_displaces_nothing(workspace):
    draft = posted(workspace, {"sensitivity": 0.9, "folds": "many"}, [("specificity", "high")])
    assert draft.values == {"sensitivity": ["0.9"], "folds": ["many"], "specificity": ["high"]}


def test_a_form_tells_columns_apart_by_their_case(workspace):
    assert posted(workspace, {"drop": "CD4"}, role("Cd4", "keep")).values == {"drop": ["CD4"], "keep": ["Cd4"]}


def test_a_cohorts_new_target_keeps_the_models_classes(workspace):
    draft = posted(workspace, {"target": "label", **OF_THE_TARGET}, [("target", "other")], VALIDATE)
    assert draft.values == texts({"target": "other", **OF_THE_TARGET})


def test_a_removed_assay_takes_its_choices_with_it(workspace):
    files = {"sheet.csv": "data", "a.csv": ASSAY + "a", "b.csv": ASSAY + "b"}
    shown = Draft(files=files, values={"scale": ["log", "a=rank", "b=rank"], "impute": ["b=low"]})
    form = FormData([("remove", "2")])
    assert edited(shown, form, workspace).values == {"scale": ["log", "a=rank"]}
