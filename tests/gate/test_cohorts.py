"""A cohort meets the checks of a study, and its rows the rule of `predict`."""

import numpy as np
import pandas as pd
import pytest

from lvqkit import InputError, analyze, predict, recalibrate, validate
from support import framed

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.xdist_group("cohorts")]
QUICK = {"select": False, "folds": 2, "jobs": 1}


def patients(n, seed, first=0):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    values = np.exp(3 + 0.3 * (rng.normal(size=(n, 8)) + np.outer(y, [1.5, 1.2, 0.8, 0, 0, 0, 0, 0])))
    names = [f"P{first + i:04}" for i in range(n)]
    return framed(values.round(3)).assign(patient_id=names, label=np.array(["control", "case"])[y])


TRAINING, NEW = patients(120, 0), patients(80, 1, first=1000)


@pytest.fixture(scope="module")
def study():
    return analyze(TRAINING, "label", only=["f0", "f1", "f2"], **QUICK)


def six_times(jitter):
    rows = NEW.iloc[np.arange(48) // 6].reset_index(drop=True)
    rows.iloc[:, :8] += np.random.default_rng(0).normal(0, jitter, (48, 8))
    return rows


def test_copies_count_once(study):
    copies = six_times(0).drop(columns="patient_id")
    assert validate(study, copies).to_dict()["score"] == validate(study, copies[::6]).to_dict()["score"]
    with pytest.raises(InputError, match="Too few rows"):
        recalibrate(study, copies)


@pytest.mark.parametrize("use", [validate, recalibrate])
def test_replicates_are_a_question(use, study):
    rows = six_times(0.2)
    named = rows.assign(tube=rows.pop("patient_id") + [f"_rep{i % 6}" for i in range(48)])
    for cohort, cause in ((named, "groups='tube'"), (rows, "more than once")):
        with pytest.raises(InputError, match=cause):
            use(study, cohort)
    assert validate(study, named, groups="tube").to_dict()["n_groups"] == 8


@pytest.mark.parametrize("name", ["PatientID", "who", "ID"])
def test_second_visits_are_found_under_any_name(name, study):
    cohort = patients(80, 2, first=80).rename(columns={"patient_id": name})
    with pytest.raises(InputError, match=f"40 subjects.*groups='{name}'"):
        validate(study, cohort)
    assert validate(study, cohort, groups=name).to_dict()["n_samples"] == 40


def test_the_subjects_that_recalibrated_a_model_cannot_test_it(study):
    local = recalibrate(study, NEW)
    for first in (1040, 80):
        assert validate(local, patients(80, 3, first), groups="patient_id").to_dict()["n_samples"] == 40


def test_a_shift_in_the_other_models_marker_comes_before_the_verdict(study):
    old = analyze(TRAINING, "label", only=["f0", "f4"], **QUICK)
    result = validate(study, NEW.assign(f4=1000 * NEW["f4"]), against=old)
    assert result.to_dict()["comparators"]["against"]["shifted"] == ["f4"]
    assert "cannot be compared" in repr(result) and "better than the other" not in repr(result)
    assert "the other model: its lead" in repr(validate(study, NEW, against=old))


def test_a_model_of_fewer_assays_can_be_compared_both_ways():
    def files(frame):
        parts = {"a": ["f0", "f3", "f4"], "b": ["f1", "f5", "f6"]}
        return frame[["patient_id", "label"]], {name: frame[["patient_id", *own]] for name, own in parts.items()}

    sheet, assays = files(TRAINING)
    both, one = (analyze(sheet, "label", assay=own, **QUICK) for own in (assays, {"a": assays["a"]}))
    plain = analyze(TRAINING, "label", only=["f0", "f3"], **QUICK)
    sheet, assays = files(NEW)
    for fewer in (one, plain):
        there, back = (validate(a, sheet, assay=assays, against=b).to_dict() for a, b in ((both, fewer), (fewer, both)))
        assert there["comparators"]["against"]["auc"] == back["score"]["auc"]
    with pytest.raises(InputError, match="knows no assay 'b'"):
        validate(one, sheet, assay=assays)


def test_rows_that_predict_refuses_are_not_scored_and_are_counted(study):
    cohort = NEW.assign(f0=NEW["f0"].mask(NEW.index < 3, 1000 * NEW["f0"]), f1=NEW["f1"].mask(NEW.index > 69))
    result, answers = validate(study, cohort), predict(study, cohort)
    called = answers["patient_id"][answers["prediction"].notna()]
    assert result.held_out["patient_id"].tolist() == called.tolist() and "P1000" not in called.tolist()
    assert result.to_dict()["n_unscored"] == 80 - len(called) > 3 and "recalibrate" not in repr(result)


def test_no_gap_turns_a_call_and_one_that_cannot_costs_none(study):
    whole = study.predict(TRAINING)["prediction"]
    for name in ("f0", "f1", "f2"):
        ends = [
            study.predict(TRAINING.assign(**{name: end}), same_units="all")
            for end in TRAINING[name].agg(["min", "max"])
        ]
        is_settled = (ends[0]["prediction"] == ends[1]["prediction"]).to_numpy()
        is_far = (ends[0]["prediction"].isna() | ends[1]["prediction"].isna()).to_numpy()
        answers = study.predict(pd.concat([TRAINING.assign(**{name: np.nan}), TRAINING[:1]]))[:120]
        is_called = answers["prediction"].notna().to_numpy()
        assert (answers["prediction"] == whole)[is_called].all() and (is_called == is_settled)[~is_far].all()
        assert answers["reason"][~is_called].str.contains(f"'{name}' is missing").all() and not is_called.all()
    assert is_called.mean() > 0.3


@pytest.mark.parametrize("value", [1.13, 1.88, 0, -1])
def test_far_below_the_range_is_as_far_above(value, study):
    assert "far outside" in study.predict(NEW[:1].assign(f0=value))["reason"][0]


def test_complete_rows_like_the_training_rows_get_a_call(study):
    assert study.predict(patients(2000, 9))["prediction"].isna().mean() <= 0.01


def test_a_blank_row_is_no_row_of_low_values():
    censored = TRAINING.assign(**{name: TRAINING[name].mask(TRAINING[name].rank() <= 6) for name in ("f0", "f1", "f2")})
    low = analyze(censored, "label", only=["f0", "f1", "f2"], impute="low", **QUICK)
    rows = NEW[:2].assign(f0=np.nan, f1=np.nan, f2=[np.nan, 20])
    assert low.predict(rows)["prediction"].isna().tolist() == [True, False]


def test_a_gap_is_no_low_value_in_a_marker_that_never_had_one():
    low = analyze(TRAINING, "label", only=["f0", "f1", "f2"], impute="low", **QUICK)
    rows = NEW[:2].assign(f0=[np.nan, 20], f1=[np.nan, 20], f2=20)
    assert low.predict(rows)["prediction"].isna().tolist() == [True, False]


def test_a_yes_or_no_marker_takes_no_other_value():
    frame = TRAINING.assign(smoker=1 * (TRAINING["f1"] > 24))
    study = analyze(frame, "label", only=["f0", "smoker"], **QUICK)
    answers = study.predict(NEW[:4].assign(smoker=[0, 1, 0.5, 2]))
    assert answers["reason"].str.contains("can only be 0 or 1").tolist() == [False, False, True, True]
