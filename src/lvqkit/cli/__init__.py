"""The `lvqkit` command. It imports only what the chosen command needs, so that it starts quickly."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from lvqkit import __version__

_INTERNAL_ERROR = 70  # the exit code, as in sysexits.h
_BROKEN_PIPE = 141  # the exit code that a shell gives for SIGPIPE
_COMMANDS = {
    "app": "Do a study in the browser. Nothing leaves this computer.",
    "demo": "Run select on the breast cancer data that comes with scikit-learn.",
    "example": "Write a simulated study into a folder, to try things on.",
    "inspect": "Show how a table is read and what would be done, without fitting.",
    "select": "Select the features that matter, and score them on held-out rows.",
    "train": "Train a classifier on all features, and score it on held-out rows.",
    "predict": "Classify the rows of a table with a saved model.",
    "validate": "Score a finished model on another cohort.",
    "recalibrate": "Set a model's probabilities and cut-off for a new site.",
    "export": "Write a model as a calculator: one page that works offline.",
    "sweep": "Show how error and eigenvalues depend on the penalty eta.",
}
_HELP = """Usage: lvqkit COMMAND [OPTIONS]

Find the columns of a table that matter, and train a classifier that can be read.

Commands:
{commands}

Example:
  lvqkit select patients.csv --target diagnosis --out results

lvqkit COMMAND --help lists a command's options, and lvqkit --version shows the version."""


class _Signalled(KeyboardInterrupt):
    """An interrupt by a signal, with its number.

    If a plain `KeyboardInterrupt` passes through `exec`, as in an import, Python ends by SIGINT although it was caught.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. A failure ends in a short message and an exit code, never in a traceback."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments in ([], ["--help"], ["-h"], ["help"]):
        print(_HELP.format(commands="\n".join(f"  {name:13}{text}" for name, text in _COMMANDS.items())))
        return
    from lvqkit.api import OUR_FAULT, InputError

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a terminal may lack the letters of a name
    with _stopping_on_signals(), _collecting_seldom():
        try:
            _run(arguments)
            sys.stdout.flush()
        except (InputError, OSError) as error:
            if _is_broken_pipe(error):  # the reader has seen enough
                _drop_output()
                sys.exit(_BROKEN_PIPE)
            _stop(f"Error: {_cause(error)}", 1)
        except MemoryError:
            _stop("Error: there is not enough memory. Try --jobs 1, or fewer rows or columns.", 1)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__} in {os.path.basename(place.filename)}, line {place.lineno}: {error}"
            _stop(f"Error: {OUR_FAULT} {cause}", _INTERNAL_ERROR)
        except KeyboardInterrupt as stop:
            import multiprocessing

            for worker in multiprocessing.active_children():
                worker.kill()
            signal_number = stop.args[0] if stop.args else signal.SIGINT
            _stop("Interrupted.", 128 + signal_number)


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """A context in which a request to end acts as Ctrl-C does, so that workers are stopped and files put back."""

    def interrupt(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_IGN)  # a second one would cut the clearing up short
        threading.excepthook = lambda _: None  # the pool's own threads stumble over its sudden end
        raise _Signalled(number)

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {number: signal.getsignal(number) for number in numbers}
    for number, handler in before.items():
        if handler in (signal.SIG_DFL, signal.default_int_handler):  # nohup ignores one
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A context with few garbage collections, which would take a fifth of the imports' time and find nothing."""
    before = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)
        atexit.register(gc.freeze)  # nor need it look through every module as Python ends


def _is_broken_pipe(error: Exception) -> bool:
    """Whether the output's reader has gone. Windows reports that as an invalid argument, without a file's name."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _cause(error: Exception) -> str:
    """An error's text, in plain words if the disk is full."""
    if not isinstance(error, OSError) or error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EACCES):
        return str(error)
    if error.errno == errno.EACCES:
        return str(error if error.filename else error.strerror)
    if error.strerror != os.strerror(error.errno):
        return str(error.strerror)
    _drop_output()
    return f"The disk that holds {error.filename or 'the output'} is full. Free some space."


def _drop_output() -> None:
    """Discard the standard output, or Python would try once more to flush it, and complain."""
    with suppress(io.UnsupportedOperation):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: list[str]) -> None:
    """Parse the arguments, and call their command."""
    is_fresh = "polars" not in sys.modules  # once its threads run, a fork could hang
    from cyclopts import App, CycloptsError, Parameter

    from lvqkit.api import Caller, Command, InputError, Wording, several
    from lvqkit.cli import inspect, saved_model, studies
    from lvqkit.cli.flags import as_flag, command_line
    from lvqkit.cli.terminal import progress_bars, show_notices

    app = App(
        name="lvqkit",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative_bool=(), negative_iterable=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for command in (
        studies.app,
        studies.demo,
        studies.example,
        inspect.inspect,
        studies.select,
        studies.train,
        saved_model.predict,
        saved_model.validate,
        saved_model.recalibrate,
        saved_model.export,
        studies.sweep,
    ):
        if arguments[0] == command.__name__ or arguments[0] not in _COMMANDS:  # each takes a while to declare
            app.command(command)
    try:
        command, given, unparsed = app.parse_args(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        raise InputError(_repeat_advice(arguments) or str(error)) from None
    given.arguments.update({name: _with_home(value) for name, value in given.arguments.items()})
    paths = [path for argument in given.args for path in several(argument)]
    advice = _repeat_advice(arguments)
    if advice and not all(path.exists() for path in paths[1:]):  # a flag's second value was taken for a file
        raise InputError(advice)
    typed = Command(partial(command_line, arguments[0]), paths, given.kwargs)
    caller = Caller(typed, Wording(as_flag), show_notices, progress_bars, owns_process=True, may_fork=is_fresh)
    command(*given.args, **given.kwargs, **dict.fromkeys(unparsed, caller))


def _with_home(value: Any) -> Any:
    """An argument with the home folder in place of each path's leading ~, which no shell of Windows puts there."""
    if isinstance(value, dict):
        return {name: _with_home(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_with_home, value))
    return value.expanduser() if isinstance(value, Path) and value.parts[:1] == ("~",) else value


def _repeat_advice(arguments: list[str]) -> str | None:
    """Advice for a second value after a flag that takes one at a time; None if there is no such value."""
    from lvqkit.api import PREDICT_OPTIONS, Plan, flags_of
    from lvqkit.cli.flags import shell_line

    options = (*flags_of(Plan), *PREDICT_OPTIONS)
    repeated = {"--" + option.name.replace("_", "-") for option in options if option.is_repeated}
    for flag, first, second in zip(arguments, arguments[1:], arguments[2:], strict=False):
        if flag in repeated and not second.startswith("-"):
            return f"{flag} takes one value. Repeat the flag for more: {shell_line([flag, first, flag, second])}"
    return None


def _stop(message: str, code: int) -> None:
    """Print a message as an error, and exit with this code."""
    from lvqkit.cli.terminal import say

    for line in message.split("\n"):
        say(line, stderr=True)
    sys.exit(code)
