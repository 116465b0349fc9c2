"""Tables that invite a misreading."""

import datetime
import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lvqkit import InputError, analyze, read_table
from support import clinic

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("command")]
QUICK = {"select": False, "folds": 2, "jobs": 1}


def assay():
    return clinic()[["sample_id", "m0", "m1", "m2", "label"]]


@pytest.mark.parametrize("name", ["arachidate", "elaidate", "exudate volume", "update_score"])
def test_a_name_alone_drops_no_measurement(name):
    frame = assay().assign(**{name: np.random.default_rng(0).uniform(30_000, 45_000, 90).round(2)})
    assert name in read_table(frame, target="label").feature_names


def test_a_star_at_the_limit_is_named_and_can_be_read():
    frame = assay()
    frame.assign(m2=[f"*{value}" if i % 2 else value for i, value in enumerate(frame["m2"])]).to_csv(
        "data.csv", index=False
    )
    with pytest.raises(InputError, match=r"mark '\*'.*detection_limits"):
        read_table("data.csv", target="label")
    assert_array_equal(read_table("data.csv", target="label", detection_limits="limit").X[:, 2], frame["m2"])


def test_an_earlier_models_answers_are_a_question():
    frame = assay()
    earlier = analyze(frame, "label", **QUICK).predict(frame)[["prediction", "probability_case"]]
    with pytest.raises(InputError, match="'prediction'"):
        analyze(frame.join(earlier), "label", **QUICK)


def test_two_sample_sheets_are_both_joined(command):
    frame = clinic()
    frame[["sample_id", "m0", "m1"]].to_csv("data.csv", index=False)
    frame[["sample_id", "label"]][::-1].to_csv("labels.csv", index=False)
    frame[["sample_id", "age"]].sample(frac=1, random_state=0).to_csv("chart.csv", index=False)
    table = read_table("data.csv", target="label", samples=["labels.csv", "chart.csv"], keep="age")
    assert_array_equal(table.X, frame[["m0", "m1", "age"]])
    assert_array_equal(table.y, frame["label"])
    assert command("inspect", "data.csv", "--target=label", "--samples=labels.csv", "--samples=chart.csv").code == 0


def test_namesakes_in_another_order_are_refused():
    frame = clinic().set_index("sample_id")
    matrix = frame[["m0", "m2", "m3", "m1", "m4"]].T.set_axis(["TP53", "A", "B", "TP53", "C"]).rename_axis("gene")
    matrix.to_csv("matrix.csv")
    matrix[::-1].to_csv("reversed.csv")
    frame[["label"]].to_csv("sheet.csv")
    study = analyze("matrix.csv", "label", samples="sheet.csv", transpose=True, **QUICK)
    assert len(study.predict("matrix.csv")) == 90
    with pytest.raises(InputError, match="another order"):
        study.predict("reversed.csv")


def test_gene_names_that_excel_made_dates_get_a_note():
    clinic().rename(columns={"m2": datetime.datetime(2024, 3, 1)}).to_excel("data.xlsx", index=False)
    assert any("Excel" in note and "2024-03-01" in note for note in read_table("data.xlsx", target="label").notes)


def test_a_damaged_file_of_r_is_named(tmp_path):
    (tmp_path / "study.rda").write_bytes(gzip.compress(b"RDX3\nX\n\0\0\0\3\xff\xfe"))
    with pytest.raises(InputError, match=r"R file is damaged.*write\.csv"):
        read_table("study.rda", target="label")
