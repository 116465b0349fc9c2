"""What a model cannot judge gets no call, and what trained it gives no score."""

import numpy as np
import pandas as pd
import pytest

from lvqkit import InputError, analyze, predict, validate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def patients(n, seed, first=0):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    return pd.DataFrame(
        {
            "patient_id": [f"P{first + i}" for i in range(n)],
            "glucose": np.exp(4.5 + 0.6 * rng.normal(size=n) + 0.8 * y),
            "ca125": 30 + 5 * rng.normal(size=n) + 6 * y,
            "ldh": 200 + 30 * rng.normal(size=n),
            "er": np.where(rng.random(n) < 0.2 + 0.6 * y, "Positive", "Negative"),
            "label": np.where(y, "cancer", "control"),
        }
    )


TRAINING, NEW = patients(200, 0), patients(200, 1, first=1000)


@pytest.fixture(scope="module")
def study():
    return analyze(TRAINING, "label", select=False, folds=2, jobs=1)


@pytest.mark.parametrize("value", [-999, 999, 400, -40])
def test_a_row_far_outside_gets_no_call_and_the_reason(value, study):
    spoiled = (NEW["label"] == "cancer") & (NEW.index < 10)
    answers = study.predict(NEW.assign(ca125=NEW["ca125"].mask(spoiled, value)))
    assert answers["prediction"].isna().equals(spoiled) and answers["probability_cancer"].isna().equals(spoiled)
    assert answers["reason"][spoiled].str.contains(f"'ca125' is {value}").all()


def test_a_batch_of_codes_gets_no_calls_and_an_estimator_still_answers(study):
    rows = NEW[:20].assign(ca125=-999)
    assert study.predict(rows)["prediction"].isna().all()
    assert len(study.model.predict(rows.assign(**{"er=Positive": 1.0})[study.model.feature_names_in_])) == 20


@pytest.mark.parametrize(("name", "factor"), [("glucose", 1 / 18), ("glucose", 10), ("ca125", 10)])
def test_another_unit_is_a_question(name, factor, study):
    batch = NEW[:30].assign(**{name: NEW[name] * factor})
    with pytest.raises(InputError, match=f"same_units='{name}'"):
        study.predict(batch)
    assert len(predict(study, batch, same_units=name.upper())) == 30
    assert name in validate(study, batch).to_dict()["shifted"]


def test_batches_of_one_class_or_of_three_rows_are_ordinary(study):
    for batch in (NEW[::2], NEW[1::2], NEW[:3], NEW[:1].assign(glucose=30, ca125=22, er="Negative", ldh=np.nan)):
        assert study.predict(batch)["prediction"].notna().all()


@pytest.mark.parametrize("use", [predict, validate])
def test_other_levels_and_an_empty_column_are_refused_by_name(use, study):
    with pytest.raises(InputError, match=r"'er' has levels .* 'neg', 'pos'"):
        use(study, NEW.assign(er=NEW["er"].str[:3].str.lower()))
    with pytest.raises(InputError, match="No row has a value for 'glucose'"):
        use(study, NEW.assign(glucose=np.nan))
    use(study, NEW.assign(er=NEW["er"].str.upper()))


@pytest.mark.parametrize(
    "rounded", [lambda x: x, lambda x: round(x, 1), lambda x: round(x, 3), lambda x: float(f"{x:.3g}")]
)
def test_training_rows_are_left_out_of_a_cohort(rounded, study):
    cohort = pd.concat([TRAINING[:120], NEW[:80]], ignore_index=True).drop(columns="patient_id")
    cohort[["glucose", "ca125", "ldh"]] = cohort[["glucose", "ca125", "ldh"]].map(rounded)
    result = validate(study, cohort).to_dict()
    assert result["n_training_rows"] == 120 and result["score"] == validate(study, cohort[120:]).to_dict()["score"]


def test_coarse_rows_that_agree_by_chance_are_scored():
    training, cohort = (patients(400, seed)[["ca125", "er", "label"]].round() for seed in (2, 3))
    assert validate(analyze(training, "label", select=False, folds=2, jobs=1), cohort).to_dict()["n_samples"] == 400


def test_a_second_visit_is_a_question(study):
    cohort = patients(100, 4, first=160)
    with pytest.raises(InputError, match=r"40 subjects.*groups='patient_id'.*independent_rows=True"):
        validate(study, cohort)
    assert validate(study, cohort, groups="patient_id").to_dict()["n_samples"] == 60
    assert validate(study, cohort, independent_rows=True).to_dict()["n_samples"] == 100


def test_a_cohort_is_asked_about_codes_and_empty_rows_are_counted_apart(study):
    with pytest.raises(InputError, match="missing=-999"):
        validate(study, NEW.assign(ldh=NEW["ldh"].mask(NEW.index < 9, -999)))
    cohort = NEW.copy()
    cohort.loc[:4, ["glucose", "ca125", "ldh", "er"]] = np.nan
    result = validate(study, cohort).to_dict()
    assert (result["n_samples"], result["n_unscored"]) == (195, 5)
