"""Against a real cluster of two worker processes on loopback."""

import json
import os
import signal
import socket
import sys
from contextlib import contextmanager

import cloudpickle
import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import GMLVQ, GRLVQ, LGMLVQ, AutoLVQ, InputError, NafesSelector, PanelSelector, sweep_regularization
from lvqkit.solvers import LBFGS
from support import blobs, xor

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pytestmark = pytest.mark.xdist_group("cluster")

SELECT = ("select", "data.csv", "--target", "label", "--json", "--force", "--out", "out", "--folds", 2)


@contextmanager
def two_workers():
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **where) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def shared_client():
    with two_workers() as client:
        yield client


@pytest.fixture
def client(shared_client):
    with dask.config.set(scheduler=shared_client), shared_client.as_current():
        yield shared_client


@pytest.mark.parametrize("cls", [GRLVQ, LGMLVQ])
def test_a_fit_on_chunks_equals_the_fit_in_memory(client, cls):
    X, y = blobs(1500, 6, n_classes=3)
    X[::17, 1], X[:, 4], y = np.nan, 3.0, np.array(["a", "b", "c"])[np.sort(y)]
    X[:, 0] += 2 * (y == "b")
    weight = np.where(np.arange(1500) < 100, 0, np.arange(1500) % 3)
    chunks = da.from_array(X, ((100, 650, 750), 4))
    model = cls(class_weight="balanced", solver=LBFGS(tol=0.1)).fit(chunks, da.from_array(y, 400), weight)
    local = cls(class_weight="balanced", solver=LBFGS(tol=0.1)).fit(X, y, weight)
    assert_allclose(model.prototypes_, local.prototypes_, atol=1e-6)
    assert_allclose(model.relevance_matrix_, local.relevance_matrix_, atol=1e-6)
    for method in ("predict", "predict_proba", "decision_function", "transform", "is_far"):
        if hasattr(model, method):
            lazy = getattr(model, method)(chunks)
            assert isinstance(lazy, da.Array) and lazy.shape == getattr(model, method)(X).shape
    assert_array_equal(model.predict(chunks).compute(), local.predict(X))
    assert_allclose(model.predict_proba(chunks).compute(), local.predict_proba(X), atol=1e-6)


def test_only_sums_come_back(client, monkeypatch):
    X, y = blobs(40_000, 20)
    gather, sizes = client.gather, []

    def watched(*args, **options):
        result = gather(*args, **options)
        sizes.append(len(cloudpickle.dumps(result)))
        return result

    monkeypatch.setattr(client, "gather", watched)
    GMLVQ().fit(da.from_array(X, (10_000, -1)).persist(), y)
    assert len(sizes) > 15 and max(sizes) < X.nbytes / 500


@pytest.mark.parametrize(
    "work",
    [
        lambda X, y: GMLVQ(solver="online").fit(X, y),
        lambda X, y: GMLVQ(prototype_init="subset").fit(X, y),
        lambda X, y: GMLVQ().partial_fit(X, y, classes=[0, 1]),
        lambda X, y: NafesSelector().fit(X, y),
        lambda X, y: AutoLVQ().fit(X, y),
        lambda X, y: sweep_regularization(GMLVQ(), X, y),
    ],
)
def test_what_needs_all_rows_says_so(work):
    X, y = blobs()
    with pytest.raises(InputError, match=r"X\.compute\(\)"):
        work(da.from_array(X, 50), y)


@pytest.mark.parametrize(
    ("estimator", "outcome"),
    [
        (NafesSelector(random_state=0), lambda fitted: fitted.evidence_),
        (PanelSelector(random_state=0), lambda fitted: fitted.cv_results_["mean_test_score"]),
        (AutoLVQ(cv=3, random_state=0), lambda fitted: fitted.cv_results_["mean_test_score"]),
    ],
    ids=["nafes", "panel", "auto"],
)
def test_loops_give_the_same_result_and_send_the_table_once(client, monkeypatch, estimator, outcome):
    # AutoLVQ has loops to run only where the border bends.
    X, y = xor(200, 3) if isinstance(estimator, AutoLVQ) else blobs(120, 5, shift=0.7, seed=ord(repr(estimator)[0]))
    expected = outcome(estimator.fit(X, y))
    submit, carried = client.submit, []

    def watched(function, *args, **options):
        carried.append(X[0].tobytes() in cloudpickle.dumps((function, args, options)))
        return submit(function, *args, **options)

    monkeypatch.setattr(client, "submit", watched)
    monkeypatch.setattr(client, "scatter", None)
    with joblib.parallel_config(backend="dask", client=client):
        assert_allclose(outcome(estimator.fit(X, y)), expected, atol=1e-9)
    assert sum(carried) == 1 and len(carried) > 5


@pytest.mark.full_statistics  # as the workers have
def test_the_command_gives_the_same_result_anywhere(command, frame, shared_client):
    frame.to_csv("data.csv", index=False)
    here = json.loads(command(*SELECT, "--jobs", 1).out)
    with distributed.get_task_stream(shared_client) as stream:
        assert json.loads(command(*SELECT, "--scheduler", shared_client.scheduler.address).out) == here
    assert len(stream.data) >= 3
    assert json.loads(command(*SELECT, "--scheduler", "local", "--jobs", 2).out) == here


def test_a_bad_address_does_not_become_the_default_of_dask(command, frame):
    frame.to_csv("data.csv", index=False)
    with dask.config.set(scheduler="threads"):
        assert "No Dask scheduler answers" in command(*SELECT, "--scheduler", "nope://x").err
        assert dask.config.get("scheduler") == "threads"
        assert da.ones(4).sum().compute() == 4


def test_a_closed_port_and_a_missing_extra_are_explained(command, frame, monkeypatch):
    frame.to_csv("data.csv", index=False)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        done = command(*SELECT, "--scheduler", f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
    assert done.code == 1 and "No Dask scheduler answers" in done.err
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[dask]" in command(*SELECT, "--scheduler", "local").err and not os.path.exists("out")


# It comes last, since the worker that takes the dead one's place has to import everything anew.
def test_a_run_survives_the_death_of_the_worker_that_holds_the_table(shared_client):
    X, y = blobs(600, 20, shift=0.7)
    study = {"etas": [0.001, 0.01], "n_splits": 12, "random_state": 0}
    expected, done = sweep_regularization(GMLVQ(2), X, y, **study), []
    client = shared_client
    pids, earlier = client.run(os.getpid), set(client.who_has())

    def kill_one():
        done.append(True)
        if len(done) == 3:
            new = {key: workers for key, workers in client.who_has().items() if key not in earlier}
            holder = next(workers[0] for key, workers in new.items() if "_table" in str(key))
            os.kill(pids[holder], getattr(signal, "SIGKILL", signal.SIGTERM))

    with joblib.parallel_config(backend="dask", client=client):
        result = sweep_regularization(GMLVQ(2), X, y, on_split=kill_one, **study)
    assert not set(pids.values()) <= set(client.run(os.getpid, on_error="ignore").values())
    assert_allclose(result.relevances, expected.relevances, atol=1e-9)
    client.wait_for_workers(2, timeout=60)
