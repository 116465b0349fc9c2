"""The models that `AutoLVQ` tries, and which of them suit a table's shape."""

from dataclasses import dataclass, replace
from typing import Any

from lvqkit._base.notes import counted
from lvqkit.estimators import GMLVQ, GRLVQ, LGMLVQ
from lvqkit.estimators.base import BaseLVQ
from lvqkit.estimators.configured import AUTO_PENALTY
from lvqkit.estimators.shrinkage import ANCHOR_BETA, MOST_MIXED

_METRICS = {
    "averaged": "one matrix averaged over its penalty (GMLVQ)",
    "diagonal": "one weight for each feature (GRLVQ)",
    "global": "one matrix (GMLVQ)",
    "class": "a matrix for each class (LGMLVQ)",
    "local": "a matrix for each prototype (LGMLVQ)",
}
_SHARP = (10.0, 0.004)  # β, and η times the rank
_SMOOTH = (2.0, 0.02)
_NARROW = 100  # features, above which the rank is limited
_LIMITED_RANK = 10
_ROWS_A_PROTOTYPE = 3


@dataclass(frozen=True)
class Shape:
    """The size of a table."""

    n_rows: int
    n_features: int
    smallest_class: int  # in a fold's training rows


@dataclass(frozen=True)
class Candidate:
    """The settings of a trained model."""

    metric: str
    prototypes: int = 1
    rank: int | None = None
    beta: float = 8.0
    penalty: float = AUTO_PENALTY  # η times the rank
    loss: str = "margin"
    shrinkage: float = 0.0

    @property
    def structure(self) -> tuple[str, int, int | None]:
        return self.metric, self.prototypes, self.rank

    @property
    def is_bent(self) -> bool:
        return self.prototypes > 1 or (self.metric == "local" and self.shrinkage < 0.5)

    def eta(self, shape: Shape) -> float:
        """The penalty η for a table of this shape."""
        width = min(shape.n_features, MOST_MIXED) if self.shrinkage else shape.n_features
        return self.penalty / (self.rank or (width if self.metric == "diagonal" else min(width, shape.n_rows - 1)))

    def estimator(self, shape: Shape, monotone: bool, **settings: Any) -> BaseLVQ:
        eta = "auto" if self.penalty == AUTO_PENALTY else self.eta(shape)
        settings |= {"beta": self.beta, "regularization": eta, "loss": self.loss}
        if self.metric == "diagonal":
            return GRLVQ(self.prototypes, monotone=monotone, **settings)
        settings |= {"n_components": self.rank, "shrinkage": self.shrinkage}
        if self.metric == "global":
            return GMLVQ(self.prototypes, monotone=monotone, **settings)
        return LGMLVQ(self.prototypes, matrix_per="class" if self.metric == "class" else "prototype", **settings)

    def __str__(self) -> str:
        details = f" of rank {self.rank}" if self.rank else ""
        if self.shrinkage:
            details += f", {self.shrinkage:.0%} diagonal"
        prototypes = counted(self.prototypes, "soft prototype" if self.loss == "soft" else "prototype")
        return f"{_METRICS[self.metric].replace(' (', details + ' (')} and {prototypes} a class"


AVERAGED = Candidate("averaged", beta=0.0, penalty=0.0, loss="squared")
DEFAULT = Candidate("diagonal", beta=ANCHOR_BETA)  # of the trained models


def first_candidates(shape: Shape) -> list[Candidate]:
    """The default, and matrices that are drawn towards it more or less. Three fits give them all."""
    least = 0.1 if shape.n_features > MOST_MIXED else 0.0  # any shrinkage narrows a wide table
    shared = [Candidate("global", beta=4.0, shrinkage=share) for share in (0.67, least)]
    return [DEFAULT, *shared, *(Candidate("local", shrinkage=share) for share in (0.67, 0.33, least))]


def probes(shape: Shape) -> list[Candidate]:
    """Models of many prototypes, for classes in so many clusters that no model of one prototype shows anything."""
    return _filled([Candidate("diagonal", 16, beta=4.0), Candidate("global", 16)], shape)


def bent_candidates(shape: Shape) -> list[Candidate]:
    """Further models that are worth their time once a bent border has won."""
    others = [
        Candidate("local", 1, None, *_SHARP),
        Candidate("local", 4, None, *_SHARP),
        Candidate("class", 16, None, *_SHARP),
        Candidate("class", 8, penalty=0.3, loss="soft"),
        Candidate("global", 4),
        Candidate("global", 32, penalty=0.5, loss="soft"),
    ]
    if shape.n_features <= 4:
        others.append(Candidate("global", 64))
    return _filled(others, shape)


def variations(candidate: Candidate) -> list[Candidate]:
    """A sharper and a smoother loss, which start where the candidate ended."""
    if candidate.loss == "soft" or candidate.shrinkage:
        return []
    return [replace(candidate, beta=beta, penalty=penalty) for beta, penalty in (_SHARP, _SMOOTH)]


def _filled(candidates: list[Candidate], shape: Shape) -> list[Candidate]:
    """The candidates with no more prototypes than the classes can fill, and a rank that the width allows."""
    room = shape.smallest_class // _ROWS_A_PROTOTYPE
    rank = _LIMITED_RANK if shape.n_features > _NARROW else None
    if room < 2 or shape.n_features >= shape.n_rows:
        return []
    return [
        replace(one, prototypes=min(one.prototypes, room), rank=None if one.metric == "diagonal" else rank)
        for one in candidates
    ]
