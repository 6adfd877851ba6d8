"""An object of any shape, given by its surface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh, hull_mesh
from caprig.robot.geometry.transforms import Array, Vec3, transform, turn_between, vec3
from caprig.robot.objects.cavities import find_cavity
from caprig.robot.objects.model import ConvexPart, Interior, ObjectModel, RestingPose
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.stability import resting_poses

_POSES_TRIED_FOR_A_CAVITY, _SIZES_KEPT = 4, 64
_FURNITURE = 0.15
_UP, _SIDES = np.array([0.0, 0.0, 1.0]), np.array([(1.0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


@dataclass(frozen=True, eq=False)
class MeshModel(ObjectModel):
    visual: TriangleMesh
    given_hulls: tuple[Array, ...] = ()

    shape = "mesh"

    @classmethod
    def centred(cls, mesh: TriangleMesh, hulls: Sequence[Array] = ()) -> Self:
        """With its frame moved to the centre of its extents, and its axes kept."""
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        centre = (low + high) / 2
        return cls(vec3(high - low), mesh.moved(transform(-centre)), tuple(hull - centre for hull in hulls))

    @property
    def mesh(self) -> TriangleMesh:
        return self.visual

    @cached_property
    def hulls(self) -> tuple[Array, ...]:
        """The corners of each convex piece that it collides as. Unless given, that is its own hull."""
        return self.given_hulls or (self.corners,)

    @cached_property
    def hull_meshes(self) -> list[TriangleMesh]:
        return [hull_mesh(corners) for corners in self.hulls]

    def resized(self, size: Vec3) -> ObjectModel:
        return self if np.allclose(size, self.size, rtol=0, atol=1e-9) else _stretched(self, size)

    @cached_property
    def hull(self) -> TriangleMesh:
        return hull_mesh(self.visual.vertices)

    @property
    def corners(self) -> Array:
        return self.hull.vertices

    @cached_property
    def bounds(self) -> ObjectModel:
        return Box(self.size)

    @cached_property
    def _field(self) -> Callable[[Array], Array]:
        # Commands that measure no distance need not load numba.
        from caprig.robot.geometry.distance_field import DistanceField

        return DistanceField(self.visual)

    def distance(self, points: Array) -> Array:
        return self._field(points)

    def reach(self, direction: Array) -> float:
        return float((self.corners @ direction).max())

    @cached_property
    def convex_parts(self) -> list[ConvexPart]:
        """Each is in its own principal axes, so that its `bounds` are snug."""
        parts = []
        for hull in self.hull_meshes:
            axes = np.linalg.eigh(np.cov(hull.sample(float(np.ptp(hull.vertices, axis=0).max()) / 15)[0].T))[
                1
            ]
            axes[:, 0] *= np.sign(np.linalg.det(axes))
            axes = min(np.eye(3), axes, key=lambda R: float(np.ptp(hull.vertices @ R, axis=0).prod()))
            turned = hull.moved(transform(rotation=axes.T))
            centre = (turned.vertices.min(axis=0) + turned.vertices.max(axis=0)) / 2
            parts.append(ConvexPart(MeshModel.centred(turned), transform(axes @ centre, axes)))
        return parts

    @cached_property
    def _moments(self) -> tuple[float, Array]:
        """The volume of its convex pieces, and their centre."""
        total, moment = 0.0, np.zeros(3)
        for hull in self.hull_meshes:
            corners = hull.vertices[hull.faces]
            volumes = np.linalg.det(corners) / 6
            total, moment = total + float(volumes.sum()), moment + volumes @ corners.sum(axis=1) / 4
        return total, moment / total

    @property
    def volume(self) -> float:
        return self._moments[0]

    @property
    def centre_of_mass(self) -> Array:
        return self._moments[1]

    @cached_property
    def resting_poses(self) -> list[RestingPose]:
        return resting_poses(hull_mesh(np.vstack(self.hulls)), self.centre_of_mass)

    @cached_property
    def interior(self) -> Interior | None:
        others = (pose.rotation for pose in self.resting_poses[:_POSES_TRIED_FOR_A_CAVITY])
        # A cupboard opens to one side, though it would never come to rest on its back.
        sides = [turn_between(axis, _UP) for axis in _SIDES] if max(self.size) > _FURNITURE else []
        return find_cavity(self.visual, [np.eye(3), *others]) or find_cavity(self.visual, sides)


@dataclass(frozen=True, eq=False, kw_only=True)
class StretchedModel(MeshModel):
    """It shares the original's decomposition, and is pickled as that and a size."""

    original: MeshModel

    @cached_property
    def hulls(self) -> tuple[Array, ...]:
        return tuple(hull * np.divide(self.size, self.original.size) for hull in self.original.hulls)

    def __reduce__(self) -> tuple[Any, ...]:
        return _stretched, (self.original, self.size)


@lru_cache(_SIZES_KEPT)
def _stretched(model: MeshModel, size: Vec3) -> MeshModel:
    vertices = model.visual.vertices * np.divide(size, model.size)
    return StretchedModel(size, replace(model.visual, vertices=vertices), original=model)
