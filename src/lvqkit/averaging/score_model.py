"""From a linear score of one dimension to a model: a GMLVQ of rank one whose log-odds are a linear predictor."""

from dataclasses import replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.core.decision import MixtureLink
from lvqkit.core.metrics.matrix import Matrix
from lvqkit.core.model import Model
from lvqkit.core.response import Response
from lvqkit.outcomes.scored import ScoredOutcome

_LEAST_GAP = 1e-3  # between the outer prototypes, in standard deviations of the score
_LEAST_REACH = 25.0  # five standard deviations, squared


def calibrated_scores(score: LinearScore) -> tuple[float, Array]:
    """The factor that makes a score a linear predictor on held-out rows, and an honest score for each training row.

    A row has its held-out score. In a large table only some rows are held out, and the others keep their own.
    """
    average = score.average
    design, held_out = score.for_calibration
    assert isinstance(design.outcome, ScoredOutcome)
    slope = design.outcome.calibrated_slope(held_out[:, 0], design.clusters)
    scores = (score.X @ score.coefficients)[:, 0]
    if design is not average.design:
        scores[average.held_out_rows] = held_out[:, 0]
    return slope, scores


def score_model(score: LinearScore, slope: float, centre: float) -> Model:
    """A model whose log-odds of the last prototype against the first are slope x (score − centre).

    With u the position along the score's direction and a prototype's logit b − a (u − its own u)², those log-odds are
    linear in u. Prototypes between the outer two lie on the same line.
    """
    coefficients = score.coefficients[:, 0]
    if not coefficients.any():  # nothing goes with the outcome
        coefficients = score.average.varies[score.features] + 1e-100
        slope = 1e-12
    length = float(np.linalg.norm(coefficients))
    direction = coefficients / length
    positions = score.X @ direction
    spread = max(float(positions.std()), 1e-6)
    prototypes = score.prototypes.copy()
    shortfall = _LEAST_GAP * spread - (prototypes[-1] - prototypes[0]) @ direction
    prototypes[-1] += max(shortfall, 0.0) * direction  # which centres or covariates can cause
    first, *_, last = places = prototypes @ direction
    scale = slope * length / (2 * (last - first))
    offsets = scale * (places**2 - first**2) - slope * centre * (places - first) / (last - first)
    nearest = ((positions[:, None] - places) ** 2).min(axis=1)
    reach = max(4 * float(np.quantile(nearest, 0.99)), _LEAST_REACH * spread**2)  # of a squared distance
    coordinates = score.coordinates
    return Model(
        coordinates,
        Matrix(),
        coordinates.span.reduce(prototypes),
        np.arange(len(prototypes)),
        coordinates.span.reduce(direction[None])[None],
        MixtureLink(np.full(len(prototypes), scale), offsets),
        reach,
    )


def relinked(model: Model, slope: float, centre: float, response: Response) -> Model:
    """The model whose linear predictor is slope x (this one's − centre), with a new response."""
    scales, offsets = model.link.terms(len(model.prototypes))
    offsets = offsets - centre * np.linspace(0, 1, len(offsets))
    return replace(model, link=MixtureLink(slope * scales, slope * offsets), response=response)
