"""Tables that would give a wrong result are asked about, each answer works, and their ordinary twins run."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlwt

from lvqkit import analyze, predict, read_table
from support import asked, noise, public_file, resolved, said, sentence

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROW = np.arange(120)
ILL = ROW % 2 == 1
QUICK = {"folds": 2, "jobs": 1}


def assert_each_answer_settles(data, code, target="label", **options):
    (question,) = [one for one in resolved(data, target, **options).questions if one.code == code]
    assert question.answers
    for answer in question.answers:
        assert code not in asked(data, target, **options | {answer.name: answer.value}), answer


def followed(seed=0):
    rng = np.random.default_rng(seed)
    event, end = rng.exponential(30, 120), rng.uniform(30, 60, 120)
    return noise().assign(label=1 * (event < end)), np.minimum(event, end).round(1)


@pytest.mark.parametrize("name", ["time", "OS_MONTHS", "futime", "days_to_death", "Follow-up (years)", "v17"])
def test_a_follow_up_time_is_asked_about_by_its_name_or_its_shape(name):
    frame, times = followed()
    assert_each_answer_settles(frame.assign(**{name: times}), "follow_up")
    assert "one fixed time" in sentence(resolved(frame.assign(**{name: times})).questions[0])


def test_a_follow_up_time_that_is_dropped_leaves_a_count_of_those_who_left_early():
    frame, times = followed()
    frame = frame.rename(columns={"label": "died"}).assign(time=times)
    assert said(resolved(frame, "died", drop="time").table, "censored")
    whole = frame.assign(time=times.clip(max=30), died=1 * (times < 30))
    assert not said(resolved(whole, "died", drop="time").table, "censored")


@pytest.mark.parametrize("name", ["prothrombin_time", "time", "OSM", "disease_duration"])
def test_other_times_are_markers(name):
    assert not asked(noise().assign(**{name: np.random.default_rng(1).normal(13, 1, 120)}))


def test_one_name_typed_twice_hides_no_repeats():
    rng = np.random.default_rng(0)
    frame = noise(90, 20).iloc[ROW[:90] // 3].reset_index(drop=True)
    frame.iloc[:, :20] += rng.normal(0, 0.2, (90, 20))
    names = [f"P{row // 3:02}_rep{row % 3 + 1}" for row in range(90)]
    slipped = frame.assign(Sample_ID=[names[0], *names[:1], *names[2:]])
    assert asked(slipped) == asked(frame.assign(Sample_ID=names)) == ["subjects"]
    assert len(set(resolved(slipped, groups="Sample_ID").table.groups)) == 30
    assert asked(frame.assign(Sample_ID=["s0", *(f"s{row}" for row in range(89))])) == ["near_copies"]


@pytest.mark.parametrize("form", ["TCGA-ZZ-B{0:03}-{2}1", "P{0}_{1}", "{1}_{0}"])
def test_stems_that_occur_once_in_each_class_are_pairs(form):
    names = [form.format(row // 2, ["pre", "post"][row % 2], row % 2) for row in ROW]
    assert_each_answer_settles(noise().assign(sample=names), "subjects")
    assert resolved(noise().assign(sample=names), groups="sample").plan.paired


def test_numbers_that_start_again_in_each_class_are_pairs_only_if_their_rows_are_alike():
    frame = noise().assign(sample=[f"{['Sa_x', 'Sa_y'][row % 2]}_{row // 2}" for row in ROW])
    assert not asked(frame)
    frame.iloc[:, :6] += np.random.default_rng(1).normal(0, 1, (60, 6)).repeat(2, axis=0)
    assert asked(frame) == ["subjects"]


def test_the_number_of_a_matched_set_is_no_feature():
    frame = noise(labels=("case", "control", "control")).assign(stratum=ROW // 3 + 1)
    assert_each_answer_settles(frame, "subjects")
    assert not asked(noise().assign(age=np.random.default_rng(0).integers(30, 80, 120)))


@pytest.mark.parametrize(
    "options",
    [
        {"adjust": "age"},
        {"divide_by": "age", "logged": False},
        {"where": "age>=55", "drop": "age"},
        {"subgroup": "age>=55", "drop": "age"},
    ],
)
def test_a_code_is_asked_about_in_every_role(options):
    frame = noise().assign(age=np.where(ROW % 13 == 0, 999, 30 + ROW * 7 % 50))
    assert asked(frame, **options) == ["missing_code"] and not asked(frame, not_missing=999, **options)


@pytest.mark.parametrize("missing", ["999", "age=999"])
def test_a_code_that_means_missing_meets_no_condition_and_is_no_covariate(missing):
    frame = noise().assign(age=np.where(ROW % 13 == 0, 999, 30 + ROW * 7 % 50))
    assert (
        len(resolved(frame, where="age>=55", missing=missing).table.X) == ((frame["age"] >= 55) & (ROW % 13 > 0)).sum()
    )
    assert not asked(frame, where="age<120", drop="age")
    with pytest.raises(ValueError, match="where='age!='"):
        resolved(frame, adjust="age", missing=missing)
    assert len(resolved(frame, adjust="age", missing=missing, where="age!=").table.X) == 110


def with_assay(**columns):
    frame = noise().assign(sample=[f"s{row}" for row in ROW])
    return frame[["sample", "label"]], {"assay": {"a": frame.drop(columns="label").assign(**columns)}}


@pytest.mark.parametrize("cells", [1 + ROW // 40, np.array(["Kiel", "Ulm", "Jena"])[ROW // 40]])
def test_a_hospital_in_an_assays_file_is_the_centre(cells):
    sheet, options = with_assay(hospital=cells)
    found = resolved(sheet, **options)
    assert found.plan.centre == "hospital" and len(found.table.feature_names) == 6 and not found.questions


def test_a_copy_of_the_class_in_an_assays_file_is_a_question():
    sheet, options = with_assay(flag=1 * ILL)
    assert_each_answer_settles(sheet, "giveaway", **options)


def by_site(name, levels=("A", "B")):
    is_second = ILL ^ (ROW % 10 < 1) ^ (ROW % 20 == 5)
    frame = noise()
    frame.iloc[:, :3] += 2.0 * is_second[:, None]
    return frame.assign(**{name: np.array(levels)[1 * is_second]}, sample=[f"s{row}" for row in ROW])


@pytest.mark.parametrize("name", ["site", "batch", "source_hospital", "origin"])
def test_a_confounder_is_asked_about_wherever_it_stands_and_dropping_it_is_no_answer(name):
    frame = by_site(name)
    sheet = {"samples": frame[["sample", name, "label"]]}
    assert asked(frame) and asked(frame, drop=name) == ["confounder"]
    assert_each_answer_settles(frame.drop(columns=[name, "label"]), "confounder", **sheet)
    assert said(resolved(frame, allow_confounder=name).table, "batch_effect")


def test_adjusting_for_the_confounder_leaves_no_marker():
    assert analyze(by_site("site"), "label", adjust="site", **QUICK).to_dict()["selected"] == []


def test_a_trait_that_follows_the_class_and_explains_no_marker_is_no_question():
    frame = by_site("smoker", ("no", "yes"))
    frame.iloc[:, :3] = noise().iloc[:, :3] + 1.5 * ILL[:, None]
    assert not asked(frame) and not asked(frame, drop="smoker")


@pytest.mark.parametrize("gap", [np.nan, "unknown"])
@pytest.mark.parametrize(
    "values", [np.random.default_rng(3).normal(5, 1, 120), np.array(["u", "v", "w"])[ROW // 2 % 3]]
)
def test_gaps_that_tell_the_class_are_a_question(gap, values):
    cells = [gap if not ill and row % 10 > 1 else value for row, ill, value in zip(ROW, ILL, values, strict=True)]
    assert_each_answer_settles(noise().assign(extra=cells), "telling_gaps")


@pytest.mark.parametrize("name", ["stage", "v9"])
def test_a_stage_that_only_cases_have_is_no_marker(name):
    frame = noise().assign(**{name: np.where(ILL & (ROW % 14 > 1), 1 + ROW // 2 % 3, 0)})
    assert_each_answer_settles(frame, "one_class_record")
    found = resolved(frame, subgroup=name)
    assert not found.questions and name not in found.table.feature_names


def test_a_test_that_no_control_fails_is_a_marker():
    assert not asked(noise().assign(antigen=1 * (ILL & (ROW % 10 > 2))))


@pytest.mark.parametrize(
    ("label", "code"), [("QC", "control_label"), ("-99", "coded_label"), ("unknown", "coded_label")]
)
@pytest.mark.parametrize(
    "options", [{}, {"merge": "cancer!=Normal"}, {"merge": "cancer!=Normal", "classes": "cancer,Normal"}]
)
def test_a_label_of_no_class_is_asked_about_also_under_a_merge(label, code, options):
    assert_each_answer_settles(noise(labels=("Normal", "early", "Normal", "late", "Normal", label)), code, **options)


def deeper(factor):
    counts = np.random.default_rng(0).poisson(200 * np.where(ILL, factor, 1)[:60, None], (60, 30))
    return pd.DataFrame(counts).add_prefix("g").assign(label=np.where(ILL[:60], "case", "control"))


def test_a_plans_own_default_answers_no_question(command):
    deeper(1).to_csv("t.csv", index=False)
    for folder, flags in (("look", []), ("answered", ["--normalize", "none"])):
        assert command("inspect", "t.csv", "--target", "label", "--out", folder, *flags).code == 0
    old = Path("look/plan.toml").read_text().replace("# normalize =", "normalize =").replace('"0.3.0"', '"0.2.0"')
    Path("look/old.toml").write_text(old)
    deeper(2).to_csv("t.csv", index=False)
    questions = {
        plan: json.loads(command("inspect", "--plan", plan, "--json").out)["questions"]
        for plan in ("look", "look/old.toml", "answered")
    }
    assert "depth" in questions["look"][0] and questions["look/old.toml"] and not questions["answered"]


def test_a_centre_that_is_added_to_a_plan_gives_the_flags_model(command):
    noise().assign(ward=np.array(["a", "b", "c"])[ROW // 40]).to_csv("t.csv", index=False)
    command("inspect", "t.csv", "--target", "label", "--out", "look")
    text = Path("look/plan.toml").read_text()
    assert "model" not in tomllib.loads(text)
    Path("look/plan.toml").write_text(text + 'centre = "ward"\n')
    by_plan, by_flag = (
        json.loads(command("inspect", *flags, "--json").out)["settings"]
        for flags in (["--plan", "look"], ["t.csv", "--target", "label", "--centre", "ward"])
    )
    assert by_plan == by_flag


@pytest.mark.parametrize("labels", [("case", *["control"] * 9), ("u", *["v"] * 9), ("u", "v", *["w"] * 8)])
def test_probabilities_are_for_the_tables_own_mix_and_calls_stay_balanced(labels):
    frame = noise(300, labels=labels, seed=1)
    is_rare = frame["label"] == labels[0]
    frame["f0"] += 1.5 * is_rare
    study = analyze(frame, "label", select=False, **QUICK)
    for answers in (study.held_out, study.predict(frame)):
        assert answers[f"probability_{labels[0]}"].mean() == pytest.approx(0.1, abs=0.03)
        assert (answers["prediction"][is_rare] == labels[0]).mean() > 0.55


def test_a_matrix_names_its_features_by_a_text_and_not_by_a_counter():
    frame = noise(40)
    frame["f0"] += 4 * ILL[:40]
    names = [f"P{row:02}" for row in range(40)]
    matrix = frame.drop(columns="label").set_axis(names).T.rename_axis("Protein ID").reset_index()
    for name, rows in (("a.csv", matrix), ("b.csv", matrix[::-1])):
        pd.DataFrame({"Protein Group": range(1, 7)}).join(rows.reset_index(drop=True)).to_csv(name, index=False)
    study = analyze("a.csv", "label", samples=frame[["label"]].assign(sample=names), select=False, **QUICK)
    assert (np.array(predict(study, "b.csv")["prediction"]) == frame["label"]).mean() > 0.9


def test_an_old_workbooks_hidden_rows_and_merged_labels_are_seen():
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([["x", "z"], *noise(24).iloc[:, :2].to_numpy().tolist()]):
        for column, cell in enumerate(cells, 2):
            sheet.write(row, column, cell)
    for first, last, text in ((0, 0, "label"), (1, 12, "case"), (13, 24, "control")):
        sheet.write_merge(first, last, 1, 1, text)
    sheet.row(3).hidden = sheet.col(3).hidden = True
    book.save("old.xls")
    assert asked(Path("old.xls")) == ["hidden"]
    shapes = [read_table("old.xls", target="label", hidden=choice).X.shape for choice in ("keep", "drop")]
    assert shapes == [(24, 2), (23, 1)]


def test_olinks_wide_export_has_only_its_proteins_as_features():
    top = [
        "study;NPX",
        "NPX data",
        "Panel;I;I;I;I;I;I",
        "Assay;IL6;TNF;Inc Ctrl 1;Plate ID;QC Warning;QC Deviation from median",
    ]
    top += ["Uniprot ID;P1;P2;-;;;Inc Ctrl", "OlinkID;OID01;OID02;OID03;;;", ""]
    rows = [
        f"S{i};{4 + i % 7 / 3:.2f};{5 + i % 5 / 3:.2f};9.{i};p1;{'Pass' if i else 'Warning'};0.{i}" for i in range(20)
    ]
    Path("npx.csv").write_text("\n".join([*top, *rows, "CONTROL_SAMPLE_1;1;1;1;p1;Pass;0", "", "LOD;1;1;1;;;"]))
    table = read_table("npx.csv")
    assert table.feature_names == ["IL6", "TNF"] and len(table.X) == 20 and "'S0'" in table.warnings[0]


@pytest.mark.parametrize(
    ("name", "target", "code", "options"),
    [
        ("wild/heart_failure_raw.csv", "DEATH_EVENT", "follow_up", {}),
        ("wild/saliva_before_after.xlsx", "Class", "subjects", {}),
        ("wild/salmonella_matched.csv", "case", "subjects", {}),
        ("wild/gastric_cancer_nmr.xlsx", "Class", "control_label", {}),
        ("small/pairs.tsv", "sample_type", "subjects", {"samples": "small/pairs_sheet.tsv"}),
        ("small/hidden.xls", "dx", "hidden", {}),
    ],
)
def test_public_tables_with_a_hazard(name, target, code, options):
    assert_each_answer_settles(
        public_file(name), code, target, **{key: public_file(one) for key, one in options.items()}
    )
