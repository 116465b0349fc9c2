"""The front end that asks: how it is told things, and how the work is to be done. None of this changes a result."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lvqkit._base.errors import InputError, refusals_in
from lvqkit._base.notes import Message, Note, Option
from lvqkit._base.options import Options, declared, option, several, with_sources
from lvqkit._base.wording import PYTHON, Wording
from lvqkit.plan.options import OPTION_FOR
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.options import Reading

if TYPE_CHECKING:
    from lvqkit.parallel.tasks import Progress


Kind = Literal["error", "question", "warning", "note"]


@dataclass(frozen=True)
class Notice:
    """A message in a front end's words, with its kind and the options that answer it."""

    text: str
    kind: Kind = "error"
    answers: tuple[Option, ...] = ()
    mentions: tuple[str, ...] = ()  # the options that it names, by which one without answers is put in its place
    code: str = field(default="", compare=False)  # of its message

    @property
    def stops(self) -> bool:
        """Whether nothing can be run until it is settled."""
        return self.kind in ("error", "question")


def notice_of(message: Message, wording: Wording, is_refusal: bool = False) -> Notice:
    """Put a message into words, and note the options that they name."""
    mentions: list[str] = []

    def word(option: Option) -> str:
        mentions.append(option.name)
        return wording.option(option)

    text = replace(wording, option=word).renaming(OPTION_FOR).sentence(message)
    kind: Kind = "note"
    if message.is_question:
        kind = "question"
    elif is_refusal:
        kind = "error"
    elif message.is_warning:
        kind = "warning"
    return Notice(text, kind, message.answers, tuple(mentions), message.code)


def refusals_of(error: InputError, wording: Wording) -> list[Notice]:
    """The notices for the messages of a refusal."""
    return [notice_of(message, wording, is_refusal=True) for message in error.messages]


def _check_jobs(name: str, jobs: int) -> None:
    if not jobs:
        raise InputError(Note("bad_value", "{@jobs} cannot be 0.", "Give a number of processes, or -1 for all cores."))


@dataclass(frozen=True, kw_only=True)
class Running(Options):
    """The options for how the work is done."""

    title = "How the work is done"

    force: bool = option(False, "Replace an earlier result.")
    jobs: int = option(-1, "Processes to use; -1 is one for each core.", check=_check_jobs)
    scheduler: str | None = option(None, "Run on a Dask cluster: its address, or local to start one here.")


def split_running(given: dict[str, Any]) -> tuple[Running, dict[str, Any]]:
    """Split the options into those for how the work is done, and the others."""
    running = {name: value for name, value in given.items() if name in declared(Running)}
    return Running(**running), {name: value for name, value in given.items() if name not in running}


def _unseen_progress() -> "AbstractContextManager[Progress]":
    """A display of progress that shows nothing."""
    return nullcontext(lambda stage, total: lambda: None)


@dataclass(frozen=True)
class Command:
    """How to repeat a run. A front end gives the way to `spell` its arguments and options."""

    spell: Callable[[Sequence[Any], Mapping[str, Any]], str] = lambda arguments, options: ""
    arguments: Sequence[Any] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.spell(self.arguments, self.options)

    def public(self, messages: Iterable[Message]) -> str:
        """The command for a report: files go by their names, and a condition that may name a person by its column."""
        options = dict(self.options)
        for name in options.keys() & {"plan", "out", "against", "samples", "names", "assay"}:
            plain = declared(Reading)[name].plain(options[name]) if name == "assay" else options[name]
            options[name] = with_sources(plain, _file_name)
        conditions = (message for message in messages if message.code == "filtered_rows")
        private = [loose(message.columns[0]) for message in conditions if message.values["is_private"]]
        if private:
            options["where"] = tuple(_without_value(str(text), private) for text in several(options.get("where")))
        return self.spell([_file_name(argument) for argument in self.arguments], options)


def _file_name(source: Any) -> Any:
    """A path without its folder. Any other source stays as it is."""
    return Path(Path(source).name or ".") if isinstance(source, str | os.PathLike) else source


def _without_value(condition: str, columns: list[str]) -> str:
    """A condition with its value hidden, if it is about one of these columns."""
    return next((f"{column}=…" for column in columns if loose(condition).startswith(column)), condition)


@dataclass(frozen=True)
class Caller:
    """A front end: its command, its wording, and how it shows notices and progress."""

    command: Command
    wording: Wording = PYTHON
    tell: Callable[[list[Notice]], object] = lambda notices: None  # gets what should not wait for the result
    progress: Callable[[], "AbstractContextManager[Progress]"] = _unseen_progress
    owns_process: bool = False  # and so may set up its workers
    may_fork: bool = False  # no threads are running yet
    studies: Path | None = None  # a folder of earlier results, whose plans count as tried

    def say(self, messages: Iterable[Message]) -> None:
        """Give these messages to the front end, in its words."""
        self.tell([notice_of(message, self.wording) for message in messages])

    def workers(self, given: dict[str, Any]) -> AbstractContextManager[None]:
        """A context with worker processes of the caller's own, if it owns the process."""
        from lvqkit.parallel.workers import own_workers

        with refusals_in(self.wording):
            running, _ = split_running(given)
        n_forks = running.jobs if self.may_fork and running.scheduler is None else 1
        return own_workers(n_forks) if self.owns_process else nullcontext()

    @contextmanager
    def fitting(self, running: Running) -> Iterator["Progress"]:
        """A context for the fits, on a cluster if one is asked for. It yields the display of progress."""
        from lvqkit.parallel.cluster import on_cluster

        cluster = nullcontext() if running.scheduler is None else on_cluster(running.scheduler, running.jobs)
        with cluster, self.progress() as progress:
            yield progress


def files_among(*sources: object) -> list[Path]:
    """The absolute paths of those sources that are files. No result may replace them."""
    return [Path(source).absolute() for source in sources if isinstance(source, str | os.PathLike)]


def title_of(source: object) -> str:
    """What a report calls a table."""
    return Path(source).name if isinstance(source, str | os.PathLike) else "A data frame"


def warm_up() -> None:
    """Do the imports of a study, here and in the workers, before one is asked for."""
    from joblib import cpu_count

    from lvqkit.parallel.tasks import run_tasks
    from lvqkit.parallel.workers import own_workers

    _import_study()
    with own_workers():
        run_tasks(_import_study, [()] * cpu_count(), -1)


def _import_study() -> None:
    for module in ("lvqkit.api.results", "lvqkit.study.analysis"):
        import_module(module)
