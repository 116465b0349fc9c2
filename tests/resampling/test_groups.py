import json

import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

from lvqkit import GMLVQ, InputError, NafesSelector, PanelSelector
from lvqkit.averaging.design import Design
from lvqkit.resampling.mutation import mutate
from lvqkit.resampling.sample import Sample
from lvqkit.training.splits import permutation
from support import blobs, expression, framed


def subjects(n_subjects=40, n_features=30, shift=0):
    """Each subject's ten rows are nearly the same, so a split through a subject would look perfect."""
    X, y = blobs(n_subjects, n_features, shift=shift)
    jitter = np.random.default_rng(1).normal(scale=0.05, size=(10 * n_subjects, n_features))
    return X.repeat(10, axis=0) + jitter, y.repeat(10), np.arange(n_subjects).repeat(10)


def repeated_measures(subjects_per_class, rows_per_subject, gaps):
    """Six columns, in which classes differ and so do subjects."""
    rng, y = np.random.default_rng(0), np.arange(len(subjects_per_class)).repeat(subjects_per_class)
    own = rng.normal(scale=1.5, size=(len(subjects_per_class), 6))[y] + rng.normal(size=(len(y), 6))
    subject = np.arange(len(y)).repeat(np.resize(rows_per_subject, len(y)))
    X = own[subject] + rng.normal(scale=0.5, size=(len(subject), 6))
    X[rng.choice(len(X), gaps, replace=False), 1:] = np.nan
    return framed(X.round(4)).assign(subject=[f"s{one}" for one in subject], **{"class": y[subject]})


# As in the public tables of voices in Parkinson's disease, and of proteins in mice.
@pytest.mark.parametrize(
    "shape", [([8, 24], [6] * 9 + [7], 0), ([10, 10, 9, 9, 9, 9, 9, 7], 15, 3)], ids=["voices", "mice"]
)
@pytest.mark.parametrize(
    "flags", [("--validation", "holdout", "--resamples", 2), ("--validation", "cv"), ("--panel", 3)], ids=str
)
def test_no_subject_is_on_both_sides_of_any_split(command, monkeypatch, shape, flags):
    repeated_measures(*shape).to_csv("data.csv", index=False)
    take, cuts = Sample.take, []

    def watched(sample, rows):
        cuts.append(np.isin(sample.groups[rows], np.delete(sample.groups, rows)).any())
        return take(sample, rows)

    def watched_design(design, rows):
        cuts.append(np.isin(design.subjects[rows], np.delete(design.subjects, rows)).any())
        return take_design(design, rows)

    take_design = Design.take
    monkeypatch.setattr(Sample, "take", watched)
    monkeypatch.setattr(Design, "take", watched_design)
    where = ("--target", "class", "--groups", "subject", "--out", "out", "--jobs", 1, "--folds", 2)
    assert command("select", "data.csv", *where, *flags).code == 0
    assert len(cuts) > 30 and not any(cuts)


def test_subjects_are_mutated_and_shuffled_whole():
    X, y, groups = subjects()
    sample, rng = Sample.of(X, y, groups=groups), np.random.default_rng(0)
    for moved in (mutate(sample, 0.2, rng) != y, groups[permutation(sample.sampling, rng)]):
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


@pytest.mark.full_statistics
def test_a_wide_table_with_shuffled_labels_scores_at_chance(command):
    table, y = expression()
    table["class"] = np.random.default_rng(0).permutation(y)
    table.to_csv("data.csv", index=False)
    done = command("select", "data.csv", "--target", "class", "--out", "out", "--json", "--jobs", 1, "--folds", 3)
    result = json.loads(done.out)
    for low, high in (result["score"]["all_interval"], result["score"]["selected_interval"]):
        assert low <= 0.5 <= high
    assert not result["selected"] or "chance findings" in done.err
