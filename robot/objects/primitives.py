"""Boxes, cylinders and spheres."""

import math
from functools import cached_property

import numpy as np

from caprig.robot.geometry.distances import box_distance, lengths, radial
from caprig.robot.geometry.mesh import TriangleMesh, revolved, squared
from caprig.robot.geometry.transforms import Array, rotation_from_rpy
from caprig.robot.objects.model import ObjectModel, RestingPose

# The rotations that bring its own x, y and z upwards.
_UPWARDS = rotation_from_rpy((0, -math.pi / 2, 0)), rotation_from_rpy((math.pi / 2, 0, 0)), np.eye(3)


class Primitive(ObjectModel):
    """A convex shape that every engine knows by its size."""

    is_symmetric = ends_alike = True

    @property
    def bounds(self) -> ObjectModel:
        return self


class Box(Primitive):
    shape, kind = "box", "block"

    @cached_property
    def mesh(self) -> TriangleMesh:
        x, y, z = np.array(self.size) / 2
        return squared([(0, 0, -z), (x, y, -z), (x, y, z), (0, 0, z)])

    def distance(self, points: Array) -> Array:
        return box_distance(points, np.array(self.size) / 2)

    @property
    def volume(self) -> float:
        return math.prod(self.size)

    @property
    def resting_poses(self) -> list[RestingPose]:
        axes = {round(extent, 4): axis for axis, extent in enumerate(self.size)}
        total = sum(1 / extent for extent in axes)
        return [RestingPose(_UPWARDS[axis], 1 / extent / total) for extent, axis in sorted(axes.items())]


class Cylinder(Primitive):
    shape, kind, round_axes = "cylinder", "cylinder", 2

    @cached_property
    def mesh(self) -> TriangleMesh:
        radius, _, z = np.array(self.size) / 2
        return revolved([(0, -z), (radius, -z), (radius, z), (0, z)])

    def distance(self, points: Array) -> Array:
        return box_distance(radial(points), np.array(self.size[1:]) / 2)

    @property
    def volume(self) -> float:
        return math.prod(self.size) * math.pi / 4

    @property
    def resting_poses(self) -> list[RestingPose]:
        lying = self.size[2] / math.hypot(*self.size[1:])
        poses = [RestingPose(_UPWARDS[2], 1 - lying), RestingPose(_UPWARDS[0], lying)]
        return sorted(poses, key=lambda pose: -pose.chance)


class Sphere(Primitive):
    shape, kind, round_axes = "sphere", "ball", 3

    @cached_property
    def mesh(self) -> TriangleMesh:
        angles, radius = np.linspace(0, math.pi, 13), self.size[0] / 2
        return revolved([(round(radius * math.sin(a), 9), -radius * math.cos(a)) for a in angles])

    def distance(self, points: Array) -> Array:
        return lengths(points) - self.size[0] / 2

    @property
    def volume(self) -> float:
        return math.prod(self.size) * math.pi / 6

    @property
    def resting_poses(self) -> list[RestingPose]:
        return [RestingPose(np.eye(3), 1.0)]
