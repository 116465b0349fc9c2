"""What a release does and offers. With that release installed, `python record.py` writes the files beside this one.

Saved models, and what is recorded of them, are only ever added to: each is the work of the release that wrote it.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import os
import re
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import lvqkit
from lvqkit import GLVQ, GMLVQ, GRLVQ, LGMLVQ, AngleLVQ, AutoLVQ, NafesSelector, PanelSelector
from lvqkit.cli import main
from lvqkit.persistence.migrations import VERSION
from lvqkit.solvers import MiniBatch, Online

HERE = Path(__file__).parent
MODULES = ["lvqkit", *(f"lvqkit.{name}" for name in ("solvers", "validation", "plots", "parts"))]
COMMANDS = ["demo", "inspect", "select", "train", "predict", "validate", "export", "sweep"]
COMMANDS += ["recalibrate", "app", "example"]
PRIVATE = ("model_", "schema_", "reference_", "provenance_")
SOLVERS = {"lbfgs": "lbfgs", "online": Online(epochs=10), "minibatch": MiniBatch(epochs=5)}
ESTIMATORS = {
    **{
        f"{cls.__name__}-{name}": cls(solver=solver, random_state=0)
        for cls in (GLVQ, GRLVQ, GMLVQ, LGMLVQ)
        for name, solver in SOLVERS.items()
    },
    "rank": GMLVQ(2, n_components=2, class_weight="balanced", history="paths"),
    "symmetric": GMLVQ(symmetric=True, activation="sigmoid", regularization=0.02, omega_init="random", random_state=0),
    "class-wise": LGMLVQ(2, matrix_per="class", n_components=3, prototype_init="subset", random_state=0),
    "textbook": GRLVQ(activation="identity", standardize=False, calibration="training"),
    "stream": GMLVQ(random_state=0),
    "angle": AngleLVQ(random_state=0),
    "linear": GMLVQ(monotone=True, scale="rank", random_state=0),
    "soft": GMLVQ(loss="soft", scale="log", random_state=0),
    "sparse": GMLVQ(loss="soft", sparsity="auto", random_state=0),
    "shrunk": GMLVQ(shrinkage=0.5, scale="auto", random_state=0),
    "auto": AutoLVQ(cv=2, random_state=0),
    "nafes": NafesSelector(random_state=0),
    "nafes-local": NafesSelector(LGMLVQ(), validation="holdout", random_state=0),
    "nafes-threshold": NafesSelector(make_pipeline(SimpleImputer(), GRLVQ()), threshold=0.1, random_state=0),
    "projection": NafesSelector(make_pipeline(GRLVQ(), GMLVQ()), random_state=0),
    "panel": PanelSelector(n_features=3, cv=2, random_state=0),
}
SAVED = ["angle", "linear", "soft", "sparse", "shrunk", "class-wise", "auto", "nafes", "projection", "panel"]
SAVED_STUDIES = {
    "neighbours": {"impute": "knn", "select": False},
    "every-step": {"normalize": "pqn", "impute": "low", "adjust": ["age", "site"], "panel": 3, "sensitivity": 0.9},
    "clr": {"normalize": "clr", "impute": "median", "prevalence": 0.1, "drop": ["age"]},
    "level": {"normalize": "pqn", "impute": "low", "panel": 3, "sensitivity": 0.9},
    "centres": {"centre": "site", "select": False},
    "divided": {"divide_by": "age", "clinical": "m8", "specificity": 0.9},
    "default": {},
    "panel-cutoff": {"panel": 3, "specificity": 0.9, "prevalence": 0.2},
    "select-centres": {"centre": "site"},
    "assays": {"clinical": "age", "normalize": {"second": "clr"}},
    "recalibrated": {"sensitivity": 0.9},
    "survival": {"time": "months"},
    "ordered": {"outcome": "ordered"},
    "continuous": {},
}
RUNS = {
    "train": "train --model grlvq",
    "train-auto": "train --model auto --folds 2",
    "select": "select --model gmlvq",
    "select-local": "select --model lgmlvq --validation holdout --folds 2 --resamples 2",
    "panel": "select --model gmlvq --panel 3 --folds 3",
    "sweep": "sweep --splits 3 --eta 0.01 0.1",
}


def wine():
    """Six measurements, one with gaps, and two columns of noise."""
    data = load_wine(as_frame=True)
    X = data.data.iloc[::2, [0, 1, 5, 6, 9, 12]].reset_index(drop=True)
    X[["noise1", "noise2"]] = np.random.RandomState(0).normal(size=(len(X), 2)).round(3)
    X[["noise1", "noise2"]] += 5  # a logarithm needs amounts
    X.iloc[::13, 1] = np.nan
    return X, np.array(["a", "b", "c"])[data.target[::2]]


def urine():
    """Diluted amounts with gaps, three of which differ, beside an age and a site."""
    rng, y = np.random.RandomState(1), np.arange(70) % 2
    amounts = np.exp(0.4 * rng.normal(size=(70, 9)) + np.outer(y, [0.9, -0.7, 0.6, 0, 0, 0, 0, 0, 0]))
    amounts *= np.exp(0.3 * rng.normal(size=(70, 1)))
    amounts[rng.uniform(size=amounts.shape) < 0.03] = np.nan
    frame = pd.DataFrame(amounts.round(3), columns=[f"m{i}" for i in range(9)])
    others = {"age": rng.randint(30, 80, 70), "site": rng.choice(["north", "south"], 70)}
    return frame.assign(**others, label=np.array(["control", "case"])[y])


def assays():
    """The urine table as a sheet of samples and two assays."""
    frame = urine().assign(sample=[f"s{i}" for i in range(70)])
    columns = {"first": ["m0", "m3", "m4", "m5"], "second": ["m1", "m2", "m6", "m7", "m8"]}
    return frame[["sample", "age", "label"]], {name: frame[["sample", *own]] for name, own in columns.items()}


def saved_study(name):
    options = {"jobs": 1} | ({} if name == "default" else {"folds": 2}) | SAVED_STUDIES[name]
    if name == "assays":
        sheet, tables = assays()
        return lvqkit.analyze(sheet, "label", assay=tables, **options)
    frame = urine()
    amount = frame["m0"].fillna(1) / frame["m1"].fillna(1) * np.random.RandomState(3).lognormal(0, 0.5, 70)
    outcomes = {
        "survival": {"months": (20 / amount).round(1).clip(upper=40), "label": 1 * (amount > 0.5)},
        "ordered": {"label": np.digitize(amount, [1, 4])},
        "continuous": {"label": amount.round(2)},
    }
    study = lvqkit.analyze(frame.assign(**outcomes.get(name, {})), "label", **options)
    if name == "recalibrated":  # for a site that reads one marker higher
        return lvqkit.recalibrate(study, urine().assign(m0=lambda rows: 1.5 * rows["m0"]), prevalence=0.2)
    return study


def studies():
    """Small tables of four kinds, each with the keywords that its design needs."""
    cancer, rng = load_breast_cancer(as_frame=True), np.random.RandomState(2)
    wide = pd.DataFrame(rng.normal(size=(50, 120)).round(3)).add_prefix("g")
    wide.iloc[::2, :4] += 1.6
    paired = pd.DataFrame((rng.normal(size=(48, 6)) + 2 * rng.normal(size=(24, 6)).repeat(2, axis=0)).round(3))
    paired.iloc[::2, :2] += 1.8
    return {
        "wine": (wine()[0].assign(label=wine()[1]), {}),
        "cancer": (cancer.data.iloc[::4, :12].assign(label=cancer.target_names[cancer.target[::4]]), {}),
        "urine": (urine(), {}),
        "wide": (wide.assign(label=["case", "control"] * 25), {}),
        "paired": (
            paired.add_prefix("p").assign(label=["after", "before"] * 24, person=np.arange(48) // 2),
            {"groups": "person"},
        ),
    }


STUDIES = [f"{command} {name}" for command in ("select", "train") for name in studies()]


def held_out(run):
    """The selection and the held-out probabilities of the papers' pipeline. It writes into the working folder."""
    command, name = run.split()
    frame, keywords = studies()[name]
    frame.to_csv("study.csv", index=False)
    flags = [f"--{keyword}={value}" for keyword, value in keywords.items()] + ["--model=gmlvq"]
    result = json.loads(printed(command, "study.csv", "--target=label", "--out", run, "--jobs=1", "--json", *flags))
    rows = pd.read_csv(Path(run, "held_out.csv")).filter(regex="^(fold|prediction|probability_|logistic_)")
    return plain({"selected": result.get("selected"), "short_list": result["short_list"], **rows.to_dict("list")})


def fitted(name):
    estimator, (X, y) = clone(ESTIMATORS[name]), wine()
    if name == "stream":
        return estimator.partial_fit(X[::2], y[::2], ["a", "b", "c"]).partial_fit(X[1::2], y[1::2])
    return estimator.fit(X, y)


def plain(value):
    """As JSON. Inner estimators give their attributes."""
    if hasattr(value, "steps"):
        value = value[-1]
    if hasattr(value, "get_params"):
        names = [name for name in dir(value) if re.fullmatch("[a-z].*_", name) and name not in PRIVATE]
        return {name: plain(getattr(value, name)) for name in names if hasattr(value, name)}
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, float):
        return float(f"{value:.7g}") if np.isfinite(value) else str(value)
    return value


def behaviour(estimator, X):
    methods = ("predict", "predict_proba", "decision_function", "distances", "transform", "is_far")
    methods += ("predict_risk", "predict_interval")
    answers = {name: getattr(estimator, name)(X) for name in methods if hasattr(estimator, name)}
    if hasattr(estimator, "explain"):
        answers["explain"] = dataclasses.asdict(estimator.explain(X))
    return plain(answers) | plain(estimator)


def predictions(path, rows, **reading):
    """A row without a call has missing texts, which are None before pandas 3."""
    answers = lvqkit.predict(path, rows, explain=True, **reading).to_dict("list")
    return {name: [np.nan if cell is None else cell for cell in cells] for name, cells in answers.items()}


def stored_behaviour(path):
    model = lvqkit.load(path)
    if path.name.startswith("format-1"):
        rows = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))["X"]
        return behaviour(model, pd.DataFrame(rows, columns=model.feature_names_in_, dtype=float))
    if path.stem.endswith("-assays"):
        sheet, tables = assays()
        answers = predictions(path, sheet[:10], assay=tables)
        rows = urine()[:10].rename(columns={key: f"{name}:{key}" for name, table in tables.items() for key in table})
        return behaviour(model, rows[model.feature_names_in_]) | {"lvqkit.predict": plain(answers)}
    rows = wine()[0][::9] if "alcohol" in getattr(model, "feature_names_in_", ()) else urine()[:10]
    answers = predictions(path, rows)
    indicators = rows.assign(**{"site=south": 1.0 * (rows["site"] == "south")}) if "site" in rows else rows
    return behaviour(model, indicators[model.feature_names_in_]) | {"lvqkit.predict": plain(answers)}


def save_models():
    """Those that this format has no file of yet. Returns their paths."""
    paths = {name: HERE / "models" / f"format-{VERSION}-{name}.lvq" for name in (*SAVED, *SAVED_STUDIES)}
    paths = {name: path for name, path in paths.items() if not path.exists()}
    for name, path in paths.items():
        lvqkit.save(saved_study(name).model if name in SAVED_STUDIES else fitted(name), path)
    return paths.values()


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        main([str(argument) for argument in arguments])
    return out.getvalue()


def outcome(name):
    """A command's JSON and CSV files. It writes into the working folder."""
    X, y = wine()
    X.assign(site=np.resize(["north", "south"], len(y)), label=y).to_csv("wine.csv", index=False)
    command, *flags = RUNS[name].split()
    result = json.loads(printed(command, "wine.csv", "--target=label", "--out", name, "--jobs=1", "--json", *flags))
    outputs = {"json": result, "inspect": json.loads(printed("inspect", "wine.csv", "--target=label", "--json"))}
    if command != "sweep":
        predict = ("predict", name, "wine.csv", "--out", f"{name}/new.csv", "--explain", "--json")
        outputs["predict"] = json.loads(printed(*predict))
    for path in Path(name).glob("*.csv"):
        outputs[path.name] = pd.read_csv(path, keep_default_na=False)[:10].to_dict("list")
    return plain(outputs)


def signature(function):
    return [
        f"{'*' * (p.kind == p.KEYWORD_ONLY)}{p.name}" + f"={p.default!r}" * (p.default is not p.empty)
        for p in inspect.signature(function).parameters.values()
        if p.kind != p.VAR_KEYWORD
    ]


def surface():
    """The arguments of each name that the manual shows, and each command's flags with their choices and defaults."""
    pages = (page.read_text(encoding="utf-8") for page in (HERE.parents[1] / "docs").rglob("*.md"))
    found, shown = {}, set(re.findall(r"[`.]([a-z]\w+)", "".join(pages)))
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            if name not in ("InputError", "Study", "Validation"):  # users make none of these
                found[f"{module.__name__}.{name}"] = signature(thing)
            for member in sorted(shown.intersection(dir(thing))) if inspect.isclass(thing) else []:
                value = getattr(thing, member)
                if isinstance(value, property):
                    found[f"{module.__name__}.{name}.{member}"] = []
                elif inspect.isroutine(value) and "lvqkit" in (value.__module__ or ""):
                    found[f"{module.__name__}.{name}.{member}"] = signature(value)
    for command in COMMANDS:
        for flags, text in re.findall(r"^│[ *]+((?:--[a-z-]+ +)+)(.*)", printed(command, "--help"), re.MULTILINE):
            choices = re.search(r"\[choices: (.*?)\]", text)
            for flag in flags.split():
                defaults = re.findall(r"\[default: .*?\]", text)
                found[f"{command} {flag}"] = [*(choices[1].split(", ") if choices else []), *defaults]
    found["example FOLDER"] = re.findall(r"FOLDER +(\[default: .*?\])", printed("example", "--help"))  # it has no flag
    return found


def write(name, records):
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in records.items())
    (HERE / name).write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    os.environ["COLUMNS"] = "400"
    write("surface.json", surface())
    write("estimators.json", {name: behaviour(fitted(name), wine()[0][::9]) for name in ESTIMATORS})
    stored = json.loads((HERE / "stored.json").read_text(encoding="utf-8"))
    write("stored.json", stored | {path.name: stored_behaviour(path) for path in save_models()})
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write("commands.json", {name: outcome(name) for name in RUNS})
        write("studies.json", {run: held_out(run) for run in STUDIES})
