"""What a study gives by default: a short list of the averaged model, one ranking, and the score against size."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from lvqkit import InputError, NafesSelector, analyze, load
from lvqkit.plots import PrototypeDisplay, RelevanceDisplay
from lvqkit.report.class_model import model_charts
from lvqkit.report.features import relevance_chart
from lvqkit.report.figure import drawn
from support import framed, xor


def shifted(n_rows, n_columns, shifts, seed=0):
    X, y = np.random.default_rng(seed).normal(size=(n_rows, n_columns)), np.arange(n_rows) % 2
    X[:, : len(shifts)] += np.outer(y, shifts)
    return framed(X).assign(label=np.array(["control", "case"])[y])


def test_the_first_screen_names_what_the_headline_counts_and_where_it_is_higher(command):
    frame = shifted(120, 100, [1.3, -1.3, *[0.33] * 60], seed=2)
    frame.assign(label=frame["label"].map({"case": "GC", "control": "HE"})).to_csv("data.csv", index=False)
    result = json.loads(command("select", "data.csv", "--target=label", "--out=out", "--jobs=1", "--json").out)
    assert result["only_helping"] and {"f0", "f1"} <= set(result["selected"])
    names = Path("out/report.html").read_text(encoding="utf-8").partition('<ul class="names">')[2].partition("</ul>")[0]
    higher_in = dict(re.findall(r"<li>(\w+)<span[^>]*>↑</span> <small>in (\w+)", names))
    assert set(higher_in) == set(result["selected"]) and (higher_in["f0"], higher_in["f1"]) == ("GC", "HE")


def test_thin_signal_gives_a_model_whose_features_only_help(command):
    shifted(100, 100, [0.33] * 60, seed=2).to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target=label", "--out=out", "--jobs=1")
    result = json.loads(Path("out/result.json").read_text())
    assert result["selected"] == [] and result["score"]["auc_interval"][0] > 0.5
    assert result["only_helping"] == result["short_list"]
    assert set(load("out/model.lvq").feature_names_in_) == set(result["short_list"])
    assert (
        "No single feature is clearly linked to the outcome" in done.out and "no clear link, in the model" in done.out
    )
    assert (
        "its own link to the outcome is not clear"
        in Path("out/report.html").read_text(encoding="utf-8").partition("<details")[0]
    )


def test_a_score_at_chance_gives_no_model_even_beside_a_selected_feature():
    study = analyze(shifted(60, 20, []), "label", include="f0", jobs=1)
    assert study.to_dict()["selected"] == ["f0"] and study.model is None and study.to_dict()["short_list"] == []


def test_three_strong_columns_among_many_give_a_short_list():
    for seed in range(3):
        names = analyze(shifted(120, 300, [1.5] * 3, seed), "label", folds=2, jobs=1).to_dict()["short_list"]
        assert set(names[:3]) == {"f0", "f1", "f2"} and len(names) <= 6


@pytest.mark.parametrize("keywords", [{}, {"select": False}, {"model": "gmlvq", "select": False}], ids=str)
def test_relevances_follow_the_truth_and_noise_gets_little(keywords):
    features = analyze(shifted(2000, 20, np.linspace(1.5, 0.5, 6)), "label", folds=2, jobs=1, **keywords).features
    assert features["feature"][:6].tolist() == [f"f{i}" for i in range(6)]
    assert features["relevance"][6:].sum() < 0.05 and features["relevance"].sum() == pytest.approx(1)


@pytest.mark.parametrize("flags", [(), ("--model=gmlvq",), ("--panel=4",)], ids=str)
def test_every_view_has_the_same_order_and_stability(command, flags):
    table = shifted(150, 12, [1.2, 1.0, 0.8, 0.5, 0.4, 0.3])
    table.assign(twin=table["f0"] + 0.2 * table["f11"]).to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target=label", "--out=out", "--jobs=1", *flags)
    result, rows = json.loads(Path("out/result.json").read_text()), pd.read_csv("out/features.csv")
    page, names = Path("out/report.html").read_text(encoding="utf-8"), result["short_list"]
    assert rows["feature"][rows["in_model"]].tolist() == rows["feature"][: len(names)].tolist() == names
    assert rows["relevance"].is_monotonic_decreasing
    assert re.findall(r"^ \d+ +(\w+) ", done.out, re.MULTILINE)[: len(names)] == names
    on_page = re.findall(r"<li[^>]*>(\w+)", page.partition('class="names"')[2].partition("</ul>")[0])
    reportable = rows["feature"][rows["status"] == "selected"].tolist() if result["only_helping"] else names
    assert on_page and on_page == reportable[: len(on_page)]
    reuse = f"used again in {result['stability']['used_again']:.0%} of the"
    assert reuse in done.out and reuse in " ".join(page.split())


def test_the_figures_have_that_order_too(monkeypatch):
    study, displays = analyze(shifted(150, 12, [1.2, 1.0, 0.8, 0.5, 0.4]), "label", jobs=1), []
    monkeypatch.setattr(RelevanceDisplay, "_draw", lambda self, ax: displays.append(self))
    monkeypatch.setattr(PrototypeDisplay, "_draw", lambda self, ax: displays.append(self))
    drawn(relevance_chart(study._analysis))
    drawn(next(model_charts(study._analysis)))
    assert displays[0].names == study.features["feature"].tolist()
    assert displays[1].names == study.to_dict()["short_list"]


def test_the_score_at_a_size_is_what_a_panel_of_that_size_scores():
    table = shifted(120, 25, [1.0, 0.8, 0.6, 0.5])
    score = analyze(table, "label", jobs=1).to_dict()["score"]
    by_size = {row["n_features"]: row["auc"] for row in score["by_size"]}
    assert list(by_size) == [1, 2, 3, 5, 10, 20, 25] and by_size[25] == score["all_auc"]
    assert by_size[3] == pytest.approx(analyze(table, "label", panel=3, jobs=1).to_dict()["score"]["auc"])


def test_the_test_against_noise_runs_once_and_in_no_fold(monkeypatch):
    select, sizes = NafesSelector._select, []

    def counted(selector, sample, final):
        sizes.append(len(sample.y))
        return select(selector, sample, final)

    monkeypatch.setattr(NafesSelector, "_select", counted)
    analyze(shifted(80, 8, [1.5, 1.0]), "label", jobs=1)
    assert sizes == [80]


@pytest.mark.parametrize("keywords", [{}, {"select": False}, {"panel": 2}], ids=str)
def test_a_bent_border_gets_a_trained_model(keywords):
    X, y = xor(300, 6)
    result = analyze(framed(X).assign(label=y), "label", folds=2, jobs=1, **keywords).to_dict()
    assert set(result["short_list"][:2]) == {"f0", "f1"} and result["score"]["auc"] > 0.9
    assert {row["n_features"]: row["auc"] for row in result["score"]["by_size"]}[2] > 0.9


@pytest.mark.parametrize("design", ["centre", "adjust", "groups"])
def test_each_design_has_a_short_list_without_what_it_takes_out(design):
    table, rng = shifted(240, 15, [1.3, 1.3]), np.random.default_rng(1)
    if design == "groups":  # pairs, whose own levels hide the difference between their rows
        table["other"] = np.arange(240) // 2
        table[["f0", "f1"]] += 3 * rng.normal(size=(120, 2)).repeat(2, axis=0)
    else:  # f2 follows only the site, as the share of cases does
        is_north = rng.random(240) < np.where(table["label"] == "case", 0.75, 0.25)
        table["other"] = np.where(is_north, "north", rng.choice(["south", "west"], 240))
        table["f2"] += 3 * is_north
    result = analyze(table, "label", jobs=1, **{design: "other"}).to_dict()
    assert set(result["short_list"][:2]) == {"f0", "f1"} and len(result["short_list"]) <= 6
    assert "f2" not in result["selected"] and result["settings"]["model"] == "auto"


def test_a_setting_of_a_trained_model_implies_gmlvq_and_is_refused_beside_auto():
    table = shifted(60, 4, [2.0])
    assert analyze(table, "label", rank=2, folds=2, jobs=1).to_dict()["settings"]["model"] == "gmlvq"
    with pytest.raises(InputError, match="does not apply"):
        analyze(table, "label", rank=2, model="auto")


def test_a_trained_models_empty_fold_predicts_the_shares(command):
    study = analyze(shifted(60, 6, []), "label", model="gmlvq", jobs=1, out="out")
    assert study.to_dict()["score"]["empty_folds"] == 5
    assert pd.read_csv("out/held_out.csv")["probability_case"].eq(0.5).all()


def test_a_short_list_keeps_a_signal_that_lies_in_a_difference():
    table = shifted(120, 20, [3.2])
    table[["f0", "f1"]] += 8 * np.random.default_rng(1).normal(size=(120, 1))
    result = analyze(table, "label", jobs=1).to_dict()
    assert {"f0", "f1"} <= set(result["short_list"]) and result["score"]["auc"] > 0.9


@pytest.mark.parametrize(("n_columns", "is_binary"), [(10, True), (200, False)])
def test_a_covariate_does_not_predict_through_adjusted_noise(n_columns, is_binary):
    def outcome(seed):
        table = shifted(120, n_columns + 1, [2.0], seed).rename(columns={"f0": "age"})
        if is_binary:
            table.iloc[:, 1:-1] = 1.0 * (table.iloc[:, 1:-1] > 0.8)
        study = analyze(table, "label", adjust="age", folds=3, jobs=1)
        return study.model is not None, study.to_dict()["score"]["auc"]

    n_models, total_auc = np.sum([outcome(seed) for seed in range(6)], axis=0)
    assert n_models == 0 and total_auc / 6 < 0.62  # age alone has 0.92


def test_the_saved_model_is_adjusted_as_the_folds_models_are():
    table, new = (shifted(size, 201, [2.0], size).rename(columns={"f0": "age"}) for size in (120, 2000))
    model = analyze(table, "label", adjust="age", select=False, folds=2, jobs=1).model
    assert roc_auc_score(new["label"] == "case", model.predict_proba(new[model.feature_names_in_])[:, 0]) < 0.62


def test_resamples_repeat_the_test_against_noise():
    features = analyze(shifted(80, 10, [2.0]), "label", resamples=4, folds=2, jobs=1).features
    assert features["frequency"].tolist() == [1.0] + [0.0] * 9
