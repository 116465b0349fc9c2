import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from core.test_objective import METRICS, problem
from lvqkit import GMLVQ, GRLVQ, LGMLVQ, InputError, make_cigars
from lvqkit.core.losses.margin import ACTIVATIONS
from lvqkit.core.metrics import normalized
from lvqkit.core.rows import Chunk
from lvqkit.solvers import MiniBatch, Online
from lvqkit.solvers.stochastic import Memory
from support import blobs, every_classifier, every_metric_learner, run_python

X, y = blobs()


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("eta", [0.0, 0.3])
def test_one_kernel_step_is_one_step_of_the_numpy_gradient(name, activation, eta):
    objective, point = problem(name, activation, eta, n=1, cuts=())
    start = point._replace(omega=normalized(point.omega))
    gradient = objective.at_unit_trace(start)[1]
    solver = Online(prototype_rate=0.1, metric_rate=1e-3)
    moved = solver.resume(objective, start, Memory(), 1, np.random.default_rng(0), lambda *_: None)
    # The report's prototype rule leaves out the gradient's factor 2.
    assert_allclose(moved.prototypes, start.prototypes - 0.1 * gradient.prototypes / 2, atol=1e-12)
    assert_allclose(moved.omega, normalized(start.omega - 1e-3 * gradient.omega), atol=1e-9)


@pytest.mark.parametrize("name", ["diagonal", "full"])
def test_a_weight_scales_the_step_and_rates_follow_the_schedule(name):
    objective, point = problem(name, "identity", 0.0, n=1, cuts=())
    start = point._replace(omega=normalized(point.omega))
    gradient = objective.at_unit_trace(start)[1]
    moved, (rows, labels, _) = start._make(part.copy() for part in start), objective.rows.gather()
    solver = Online(prototype_rate=0.1, metric_rate=0.01, decay=0.5, metric_start=3)
    solver._epoch(objective, Chunk(rows, labels, np.array([3.0])), moved, Memory(epoch=5), np.arange(1))
    assert_allclose(moved.prototypes, start.prototypes - 3 * 0.1 / 3 * gradient.prototypes / 2)
    assert_allclose(moved.omega, normalized(start.omega - 3 * 0.01 / 2 * gradient.omega))


def test_metric_waits_for_its_start():
    spectra = GMLVQ(solver=Online(6, metric_start=4), history="full").fit(X, y).history_["eigenvalues"]
    assert_allclose(spectra[:3], 0.2)
    assert spectra[3, 0] > 0.201


@pytest.mark.parametrize("model", [GMLVQ(), GMLVQ(symmetric=True), GMLVQ(n_components=2), LGMLVQ(2)], ids=str)
@pytest.mark.parametrize("eta", [0.002, 0.1])
def test_reused_inverse_gives_the_model_of_the_exact_one(model, eta):
    model.set_params(regularization=eta, activation="identity", random_state=0)
    reused, exact = (model.set_params(solver=Online(inverse_tol=t)).fit(X, y).relevance_matrix_ for t in (0.05, 0))
    assert_allclose(reused, exact, atol=3e-3)
    assert not np.array_equal(reused, exact)


@every_classifier
@pytest.mark.parametrize("solver", ["online", "minibatch"])
def test_all_solvers_minimise_the_same_cost(cls, solver):
    data, labels = blobs(600, n_classes=3)
    first, again = (cls(solver=solver, class_weight={0: 2}, random_state=0).fit(data, labels) for _ in range(2))
    batch = cls(class_weight={0: 2}).fit(data, labels)
    assert first.history_["cost"][-1] == pytest.approx(batch.history_["cost"][-1], rel=0.03)
    assert_allclose(first.feature_importances_, batch.feature_importances_, atol=0.05)
    assert_array_equal(first.prototypes_, again.prototypes_)


@every_metric_learner
@pytest.mark.parametrize("rate", [1e5, 1e300])
@pytest.mark.parametrize(
    ("solver", "name"), [(Online, "prototype_rate"), (Online, "metric_rate"), (MiniBatch, "learning_rate")]
)
def test_divergence_names_the_rate(cls, solver, name, rate):
    model = cls(solver=solver(**{name: rate}), random_state=0)
    with pytest.raises(InputError, match=f"diverged.*{name}"):
        model.fit(X, y)
    assert not hasattr(model, "prototypes_")


@pytest.mark.parametrize(
    ("solver", "name"), [(solver, name) for solver in (Online, MiniBatch) for name in solver().get_params()]
)
def test_every_solver_setting_changes_the_result(solver, name):
    model = GMLVQ(solver=solver(epochs=4), random_state=0)
    before = model.fit(X, y).omega_
    model.set_params(**{f"solver__{name}": 0 if name == "inverse_tol" else 2 * model.get_params()[f"solver__{name}"]})
    assert not np.array_equal(before, model.fit(X, y).omega_)


@pytest.mark.parametrize(("eta", "published"), [(0.01, 0.99), (0.15, 0.82)])
def test_published_eigenvalues_on_the_cigars(eta, published):
    model = LGMLVQ(regularization=eta, activation="identity", standardize=False, random_state=0)
    model.set_params(solver=Online(150, 0.05, 0.005, 1e-4, 30), history="full")
    # The cigars mirror each other, so the published 0.80 and 0.84 are two noisy readings of one value.
    histories = [model.fit(*make_cigars(1200, random_state=seed)).history_ for seed in range(5)]
    largest = [history["eigenvalues"][50:, :, 0].mean(axis=0) for history in histories]
    assert_allclose(np.mean(largest, axis=0), published, atol=0.025)


def test_history_matches_the_fitted_model():
    new, labels = blobs(seed=1)
    for solver in ("lbfgs", Online(7), MiniBatch(7)):
        model = GRLVQ(solver=solver, history="paths", random_state=0).fit(X, y, X_val=new, y_val=labels)
        last = {name: values[-1] for name, values in model.history_.items()}
        assert {len(values) for values in model.history_.values()} == {model.n_iter_}
        assert last["train_error"] == pytest.approx(1 - model.score(X, y))
        assert last["validation_error"] == pytest.approx(1 - model.score(new, labels))
        assert last["validation_error_by_class"][1] == pytest.approx(np.mean(model.predict(new[labels == 1]) != 1))
        assert_allclose(last["eigenvalues"], model.eigenvalues_)
        assert_allclose(last["prototypes"], model.prototypes_)


SETUP = """
import numpy as np
from lvqkit import GMLVQ
X = np.random.default_rng(0).normal(size=(3000, 40))
y = X[:, 0] > 0
"""


def test_batch_training_never_loads_numba():
    assert run_python(SETUP + "GMLVQ().fit(X, y); import sys; print('numba' in sys.modules)").strip() == "False"


def test_works_where_no_cache_can_be_written():
    # This locator accepts only code in a zip file, so Numba finds no folder, as in a read-only install with no home.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    code = SETUP + "from lvqkit import GRLVQ; print(GRLVQ(solver='online', random_state=0).fit(X, y).score(X, y))"
    assert float(run_python(code, env=environment)) > 0.95


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.skipif(sys.platform != "linux", reason="forks after BLAS has run")
def test_fit_fork_fit_and_fits_in_threads():
    code = """
import os
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
from lvqkit.solvers import Online
def fit(solver):
    return GMLVQ(solver=Online(3) if solver == "online" else solver, random_state=0).fit(X, y).omega_
expected = [fit("online"), fit("lbfgs")]
threads = [library["num_threads"] for library in threadpool_info()]
if (child := os.fork()) == 0:
    os._exit(0 if np.array_equal(fit("online"), expected[0]) else 1)
assert os.waitpid(child, 0)[1] == 0
with ThreadPoolExecutor(2) as pool:
    assert np.allclose(list(pool.map(fit, ["online", "lbfgs"] * 2)), expected * 2)
assert threads == [library["num_threads"] for library in threadpool_info()]
print("done")
"""
    assert run_python(SETUP + code).strip() == "done"


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_training():
    code = SETUP + (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "model = GMLVQ(solver='online').set_params(solver__epochs=1).fit(X, y); print(flush=True)\n"
        "model.set_params(solver__epochs=10**9).fit(X, y)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=30)[1]
        finally:
            process.kill()
