"""The shape `drawer`: an open-topped box with a bar handle, which slides out of a cabinet along x."""

from functools import cached_property, lru_cache

import numpy as np

from caprig.robot.geometry.mesh import TriangleMesh, joined
from caprig.robot.geometry.transforms import Array, Vec3, transform, vec3
from caprig.robot.objects.assembly import Assembly, Link
from caprig.robot.objects.containers import Tray
from caprig.robot.objects.joints import Joint
from caprig.robot.objects.model import ConvexPart, ObjectModel, RestingPose
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

SMALLEST_CABINET = (0.1, 0.11, 0.05)
_PANEL, _BAR = 0.006, 0.016
_PLAY = 0.004
"""Between the sliding box and the cabinet or the table."""
_BAR_LENGTH, _FINGER_ROOM, _POST = 0.08, 0.04, 0.008
_TRAVEL = 0.85
"""The share of the box's length that can come out."""


class Cabinet(Assembly):
    """Its size is the cabinet's, without the handle."""

    shape, kind, named_link = "drawer", "drawer", 1

    @property
    def links(self) -> tuple[Link, ...]:
        return _links(self.size)


@lru_cache(maxsize=64)
def _links(size: Vec3) -> tuple[Link, Link]:
    margin = _PANEL + _PLAY
    box = size[0] - margin, size[1] - 2 * margin, size[2] - margin - _PLAY
    slide = Joint("slide", False, (1, 0, 0), (0, 0, 0), (0.0, _TRAVEL * box[0]))
    return (
        Link("cabinet", _Panels(size), np.eye(4)),
        Link("drawer", _DrawerBox(box), transform((margin / 2, 0, -_PANEL / 2)), 0, slide),
    )


class _Boxes(ObjectModel):
    """A shape that is just its convex parts."""

    @cached_property
    def mesh(self) -> TriangleMesh:
        return joined([model.mesh.moved(T) for model, T in self.convex_parts])

    def distance(self, points: Array) -> Array:
        return np.asarray(np.min([Solid(*part).distance(points) for part in self.convex_parts], axis=0))

    @property
    def volume(self) -> float:
        return sum(part.model.volume for part in self.convex_parts)

    @property
    def resting_poses(self) -> list[RestingPose]:
        return [RestingPose(np.eye(3), 1.0)]

    @cached_property
    def bounds(self) -> ObjectModel:
        return Box(vec3(2 * np.abs(self.corners).max(axis=0)))

    def reach(self, direction: Array) -> float:
        return float((self.corners @ direction).max())


class _Panels(_Boxes):
    """The top, the back and the sides."""

    shape = "cabinet"

    @cached_property
    def convex_parts(self) -> list[ConvexPart]:
        x, y, z = self.size
        return [
            ConvexPart(Box((x, y, _PANEL)), transform((0, 0, (z - _PANEL) / 2))),
            ConvexPart(Box((_PANEL, y, z)), transform(((_PANEL - x) / 2, 0, 0))),
            *(ConvexPart(Box((x, _PANEL, z)), transform((0, s * (y - _PANEL) / 2, 0))) for s in (-1, 1)),
        ]


class _DrawerBox(_Boxes, Tray):
    """Its size is the box's. The bar is level with the rim, on two posts."""

    shape, kind, is_symmetric = "drawer", "drawer", False

    @cached_property
    def convex_parts(self) -> list[ConvexPart]:
        front, height = self.size[0] / 2, (self.size[2] - _BAR) / 2
        posts = [(front + _FINGER_ROOM / 2, s * (_BAR_LENGTH - _POST) / 2, height) for s in (-1, 1)]
        return [
            *Tray(self.size).convex_parts,
            ConvexPart(
                Box((_BAR, _BAR_LENGTH, _BAR)), transform((front + _FINGER_ROOM + _BAR / 2, 0, height))
            ),
            *(ConvexPart(Box((_FINGER_ROOM, _POST, _POST)), transform(centre)) for centre in posts),
        ]
