"""Named arrays in the cache. A file that is missing, damaged or cannot be written only costs time."""

import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.io.files import replacing


def stored_arrays(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        return {}


def store_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with suppress(InputError), replacing(path) as scratch:
        np.savez_compressed(scratch, **arrays)
