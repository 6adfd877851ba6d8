"""Finding the mesh files that a URDF names, and reading their convex hulls."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from caprig.robot.assets.mesh_reader import AssetError, Sources, read_mesh
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array
from caprig.robot.io.documents import read_bytes

_EMPTY_STL = re.compile(rb".{80}(\0{4})?|\s*solid[^\n]*\s*endsolid[^\n]*\s*", re.DOTALL)
"""CAD exporters write one for a link that is only a frame."""


def find_mesh(name: str, urdf: Path, mesh_folder: str = "", what: str = "collision mesh") -> Path:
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
    raise InputError(f"{urdf} needs the {what} {name}, which is not there.{hint}")


def hull_vertices(path: Path) -> Array:
    """(n, 3), of all the parts of a mesh file together. An STL file with no facets has none."""
    return _hull_vertices(path, read_bytes(path))


@lru_cache(maxsize=64)
def _hull_vertices(path: Path, content: bytes) -> Array:
    """The content is there to tell a changed file."""
    from scipy.spatial import ConvexHull, QhullError

    if path.suffix.lower() == ".stl" and _EMPTY_STL.fullmatch(content):
        return np.empty((0, 3))
    try:
        points = np.vstack([patch.vertices for patch in read_mesh(path, Sources(), with_colors=False)])
        vertices: Array = points[ConvexHull(points).vertices]
    except AssetError as error:
        raise InputError(f"The collision mesh {error}.") from error
    except QhullError as error:
        raise InputError(f"The collision mesh {path} is damaged, or has no volume.") from error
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
