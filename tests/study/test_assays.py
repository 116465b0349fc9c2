"""Several assays, and clinical columns, in one study."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lvqkit
from lvqkit import GMLVQ, GRLVQ, LGMLVQ, AngleLVQ, InputError, analyze
from lvqkit.cli import main
from lvqkit.estimators.weighted import fit_weighted
from lvqkit.resampling.sample import Sample
from lvqkit.selection.permutation_test import permutation_test
from lvqkit.selection.rank_tests import q_values

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.xdist_group("assays")]
N = 90
TRUE = {"narrow:n0", "narrow:n1", "narrow:n2"}


def frame(values, prefix):
    table = pd.DataFrame(values.round(4), columns=[f"{prefix}{i}" for i in range(values.shape[1])])
    table.insert(0, "sample", [f"S{i:03}" for i in range(len(values))])
    return table


def study(seed=0, width=300):
    rng, y = np.random.default_rng(seed), np.arange(N) % 2
    narrow = rng.normal(size=(N, 8))
    narrow[:, :3] += 1.4 * y[:, None]
    assays = {"narrow": frame(narrow, "n"), "wide": frame(rng.poisson(rng.lognormal(3, 0.7, (N, width))) + 1.0, "w")}
    sheet = pd.DataFrame({"sample": assays["wide"]["sample"], "class": np.where(y, "cancer", "control")})
    return sheet.assign(age=rng.normal(60, 8, N).round(1)), assays


def flags(folder, sheet, assays):
    folder.mkdir(exist_ok=True)
    for name, table in {"sheet": sheet, **assays}.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return [str(folder / "sheet.csv"), *(f"--assay={name}={folder / name}.csv" for name in assays)]


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assays")
    arguments = [*flags(folder, *study()), "--target=class", "--clinical=age", "--normalize=wide=clr"]
    main(["select", *arguments, "--jobs=1", "--out", str(folder / "out")])
    return folder / "out"


def result_of(folder):
    return json.loads((folder / "result.json").read_text(encoding="utf-8"))


def test_a_narrow_assay_is_found_and_a_wide_one_adds_nothing(done):
    result, page = result_of(done), (done / "report.html").read_text(encoding="utf-8")
    assert set(result["selected"]) == set(result["assays"]["narrow"]["selected"]) == TRUE
    assert result["assays"]["narrow"]["relevance_share"] > 0.95
    assert result["assays"]["narrow"]["auc"] == pytest.approx(result["score"]["auc"], abs=0.02)
    assert result["assays"]["wide"]["auc"] < 0.65
    assert result["comparators"]["clinical"]["adds_value"]
    first_screen = page.partition("<details")[0]
    assert "“wide” adds nothing" in first_screen and "“narrow” alone does about as well" in first_screen
    assert "The measurements add to the clinical columns" in first_screen
    assert "For wide: each sample was normalised by the centred log-ratio" in page
    assert set(pd.read_csv(done / "features.csv")["assay"]) == {"narrow", "wide", "clinical"}


def test_the_plan_and_data_frames_in_any_order_give_the_same(done, tmp_path):
    main(["select", "--plan", str(done / "plan.toml"), "--out", str(tmp_path / "again")])
    assert (tmp_path / "again/held_out.csv").read_bytes() == (done / "held_out.csv").read_bytes()
    sheet, assays = study()
    mixed = {name: table.sample(frac=1, random_state=1) for name, table in reversed(assays.items())}
    result = analyze(sheet, target="class", assay=mixed, clinical="age", normalize={"wide": "clr"}).to_dict()
    assert (result["score"], result["assays"]) == (result_of(done)["score"], result_of(done)["assays"])


def test_new_rows_need_only_the_assays_that_the_model_uses(done, tmp_path, capsys):
    sheet, assays = study(seed=1)
    model, out = str(done / "model.lvq"), tmp_path / "calls.csv"
    main(["predict", model, *flags(tmp_path, sheet, {"narrow": assays["narrow"][1:]}), "--out", str(out)])
    calls = pd.read_csv(out)
    assert calls["prediction"].isna().tolist() == [True] + [False] * (N - 1)
    assert (calls["prediction"] == sheet["class"]).mean() > 0.75
    capsys.readouterr()
    with pytest.raises(SystemExit):
        main(["validate", model, *flags(tmp_path, sheet, {"wide": assays["wide"]}), "--out", str(tmp_path / "v")])
    message = capsys.readouterr().err
    assert "'narrow'" in message and "without" in message


@pytest.mark.full_statistics
def test_lacking_an_assay_is_no_marker():
    sheet, assays = study(width=40)
    is_there = (sheet["class"] == "control") | (np.arange(N) % 4 == 1)
    assays = {"wide": assays["wide"][is_there], "rest": assays["narrow"].drop(columns=["n0", "n1", "n2"])}
    result = analyze(sheet, target="class", assay=assays, select=False, folds=4).to_dict()
    assert result["score"]["auc_interval"][0] < 0.5
    assert result["assays"]["wide"]["n_samples"] == is_there.sum() and result["assays"]["rest"]["n_samples"] == N
    assert any("follows the class" in warning for warning in result["warnings"])


@pytest.mark.parametrize("options", [{"select": False}, {"panel": 3}])
def test_a_wide_assay_drowns_neither_a_classifier_nor_a_panel(options):
    sheet, assays = study(width=2000)
    result = analyze(sheet, target="class", assay=assays, folds=4, **options).to_dict()
    assert result["score"]["auc"] > result["assays"]["narrow"]["auc"] - 0.04
    assert set(result["short_list"][:3]) == TRUE


@pytest.mark.full_statistics
def test_an_assay_that_repeats_a_gappy_clinical_column_adds_nothing():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    marker = rng.normal(size=200) + 2 * y
    table = pd.DataFrame(rng.normal(size=(200, 6))).add_prefix("x").assign(x0=marker + rng.normal(0, 0.1, 200))
    table = table.assign(psa=np.where(np.arange(200) % 16 < 6, np.nan, marker), cancer=y)
    clinical = analyze(table, target="cancer", clinical="psa").to_dict()["comparators"]["clinical"]
    assert (
        clinical["n"] == table["psa"].count() and not clinical["adds_value"] and abs(clinical["auc_difference"]) < 0.02
    )


def test_each_assay_has_its_own_steps():
    sheet, assays = study(width=12)
    assays["wide"].loc[:5, "w0"] = np.nan
    options = {"normalize": "wide=total", "scale": ["linear", "wide=log"], "impute": "wide=low", "folds": 3}
    model = analyze(sheet, target="class", assay=assays, clinical="age", select=False, **options).model
    names = model.feature_names_in_
    changed = {name.partition(":")[0] for step in model.model_.coordinates.steps for name in names[step.columns]}
    assert changed == {"wide"}


@pytest.mark.parametrize(
    ("change", "extra", "words"),
    [
        (lambda table: table.assign(sample="x" + table["sample"] + "y"), [], ["wide.csv", "xS000y", "S000"]),
        (lambda table: pd.concat([table, table[:1].assign(w0=5)]), [], ["wide.csv", "S000"]),
        (lambda table: table, ["--assay=wide=other.csv"], ["same name", "other.csv"]),
        (lambda table: table, ["--normalize=broad=clr"], ["'broad'", "'wide'"]),
    ],
)
def test_bad_assays_are_refused(change, extra, words, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet, assays = study(width=5)
    assays["wide"].to_csv("other.csv", index=False)
    arguments = flags(tmp_path, sheet, assays | {"wide": change(assays["wide"])})
    with pytest.raises(SystemExit):
        main(["select", *arguments, *extra, "--target=class", "--out=out"])
    message = capsys.readouterr().err
    assert all(word in message for word in words), message
    assert not (tmp_path / "out").exists()


def test_an_assay_may_have_its_features_in_rows():
    sheet, assays = study(width=200)
    turned = assays["wide"].set_index("sample").T.rename_axis("gene").reset_index()
    options = {"target": "class", "select": False, "folds": 3}
    first, second = (analyze(sheet, assay=assays | own, **options).to_dict() for own in ({}, {"wide": turned}))
    assert first["score"] == second["score"]


def test_a_divisor_from_the_sheet_is_ambiguous():
    sheet, assays = study(width=5)
    with pytest.raises(InputError, match="which assay"):
        analyze(sheet, target="class", assay=assays, divide_by="age")


@pytest.mark.parametrize("model", [GMLVQ(), GMLVQ(monotone=True), GMLVQ(loss="soft"), GRLVQ(), LGMLVQ(), AngleLVQ()])
@pytest.mark.parametrize("width", [6, 60])
def test_factors_move_into_the_matrix(model, width, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X, new = rng.normal(3, 2, size=(2, 40, width)) + y[:, None]
    factors, mean = rng.uniform(0.1, 1, width), X.mean(axis=0) * (not isinstance(model, AngleLVQ))
    model = model.set_params(random_state=0, calibration="training")
    weighted = fit_weighted(model, factors, X, y, np.ones(40), None)
    standard = weighted.model_.coordinates.standard
    assert np.allclose(standard.apply(X), (X - mean) / X.std(axis=0))
    plain = type(model)(**model.get_params() | {"standardize": False}).fit(standard.apply(X) * factors, y)
    assert np.allclose(weighted.predict_proba(new), plain.predict_proba(standard.apply(new) * factors))
    assert weighted.feature_importances_.sum() == pytest.approx(1)
    lvqkit.save(weighted, tmp_path / "model.lvq")
    assert np.allclose(lvqkit.load(tmp_path / "model.lvq").predict_proba(new), weighted.predict_proba(new))


def test_the_error_rates_hold_over_all_assays():
    rng, y, assays = np.random.default_rng(0), np.arange(40) % 2, np.repeat(np.arange(5), [1, 2, 3, 4, 20])
    samples = [Sample(rng.normal(size=(40, 30)), y, assays=assays) for _ in range(300)]
    discoveries = sum(q_values(sample).min() <= 0.05 for sample in samples)
    assert stats.binomtest(int(discoveries), 300, 0.05, "greater").pvalue > 0.01
    floors = permutation_test(samples[0], rng, 1).critical_values(0.01)
    assert floors[0] == pytest.approx(stats.norm.isf(0.01 / 5 / 2), abs=0.4) and floors[0] < floors[-1]


def test_the_calculator_takes_a_row_from_an_assays_own_file(done, command, browse):
    assert command("export", done, "--out=page.html").code == 0
    row, tab = study()[1]["narrow"][:1], browse("page.html")
    tab.fill("#pasted", row.to_csv(sep="\t", index=False))
    assert float(tab.input_value("[name='narrow:n1']")) == row["n1"][0]
    assert tab.inner_text("#prediction").startswith("Test ")
