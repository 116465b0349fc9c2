"""The default classifier, which chooses its own metric and settings."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.protocols import ClassWeight, Folds, Scoring
from lvqkit.averaging.discriminant import discriminant_of
from lvqkit.averaging.projection import Projection
from lvqkit.core.preprocessing.scale import with_scale
from lvqkit.estimators.classifiers import GMLVQ
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.estimators.state import fitted_fields, with_column_names, with_fields
from lvqkit.resampling.sample import Sample, check_scoring, reads_probabilities
from lvqkit.training.inputs import draw_seed, feature_names_of, generator
from lvqkit.tuning.choice import Search, choose, results_of


class AutoLVQ(FittedLVQ):
    """The class means as prototypes, with one matrix that is averaged over its penalty.

    Where the border between the classes bends, a trained model with more prototypes or local matrices takes its place,
    if held-out rows clearly favour it.

    Parameters
    ----------
    scoring : str or scorer, default="balanced_accuracy"
        For the choice of a trained model. For the two accuracies, models are compared by their Brier score,
        which is far less noisy.
    cv : int or splitter, default=5
        With a number and a large table, only as many folds are run as it takes to hold out 600 rows.
    scale : {"linear", "log", "rank", "auto"}, default="auto"
        As in `GMLVQ`. With "auto", the averaged model also moves each column halfway to its percentiles.
    class_weight : "balanced" or mapping from label to float, optional
        For the models. With the scoring "balanced_accuracy", None means "balanced"; give `{}` for no weights.
    monotone : bool, default=True
        As in `GMLVQ`, if the chosen model has one matrix.
    n_jobs : int, optional
        The result is the same for any number.
    random_state : int, optional

    Attributes
    ----------
    best_estimator_ : GRLVQ, GMLVQ or LGMLVQ
        Refitted to all rows. Its fitted attributes and methods, but for `transform` and `partial_fit`, are also here.
        The averaged model is a `GMLVQ` that no solver has trained: to fit it again gives another model.
    choice_ : str
        What was chosen and why, in a sentence.
    cv_results_ : dict of ndarray
        For each candidate that was tried, the "averaged" one first:
        `metric`, `prototypes_per_class`, `n_components` (0 for full rank), `beta`,
        `regularization`, `loss`, `shrinkage`, `mean_test_score`, `brier`, `n_folds` (fewer if it was dropped early) and
        `chosen`. These scores chose the model, so cross-validate `AutoLVQ` itself to estimate its performance.

    Examples
    --------
    >>> from lvqkit import AutoLVQ, make_cigars
    >>> X, y = make_cigars(80, random_state=0)
    >>> model = AutoLVQ(cv=2, random_state=0).fit(X, y)
    >>> int(model.cv_results_["chosen"].sum()), model.predict(X).shape
    (1, (80,))
    """

    _fields: ClassVar[tuple[str, ...]] = ("best_estimator_", "choice_", "cv_results_")
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        *,
        scoring: Scoring = "balanced_accuracy",
        cv: Folds = 5,
        scale: str = "auto",
        class_weight: ClassWeight = None,
        monotone: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.scale = scale
        self.class_weight = class_weight
        self.monotone = monotone
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Search and refit. Rows that share a value of `groups`, such as a subject, are never separated.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups, sample_weight : array-like of shape (n_samples,), optional

        Returns
        -------
        self
        """
        check_scoring(self.scoring)
        sample = Sample.for_fit(self, X, y, sample_weight, groups)
        seed = draw_seed(generator(self.random_state))
        sample.classes.check_enough_rows(np.ones(len(sample.classes.labels), dtype=int))
        balanced = self.class_weight is None and self.scoring == "balanced_accuracy"
        weights = "balanced" if balanced else self.class_weight
        # A scale sees no labels, so the candidates can share one.
        steps, scaled = with_scale(sample.X, sample.weight_or_ones, self.scale, feature_names_of(self), for_all=False)
        search = Search(self.scoring, weights, seed, self.cv, self.monotone, n_jobs=self.n_jobs)
        choice = choose(replace(sample, X=scaled), np.full(scaled.shape[1], self.scale == "auto"), search)
        self.choice_ = choice.reason
        self.cv_results_ = results_of(choice)
        best = choice.averaged.classifier
        race = choice.race
        if choice.trained is not None:
            best = race.sample.fit(choice.trained)
            if not reads_probabilities(self.scoring):
                best = with_fields(best, model_=race.calibration(race.leader, len(race.splits)).apply(best.model_))
        best = with_fields(best, model_=best.model_.after(*steps)).set_params(scale=self.scale, calibration="auto")
        names = {"feature_names_in_": self.feature_names_in_} if hasattr(self, "feature_names_in_") else {}
        self.best_estimator_ = with_fields(best, **names)
        self.__dict__.update(fitted_fields(best))
        return self

    def _named(self, names: Array) -> Self:
        return with_fields(self, column_names_=names, best_estimator_=with_column_names(self.best_estimator_, names))


def fit_projected(sample: Sample, members: Array, seed: int) -> GMLVQ:
    """The averaged model of all columns, projected on those in a mask. It takes only these, in their own units."""
    steps, scaled = with_scale(sample.X, sample.weight_or_ones, "auto", for_all=False)
    search = Search("balanced_accuracy", "balanced", seed, tries_trained=False)
    average = choose(replace(sample, X=scaled), np.ones(len(members), dtype=bool), search).average
    projection = Projection.fit(average, np.zeros(len(members), dtype=bool), int(members.sum()))
    classifier = discriminant_of(projection.of_members(members), sample.classes, "balanced").classifier
    own_steps = (step.on(np.flatnonzero(members)) for step in steps)
    return with_fields(classifier, model_=classifier.model_.after(*own_steps)).set_params(scale="auto")
