"""What every kind of shape must say about itself. All is in its own frame, at the centre of its extents."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh
from caprig.robot.geometry.transforms import Array, Vec3

_SURFACE_POINTS, _FINEST_SPACING = 1500, 0.0025


class RestingPose(NamedTuple):
    rotation: Array
    """Of the model on a level surface, at any one yaw."""
    chance: float
    """That it comes to rest like this."""


class ConvexPart(NamedTuple):
    model: "ObjectModel"
    T_whole_part: Array


class Interior(ABC):
    """A cavity. Its frame is the model's, turned so that it opens along +z."""

    R_model_interior: Array
    underside: float
    floor: float
    """The z of its deepest point."""
    rim: float
    """The z at which it would overflow."""
    centre: Array
    """(2,): the middle of its opening."""

    @abstractmethod
    def half_extents(self, z: float) -> Array:
        """(2,), of its outline at that level."""

    @abstractmethod
    def depth_within(self, points: Array, z: float) -> Array:
        """How far points (n, 2) lie within its outline at that level; negative outside."""

    def floor_under(self, points: Array) -> Array:
        """The z of the floor at points (n, 2). It is minus infinity at a wall too steep to rest on."""
        return np.where(self.depth_within(points, self.rim) > 0, self.floor, -np.inf)


@dataclass(frozen=True, eq=False)
class ObjectModel(ABC):
    size: Vec3
    """Its full extents."""

    shape: ClassVar[str]
    """What scene files and results call it."""
    kind: ClassVar[str] = "object"
    """What perception calls one that is in no catalogue."""
    round_axes: ClassVar[int] = 0
    """2 if it is round about its z, 3 for a ball."""
    is_symmetric: ClassVar[bool] = False
    """Half a turn about its z leaves it as it was."""
    ends_alike: ClassVar[bool] = False
    """It is the same upside down."""
    is_exact: ClassVar[bool] = True
    """False where only what a camera saw of it is known."""

    @property
    def centre_error(self) -> float:
        """How far the true centre may be from the model's, where a part of the object has not been seen."""
        return 0.0

    @property
    @abstractmethod
    def mesh(self) -> TriangleMesh: ...

    @abstractmethod
    def distance(self, points: Array) -> Array:
        """Signed distances (n,) from points (n, 3) to its surface, negative within the material."""

    @property
    @abstractmethod
    def volume(self) -> float:
        """Of its material."""

    @property
    @abstractmethod
    def resting_poses(self) -> list[RestingPose]:
        """Likeliest first. Those that its symmetry makes alike are given once."""

    @property
    @abstractmethod
    def bounds(self) -> "ObjectModel":
        """The box, cylinder or sphere that holds it."""

    def resized(self, size: Vec3) -> "ObjectModel":
        """The same shape with other extents."""
        return replace(self, size=size)

    @property
    def convex_parts(self) -> list[ConvexPart]:
        """What it collides as."""
        return [ConvexPart(self, np.eye(4))]

    @property
    def interior(self) -> Interior | None:
        return None

    @property
    def centre_of_mass(self) -> Array:
        return np.zeros(3)

    def reach(self, direction: Array) -> float:
        """How far it extends from its centre along a unit vector."""
        x, y, z = direction.tolist()
        if self.round_axes == 3:
            return self.size[0] / 2
        if self.round_axes == 2:
            return float(self.size[0] * math.hypot(x, y) + self.size[2] * abs(z)) / 2
        return float(self.size[0] * abs(x) + self.size[1] * abs(y) + self.size[2] * abs(z)) / 2

    @property
    def corners(self) -> Array:
        """(n, 3): points whose convex hull is its own."""
        return self.mesh.vertices

    @cached_property
    def surface(self) -> tuple[Array, Array]:
        """Evenly spread points (n, 3), and their outward normals."""
        area = float(np.linalg.norm(self.mesh.area_normals, axis=1).sum())
        return self.mesh.sample(max(math.sqrt(area / _SURFACE_POINTS), _FINEST_SPACING))[:2]
