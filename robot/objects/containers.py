"""Bowls and trays: a flat floor and thin walls."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from caprig.robot.geometry.distances import box_distance, lengths, radial, segment_distance
from caprig.robot.geometry.mesh import TriangleMesh, revolved, squared
from caprig.robot.geometry.transforms import Array, Vec3, rotation_from_rpy, transform
from caprig.robot.objects.model import ConvexPart, Interior, ObjectModel, RestingPose
from caprig.robot.objects.primitives import Box, Cylinder

WALL = 0.004
"""Thickness of the walls and floor of a bowl or tray."""
BOWL_FLARE = 0.2
"""How far a bowl's wall leans out, per unit of height."""
_BOWL_STAVES = 16


@dataclass
class _Walled(Interior):
    size: Vec3
    is_round: bool

    def __post_init__(self) -> None:
        self.R_model_interior, self.centre, self.rim = np.eye(3), np.zeros(2), self.size[2] / 2
        self.underside, self.floor = -self.rim, WALL - self.rim

    def half_extents(self, z: float) -> Array:
        lean = BOWL_FLARE * max(self.rim - z, 0.0) * self.is_round
        return np.array([extent / 2 - WALL - min(lean, self.size[0] / 4) for extent in self.size[:2]])

    def depth_within(self, points: Array, z: float) -> Array:
        half = self.half_extents(z)
        return half[:1] - lengths(points) if self.is_round else -box_distance(points, half)


class _Container(ObjectModel):
    is_symmetric = True

    @cached_property
    def interior(self) -> Interior:
        return _Walled(self.size, bool(self.round_axes))

    @property
    def volume(self) -> float:
        return sum(part.model.volume for part in self.convex_parts)

    @property
    def resting_poses(self) -> list[RestingPose]:
        return [RestingPose(np.eye(3), 0.6), RestingPose(rotation_from_rpy((math.pi, 0, 0)), 0.4)]


class Bowl(_Container):
    shape, kind, round_axes = "bowl", "bowl", 2

    @cached_property
    def bounds(self) -> ObjectModel:
        return Cylinder(self.size)

    @cached_property
    def mesh(self) -> TriangleMesh:
        inside = self.interior
        foot, lip = (float(inside.half_extents(z)[0]) for z in (inside.underside, inside.rim))
        outer = [(0, inside.underside), (foot + WALL, inside.underside), (lip + WALL, inside.rim)]
        return revolved([*outer, (lip, inside.rim), (foot, inside.floor), (0, inside.floor)], 32)

    def distance(self, points: Array) -> Array:
        half, profile = np.array(self.size) / 2, radial(points)
        foot = np.array([self.interior.half_extents(-half[2])[0] + WALL / 2, WALL / 2 - half[2]])
        ends = np.array([0.0, foot[1]]), half[1:] - WALL / 2
        floor, wall = (segment_distance(profile, foot, end) for end in ends)
        return np.minimum(floor, wall) - WALL / 2

    @cached_property
    def convex_parts(self) -> list[ConvexPart]:
        z = self.size[2]
        foot, lip = (float(self.interior.half_extents(level)[0]) + WALL / 2 for level in (-z / 2, z / 2))
        lean, middle = math.atan2(lip - foot, z), (foot + lip) / 2
        # The staves stop short of the underside, so that only the floor touches the table.
        stave = Box((WALL, 2 * lip * math.tan(math.pi / _BOWL_STAVES), (z - WALL / 2) / math.cos(lean)))
        floor = Cylinder((2 * foot + WALL, 2 * foot + WALL, WALL))
        parts = [ConvexPart(floor, transform((0, 0, (WALL - z) / 2)))]
        for angle in np.arange(_BOWL_STAVES) * 2 * math.pi / _BOWL_STAVES:
            centre = (middle * math.cos(angle), middle * math.sin(angle), WALL / 4)
            parts.append(ConvexPart(stave, transform(centre, rotation_from_rpy((0, lean, angle)))))
        return parts


class Tray(_Container):
    shape, kind = "tray", "tray"

    @cached_property
    def bounds(self) -> ObjectModel:
        return Box(self.size)

    @cached_property
    def mesh(self) -> TriangleMesh:
        x, y, z = np.array(self.size) / 2
        inner = [(x - WALL, y - WALL, z), (x - WALL, y - WALL, WALL - z), (0, 0, WALL - z)]
        return squared([(0, 0, -z), (x, y, -z), (x, y, z), *inner])

    def distance(self, points: Array) -> Array:
        half = np.array(self.size) / 2
        hollow = box_distance(points - (0, 0, half[2] + WALL), half * (1, 1, 2) - (WALL, WALL, 0))
        return np.maximum(box_distance(points, half), -hollow)

    @cached_property
    def convex_parts(self) -> list[ConvexPart]:
        x, y, z = self.size
        return [
            ConvexPart(Box((x, y, WALL)), transform((0, 0, (WALL - z) / 2))),
            *(ConvexPart(Box((WALL, y, z)), transform((s * (x - WALL) / 2, 0, 0))) for s in (-1, 1)),
            *(ConvexPart(Box((x, WALL, z)), transform((0, s * (y - WALL) / 2, 0))) for s in (-1, 1)),
        ]
