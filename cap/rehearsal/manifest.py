"""The list of the files that caprig left in a run folder, which tells them from the user's."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from caprig.cap.ownership import file_digest
from caprig.cap.reading import read_json
from caprig.robot.errors import InputError
from caprig.robot.io.documents import Record, Version
from caprig.robot.model.fingerprint import digest

MANIFEST = ".caprig-manifest.json"
MAX_RECORD_BYTES = 200_000_000
_LITTER = (".DS_Store", "__pycache__")
"""What Finder and Python leave in any folder that they open."""


class Manifest(Record):
    version: Version = 1
    files: dict[str, str]
    """The SHA-256 of each, by its path from the folder."""

    def foreign(self, folder: Path, name: str) -> Iterator[Path]:
        """The files at or under `name` that are not as caprig wrote them."""
        for path in _files_at(folder / name):
            if self.files.get(path.relative_to(folder).as_posix(), "") != file_digest(path):
                yield path


class _Setup(BaseModel):
    """Enough of a setup.json to know it as caprig's."""

    version: Version
    monitors: str
    program: str


def manifest_text(files: Mapping[str, bytes]) -> str:
    hashes = {name: digest(content) for name, content in files.items()}
    return json.dumps(Manifest(files=hashes).model_dump(), indent=1) + "\n"


def read_manifest(folder: Path, setup: str, policy: str, names: tuple[str, ...]) -> Manifest:
    """Empty if the folder holds no run. `names` are a run's files, of which `setup` and `policy` are two."""
    with suppress(InputError):
        if (folder / MANIFEST).exists():
            return read_json(folder / MANIFEST, Manifest, "manifest", MAX_RECORD_BYTES)
        # Up to 0.2 there was no manifest, and a save first cleared the folder of all these names.
        program = read_json(folder / setup, _Setup, "set-up", MAX_RECORD_BYTES).program
        paths = [path for name in names for path in _files_at(folder / name)]
        hashes = {path.relative_to(folder).as_posix(): file_digest(path) or "" for path in paths}
        return Manifest(files=hashes | {policy: digest(program.encode(errors="replace"))})
    return Manifest(files={})


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_dir() and not path.is_symlink():
        for child in sorted(path.iterdir()):
            if child.name not in _LITTER:
                yield from _files_at(child)
    elif path.is_symlink() or path.exists():
        yield path
