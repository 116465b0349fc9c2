"""The figures of a classifier and of its selection, each with a sentence on how to read it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from lvqkit import plots
from lvqkit._base.notes import Note
from lvqkit.estimators.state import with_fields
from lvqkit.report.figure import Chart, display_chart
from lvqkit.study.result import Analysis
from lvqkit.tuning.regularization import SweepResult

_MOST_PROJECTIONS = 4
_MOST_POINTS = 1000


def model_charts(analysis: Analysis) -> Iterator[Chart]:
    """The charts of a study's selection, of its classifier and, if that was trained, of its training."""
    yield from _selection_charts(analysis)
    yield from _classifier_charts(analysis)
    if analysis.trained is not None:
        yield from _training_charts(analysis)


def _selection_charts(analysis: Analysis) -> Iterator[Chart]:
    """The charts that a selection has: its own curve of score against size, a sparse path, and hits and misses."""
    names = analysis.table.schema.shown_names
    noise = analysis.noise
    if analysis.panel and analysis.panel.curve and not analysis.by_size:
        caption = (
            "The score against the number of features; the band is one standard error. Where the curve is flat, "
            "more features add nothing. Quote the held-out score above, not this curve's peak."
        )
        draw = plots.PanelCurveDisplay.from_estimator
        yield display_chart("panel-size", "How many features are needed?", caption, draw, analysis.selection)
    classifiers = [(noise.estimator, names)] if noise else []
    classifiers.append((analysis.estimator, analysis.estimator.schema_.shown_names))
    for classifier, its_names in classifiers:
        if hasattr(classifier, "path_") and classifier.path_["n_features"][0] > 1:
            caption = (
                "From left to right the model has to do with fewer features. Those that stay longest are named. The "
                "dashed line is where it was stopped."
            )
            draw_path = partial(plots.SparsePathDisplay.from_estimator, feature_names=its_names)
            yield display_chart("sparse-path", "Which features the model keeps", caption, draw_path, classifier)
            break
    if noise and (noise.hits + noise.misses).max() > 1:
        of_hits = Note(
            "caption",
            "Each local matrix gives a feature a hit if it stands above noise there, and else a miss. A feature with a "
            "few hits may matter for one class only; {@reject=none} selects those too.",
        )
        draw_hits = partial(plots.HitsDisplay.from_estimator, feature_names=names)
        yield display_chart("hits", "Hits and misses", of_hits, draw_hits, analysis.selection)


def _classifier_charts(analysis: Analysis) -> Iterator[Chart]:
    """The charts of a classifier: its prototypes, the data under its matrices, one decision, Λ and its spectrum."""
    table = analysis.table
    classifier = with_fields(analysis.estimator, without=("feature_names_in_",))  # the rows here are an array
    model = classifier.model_
    rows = np.unique(np.linspace(0, len(table.X) - 1, _MOST_POINTS).astype(int))
    X = table.inputs[np.ix_(rows, analysis.inputs)]
    y = table.y[rows]
    named = partial(display_chart, feature_names=classifier.schema_.shown_names)
    few = partial(named, top=min(len(analysis.short_list), 15))
    # The classifier's inputs end with the covariates, which have no relevance.
    relevances = np.append(analysis.relevances, 0.0)[analysis.inputs.clip(max=len(analysis.relevances))]
    ranked = partial(few, relevances=relevances)

    caption = (
        "A row gets the class of its nearest prototype. The numbers are the lowest and highest prototype in the data's "
        "own units."
    )
    if analysis.trained is None:
        caption += " A prototype is the mean of its class, taken on the scale that the model reads."
    else:
        caption += " A prototype is placed to draw the border, so it often exaggerates its class."
        caption += " The hollow marks are the classes' real means."
    means = () if analysis.trained is None else (X, y)
    yield ranked("prototypes", "The prototypes", caption, plots.PrototypeDisplay.from_estimator, classifier, *means)

    is_local = model.n_matrices > 1
    owners = classifier.prototype_labels_[np.unique(model.matrix_of, return_index=True)[1]]
    matrices = np.arange(len(owners))
    if len(owners) > _MOST_PROJECTIONS:  # the first matrix of each class
        matrices = np.sort(np.unique(owners, return_index=True)[1])
    has_map = analysis.is_averaged and len(classifier.classes_) > 2  # of held-out rows, which does not flatter
    for matrix in () if has_map else matrices[:_MOST_PROJECTIONS]:
        caption = (
            "The rows (small) and prototypes (large) along the directions that count most, tinted by the class "
            "that wins there. The model learned from these rows, so new ones will overlap more."
        )
        name = "projection"
        title = "The data as the model sees it"
        if is_local:
            name = f"projection-{matrix + 1}"
            title = f"The data as matrix {matrix + 1} of {len(owners)} sees it (class {owners[matrix]})"
        yield named(name, title, caption, plots.ProjectionDisplay.from_estimator, classifier, X, y, matrix=matrix)

    explained = Note(
        "caption",
        "The first row of the table, with its values. Each bar is a feature's pull towards the nearest prototype or "
        "towards the nearest of another class. Predicting with {@explain=True} gives this for any row.",
    )
    yield few(
        "explanation", "One decision, explained", explained, plots.ExplanationDisplay.from_estimator, classifier, X
    )
    if model.metric.mixes_features and len(analysis.short_list) > 1 and model.eigenvalues.shape[1] > 1:
        caption = (
            "The diagonal holds each feature's weight in the distance. Red elsewhere means that the model adds two "
            "features up, and blue that it contrasts them."
        )
        if is_local:
            caption += " This is the mean of the local matrices."
        yield ranked(
            "relevance-matrix", "Features in pairs", caption, plots.RelevanceMatrixDisplay.from_estimator, classifier
        )
        caption = "Each direction's share of the distance. Those that stand out from the rest part the classes."
        yield display_chart(
            "eigenvalues", "How many directions count?", caption, plots.EigenvalueDisplay.from_estimator, classifier
        )


def _training_charts(analysis: Analysis) -> Iterator[Chart]:
    """The charts of a trained classifier's search over the number of prototypes, if any, and of its falling cost."""
    if analysis.noise and len(analysis.noise.search["score"]) > 1:
        caption = "The fewest prototypes that score about as well as the best were kept. This score is not an accuracy."
        draw = plots.SearchDisplay.from_estimator
        yield display_chart("prototype-search", "The number of prototypes", caption, draw, analysis.selection)
    caption = "The cost that training lowers. A curve that has flattened means that training had settled."
    yield display_chart("training", "Training", caption, plots.TrainingCurveDisplay.from_estimator, analysis.trained)


def sweep_charts(result: SweepResult) -> Iterator[Chart]:
    """The charts of a sweep against η: the errors, their change from no penalty, and the eigenvalues."""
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
        yield display_chart(f"sweep-{quantity}", title, caption, plots.SweepDisplay.from_result, result, quantity)
