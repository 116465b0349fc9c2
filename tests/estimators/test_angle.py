import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import check_classifiers_train

from lvqkit import GMLVQ, AngleLVQ, InputError, NafesSelector, PanelSelector, plots, read_table
from support import blobs, framed, public_file


def profiles(n=150, seed=0):
    """The classes differ in the ratio of the first two columns, and each row has its own level."""
    X, y = blobs(n, 6, shift=0, seed=seed)
    X[:, :2] += 2.5 * np.c_[y, 1 - y]
    return (X + 10) * np.random.default_rng(seed + 1).lognormal(0, 1, (n, 1)), y


X, y = profiles()
LEVELS = np.random.default_rng(5).lognormal(0, 3, (len(X), 1))


@pytest.mark.parametrize("settings", [{}, {"standardize": False}, {"solver": "minibatch", "n_components": 2}], ids=str)
def test_a_rows_level_changes_nothing(settings):
    model = AngleLVQ(random_state=0, **settings).fit(X, y)
    assert_allclose(model.predict_proba(LEVELS * X), model.predict_proba(X), atol=1e-8)
    assert model.score(*profiles(seed=2)) > 0.88


def test_the_level_counts_about_the_means_and_beside_a_missing_cell():
    gappy = np.where(np.arange(6) == 0, np.nan, X)
    for model, rows in [(AngleLVQ(center=True), X), (AngleLVQ(), gappy)]:
        assert np.abs(model.fit(X, y).predict_proba(LEVELS * rows) - model.predict_proba(rows)).max() > 0.3


@pytest.mark.parametrize("center", [False, True])
def test_contributions_add_up_and_favour_the_columns_that_differ(center):
    reasons = AngleLVQ(2, center=center).fit(X, y).explain(X)
    assert_allclose(reasons.contributions.sum(axis=1), reasons.margin, atol=1e-12)
    assert set(np.argsort(-np.abs(reasons.contributions).mean(axis=0))[:2]) == {0, 1}


def test_moving_one_feature_gives_the_distance_of_the_moved_points():
    model, rng = AngleLVQ().fit(X, y).model_, np.random.default_rng(0)
    Z, side = model.coordinates.standardize(X[:4]), model.side(np.array([1]))
    moves, own = rng.normal(size=Z.shape), rng.normal(size=6)
    expected = [
        model.metric.distances(
            model.span.reduce(Z - moves * one), model.span.reduce(side.prototypes - own * one), model.omega
        )[:, 0]
        for one in np.eye(6)
    ]
    assert_allclose(model.metric.after_moves(Z, side, moves, own, model.span), np.transpose(expected))


def test_a_row_of_zeros_has_no_direction():
    assert_allclose(AngleLVQ().fit(X, y).predict_proba(np.zeros((1, 6))), 0.5)


def test_the_online_solver_is_refused_with_one_that_works():
    for fit in (AngleLVQ(solver="online").fit, lambda *data: AngleLVQ(solver="online").partial_fit(*data, [0, 1])):
        with pytest.raises(InputError, match=r"squared distances.*minibatch"):
            fit(X, y)


@pytest.mark.parametrize(
    "selector", [NafesSelector(AngleLVQ()), PanelSelector(AngleLVQ(), n_features=2, cv=2)], ids=str
)
def test_selectors_find_the_ratio(selector):
    assert selector.set_params(random_state=0).fit(X, y).get_support(indices=True).tolist() == [0, 1]


def test_noise_far_from_zero_is_not_selected():
    rows = [blobs(80, 10, shift=0, seed=seed)[0] + np.arange(10) ** 2 for seed in range(5)]
    assert not any(NafesSelector(AngleLVQ(), random_state=0).fit(one, y[:80]).support_.any() for one in rows)


def test_the_map_shows_the_models_own_decisions_at_rank_two():
    model = AngleLVQ(n_components=2).fit(X, y)
    shown = plots.ProjectionDisplay.from_estimator(model, X, y, ax=Figure().add_subplot())
    low, high = np.reshape(shown.extent, (2, 2)).T
    across, up = np.round((shown.points - low) / (high - low) * (len(shown.fields) - 1)).astype(int).T
    assert (shown.fields[up, across] == model.predict(X)).mean() > 0.9


@pytest.mark.figures
def test_the_commands_take_it(command):
    framed(X).assign(label=y).to_csv("data.csv", index=False)
    done = command(
        "select", "data.csv", "--target=label", "--out=out", "--model=angle", "--folds=2", "--jobs=1", "--json"
    )
    assert (
        sorted(json.loads(done.out)["selected"]) == ["f0", "f1"] and "angle LVQ" in Path("out/report.html").read_text()
    )
    done = command("predict", "out", "data.csv", "--out=p.csv", "--explain", "--json")
    assert json.loads(done.out)["score"]["accuracy"] > 0.9


def test_it_reaches_the_score_that_its_tag_would_excuse():
    class Unexcused(AngleLVQ):
        def __sklearn_tags__(self):
            return GMLVQ().__sklearn_tags__()

    check_classifiers_train("AngleLVQ", Unexcused())


def test_golub():
    table = read_table(public_file("clean/golub.csv.gz"), target="class")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(AngleLVQ(), table.X, table.y, cv=folds, scoring="balanced_accuracy").mean() >= 0.95
