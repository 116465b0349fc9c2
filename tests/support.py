"""Data and helpers that several test files use."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lvqkit import GLVQ, GMLVQ, GRLVQ, LGMLVQ
from lvqkit._base.wording import PYTHON
from lvqkit.evaluation.class_held_out import ClassPredictions, ClassTruth
from lvqkit.outcomes.classes import ClassOutcome
from lvqkit.plan.options import Plan
from lvqkit.study.resolving import resolve

ROOT = Path(__file__).parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"

every_classifier = pytest.mark.parametrize("cls", [GLVQ, GRLVQ, GMLVQ, LGMLVQ])
every_metric_learner = pytest.mark.parametrize("cls", [GRLVQ, GMLVQ, LGMLVQ])


def blobs(n=150, n_features=5, n_classes=2, shift=2.0, seed=0):
    """Gaussian classes that differ in the first two features only."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    X = rng.normal(size=(n, n_features))
    X[:, 0] += shift * y
    X[:, 1] += shift * (y % 2)
    return X, y


def xor(n=400, n_features=6, seed=0):
    X = np.random.default_rng(seed).normal(size=(n, n_features))
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


def ring(n, n_features, seed=0):
    X = np.random.default_rng(seed).normal(size=(n, n_features))
    return X, (np.hypot(X[:, 0], X[:, 1]) > 1.18).astype(int)


def framed(X):
    return pd.DataFrame(X, columns=[f"f{i}" for i in range(X.shape[1])])


def expression(seed=0):
    """As Golub's leukaemia table: 47 and 25 rows of 7129 skewed, correlated intensities, some of them below zero."""
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], [47, 25])
    logs = rng.normal(size=(72, 5)) @ rng.normal(scale=0.15, size=(5, 7129)) + rng.normal(scale=0.4, size=(72, 7129))
    logs[:, :300] += np.outer(y, rng.normal(size=300))
    X = np.exp(rng.normal(5, 1.5, 7129) + logs) + rng.normal(scale=80, size=(72, 7129))
    return framed(X.round().astype(int)), np.array(["ALL", "AML"])[y]


def public_file(name):
    """A public data set that is not part of the repository; the test is skipped without it."""
    if not (SHARED_DATA / name).exists():
        pytest.skip(f"{name} is not available")
    return SHARED_DATA / name


def run_python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=240, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def clinic(n=90, seed=0):
    """Diluted amounts of which m0 and m1 differ, beside what a chart says of each sample."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    dilution = np.exp(0.8 * rng.normal(size=n))
    amounts = np.exp(0.3 * rng.normal(size=(n, 10)) + np.outer(y, [0.9, -0.8, *[0] * 8])) * dilution[:, None]
    return pd.DataFrame(
        {
            "sample_id": [f"s{i}" for i in range(n)],
            **{f"m{i}": column.round(4) for i, column in enumerate(amounts.T)},
            "creatinine": (dilution * np.exp(0.05 * rng.normal(size=n))).round(4),
            "age": (50 + 12 * y + 8 * rng.normal(size=n)).round(1),
            "sex": rng.choice(["f", "m"], n),
            "hospital": np.array(["north", "south", "west"])[np.arange(n) // 2 % 3],
            "label": np.array(["control", "case"])[y],
        }
    )


def held_out(y, probabilities, groups=None, metric="balanced_accuracy", are_folds=True):
    """Of probabilities for the second of two classes, or for each class."""
    probabilities = np.c_[1 - probabilities, probabilities] if probabilities.ndim == 1 else probabilities
    n_classes = probabilities.shape[1]
    truth = ClassTruth(
        outcome=ClassOutcome(list(range(n_classes)), y),
        shares=np.full(n_classes, 1 / n_classes),
        groups=groups,
        seed=0,
        are_folds=are_folds,
        positive=1 if n_classes == 2 else None,
        prevalence=None,
        scoring=metric,
    )
    return truth.judge(ClassPredictions(probabilities, probabilities.argmax(axis=1)))


def alive_in(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, own = path.read_text().rpartition(")")[2].split()[:4]
            found += [path.parent] * (int(own) == session and state != "Z")
    return found


def said(table, codes):
    """A table's messages that have one of these codes."""
    return [message for message in table.messages if message.code in codes.split()]


def doubts(table):
    """Its questions and warnings, as data."""
    return [message for message in table.messages if message.is_question or message.is_warning]


def sentence(message):
    return PYTHON.sentence(message)


def resolved(data, target="label", **options):
    """A study's plan, guesses and questions. Nothing is fitted."""
    return resolve(Plan(data=data, target=target, **options), named=options)


def asked(data, target="label", **options):
    """The codes of the open questions."""
    return [question.code for question in resolved(data, target, **options).questions]


def noise(n=120, n_features=6, seed=0, labels=("control", "case")):
    """Positive random columns, and labels that alternate."""
    values = np.random.default_rng(seed).normal(10, 1, (n, n_features)).round(3)
    return framed(values).assign(label=np.resize(labels, n))
