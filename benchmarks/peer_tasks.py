"""Runs inside a peer's environment, with its defaults, on imputed and standardised folds. See `peers.py`."""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np


def sklvq(task: str) -> Any:
    import sklvq

    if task == "online":
        return lambda X, y: sklvq.GMLVQ(solver_type="steepest-gradient-descent", random_state=0).fit(X, y)
    return lambda X, y: getattr(sklvq, task)(random_state=0).fit(X, y)


def sklearn_lvq(task: str) -> Any:
    from sklearn_lvq import GmlvqModel, LgmlvqModel

    return lambda X, y: (GmlvqModel if task == "GMLVQ" else LgmlvqModel)(random_state=0).fit(X, y)


def prosemble(task: str) -> Any:
    from prosemble import models

    return lambda X, y: getattr(models, task)().fit(X, y)


def prototorch(task: str) -> Any:
    import prototorch as pt
    import pytorch_lightning as lightning
    import torch
    from prototorch import models

    def fit(X: Any, y: Any) -> Any:
        data = pt.datasets.NumpyDataset(X, y)
        settings = {"distribution": {"num_classes": len(set(y)), "per_class": 1}, "proto_lr": 0.01, "bb_lr": 0.01}
        settings |= {"input_dim": X.shape[1], "latent_dim": X.shape[1]}
        model = getattr(models, task)(settings, prototypes_initializer=pt.initializers.SMCI(data))
        quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
        lightning.Trainer(max_epochs=50, **quiet).fit(model, torch.utils.data.DataLoader(data, 128, shuffle=True))
        return SimpleNamespace(predict=lambda Z: model.predict(torch.Tensor(Z)))

    torch.manual_seed(0)
    return fit


def nafes(task: str) -> Any:
    from nafes.nafes import NafesPy

    def fit(X: Any, y: Any) -> None:
        width = X.shape[1]
        _ = NafesPy(X, y, "gmlvq", "cpu", width, width, 2, 1, eval_type="mv", num_workers=0).feature_selection

    return fit


def boruta(task: str) -> Any:
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(class_weight="balanced", max_depth=5)
    return lambda X, y: np.flatnonzero(BorutaPy(forest, n_estimators="auto", random_state=0).fit(X, y).support_)


def mrmr(task: str) -> Any:
    import pandas as pd
    from mrmr import mrmr_classif

    return lambda X, y: np.array(mrmr_classif(pd.DataFrame(X), pd.Series(y), int(task), n_jobs=1, show_progress=False))


def main(peer: str, task: str) -> None:
    data, fit, results = np.load("data.npz"), globals()[peer](task), []
    X, y = data["X"], data["y"]
    for test in data["tests"]:
        mean = np.nanmean(X[~test], axis=0)
        Z = np.where(np.isnan(X), mean, X) - mean
        Z /= np.where(Z[~test].std(axis=0) > 0, Z[~test].std(axis=0), 1)
        start = time.process_time()
        fitted = fit(Z[~test], y[~test])
        result = {"seconds": time.process_time() - start}
        if isinstance(fitted, np.ndarray):
            result["features"] = fitted.tolist()
        elif fitted is not None:
            result["accuracy"] = float(np.mean(np.asarray(fitted.predict(Z[test])) == y[test]))
        results.append(result)
    Path("result.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
