"""A drawer: an open-topped box that slides out of a fixed cabinet along its own x, with a bar handle."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from caprig.robot.geometry.transforms import Array, Vec3, transform
from caprig.robot.objects.containers import DrawerBox
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

SMALLEST_CABINET = (0.1, 0.11, 0.05)
PANEL = 0.006
BAR = 0.016
"""The handle's thickness."""
_PLAY = 0.004
"""Between the sliding box and the cabinet or the table."""
_BAR_LENGTH, _FINGER_ROOM, _POST = 0.08, 0.04, 0.008
_TRAVEL = 0.85
"""The share of the box's length that can come out."""


@dataclass(frozen=True, eq=False)
class Drawer(Solid):
    """As a solid it is the box that slides. Its cabinet and handle follow from that box's size."""

    opening: float = 0.0
    """How far it is out, in metres."""

    @classmethod
    def in_cabinet(cls, size: Vec3, T_base_cabinet: Array, share: float = 0.0) -> Self:
        """From the cabinet's outer size and the pose of its centre, out by a share of its travel."""
        margin = PANEL + _PLAY
        box = size[0] - margin, size[1] - 2 * margin, size[2] - margin - _PLAY
        shut = cls(DrawerBox(box), T_base_cabinet @ transform((margin / 2, 0, -PANEL / 2)))
        return shut.slid_to(share * shut.travel)

    @property
    def travel(self) -> float:
        return _TRAVEL * self.size[0]

    @property
    def outwards(self) -> Array:
        return self.rotation[:, 0]

    def slid_to(self, opening: float) -> Self:
        """In the same cabinet."""
        T_base_box = self.T_base_solid @ transform((opening - self.opening, 0, 0))
        return replace(self, T_base_solid=T_base_box, opening=opening)

    @cached_property
    def cabinet(self) -> Solid:
        """As if it were filled."""
        (x, y, z), margin = self.size, PANEL + _PLAY
        size = x + margin, y + 2 * margin, z + margin + _PLAY
        return self._box(size, (-self.opening - margin / 2, 0, PANEL / 2))

    @cached_property
    def panels(self) -> list[Solid]:
        """The cabinet's top, back and sides."""
        (x, y, z), T = self.cabinet.size, self.cabinet.T_base_solid
        return [
            Solid(Box((x, y, PANEL)), T @ transform((0, 0, (z - PANEL) / 2))),
            Solid(Box((PANEL, y, z)), T @ transform(((PANEL - x) / 2, 0, 0))),
            *(Solid(Box((x, PANEL, z)), T @ transform((0, s * (y - PANEL) / 2, 0))) for s in (-1, 1)),
        ]

    @cached_property
    def handle(self) -> list[Solid]:
        """The bar, level with the box's rim, then its two posts."""
        front, height = self.size[0] / 2, (self.size[2] - BAR) / 2
        posts = [(front + _FINGER_ROOM / 2, s * (_BAR_LENGTH - _POST) / 2, height) for s in (-1, 1)]
        return [
            self._box((BAR, _BAR_LENGTH, BAR), (front + _FINGER_ROOM + BAR / 2, 0, height)),
            *(self._box((_FINGER_ROOM, _POST, _POST), centre) for centre in posts),
        ]

    @property
    def attached(self) -> tuple[Solid, ...]:
        return self.cabinet, *self.handle

    @cached_property
    def radius(self) -> float:
        x, y, _ = self.size
        return math.hypot(
            x / 2 + max(self.opening + PANEL + _PLAY, _FINGER_ROOM + BAR), y / 2 + PANEL + _PLAY
        )

    def swept(self, beyond: float = 0.0) -> Solid:
        """The cabinet and all the room that the drawer can take, and this much `beyond` its handle."""
        (x, y, z), out = self.cabinet.size, self.travel + _FINGER_ROOM + BAR + beyond
        return Solid(Box((x + out, y, z)), self.cabinet.T_base_solid @ transform((out / 2, 0, 0)))

    def exposed(self, points_base: Array) -> Array:
        """How far points (n, 3) lie in front of the cabinet; negative within or behind it."""
        ahead: Array = self.to_local(points_base)[:, 0] - self.size[0] / 2 + self.opening
        return ahead

    def contains(self, solid: Solid) -> bool:
        """Whether it is down in the box, and so goes along with it."""
        within = self.depth_inside(solid.position[None], self.size[2])[0] > 0
        return bool(within and solid.bottom < self.top and not isinstance(solid, Drawer))

    def sliding_distance(self, points_base: Array) -> Array:
        """Like `distance`, from the box and its handle alone."""
        parts = (Solid(self.model, self.T_base_solid), *self.handle)
        return np.asarray(np.min([part.distance(points_base) for part in parts], axis=0))

    def distance(self, points_base: Array) -> Array:
        panels = [panel.distance(points_base) for panel in self.panels]
        return np.asarray(np.min([self.sliding_distance(points_base), *panels], axis=0))

    def _box(self, size: Vec3, centre: Vec3) -> Solid:
        return Solid(Box(size), self.T_base_solid @ transform(centre))
