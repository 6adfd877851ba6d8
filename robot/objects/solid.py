"""An object's model at a pose: what the simulator builds, perception fits and the planner avoids."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from caprig.robot.geometry.transforms import Array, Vec3, apply, invert, yaw_of
from caprig.robot.objects.model import Interior, ObjectModel

_UP = np.array([0.0, 0.0, 1.0])
_STANDING = 0.9
"""The cosine of the largest tilt at which an axis still counts as vertical."""


@dataclass(frozen=True, eq=False)
class Solid:
    model: ObjectModel
    T_base_solid: Array
    """Of the centre of its extents."""

    @property
    def shape(self) -> str:
        return self.model.shape

    @property
    def size(self) -> Vec3:
        return self.model.size

    @property
    def position(self) -> Array:
        return self.T_base_solid[:3, 3]

    @property
    def rotation(self) -> Array:
        return self.T_base_solid[:3, :3]

    @property
    def yaw(self) -> float:
        return yaw_of(self.rotation)

    @property
    def tilt(self) -> float:
        """The angle between its own z and the vertical."""
        return math.acos(max(-1.0, min(1.0, self.T_base_solid[2, 2])))

    @property
    def centre_of_mass(self) -> Array:
        return apply(self.T_base_solid, self.model.centre_of_mass)

    @property
    def is_round(self) -> bool:
        """Seen from above, as it stands."""
        axes = self.model.round_axes
        return axes == 3 or (axes == 2 and bool(abs(self.T_base_solid[2, 2]) > _STANDING))

    @property
    def rolls(self) -> bool:
        """A ball, or a cylinder on its side."""
        return self.model.round_axes == 3 or (self.model.round_axes == 2 and not self.is_round)

    @cached_property
    def bottom(self) -> float:
        return float(self.position[2]) - self.reach(-_UP)

    @cached_property
    def top(self) -> float:
        return float(self.position[2]) + self.reach(_UP)

    @cached_property
    def radius(self) -> float:
        """The radius of a vertical cylinder through its centre that holds it."""
        if self.model.round_axes:
            return (
                math.hypot(self.size[0], self.size[2] * math.sin(self.tilt) * (self.model.round_axes == 2))
                / 2
            )
        return float(np.linalg.norm(self.model.corners @ self.rotation[:2].T, axis=1).max())

    @cached_property
    def surface(self) -> tuple[Array, Array]:
        """Evenly spread points (n, 3), and their outward normals."""
        points, normals = self.model.surface
        return apply(self.T_base_solid, points), normals @ self.rotation.T

    def at(self, T_base_solid: Array) -> Self:
        return replace(self, T_base_solid=T_base_solid)

    def to_local(self, points_base: Array) -> Array:
        return apply(invert(self.T_base_solid), points_base)

    def reach(self, direction: Array) -> float:
        """How far it extends from its centre along a unit vector."""
        return self.model.reach(direction @ self.rotation)

    def distance(self, points_base: Array) -> Array:
        """Signed distances (n,) from points (n, 3) to its surface, negative within the material."""
        return self.model.distance(self.to_local(points_base))

    def hull(self) -> "Solid":
        """The box, cylinder or sphere that holds it."""
        return Solid(self.model.bounds, self.T_base_solid)

    def convex_parts(self) -> list["Solid"]:
        """What it collides as, posed in its own frame."""
        return [Solid(*part) for part in self.model.convex_parts]

    @property
    def is_container(self) -> bool:
        """Whichever way up it is."""
        return self.model.interior is not None

    @property
    def opens_upwards(self) -> bool:
        """It is a container, and stands so that it can hold something."""
        return self.is_container and bool(self.T_base_interior[2, 2] > _STANDING)

    # The rest is for containers.

    @property
    def interior(self) -> Interior:
        assert self.model.interior
        return self.model.interior

    @property
    def T_base_interior(self) -> Array:
        T = self.T_base_solid.copy()
        T[:3, :3] = self.rotation @ self.interior.R_model_interior
        return T

    @property
    def opening_centre(self) -> Array:
        """The middle of its opening, at the rim."""
        return apply(self.T_base_interior, np.append(self.interior.centre, self.interior.rim))

    @property
    def floor(self) -> float:
        """The height of the deepest point inside it."""
        return float(apply(self.T_base_interior, np.append(self.interior.centre, self.interior.floor))[2])

    def inner_half(self, height: float) -> Array:
        """Half extents (2,) of its inner outline at `height` above its underside."""
        return self.interior.half_extents(self.interior.underside + height)

    def depth_inside(self, points_base: Array, height: float = math.inf) -> Array:
        """How far points (n, 3) lie within its inner outline at that `height`; negative outside."""
        flat = apply(invert(self.T_base_interior), points_base)[:, :2]
        return self.interior.depth_within(flat, self.interior.underside + height)

    def depth_in_cavity(self, points_base: Array) -> Array:
        """How far points (n, 3) are from its walls and its opening, whichever way it opens."""
        heights = apply(invert(self.T_base_interior), points_base)[:, 2]
        ends = np.minimum(self.interior.rim - heights, heights - self.interior.underside)
        return np.asarray(np.minimum(self.depth_inside(points_base), ends))

    def over_floor(self, points_base: Array) -> Array:
        """How far points (n, 3) are above its floor; infinite where no floor is under them."""
        points = apply(invert(self.T_base_interior), points_base)
        return np.asarray(points[:, 2] - self.interior.floor_under(points[:, :2]))
