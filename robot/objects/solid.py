"""The shapes that the simulator builds, perception fits and the planner avoids."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from caprig.robot.geometry.transforms import Array, Vec3, apply, invert, rotation_from_rpy, transform, yaw_of

# A `mesh` is any other shape; outside the simulator it stands for its bounding box.
Shape = Literal["box", "cylinder", "sphere", "bowl", "tray", "drawer", "mesh"]

WALL = 0.004
"""Thickness of the walls and floor of a bowl or tray."""
BOWL_FLARE = 0.2
"""How far a bowl's wall leans out, per unit of height."""
_BOWL_STAVES = 16


@dataclass(frozen=True, eq=False)
class Solid:
    """A shape with its full extents along its own axes, and the pose of its centre."""

    shape: Shape
    size: Vec3
    T_base_solid: Array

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
    def is_container(self) -> bool:
        return self.shape in ("bowl", "tray", "drawer")

    @property
    def attached(self) -> tuple["Solid", ...]:
        """Boxes that belong to it and lie outside its extents, such as a drawer's cabinet."""
        return ()

    @property
    def is_round(self) -> bool:
        """Seen from above, as it stands."""
        upright = abs(self.T_base_solid[2, 2]) > 0.9
        return self.shape == "sphere" or (self.shape in ("cylinder", "bowl") and bool(upright))

    @property
    def rolls(self) -> bool:
        """A ball, or a cylinder on its side."""
        return self.shape == "sphere" or (self.shape == "cylinder" and not self.is_round)

    @cached_property
    def bottom(self) -> float:
        return float(self.position[2]) - self.reach(np.array([0.0, 0.0, 1.0]))

    @property
    def top(self) -> float:
        return 2 * float(self.position[2]) - self.bottom

    @cached_property
    def radius(self) -> float:
        """The radius of a vertical cylinder through its centre that holds it."""
        if self.shape == "sphere":
            return self.size[0] / 2
        if self.shape in ("cylinder", "bowl"):
            return math.hypot(self.size[0], self.size[2] * math.sin(self.tilt)) / 2
        return float(np.linalg.norm((_CORNERS * self.size) @ self.rotation[:2].T, axis=1).max())

    def at(self, T_base_solid: Array) -> Self:
        return replace(self, T_base_solid=T_base_solid)

    def to_local(self, points_base: Array) -> Array:
        return apply(invert(self.T_base_solid), points_base)

    def reach(self, direction: Array) -> float:
        """How far it extends from its centre along a unit vector."""
        x, y, z = (direction @ self.rotation).tolist()
        if self.shape == "sphere":
            return self.size[0] / 2
        if self.shape in ("cylinder", "bowl"):
            return float(self.size[0] * math.hypot(x, y) + self.size[2] * abs(z)) / 2
        return float(self.size[0] * abs(x) + self.size[1] * abs(y) + self.size[2] * abs(z)) / 2

    def distance(self, points_base: Array) -> Array:
        """Signed distances (n,) from points (n, 3) to its surface, negative within the material."""
        points = self.to_local(points_base)
        half = np.array(self.size) / 2
        if self.shape == "sphere":
            return _length(points) - self.size[0] / 2
        if self.shape == "cylinder":
            return box_distance(_radial(points), half[1:])
        if self.shape == "bowl":
            profile = _radial(points)
            foot = np.array([self.inner_half(0.0)[0] + WALL / 2, WALL / 2 - half[2]])
            ends = np.array([0.0, foot[1]]), half[1:] - WALL / 2
            floor, wall = (_segment_distance(profile, foot, end) for end in ends)
            return np.minimum(floor, wall) - WALL / 2
        outer = box_distance(points, half)
        if self.shape == "tray":
            hollow = box_distance(points - (0, 0, half[2] + WALL), half * (1, 1, 2) - (WALL, WALL, 0))
            return np.maximum(outer, -hollow)
        return outer

    def inner_half(self, height: float) -> Array:
        """Half extents (2,) of a container's inner outline at `height` above its underside."""
        lean = BOWL_FLARE * max(self.size[2] - height, 0.0) if self.shape == "bowl" else 0.0
        return np.array([extent / 2 - WALL - min(lean, self.size[0] / 4) for extent in self.size[:2]])

    def depth_inside(self, points_base: Array, height: float) -> Array:
        """How far points (n, 3) lie within a container's inner outline at `height`; negative outside."""
        flat, half = self.to_local(points_base)[:, :2], self.inner_half(height)
        return half[:1] - _length(flat) if self.shape == "bowl" else -box_distance(flat, half)

    def hull(self) -> "Solid":
        """The box, cylinder or sphere that holds it."""
        filled: dict[Shape, Shape] = {"bowl": "cylinder", "tray": "box", "drawer": "box", "mesh": "box"}
        return Solid(filled.get(self.shape, self.shape), self.size, self.T_base_solid)

    def convex_parts(self) -> list["Solid"]:
        """Boxes, cylinders and spheres that make it up, posed in its own frame."""
        x, y, z = self.size
        if not self.is_container:
            return [Solid("box" if self.shape == "mesh" else self.shape, self.size, np.eye(4))]
        T_floor = transform((0, 0, (WALL - z) / 2))
        if self.shape == "tray":
            return [
                Solid("box", (x, y, WALL), T_floor),
                *(Solid("box", (WALL, y, z), transform((s * (x - WALL) / 2, 0, 0))) for s in (-1, 1)),
                *(Solid("box", (x, WALL, z), transform((0, s * (y - WALL) / 2, 0))) for s in (-1, 1)),
            ]
        foot, lip = (float(self.inner_half(height)[0]) + WALL / 2 for height in (0.0, z))
        lean, middle = math.atan2(lip - foot, z), (foot + lip) / 2
        # The staves stop short of the underside, so that only the floor touches the table.
        stave = (WALL, 2 * lip * math.tan(math.pi / _BOWL_STAVES), (z - WALL / 2) / math.cos(lean))
        parts = [Solid("cylinder", (2 * foot + WALL, 2 * foot + WALL, WALL), T_floor)]
        for angle in np.arange(_BOWL_STAVES) * 2 * math.pi / _BOWL_STAVES:
            centre = (middle * math.cos(angle), middle * math.sin(angle), WALL / 4)
            parts.append(Solid("box", stave, transform(centre, rotation_from_rpy((0, lean, angle)))))
        return parts


_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


def box_distance(points: Array, half: Array) -> Array:
    """Signed distances from points (..., d) to an axis-aligned box at the origin."""
    beyond = np.abs(points) - half
    distance: Array = _length(np.maximum(beyond, 0.0)) + np.minimum(beyond.max(axis=-1), 0.0)
    return distance


def _length(vectors: Array) -> Array:
    length: Array = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return length


def _radial(points: Array) -> Array:
    return np.column_stack([_length(points[:, :2]), points[:, 2]])


def _segment_distance(points: Array, start: Array, end: Array) -> Array:
    span = end - start
    along = np.clip((points - start) @ span / max(float(span @ span), 1e-12), 0.0, 1.0)
    return _length(points - start - along[:, None] * span)
