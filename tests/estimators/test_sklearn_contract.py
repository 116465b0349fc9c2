import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

from lvqkit import GLVQ, GMLVQ, GRLVQ, LGMLVQ, AngleLVQ, AutoLVQ, NafesSelector, PanelSelector
from support import blobs, every_classifier, xor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SELECTORS = [
    NafesSelector(max_prototypes=2, max_rounds=8, random_state=0),
    PanelSelector(cv=2, max_prototypes=2, random_state=0),
]
# For the checks of names and containers, which fit many times and do not ask how the selection came about.
QUICK_SELECTORS = [
    NafesSelector(max_prototypes=1, max_rounds=8, random_state=0),
    PanelSelector(n_features=2, cv=None, max_prototypes=1, random_state=0),
]
WEIGHTS_ARE_NOT_REPEATS = {
    "check_sample_weight_equivalence_on_dense_data": "Splits, mutations and shuffles move a weighted row as a whole, "
    "but its repeats one by one."
}


@checks.parametrize_with_checks([GLVQ(), GRLVQ(), GMLVQ(), LGMLVQ(), AngleLVQ()])
def test_classifier_checks(estimator, check):
    check(estimator)


@checks.parametrize_with_checks(
    [*SELECTORS, AutoLVQ(cv=2, random_state=0)], expected_failed_checks=lambda _: WEIGHTS_ARE_NOT_REPEATS
)
def test_selector_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [GLVQ(), GRLVQ(), GMLVQ(), AngleLVQ(), *QUICK_SELECTORS], ids=str)
@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_global_output_transform_pandas,
    ],
)
def test_checks_outside_the_default_suite(estimator, check):
    check(type(estimator).__name__, estimator)


@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_searching_selectors_check_column_names(selector):
    checks.check_dataframe_column_names_consistency(type(selector).__name__, selector)


def test_local_model_checks_column_names():
    checks.check_dataframe_column_names_consistency("LGMLVQ", LGMLVQ())


def test_grid_search_over_a_pipeline():
    grid = {"gmlvq__prototypes_per_class": [1, 4], "gmlvq__solver__max_iter": [200]}
    search = GridSearchCV(make_pipeline(GLVQ(), GMLVQ()), grid, cv=3).fit(*xor(n_features=2))
    assert search.best_params_["gmlvq__prototypes_per_class"] == 4
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("cls", [GRLVQ, GMLVQ, LGMLVQ])
def test_select_from_model(cls):
    selector = SelectFromModel(cls(), max_features=2, threshold=-np.inf).fit(*blobs(400))
    assert selector.get_support(indices=True).tolist() == [0, 1]


@every_classifier
def test_integer_weights_equal_repeated_rows_with_several_prototypes(cls):
    X, y = blobs(60)
    weight = np.random.default_rng(0).integers(0, 4, 60)
    weighted = cls(3, class_weight="balanced").fit(X, y, sample_weight=weight)
    repeated = cls(3, class_weight="balanced").fit(X.repeat(weight, axis=0), y.repeat(weight))
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize(
    ("cls", "load", "least"),
    [(GMLVQ, load_breast_cancer, 0.97), (GMLVQ, load_digits, 0.96), (LGMLVQ, load_digits, 0.98)],
)
def test_default_accuracy(cls, load, least):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(cls(), *load(return_X_y=True), cv=folds).mean() >= least
