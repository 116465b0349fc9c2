"""The runs of this server. Each has a child process, and its result gets a study's name only when it is whole."""

import multiprocessing
import secrets
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from lvqkit.api import Command
from lvqkit.api.messages import Notice
from lvqkit.app.drafts import PREDICT, STUDY, Draft
from lvqkit.app.studies import write_record
from lvqkit.app.worker import PREDICTIONS, Job, work
from lvqkit.app.workspace import Workspace

CommandLine = Callable[[str, Sequence[Path], Mapping[str, Any]], str]  # from a command, its paths and its options
RUNNING, DONE, FAILED, CANCELLED = "running", "done", "failed", "cancelled"
_NOT_PUBLISHED = (
    "The study is finished, but could not get its name: {}. It is kept in {}, and is listed when the app next starts."
)
_KILLED = "The run was ended from outside, perhaps for lack of memory. Close other programs, and run it again."


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=work, args=(theirs,))  # no daemon, since it has workers of its own
        self.process.start()
        theirs.close()

    def end(self) -> None:
        self.process.kill()
        self.process.join()


@dataclass
class Run:
    draft: Draft
    job: Job
    worker: _Worker
    state: str = RUNNING
    stages: dict[str, list[int]] = field(default_factory=dict)  # steps done, and in all
    headline: list[str] = field(default_factory=list)
    refusals: list[Notice] = field(default_factory=list)
    study: str = ""


class Runs:
    def __init__(self, workspace: Workspace, command_line: CommandLine) -> None:
        self.workspace, self.command_line = workspace, command_line
        self.by_key: dict[str, Run] = {}
        self._idle: _Worker | None = None
        self._lock = threading.RLock()

    @property
    def running(self) -> dict[str, Run]:
        return {key: run for key, run in list(self.by_key.items()) if run.state == RUNNING}

    def warm_up(self) -> None:
        with self._lock:
            if self._idle is None and not self.running:
                self._idle = _Worker()

    def start(self, draft: Draft, given: dict[str, Any]) -> str:
        with self._lock:
            if same := [key for key, run in self.running.items() if run.draft == draft]:  # as after a double click
                return same[0]
            key = secrets.token_hex(8)
            job = self._job(draft, given, self.workspace.stage(key))
            worker = self._idle if self._idle and self._idle.process.is_alive() else _Worker()
            self._idle = None
            run = self.by_key[key] = Run(draft, job, worker)
        threading.Thread(target=self._follow, args=(run,), daemon=True).start()
        return key

    def cancel(self, run: Run) -> None:
        self._abandon(run, CANCELLED, [])

    def close(self) -> None:
        with self._lock:
            for run in self.running.values():
                self.cancel(run)
            if self._idle is not None:
                self._idle.end()

    def _job(self, draft: Draft, given: dict[str, Any], out: Path) -> Job:
        model, against = ((name and self.workspace.inside(name)) or None for name in (draft.model, draft.against))
        options = {name: value for name, value in given.items() if name not in ("data", "select")}
        if model is None:
            name = "select" if given.get("select", True) else "train"
            command = Command(partial(self.command_line, name), [given["data"]], options)
        else:
            options |= {"against": against, "out": PREDICTIONS if draft.task == PREDICT else f"lvqkit-{draft.task}"}
            command = Command(partial(self.command_line, draft.task), [model, given["data"]], options)
        return Job(draft.task, given, model, against, command, out)

    def _follow(self, run: Run) -> None:
        try:
            run.worker.pipe.send(run.job)
            while run.state == RUNNING:
                self._note(run, *run.worker.pipe.recv())
        except (EOFError, OSError) as error:
            cause = f"The result could not be written: {error}." if getattr(error, "filename", None) else _KILLED
            self._abandon(run, FAILED, [Notice(cause)])

    def _note(self, run: Run, event: str, content: Any) -> None:
        if event == "stage":
            run.stages[content[0]] = [0, content[1]]
        elif event == "step":
            run.stages[content][0] += 1
        elif event == "headline":
            run.headline = content
        elif event == FAILED:
            self._abandon(run, FAILED, content)
        else:
            self._finish(run, *content)

    def _finish(self, run: Run, lines: list[str], notices: list[Notice], positive: str | None) -> None:
        with self._lock:
            if run.state != RUNNING:
                return
            with suppress(OSError):  # without its record, a study is listed as one that the command made
                write_record(run.job.out, run.draft, str(run.job.command), lines, notices, positive)
            table = run.draft.title.partition(".")[0]
            try:
                run.study = self.workspace.publish(
                    run.job.out, table if run.draft.task == STUDY else f"{table}-{run.draft.task}"
                )
            except OSError as error:
                run.refusals, run.state = [Notice(_NOT_PUBLISHED.format(error.strerror, run.job.out))], FAILED
                run.worker.end()
                return
            run.state = DONE
            if self._idle is not None:
                self._idle.end()
            self._idle = run.worker  # whose own workers are warm

    def _abandon(self, run: Run, state: str, refusals: list[Notice]) -> None:
        with self._lock:
            if run.state == RUNNING:
                run.worker.end()
                shutil.rmtree(run.job.out, ignore_errors=True)
                run.refusals, run.state = refusals, state
