import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from lvqkit import GLVQ, GMLVQ, GRLVQ, LGMLVQ, InputError, NafesSelector, read_table
from lvqkit._base.simplest import simplest_within
from lvqkit.resampling.sample import Sample
from lvqkit.selection.nafes import rank, status_from_hits
from lvqkit.selection.permutation_test import PermutationTest, permutation_test
from lvqkit.tuning.prototype_search import matrix_change
from lvqkit.validation import Holdout
from support import blobs, framed, public_file, xor


def selected(X, y, estimator=None, **settings):
    return NafesSelector(estimator, random_state=0, **settings).fit(X, y).get_support(indices=True).tolist()


@pytest.mark.parametrize("estimator", [None, GLVQ(), GRLVQ(), LGMLVQ(), GMLVQ(n_components=3)], ids=str)
@pytest.mark.parametrize("validation", ["mutation", "holdout", "cv", Holdout(0.4)], ids=str)
def test_finds_the_signal(estimator, validation):
    assert selected(*blobs(200, 10), estimator, validation=validation) == [0, 1]


def test_real_columns_are_kept_and_noise_is_not():
    X, y = load_breast_cancer(return_X_y=True)
    kept = selected(np.c_[X, np.random.default_rng(0).normal(size=X.shape)], y)
    assert len(kept) >= 15 and max(kept) < 30


@pytest.mark.parametrize("estimator", [None, LGMLVQ()], ids=str)
def test_pure_noise_selects_nothing(estimator):
    selector = NafesSelector(estimator, random_state=0).fit(*blobs(120, 15, shift=0))
    assert not selector.support_.any() and selector.estimator_ is None


def test_wide_data():
    X, y = blobs(80, 5000, shift=0)
    X[:, :10] += 1.5 * y[:, None]
    kept = np.array(selected(X, y))
    assert (kept < 10).sum() >= 8 and (kept >= 10).sum() <= 1


def test_local_model_finds_an_interaction():
    assert selected(*xor(300, 50), LGMLVQ()) == [0, 1]


def test_column_order_does_not_change_the_names():
    X, y = blobs(200, 8, shift=0.7)
    frame = framed(X)
    first, second = (NafesSelector(random_state=0).fit(f, y) for f in (frame, frame[frame.columns[::-1]]))
    assert set(first.get_feature_names_out()) == set(second.get_feature_names_out()) == {"f0", "f1"}
    assert_allclose(first.evidence_, second.evidence_[::-1], atol=1e-3)


def test_search_adds_prototypes_while_they_help():
    results = NafesSelector(validation="cv", random_state=0).fit(*xor(n_features=2)).search_results_
    chosen = results["prototypes_per_class"][results["chosen"]].item()
    assert chosen > 1 and results["score"][results["chosen"]].item() > 0.9


@pytest.mark.parametrize(("tol", "steps"), [(0.0, 3), (1.5, 2)])
def test_matrix_rule_and_cap_lose_no_feature(tol, steps):
    selector = NafesSelector(LGMLVQ(), termination="matrix", tol=tol, max_prototypes=3, random_state=0).fit(*blobs())
    assert len(selector.search_results_["score"]) == steps
    assert np.isin(selector.status_, ["selected", "tentative", "rejected"]).sum() == 5
    assert sorted(selector.ranking_) == [1, 2, 3, 4, 5]


def test_matrix_change_compares_lambda():
    one, two = (GMLVQ(count).fit(*blobs()) for count in (1, 2))
    expected = np.linalg.norm(one.relevance_matrix_ - two.relevance_matrix_)
    assert matrix_change(one.model_, two.model_) == pytest.approx(expected)


def test_simplest_model_within_tolerance_wins():
    assert simplest_within(np.array([0.80, 0.895, 0.90, 0.85]), 0.01) == 1


@pytest.mark.parametrize(("reject", "expected"), [("none", "rssss"), ("relaxed", "rrsss"), ("full", "rrtss")])
def test_rejection_rules(reject, expected):
    assert "".join(status[0] for status in status_from_hits(np.arange(5), 4, reject)) == expected


def test_ranking_is_by_status_then_hits_then_relevance():
    status = np.array(["rejected", "selected", "selected", "tentative", "selected"])
    assert rank(status, np.array([0, 3, 4, 2, 3]), np.array([0.5, 0.1, 0.05, 0.15, 0.2])).tolist() == [5, 3, 1, 4, 2]


def test_fixed_threshold():
    X, y = blobs(400)
    X[:, 4] = 7
    assert selected(X, y, threshold=0) == [0, 1, 2, 3]
    selector = NafesSelector(threshold=0.25, random_state=0).fit(X, y)
    assert_array_equal(selector.support_, selector.relevances_ > 0.25)


def test_pipeline_missing_cells_weights_and_names_pass_through():
    X, y = blobs()
    X[::7, 0] = np.nan
    weight = np.where(y == 0, 3.0, 1.0)
    pipeline = make_pipeline(SimpleImputer(), GMLVQ())
    selector = NafesSelector(pipeline, max_prototypes=1, random_state=0).fit(framed(X), y, sample_weight=weight)
    assert selector.get_feature_names_out().tolist() == ["f0", "f1"]
    direct = pipeline.fit(X[:, :2], y, gmlvq__sample_weight=weight)
    assert_allclose(selector.estimator_.predict_proba(selector.transform(framed(X))), direct.predict_proba(X[:, :2]))


def test_weight_zero_leaves_the_row_out():
    X, y = blobs()
    keep = np.arange(len(y)) % 5 > 0
    weighted = NafesSelector(random_state=0).fit(X, y, sample_weight=keep * 1.0)
    assert_allclose(weighted.evidence_, NafesSelector(random_state=0).fit(X[keep], y[keep]).evidence_)


@pytest.mark.xdist_group("workers")  # which are then started once
def test_any_number_of_jobs_gives_the_same_result():
    one, two = (NafesSelector(n_jobs=n, random_state=0).fit(*blobs(shift=0.6)) for n in (1, 2))
    assert_array_equal(one.evidence_, two.evidence_)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"estimator": LogisticRegression()}, "must be GLVQ"),
        ({"estimator": make_pipeline(PCA(2), GMLVQ())}, "turns 5 features into 2"),
        ({"estimator": make_pipeline(PCA(), GMLVQ())}, "PCA moves, mixes"),
        (
            {
                "estimator": make_pipeline(
                    make_column_transformer((SimpleImputer(), [-1]), remainder="passthrough"), GMLVQ()
                )
            },
            "ColumnTransformer moves",
        ),
        ({"reject": "some"}, "reject"),
        ({"validation": "loo"}, "validation"),
        ({"threshold": -1}, "threshold"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        NafesSelector(**settings).fit(*blobs())


def test_weak_signal_survives_a_search_that_adds_too_many_prototypes():
    X, y = blobs(300, 20, n_classes=4, shift=0)
    X[:, :3] += 0.9 * (y[:, None] == np.arange(3))
    selector = NafesSelector(random_state=0).fit(X, y)
    assert selector.full_estimator_.prototypes_per_class > 1
    assert selector.get_support(indices=True).tolist() == [0, 1, 2]


def test_strong_features_are_found_among_overlapping_classes_of_uneven_size():
    table = read_table(public_file("wild/processed.cleveland.data"), target=-1)
    assert {2, 7, 9, 11, 12} <= set(selected(table.X, table.y))


@pytest.mark.parametrize("estimator", [None, LGMLVQ()], ids=str)
def test_a_block_of_correlated_features_is_found_although_they_share_their_relevance(estimator):
    X, y = blobs(100, 41, shift=0)
    X[:, 1:21] = (X[:, 0] + 1.5 * y)[:, None] + 0.4 * X[:, 1:21]
    assert selected(X[:, 1:], y, estimator) == list(range(20))


def test_one_wild_value_does_not_hide_a_feature():
    X, y = blobs()
    X[3, 0] = 1000
    assert selected(X, y) == [0, 1]


def test_a_shift_is_wilcoxons_z_and_its_shuffles_are_normal():
    X, y = blobs(200, 2, shift=0.5)
    test = permutation_test(Sample.of(X[:, :1], y), np.random.default_rng(0), None)
    assert_allclose(test.observed, stats.ranksums(X[y == 1, 0], X[y == 0, 0]).statistic, rtol=0.01)
    assert np.quantile(test.null_maxima, 0.95) == pytest.approx(1.96, rel=0.1)


@pytest.mark.parametrize("design", ["cases have more rows", "controls have gaps", "cases spread more"])
def test_a_small_class_that_is_measured_differently_shows_no_shift(design):
    def fires(rng):
        groups = np.repeat(np.arange(160), [4] * 20 + [1] * 140) if design == "cases have more rows" else np.arange(160)
        X, y = rng.normal(size=(160, 30))[groups], groups < 20
        if design == "controls have gaps":
            X[(rng.random(X.shape) < 0.6) & ~y[:, None]] = np.nan
        X[y] *= 3 if design == "cases spread more" else 1
        return permutation_test(Sample.of(X, y, groups=groups if len(y) > 160 else None), rng, None).evidence.max() > 1

    assert sum(fires(np.random.default_rng(seed)) for seed in range(30)) <= 2


def test_a_perfect_split_of_six_rows_is_not_beyond_chance():
    test = permutation_test(Sample.of(np.arange(6.0)[:, None], [0, 0, 0, 1, 1, 1]), np.random.default_rng(0), None)
    assert test.evidence.max() < 1


@pytest.mark.parametrize(("wrap", "names"), [(framed, ["f3", "f4"]), (np.asarray, ["x3", "x4"])])
def test_the_inner_model_knows_which_columns_it_has(wrap, names):
    X, y = blobs()
    selector = NafesSelector(random_state=0).fit(data := wrap(X[:, ::-1]), y)
    assert selector.estimator_.explain(selector.transform(data)).feature_names == names


def test_the_floor_of_a_wide_table_eases_only_once_something_has_passed():
    shuffles = np.linspace(3, 4, 1001)
    passed = [
        (PermutationTest(np.array([real]), shuffles, is_wide).evidence[0] > 1).tolist()
        for real, is_wide in [([5, 3.97], True), ([5, 3.97], False), ([3.98, 3.97], True)]
    ]
    assert passed == [[True, True], [True, False], [False, False]]
