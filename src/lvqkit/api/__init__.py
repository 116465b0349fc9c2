"""Whole studies, for Python and for the command. Heavy libraries are imported only when the work begins."""

from lvqkit._base.errors import OUR_FAULT, InputError
from lvqkit._base.notes import WARNING, Option, counted, quoted
from lvqkit._base.options import Diagnosing, Modelling, Preparing, Running, Selecting
from lvqkit._base.reading import Columns, Design, Reading
from lvqkit.api.frozen import export_model, run_validation, validate
from lvqkit.api.keywords import analyze
from lvqkit.api.request import Caller, Request
from lvqkit.api.tasks import describe_table, predict_file, run_study, run_sweep

__all__ = [
    "OUR_FAULT",
    "WARNING",
    "Caller",
    "Columns",
    "Design",
    "Diagnosing",
    "InputError",
    "Modelling",
    "Option",
    "Preparing",
    "Reading",
    "Request",
    "Running",
    "Selecting",
    "analyze",
    "counted",
    "describe_table",
    "export_model",
    "predict_file",
    "quoted",
    "run_study",
    "run_sweep",
    "run_validation",
    "validate",
]
