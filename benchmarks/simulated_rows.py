"""Simulated studies for the checks of rows: with repeated subjects, and with independent rows of many kinds."""

from typing import Any

import numpy as np

KINDS = ("wide", "narrow", "skewed", "coarse", "clustered", "spectra")


def repeated(seed: int) -> tuple[Any, Any, Any]:
    """Pure noise, with 2 to 8 rows a subject that correlate at 0.8 or more. Gives X, y and the subjects."""
    rng = np.random.default_rng(seed)
    n_subjects = int(rng.integers(12, 50))
    sizes = rng.integers(2, 9, n_subjects) if rng.random() < 0.5 else np.full(n_subjects, rng.integers(2, 9))
    subjects = np.arange(n_subjects).repeat(sizes)
    n_features = int(rng.choice([8, 15, 30, 100, 500]))
    share = rng.uniform(0.8, 0.95)
    X = share**0.5 * rng.normal(size=(n_subjects, n_features))[subjects]
    X += (1 - share) ** 0.5 * rng.normal(size=X.shape)
    order = rng.permutation(len(X)) if rng.random() < 0.5 else np.arange(len(X))
    values = np.exp(X) if rng.random() < 0.3 else X
    return values[order].round(4), subjects[order] % 2, subjects[order]


def independent(seed: int) -> tuple[Any, Any]:
    """Of the kind `KINDS[seed % 6]`, with a signal in a few columns, and sorted by class half of the time."""
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    n_rows = int(rng.choice([24, 40, 80, 150, 400]))
    n_features = int(
        {"wide": rng.choice([500, 3000]), "narrow": rng.integers(2, 7)}.get(kind, rng.choice([6, 20, 100]))
    )
    y = rng.permutation(np.arange(n_rows) % 2) if rng.random() < 0.5 else np.arange(n_rows) * 2 // n_rows
    factors = rng.normal(size=(n_rows, 3)) @ rng.normal(size=(3, n_features))
    X = rng.normal(size=(n_rows, n_features)) + rng.choice([0, 0.5, 1.5]) * factors
    X[:, :2] += rng.choice([0, 1, 2]) * y[:, None]
    if kind == "skewed":
        X = np.exp(X / X.std(axis=0) * 1.5) * (rng.random(X.shape) > rng.choice([0, 0.5]))
    elif kind == "coarse":
        X = np.digitize(X / X.std(axis=0), [0.5] if rng.random() < 0.5 else [-1, 0, 1]) * 1.0
    elif kind == "clustered":
        n_clusters = int(rng.integers(2, 7))
        clusters = rng.integers(n_clusters, size=n_rows) + n_clusters * y * (rng.random() < 0.3 and n_rows > 100)
        X += 3 * rng.normal(size=(2 * n_clusters, n_features))[clusters]
    elif kind == "spectra":
        axis = np.linspace(0, 1, 300)
        peaks = np.exp(-(((axis - rng.random((6, 1))) / 0.05) ** 2))
        heights = np.exp(0.4 * rng.normal(size=(n_rows, 6)) + 0.4 * np.outer(y, [1, -1, 0, 0, 0, 0]))
        X = heights @ peaks + rng.choice([0.001, 0.02]) * rng.normal(size=(n_rows, len(axis)))
    return X.round(4), y
