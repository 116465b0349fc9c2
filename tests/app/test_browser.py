"""One whole study in a browser, from the first page to new rows."""

import json
import shlex
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from support import clinic

pytestmark = pytest.mark.xdist_group("app")


def test_a_study_from_the_table_to_new_rows(app, chromium, command):
    for name, seed in (("first", 0), ("second", 1)):
        table = clinic(seed=seed).drop(columns="hospital")
        table.assign(sample_id=name + table["sample_id"]).to_csv(f"{name}.csv", index=False)
    tab = chromium.new_page(viewport={"width": 360, "height": 700})
    tab.set_default_timeout(40_000)
    faults = []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("request", lambda request: request.url.startswith((app.origin, "data:")) or faults.append(request.url))

    def press(name, then):
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.get_by_role("button", name=name, exact=True).click()
        tab.wait_for_url(f"**/{then}/*")

    def report_says(text):
        tab.frame_locator("iframe").get_by_text(text).first.wait_for(state="attached")

    def same_as_its_command(out):
        assert command(*shlex.split(tab.text_content("#command"))[1:]).code == 0
        shown = app.folder / tab.url.rpartition("/")[2]
        assert (shown / "held_out.csv").read_bytes() == Path(out, "held_out.csv").read_bytes()
        return json.loads((shown / "result.json").read_text())

    tab.goto(app.address)
    tab.get_by_label("Drop a table").set_input_files("first.csv")
    tab.get_by_label("Outcome", exact=True).select_option("label")
    tab.get_by_label("Role of age").select_option("Adjust for it")
    tab.get_by_label("Panel size").fill("2")
    tab.keyboard.press("Enter")
    tab.get_by_text("Find a panel of 2 features.").wait_for()
    tab.wait_for_url(
        lambda url: "panel" in (app.folder / ".lvqkit/drafts" / f"{url.split('/')[-1][:16]}.json").read_text()
    )
    tab.reload()
    tab.get_by_text("Take the part of 'age' out").wait_for()
    press("Run", "studies")
    report_says("A panel of 2 of")
    study, result = tab.url, same_as_its_command("lvqkit-result")
    assert set(result["selected"]) == {"m0", "m1"} and result["adjusted_for"] == ["age"]

    for link, name in (("the whole folder", "folder.zip"), ("the calculator", "calculator.html")):
        with tab.expect_download() as download:
            tab.get_by_role("link", name=link).click()
        download.value.save_as(name)
    assert {"first-1/model.lvq", "first-1/figures/roc.pdf"} <= set(zipfile.ZipFile("folder.zip").namelist())
    assert "m1" in Path("calculator.html").read_text(encoding="utf-8")

    def use_the_model(button, file):
        tab.goto(study)
        press(button, "drafts")
        tab.get_by_label("Drop a table").set_input_files(file)
        tab.get_by_text("Read as 90 rows").wait_for()

    use_the_model("Validate on another cohort", "second.csv")
    press("Run", "studies")
    assert same_as_its_command("lvqkit-validate")["score"]["auc"] > 0.8

    pd.read_csv("second.csv").rename(columns={"m1": "lactate"}).to_csv("renamed.csv", index=False)
    use_the_model("Predict new rows", "renamed.csv")
    tab.get_by_role("button", name="Run").click()
    assert "m1" in tab.locator("main .message.error").inner_text()
    tab.get_by_label("Rename", exact=True).fill("lactate=m1")
    press("Run", "studies")
    assert tab.locator("tbody tr").count() == 90

    use_the_model("Recalibrate for a new site", "second.csv")
    tab.get_by_label("Needed sensitivity").fill("90%")
    press("Run", "studies")
    same_as_its_command("lvqkit-recalibrate")

    tab.goto(study)
    press("Run again with a change", "drafts")
    tab.get_by_label("A model on all features").check()
    press("Run", "studies")
    report_says("2 plans have been tried")
    assert faults == []
