"""The runs of this server. Each has a child process, and its result gets a study's name only when it is whole."""

import multiprocessing
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from lvqkit.api import Command
from lvqkit.api.caller import Notice
from lvqkit.app.drafts import PREDICT, STUDY, Draft
from lvqkit.app.history import note_attempt
from lvqkit.app.result_folders import write_record
from lvqkit.app.worker import PREDICTIONS, Job, work
from lvqkit.app.workspace import Workspace

CommandLine = Callable[[str, Sequence[Path], Mapping[str, Any]], str]  # from a command, its paths and its options

# The states of a run.
RUNNING = "running"
DONE = "done"
FAILED = "failed"
CANCELLED = "cancelled"

_ROUNDED = 5  # seconds
_NOT_PUBLISHED = (
    "The study is finished, but could not get its name: {}. It is kept in {}, and is listed when the app next starts."
)
_KILLED = "The run was ended from outside, perhaps for lack of memory. Close other programs, and run it again."
_INTERRUPTED = "The app was stopped while it ran."


def command_of(task: str, given: dict[str, Any], models: Sequence[Path], command_line: CommandLine) -> Command:
    """The command that does a task with these options, and with a model and perhaps its rival."""
    options = {name: value for name, value in given.items() if name not in ("data", "select")}
    if task == STUDY:
        name = "select" if given.get("select", True) else "train"
        return Command(partial(command_line, name), [given["data"]], options)
    model, *rivals = models
    return Command(partial(command_line, task), [model, given["data"]], options | {"against": next(iter(rivals), None)})


class _Worker:
    """A child process that does jobs, and the pipe to it."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, child_end = context.Pipe()
        self.process = context.Process(target=work, args=(child_end,))  # no daemon, since it has workers of its own
        self.process.start()
        child_end.close()

    def end(self) -> None:
        self.process.kill()
        self.process.join()


@dataclass
class Run:
    """One job, and what is known of its progress."""

    draft: Draft
    job: Job
    worker: _Worker
    state: str = RUNNING
    stages: dict[str, list[int]] = field(default_factory=dict)  # steps done, and in all
    headline: list[str] = field(default_factory=list)
    refusals: list[Notice] = field(default_factory=list)
    folder_name: str = ""  # of its result, once it is done
    started: float = field(default_factory=time.monotonic)
    stage_started: float = 0.0
    stage_ends: float | None = None  # as its steps so far suggest

    @property
    def elapsed(self) -> str:
        """The time since it started, in words."""
        return _duration(time.monotonic() - self.started)

    @property
    def remaining(self) -> str:
        """The time that the current stage may still take, in words; empty if it is unknown or short."""
        seconds = (self.stage_ends or 0) - time.monotonic()
        return _duration(_ROUNDED * round(seconds / _ROUNDED)) if seconds >= _ROUNDED else ""

    def begin(self, stage: str, n_steps: int) -> None:
        self.stages[stage] = [0, n_steps]
        self.stage_started = time.monotonic()
        self.stage_ends = None

    def advance(self, stage: str) -> None:
        """Count a step of a stage, and estimate the stage's end."""
        self.stages[stage][0] += 1
        n_done, n_steps = self.stages[stage]
        self.stage_ends = self.stage_started + (time.monotonic() - self.stage_started) * n_steps / n_done


def _duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


class Runs:
    """All runs since the server started, and a spare worker for the next."""

    def __init__(self, workspace: Workspace, command_line: CommandLine) -> None:
        self.workspace = workspace
        self.command_line = command_line
        self.by_key: dict[str, Run] = {}
        self._idle: _Worker | None = None
        self._lock = threading.RLock()

    @property
    def running(self) -> dict[str, Run]:
        return {key: run for key, run in list(self.by_key.items()) if run.state == RUNNING}

    def warm_up(self) -> None:
        """Start a spare worker, unless there is one or a run is using the processor."""
        with self._lock:
            if self._idle is None and not self.running:
                self._idle = _Worker()

    def start(self, draft: Draft, given: dict[str, Any]) -> str:
        """Start a run of this draft, unless one is under way, and return its key."""
        with self._lock:
            for key, run in self.running.items():
                if run.draft == draft:  # as after a double click
                    return key
            key = secrets.token_hex(8)
            job = self._job(draft, given, self.workspace.stage(key))
            worker = self._idle if self._idle and self._idle.process.is_alive() else _Worker()
            self._idle = None
            run = Run(draft, job, worker)
            self.by_key[key] = run
            note_attempt(self.workspace, draft, _INTERRUPTED)  # which stands if nothing else comes of it
        threading.Thread(target=self._follow, args=(run,), daemon=True).start()
        return key

    def cancel(self, run: Run) -> None:
        self._abandon(run, CANCELLED, [], "It was cancelled.")

    def close(self) -> None:
        """Cancel all runs, and end the spare worker."""
        with self._lock:
            for run in self.running.values():
                self._abandon(run, CANCELLED, [], _INTERRUPTED)
            if self._idle is not None:
                self._idle.end()

    def _job(self, draft: Draft, given: dict[str, Any], out: Path) -> Job:
        """A draft's job, with the command that would repeat it."""
        model = self.workspace.inside(draft.model) if draft.model else None
        against = self.workspace.inside(draft.against) if draft.against else None
        models = [path for path in (model, against) if path is not None]
        named_out = {"out": PREDICTIONS if draft.task == PREDICT else f"lvqkit-{draft.task}"} if models else {}
        command = command_of(draft.task, given | named_out, models, self.command_line)
        return Job(draft.task, given, model, against, command, out)

    def _follow(self, run: Run) -> None:
        """Send a run's job to its worker, and handle the worker's events until the run has ended."""
        try:
            run.worker.pipe.send(run.job)
            while run.state == RUNNING:
                self._handle(run, *run.worker.pipe.recv())
        except (EOFError, OSError) as error:
            cause = f"The result could not be written: {error}." if getattr(error, "filename", None) else _KILLED
            self._abandon(run, FAILED, [Notice(cause)], cause)

    def _handle(self, run: Run, event: str, content: Any) -> None:
        if event == "stage":
            run.begin(*content)
        elif event == "step":
            run.advance(content)
        elif event == "headline":
            run.headline = content
        elif event == FAILED:
            self._abandon(run, FAILED, content, content[0].text)
        else:
            self._finish(run, *content)

    def _finish(self, run: Run, lines: list[str], notices: list[Notice], positive: str | None) -> None:
        """Give a whole result its record and its name, and keep the worker as the spare one."""
        with self._lock:
            if run.state != RUNNING:
                return
            with suppress(OSError):  # without its record, a study is listed as one that the command made
                write_record(run.job.out, run.draft, lines, notices, positive)
            table = "-".join(name for name, _ in run.draft.assays) or run.draft.title.partition(".")[0]
            title = table if run.draft.task == STUDY else f"{table}-{run.draft.task}"
            try:
                run.folder_name = self.workspace.publish(run.job.out, title)
            except OSError as error:
                run.refusals = [Notice(_NOT_PUBLISHED.format(error.strerror, run.job.out))]
                note_attempt(self.workspace, run.draft, run.refusals[0].text)
                run.state = FAILED
                run.worker.end()
                return
            note_attempt(self.workspace, run.draft, None)
            run.state = DONE
            if self._idle is not None:
                self._idle.end()
            self._idle = run.worker  # whose own workers are warm

    def _abandon(self, run: Run, state: str, refusals: list[Notice], reason: str) -> None:
        """End a run's worker, remove what it has written, and keep the reason."""
        with self._lock:
            if run.state == RUNNING:
                run.worker.end()
                shutil.rmtree(run.job.out, ignore_errors=True)
                note_attempt(self.workspace, run.draft, reason)
                run.refusals = refusals
                run.state = state
