"""The default model in a study: the averaged ridge score, projected on the features that the plan asks for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lvqkit._base.arrays import Array
from lvqkit.averaging.average import Average
from lvqkit.averaging.linear_score import LinearScore
from lvqkit.averaging.projection import Projection, refitted
from lvqkit.parallel.threads import row_threads
from lvqkit.resampling.sample import Sample
from lvqkit.selection.summary import Selection
from lvqkit.study.preparation import Prepared
from lvqkit.study.task import ALL, Fit, Task, mask_of, panel_sizes


@dataclass(frozen=True, kw_only=True)
class AveragedFit(Fit):
    """A fit of the averaged model."""

    score: LinearScore | None  # None if nothing was selected
    projection: Projection  # the lists of every size

    is_quick = True

    def alternatives(self, task: Task, prepared: Prepared) -> dict[str | int, Fit]:
        """The average of all features (under `ALL`), and its projection on a panel of each of several sizes."""
        scores: dict[str | int, LinearScore] = {size: self.projection.of_size(size) for size in panel_sizes(prepared)}
        scores[ALL] = LinearScore.of_all(self.projection.average)
        return {name: _linked(task, score, self.projection, prepared) for name, score in scores.items()}

    def refitter(self, task: Task) -> Callable[[Sample, Array], Array]:
        """A function that refits the score to some rows of a sample of its features, and gives their relevances."""
        assert self.score is not None
        return partial(_refitted_relevances, task, self.score)


def fit_averaged(task: Task, average: Average, prepared: Prepared, panel: Selection | None = None) -> AveragedFit:
    """Project an average on the plan's features, and give it its link.

    Those are the members of `panel` if one was selected, or else all features, so many as the plan asks for, or the
    short list.
    """
    plan = task.plan
    with row_threads():
        projection = Projection.fit(average, prepared.is_included, plan.panel_size or 0)
    if panel is not None and not panel.support.any():
        return AveragedFit(panel.support, None, panel, score=None, projection=projection)
    if panel is not None:
        score = projection.of_members(panel.support)
    elif plan.select:
        score = projection.of_size(plan.panel_size or projection.short_size)
    else:
        score = LinearScore.of_all(average)
    return _linked(task, score, projection, prepared, panel)


def _linked(
    task: Task, score: LinearScore, projection: Projection, prepared: Prepared, selection: Selection | None = None
) -> AveragedFit:
    """The fit of a linear score, with the task's link from that score to the answer."""
    support = mask_of(score.features, prepared.n_features)
    estimator = task.link(score, prepared.for_model)
    return AveragedFit(support, estimator, selection, optimism=score.optimism, score=score, projection=projection)


def _refitted_relevances(task: Task, score: LinearScore, sample: Sample, rows: Array) -> Array:
    """The relevances of a score's features, after the average and its projection are refitted to these rows."""
    with row_threads():
        estimator = task.link(refitted(score, rows), sample)
    return task.relevances(estimator.model_, sample.take(rows))
