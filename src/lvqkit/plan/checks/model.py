"""Whether the model can be fitted as it was asked for, and what it will leave undone."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lvqkit._base.notes import Guess, Message, Note, Option
from lvqkit.core.reference import few_rows_held
from lvqkit.estimators.configured import ConfiguredLVQ
from lvqkit.plan.models import classifier_of, short_list_obstacle, wants_short_list
from lvqkit.plan.options import MULTICENTRE, Plan
from lvqkit.plan.rules import conflicts, is_default
from lvqkit.tables.table import Table
from lvqkit.training.inputs import Classes


def for_centres(plan: Plan, table: Table) -> Iterator[Message]:
    is_open = is_default(plan, "model") and not conflicts(replace(plan, model=MULTICENTRE))
    if table.centres is not None and is_open:
        text = "With centres, the model is the one that is made to hold at a new centre."
        yield Guess("model", text, answers=[Option("model")], value=MULTICENTRE)


def model(plan: Plan, table: Table) -> Iterator[Message]:
    yield from few_rows_held(len(table.X))
    classifier = classifier_of(plan)
    if isinstance(classifier, ConfiguredLVQ):
        labels, sizes = np.unique(table.y, return_counts=True)
        counts = Classes(labels, sizes, sizes).prototype_counts(classifier.prototypes_per_class)
        classifier._check_size(len(table.X), table.X.shape[1], counts)
        classifier._is_sparse()
    if wants_short_list(plan) and (obstacle := short_list_obstacle(plan)):
        option, reason = obstacle
        text = "With {option} the model uses every selected feature and makes no short list, since {reason}."
        yield Note(
            "no_short_list",
            text,
            "For a short one, ask for a {@panel}.",
            answers=[Option("panel")],
            option=option,
            reason=reason,
        )
