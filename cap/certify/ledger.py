"""This user's attempts at a certificate, one file each. It is what makes a second try cost more."""

import os
from datetime import UTC, datetime
from pathlib import Path

from caprig.cap.certify.bindings import mesh_digests
from caprig.cap.program.source import fingerprint
from caprig.cap.rehearsal.documents import Document, to_json
from caprig.cap.rehearsal.episode import start_world
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.conditions.terms import conjuncts
from caprig.robot.errors import InputError
from caprig.robot.io.folders import STATE_VARIABLE, state_folder
from caprig.robot.model.fingerprint import digest


class Ledger:
    """An attempt counts against its program and against its task, so changing one does not reset it."""

    def __init__(self, source: str, setup: Setup) -> None:
        self._root = state_folder() / "attempts"
        self._folders = self._root / f"task-{_task_digest(setup)}", self._root / fingerprint(source)

    def next_attempt(self) -> int:
        try:
            paths = [path for folder in self._folders for path in _files_in(folder)]
        except OSError as error:
            raise self._unusable(error) from error
        taken = (int(path.stem) for path in paths if path.suffix == ".json" and path.stem.isdecimal())
        return 1 + max(taken, default=0)

    def claim(self, attempt: int, plan: Document) -> bool:
        """False if another process took that number first. The files' names are what counts."""
        try:
            for folder in self._folders:
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    file = (folder / f"{attempt}.json").open("x", encoding="utf-8")
                except FileExistsError:
                    return False
                with file:
                    file.write(to_json({"started": timestamp(), **plan}))
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise self._unusable(error) from error
        return True

    def _unusable(self, error: OSError) -> InputError:
        return InputError(
            f"Cannot record the attempt in {self._root}: {error.strerror}. "
            f"Set {STATE_VARIABLE} to a folder that you can write to, and keep it."
        )


def _files_in(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except FileNotFoundError:
        return []


def _task_digest(setup: Setup) -> str:
    """Of the goal's meaning on one layout and of the objects, however either is spelt or ordered."""
    _, goal = start_world(setup, 0)
    demands = sorted({str(part) for part in conjuncts(goal.condition)}) if goal else []
    objects = sorted(digest(entry.essence()) for entry in setup.scene.objects)
    return digest([demands, objects, mesh_digests(setup.scene)])


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
