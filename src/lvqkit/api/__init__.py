"""The work of each command, for Python and for the front ends. Heavy libraries are imported when it begins."""

from lvqkit._base.errors import OUR_FAULT, InputError
from lvqkit._base.keywords import extend_signature
from lvqkit._base.limits import check_limit, limit
from lvqkit._base.notes import Option, counted, quoted
from lvqkit._base.options import Declaration, Named, declared, flags_of, several
from lvqkit._base.wording import WARNING, Wording
from lvqkit.api.analyze import run_inspection, run_study
from lvqkit.api.caller import Caller, Command, Notice, Running, warm_up
from lvqkit.api.example import run_demo, run_example
from lvqkit.api.predict import PREDICT_OPTIONS, prediction_lines, run_export, run_prediction
from lvqkit.api.sweep import SWEEP_OPTIONS, run_sweep
from lvqkit.api.validate import RECALIBRATE_OPTIONS, VALIDATE_OPTIONS, run_recalibration, run_validation
from lvqkit.persistence.writer import recover
from lvqkit.plan.options import EVERYDAY_OPTIONS, Plan, Selecting
from lvqkit.tables.options import Reading

__all__ = [
    "EVERYDAY_OPTIONS",
    "OUR_FAULT",
    "PREDICT_OPTIONS",
    "RECALIBRATE_OPTIONS",
    "SWEEP_OPTIONS",
    "VALIDATE_OPTIONS",
    "WARNING",
    "Caller",
    "Command",
    "Declaration",
    "InputError",
    "Named",
    "Notice",
    "Option",
    "Plan",
    "Reading",
    "Running",
    "Selecting",
    "Wording",
    "check_limit",
    "counted",
    "declared",
    "extend_signature",
    "flags_of",
    "limit",
    "prediction_lines",
    "quoted",
    "recover",
    "run_demo",
    "run_example",
    "run_export",
    "run_inspection",
    "run_prediction",
    "run_recalibration",
    "run_study",
    "run_sweep",
    "run_validation",
    "several",
    "warm_up",
]
