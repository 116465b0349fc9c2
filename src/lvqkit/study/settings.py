"""The choices behind an analysis, and the estimators that they stand for."""

from dataclasses import dataclass
from typing import Any

from lvqkit.estimators import GLVQ, GMLVQ, GRLVQ, LGMLVQ
from lvqkit.selection import NafesSelector

_MODELS = {"glvq": GLVQ, "grlvq": GRLVQ, "gmlvq": GMLVQ, "lgmlvq": LGMLVQ}


@dataclass(frozen=True)
class Settings:
    model: str = "gmlvq"
    prototypes: int = 1
    rank: int | None = None
    regularization: float | None = None
    balance: bool = True
    scoring: str = "balanced_accuracy"
    validation: str = "mutation"
    reject: str | None = "full"
    folds: int = 5
    seed: int = 0

    def classifier(self) -> Any:
        classifier = _MODELS[self.model](
            self.prototypes, class_weight="balanced" if self.balance else None, random_state=self.seed
        )
        for flag, name, value in [
            ("--rank", "n_components", self.rank),
            ("--regularization", "regularization", self.regularization),
        ]:
            if value is not None:
                if name not in classifier.get_params():
                    raise ValueError(f"{flag} does not apply to --model {self.model}. Use gmlvq or lgmlvq.")
                classifier.set_params(**{name: value})
        return classifier

    def selector(self) -> Any:
        return NafesSelector(
            self.classifier(),
            validation=self.validation,
            scoring=self.scoring,
            reject=self.reject,
            random_state=self.seed,
        )
