"""What it takes to read a file layout of your own."""

from lvqkit._base.notes import Note, counted
from lvqkit.tables.layout import named
from lvqkit.tables.layouts.known import LAYOUTS
from lvqkit.tables.layouts.margins import check_lengths

__all__ = ["LAYOUTS", "Note", "check_lengths", "counted", "named"]
