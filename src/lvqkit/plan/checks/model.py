"""Whether the model can be fitted as it was asked for."""

from collections.abc import Iterator

import numpy as np

from lvqkit._base.notes import Message
from lvqkit.core.reference import few_rows_held
from lvqkit.plan.models import classifier_of
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import Places
from lvqkit.selection.panel.selector import check_panel_size
from lvqkit.tables.table import Table
from lvqkit.training.inputs import Classes


def model(plan: Plan, table: Table) -> Iterator[Message]:
    yield from few_rows_held(len(table.X))
    classifier = classifier_of(plan)
    labels, sizes = np.unique(table.y, return_counts=True)
    counts = Classes(labels, sizes, sizes).prototype_counts(classifier.prototypes_per_class)
    classifier._check_size(len(table.X), table.X.shape[1], counts)
    classifier._is_sparse()
    if plan.panel_size is not None:
        check_panel_size(plan.panel_size, table.X.shape[1], len(Places.of(table, plan).included))
