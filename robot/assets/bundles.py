"""An asset's files together: where their copies go, and their hash."""

import os
from pathlib import Path

from caprig.robot.assets.loading import load_asset
from caprig.robot.io.documents import read_bytes
from caprig.robot.model.fingerprint import digest


def copy_names(file: Path, stem: str) -> dict[str, Path]:
    """Each file by the name of its copy, the main one first. A built-in asset has none.

    Several go into a folder, laid out as they are, so that they find each other.
    """
    files = [Path(os.path.normpath(path)) for path in load_asset(file).files]
    if len(files) <= 1:
        return {f"{stem}-{path.name}": path for path in files}
    root = os.path.commonpath([path.parent for path in files])
    return {f"{stem}/{path.relative_to(root).as_posix()}": path for path in files}


def asset_digest(file: Path) -> str:
    """It does not depend on where the files are."""
    digests = [digest(read_bytes(path)) for path in load_asset(file).files]
    return digests[0] if len(digests) == 1 else digest(digests or str(file))
