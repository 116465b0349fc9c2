import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from lvqkit import GMLVQ, InputError, mutation_score
from lvqkit.resampling.mutation import mutate
from lvqkit.resampling.sample import Sample
from lvqkit.training.splits import holdout
from lvqkit.validation import CrossValidation
from support import blobs


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.filterwarnings("ignore")
def test_ideal_learner_scores_one(n_classes):
    y = np.arange(303) % n_classes
    assert mutation_score(NearestCentroid(), np.eye(n_classes)[y], y, random_state=0) == pytest.approx(1.0)


def test_memoriser():
    assert mutation_score(KNeighborsClassifier(1), *blobs(200), random_state=0) == pytest.approx(0.68)


def test_constant_on_ten_even_classes():
    constant = DummyClassifier(strategy="constant", constant=0)
    assert mutation_score(constant, *blobs(20_000, n_classes=10), random_state=0) == pytest.approx(0.1, abs=0.005)


def test_constant_on_uneven_classes():
    X, y = np.zeros((1000, 1)), (np.arange(1000) < 50).astype(int)
    constant = DummyClassifier(strategy="constant", constant=0)
    assert mutation_score(constant, X, y, random_state=0) == pytest.approx(0.95)
    assert mutation_score(constant, X, y, scoring="balanced_accuracy", random_state=0) == pytest.approx(0.5)


def test_mutation_changes_the_same_share_of_each_class():
    y = np.repeat(["a", "b", "c"], [100, 50, 10])
    changed = mutate(Sample.of(np.zeros((160, 1)), y), 0.2, np.random.default_rng(0)) != y
    assert [changed[y == label].sum() for label in "abc"] == [20, 10, 2]


def test_other_metrics_prefer_the_better_model():
    X, y = blobs()
    good, poor = (mutation_score(m, X, y, scoring="f1", random_state=0) for m in (GMLVQ(), KNeighborsClassifier(1)))
    assert good > poor + 0.1


@pytest.mark.parametrize(("settings", "cause"), [({"rate": 0.9}, "rate"), ({"scoring": "acuracy"}, "acuracy")])
def test_bad_mutation_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        mutation_score(GMLVQ(), *blobs(), **settings)


def test_holdout_is_stratified():
    y = np.repeat([0, 1, 2], [80, 20, 2])
    train, test = holdout(Sample.of(np.zeros((102, 1)), y).sampling, 0.25, 0)
    assert np.bincount(y[test]).tolist() == [20, 5, 1]
    assert sorted([*train, *test]) == list(range(102))


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "roc_auc"])
def test_cross_validation_agrees_with_scikit_learn(scoring):
    X, y = blobs(shift=1)
    y[:40] = 0
    folds = StratifiedKFold(5, shuffle=True, random_state=3)
    expected = cross_val_score(LogisticRegression(), X, y, cv=folds, scoring=scoring).mean()
    assert CrossValidation()._score(LogisticRegression(), Sample.of(X, y), scoring, 3) == pytest.approx(expected)
