"""The child process that does a run. It ends with the server, and leaves nothing behind."""

import os
import shutil
import signal
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from multiprocessing import parent_process
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from lvqkit import api
from lvqkit.api.caller import Notice, refusals_of
from lvqkit.app.drafts import IN_A_FORM, PREDICT, RECALIBRATE, STUDY

PREDICTIONS = "predictions.csv"
_NICENESS = 10  # so that the pages answer quickly beside a run


@dataclass(frozen=True)
class Job:
    """What a worker needs for one run."""

    task: str
    given: dict[str, Any]
    model: Path | None
    against: Path | None
    command: api.Command
    out: Path


def work(pipe: Connection) -> None:
    """Do the jobs that come down the pipe. Events go up it: stage, step and headline, and at last done or failed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server hears Ctrl-C too, and ends this
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # joblib would list what it clears up after a kill
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    unfinished: list[Path] = []  # the folder that is being written, if any
    threading.Thread(target=_follow_server, args=(unfinished,), daemon=True).start()
    api.warm_up()  # while the user fills in the form
    try:
        while job := pipe.recv():
            unfinished[:] = [job.out]
            last_event = _last_event(job, pipe)
            unfinished.clear()  # a whole result is the server's to publish
            pipe.send(last_event)
    except (EOFError, OSError):
        _end(unfinished)


def _last_event(job: Job, pipe: Connection) -> tuple[str, object]:
    """Do a job, sending its progress, and return its last event: done with the answer, or failed with the cause."""
    sending = threading.Lock()

    def send(kind: str, content: object = None) -> None:
        with sending:
            pipe.send((kind, content))

    def stage(name: str, total: int) -> Callable[[], None]:
        send("stage", (name, total))
        return lambda: send("step", name)

    notices: list[Notice] = []
    caller = api.Caller(
        job.command,
        IN_A_FORM,
        notices.extend,
        progress=lambda: nullcontext(stage),
        owns_process=True,
        studies=job.out.parent,
    )
    try:
        if job.task != PREDICT:
            return "done", (_run_and_save(job, caller, send), [], None)
        assert job.model is not None
        summary = api.run_prediction(job.model, job.given, job.out / PREDICTIONS, caller)
        return "done", (api.prediction_lines(summary), notices, summary.get("positive"))
    except api.InputError as error:
        return "failed", refusals_of(error, IN_A_FORM)
    except MemoryError:
        return "failed", [Notice("There is not enough memory. Close other programs, or use fewer rows or columns.")]
    except OSError as error:
        return "failed", [Notice(f"The result could not be written: {error.strerror}.")]
    except Exception as error:
        return "failed", [Notice(f"{api.OUR_FAULT} {type(error).__name__}: {error}")]


def _run_and_save(job: Job, caller: api.Caller, send: Callable[[str, object], None]) -> list[str]:
    """Run a job that has a report, and return its answer in lines. Those are also sent before the figures are drawn."""
    result: Any
    if job.task == STUDY:
        result = api.run_study(job.given, None, None, caller)
    elif job.task == RECALIBRATE:
        result = api.run_recalibration(job.model, job.given, None, caller)
    else:
        result = api.run_validation(job.model, job.given, None, caller, job.against)
    lines: list[str] = result.summary()
    send("headline", [*lines, *(api.WARNING + warning for warning in result.to_dict()["warnings"])])
    with caller.workers(job.given):
        result.save(job.out)
    return lines


def _follow_server(unfinished: list[Path]) -> None:
    """End this process when the server has ended. One that is killed outright cannot do so itself."""
    server = parent_process()
    assert server is not None
    server.join()
    _end(unfinished)


def _end(unfinished: list[Path]) -> None:
    """Remove what is unfinished, and end this process at once."""
    for out in unfinished:
        shutil.rmtree(out, ignore_errors=True)
    os._exit(0)
