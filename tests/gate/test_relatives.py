"""Hazards under other names and spellings than the usual ones."""

import numpy as np
import pytest

from lvqkit import read_table
from support import asked, noise, public_file

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
ROW = np.arange(120)
ILL = ROW // 6 % 2 == 1


def study(**columns):
    return noise(n_features=12).assign(**{"label": np.where(ILL, "case", "control")} | columns)


@pytest.mark.parametrize("ending", [".raw", "_plasma.CEL", "_S{}", "_S{}_L001"])
def test_an_ending_does_not_hide_repeats(ending):
    frame = study(sample=[f"P{i // 6:02}_rep{i % 6 + 1}{ending.format(i + 1)}" for i in ROW])
    assert asked(frame) == ["subjects"]
    assert len(np.unique(read_table(frame, target="label", groups="sample").groups)) == 20


def test_people_under_any_heading_are_no_category():
    frame = study(owner=[f"{'ABCDEFGHIJKLMNOPQRST'[i // 6]}son" for i in ROW], label=np.where(ROW % 2, "pre", "post"))
    assert asked(frame) == ["subjects"]
    assert asked(frame, groups="owner") == []


@pytest.mark.parametrize("name", ["followup_years", "Survival_days_from_diagnosis", "person_years", "FU"])
def test_a_follow_up_in_whole_years(name):
    rng = np.random.default_rng(0)
    event, end = rng.exponential(6, 120), rng.integers(4, 9, 120)
    frame = study(label=np.where(event < end, "dead", "alive"), **{name: np.ceil(np.minimum(event, end))})
    assert asked(frame) == ["follow_up"]


def test_a_site_coded_as_a_number():
    second = ILL ^ (ROW % 7 == 0)
    frame = study(origin=1 + second)
    frame[["f0", "f1", "f2"]] += 2.5 * second[:, None]
    assert asked(frame) == ["confounder"]


def test_a_size_that_only_cases_have():
    size = np.random.default_rng(0).lognormal(3, 0.5, 120).round(1)
    assert asked(study(size=size * ILL * (ROW % 13 > 0))) == ["one_class_record"]


@pytest.mark.parametrize("label", ["Not Reported", "[Not Reported]", "QC pool 1", "Blank_01"])
def test_a_merge_takes_in_no_row_without_a_class(label):
    frame = study(label=np.where(ROW < 10, label, np.where(ILL, "tumour", "normal")))
    assert asked(frame, merge="cancer!=normal")


@pytest.mark.parametrize("name", ["pendigits.csv", "prostate.csv.gz"])
def test_a_plain_measurement_of_a_public_table_is_taken_for_no_stage_and_no_follow_up(name):
    codes = {message.code for message in read_table(public_file(f"clean/{name}"), target="class").messages}
    assert not codes & {"one_class_record", "follow_up"}
