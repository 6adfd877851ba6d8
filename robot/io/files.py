"""Writing files so that a crash never leaves half of one."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from caprig.robot.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` if the block ends without an error."""
    scratch = path.with_name(f".{path.stem}.{secrets.token_hex(4)}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_together(files: Mapping[Path, str]) -> None:
    """All are written out before any takes its place, in their order, so a full disk changes nothing."""
    with ExitStack() as stack:
        for path, text in reversed(list(files.items())):
            stack.enter_context(replacing(path)).write_bytes(text.encode(errors="replace"))


def slug(words: str) -> str:
    """For a file's name."""
    return "-".join(re.findall(r"[a-z0-9]+", words.lower()))[:40].strip("-")
