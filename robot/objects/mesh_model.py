"""An object of any shape, given by its surface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh, hull_mesh
from caprig.robot.geometry.transforms import Array, transform, vec3
from caprig.robot.objects.cavities import find_cavity
from caprig.robot.objects.model import ConvexPart, Interior, ObjectModel, RestingPose
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.stability import resting_poses

_POSES_TRIED_FOR_A_CAVITY = 4


@dataclass(frozen=True, eq=False)
class MeshModel(ObjectModel):
    visual: TriangleMesh
    hulls: tuple[Array, ...] = ()
    """The corners of each convex piece that it collides as. Without any it collides as its own hull."""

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
        for corners in self.hulls or (self.corners,):
            hull = hull_mesh(corners)
            axes = np.linalg.eigh(np.cov(hull.sample(float(np.ptp(corners, axis=0).max()) / 15)[0].T))[1]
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
        for hull in map(hull_mesh, self.hulls) if self.hulls else [self.hull]:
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
        return resting_poses(self.hull, self.centre_of_mass)

    @cached_property
    def interior(self) -> Interior | None:
        others = (pose.rotation for pose in self.resting_poses[:_POSES_TRIED_FOR_A_CAVITY])
        return find_cavity(self.visual, [np.eye(3), *others])
