"""The choices behind an analysis, and the estimators that they stand for."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.checks import check_count, check_number, check_share
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option
from lvqkit._base.options import Diagnosing, Modelling, Preparing, Selecting, check_options
from lvqkit.estimators.angle import AngleLVQ
from lvqkit.estimators.classifiers import GLVQ, GMLVQ, GRLVQ, LGMLVQ
from lvqkit.selection.nafes.selector import NafesSelector
from lvqkit.selection.panel.selector import PanelSelector
from lvqkit.tables.options import several
from lvqkit.tuning.auto import AutoLVQ

_MODELS = {"glvq": GLVQ, "grlvq": GRLVQ, "gmlvq": GMLVQ, "lgmlvq": LGMLVQ, "angle": AngleLVQ}
_PARAMETERS = {
    "prototypes": "prototypes_per_class",
    "rank": "n_components",
    "regularization": "regularization",
    "beta": "beta",
    "sparsity": "sparsity",
    "loss": "loss",
}
# For messages from the estimators: the option that stands for each of their parameters.
OPTION_FOR = {name: option for option, name in _PARAMETERS.items()} | {
    "n_features": "panel",
    "etas": "eta",
    "n_splits": "splits",
}


def short_list_sparsity(n_rows: int) -> float:
    """Among features that all carry signal, this strength does as well as a cross-validated one, and far sooner.
    It falls with the rows as a lasso's should."""
    return 0.8 / n_rows**0.5


@dataclass(frozen=True)
class Settings(Diagnosing, Selecting, Preparing, Modelling):
    select: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        check_options(self)
        object.__setattr__(self, "include", tuple(map(str, several(self.include))))
        check_count("folds", self.folds, 2)
        if self.resamples:
            check_count("resamples", self.resamples, 2)
        if self.seed >= 2**32:
            raise InputError(Note("bad_value", "{@seed} must be between 0 and {most}.", most=2**32 - 1))
        for one in fields(Selecting):
            if not self.select and getattr(self, one.name) != one.default:
                text = "{option} is for a selection, and {@select=False} makes none."
                raise InputError(Note("unused_option", text, "Leave out one of them.", option=Option(one.name)))
        for name in ("threshold", "fdr"):
            if self.panel is not None and getattr(self, name) != getattr(Selecting, name):
                text = "{option} does not apply to a {@panel}."
                raise InputError(Note("unused_option", text, "Leave out one of them.", option=Option(name)))
        if self.beta is not None and self._loss == "soft":
            raise InputError(Note("unused_option", "{@beta} does not apply to the soft loss.", "Leave it out."))
        for name in ("sensitivity", "specificity", "prevalence"):
            if getattr(self, name) is not None:
                check_share(name, getattr(self, name))
        if self.sensitivity and self.specificity:
            text = "One cut-off cannot be set for both {@sensitivity} and {@specificity}."
            raise InputError(Note("two_targets", text, "Give one of them; the report shows the other."))
        for name in ("beta", "regularization"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), positive=name == "beta")
        self.classifier()

    def idle_options(self) -> Iterator[Note]:
        """Those that were given and change nothing. Earlier releases took them, so they are not refused."""
        is_idle = {
            "validation": self.panel is not None,
            "reject": self.panel is not None or self.model not in ("lgmlvq", "auto"),
            "fdr": self.threshold != "noise",
        }
        for name in (
            name for name, idle in is_idle.items() if idle and getattr(self, name) != getattr(Selecting, name)
        ):
            yield Note("idle_option", "{option} has no effect with these settings.", option=Option(name))

    def to_dict(self) -> dict[str, object]:
        plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in asdict(self).items()}
        return plain | {"include": list(self.include), "reject": self._reject, "loss": self._loss}

    @property
    def _reject(self) -> str | None:
        return None if self.reject == "none" else self.reject

    @property
    def column_scale(self) -> str:
        """Log-ratios are logarithms already, and angles need the columns' own zeros."""
        needless = (self.normalize, self.scale) == ("clr", "log") or (self.model, self.scale) == ("angle", "auto")
        return "linear" if needless else self.scale

    @property
    def _loss(self) -> str:
        return self.loss or ("soft" if self.sparsity else "margin")

    def classifier(self) -> BaseEstimator:
        weights = "balanced" if self.balance else None
        if self.model == "auto":
            # An empty mapping gives every class the factor 1, where None would follow the scoring.
            classifier = AutoLVQ(
                scoring=self.scoring, scale="linear", class_weight=weights or {}, random_state=self.seed
            )
        else:
            classifier = _MODELS[self.model](class_weight=weights, random_state=self.seed)
        # The study calibrates by itself, on held-out rows that also know of the selection.
        fixed = {"calibration": "training", "monotone": True}
        classifier.set_params(**{name: fixed[name] for name in fixed.keys() & classifier.get_params().keys()})
        for option, name in _PARAMETERS.items():
            if (value := getattr(self, option)) != getattr(Modelling, option):
                if name not in classifier.get_params():
                    text, remedy = "{option} does not apply to {model}.", "Use gmlvq or lgmlvq."
                    model = Option("model", self.model)
                    raise InputError(Note("unused_option", text, remedy, option=Option(option), model=model))
                classifier.set_params(**{name: value})
        return classifier.set_params(loss=self._loss) if self.sparsity else classifier

    @property
    def _is_default_model(self) -> bool:
        """What the user has set is never overruled."""
        return self.model == "gmlvq" and all(
            getattr(self, name) is None for name in ("loss", "sparsity", "beta", "regularization")
        )

    def procedure(self, in_full: bool, included: tuple[int, ...], paired: bool, n_rows: int) -> BaseEstimator:
        """What is fitted to the rows. Repeats skip the extras that change no selection and no prediction."""
        classifier = last = self.classifier()
        if self._is_default_model and paired:
            # Where subjects differ far more than classes, the margin loss loses the direction between the classes.
            last = self.classifier().set_params(loss="soft")
        elif (
            self._is_default_model and self.select and self.panel is None and self.threshold == "noise" and not included
        ):
            last = self.classifier().set_params(loss="soft", sparsity=short_list_sparsity(n_rows))
        if not self.select:
            return last
        shared: dict[str, Any] = {"scoring": self.scoring, "include": included, "random_state": self.seed}
        if self.panel is None:
            shared |= {"validation": self.validation, "reject": self._reject, "threshold": self.threshold}
            return NafesSelector(
                classifier, final_estimator=None if last is classifier else last, fdr=self.fdr, **shared
            )
        if not in_full:
            shared |= {"max_stand_ins": 0, "cv": 5 if self.panel == "auto" else None}
        return PanelSelector(last, n_features=self.panel, **shared)
