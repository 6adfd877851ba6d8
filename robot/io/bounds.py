"""Keeping to one folder, for a process that reads files on an agent's word."""

import os
from pathlib import Path

from caprig.robot.errors import InputError
from caprig.robot.io.folders import cache_folder, state_folder

_PACKAGE = Path(__file__).resolve().parents[2]
_BUILT_IN = [_PACKAGE / name for name in ("robot", "sim", "cap", "monitors", "skills")]
_folder: Path | None = None
_trusted: list[Path] = []


def keep_to(folder: Path) -> None:
    """From now on, in this process."""
    global _folder
    _folder = folder.resolve()


def trust(path: Path) -> None:
    """For files that the user named, and the agent did not: a foreign simulator's own."""
    _trusted.append(path.resolve())


def is_readable(path: Path) -> bool:
    own = [*_BUILT_IN, *_trusted, cache_folder().resolve(), state_folder().resolve()] if _folder else []
    return _folder is None or any(_real(path).is_relative_to(root) for root in (_folder, *own))


def require_readable(path: Path) -> None:
    if not is_readable(path):
        raise InputError(_outside(path))


def require_within(path: Path) -> None:
    """For what may be written to. Links are followed, also those inside a folder."""
    if _folder is None:
        return
    inner = (Path(parent, name) for parent, *kinds in os.walk(path) for names in kinds for name in names)
    for one in (
        path,
        *(one for one in (inner if _real(path).is_relative_to(_folder) else ()) if one.is_symlink()),
    ):
        if not _real(one).is_relative_to(_folder):
            raise InputError(_outside(one))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _outside(path: Path) -> str:
    return f"{path} is outside {_folder}, the folder that `caprig mcp` keeps to."
