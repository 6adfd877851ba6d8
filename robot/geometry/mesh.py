"""Triangle meshes: what the camera sees of a shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.transforms import Array, apply, cross

Faces = NDArray[np.int32]
Colors = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    """Without a texture, whoever draws it gives it one colour."""

    vertices: Array
    """(n, 3)."""
    faces: Faces
    """(m, 3), anticlockwise seen from outside."""
    uv: NDArray[np.float32] | None = None
    """(n, 2) in the texture, from 0 to 1, with v upwards as in an OBJ file."""
    texture: Colors | None = None
    """(height, width, 3), RGB."""

    @cached_property
    def area_normals(self) -> Array:
        """(m, 3): each face's outward normal times its area."""
        a, b, c = self.vertices[self.faces.T]
        return np.asarray(cross(b - a, c - a) / 2)

    @cached_property
    def normals(self) -> Array:
        return np.asarray(
            self.area_normals / np.maximum(np.linalg.norm(self.area_normals, axis=1), 1e-18)[:, None]
        )

    def moved(self, T_new_old: Array) -> "TriangleMesh":
        return replace(self, vertices=apply(T_new_old, self.vertices))

    def sample(self, spacing: float) -> tuple[Array, Array, Colors | None]:
        """Points about `spacing` apart, their outward normals, and the texture's colours there."""
        areas = np.linalg.norm(self.area_normals, axis=1)
        count = max(round(float(areas.sum()) / spacing**2), 8)
        steps = np.arange(count) + 0.5
        face = np.searchsorted(np.cumsum(areas), steps / count * areas.sum()).clip(0, len(areas) - 1)
        # The plastic number's sequence spreads points evenly, with no seed.
        u, v = steps * 0.7548776662 % 1, steps * 0.5698402910 % 1
        u, v = np.where(u + v > 1, (1 - u, 1 - v), (u, v))
        weights = np.column_stack([1 - u - v, u, v])[..., None]
        points = (self.vertices[self.faces[face]] * weights).sum(axis=1)
        normals = self.normals[face]
        if self.uv is None or self.texture is None:
            return points, normals, None
        return points, normals, self.colors_at((self.uv[self.faces[face]] * weights).sum(axis=1))

    def colors_at(self, uv: Array) -> Colors:
        assert self.texture is not None
        across, up = (uv % 1).T
        height, width = self.texture.shape[:2]
        rows, columns = ((1 - up) * height).astype(int), (across * width).astype(int)
        return np.asarray(self.texture[rows.clip(0, height - 1), columns.clip(0, width - 1)])


def joined(meshes: Sequence[TriangleMesh]) -> TriangleMesh:
    """Their shapes as one, without textures."""
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = np.vstack([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)])
    return TriangleMesh(np.vstack([mesh.vertices for mesh in meshes]), faces.astype(np.int32))


def lofted(rings: Array) -> TriangleMesh:
    """The skin over rings (rings, corners, 3) that run anticlockwise about z, from the underside's middle
    outwards and up. A ring of no size closes an end."""
    count, corners, _ = rings.shape
    here = np.arange((count - 1) * corners)
    beside = here - here % corners + (here + 1) % corners
    faces = np.vstack(
        [
            np.column_stack([here, beside, beside + corners]),
            np.column_stack([here, beside + corners, here + corners]),
        ]
    )
    mesh = TriangleMesh(np.ascontiguousarray(rings.reshape(-1, 3), float), faces.astype(np.int32))
    return replace(mesh, faces=mesh.faces[np.abs(mesh.area_normals).sum(axis=1) > 1e-14])


def revolved(profile: Sequence[tuple[float, float]], corners: int = 24) -> TriangleMesh:
    """The profile's (radius, z) points turned about z."""
    angles = np.arange(corners) * 2 * np.pi / corners
    # Half of the polygon's error lies outside the circle.
    circle = np.column_stack([np.cos(angles), np.sin(angles)]) * 2 / (1 + np.cos(np.pi / corners))
    return lofted(
        np.array([np.column_stack([radius * circle, np.full(corners, z)]) for radius, z in profile])
    )


def squared(profile: Sequence[tuple[float, float, float]]) -> TriangleMesh:
    """Like `revolved`, with rectangles: each point is half the length, half the width, and z."""
    signs = np.array([(1, 1, 1), (-1, 1, 1), (-1, -1, 1), (1, -1, 1)])
    return lofted(np.array(profile)[:, None] * signs)


def hull_mesh(points: Array) -> TriangleMesh:
    from scipy.spatial import ConvexHull

    hull = ConvexHull(points[ConvexHull(points).vertices])
    mesh = TriangleMesh(np.array(hull.points, float), hull.simplices.astype(np.int32))
    inwards = np.einsum("ij,ij->i", mesh.area_normals, hull.equations[:, :3]) < 0
    return replace(mesh, faces=np.where(inwards[:, None], mesh.faces[:, ::-1], mesh.faces))
