import json

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

from lvqkit import GMLVQ, InputError, NafesSelector, PanelSelector
from lvqkit.validation.mutation import mutate
from lvqkit.validation.sample import Sample
from lvqkit.validation.splits import permutation
from support import blobs, public_file


def subjects(n_subjects=40, n_features=30, shift=0):
    """Each subject's ten rows are nearly the same, so a split through a subject would look perfect."""
    X, y = blobs(n_subjects, n_features, shift=shift)
    jitter = np.random.default_rng(1).normal(scale=0.05, size=(10 * n_subjects, n_features))
    return X.repeat(10, axis=0) + jitter, y.repeat(10), np.arange(n_subjects).repeat(10)


@pytest.mark.parametrize("name", ["parkinsons.csv", "mice_protein.csv"])
@pytest.mark.parametrize(
    "flags", [("--validation", "holdout", "--resamples", 2), ("--validation", "cv"), ("--panel", 3)], ids=str
)
def test_no_subject_is_on_both_sides_of_any_split(command, monkeypatch, name, flags):
    table = pd.read_csv(public_file(f"clean/{name}"))
    table[[*table.columns.drop(["subject", "class"])[:6], "subject", "class"]].to_csv("data.csv", index=False)
    take, cuts = Sample.take, []

    def watched(sample, rows):
        cuts.append(np.isin(sample.groups[rows], np.delete(sample.groups, rows)).any())
        return take(sample, rows)

    monkeypatch.setattr(Sample, "take", watched)
    where = ("--target", "class", "--groups", "subject", "--out", "out", "--jobs", 1, "--folds", 2)
    assert command("select", "data.csv", *where, *flags).code == 0
    assert len(cuts) > 30 and not any(cuts)


def test_subjects_are_mutated_and_shuffled_whole():
    X, y, groups = subjects()
    sample, rng = Sample.of(X, y, groups=groups), np.random.default_rng(0)
    for moved in (mutate(sample, 0.2, rng) != y, groups[permutation(sample, rng)]):
        assert moved.any() and (np.ptp(moved.reshape(-1, 10).astype(int), axis=1) == 0).all()


def test_subjects_own_quirks_are_selected_only_if_groups_are_ignored():
    X, y, groups = subjects()
    assert NafesSelector(random_state=0).fit(X, y).support_.any()
    assert not NafesSelector(random_state=0).fit(X, y, groups=groups).support_.any()


def test_groups_are_routed_through_a_pipeline(monkeypatch):
    X, y, groups = subjects(20, 4, shift=3)
    seen = []
    begin = PanelSelector._begin
    monkeypatch.setattr(PanelSelector, "_begin", lambda s, X, y, g, w: seen.append(g) or begin(s, X, y, g, w))
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(PanelSelector(n_features=2), GMLVQ())
        cross_validate(pipeline, X, y, cv=StratifiedGroupKFold(2), params={"groups": groups}, error_score="raise")
    assert [len(set(part)) for part in seen] == [10, 10]


def test_a_splitter_that_cuts_a_subject_is_refused():
    X, y, groups = subjects(10, 3)
    with pytest.raises(InputError, match="both sides"), pytest.warns(UserWarning, match="groups"):
        PanelSelector(cv=StratifiedKFold(3, shuffle=True)).fit(X, y, groups=groups)


def test_golub_with_shuffled_labels_scores_at_chance(command):
    table = pd.read_csv(public_file("clean/golub.csv.gz"))
    table["class"] = np.random.default_rng(0).permutation(table["class"])
    table.to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target", "class", "--out", "out", "--json", "--jobs", 1, "--folds", 3)
    result = json.loads(done.out)
    for low, high in (result["score"]["all_interval"], result["score"]["selected_interval"]):
        assert low <= 0.5 <= high
    assert not result["selected"] or "chance findings" in done.err
