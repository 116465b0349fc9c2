"""The choices behind an analysis, and the estimators that they stand for."""

from dataclasses import dataclass
from typing import Any

from lvqkit.estimators import GLVQ, GMLVQ, GRLVQ, LGMLVQ
from lvqkit.selection import AutoLVQ, NafesSelector, PanelSelector

_MODELS = {"glvq": GLVQ, "grlvq": GRLVQ, "gmlvq": GMLVQ, "lgmlvq": LGMLVQ}


@dataclass(frozen=True)
class Settings:
    select: bool = True
    model: str = "gmlvq"
    prototypes: int = 1
    rank: int | None = None
    regularization: float | None = None
    beta: float | None = None
    balance: bool = True
    scoring: str = "balanced_accuracy"
    panel: int | str | None = None
    validation: str = "mutation"
    reject: str | None = "full"
    folds: int = 5
    resamples: int = 0
    seed: int = 0

    def classifier(self) -> Any:
        weights = "balanced" if self.balance else None
        if self.model == "auto":
            # An empty mapping gives every class the factor 1, where None would follow the scoring.
            classifier = AutoLVQ(scoring=self.scoring, class_weight=weights or {}, random_state=self.seed)
        else:
            classifier = _MODELS[self.model](class_weight=weights, random_state=self.seed)
        for flag, name, value in [
            ("--prototypes", "prototypes_per_class", None if self.prototypes == 1 else self.prototypes),
            ("--rank", "n_components", self.rank),
            ("--regularization", "regularization", self.regularization),
            ("--beta", "beta", self.beta),
        ]:
            if value is not None:
                if name not in classifier.get_params():
                    raise ValueError(f"{flag} does not apply to --model {self.model}. Use gmlvq or lgmlvq.")
                classifier.set_params(**{name: value})
        return classifier

    def procedure(self, in_full: bool) -> Any:
        """What is fitted to the rows. Repeats skip the extras that change no selection and no prediction."""
        if not self.select:
            return self.classifier()
        shared: dict[str, Any] = {"scoring": self.scoring, "random_state": self.seed}
        if self.panel is None:
            return NafesSelector(self.classifier(), validation=self.validation, reject=self.reject, **shared)
        if not in_full:
            shared |= {"max_stand_ins": 0, "cv": 5 if self.panel == "auto" else None}
        return PanelSelector(self.classifier(), n_features=self.panel, **shared)
