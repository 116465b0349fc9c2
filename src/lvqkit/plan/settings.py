"""A plan as the `settings` of a result: what runs, with None for what does not apply."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from lvqkit._base.options import flags_of
from lvqkit.plan.models import classifier_of, final_classifier
from lvqkit.plan.options import PARAMETERS, Plan
from lvqkit.plan.rules import inapplicable
from lvqkit.tables.table import Table


def settings_of(
    plan: Plan, table: Table, final: BaseEstimator | None = None, selecting: BaseEstimator | None = None
) -> dict[str, Any]:
    """The value of every option, as it runs. The fitted models, if given, supply what the plan left to a search."""
    idle = inapplicable(plan)
    settings: dict[str, Any] = {"select": plan.select}
    for option in flags_of(Plan):
        if not option.names_files:
            value = None if option.name in idle else getattr(plan, option.name)
            settings[option.name] = list(value) if isinstance(value, tuple) else value
    n_subjects = len(table.X) if table.groups is None else len(np.unique(table.groups))
    settings |= {"model": plan.model_name, "paired": plan.paired, "assay": [assay.name for assay in plan.assay]}
    if isinstance(plan.scale, str):
        settings["scale"] = plan.column_scale
    if final is None and plan.averages:
        settings |= dict.fromkeys(PARAMETERS)
    else:
        settings |= model_settings(final or final_classifier(plan, n_subjects))
    if plan.select and plan.panel is None and "validation" not in idle:
        settings["selection_model"] = model_settings(selecting or classifier_of(plan))
    return settings


def model_settings(model: BaseEstimator) -> dict[str, Any]:
    """A trained model's parameters as plain values, under the names of their options."""
    parameters = model.get_params()
    settings = {option: parameters.get(name) for option, name in PARAMETERS.items()}
    if settings["loss"] == "soft":
        settings["beta"] = None
    if settings["regularization"] is not None:
        settings["regularization"] = getattr(model, "regularization_", settings["regularization"])
    return {name: value.item() if isinstance(value, np.generic) else value for name, value in settings.items()}
