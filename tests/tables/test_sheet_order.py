import numpy as np
import pytest

from lvqkit import InputError, read_table
from support import clinic


def split(table):
    return table.filter(regex="^(m|label)"), table[["sex", "age", "label"]]


def test_a_sheet_without_names_is_joined_if_a_shared_column_proves_the_order(tmp_path):
    table = clinic().sample(frac=1, random_state=0)
    for name, part in zip(("data.csv", "sheet.csv"), split(table), strict=True):
        part.to_csv(tmp_path / name, index=False)
    read = read_table(tmp_path / "data.csv", samples=tmp_path / "sheet.csv", target="label", keep="age")
    assert np.array_equal(read.X[:, read.feature_names.index("age")], table["age"])
    assert any("row by row" in note for note in read.notes)


@pytest.mark.parametrize("order", ["alternating", "sorted", "one swap"])
def test_it_is_refused_where_another_order_could_look_the_same(order):
    table = {"alternating": clinic(), "sorted": clinic().sort_values("label")}.get(
        order, clinic().sample(frac=1, random_state=0)
    )
    data, sheet = split(table.reset_index(drop=True))
    if order == "one swap":
        sheet.loc[0, "label"] = {"case": "control", "control": "case"}[sheet.loc[0, "label"]]
    with pytest.raises(InputError, match="name"):
        read_table(data, samples=sheet, target="label")
