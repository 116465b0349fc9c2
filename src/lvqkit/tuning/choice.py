"""The choice between the averaged model and a trained one whose border bends."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.protocols import ClassWeight, Folds, Scoring
from lvqkit.averaging.average import Average, weighing_folds
from lvqkit.averaging.curvature import may_bend
from lvqkit.averaging.discriminant import Discriminant, discriminant_of
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.estimators.configured import ConfiguredLVQ
from lvqkit.parallel.threads import row_threads
from lvqkit.resampling.sample import Sample
from lvqkit.tuning.candidates import AVERAGED, Shape, bent_candidates, first_candidates, probes, variations
from lvqkit.tuning.race import Race, Rules, trial_of

_CLEAR = 1.5  # standard errors, by which a trained model must be ahead of the averaged one


@dataclass(frozen=True)
class Search:
    """How a model is chosen."""

    scoring: Scoring
    class_weight: ClassWeight
    seed: int
    cv: Folds = 5
    monotone: bool = True
    tries_trained: bool = True
    n_jobs: int | None = None


@dataclass(frozen=True)
class Choice:
    """The averaged model, and the race that says whether a trained one takes its place."""

    average: Average
    averaged: Discriminant  # its model of all columns
    race: Race  # the leader is what was chosen

    @property
    def trained(self) -> ConfiguredLVQ | None:
        """The trained model that has won, not yet fitted."""
        return None if self.race.leader == AVERAGED else self.race.rules.estimator(self.race.leader)

    @property
    def reason(self) -> str:
        """What was chosen and why, in a sentence."""
        if self.trained is not None:
            return f"The model has {self.race.leader}: on held-out rows, that did clearly better than the averaged one."
        if len(self.race.trials) > 1:
            return f"The model has {AVERAGED}: no trained model was clearly better."
        return f"The model has {AVERAGED}, so its border is straight."


def choose(sample: Sample, ranked: Array, search: Search) -> Choice:
    """Fit the averaged model, and race trained ones against it if its residuals hint at a bend."""
    splits = weighing_folds(sample, search.cv, search.seed)
    with row_threads():
        average = Average.fit(sample, splits, ranked)
        averaged = discriminant_of(LinearScore.of_all(average), sample.classes, search.class_weight)
        # A bent model could read the covariates back out of adjusted columns of few values.
        is_bent = search.tries_trained and sample.covariates is None and may_bend(average, averaged.held_out)
    trained_on = [np.unique(sample.y[train], return_counts=True)[1].min() for train, _ in splits]
    shape = Shape(len(sample.y), sample.X.shape[1], int(min(trained_on, default=1)))
    rules = Rules(shape, search.scoring, search.class_weight, search.monotone, search.seed)
    race = Race(sample.with_equal_columns, splits, rules, search.n_jobs)
    if not is_bent:
        race.leader = AVERAGED
        return Choice(average, averaged, race)
    race.open(first_candidates(shape))
    race.challenge(probes(shape))
    if race.leader.is_bent:
        race.challenge(bent_candidates(shape))
        race.challenge(variations(race.leader))
    choice = Choice(average, averaged, race)
    _enter_averaged(choice)
    lead, error = race.lead(AVERAGED)
    if lead + _CLEAR * error >= 0:
        race.leader = AVERAGED
    return choice


def _enter_averaged(choice: Choice) -> None:
    """Add the averaged model's trials to the race: each fold's coefficients, with that fold's class means."""
    race = choice.race
    dense = LinearScore.of_all(choice.average)
    trials = []
    for train, test, coefficients in choice.average.folds:
        on_fold = replace(dense, coefficients=coefficients, training_rows=train)
        classifier = discriminant_of(on_fold, race.sample.classes, race.rules.class_weight).classifier
        trials.append(trial_of(classifier, race.rules, race.sample, (train, test)))
    race.trials = {AVERAGED: trials} | race.trials


def results_of(choice: Choice) -> dict[str, Any]:
    """The table of all candidates that were tried, for `AutoLVQ.cv_results_`."""
    race = choice.race
    if race.splits and AVERAGED not in race.trials:
        _enter_averaged(choice)
    tried = list(race.trials)
    columns = {
        "metric": [one.metric for one in tried],
        "prototypes_per_class": [one.prototypes for one in tried],
        "n_components": [one.rank or 0 for one in tried],
        "beta": [one.beta for one in tried],
        "regularization": [one.eta(race.rules.shape) for one in tried],
        "loss": [one.loss for one in tried],
        "shrinkage": [one.shrinkage for one in tried],
        "mean_test_score": [np.mean([trial.score for trial in race.trials[one]]) for one in tried],
        "brier": [race.brier(one) for one in tried],
        "n_folds": [len(race.trials[one]) for one in tried],
        "chosen": [one == race.leader for one in tried],
    }
    return {name: np.array(values) for name, values in columns.items()}
