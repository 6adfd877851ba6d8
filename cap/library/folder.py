"""A library on disk. Its files are read as text and never imported."""

import fcntl
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from keyword import iskeyword
from pathlib import Path

from caprig.cap.library.records import SkillRecord
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.library import NO_LIBRARY, Library
from caprig.cap.program.source import read_program
from caprig.cap.reading import read_json
from caprig.robot.errors import InputError
from caprig.robot.io.files import write_atomically

MAX_FILES, MAX_CHARACTERS = 1000, 10_000_000
VERIFIED, REMOVED, EXAMPLES = "verified", "removed", "examples"
_INDEX, _MARK = "__init__", "  # kept by caprig, for editors"
_HEADING = '"""Skills for caprig programs."""\n'


def find_library(named: str | Path | None = None, beside: Path | None = None) -> Library:
    """The folder that is named, or else `my_skills` in `beside` or here, or else an empty library."""
    if named is not None:
        if not os.path.isdir(named):  # noqa: PTH112 - it never raises
            raise InputError(f"There is no folder of skills at {named}.")
        return read_library(Path(named))
    folders = [*([beside / LIBRARY] if beside else []), Path(LIBRARY)]
    return next((read_library(folder) for folder in folders if os.path.isdir(folder)), NO_LIBRARY)  # noqa: PTH112


def read_library(folder: Path) -> Library:
    """A folder that is not there yet is an empty library."""
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix == ".py" and path.name[0] != ".")
    except FileNotFoundError:
        paths = []
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    if len(paths) > MAX_FILES:
        raise InputError(f"{folder} has {len(paths)} Python files, and a library may have {MAX_FILES}.")
    files, unreadable = {}, {}
    for path in paths:
        try:
            files[path.stem] = read_program(path)
        except InputError as error:
            unreadable[path.stem] = str(error)
        if sum(map(len, files.values())) > MAX_CHARACTERS:
            raise InputError(
                f"{folder} holds over {MAX_CHARACTERS // 1_000_000} MB, the limit for a library."
            )
    return Library(files, str(folder), unreadable)


def stem_in(library: Library, path: Path) -> str | None:
    """If the path is one of the library's files."""
    is_inside = library.folder is not None and path.parent.resolve() == Path(library.folder).resolve()
    return path.stem if is_inside and path.suffix == ".py" and path.stem in library.files else None


def record_path(folder: Path, name: str) -> Path:
    return folder / VERIFIED / f"{name}.json"


def read_record(folder: Path, name: str) -> SkillRecord | None:
    if not os.path.lexists(path := record_path(folder, name)):
        return None
    return read_json(path, SkillRecord, "record of a skill")


@contextmanager
def locked(folder: Path) -> Iterator[Library]:
    """The library as it is now, which no other caprig changes until the block ends or this process does."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield read_library(folder)
        finally:
            os.close(handle)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def shelf(folder: Path, name: str) -> Path:
    """An unused path for a file that is replaced or removed."""
    paths = (folder / REMOVED / f"{name}.{number}.py" for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def update_index(folder: Path) -> None:
    """Lets editors follow `from my_skills import x`. An `__init__.py` that the user made is left alone.

    Lines that they added to caprig's stay.
    """
    library = read_library(folder)
    if _INDEX in library.unreadable:
        return
    before = library.files.get(_INDEX, _HEADING)
    if not before.startswith(_HEADING) and _MARK not in before:
        return
    own = "\n".join(line for line in before.split("\n") if not line.endswith(_MARK)).rstrip()
    exports = [
        f"from .{stem} import {name} as {name}{_MARK}"
        for name, (stem, *_) in library.homes.items()
        if stem.isidentifier() and not iskeyword(stem) and stem != _INDEX
    ]
    text = "\n".join([own, "", *exports]).strip("\n") + "\n"
    if text != library.files.get(_INDEX):
        write_atomically(folder / f"{_INDEX}.py", text)
