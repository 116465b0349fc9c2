"""The choices behind an analysis, and the estimators that they stand for."""

from dataclasses import dataclass
from typing import Any

from lvqkit.estimators import GLVQ, GMLVQ, GRLVQ, LGMLVQ
from lvqkit.selection import NafesSelector, PanelSelector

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
        classifier = _MODELS[self.model](
            self.prototypes, class_weight="balanced" if self.balance else None, random_state=self.seed
        )
        for flag, name, value in [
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
