import json
import pickle
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

from lvqkit import GLVQ, GMLVQ, GRLVQ, LGMLVQ, AngleLVQ, AutoLVQ, InputError, NafesSelector, PanelSelector, load, save
from lvqkit.solvers import MiniBatch
from lvqkit.validation import Holdout
from support import ROOT, blobs, framed

X, Y = blobs(90, n_classes=3)
X[::11, 2], X[:, 3] = np.nan, 4.0


@pytest.mark.parametrize(
    "labels", [np.array([-1, 7, 100]), np.array(["µ", "=a", "b"], dtype=object)], ids=["int", "text"]
)
@pytest.mark.parametrize(
    "model",
    [
        GLVQ(),
        GRLVQ(2, solver=MiniBatch(epochs=3), history="paths"),
        GMLVQ(n_components=2, omega_init=np.eye(2, 5)),
        LGMLVQ(2, matrix_per="class", symmetric=True),
        NafesSelector(LGMLVQ(), validation=Holdout(0.3), threshold=0.1),
        PanelSelector(cv=2),
        AutoLVQ(cv=2),
        AngleLVQ(steepness=2.0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_loaded_model_is_the_same(tmp_path, model, labels):
    model.fit(framed(X), labels[Y])
    save(model, tmp_path / "model.lvq")
    loaded = load(tmp_path / "model.lvq")
    assert repr(loaded) == repr(model)
    for method in ("predict", "predict_proba", "transform", "is_far"):
        if hasattr(model, method):
            assert_array_equal(getattr(loaded, method)(framed(X)), getattr(model, method)(framed(X)), strict=True)
    for name, value in vars(model).items():
        if name.endswith("_") and not name.endswith(("estimator_", "model_")):
            assert_equal(getattr(loaded, name), value)
    save(loaded, tmp_path / "again.lvq")
    assert_array_equal(load(tmp_path / "again.lvq").predict_proba(framed(X)), model.predict_proba(framed(X)))


def test_mappings_keep_their_keys_and_training_can_go_on(tmp_path):
    model = GMLVQ({0: 2, 1: 1, 2: 1}, class_weight={0: 2.0}, random_state=0).fit(X, Y)
    save(model, tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.partial_fit(X, Y).prototypes_, model.partial_fit(X, Y).prototypes_)


def test_damaged_files_never_load_wrongly(tmp_path):
    model, path, rng = GMLVQ().fit(X, Y), tmp_path / "m", np.random.default_rng(0)
    save(model, path)
    whole, refused = path.read_bytes(), 0
    for trial in range(600):
        data, place = bytearray(whole), rng.integers(len(whole))
        if trial % 4:
            data[place] ^= 1 << rng.integers(8)
        path.write_bytes(data if trial % 4 else data[:place])
        try:
            loaded = load(path)
        except ValueError:
            refused += 1
        else:
            assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert refused > 400


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace('"version": 4', '"version": 99'), "newer lvqkit"),
        (lambda text: text.replace("lvqkit-model", "other"), "not an lvqkit model"),
        (lambda text: text.replace('"GMLVQ"', '"os.system"'), "damaged"),
        (lambda text: text.replace('"omega": {"array": ', '"omega": {"array": -'), "damaged"),
    ],
)
def test_altered_files_are_refused(tmp_path, change, cause):
    save(GMLVQ().fit(X, Y), tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as source, zipfile.ZipFile(tmp_path / "n", "w") as copy:
        for name in source.namelist():
            copy.writestr(name, change(source.read(name).decode()) if name.endswith("json") else source.read(name))
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "n")


def test_a_pickle_and_an_oversized_file_are_refused(tmp_path, monkeypatch):
    (tmp_path / "m").write_bytes(pickle.dumps(GMLVQ().fit(X, Y)))
    with pytest.raises(InputError, match="not an lvqkit model"):
        load(tmp_path / "m")
    (tmp_path / "m").unlink()
    save(GMLVQ().fit(X, Y), tmp_path / "m")
    monkeypatch.setenv("LVQKIT_MAX_BYTES", "100")
    with pytest.raises(InputError, match="LVQKIT_MAX_BYTES"):
        load(tmp_path / "m")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    save(GMLVQ(2).fit(X, Y), tmp_path / "m")
    old = (tmp_path / "m").read_bytes()
    with pytest.raises(InputError, match="not fitted"):
        save(GMLVQ(), tmp_path / "m")
    with pytest.raises(InputError, match="SimpleImputer inside"):
        save(NafesSelector(make_pipeline(SimpleImputer(), GMLVQ()), threshold=0).fit(X, Y), tmp_path / "m")
    monkeypatch.setattr(np, "save", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        save(GMLVQ().fit(X, Y), tmp_path / "m")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("m", old)]


def test_a_setting_that_cannot_be_stored_is_named(tmp_path):
    selector = PanelSelector(cv=KFold(2)).fit(X, Y)
    with pytest.warns(UserWarning, match="cv=KFold"):
        save(selector, tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict_proba(X), selector.predict_proba(X))


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests" / "released" / "models").glob("format-1-*.lvq")), ids=lambda path: path.name
)
def test_files_of_every_released_format_still_open(command, path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    model, rows = load(path), framed(np.array(expected["X"], dtype=float))
    rows.columns = model.feature_names_in_
    assert model.predict(rows).tolist() == expected["prediction"]
    assert_allclose(model.predict_proba(rows), expected["probabilities"], atol=1e-9)
    assert command("predict", path, path.with_name("rows.csv"), "--out", "p.csv").code == 0
    with open("p.csv", encoding="utf-8") as written:
        assert [line.split(",")[1] for line in written][1:] == expected["prediction"]
