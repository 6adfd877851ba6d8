"""Which files are caprig's to replace: those that it wrote, and that nobody has changed since."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from caprig.robot.errors import InputError
from caprig.robot.io.files import replacing, write_together
from caprig.robot.io.folders import state_folder
from caprig.robot.model.fingerprint import digest

_HEAD_BYTES = 1024
"""Enough to hold the opening tags of a page or of a JUnit report."""


class NotOursError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is in the way: caprig did not write it, or it has been changed since. "
            "Move it, or write somewhere else."
        )


def file_digest(path: Path) -> str | None:
    """None for a link, a folder or whatever else caprig does not write."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_replaceable(path: Path) -> None:
    """For a single file whose name the user chose. A run folder has a manifest of its own."""
    if not os.path.lexists(path):
        return
    with suppress(OSError):
        if _receipt(path).read_text() == file_digest(path):
            return
    raise NotOursError(path)


def require_signed(path: Path, signature: bytes) -> None:
    """For a format that says who wrote it. `signature` is a pattern to find near the file's start."""
    if not os.path.lexists(path):
        return
    if path.is_file() and not path.is_symlink():
        with path.open("rb") as file:
            if re.search(signature, file.read(_HEAD_BYTES)):
                return
    raise NotOursError(path)


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Like `replacing`, but only in the place of nothing or of caprig's own earlier output."""
    require_replaceable(path)
    with replacing(path) as scratch:
        yield scratch
    record_output(path)


def write_output(path: Path, content: str | bytes) -> None:
    with output_file(path) as scratch:
        scratch.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def write_outputs(files: Mapping[Path, str]) -> None:
    """All of them or none."""
    for path in files:
        require_replaceable(path)
    write_together(files)
    for path in files:
        record_output(path)


def record_output(path: Path) -> None:
    # Without a receipt the file is merely not replaced next time, so a read-only home is no error.
    with suppress(OSError):
        receipt = _receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_text(file_digest(path) or "")


def _receipt(path: Path) -> Path:
    """It is kept with the user's state, so that no stray file appears beside the output."""
    return state_folder() / "written" / digest(os.fsencode(path.parent.resolve() / path.name))
