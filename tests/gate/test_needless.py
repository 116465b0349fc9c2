"""A message is true, and is given only where a user can act on it."""

import numpy as np
import pandas as pd
import pytest

from lvqkit import analyze, read_table
from support import asked, doubts, noise, resolved, said

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROW = np.arange(120)
ILL = ROW % 2 == 1
RNG = np.random.default_rng(0)


def test_an_unclassified_taxon_is_no_earlier_call():
    assert not asked(noise().assign(Lachnospiraceae_unclassified=np.exp(RNG.normal(size=120) + 1.6 * ILL)))


def test_nd_is_asked_about_only_as_a_rare_label():
    assert asked(noise().assign(label=np.where(ROW < 7, "ND", np.where(ILL, "case", "control")))) == ["coded_label"]
    assert not asked(noise().assign(label=np.array(["ND", "HFD", "HFD+drug"])[ROW % 3]))


def test_a_kept_score_is_said_to_separate_only_if_it_does():
    frame = noise().assign(predicted_risk=1 / (1 + np.exp(-RNG.normal(size=120) - 1.8 * ILL)))
    assert asked(frame) == ["earlier_call"] and not doubts(resolved(frame, keep="predicted_risk").table)


def test_five_patients_of_one_age_are_no_filled_in_gaps():
    ages = RNG.uniform(30, 80, 120).round(3)
    assert not said(resolved(noise().assign(age=np.where(ROW < 5, 56.569, ages))).table, "fill_values")
    assert said(resolved(noise().assign(age=np.where(ROW < 5, 15.5, ages))).table, "fill_values")


def test_each_columns_own_limit_of_detection_is_no_doubt_but_a_common_code_is():
    values = RNG.lognormal(size=(120, 6))
    limits = np.quantile(values, 0.2, axis=0)
    floored = resolved(noise().join(pd.DataFrame(np.maximum(values, limits)).add_prefix("m"))).table
    assert said(floored, "floors") and not said(floored, "fill_values")
    coded = resolved(noise().join(pd.DataFrame(np.where(values < limits, 0.001, values)).add_prefix("m"))).table
    (note,) = (note for note in coded.messages if note.code == "fill_values")
    assert note.answers[0].value == "0.001"


def test_the_advice_on_a_filled_in_value_makes_gaps_of_it():
    frame = noise().assign(dose=np.where(ROW < 9, 1.25e-5, RNG.uniform(1, 2, 120)))
    (note,) = (note for note in resolved(frame).table.messages if note.code == "fill_values")
    table = resolved(frame, missing=note.answers[0].value).table
    assert np.isnan(table.X).sum() == 9 and not said(table, "fill_values")


def test_a_slip_in_a_narrow_range_is_named_and_a_long_tail_is_not():
    sodium = np.where(ROW == 9, 4.5, RNG.integers(114, 149, 120))
    abundances = pd.DataFrame(np.exp(2 * RNG.normal(size=(120, 60)))).add_prefix("taxon")
    (slip,) = said(read_table(abundances.assign(sodium=sodium)), "lone_value")
    assert slip.columns == ("sodium",)


@pytest.mark.parametrize("options", [{}, {"groups": "patient_id"}])
def test_patient_numbers_may_start_again_at_each_hospital(options):
    frame = noise().assign(hospital=np.array(["A", "B", "C"])[ROW // 40], patient_id=ROW % 40 + 1)
    found = resolved(frame.assign(label=RNG.permutation(frame["label"])), **options)
    assert not found.questions and not found.plan.paired and len(set(found.table.groups)) == 120


def test_a_patient_who_moved_between_hospitals_is_still_a_question():
    frame = noise().assign(hospital=np.array(["A", "B", "C"])[ROW // 40], patient_id=np.where(ROW == 80, 0, ROW))
    assert asked(frame) == ["subject_in_centres"]


def test_a_sweep_runs_on_the_example(command):
    command("example", ".")
    flags = ["--samples=samples.csv", "--target=diagnosis", "--splits=2", "--eta=0.1", "--jobs=1", "--out=out"]
    assert command("sweep", "metabolites.csv", *flags).code == 0


def test_an_ordinary_run_says_nothing_of_commas_or_of_spread():
    frame = noise(n_features=12)
    frame.iloc[:, :12] = (
        10 + (frame.iloc[:, :12] - 10) * (1 + ILL[:, None]) + 2 * np.outer(ILL, np.arange(12) < 2) * [1, -1, *[0] * 10]
    )
    frame.to_csv("t.csv", index=False)
    result = analyze("t.csv", "label", folds=2, jobs=1).to_dict()
    assert not [text for text in result["notes"] + result["warnings"] if "commas" in text or "LGMLVQ" in text]


def test_a_gap_in_a_category_counts_once():
    frame = noise().assign(colour=np.where(ILL & (ROW % 5 < 2), None, np.array(list("abcdefgh"))[ROW // 2 % 8]))
    assert resolved(frame).overview.gaps.max() == 1
