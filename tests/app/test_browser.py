"""Whole studies in a browser, from the first page to a repeated download."""

import contextlib
import shlex
import zipfile
from pathlib import Path

import pytest

from support import clinic

pytestmark = pytest.mark.xdist_group("app")


@pytest.fixture
def tab(app, chromium):
    page = chromium.new_page(viewport={"width": 360, "height": 700})
    page.set_default_timeout(40_000)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith((app.origin, "data:")) or faults.append(request.url))
    page.goto(app.address)
    yield page
    page.close()
    assert faults == []


def fits_across(tab):
    return tab.evaluate("document.documentElement.scrollWidth") == tab.viewport_size["width"]


def press(tab, name):
    """Press a button by the keyboard, on a page that fits its window."""
    assert fits_across(tab)
    with tab.expect_event("load"):
        tab.get_by_role("button", name=name, exact=True).press("Enter")


def written(name, seed):
    table = clinic(seed=seed)
    table["sample_id"] = name + table["sample_id"]
    parts = {"sheet": ["label", "age"], "serum": ["m0", "m2", "m3"], "urine": ["m1", "m4", "m5"]}
    Path(name).mkdir()
    for part, columns in parts.items():
        table[["sample_id", *columns]].to_csv(f"{name}/{part}.csv", index=False)
    return [f"{name}/{part}.csv" for part in ("urine", "sheet", "serum")]


def test_a_study_of_several_files_its_validation_and_their_repeated_downloads(app, tab, command):
    def repeats():
        tab.wait_for_url("**/studies/*")
        name = tab.url.rpartition("/")[2]
        tab.get_by_text("Download", exact=True).click()
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Everything, with your tables").click()
        zipfile.ZipFile(download.value.path()).extractall("elsewhere")
        with contextlib.chdir(f"elsewhere/{name}"):
            line = Path("REPEAT.txt").read_text().splitlines()[-1]
            assert line == tab.text_content("#command") and command(*shlex.split(line)[1:]).code == 0
            return Path("repeated/held_out.csv").read_bytes() == (app.folder / name / "held_out.csv").read_bytes()

    assert fits_across(tab)
    tab.get_by_label("Drop a table").set_input_files(written("first", 0))
    tab.get_by_text("'sheet.csv' describes 90 samples").wait_for()
    press(tab, "Next")
    tab.get_by_label("Outcome", exact=True).select_option("label")
    tab.get_by_text("Ready to run").wait_for()
    press(tab, "Next")
    tab.get_by_role("img", name="The samples").wait_for()
    press(tab, "Next")
    press(tab, "Roles of the columns")
    tab.get_by_label("age", exact=True).check()
    tab.get_by_label("Give the ticked columns").select_option("Adjust for it")
    press(tab, "Done")
    tab.get_by_label("A small panel").check()
    tab.get_by_label("Panel size").fill("2")
    press(tab, "Run")
    assert repeats()
    tab.frame_locator("iframe").get_by_text("A panel of 2 of").first.wait_for(state="attached")

    press(tab, "Validate on another cohort")
    tab.get_by_label("Drop a table").set_input_files(written("second", 1))
    tab.get_by_text("Ready to run").wait_for()
    press(tab, "Next")
    press(tab, "Next")
    press(tab, "Run")
    assert repeats()


def test_a_column_can_be_renamed_at_its_file(app, tab):
    rows = clinic().drop(columns="hospital")
    study = app.run(app.post(app.open({"old.csv": rows.to_csv(index=False)}), target="label", aim="all", folds="2"))
    rows.rename(columns={"m1": "lactate", "m2": "urea"}).to_csv("new.csv", index=False)
    tab.goto(app.origin + study.url.path)
    press(tab, "Predict new rows")
    tab.get_by_label("Drop a table").set_input_files("new.csv")
    tab.get_by_label("Rename: Column").fill("lactate")
    tab.get_by_label("Rename: New name").fill("m1")
    assert not tab.locator(".htmx-request").count()
    press(tab, "Next")
    press(tab, "Rename: urea is renamed to m2")
    tab.get_by_text("Ready to run").wait_for()


def test_a_clean_table_takes_six_clicks_and_no_scrolling(tab, tmp_path):
    def fits():
        box = tab.locator("button.main").bounding_box()
        choice = tab.locator("#fields select, #fields [type=radio]").first.bounding_box()
        return box["y"] + box["height"] <= 800 and choice["y"] + choice["height"] < box["y"]

    tab.set_viewport_size({"width": 1280, "height": 800})
    clinic().drop(columns="hospital").to_csv(tmp_path / "clean.csv", index=False)
    tab.get_by_label("Drop a table").set_input_files(tmp_path / "clean.csv")
    outcome = tab.get_by_label("Outcome", exact=True)
    before = outcome.bounding_box()
    outcome.select_option("label")  # which is two clicks
    tab.get_by_text("Ready to run").wait_for()
    assert outcome.bounding_box() == before
    for name in ("Next", "Next", "Run"):
        assert fits()
        press(tab, name)
    tab.frame_locator("iframe").get_by_text("Which features?").wait_for()
