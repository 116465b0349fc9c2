"""What the tasks of a grade and of an amount share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Option, Question, counted, quoted
from lvqkit.evaluation.held_out import Truth
from lvqkit.outcomes.ranked import RankedOutcome
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import sample_of
from lvqkit.resampling.sample import Sample
from lvqkit.study.scored import ScoredTask
from lvqkit.study.task import Check
from lvqkit.tables.new_rows import NewRows
from lvqkit.tables.table import Table

_FEWEST = 10  # subjects, and rows that differ from the commonest outcome


@dataclass(frozen=True)
class RankedTask(ScoredTask):
    """A subject may have several rows, which stay together."""

    kind_of_truth: ClassVar[type[Truth]]

    @abstractmethod
    def outcome_of(self, table: Table) -> RankedOutcome:
        """The outcome of a table that has a target."""

    @property
    def outcome_checks(self) -> tuple[Check, ...]:
        """That there is a target, and that it varies among enough subjects."""
        return (self._varies,)

    def _varies(self, plan: Plan, table: Table) -> Iterator[Message]:
        """Ask for a target that is there, is not constant or nearly so, and has enough subjects."""
        answers = [Option("target")]
        if table.y is None:
            yield Question("no_target", "Which column holds the outcome?", "Name it with {@target}.", answers=answers)
            return
        sample = self.sample(table)
        name = quoted(str(table.schema.target))
        count = sample.outcome.n_informative
        if not count:
            text = "{name} is constant, so there is nothing to predict."
            yield Question("constant_outcome", text, "Check {@target} and {@where}.", answers=answers, name=name)
        elif count < _FEWEST:
            text = "In {name}, only {count} from the commonest value, and a model needs {fewest}."
            rows = counted(count, "row") + (" differs" if count == 1 else " differ")
            yield Question("few_rows", text, "Collect more samples.", name=name, count=rows, fewest=_FEWEST)
        elif sample.n_subjects < _FEWEST:
            text = "The rows are from {count}, too few to learn how {name} varies and to score that on others."
            remedy = "If the groups are centres, give the column to {@centre}, and if they are batches to {@adjust}."
            yield Question("few_rows", text, remedy, name=name, count=counted(sample.n_subjects, "subject"))

    def sample(self, table: Table) -> Sample:
        """A table's raw rows, with their outcome."""
        return sample_of(table, self.outcome_of(table))

    def facts(self, table: Table) -> dict[str, Any]:
        """The number of rows at each level or in each half, for the JSON."""
        return {"classes": {} if table.y is None else self.outcome_of(table).sizes}

    def truth(self, sample: Sample, centres: Array | None, covariates: Array | None) -> Truth:
        """The outcome of a study's rows."""
        outcome = sample.outcome
        return self.kind_of_truth(
            outcome=outcome,
            shares=np.bincount(outcome.strata, minlength=outcome.n_strata) / len(outcome),
            groups=sample.groups,
            seed=self.plan.seed,
            are_folds=True,
            centres=centres,
            covariates=covariates,
        )

    def truth_of_cohort(self, outcome: RankedOutcome, rows: NewRows) -> Truth:
        """The outcome of a cohort's rows."""
        return self.kind_of_truth(
            outcome=outcome,
            shares=np.bincount(outcome.strata, minlength=outcome.n_strata) / len(outcome),
            groups=None if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1],
            seed=self.plan.seed,
            are_folds=False,
        )
