"""Whether the model can be fitted as it was asked for, and what it will leave undone."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.notes import Note
from lvqkit.estimators.configured import ConfiguredLVQ
from lvqkit.plan.models import classifier_of, short_list_obstacle, wants_short_list
from lvqkit.plan.options import Plan
from lvqkit.tables.table import Table
from lvqkit.training.inputs import Classes


def model(plan: Plan, table: Table) -> Iterator[Note]:
    classifier = classifier_of(plan)
    if isinstance(classifier, ConfiguredLVQ):
        labels, sizes = np.unique(table.y, return_counts=True)
        counts = Classes(labels, sizes, sizes).prototype_counts(classifier.prototypes_per_class)
        classifier._check_size(len(table.X), table.X.shape[1], counts)
        classifier._is_sparse()
    if wants_short_list(plan) and (obstacle := short_list_obstacle(plan)):
        option, reason = obstacle
        text = "With {option} the model uses every selected feature and makes no short list, since {reason}."
        yield Note("no_short_list", text, "For a short one, ask for a {@panel}.", option=option, reason=reason)
