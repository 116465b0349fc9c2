"""What training looked like at each iteration or epoch."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit.core.coordinates import Coordinates
from lvqkit.core.metrics import normalized
from lvqkit.core.objective import Objective, Parameters
from lvqkit.core.rows import Chunk, LocalRows, Rows, Sums
from lvqkit.solvers.base import Observer

BRIEF = ("least", "cost")  # the levels of `history` that record only the cost
LEVELS = (*BRIEF, "full", "paths")


@dataclass
class Recorder:
    """An observer for solvers, which records as much of each step as the `level` asks for.

    `watched` holds the rows to count errors on, with their sample weights.
    """

    level: str
    objective: Objective
    coordinates: Coordinates
    watched: dict[str, Rows]
    records: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))

    def __call__(self, cost: float, parameters: Parameters) -> None:
        self.records["cost"].append(cost)
        if self.level in BRIEF:
            return
        spectra = self.objective.metric.eigenvalues(normalized(parameters.omega))
        self.records["eigenvalues"].append(spectra if len(spectra) > 1 else spectra[0])
        for name, rows in self.watched.items():
            without_rows = replace(self.objective, rows=LocalRows([]))  # or a cluster would be sent them
            wrong, total = rows.sum(_error_sums, without_rows, parameters)
            self.records[f"{name}_error"].append(wrong.sum() / total.sum())
            self.records[f"{name}_error_by_class"].append(wrong / np.where(total > 0, total, np.nan))
        if self.level == "paths":
            self.records["prototypes"].append(self.coordinates.decode(parameters.prototypes))

    def arrays(self) -> dict[str, Array]:
        """The records as `history_` holds them, with the steps along the first axis."""
        return {name: np.array(values) for name, values in self.records.items()}


def _error_sums(chunk: Chunk, objective: Objective, parameters: Parameters) -> Sums:
    """For each class, the weight of its misclassified rows and of all its rows."""
    distances = objective.metric.distances(chunk.X, parameters.prototypes, normalized(parameters.omega))
    logits = objective.link(parameters).logits(distances, objective.prototype_classes)
    is_wrong = logits.argmax(axis=1) != chunk.y
    n_classes = logits.shape[1]
    return np.bincount(chunk.y, chunk.weight * is_wrong, n_classes), np.bincount(chunk.y, chunk.weight, n_classes)


@contextmanager
def with_progress_bar(observe: Observer, total: int, shown: bool) -> Iterator[Observer]:
    """Yield an observer that calls `observe` and, if `shown`, advances a bar of `total` steps."""
    if not shown:
        yield observe
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Training", total=total)

        def observe_and_show(cost: float, parameters: Parameters) -> None:
            observe(cost, parameters)
            progress.update(task, advance=1, description=f"Training, cost {cost:.4f}")

        yield observe_and_show
        progress.update(task, completed=total)
