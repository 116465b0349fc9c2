from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lvqkit import GMLVQ, AngleLVQ, analyze, save
from support import blobs, framed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NAME = "</script><img src=x onerror=alert(1)>"
EXPORT = ("export", "out", "--out", "page.html")
TYPE_ALL = """rows => rows.map(row => {
    for (const field of document.querySelectorAll("input, select")) field.value = row[field.name];
    document.querySelector("form").dispatchEvent(new Event("input"));
    const numbers = id => [...document.querySelectorAll(`#${id} data`)].map(data => +data.value);
    return [document.getElementById("prediction").textContent, numbers("probabilities"), numbers("contributions")];
})"""


@pytest.fixture
def clinic():
    X, y = blobs(120, 4, shift=1.2)
    rng = np.random.default_rng(1)
    frame = framed(np.exp(X)).rename(columns={"f1": NAME}).assign(age=rng.uniform(20, 80, 120))
    frame.loc[::7, "f0"], frame.loc[::5, "f2"] = np.nan, 0
    return frame.assign(site=rng.choice(["a", "b", NAME], 120), label=np.array(["healthy", "<i>ill"])[y])


def test_it_agrees_with_predict(clinic, command, browse):
    new = clinic[:50].assign(f3=clinic["f3"] * np.resize([0.5, 1, 2], 120))
    typed = new.astype(object).where(new.notna(), "").map(lambda cell: str(cell).replace(".", ",")).to_dict("records")
    for keywords in [
        {"sensitivity": 0.9, "prevalence": 0.1},
        {"model": "lgmlvq", "scale": "log", "specificity": 0.9, "impute": "median"},
        {"loss": "soft", "prototypes": 2, "scale": "rank", "adjust": ["age", "site"], "normalize": "pqn"},
        {"model": "grlvq", "normalize": "clr", "impute": "low"},
        {"divide_by": "age", "clinical": "f3", "adjust": "site"},
    ]:
        study = analyze(clinic, "label", select=False, folds=2, jobs=1, **keywords)
        save(study.model, "out/model.lvq")
        assert command(*EXPORT, "--force").code == 0
        named, probabilities, parts = zip(*browse("page.html").evaluate(TYPE_ALL, typed), strict=True)
        expected = study.predict(new, explain=True)
        assert list(named) == [f"Class: {label}" for label in expected["prediction"]]
        assert_allclose(probabilities, expected.filter(regex="^probability_"), atol=1e-9)
        signs = np.where(expected["prediction"] == expected["winner_class"], 1, -1)
        assert_allclose(
            np.array(parts)[:, 0], signs * study.model.model_.link.sharpness * expected["contribution_f0"], atol=1e-7
        )


def test_it_works_by_keyboard_and_flags_what_is_typed(clinic, command, browse):
    analyze(clinic[["f0", NAME, "label"]], "label", select=False, folds=2, jobs=1, out="out")
    command(*EXPORT)
    tab = browse("page.html")
    assert "For research only" in tab.inner_text("body") and tab.inner_text("label[for=input-1]") == NAME
    for text in ("1,5", "900"):
        tab.keyboard.press("Tab")
        tab.keyboard.type(text)
    assert tab.inner_text("#prediction") == "Class: <i>ill" and "Outside" in tab.inner_text("#input-1-note")
    tab.keyboard.type("x")
    assert "not a number" in tab.inner_text("#input-1-note") and not tab.inner_text("#probabilities")


def test_what_it_cannot_carry_or_replace_is_refused(clinic, command):
    knn = analyze(clinic, "label", select=False, folds=2, jobs=1, impute="knn").model
    for model, cause in [
        (knn, "--impute knn"),
        (AngleLVQ().fit(*blobs()), "squared"),
        (GMLVQ().fit(*blobs(20, 200)), "--panel"),
    ]:
        save(model, "out/model.lvq")
        assert cause in command(*EXPORT).err and not Path("page.html").exists()
    save(GMLVQ().fit(*blobs()), "out/model.lvq")
    pd.DataFrame({"mine": [1]}).to_html("page.html")
    assert "will not replace" in command(*EXPORT, "--force").err
