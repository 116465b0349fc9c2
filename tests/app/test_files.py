"""Files get their roles by what they hold, and each can be replaced, removed and named."""

import itertools
import json

import pytest

from support import clinic

pytestmark = pytest.mark.xdist_group("app")
PARTS = {"sheet": ["label", "sex"], "a.serum": ["m0", "m2", "m3"], "a.urine": ["m1", "m4", "m5"]}
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4


def files(seed=0):
    table = clinic(seed=seed)
    table["sample_id"] += f"_{seed}"
    return {f"{name}.csv": table[["sample_id", *own]].to_csv(index=False) for name, own in PARTS.items()}


def test_files_added_one_by_one_get_the_same_roles_in_every_order(app):
    for order in itertools.permutations(files().items()):
        page = None
        for name, content in order:
            page = app.open({name: content}, page)
        assert app.uses(page) == {"sheet.csv": "data", "a.serum.csv": "assay=serum", "a.urine.csv": "assay=urine"}
    shown = app.text(app.post(page, go="files"))
    assert "'sheet.csv' describes 90 samples; 'a.serum.csv' holds 3 measurements" in shown
    assert app.uses(app.post(page, **{"name-1": "blood"}))["a.serum.csv"] == "assay=blood"


def test_a_bad_file_gets_its_message_and_can_be_replaced_or_removed(app):
    table = clinic().drop(columns="hospital").to_csv(index=False)
    page = app.post(app.open({"page.html": b"<html><body>A page</body></html>"}), seed="7")
    assert "page.html is not a table" in app.said(page) and 'name="folds"' not in page.text
    replaced = app.post(page, files=[("replace-0", ("table.csv", table))])
    assert app.uses(replaced) == {"table.csv": "data"} and app.draft(replaced)["values"] == {"seed": ["7"]}
    mixed = app.open({"photo.png": PICTURE, "table.csv": table})
    assert app.said(mixed) and mixed.text.index("Remove photo.png") < mixed.text.index('class="message error" tab')
    assert "Read as 90 rows" in app.post(mixed, remove="1").text


def test_a_corrected_table_takes_the_place_of_its_namesake_or_is_asked_about(app):
    table = clinic().drop(columns="hospital")
    page = app.open({"table.csv": table.to_csv(index=False)})
    corrected = table[:80].to_csv(index=False)
    assert "80 rows" in app.open({"table.csv": corrected}, page).text
    assert "measure the same things" in app.said(app.post(app.open({"new.csv": corrected}, page), run="1"))


def test_several_files_are_assays_for_a_study_and_for_its_model(app):
    page = app.post(app.open(files()), target="label", scale=["", "", "urine=rank"], folds="3", assay="a=b", go="aim")
    assert "For urine: replace each value by its rank" in page.text and "assay" not in app.draft(page)["values"]
    name = app.run(page).url.path.rpartition("/")[2]
    assert set(json.loads((app.folder / name / "result.json").read_text())["short_list"]) == {"serum:m0", "urine:m1"}
    new = dict(zip(("list.csv", "second.csv", "first.csv"), files(1).values(), strict=True))
    new_rows = app.client.post(f"/studies/{name}/next?task=predict")
    assert "Add the sample sheet" in app.open({"second.csv": new["second.csv"]}, new_rows).text
    lacking = app.open({file: new[file] for file in ("second.csv", "list.csv")}, new_rows)
    assert "Give its file as Assay “urine”" in lacking.text and "Ready to run" not in lacking.text
    cohort = app.run(app.open(new, app.client.post(f"/studies/{name}/next?task=validate"))).url.path.rpartition("/")[2]
    assert json.loads((app.folder / cohort / "result.json").read_text())["score"]["auc"] > 0.8
