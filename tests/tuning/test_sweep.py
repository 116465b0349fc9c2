import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import GLVQ, GMLVQ, InputError, make_cigars, sweep_regularization
from lvqkit.tuning.regularization import SweepResult
from support import blobs


def test_penalty_flattens_the_eigenvalues_with_any_number_of_jobs():
    one, two = (
        sweep_regularization(GMLVQ(), *blobs(), [1, 0.01], n_splits=4, n_jobs=n, random_state=0) for n in (1, 2)
    )
    assert one.etas.tolist() == [0, 0.01, 1]
    assert (np.diff(one.table()["largest_eigenvalue"]) < 0).all()
    assert_array_equal(one.test_errors, two.test_errors)


@pytest.mark.parametrize(("gain", "clear"), [(0.1, True), (0.004, False)])
def test_recommendation_and_paired_differences(gain, clear):
    rng = np.random.default_rng(0)
    wobble = np.tile([0.01, -0.01], 15)
    errors = rng.uniform(0.2, 0.4, (30, 1)) + np.c_[wobble, 0 * wobble - gain, wobble - gain + 0.001, 0 * wobble + 0.1]
    result = SweepResult(np.array([0, 0.1, 1, 10]), errors, errors, np.ones((30, 4, 1)), np.ones((30, 4, 1)), 1 / 3)
    assert result.recommended == 1
    assert_allclose(result.table()["difference"], [0, -gain, 0.001 - gain, 0.1], atol=1e-12)
    assert result.table()["difference_se"][1] == pytest.approx(0.01 / np.sqrt(29))
    errors[:, 2] -= wobble * 0.9
    assert result.gain_is_clear == clear


def test_model_without_a_penalty_is_refused():
    with pytest.raises(InputError, match="no penalty"):
        sweep_regularization(GLVQ(), *blobs())


def test_cigars_are_rotated_about_the_origin():
    X, y = make_cigars(40_000, n_noise=3, random_state=0)
    assert_allclose(X[y == 0, :2].mean(axis=0), [1.061, 1.061], atol=0.05)
    assert_allclose(X[y == 1, :2].mean(axis=0), [-1.299, 0.75], atol=0.05)
    assert_allclose(np.sqrt(np.linalg.eigvalsh(np.cov(X[y == 1, :2].T))), [0.5, 3], rtol=0.02)
    assert X.shape[1] == 5 and np.abs(X[:, 2:]).max() <= 1


def test_command(command, frame):
    frame.to_csv("data.csv", index=False)
    arguments = ("sweep", "data.csv", "--target", "label", "--out", "out", "--splits", 3, "--jobs", 1)
    assert "Recommended" in command(*arguments).out
    result = json.loads(command(*arguments, "--eta", 0.1, 0.5, "--json", "--force").out)
    assert pd.read_csv("out/sweep.csv")["eta"].tolist() == [0, 0.1, 0.5]
    assert result["recommended_eta"] in (0, 0.1, 0.5)
