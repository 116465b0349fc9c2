"""Which figures a report has, and the sentence on how to read each."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from lvqkit import plots
from lvqkit._base.notes import Message, Note
from lvqkit.estimators.state import with_fields
from lvqkit.report.figure import Chart
from lvqkit.selection.summary import SELECTED, Selection
from lvqkit.study.result import Analysis
from lvqkit.tuning.sweep import SweepResult

_MOST_PROJECTIONS, _MOST_POINTS = 4, 1000


def _chart(name: str, title: str, caption: Message | str, make: Any, *args: Any, **options: Any) -> Chart:
    return Chart(name, title, caption, partial(_on_axes, partial(make, *args, **options)))


def _on_axes(make: Any, ax: Any) -> Any:
    return make(ax=ax)


def feature_charts(analysis: Analysis) -> Iterator[Chart]:
    names = analysis.table.schema.shown_names
    # The classifier's own columns may include covariates, which have no relevance to show.
    fitted = analysis.selection or _all_selected(analysis)
    caption = (
        "A bar is the feature's share in separating the prototypes, and is zero outside the model. The line covers 95% "
        "of refits on random halves of the rows: where lines overlap, the order is not settled."
    )
    if not analysis.plan.select:
        caption += " A selection tells which stand above noise."
    if analysis.noise and analysis.noise.n_rounds:
        caption += " On the right, a feature is selected if it clears the floor that shuffled columns set."
    if len(analysis.helpers):
        caption += " One that has a bar and is not selected only helps."
    top = min(30, len(analysis.short_list)) if analysis.panel else 30
    options = {"stability": analysis.stability, "feature_names": names, "top": top}
    yield _chart("relevance", "Relevance", caption, plots.RelevanceDisplay.from_estimator, fitted, **options)
    if analysis.panel and analysis.panel.curve and not analysis.by_size:
        caption = (
            "The score against the number of features; the band is one standard error. Where the curve is flat, "
            "more features add nothing. Quote the held-out score above, not this curve's peak."
        )
        yield _chart(
            "panel-size", "How many features are needed?", caption, plots.PanelCurveDisplay.from_estimator, fitted
        )
    assert analysis.classifier is not None
    for model, own in ((analysis.on_all, names), (analysis.classifier, analysis.classifier.schema_.shown_names)):
        if model is not None and hasattr(model, "path_") and model.path_["n_features"][0] > 1:
            caption = (
                "From left to right the model has to do with fewer features. Those that stay longest are named. The "
                "dashed line is where it was stopped."
            )
            draw = plots.SparsePathDisplay.from_estimator
            yield _chart("sparse-path", "Which features the model keeps", caption, draw, model, feature_names=own)
            break
    if analysis.noise and (analysis.noise.hits + analysis.noise.misses).max() > 1:
        of_hits = Note(
            "caption",
            "Each local matrix gives a feature a hit if it stands above noise there, and else a miss. A feature with a "
            "few hits may matter for one class only; {@reject=none} selects those too.",
        )
        yield _chart("hits", "Hits and misses", of_hits, plots.HitsDisplay.from_estimator, fitted, feature_names=names)


def _all_selected(analysis: Analysis) -> Selection:
    status = np.full(len(analysis.ranking), SELECTED)
    return Selection(status, analysis.ranking, analysis.relevances, analysis.table.feature_names)


def model_charts(analysis: Analysis) -> Iterator[Chart]:
    features = analysis.short_list
    assert analysis.classifier is not None
    classifier = with_fields(analysis.classifier, without=("feature_names_in_",))  # the rows here are an array
    rows = np.unique(np.linspace(0, len(analysis.table.X) - 1, _MOST_POINTS).astype(int))
    X, y, model = (
        analysis.table.inputs[np.ix_(rows, analysis.inputs)],
        analysis.table.y[rows],
        classifier.model_,
    )
    named = partial(_chart, feature_names=analysis.classifier.schema_.shown_names)
    caption = (
        "A row gets the class of its nearest prototype. The numbers are the lowest and highest prototype in the data's "
        "own units."
    )
    if analysis.trained is None:
        caption += " A prototype is the mean of its class, taken on the scale that the model reads."
    else:
        caption += " A prototype is placed to draw the border, so it often exaggerates its class."
        caption += " The hollow marks are the classes' real means."
    few = partial(named, top=min(len(features), 15))
    # The classifier's inputs end with the covariates, which have no relevance.
    relevances = np.append(analysis.relevances, 0.0)[analysis.inputs.clip(max=len(analysis.relevances))]
    ranked = partial(few, relevances=relevances)
    means = () if analysis.trained is None else (X, y)
    yield ranked("prototypes", "The prototypes", caption, plots.PrototypeDisplay.from_estimator, classifier, *means)
    local, owners = model.n_matrices > 1, classifier.prototype_labels_[np.unique(model.matrix_of, return_index=True)[1]]
    matrices = (
        range(len(owners)) if len(owners) <= _MOST_PROJECTIONS else np.sort(np.unique(owners, return_index=True)[1])
    )
    for matrix in matrices[:_MOST_PROJECTIONS]:
        caption = (
            "The rows (small) and prototypes (large) along the directions that count most, tinted by the class "
            "that wins there. The model learned from these rows, so new ones will overlap more."
        )
        title = "The data as the model sees it"
        if local:
            title = f"The data as matrix {matrix + 1} of {len(owners)} sees it (class {owners[matrix]})"
        name = "projection" + f"-{matrix + 1}" * local
        yield named(name, title, caption, plots.ProjectionDisplay.from_estimator, classifier, X, y, matrix=matrix)
    explained = Note(
        "caption",
        "The first row of the table, with its values. Each bar is a feature's pull towards the nearest prototype or "
        "towards the nearest of another class. Predicting with {@explain=True} gives this for any row.",
    )
    yield few(
        "explanation", "One decision, explained", explained, plots.ExplanationDisplay.from_estimator, classifier, X
    )
    if model.metric.mixes_features and len(features) > 1 and model.eigenvalues.shape[1] > 1:
        caption = (
            "The diagonal holds each feature's weight in the distance. Red elsewhere means that the model adds two "
            f"features up, and blue that it contrasts them.{' This is the mean of the local matrices.' * local}"
        )
        yield ranked(
            "relevance-matrix", "Features in pairs", caption, plots.RelevanceMatrixDisplay.from_estimator, classifier
        )
        caption = "Each direction's share of the distance. Those that stand out from the rest part the classes."
        yield _chart(
            "eigenvalues", "How many directions count?", caption, plots.EigenvalueDisplay.from_estimator, classifier
        )


def training_charts(analysis: Analysis) -> Iterator[Chart]:
    if analysis.trained is None:
        return
    fitted = analysis.selection
    if analysis.noise and len(analysis.noise.search["score"]) > 1:
        caption = "The fewest prototypes that score about as well as the best were kept. This score is not an accuracy."
        yield _chart(
            "prototype-search", "The number of prototypes", caption, plots.SearchDisplay.from_estimator, fitted
        )
    caption = "The cost that training lowers. A curve that has flattened means that training had settled."
    yield _chart("training", "Training", caption, plots.TrainingCurveDisplay.from_estimator, analysis.trained)


def sweep_charts(result: SweepResult) -> Iterator[Chart]:
    for quantity, title, caption in [
        (
            "error",
            "Error",
            "Means over the splits, with standard errors. A wide gap between the curves is overfitting.",
        ),
        (
            "difference",
            "Change from no penalty",
            "Each split is compared with itself at η = 0, which takes out most of the scatter. Below zero is better.",
        ),
        ("eigenvalues", "Eigenvalues", "Without a penalty one direction tends to take all the weight; η spreads it."),
    ]:
        yield _chart(f"sweep-{quantity}", title, caption, plots.SweepDisplay.from_result, result, quantity)
