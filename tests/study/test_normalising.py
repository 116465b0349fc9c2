"""Normalising makes no marker out of gaps, zeros, constants or logarithms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lvqkit import InputError, analyze
from lvqkit.core.preprocessing.normalize import Level
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places, sample_of
from lvqkit.study.resolving import resolve
from lvqkit.study.tasks import task_of
from support import framed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"folds": 2, "jobs": 1}
Y = np.arange(120) % 2


def selected(X, **keywords):
    table = framed(X).assign(label=np.array(["control", "case"])[Y])
    return {int(name[1:]) for name in analyze(table, "label", **QUICK, **keywords).to_dict()["selected"]}


def selected_without_folds(X, **keywords):
    frame = framed(X).assign(label=np.array(["control", "case"])[Y])
    resolved = resolve(Plan(data=frame, target="label", model="gmlvq", **keywords), None, keywords.keys())
    plan, table = resolved.plan, resolved.table
    fit = task_of(plan).fit(task_of(plan).prepare(sample_of(table), Places.of(table, plan))[1])
    return {int(table.feature_names[i][1:]) for i in np.flatnonzero(fit.support)}


@pytest.mark.parametrize("method", ["clr", "pqn"])
def test_gaps_that_follow_the_class_move_no_complete_column(method):
    def has_false_marker(seed):
        rng = np.random.default_rng(seed)
        X = rng.lognormal(np.r_[np.zeros(30), np.full(9, 3)], size=(120, 39))
        is_lost = (X[:, :30] < 1.3) & (rng.random((120, 30)) < np.where(Y, 0.9, 0.1)[:, None])
        X[:, :30][is_lost] = np.nan
        return max(selected_without_folds(X, normalize=method, seed=seed), default=0) >= 30

    assert sum(map(has_false_marker, range(10))) <= 1


@pytest.mark.parametrize("method", ["none", "total", "pqn", "clr"])
@pytest.mark.parametrize("seed", range(2))
def test_a_constant_column_is_never_selected(method, seed):
    rng = np.random.default_rng(seed)
    depth = np.exp(rng.uniform(0.5, 2) * Y + 0.2 * rng.normal(size=120))[:, None]
    X = rng.poisson(depth * rng.lognormal(1, 2, size=20) * rng.lognormal(size=(120, 20))).astype(float)
    constants = np.tile([0, 0, 1, rng.uniform(1, 500)], (120, 1))
    assert not selected_without_folds(np.c_[constants, X], normalize=method) & {0, 1, 2, 3}


def test_filled_zeros_are_no_evidence_and_detection_is_listed(command):
    rng = np.random.default_rng(0)
    is_seen = rng.random((120, 40)) < np.r_[np.ones(8), np.zeros(32)] + np.where(Y, 0.7, 0.2)[:, None]
    X = np.c_[rng.lognormal(3, size=(120, 40)) * is_seen, rng.random((120, 20)) < 0.02]
    assert max(selected(X, normalize="clr", out="out")) < 40
    listed = pd.read_csv("out/features.csv", index_col="feature")
    assert listed.loc["f20", "detected_case"] == pytest.approx(is_seen[Y == 1, 20].mean())


def test_logarithms_are_a_question_and_are_then_shifted():
    rng = np.random.default_rng(0)
    X = rng.uniform(10, 23, 30) + 0.3 * rng.normal(size=(120, 30)) + (Y + 0.3 * rng.normal(size=120))[:, None]
    with pytest.raises(InputError, match="logged=True"):
        selected(X, normalize="pqn")
    assert not selected(X, normalize="pqn", logged=True)


def test_zeros_do_not_enter_the_quotient():
    X = np.random.default_rng(0).lognormal(sigma=0.05, size=(50, 40))
    rows = 2.0 * (np.arange(40) >= np.arange(10, 30)[:, None])
    assert_allclose(Level.fit(X, np.arange(40), "pqn").levels(rows), 2, rtol=0.02)
