"""A result as a zip file that stands alone: it can be repeated where it is unpacked, or opened by another app."""

import io
import secrets
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from lvqkit.api import InputError, check_limit
from lvqkit.api.planning import places_in, portable_plan, stored_options
from lvqkit.app.history import History
from lvqkit.app.result_folders import MODEL, PLAN, RESULT, TITLE, ResultFolder
from lvqkit.app.runs import CommandLine, command_of
from lvqkit.app.workspace import Workspace

_DATA = "data"  # the subfolder for the tables
_REPEAT = "REPEAT.txt"
_OUT = "repeated"
_MOST_FILES = 2000


@dataclass(frozen=True)
class Recipe:
    """How a result is repeated in its unpacked download."""

    command: str
    tables: dict[str, Path]  # each by its place in the download
    further: dict[str, bytes]  # the plan that points to them, or the models that were used


def recipe_of(folder: ResultFolder, history: History, command_line: CommandLine) -> Recipe | None:
    """The recipe of a result; None if its plan or its model is not there."""
    workspace = folder.workspace
    if folder.file(PLAN):
        plan, places = portable_plan(workspace.inside(folder.name), _DATA)
        name = "select" if stored_options(workspace.inside(folder.name)).get("select", True) else "train"
        tables = {place: path for path, place in places.items()}
        return Recipe(command_line(name, [], {"plan": PLAN, "out": _OUT}), tables, {PLAN: plan})
    draft = folder.draft
    holder = history.model_of(folder)
    if draft is None or holder is None:
        return None
    models = {"used/model.lvq": holder.name, **({"used/rival.lvq": draft.against} if draft.against else {})}
    paths = {place: workspace.inside(name, MODEL) for place, name in models.items()}
    if not all(path.is_file() for path in paths.values()):
        return None
    places = places_in(_DATA, [workspace.inside(path) for path in draft.files])
    given = draft.given(workspace)[0] | draft.file_options(lambda path: Path(places[workspace.inside(path)]))
    out = f"{_OUT}.csv" if folder.predictions else _OUT
    command = command_of(draft.task, given | {"out": out}, [Path(place) for place in paths], command_line)
    further = {place: path.read_bytes() for place, path in paths.items()}
    return Recipe(str(command), {place: path for path, place in places.items()}, further)


def archive(folder: ResultFolder, part: str = "", recipe: Recipe | None = None, has_tables: bool = False) -> bytes:
    """A zip file of a subfolder or of the whole folder, without hidden files, and with what a recipe needs."""
    workspace = folder.workspace
    root = workspace.inside(folder.name)
    names = sorted(path.relative_to(root).as_posix() for path in (root / part).rglob("[!.]*"))
    paths = {name: folder.file(name) for name in names if not name.startswith(f"{_DATA}/")}
    written: dict[str, bytes] = {}
    if recipe is not None:
        tables = {place: path for place, path in recipe.tables.items() if has_tables and workspace.holds(path)}
        catalogues = {f"{_DATA}/formats.sas7bcat": path.with_name("formats.sas7bcat") for path in tables.values()}
        paths |= tables | {place: path for place, path in catalogues.items() if workspace.holds(path)}
        lacking = [place for place in recipe.tables if place not in tables]
        written = recipe.further | {_REPEAT: _instructions(recipe.command, lacking), TITLE: folder.title.encode()}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as file:
        for name, path in paths.items():
            if path is not None and name not in written:
                file.write(path, f"{folder.name}/{name}")
        for name, data in written.items():
            file.writestr(f"{folder.name}/{name}", data)
    return content.getvalue()


def _instructions(command: str, lacking: list[str]) -> bytes:
    first = f"The tables are not included. Put them here as: {', '.join(lacking)}\n" if lacking else ""
    return f"{first}To repeat this result, run in this folder:\n\n{command}\n".encode()


def unpack(content: IO[bytes], workspace: Workspace) -> str:
    """Add a downloaded result to the workspace, and return the name of its folder."""
    stage = workspace.scratch / secrets.token_hex(8)
    try:
        with zipfile.ZipFile(content) as file:
            entries = file.infolist()
            check_limit("LVQKIT_MAX_BYTES", sum(entry.file_size for entry in entries), "Unpacked, it has")
            paths = [PurePosixPath(entry.filename) for entry in entries]
            results = [path.parent for path in paths if path.name == RESULT and len(path.parts) == 2]
            if len(results) != 1 or len(entries) > _MOST_FILES:
                raise InputError("That zip file is no download of one study. If it holds tables, unpack it first.")
            file.extractall(stage)  # which keeps every name inside, and makes no links
        name = results[0].name
        if name in ("", "..") or not (stage / name / RESULT).is_file():
            raise zipfile.BadZipFile
        return workspace.publish(stage / name, name.rpartition("-")[0] or name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError("That zip file is damaged. Download it again.") from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)
