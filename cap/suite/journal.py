"""The results so far of a run that has not ended, so that the same command can take it up again."""

import fcntl
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from caprig.cap.ownership import require_signed
from caprig.cap.suite.results import Result
from caprig.robot.errors import InputError
from caprig.robot.io.documents import Record
from caprig.robot.io.files import write_atomically

PROGRESS = "progress.jsonl"
_SIGNATURE = rb'\A(\n\{"version":\d+,"task":|\Z)'
"""A run that is killed as it adds its first line leaves an empty file."""


class _Line(Record):
    version: Literal[1] = 1
    task: str
    key: str
    result: Result


class Journal:
    """`keys` has, for each task, a hash of all that its results depend on."""

    def __init__(self, folder: Path, keys: Mapping[str, str]) -> None:
        self._path, self._keys = folder / PROGRESS, keys

    def __enter__(self) -> Self:
        folder = self._path.parent
        with self._using():
            require_signed(self._path, _SIGNATURE)
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise InputError(f"Another suite is running in {folder}. Give this one its own --out.") from None
        except OSError:
            pass  # Some network file systems have no locks.
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def earlier(self, seeds: Collection[int]) -> Iterator[tuple[str, Result]]:
        for line in self._lines():
            if self._keys.get(line.task) == line.key and line.result.seed in seeds:
                yield line.task, line.result

    def add(self, task: str, result: Result) -> None:
        """An error is not kept, so that its episode is played again."""
        if not result.is_error:
            # The break comes first, since a run that was killed may have left half a line.
            with self._using(), self._path.open("ab") as file, suppress(ValueError):
                file.write(_text(_Line(task=task, key=self._keys[task], result=result)))

    def finish(self, seeds: Collection[int]) -> None:
        """What belongs to an interrupted run of other tasks or seeds stays."""
        rest = [
            _text(line)
            for line in self._lines()
            if line.task not in self._keys
            or (line.key == self._keys[line.task] and line.result.seed not in seeds)
        ]
        if rest:
            write_atomically(self._path, b"".join(rest))
        else:
            with self._using():
                self._path.unlink(missing_ok=True)

    def _lines(self) -> Iterator[_Line]:
        with self._using(), suppress(FileNotFoundError), self._path.open("rb") as file:
            for text in file:
                with suppress(ValidationError):
                    yield _Line.model_validate_json(text)

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot use {self._path}: {error.strerror or error}.") from error


def _text(line: _Line) -> bytes:
    """Raises ValueError on text that is not Unicode, which a program can put in an error's message."""
    return b"\n" + line.model_dump_json().encode()
