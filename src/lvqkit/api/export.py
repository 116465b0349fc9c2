"""`lvqkit export`."""

from pathlib import Path

from lvqkit._base.errors import InputError, refusals_in
from lvqkit._base.notes import Note
from lvqkit.api.caller import Caller
from lvqkit.persistence.folders import check_file
from lvqkit.persistence.writer import write_files


def run_export(model: Path, out: Path, force: bool, caller: Caller) -> None:
    from lvqkit.core.reference import few_rows_held
    from lvqkit.deployment.opening import open_model
    from lvqkit.report.calculator import MARK, calculator_page, is_useless

    with refusals_in(caller.wording):
        if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
            raise InputError(Note("not_html", "{@out} must name a page, such as calculator.html, not {out}.", out=out))
        predictor, read = open_model(model)
        check_file(out, MARK, read, force)
        write_files(out.parent, {out.name: calculator_page(predictor)})
    if is_useless(predictor):
        text = "On held-out rows this model was not clearly better than chance. The page says so."
        caller.say([Note("chance", text, warning=True)])
    if predictor.provenance is not None:
        caller.say(few_rows_held(sum(predictor.provenance.classes.values())))
