"""Convex decompositions, kept on disk by a hash of the shape."""

import hashlib
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array
from caprig.robot.io.array_cache import store_arrays, stored_arrays
from caprig.robot.io.folders import cache_folder

_METHOD = ("decomposition.py", "topology.py")
"""The code that a stored result depends on."""


def cached_hulls(mesh: TriangleMesh, name: str) -> tuple[Array, ...]:
    """One process decomposes it while the others wait. Without a cache to write to, each does its own."""
    method = b"".join(Path(__file__).with_name(code).read_bytes() for code in _METHOD)
    shape = np.rint(mesh.vertices * 1e7).astype(np.int64).tobytes() + mesh.faces.astype(np.int32).tobytes()
    path = cache_folder() / "hulls" / f"{hashlib.sha256(method + shape).hexdigest()}.npz"
    return _stored(path) or _made(mesh, name, path)


def _stored(path: Path) -> tuple[Array, ...]:
    stored = stored_arrays(path)
    is_whole = stored.keys() >= {"corners", "starts"}
    return tuple(np.split(stored["corners"], stored["starts"])) if is_whole else ()


def _made(mesh: TriangleMesh, name: str, path: Path) -> tuple[Array, ...]:
    from filelock import FileLock
    from rich.console import Console
    from rich.progress import Progress

    from caprig.robot.assets.decomposition import decompose

    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        if stored := _stored(path):
            return stored
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task(f"Decomposing {name.replace('[', '(')}, once", total=1.0)
            hulls = decompose(mesh, lambda share: bar.update(task, completed=share))
        store_arrays(path, {"corners": np.vstack(hulls), "starts": np.cumsum([len(h) for h in hulls])[:-1]})
        return tuple(hulls)
