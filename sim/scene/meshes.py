"""Mesh files. Each object of an OBJ file is a part of its own, which collides as its convex hull."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.transforms import Array, rotation_from_quaternion

MOST_PARTS = 256
_THINNEST = 1e-3
"""As a share of the whole mesh's length. A flatter part has no hull to collide with."""


@dataclass(frozen=True, eq=False)
class MeshPart:
    vertices: Array
    """(n, 3), in the file's own frame."""
    triangles: NDArray[np.intp]

    @property
    def volume(self) -> float:
        """Of its hull."""
        from scipy.spatial import ConvexHull

        return float(ConvexHull(self.vertices).volume)


@cache
def mesh_parts(file: Path) -> tuple[MeshPart, ...]:
    """Of an STL or OBJ file."""
    parts = _objects(file) if file.suffix.lower() == ".obj" else []
    if len(parts) < 2:
        return (_as_one(file),)
    length = np.ptp(np.vstack([part.vertices for part in parts]), axis=0).max()
    solid = tuple(part for part in parts if _thickness(part.vertices) > _THINNEST * length)
    if len(solid) > MOST_PARTS:
        raise ValueError(f"{file} has {len(solid)} objects, and a mesh may have {MOST_PARTS}")
    if not solid:
        raise ValueError(f"the {len(parts)} objects of {file} are all flat. Join them into one")
    return solid


def mesh_bounds(file: Path) -> tuple[Array, Array]:
    """The lowest and highest corner, in the file's own frame."""
    vertices = np.vstack([part.vertices for part in mesh_parts(file)])
    return vertices.min(axis=0), vertices.max(axis=0)


def _objects(file: Path) -> list[MeshPart]:
    """MuJoCo would keep only the first."""
    points: list[tuple[float, float, float]] = []
    groups: list[list[tuple[int, ...]]] = [[]]
    try:
        for key, *words in filter(None, map(str.split, file.read_text(errors="replace").splitlines())):
            if key == "v":
                x, y, z = map(float, words[:3])
                points.append((x, y, z))
            elif key == "o":
                groups.append([])
            elif key == "f":
                numbers = (int(word.split("/")[0]) for word in words)
                first, *rest = (number - 1 if number > 0 else len(points) + number for number in numbers)
                groups[-1] += [(first, *rest[k : k + 2]) for k in range(len(rest) - 1)]
        vertices, parts = np.array(points), []
        if not np.isfinite(vertices).all():
            raise ValueError("a vertex is not finite")
        for triangles in filter(None, groups):
            used, renumbered = np.unique(triangles, return_inverse=True)
            parts.append(MeshPart(vertices[used], renumbered.reshape(-1, 3)))
    except (OSError, ValueError, IndexError, OverflowError) as error:
        raise ValueError(f"{file} is not an STL or OBJ mesh that can be read ({error})") from error
    return parts


def _thickness(vertices: Array) -> float:
    thinnest = np.linalg.eigh(np.cov(vertices.T, bias=True))[1][:, 0]
    return float(np.ptp(vertices @ thinnest))


def _as_one(file: Path) -> MeshPart:
    spec = mujoco.MjSpec()
    spec.add_mesh(name="mesh", file=str(file))
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname="mesh")
    try:
        model = spec.compile()
    except ValueError as error:
        cause = str(error).strip().splitlines()[0].removeprefix("Error: ")
        raise ValueError(f"{file} is not an STL or OBJ mesh that MuJoCo reads ({cause})") from error
    # MuJoCo moves the vertices into their frame of inertia.
    rotation = rotation_from_quaternion(model.mesh_quat[0][[1, 2, 3, 0]])
    return MeshPart(model.mesh_vert @ rotation.T + model.mesh_pos[0], model.mesh_face.astype(np.intp))
