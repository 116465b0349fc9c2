"""`recalibrate` and `lvqkit recalibrate`."""

import hashlib
import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lvqkit._base.errors import refusals_in
from lvqkit._base.keywords import check_keywords, with_keywords
from lvqkit._base.options import Declaration, declared
from lvqkit.api.caller import Caller, Command, split_running
from lvqkit.api.predict import library_of
from lvqkit.api.validate import VALIDATE_OPTIONS, scored_cohort
from lvqkit.persistence.folders import HELD_OUT, MODEL
from lvqkit.plan.options import Plan

if TYPE_CHECKING:
    from lvqkit.api.recalibration import Recalibration

_GROUP = "The new probabilities and cut-off"
_HELP = {
    "prevalence": "The positive class's share among the site's patients. By default its share of the cohort.",
    "sensitivity": "Choose the cut-off for this sensitivity. By default the model's own aim holds.",
    "specificity": "Or for this specificity.",
}
RECALIBRATE_OPTIONS = [
    *(replace(declared(Plan)[name], help=text, group=_GROUP) for name, text in _HELP.items()),
    Declaration(
        "balanced", bool, False, _GROUP, "Or so that sensitivity and specificity count alike.", "Balanced cut-off"
    ),
    *(one for one in VALIDATE_OPTIONS if one.name not in _HELP),
]


@with_keywords(RECALIBRATE_OPTIONS)
def recalibrate(model: Any, data: Any, *, out: str | os.PathLike[str] | None = None, **options: Any) -> "Recalibration":
    """Set a model's probabilities and cut-off for a new site, as `lvqkit recalibrate` does.

    The features and the order in which it puts rows stay the same, and so does the model that is given.

    Parameters
    ----------
    model : path, Study or fitted classifier
        Of two classes.
    data : path, or pandas or polars data frame
        The site's rows, with the model's columns and the true classes: at least ten of each.
    out : path, optional
        A folder to save the new model and its report in.
    **options
        The options of the command, with `_` for `-`.

    Returns
    -------
    Recalibration

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_breast_cancer
    >>> rows = load_breast_cancer(as_frame=True).frame
    >>> study = lvqkit.analyze(rows[::2], "target", only="mean radius", positive=0, select=False, jobs=1)
    >>> local = lvqkit.recalibrate(study, rows[1::2], prevalence=0.05)
    >>> local.to_dict()["score"]["assumed_prevalence"]
    0.05
    """
    check_keywords(recalibrate, options)
    caller = Caller(Command(lambda arguments, options: "lvqkit.recalibrate(model, data)"))
    result = run_recalibration(model, options | {"data": data}, None if out is None else Path(out), caller)
    for warning in result.to_dict()["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return result


def run_recalibration(model: Any, given: dict[str, Any], out: Path | None, caller: Caller) -> "Recalibration":
    from lvqkit.api.recalibration import Recalibration
    from lvqkit.deployment.opening import open_classifier
    from lvqkit.deployment.recalibration import recalibrated
    from lvqkit.persistence.model_file import model_bytes, predictor_of

    with refusals_in(caller.wording):
        running, options = split_running(given)
        is_even = bool(options.pop("balanced", False))
        asked = Plan(**options)
        classifier, read = open_classifier(model)
        predictor = predictor_of(classifier, classifier.schema_)
        cohort, run = scored_cohort(predictor, read, asked, out, [HELD_OUT, MODEL], running, caller)
        old_file = read[0].read_bytes() if read else model_bytes(classifier)
        origin = {"data": run.data_hash, "model": hashlib.sha256(old_file).hexdigest()}
        result = Recalibration(
            recalibrated(classifier, cohort, asked, is_even, origin), run, library_of(asked.data) or "polars"
        )
        if out is not None:
            result.save(out, force=running.force)
    return result
