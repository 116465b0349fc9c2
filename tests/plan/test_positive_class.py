import json

import pytest

from lvqkit import InputError, analyze, validate
from lvqkit.plan.checks.positive import which_is_positive

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# The second is the class to be found.
EVIDENT = """control/pre-eclampsia; controls/non-Hodgkin; Control/triple negative; healthy/pre-diabetes; CTRL/AD; HC/PD
    Healthy controls/NAFLD; normal/abnormal; Normal tissue/Tumour; benign/malignant; B/M; N/T; 0/1; -1/+1; no/yes; N/Y
    FALSE/TRUE; negative/positive; neg/pos; -/+; HER2-/HER2+; ER negative/ER positive; No_cancer/Cancer
    non-diabetic/diabetic; nondemented/demented; not infected/infected; uninfected/infected; relapse-free/relapse
    survived/died; alive/dead; well/ill; control/CASE; relative/patient; 0=Blood Donor/1=Hepatitis; absent/present
    age-matched control/non-small cell; NoSepsis/Sepsis; control/normal pressure hydrocephalus; healthy/pre"""
# Either could be the one, or the names would mislead.
OPEN = """Hodgkin/non-Hodgkin; small cell/non-small cell; responder/non-responder; survivor/non-survivor; 1/2; a/b
    pre/post; male/female; F/M; ER positive/triple negative; pre-diabetes/diabetes; normal/benign
    good control/poor control; non-cancer/control
    well differentiated/poorly differentiated; cancer/metastasis; ill/critically ill; control/negative; AD/MCI
    no response/response; healthy/disease control; pre-eclampsia/eclampsia; patient/cancer; non-smoker/smoker"""


def pairs(text):
    return [pair.strip().split("/") for line in text.splitlines() for pair in line.split(";")]


def guessed(names, target="group"):
    finding = which_is_positive(names, target, None)
    return finding.values["value"] if finding.is_guess else None


@pytest.mark.parametrize(("negative", "positive"), pairs(EVIDENT))
def test_an_evident_class_is_never_mistaken(negative, positive):
    for spell in (str, str.upper, str.lower):
        names = [spell(negative), spell(positive)]
        assert guessed(names) == guessed(names[::-1]) in (names[1], None)
    assert guessed([negative, positive]) == positive or "hydrocephalus" in positive


@pytest.mark.parametrize("names", pairs(OPEN), ids="/".join)
def test_an_open_choice_is_not_guessed(names):
    assert guessed(names) is None and guessed(names[::-1]) is None


@pytest.mark.parametrize("target", ["survived", "Healthy", "is_control", "no_cancer", "Response"])
def test_a_code_under_a_good_outcome_is_not_guessed(target):
    assert guessed(["0", "1"], target) is None and guessed(["no", "yes"], target) is None


def test_a_guess_is_shown_with_its_reason(frame):
    frame["label"] = frame["label"].map({"healthy": "control", "ill": "pre-eclampsia"})
    study = analyze(frame, "label", select=False, sensitivity=0.9, folds=2, jobs=1)
    result = study.to_dict()
    assert result["positive"] == "pre-eclampsia" and "'control' names the controls" in result["guesses"]["positive"]
    assert (study.predict(frame)["prediction"] == "pre-eclampsia")[frame["label"] != "control"].mean() > 0.85


def test_a_cutoff_never_rests_on_an_open_choice(command, frame):
    frame["label"] = frame["label"].map({"healthy": "Hodgkin", "ill": "non-Hodgkin"})
    frame.to_csv("data.csv", index=False)
    for option in ("sensitivity", "specificity", "prevalence"):
        done = command("select", "data.csv", "--target=label", f"--{option}=0.9", "--out=out")
        assert done.code == 1 and "--positive" in done.err
        looked = command("inspect", "data.csv", "--target=label", f"--{option}=0.9", "--json")
        assert looked.code == 0 and json.loads(looked.out)["questions"][0] in done.err
    study = analyze(frame, "label", select=False, folds=2, jobs=1)
    assert study.to_dict()["positive"] is None and "sensitivity for “non-Hodgkin”" in repr(study)
    frame["f2"] += 0.123
    with pytest.raises(InputError, match="Name it with positive"):
        validate(study, frame, prevalence=0.1)
    assert validate(study, frame, prevalence=0.1, positive="hodgkin").to_dict()["positive"] == "Hodgkin"
