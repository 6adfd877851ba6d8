"""Named arrays in the cache. A file that is missing, damaged or cannot be written only costs time."""

import os
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np


def stored_arrays(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        return {}


def store_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    scratch = path.with_suffix(f".{os.getpid()}.partial.npz")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            np.savez_compressed(scratch, **arrays)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
