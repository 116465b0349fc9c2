"""Notes are data, which Python words with keywords and the command with flags."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

from lvqkit import InputError, read_table
from lvqkit._base.errors import error_text
from lvqkit._base.wording import Wording
from lvqkit.cli.flags import as_flag
from support import ROOT, doubts


def test_a_warning_in_both_wordings_whatever_a_column_is_called():
    name = "{@drop} {0} --x"
    with pytest.warns(UserWarning, match="gives the label away"):
        table = read_table(pd.DataFrame({name: ["east", "west"] * 15, "label": ["a", "b"] * 15}), target="label")
    (warning,) = doubts(pickle.loads(pickle.dumps(table)))
    assert (warning.code, warning.columns, warning.is_warning) == ("giveaway", (name,), False)
    assert f"pass drop='{name}';" in table.questions[0] and table.questions == table.warnings
    assert f"pass --drop '{name}';" in Wording(as_flag).sentence(warning)


@pytest.mark.parametrize(
    ("options", "keyword", "flag"),
    [
        ({"target": "p{1}"}, "pass transpose=True.", "pass --transpose."),
        ({"target": 5}, "target=5 is beyond", "--target 5 is beyond"),
        ({"target": "label", "min_class_size": 9}, "min_class_size=9.", "--min-class-size 9."),
        ({"target": "label"}, "'id'. To change that: keep.", "'id'. To change that: --keep."),
    ],
)
def test_a_refusal_in_both_wordings(options, keyword, flag):
    with pytest.raises(InputError, match=re.escape(keyword)) as refusal:
        read_table(pd.DataFrame({"id": ["p{1}", "p{2}"], "label": ["a", "b"]}), **options)
    assert flag in error_text(refusal.value, Wording(as_flag))


def test_no_flag_is_named():
    files = list((ROOT / "src" / "lvqkit" / "tables").rglob("*.py"))
    assert files and not [path.name for path in files if re.search(r"--[a-z{]", path.read_text(encoding="utf-8"))]


@pytest.mark.parametrize(("n_gaps", "warned"), [(9, False), (10, True)])
def test_gaps_follow_the_class_from_the_critical_value_on(n_gaps, warned):
    """With k gaps in one of two classes of 30, chi-squared is 60k / (60 - k): 10.59 and 12, against 10.83."""
    values = np.random.default_rng(0).normal(size=60)
    frame = pd.DataFrame({"x": np.where(np.arange(60) < n_gaps, np.nan, values), "label": np.repeat(["a", "b"], 30)})
    assert ("uneven_gaps" in [note.code for note in read_table(frame, target="label").messages]) == warned
