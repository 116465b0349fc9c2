"""A measure of performance, as data that the JSON, the terminal and the report all read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import Estimate

Estimates = dict[str, Estimate | None]  # by the name of the measure; None where the rows do not allow it


@dataclass(frozen=True)
class Measure:
    """A measure of performance. The JSON, the terminal and the report all show what a `HeldOut` lists."""

    name: str  # its key in the JSON
    label: str  # as in the middle of a sentence
    meaning: str = ""  # a few words to go under its value
    compute: Callable[[Any], Array] = np.asarray  # its value in each bootstrap replicate, unless it is given those
    chance: float | None = None  # its value for a useless model
    is_share: bool = False  # whether it is shown in percent
    has_unit: bool = False  # whether it is in the outcome's unit, and so is shown by its significant digits

    @property
    def title(self) -> str:
        """The label, as at the start of a sentence."""
        return self.label[0].upper() + self.label[1:]

    @property
    def with_article(self) -> str:
        """The label after "a" or "an"."""
        return f"{'an' if self.label[0] in 'AEFHILMNORSXaeiou' else 'a'} {self.label}"


class Reported(NamedTuple):
    """A measure with its estimate, as the terminal and the first screen of a report list it."""

    measure: Measure
    estimate: Estimate
