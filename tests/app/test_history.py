"""A study has a name and a history, and its model's uses know it by its content."""

import io
import json
import shutil
import zipfile

import pytest

from lvqkit.app.predictions import prediction_table
from support import clinic

pytestmark = pytest.mark.xdist_group("app")


def table(seed=0):
    rows = clinic(seed=seed).drop(columns="hospital")
    return rows.assign(sample_id=rows["sample_id"] + f"_{seed}")


def opened(app, name, rows, page=None):
    return app.open({f"{name}.csv": rows.to_csv(index=False)}, page)


@pytest.fixture(scope="module")
def study(app):
    return app.run(app.post(opened(app, "history", table(5)), target="label", panel="2", folds="2")).url.path


def test_a_rerun_says_what_was_changed_and_stands_beside_the_first(app, study):
    again = app.client.post(f"{study}/next")
    assert app.draft(app.post(again, target="sex"))["values"]["drop"] == ["label"]
    rerun = app.run(app.post(again, panel="1"))
    assert "Run again. Panel size: 1, was 2." in app.text(rerun)
    assert f'href="{rerun.url.path}"' in app.client.get(study).text
    pair = app.client.get(f"{study}/compare", params={"with": rerun.url.path.rpartition("/")[2]})
    assert "Panel size 2 1" in app.text(pair) and "A panel of 2" in pair.text and "A panel of 1" in pair.text
    results = [app.client.get(f"{path}/files/result.json").json() for path in (study, rerun.url.path)]
    aucs = ["{:.2f} ({:.2f}–{:.2f})".format(one["score"]["auc"], *one["score"]["auc_interval"]) for one in results]
    assert f"AUC {aucs[0]} {aucs[1]}" in app.text(pair)


@pytest.mark.parametrize("task", ["predict", "validate", "recalibrate"])
def test_ready_means_that_it_runs(app, study, task):
    form = app.client.post(f"{study}/next?task={task}")
    page = app.post(opened(app, "renamed", table(1).rename(columns={"m1": "lactate"}), form), go="next")
    page = app.post(page, go="next")
    assert "Ready to run" not in page.text and "m1" in app.said(page)
    mended = app.post(page, go="next", **{"rename-left": "lactate", "rename-sign": "=", "rename-right": "m1"})
    assert "Ready to run" in mended.text
    if task != "predict":
        assert "Ready to run" not in opened(app, "same", table(5), form).text


def test_predictions_name_their_model_and_know_it_by_its_content(app, study):
    rows = table(2)[:8]
    rows.loc[4, ["m0", "m1"]] = None
    page = app.run(opened(app, "patients", rows, app.client.post(f"{study}/next?task=predict")))
    app.client.post(f"{study}/rename", data={"title": "<b>Serum</b>"})
    shown = app.text(app.client.get(page.url))
    assert "with the model of <b>Serum</b>" in shown and "Risk of case" in shown and "s4_2 No call" in shown
    assert "Row 6" not in shown and "far_from" not in shown and "<b>Serum" not in app.client.get("/").text
    shutil.copy(app.folder / page.url.path.rpartition("/")[2] / "predictions.csv", app.folder / "history-1")
    assert "<iframe" in app.client.get(study).text

    assert "Undo" in app.client.post(f"{study}/delete").text and app.client.get(study).status_code == 400
    (app.folder / "history-1").mkdir()  # another study takes its name
    (app.folder / "history-1/result.json").write_text(json.dumps({"lvqkit": "0"}))
    (app.folder / "history-1/model.lvq").write_text("another")
    assert "no longer there" in app.client.post(f"{page.url.path}/next").text
    shutil.rmtree(app.folder / "history-1")
    assert app.client.post("/deleted/history-1/restore").url.path == study
    assert "Ready to run" in app.client.post(f"{page.url.path}/next").text


def test_a_download_opens_in_an_app_with_or_without_its_table(app, study):
    for query, expected in (("?tables", "Ready to run"), ("", "Add it, and the other choices are kept")):
        content = app.client.get(f"{study}/folder.zip{query}").content
        assert any("/data/" in name for name in zipfile.ZipFile(io.BytesIO(content)).namelist()) == bool(query)
        copy = app.open({"download.zip": content})
        assert copy.url.path != study and expected in app.client.post(f"{copy.url.path}/next").text
        app.client.post(f"{copy.url.path}/delete")
        assert "Restore" not in app.client.post(f"/deleted/{copy.url.path.rpartition('/')[2]}/purge").text
    assert "damaged" in app.open({"download.zip": content[:999]}).text


def test_a_prognosis_predicts_in_the_app(app):
    form = app.post(app.client.post("/example", params={"kind": "A prognosis"}), folds="2", aim="all")
    new_rows = app.client.post(f"{app.run(form).url.path}/next?task=predict")
    patients = (app.folder / "tables/simulated/new_patients.csv").read_bytes()
    shown = app.text(app.run(app.open({"new.csv": patients}, new_rows)))
    assert "The risk is that of the event by" in shown and shown.count("High risk") + shown.count("Low risk") >= 3


def test_a_draft_of_the_released_app_opens(app):
    path = next(iter(app.draft(opened(app, "old", table()))["files"]))
    old = {"task": "study", "files": {path: "data"}, "values": {"target": ["label"]}, "model": None, "against": None}
    (app.folder / ".lvqkit/drafts/0123456789abcdef.json").write_text(json.dumps(old))
    assert "Ready to run" in app.client.get("/drafts/0123456789abcdef").text


@pytest.mark.parametrize(
    ("header", "cells", "shown"),
    [
        ("risk,risk_group", "0.312,high", ["High risk", "31.2%"]),
        ("prediction,prediction_low,prediction_high", "20.123,9.5,1234.5", ["20.1", "9.5 to 1,234"]),
        ("prediction,probability_I,probability_II", "II,0.0001,0.9999", ["II", "under 0.1%", "over 99.9%"]),
    ],
)
def test_each_kind_of_prediction_is_put_in_words(tmp_path, header, cells, shown):
    (tmp_path / "p.csv").write_text(f"id,{header},far_from_prototypes,imputed_cells,reason\na,{cells},False,0,\n")
    assert prediction_table(tmp_path / "p.csv", None, 9)[1] == ["a", *shown]
