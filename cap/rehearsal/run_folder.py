"""The folder in which a command leaves its files, all at once and without losing earlier ones."""

import fcntl
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from caprig.cap.ownership import NotOursError
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.manifest import MANIFEST, manifest_text, read_manifest
from caprig.robot.errors import InputError
from caprig.robot.io.files import slug

POLICY, ANIMATION, RESULT = "policy.py", "episode.gif", "result.json"
CERTIFICATE, CERTIFIED = "certificate.json", "certified"
SETUP, SETUP_FILES, REPORT = "setup.json", "setup-files", "report.html"
_STAGED, _LANDING, _EARLIER = ".caprig-staged", ".caprig-landing", "earlier"
_SCRATCH, _POLICY_STAYS = ".caprig-partial-", "policy-stays"
_CONTENTS = (
    MANIFEST,
    POLICY,
    SETUP,
    SETUP_FILES,
    "attempts",
    "traces",
    ANIMATION,
    REPORT,
    CERTIFIED,
    CERTIFICATE,
    RESULT,
)
"""The result comes last, so a folder that has one is whole."""


RUNS = "runs"


def default_folder(words: str) -> Path:
    return Path(RUNS) / f"{datetime.now():%Y%m%d-%H%M%S}-{slug(words) or 'run'}"


def require_writable(folder: Path) -> None:
    """Say so before the work, not after it."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}: {nearest} is not a folder.")
    with _writing(folder), tempfile.TemporaryFile(dir=nearest):
        pass


def require_run_folder(folder: Path, source: str | None = None) -> None:
    """Before the work: a run can be saved here. `source` is the program to be saved, if that is known."""
    require_writable(folder)
    recover(folder)
    with _writing(folder):
        _policy_stays(folder, source)


def save(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """An earlier run in the folder moves to `earlier/N` in it. A file of the user's is never touched."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            _land(folder)
            for stale in folder.glob(f"{_SCRATCH}*"):
                shutil.rmtree(stale, ignore_errors=True)
            try:
                _stage(folder, files)
                _land(folder)
            finally:
                # Ctrl-C may have come between two renames.
                _land(folder)


def recover(folder: Path) -> None:
    """Finish a save that was killed after all its files were written."""
    if any(os.path.lexists(folder / name) for name in (_STAGED, _LANDING)):
        with _writing(folder), _locked(folder):
            _land(folder)


def _policy_stays(folder: Path, source: str | bytes | None) -> bool:
    """Whether `policy.py` is the user's file of this very program. Any other of theirs is refused."""
    names = tuple(name for name in _CONTENTS if name != MANIFEST)
    manifest, stays = read_manifest(folder, SETUP, POLICY, names), False
    for name in names:
        for path in manifest.foreign(folder, name):
            with suppress(InputError):
                stays = path == folder / POLICY and read_program(path) == source
            if not stays or name != POLICY:
                raise NotOursError(path)
    return stays


def _stage(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """All that needs room on the disk. Its last step commits the save."""
    stays = _policy_stays(folder, files.get(POLICY))
    contents = {
        name: content.encode(errors="replace") if isinstance(content, str) else content
        for name, content in files.items()
        if not (stays and name == POLICY)
    }
    contents[MANIFEST] = manifest_text(contents).encode()
    if stays:
        contents[_POLICY_STAYS] = b""
    with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch:
        (staged := Path(scratch, "run")).mkdir()
        (staged / _EARLIER).mkdir()
        for name, content in contents.items():
            (path := staged / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        if _outgoing(folder, staged):
            (folder / _EARLIER).mkdir(exist_ok=True)
        staged.rename(folder / _STAGED)


def _outgoing(folder: Path, staged: Path) -> list[str]:
    staying = POLICY if (staged / _POLICY_STAYS).exists() else None
    return [name for name in _CONTENTS if name != staying and os.path.lexists(folder / name)]


def _land(folder: Path) -> None:
    """Renames only, and it can be taken up again after any of them."""
    staged, landing = folder / _STAGED, folder / _LANDING
    if staged.is_dir():
        for name in reversed(_outgoing(folder, staged)):
            (folder / name).rename(staged / _EARLIER / name)
        staged.rename(landing)
    if landing.is_dir():
        if any(landing.glob(f"{_EARLIER}/*")):
            shelves = (folder / _EARLIER / str(number) for number in itertools.count(1))
            (landing / _EARLIER).rename(next(path for path in shelves if not os.path.lexists(path)))
        for name in _CONTENTS:
            if (landing / name).exists():
                (landing / name).rename(folder / name)
        shutil.rmtree(landing)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error
