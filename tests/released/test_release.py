"""Commit f54ca30 is released: its names stay and its results hold. What any release stored opens."""

import copy
import json
from fnmatch import fnmatchcase
from functools import cache

import pandas as pd
import pytest

import lvqkit
from released import record

# Between the oldest and the newest dependencies, rounding moves a fit by less than this.
TOLERANCE = {"rel": 1e-4, "abs": 1e-5}
PROSE = ("notes", "warnings", "lvqkit")
# What a release changes on purpose, each with its reason. The records themselves are never rewritten.
# A place is named as a failure names it, FILE/RECORD/KEY/..., and * stands for anything. The key may change or go.
# For example: "commands.json/*/json/score/auc_interval": "Intervals now allow for ties."
_OWN_MIX = "Probabilities are for the table's own mix. The studies below hold them to the earlier ones by Bayes's rule."
CHANGED = {
    "commands.json/*/json/score/*auc*": _OWN_MIX,
    "commands.json/*/json/score/brier": _OWN_MIX,
    "commands.json/*/json/comparators/*/auc*": _OWN_MIX,
    "commands.json/*.csv/probability_*": _OWN_MIX,
    "commands.json/*.csv/logistic_*": _OWN_MIX,
    **dict.fromkeys(
        (f"commands.json/*/predict/{key}" for key in ("predicted", "undecided", "score")),
        "A row gets no call while a marker that could change it is missing.",
    ),
    **dict.fromkeys(
        ("commands.json/*/features.csv/rank", "commands.json/*/features.csv/*relevance*"),
        "A relevance is the share in separating the prototypes, and sets the order.",
    ),
    **dict.fromkeys(
        (f"studies.json/* paired/{key}" for key in ("fold", "prediction", "probability_*", "logistic_*")),
        "held_out.csv has the first division into folds, and no longer the most typical one.",
    ),
    **dict.fromkeys(
        (f"commands.json/*/features.csv/{key}" for key in ("auc", "fold_change")),
        "Of several classes, a marker is described by the one that it sets apart, up or down.",
    ),
    "surface.json/* --model": "The default is auto.",
}
# Records of a method that was replaced. Their keys stay, and their values are free.
REPLACED = {
    "estimators.json/auto": "AutoLVQ is the averaged model.",
    "commands.json/train-auto": "AutoLVQ is the averaged model.",
    "estimators.json/panel": "Panels are found by projection.",
    "commands.json/panel": "Panels are found by projection.",
}
IN_RANKED_ORDER = ("selected", "tentative", "rejected", "short_list")

pytestmark = [pytest.mark.full_statistics, pytest.mark.halves, pytest.mark.repeats]


@cache
def released(name):
    return json.loads((record.HERE / name).read_text(encoding="utf-8"))


def is_changed(where):
    return any(fnmatchcase(where, place) for place in CHANGED)


def assert_holds(now, then, where="", free=PROSE):
    """Keys may be added, and none may leave."""
    if isinstance(then, dict):
        for key, value in then.items():
            if is_changed(f"{where}/{key}"):
                continue
            assert key in now, f"{where}/{key} is gone"
            if key not in free:
                assert_holds(now[key], value, f"{where}/{key}", free)
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}/{index}", free)
    else:
        assert type(now) is type(then), where
        assert now == (pytest.approx(then, **TOLERANCE) if isinstance(then, float) else then), where


def assert_as_recorded(now, file, name):
    then = released(file)[name]
    if f"{file}/{name}" in REPLACED:
        assert keys_of(then) <= keys_of(now)
    else:
        assert_holds(by_name(now), by_name(then), f"{file}/{name}")


def keys_of(record):
    """Those of the first two levels, but for the ones that name a feature."""
    nested = {key: own for key, own in record.items() if isinstance(own, dict) and "stand_ins" not in key}
    return {*record, *((key, inner) for key, own in nested.items() for inner in own if "contribution" not in inner)}


def by_name(record):
    """With lists of features, and the rows of features.csv, in the order of their names."""
    if not isinstance(record, dict):
        return record
    if "feature" in record and "rank" in record:
        return pd.DataFrame(record).sort_values("feature").to_dict("list")
    is_ranked = {key for key in IN_RANKED_ORDER if isinstance(record.get(key), list)}
    return {key: sorted(value) if key in is_ranked else by_name(value) for key, value in record.items()}


def test_an_exemption_frees_only_the_key_that_it_names(monkeypatch):
    monkeypatch.setitem(CHANGED, "made-up/*/score/auc", "To try it.")
    then = {"score": {"auc": 0.5, "n": 1}}
    assert_holds({"score": {"auc": 0.9, "n": 1}}, then, "made-up/run")
    with pytest.raises(AssertionError, match="made-up/run/score/n"):
        assert_holds({"score": {"auc": 0.9, "n": 2}}, then, "made-up/run")


def test_no_name_argument_default_or_flag_has_left(monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    now = record.surface()
    for name, then in released("surface.json").items():
        if is_changed(f"surface.json/{name}"):
            continue
        if " " in name:  # a flag
            assert set(then) <= set(now[name]), name
            continue
        then = [one.replace("model='gmlvq'", "model=None") for one in then]  # which stands for auto
        # An argument that was required may have gained a default.
        here = [one.partition("=")[0] if one.partition("=")[0] in then else one for one in now[name]]
        positional = [argument for argument in then if not argument.startswith("*")]
        assert set(then) <= set(here) and here[: len(positional)] == positional, name
        assert all("=" in argument for argument in set(here) - set(then)), name


@pytest.mark.parametrize("name", record.ESTIMATORS)
def test_estimators_fit_as_they_did(name):
    now = record.behaviour(record.fitted(name), record.wine()[0][::9])
    assert_as_recorded(now, "estimators.json", name)


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize("name", record.RUNS)
def test_commands_answer_as_they_did(name):
    assert_as_recorded(record.outcome(name), "commands.json", name)


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize("run", record.STUDIES)
def test_studies_select_and_predict_as_they_did(run):
    now = record.held_out(run)
    shares = record.studies()[run.split()[1]][0]["label"].value_counts(normalize=True)
    for prefix in ("probability_", "logistic_"):  # the record has them for equally common classes
        odds = pd.DataFrame({label: now[prefix + label] for label in shares.index}) / shares
        now |= odds.div(odds.sum(axis=1), axis=0).add_prefix(prefix).to_dict("list")
    assert_as_recorded(now, "studies.json", run)


@pytest.mark.parametrize("name", released("stored.json"))
def test_model_files_open_whole(name):
    """The model answers every row as it did. `predict` withholds a call that a missing marker could change."""
    now, then = record.stored_behaviour(record.HERE / "models" / name), copy.deepcopy(released("stored.json")[name])
    answers = now.get("lvqkit.predict", {})
    for row in (row for row, reason in enumerate(answers.get("reason", [])) if "could change the call" in reason):
        assert answers["imputed_cells"][row] > 0
        for key in (key for key in then["lvqkit.predict"] if key.startswith(("prediction", "probability_", "reason"))):
            then["lvqkit.predict"][key][row] = answers[key][row]
    assert_holds(now, then, f"stored.json/{name}")


def test_a_study_of_format_2_opens_with_all_its_steps():
    rows, path = (
        pd.read_csv(record.HERE / "models" / "format-2-study.csv"),
        record.HERE / "models" / "format-2-study.lvq",
    )
    answers = lvqkit.predict(path, rows)
    called = answers["prediction"].notna()
    assert called.mean() > 0.7 and answers["reason"][~called].str.contains("is missing").all()
    assert answers["prediction"][called].tolist() == rows["named"][called].tolist()
    assert answers["probability_ill"][called].tolist() == pytest.approx(rows["risk"][called].tolist(), **TOLERANCE)
    assert lvqkit.load(path).feature_importances_.nonzero()[0].tolist() == [0, 1, 4]
