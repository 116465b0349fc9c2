"""Clones of an LVQ classifier, or of a pipeline that ends in one, for refits to some of the rows or columns."""

from typing import Any

from sklearn.base import BaseEstimator, clone

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.protocols import Scoring
from lvqkit.core.model import Model
from lvqkit.estimators.base import BaseLVQ
from lvqkit.estimators.pipelines import EarlierSteps, final_step, for_columns
from lvqkit.resampling.sample import Sample, reads_probabilities
from lvqkit.solvers.lbfgs import LBFGS, ROUGH_TOL


def checked_lvq(estimator: BaseEstimator) -> BaseLVQ:
    """The LVQ classifier at the end of a user's estimator. Any other estimator is refused."""
    if not isinstance(last := lvq_of(estimator), BaseLVQ):
        raise InputError(
            "The estimator must be GLVQ or another LVQ classifier, or a pipeline that ends in one, not "
            f"{type(last).__name__}. AutoLVQ imputes and scales by itself, and is taken only without a pipeline."
        )
    return last


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """A clone with this seed, unless it has one of its own."""
    own = lvq_of(estimator).random_state
    return with_settings(estimator, random_state=seed if own is None else own)


def lvq_of(estimator: BaseEstimator) -> BaseLVQ:
    """The LVQ classifier itself, or the last step of a pipeline."""
    return final_step(estimator)[1]


def with_settings(estimator: BaseEstimator, **settings: object) -> BaseEstimator:
    """A clone with some of the LVQ model's settings changed."""
    prefix = final_step(estimator)[0]
    return clone(estimator).set_params(**{prefix + name: value for name, value in settings.items()})


def rough_settings(estimator: BaseEstimator) -> dict[str, Any]:
    """Settings for the many fits that only compare features, and so need neither a history nor the last digits.

    They give every feature a relevance, by the loss for which the error rates of those comparisons are known.
    """
    lvq = lvq_of(estimator)
    settings = {"history": "cost", "verbose": False, "calibration": "training", **rough_solver(estimator)}
    if lvq.loss == "soft":
        settings |= {"loss": "margin", "sparsity": 0}
    if lvq.monotone:
        settings["monotone"] = False
    if lvq.shrinkage:
        settings["shrinkage"] = 0
    return settings


def rough_solver(estimator: BaseEstimator) -> dict[str, Any]:
    """The setting for a solver with a loose tolerance, unless the user has chosen a solver."""
    return {"solver": LBFGS(tol=ROUGH_TOL)} if lvq_of(estimator).solver == "lbfgs" else {}


def unshrunk(estimator: BaseEstimator) -> BaseEstimator:
    """The estimator without shrinkage, which would leave some features out."""
    return with_settings(estimator, shrinkage=0) if lvq_of(estimator).shrinkage else estimator


def uncalibrated(estimator: BaseEstimator, scoring: Scoring = "accuracy") -> BaseEstimator:
    """The estimator without cross-fitted calibration, unless the scoring reads probabilities."""
    return estimator if reads_probabilities(scoring) else with_settings(estimator, calibration="training")


def model_of(fitted: BaseEstimator, n_features: int) -> Model:
    """A fitted estimator's frozen model, with a pipeline's earlier steps inside. They must keep each column."""
    lvq = lvq_of(fitted)
    earlier = EarlierSteps.of(fitted)
    if lvq.n_features_in_ != n_features:
        raise InputError(
            f"The pipeline turns {n_features} features into {lvq.n_features_in_}, so relevances cannot be traced to "
            "columns. Move that step in front of the selector."
        )
    earlier.check_columns_stay()
    return lvq.model_.after(earlier) if earlier.transformers else lvq.model_


def fit_on(estimator: BaseEstimator, sample: Sample, features: Array) -> BaseEstimator:
    """A clone fitted to some of the features, with a rank that they allow."""
    rank = getattr(lvq_of(estimator), "n_components", None)
    if rank and rank > len(features):
        estimator = with_settings(estimator, n_components=len(features))
    return sample.columns(features).fit(for_columns(estimator, features, sample.X.shape[1]))


def fitting_counts(estimator: BaseEstimator, part: Sample) -> BaseEstimator:
    """The estimator with no more prototypes a class than the smallest class of these rows can fill."""
    if not isinstance(count := checked_lvq(estimator).prototypes_per_class, int):
        return estimator
    return with_settings(estimator, prototypes_per_class=min(count, int(part.classes.n_rows.min())))


def as_chosen(fitted: BaseEstimator) -> BaseEstimator:
    """A clone with the sparsity that the fit chose, so that refits judge that model and do not search again."""
    return with_settings(fitted, sparsity=getattr(lvq_of(fitted), "sparsity_", 0))
