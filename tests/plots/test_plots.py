from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal

from lvqkit import (
    GMLVQ,
    LGMLVQ,
    InputError,
    NafesSelector,
    PanelSelector,
    plots,
    resample_stability,
    sweep_regularization,
)
from support import blobs, every_classifier, framed

NAMES = ["<b>x</b>", r"cost $\frac$", "[red]", "µg/L", "_x"]
X, Y = blobs(120, n_classes=3)
FRAME, LABELS = framed(X).set_axis(NAMES, axis=1), np.array(NAMES[1::-1] + NAMES[4:])[Y]


def drawn(make, *args, **options):
    """The display, after a real draw at its own size in which no text leaves the figure."""
    figure = Figure((5.6, 4), layout="constrained")
    display = make(*args, ax=figure.add_subplot(), **options)
    figure.set_size_inches(display.size)
    figure.draw_without_rendering()
    box = figure.get_tightbbox()
    assert min(box.x0, box.y0, *(display.size - box.p1)) > -0.02
    return display


def texts(display):
    return "\n".join(text.get_text() for text in display.figure_.findobj(Text))


@every_classifier
def test_displays_show_the_models_numbers_and_the_users_words(cls):
    model = cls(2).fit(FRAME, LABELS)
    for kind, extra in [("Relevance", ()), ("RelevanceMatrix", ()), ("Prototype", ()), ("Explanation", (FRAME, 3))]:
        shown = texts(drawn(getattr(plots, f"{kind}Display").from_estimator, model, *extra))
        assert all(name in shown for name in NAMES)
    order = np.argsort(-model.feature_importances_, kind="stable")
    bars = drawn(plots.RelevanceDisplay.from_estimator, model).ax_.patches
    assert_allclose([bar.get_width() for bar in bars], model.feature_importances_[order])
    assert_allclose(drawn(plots.PrototypeDisplay.from_estimator, model).values, model.prototypes_[:, order])
    partly = drawn(plots.ExplanationDisplay.from_estimator, model, FRAME, 3, top=2)
    assert partly.contributions.sum() == pytest.approx(model.explain(FRAME).margin[3])
    assert r"cost $\frac$" in texts(drawn(plots.ProjectionDisplay.from_estimator, model, FRAME, LABELS))
    assert_allclose(drawn(plots.EigenvalueDisplay.from_estimator, model).eigenvalues.sum(axis=1), 1)


@pytest.mark.parametrize(("model", "matrix"), [(GMLVQ(2), 0), (LGMLVQ(), 2)], ids=str)
def test_receptive_fields_are_the_models_decisions(model, matrix):
    model.fit(X[:, :2], Y)
    display = drawn(plots.ProjectionDisplay.from_estimator, model, X[:, :2], Y, matrix=matrix)
    low, high = np.reshape(display.extent, (2, 2)).T
    column, row = np.round((display.points - low) / (high - low) * (len(display.fields) - 1)).astype(int).T
    assert (display.fields[row, column] == model.predict(X[:, :2])).mean() > 0.97


def test_selector_displays():
    nafes, panel = NafesSelector(LGMLVQ(), random_state=0).fit(FRAME, LABELS), PanelSelector(random_state=0).fit(X, Y)
    stability = resample_stability(nafes.full_estimator_, X, Y, n_resamples=5, random_state=0)
    assert "noise floor" in texts(drawn(plots.RelevanceDisplay.from_estimator, nafes, stability=stability))
    assert_array_equal(drawn(plots.HitsDisplay.from_estimator, nafes).hits, np.sort(nafes.hits_)[::-1])
    assert_array_equal(drawn(plots.SearchDisplay.from_estimator, nafes).scores, nafes.search_results_["score"])
    assert "chosen: 2" in texts(drawn(plots.PanelCurveDisplay.from_estimator, panel))
    with pytest.raises(InputError, match="fitted NafesSelector"):
        plots.HitsDisplay.from_estimator(panel)


def test_training_displays():
    model = GMLVQ(history="paths").fit(X, Y, X_val=X[:30], y_val=Y[:30])
    for quantity, n_curves in {"cost": 1, "error": 2, "class_error": 3, "eigenvalues": 5, "prototypes": 5}.items():
        assert len(drawn(plots.TrainingCurveDisplay.from_estimator, model, quantity).ax_.lines) == n_curves
    result = sweep_regularization(GMLVQ(), X, Y, [0.01], n_splits=2, random_state=0)
    assert "recommended" in texts(drawn(plots.SweepDisplay.from_result, result, "difference"))


def test_thousands_of_long_names_and_26_classes_stay_apart():
    X, y = blobs(104, 7000, n_classes=26)
    names = [f"k__Bacteria|p__Firmicutes|o__{i}|f__Lachnospiraceae|g__Unknown" for i in range(7000)]
    labels = np.array([f"A rather long name of class number {c}" for c in range(26)])[y]
    model = GMLVQ(calibration="training").fit(X, labels)
    drawn(plots.ProjectionDisplay.from_estimator, model, X, labels)
    for kind in (plots.RelevanceDisplay, plots.RelevanceMatrixDisplay, plots.PrototypeDisplay):
        ticks = drawn(kind.from_estimator, model, feature_names=names).ax_.get_yticklabels()
        assert len({tick.get_text() for tick in ticks}) == len(ticks) <= 30
        assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in pairwise(ticks))
