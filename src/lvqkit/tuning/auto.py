"""A classifier that chooses its own metric and settings."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from lvqkit._base.arrays import Array, Seed
from lvqkit._base.protocols import ClassWeight, Folds, Scoring
from lvqkit.core.calibration import sharpened
from lvqkit.core.preprocessing.scale import unstandardised, with_scale
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.training.inputs import feature_names_of
from lvqkit.training.seeds import draw_seed, generator
from lvqkit.tuning.candidates import DEFAULT, Shape, bent_candidates, first_candidates, probes, variations
from lvqkit.tuning.race import Race
from lvqkit.tuning.trials import Setting
from lvqkit.validation.sample import Sample, check_scoring, reads_probabilities
from lvqkit.validation.splits import resolve_folds, units_per_class

_ENOUGH_ROWS = 600  # held out, counting each class as the smallest; further folds would change little


class AutoLVQ(FittedLVQ):
    """Start from one weight for each feature, and take a richer model only where held-out rows clearly favour it.

    Parameters
    ----------
    scoring : str or scorer, default="balanced_accuracy"
        For the two accuracies, models are compared by their Brier score, which is far less noisy.
    cv : int or splitter, default=5
        With a number and a large table, only as many folds are run as it takes to hold out 600 rows.
    scale : {"linear", "log", "rank", "auto"}, default="auto"
        As in `GMLVQ`.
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
    choice_ : str
        What was chosen and why, in a sentence.
    cv_results_ : dict of ndarray
        For each candidate: `metric`, `prototypes_per_class`, `n_components` (0 for full rank), `beta`,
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

    _fields: ClassVar[tuple[str, ...]] = (*FittedLVQ._fields, "best_estimator_", "choice_", "cv_results_")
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
        sample, seed = Sample.for_fit(self, X, y, sample_weight, groups), draw_seed(generator(self.random_state))
        balanced = self.class_weight is None and self.scoring == "balanced_accuracy"
        weights = "balanced" if balanced else self.class_weight
        arguments = {"class_weight": weights, "monotone": self.monotone, "random_state": seed}
        # A scale sees no labels, so the candidates can share one.
        steps, scaled = with_scale(sample.X, sample.weight_or_ones, self.scale, feature_names_of(self))
        arguments["standardize"] = not len(unstandardised(steps))
        race = self._race(replace(sample, X=scaled), arguments, seed)
        self.choice_, self.cv_results_ = _reason(race), _results(race)
        best = race.sample.fit(race.setting.estimator(race.leader))
        calibrates = race.splits and not reads_probabilities(self.scoring)
        model = sharpened(best.model_, race.sharpening(race.leader, len(race.splits))) if calibrates else best.model_
        best = best._with(model_=model.after(*steps)).set_params(scale=self.scale, standardize=True, calibration="auto")
        names = {"feature_names_in_": self.feature_names_in_} if hasattr(self, "feature_names_in_") else {}
        self.best_estimator_ = best._with(**names)
        self.__dict__.update(best._state())
        return self

    def _named(self, names: Array) -> Self:
        return self._with(column_names_=names, best_estimator_=self.best_estimator_._named(names))

    def _race(self, sample: Sample, arguments: dict[str, Any], seed: int) -> Race:
        sizes = sample.classes.n_rows
        splits = resolve_folds(self.cv, sample, seed) if units_per_class(sample).min() >= 2 else []
        if isinstance(self.cv, int):
            splits = splits[: max(1, int(np.ceil(_ENOUGH_ROWS * len(splits) / (sizes.min() * len(sizes)))))]
        trained_on = [np.unique(sample.y[train], return_counts=True)[1].min() for train, _ in splits]
        shape = Shape(len(sample.y), sample.X.shape[1], int(min(trained_on, default=1)))
        race = Race(sample, splits, Setting(shape, self.scoring, arguments), self.n_jobs)
        if splits:
            race.open(first_candidates(shape))
            race.challenge(probes(shape))
        if race.leader.is_bent:
            race.challenge(bent_candidates(shape))
            race.challenge(variations(race.leader))
        return race


def _reason(race: Race) -> str:
    if not race.splits:
        return f"AutoLVQ used {DEFAULT} without a search, because a class is too small to split."
    why = "no other was clearly better" if race.leader == DEFAULT else "it did better than the default"
    return f"Of {len(race.trials)} models, AutoLVQ chose {race.leader}: {why} on held-out rows."


def _results(race: Race) -> dict[str, Any]:
    tried = list(race.trials)
    columns = {
        "metric": [one.metric for one in tried],
        "prototypes_per_class": [one.prototypes for one in tried],
        "n_components": [one.rank or 0 for one in tried],
        "beta": [one.beta for one in tried],
        "regularization": [one.eta(race.setting.shape) for one in tried],
        "loss": [one.loss for one in tried],
        "shrinkage": [one.shrinkage for one in tried],
        "mean_test_score": [np.mean([trial.score for trial in race.trials[one]]) for one in tried],
        "brier": [race.brier(one) for one in tried],
        "n_folds": [len(race.trials[one]) for one in tried],
        "chosen": [one == race.leader for one in tried],
    }
    return {name: np.array(values) for name, values in columns.items()}
