"""Studies with centres: the AUC at centres that were left out, false findings, and recalibration."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import in_runs, path_of, print_table, run
from scipy import optimize, special
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

import lvqkit

_TUNED_ON = ("heart_hospitals", "stem_cells", "diabetes_microbiome")


def _studies(folder: Path) -> dict[str, pl.DataFrame]:
    studies = {name: pl.read_csv(path_of(folder, name), infer_schema_length=None) for name in _TUNED_ON}
    sites = pl.read_csv(path_of(folder, "alzheimer_csf_covariates")).select("^centre_.*$")
    centres = pl.Series("centre", np.array(sites.columns)[sites.to_numpy().argmax(axis=1)])
    alzheimer = pl.read_csv(path_of(folder, "alzheimer_csf"), infer_schema_length=None).with_columns(centres)
    return studies | {"alzheimer_csf": alzheimer}


def _peers() -> dict[str, list[Any]]:
    def tuned(**settings: Any) -> GridSearchCV:
        model = LogisticRegression(class_weight="balanced", max_iter=300, tol=1e-3, random_state=0, **settings)
        return GridSearchCV(model, {"C": [0.01, 0.1, 1]}, scoring="neg_log_loss", cv=3)

    def forests(**settings: Any) -> list[Any]:
        return [RandomForestClassifier(500, random_state=seed, n_jobs=-1, **settings) for seed in range(3)]

    return {
        "Logistic regression": [tuned()],
        "Lasso": [tuned(l1_ratio=1, solver="saga")],
        "Random forest": forests(),
        "Random forest, classes balanced": forests(class_weight="balanced"),
    }


def _peer_auc(model: Any, frame: pl.DataFrame) -> float:
    X, centres = frame.drop("centre", "class").to_numpy(), frame["centre"].to_numpy()
    y = np.unique(frame["class"], return_inverse=True)[1]
    pipeline, aucs = make_pipeline(QuantileTransformer(), SimpleImputer(), StandardScaler(), model), []
    for held in (own for own in centres == np.unique(centres)[:, None] if len(np.unique(y[own])) > 1):
        probabilities = pipeline.fit(X[~held], y[~held]).predict_proba(X[held])
        aucs.append(np.mean([roc_auc_score(y[held] == c, probabilities[:, c]) for c in np.unique(y[held])]))
    return float(np.mean(aucs))


def _own_auc(frame: pl.DataFrame, **options: Any) -> float:
    result = lvqkit.analyze(frame, "class", centre="centre", normalize="none", **options).to_dict()
    return float(np.mean([own["auc"] for own in result["centres"].values() if own["auc"] is not None]))


def peers(folder: Path) -> None:
    studies = _studies(folder)

    def row(name: str, aucs: list[float]) -> list[Any]:
        return [name, *aucs[:3], float(np.mean(aucs[:3])), aucs[3]]

    def rows() -> Any:
        yield row("`train`", [_own_auc(frame, select=False) for frame in studies.values()])
        yield row("`train --model gmlvq`", [_own_auc(one, select=False, model="gmlvq") for one in studies.values()])
        for name, models in _peers().items():
            yield row(name, [float(np.mean([_peer_auc(m, frame) for m in models])) for frame in studies.values()])

    with warnings.catch_warnings(action="ignore"):
        print_table(["Mean AUC at a centre left out", *_TUNED_ON, "Mean", "alzheimer_csf"], rows())


def simulated(seed: int, effect: float, n_centres: int = 4, size: int = 80) -> pl.DataFrame:
    """Three true columns, ten that follow only the centre's prevalence, and seventeen of noise."""
    rng = np.random.default_rng(seed)
    prevalence = np.repeat(np.linspace(0.15, 0.85, n_centres), size)
    y = rng.random(len(prevalence)) < prevalence
    X = rng.normal(size=(len(y), 30))
    X[:, :3] += effect * y[:, None]
    X[:, 3:13] += np.outer(prevalence, rng.uniform(2, 5, 10))
    columns = {f"x{i}": column for i, column in enumerate(X.T)}
    centres = np.repeat([f"c{i}" for i in range(n_centres)], size)
    return pl.DataFrame(columns | {"centre": centres, "class": np.where(y, "case", "control")})


def selection(_: Path) -> None:
    def finds(seed: int) -> bool:
        found = {int(name[1:]) for name in lvqkit.analyze(simulated(seed, 0.8), "class", jobs=1).to_dict()["selected"]}
        return found >= {0, 1, 2} and len(found & set(range(3, 13))) <= 1

    def on_noise(seed: int, n_centres: int = 4, size: int = 80, select: bool = True) -> tuple[bool, bool, bool]:
        frame = simulated(1000 + seed, 0.0, n_centres, size)
        result = lvqkit.analyze(frame, "class", select=select, jobs=1).to_dict()
        low, high = result["score"]["auc_interval"]
        return bool(result.get("selected")), low <= 0.5 <= high, bool(result["short_list"])

    selects = in_runs(on_noise, 100)[:, 0].sum()
    _, covers, models = in_runs(lambda seed: on_noise(seed, size=20), 100).sum(axis=0)
    rows = [
        ["The three true columns are found, and at most one of the centre's", f"{in_runs(finds, 20).sum()} of 20"],
        ["With no true column, something is selected", f"{selects} of 100"],
        ["With no true column and centres of 20, a model is saved", f"{models} of 100"],
        ["There the AUC's interval covers 0.5", f"{covers} of 100"],
        [
            "The same for `train` and ten centres",
            f"{in_runs(lambda s: on_noise(s, 10, 32, False), 100)[:, 1].sum()} of 100",
        ],
    ]
    print_table(["Four simulated centres of 80", "Runs"], rows)


def _site(rng: np.random.Generator, size: int, prevalence: float, baseline: float) -> pl.DataFrame:
    y = rng.random(size) < prevalence
    X = rng.normal(size=(size, 3)) + y[:, None] + baseline
    return pl.DataFrame({f"x{i}": column for i, column in enumerate(X.T)} | {"class": np.where(y, "case", "control")})


def recalibration(_: Path) -> None:
    def once(seed: int) -> list[float]:
        rng = np.random.default_rng(seed)
        study = lvqkit.analyze(_site(rng, 300, 0.5, 0.0), "class", select=False, jobs=1)
        local, later = lvqkit.recalibrate(study, _site(rng, 100, 0.25, 0.7)), _site(rng, 2000, 0.25, 0.7)
        is_case, figures = (later["class"] == "case").to_numpy(), []
        for model in (study.model, local.model):
            logits = special.logit(model.predict_proba(later.drop("class"))[:, 0].clip(1e-15, 1 - 1e-15))
            intercept = optimize.brentq(lambda a, own=logits: special.expit(own + a).mean() - is_case.mean(), -20, 20)
            figures += [intercept, abs(intercept), roc_auc_score(is_case, logits)]
        return figures

    means = in_runs(once, 50).mean(axis=0).tolist()
    header = ["On further rows of the new site", "Calibration intercept", "Its size", "AUC"]
    print_table(header, [["Before", *means[:3]], ["Recalibrated on 100 rows", *means[3:]]])


if __name__ == "__main__":
    run(__doc__, {"peers": peers, "selection": selection, "recalibration": recalibration})
