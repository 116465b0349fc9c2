import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lvqkit import GMLVQ, AngleLVQ, analyze, save
from lvqkit.evaluation.class_measures import AUC
from lvqkit.report.numbers import rounded
from support import blobs, framed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NAME = "</script><img src=x onerror=alert(1)>"
EXPORT = ("export", "out", "--out", "page.html")
TYPE_ALL = """([rows, ticks]) => rows.map(row => {
    for (const field of document.querySelectorAll("[name]:is(input, select)")) {
        field.value = row[field.name];
        const box = document.getElementById(`${field.id}-gap`);
        if (box) box.checked = ticks && !field.value;
    }
    document.querySelector("form").dispatchEvent(new Event("input"));
    const numbers = id => [...document.querySelectorAll(`#${id} data`)].map(data => +data.value);
    return [document.getElementById("prediction").textContent, numbers("probabilities"), numbers("contributions")];
})"""
CALLS = {"healthy": "Test negative: healthy", "<i>ill": "Test positive: <i>ill"}
TRAIN = {"select": False, "folds": 2, "jobs": 1}


@pytest.fixture
def clinic():
    X, y = blobs(120, 4, shift=1.2)
    rng = np.random.default_rng(1)
    frame = framed(np.exp(X)).rename(columns={"f1": NAME}).assign(age=rng.uniform(20, 80, 120))
    frame.loc[::7, "f0"], frame.loc[::5, "f2"] = np.nan, 0
    return frame.assign(site=rng.choice(["a", "b", NAME], 120), label=np.array(["healthy", "<i>ill"])[y])


def as_typed(rows):
    return rows.astype(object).where(rows.notna(), "").map(lambda cell: str(cell).replace(".", ",")).to_dict("records")


@pytest.fixture
def page_of(command, browse):
    def export(study):
        save(study.model, "out/model.lvq")
        assert command(*EXPORT, "--force").code == 0
        return browse("page.html")

    return export


MODELS = [
    {"sensitivity": 0.9, "prevalence": 0.1},
    {"model": "lgmlvq", "scale": "log", "specificity": 0.9, "impute": "median"},
    {"loss": "soft", "prototypes": 2, "scale": "rank", "adjust": ["age", "site"], "normalize": "pqn"},
    {"divide_by": "age", "clinical": "f3", "adjust": "site"},
    *(
        {"normalize": method, "impute": rule, "clinical": "age", "model": "grlvq" if rule == "low" else "gmlvq"}
        for method in ("none", "total", "pqn", "clr")
        for rule in ("mean", "median", "low")
    ),
]


def test_it_gives_the_answer_of_predict_or_none(clinic, page_of):
    new = clinic[:60].assign(f3=clinic["f3"] * np.resize([0.5, 1, 2, 1, 1, 1, 1, 1, 1, 500], 120))
    assay = ["f0", NAME, "f2", "f3"]
    new[assay] = new[assay].mask(np.random.default_rng(0).random((60, 4)) < np.linspace(0, 0.6, 60)[:, None])
    for keywords in MODELS:
        study = analyze(clinic, "label", positive="<i>ill", **TRAIN, **keywords)
        tab, expected = page_of(study), study.predict(new, same_units=assay)
        is_called = expected["prediction"].notna().to_numpy()
        for ticks in (True, False):
            answers = tab.evaluate(TYPE_ALL, [as_typed(new), ticks])
            answered = [i for i, (_, probabilities, _) in enumerate(answers) if probabilities]
            assert is_called[answered].all() and len(answered) > 5, keywords
            assert not ticks or len(answered) == is_called.sum(), keywords
            named, probabilities, parts = zip(*(answers[i] for i in answered), strict=True)
            assert list(named) == [CALLS[label] for label in expected["prediction"][answered]]
            assert_allclose(probabilities, expected.filter(regex="^probability_").loc[answered], atol=1e-9)
            log_odds = np.log([ill / healthy for ill, healthy in probabilities])
            assert_allclose(
                [sum(own) for own in parts],
                np.where(np.array(named) == CALLS["healthy"], -log_odds, log_odds),
                atol=1e-6,
            )


def test_a_panel_after_pqn_waits_for_the_assay_takes_a_pasted_row_and_prints_on_one_sheet(page_of):
    X, y = blobs(80, 63, shift=2)
    table = framed(np.exp(X[:, ::-1] / 2).round(4)).assign(label=np.array(["healthy", "ill"])[y])
    study = analyze(table, "label", panel=2, normalize="pqn", sensitivity=0.9, folds=2, jobs=1, resamples=2)
    tab, panel = page_of(study), study.to_dict()["selected"]
    assert {tab.get_attribute(f"#input-{i}", "name") for i in (0, 1)} == set(panel)
    for name in panel:
        tab.fill(f"[name={name}]", str(table[name][1]))
    assert tab.inner_text("#prediction").startswith("Still needed")
    tab.fill("#pasted", table[1:2].to_csv(sep="\t", index=False))
    shown = float(tab.locator("#probabilities data").last.get_attribute("value"))
    assert shown == pytest.approx(study.predict(table)["probability_ill"][1])
    assert "chosen for a sensitivity of 90%" in tab.inner_text("footer") and "the AUC was" in tab.inner_text("footer")
    assert len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) == 1


def test_bad_input_gets_a_message_at_its_field_and_no_answer(clinic, page_of):
    tab = page_of(analyze(clinic[["f3", "age", "label"]], "label", missing="-999", **TRAIN))
    tab.fill("[name=age]", "50")
    for text, cause in {"<0.5": "limit", "12 mg/L": "unit", "-1": "Far", "-999": "code", "900": "Far"}.items():
        tab.fill("[name=f3]", text)
        assert cause in tab.inner_text("#input-0-note") and not tab.text_content("#probabilities")
    for text in ["3.750", *re.findall(r"[\d.]+", tab.inner_text("#input-0-range"))]:
        tab.fill("[name=f3]", text)
        assert not tab.inner_text("#input-0-note") and tab.text_content("#probabilities")


def test_not_measured_is_not_below_the_limit(clinic, page_of):
    tab = page_of(analyze(clinic[["f0", "f3", "label"]], "label", impute="low", **TRAIN))
    tab.fill("[name=f3]", "1")
    assert tab.inner_text("#prediction") == "Still needed: f0"
    tab.check("#input-0-gap")
    assert "f0 (below the limit)" in tab.text_content("#contributions")


def test_a_model_no_better_than_chance_says_so(clinic, command, browse):
    analyze(clinic[["age", "site", "label"]], "label", out="out", **TRAIN)
    assert "chance" in command(*EXPORT).err and "not clearly better than chance" in browse("page.html").inner_text(
        "header"
    )


def test_it_works_by_keyboard_and_flags_what_is_typed(clinic, command, browse):
    analyze(clinic[["f0", NAME, "label"]], "label", positive="<i>ill", out="out", **TRAIN)
    command(*EXPORT)
    tab = browse("page.html")
    assert "For research only" in tab.inner_text("body") and tab.inner_text("label[for=input-1]") == NAME
    tab.keyboard.press("Tab")
    assert tab.evaluate("document.activeElement.id") == "pasted"
    for text in ("1,5", f"{1.1 * clinic[NAME].max():.0f}"):
        tab.keyboard.press("Tab")
        tab.keyboard.type(text)
    assert tab.inner_text("#prediction") == CALLS["<i>ill"] and "Outside" in tab.inner_text("#input-1-note")
    tab.keyboard.type("x")
    assert "not a number" in tab.inner_text("#input-1-note") and not tab.text_content("#probabilities")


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


@pytest.fixture
def liver(page_of):
    """A rare illness with a low cut-off, as in screening."""
    rng, ill = np.random.default_rng(0), np.arange(200) % 5 == 0
    enzymes = np.exp(3.2 + 0.3 * rng.normal(size=(200, 2)) + np.outer(ill, [0.9, 0.1])).round(1)
    frame = pd.DataFrame(enzymes, columns=["AST", "ALP"]).assign(smoker=rng.integers(2, size=200))
    frame.assign(label=np.where(ill, "disease", "donor")).to_csv("liver.csv", index=False)
    study = analyze("liver.csv", "label", sensitivity=0.95, prevalence=0.02, **TRAIN)
    tab = page_of(study)
    tab.fill("[name=AST]", "70")
    tab.fill("[name=ALP]", "25")
    tab.select_option("select[name=smoker]", "1")
    return study, tab


def test_the_answer_comes_first_in_words_and_agrees_with_the_report(liver):
    study, tab = liver
    tab.fill("[name=AST]", "42")
    risk = study.predict(pd.DataFrame({"AST": [42], "ALP": [25], "smoker": [1]}))["probability_disease"][0]
    answer = tab.inner_text("#answer")
    assert risk < 0.5 and answer.startswith("Test positive") and f"{risk:.1%}" in answer
    assert "positive from a risk of" in answer and "Of those who test positive" in answer and "negative" not in answer
    assert not tab.is_visible("#contributions") and "liver.csv" in tab.title() and "disease" in tab.inner_text("h1")
    assert f"the AUC was {rounded(study.to_dict()['score']['auc'], AUC)} " in tab.inner_text("footer")


def test_a_marker_that_could_change_the_call_is_needed_and_another_is_not(liver):
    _, tab = liver
    tab.fill("[name=ALP]", "")
    assert tab.inner_text("#prediction") == "Test positive: disease" and "Without ALP" in tab.inner_text("#doubts")
    for text, cause in {"": "could change", "1,130": "Far", "1.88": "Far", "0": "Far"}.items():
        tab.fill("[name=ALP]", "25")
        tab.fill("[name=AST]", text)
        assert tab.inner_text("#prediction").startswith("No answer") and cause in tab.inner_text("#input-0-note")


def test_a_pasted_row_names_what_it_lacks_and_wipes_nothing(liver):
    _, tab = liver
    for text in (" ", "AST\tALP\tsmoker", "nonsense"):
        tab.fill("#pasted", text)
        assert tab.input_value("[name=AST]") == "70" and tab.inner_text("#prediction") == "Test positive: disease"
    tab.fill("#pasted", "AST (U/L)\tALP\tsmoker\n20\t30\t0.0")
    assert (
        "check its unit" in tab.inner_text("#pasted-note") and tab.inner_text("#prediction") == "Test negative: donor"
    )
    tab.fill("#pasted", "ASAT\tALP\tsmoker\n113\t31\t1")
    assert "Not found in the pasted names: AST" in tab.inner_text("#pasted-note")
    assert tab.input_value("[name=AST]") == "20" and tab.inner_text("#prediction") == "Correct the marked fields"
    tab.fill("[name=AST]", "70")
    assert tab.inner_text("#prediction") == "Test positive: disease"
