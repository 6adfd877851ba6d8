"""Finding the mesh files that a URDF names, and reading their convex hulls."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array
from caprig.robot.io.documents import read_bytes

_STL_HEADER = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_VERTEX_LINE = re.compile(
    rb"^[ \t]*(?:v|vertex)[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE | re.IGNORECASE
)


def find_mesh(name: str, urdf: Path, mesh_folder: str = "") -> Path:
    """`name` is a `package://` or `file://` address, or a path from the URDF or its `mesh_folder`."""
    if name.startswith("package://"):
        package, _, rest = name.removeprefix("package://").partition("/")
        places = [folder / rest for folder in _package_folders(package, urdf)]
        hint = f" Put the folder {package} beside the URDF, or source the ROS workspace that has it."
    else:
        path, hint = Path(name.removeprefix("file://")), ""
        places = [urdf.parent / mesh_folder / path, urdf.parent / mesh_folder / path.name]
    if found := next(filter(os.path.isfile, places), None):
        return found
    raise InputError(f"{urdf} needs the collision mesh {name}, which is not there.{hint}")


def hull_vertices(path: Path) -> Array:
    """(n, 3), of all the parts of an STL or OBJ file together."""
    if path.suffix.lower() not in (".stl", ".obj"):
        raise InputError(
            f"The collision mesh {path} is not STL or OBJ. Convert it, and name that in the URDF."
        )
    try:
        return _hull_vertices(read_bytes(path))
    except ValueError as error:
        raise InputError(f"The collision mesh {path} is damaged, or has no volume.") from error


@lru_cache(maxsize=64)
def _hull_vertices(content: bytes) -> Array:
    """MuJoCo's own readers refuse a text STL, and keep only the first part of an OBJ."""
    from scipy.spatial import ConvexHull, QhullError

    facets = int.from_bytes(content[_STL_HEADER - 4 : _STL_HEADER], "little")
    if facets and len(content) >= _STL_HEADER + facets * _STL_FACET.itemsize:
        points = (
            np.frombuffer(content, _STL_FACET, facets, _STL_HEADER)["corners"].reshape(-1, 3).astype(float)
        )
    else:
        points = np.array(_VERTEX_LINE.findall(content), float).reshape(-1, 3)
    try:
        vertices: Array = points[ConvexHull(points).vertices]
    except QhullError as error:
        raise ValueError("flat") from error
    return vertices


def _package_folders(package: str, urdf: Path) -> Iterator[Path]:
    for folder in urdf.parents:
        yield folder / package
        # A clone's folder need not have its package's name.
        manifest = folder / "package.xml"
        if manifest.is_file() and f"<name>{package}</name>".encode() in read_bytes(manifest):
            yield folder
    for variable, inner in (("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", "")):
        yield from (
            Path(root, inner, package) for root in os.environ.get(variable, "").split(os.pathsep) if root
        )
