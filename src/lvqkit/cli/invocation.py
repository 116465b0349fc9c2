"""The command line as it was typed, for the report."""

from contextvars import ContextVar

COMMAND: ContextVar[str] = ContextVar("command", default="lvqkit")
