"""Downloads the embedded model once and keeps it, converted, in a cache."""

import fcntl
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import track

from caprig.robot.errors import InputError, ServiceError
from caprig.robot.io.files import replacing
from caprig.robot.io.folders import cache_folder


@dataclass(frozen=True)
class Checkpoint:
    """A model on the Hugging Face hub, with its size in bytes before and after conversion."""

    repository: str
    download_bytes: int
    converted_bytes: int
    revision: str = "main"

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


EMBEDDED = Checkpoint(
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    3_425_000_000,
    1_020_000_000,
    "31b70e2e869a7173562077fd711b654946d38674",
)


def cached_weights(checkpoint: Checkpoint) -> Path:
    """The checkpoint's GGUF file, made now if need be. A file by that name is always complete."""
    target = cache_folder() / "models" / f"{checkpoint.name}-Q4_0.gguf"
    try:
        if not target.exists():
            with _locked(target.with_suffix(".lock")):
                if not target.exists():
                    _build(checkpoint, target)
    except OSError as error:
        raise InputError(
            f"Cannot keep the model in {target.parent}: {error.strerror or error}. "
            "Set CAPRIG_CACHE to another folder."
        ) from error
    return target


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The kernel frees this lock when its holder ends, however it ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for another caprig process that is fetching the model.", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _build(checkpoint: Checkpoint, target: Path) -> None:
    from caprig.cap.models.embedded.convert import CHECKPOINT_FILES, convert

    # The folder outlives Ctrl-C, so a finished download is not repeated; a killed run's scraps are swept.
    work = target.with_suffix(".download")
    for scrap in [*work.rglob("*.incomplete"), *target.parent.glob(f".{target.stem}.*.partial.gguf")]:
        scrap.unlink()
    _require_room(checkpoint, work)
    print(
        f"Downloading {checkpoint.repository} once: {_size(checkpoint.download_bytes)}, "
        f"kept as {_size(checkpoint.converted_bytes)} in {target.parent}",
        file=sys.stderr,
    )
    for filename in CHECKPOINT_FILES:
        _download(checkpoint, filename, work)
    try:
        with replacing(target) as scratch:
            convert(work, scratch, _with_progress_bar)
    except (ValueError, KeyError) as error:
        shutil.rmtree(work)
        raise ServiceError(f"The download of {checkpoint.name} is damaged ({error}). Try again.") from error
    shutil.rmtree(work)


def _with_progress_bar(tensors: list[str]) -> Iterable[str]:
    return track(tensors, "Converting", console=Console(stderr=True))


def _require_room(checkpoint: Checkpoint, work: Path) -> None:
    downloaded = sum(file.stat().st_size for file in work.glob("*") if file.is_file())
    needed = checkpoint.download_bytes + checkpoint.converted_bytes - downloaded
    free = shutil.disk_usage(work.parent).free
    if free < needed:
        raise InputError(
            f"Preparing {checkpoint.name} needs {_size(needed)} in {work.parent}, and {_size(free)} is free. "
            "Make room, or set CAPRIG_CACHE to another folder."
        )


def _download(checkpoint: Checkpoint, filename: str, folder: Path) -> None:
    from httpx2 import HTTPError
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(checkpoint.repository, filename, revision=checkpoint.revision, local_dir=folder)
    except (HTTPError, errors.XetDownloadError, OSError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            raise  # The disk's fault, not the hub's.
        cause = str(error).strip().partition("\n")[0]
        raise ServiceError(
            f"Cannot download {checkpoint.repository}: {cause} Without the hub, pass --model FILE.gguf."
        ) from error


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
