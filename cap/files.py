"""Where caprig keeps its own files, and writing files so that a crash never leaves half of one."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from caprig.robot.errors import InputError

STATE_VARIABLE = "CAPRIG_STATE_DIR"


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


def cache_folder() -> Path:
    return _own_folder("CAPRIG_CACHE", "XDG_CACHE_HOME", ".cache")


def state_folder() -> Path:
    return _own_folder(STATE_VARIABLE, "XDG_STATE_HOME", ".local/state")


def _own_folder(variable: str, xdg_variable: str, default: str) -> Path:
    if own := os.environ.get(variable):
        return Path(own).expanduser()
    # The XDG specification says to ignore a relative path.
    xdg = Path(os.environ.get(xdg_variable, ""))
    return (xdg if xdg.is_absolute() else Path.home() / default) / "caprig"
