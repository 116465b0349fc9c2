"""The same numbers give the same fit, whatever holds them; and scikit-learn's habits work."""

import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import lvqkit
from lvqkit import (
    GLVQ,
    GMLVQ,
    GRLVQ,
    AutoLVQ,
    InputError,
    NafesSelector,
    PanelSelector,
    load,
    mutation_score,
    resample_stability,
    save,
)
from lvqkit._base.alerts import alert
from lvqkit.persistence.predictor import Predictor
from lvqkit.plots import RelevanceDisplay
from lvqkit.study import analysis
from support import blobs, framed

QUICK = {"max_prototypes": 1, "random_state": 0}
CONTAINERS = {
    "masked": lambda X: np.ma.array(np.nan_to_num(X, nan=999).astype(int), mask=np.isnan(X)),
    "objects": lambda X: np.where(np.isnan(X), np.array(pd.NA), X),
    "pandas": framed,
    "nullable": lambda X: framed(X).astype("Int64"),
    "pandas objects": lambda X: framed(X).astype("Float64").astype(object),
    "arrow": lambda X: pytest.importorskip("pyarrow") and framed(X).convert_dtypes(dtype_backend="pyarrow"),
    "polars": lambda X: pl.DataFrame(X, orient="row").fill_nan(None).cast(pl.Int32),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("seed", range(2))
def test_every_container_gives_the_same_answers(container, seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(rng.integers(40, 70), rng.integers(2, 5), seed=seed)
    X = np.where(rng.random(X.shape) < 0.1, np.nan, (10 * X).round())

    def answers(rows):
        model, panel = (
            GRLVQ(calibration="training"),
            PanelSelector(n_features=1, cv=None, max_stand_ins=0, **QUICK).fit(rows, y),
        )
        return np.r_[
            model.fit(rows, y).predict_proba(rows)[:, 0],
            model.explain(rows).imputed.ravel(),
            panel.predict_proba(rows)[:, 0],
            np.asarray(panel.transform(rows), dtype=float).ravel(),
            resample_stability(model, rows, y, n_resamples=2, random_state=0).mean,
            mutation_score(model, rows, y, random_state=0),
        ]

    assert_allclose(answers(CONTAINERS[container](X)), answers(X), atol=1e-9)


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda y: pd.Series(y, dtype="Int64"), "i"),
        (lambda y: pd.Series(y == 1, dtype="boolean"), "b"),
        (lambda y: pd.Series(y + 5, dtype="category"), "i"),
        (lambda y: pd.array(y.astype(str), dtype="string"), "O"),
        (lambda y: pl.Series(y == 1), "b"),
        (lambda y: np.ma.array(y), "i"),
    ],
)
def test_labels_come_back_in_their_own_type(make, kind):
    X, y = blobs(40, shift=9)
    for model in (GLVQ(), PanelSelector(n_features=1, cv=None, **QUICK)):
        predicted = model.fit(X, make(y)).predict(X)
        assert predicted.dtype.kind == kind and predicted.tolist() == list(make(y))


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("cell", ["text", pd.Timestamp(2020, 1, 1).to_pydatetime()])
def test_a_column_that_holds_no_numbers_is_named(library, cell):
    frame, y = library.DataFrame({"dose": np.arange(8.0), "visit": [cell] * 8}), np.arange(8) % 2
    for run in (
        GMLVQ().fit,
        NafesSelector().fit,
        lambda *data: resample_stability(GMLVQ(), *data),
        lambda *data: mutation_score(GMLVQ(), *data),
    ):
        with pytest.raises(InputError, match=r"'visit'.*read_table"):
            run(frame, y)


def test_a_missing_label_is_named():
    for y in (
        pd.Series([0, 1, None, 1], dtype="Int64"),
        np.ma.array([0, 1, 0, 1], mask=[0, 0, 1, 0]),
        pl.Series([0, 1, None, 1]),
    ):
        with pytest.raises(InputError, match="row 2"):
            GMLVQ().fit(np.eye(4), y)


def test_a_column_transformer_keeps_to_its_column():
    X, y = blobs(100, 3)
    X, squash = X[:, ::-1], FunctionTransformer(np.zeros_like, feature_names_out="one-to-one")
    pipeline = make_pipeline(make_column_transformer((squash, [0]), remainder="passthrough"), GMLVQ())
    selector = NafesSelector(pipeline, **QUICK).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [1, 2]
    assert_allclose(selector.predict_proba(X), GMLVQ().fit(X[:, 1:], y).predict_proba(X[:, 1:]))


@pytest.mark.parametrize(
    "kind", [NafesSelector, lambda *given, **more: PanelSelector(*given, n_features=2, cv=2, **more)]
)
def test_a_pipeline_may_put_out_pandas(kind):
    (X, y), selector = blobs(80, 3), kind(make_pipeline(StandardScaler(), GMLVQ()), **QUICK)
    expected = selector.fit(framed(X), y).predict_proba(framed(X))
    with config_context(transform_output="pandas"):
        assert_allclose(selector.fit(framed(X), y).predict_proba(framed(X)), expected)


def test_a_pipeline_is_saved_if_its_steps_are_ours(tmp_path):
    (X, y), path = blobs(80, 3), tmp_path / "model.lvq"
    selector = NafesSelector(make_pipeline(GRLVQ(), GMLVQ()), threshold=0.1, **QUICK).fit(X, y)
    save(selector, path)
    assert_array_equal(load(path).predict_proba(X), selector.predict_proba(X))
    assert_allclose(Predictor.read(path).model.probabilities(selector.transform(X)), selector.predict_proba(X))
    with pytest.raises(InputError, match=r"StandardScaler.*scale="):
        save(selector.set_params(estimator=make_pipeline(StandardScaler(), GMLVQ())).fit(X, y), path)


def test_a_selectors_probabilities_know_of_the_selection():
    (X, y), (new, labels) = (blobs(n, 400, shift=0, seed=n) for n in (50, 600))
    panel = PanelSelector(n_features=8, cv=None, max_stand_ins=0, **QUICK).fit(X, y)
    blind = GMLVQ().fit(panel.transform(X), y).predict_proba(panel.transform(new))
    assert log_loss(labels, panel.predict_proba(new)) < 0.75 < log_loss(labels, blind)
    assert log_loss(labels, NafesSelector(max_rounds=8, **QUICK).fit(X, y).full_estimator_.predict_proba(new)) < 0.75


def test_auto_fitted_twice_has_the_second_model():
    model = AutoLVQ(cv=2).fit(*blobs(12, 2)).fit(*blobs(12, 3))
    assert model.model_ is model.best_estimator_.model_ and model.prototypes_.shape[1] == 3


def test_a_subclass_is_drawn():
    class Mine(GMLVQ):
        pass

    assert RelevanceDisplay.from_estimator(Mine().fit(*blobs()), top=1).names[0] in ("x0", "x1")


@pytest.mark.parametrize("change", [lambda f: f.assign(id="a"), lambda f: f.iloc[:, ::-1]])
def test_other_columns_point_to_the_way_by_name(change, tmp_path):
    X, y = blobs()
    save(GMLVQ().fit(framed(X), y), tmp_path / "model.lvq")
    model = load(tmp_path / "model.lvq")
    with pytest.raises(InputError, match=r"lvqkit\.predict\(model, X\)"):
        model.predict(change(framed(X)))
    assert lvqkit.predict(model, change(framed(X)))["prediction"].tolist() == model.predict(framed(X)).tolist()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_plain_scorer_takes_weights_and_multiprocessing_works():
    X, y = blobs(60, 3)
    selector = PanelSelector(n_features=2, cv=2, scoring=lambda model, X, y: model.score(X, y), **QUICK)
    assert selector.fit(X, y, sample_weight=1.0 + y).get_support(indices=True).tolist() == [0, 1]
    with joblib.parallel_config(backend="multiprocessing"):
        forked = resample_stability(GLVQ(), X, y, n_resamples=2, n_jobs=2, random_state=0)
    assert_allclose(forked.relevances, 1 / 3)


def test_two_analyses_in_threads_keep_their_own_warnings(monkeypatch):
    both_started, cross_validate = threading.Barrier(2, timeout=60), analysis.cross_validate

    def with_a_warning(task, *arguments):
        both_started.wait()
        alert(f"Beware of {task.plan.target}.")
        both_started.wait()
        return cross_validate(task, *arguments)

    def warnings_of(target):
        X, y = blobs(60)
        found = lvqkit.analyze(framed(X).assign(**{target: y}), target, folds=2, jobs=1).to_dict()["warnings"]
        return [text for text in found if "Beware" in text]

    monkeypatch.setattr(analysis, "cross_validate", with_a_warning)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(warnings_of, ["first", "second"])) == [["Beware of first."], ["Beware of second."]]
