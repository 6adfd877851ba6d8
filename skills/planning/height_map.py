"""The scene as heights, for choosing where a hand that comes from above has room."""

import math
from collections.abc import Iterable

import numpy as np

from caprig.robot.geometry.transforms import Array, Mask, transform
from caprig.robot.model.profile import Gripper
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.drawer import Drawer
from caprig.robot.objects.footprint import depth_within, footprint, separation
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

_OFF_CABINET = 0.006


class HeightMap:
    def __init__(self, solids: Iterable[Solid]) -> None:
        self._items = [(solid, footprint(solid)) for whole in solids for solid in (whole, *whole.attached)]

    def around(self, point: Array, reach: float) -> "HeightMap":
        near = HeightMap([])
        near._items = [
            (s, f) for s, f in self._items if math.dist(s.position[:2], point[:2]) < s.radius + reach
        ]
        return near

    @property
    def solids(self) -> list[Solid]:
        return [solid for solid, _ in self._items]

    @property
    def highest(self) -> float:
        return max((solid.top for solid, _ in self._items), default=0.0)

    def height_under(self, outline: Array, shifts: Array, margin: float, above: float = 0.0) -> Array:
        """For each shift (m, 2) of the outline, the highest surface under it or within `margin` of it.

        The outline stays `above` a container's floor, where a bowl is wider.
        """
        heights = np.zeros(len(shifts))
        low, high = outline.min(axis=0) + shifts.min(axis=0), outline.max(axis=0) + shifts.max(axis=0)
        for solid, own in self._items:
            x, y, reach = solid.position[0], solid.position[1], solid.radius + margin
            if not (low[0] - reach < x < high[0] + reach and low[1] - reach < y < high[1] + reach):
                continue
            surface = np.where(separation(outline, own, shifts) < margin, solid.top, 0.0)
            if solid.is_container and surface.any():
                surface[room_inside(solid, outline, shifts, above) > margin] = solid.bottom + WALL
            heights = np.maximum(heights, surface)
        return heights

    def room_round(self, outline: Array, shifts: Array) -> Array:
        """For each shift, the gap between the outline and the nearest object."""
        gaps = [separation(outline, own, shifts) for _, own in self._items]
        room: Array = np.min([np.full(len(shifts), np.inf), *gaps], axis=0)
        return room

    def footing(self, points: Array, heights: Array) -> Array:
        """How far each point (m, 2) lies within a level top face at its height; negative if in none."""
        depths = np.full(len(points), -1.0)
        for solid, own in self._items:
            level = np.abs(solid.rotation[2]).max() > 0.99 if solid.shape == "box" else solid.is_round
            if level and solid.shape in ("box", "cylinder"):
                here = np.abs(heights - solid.top) < 0.001
                depths = np.where(here, np.maximum(depths, depth_within(own, points)), depths)
        return depths

    def hides(self, points: Array, eye: Array) -> Mask:
        """Which points (m, 3) the camera cannot see."""
        towards = (eye - points) / (eye[2] - points[:, 2:])
        probes = (points + towards * np.array([0.004, 0.012, 0.025, 0.045, 0.07])[:, None, None]).reshape(
            -1, 3
        )
        hidden = np.zeros(len(probes), bool)
        for solid, own in self._items:
            if not solid.is_container and solid.top > points[:, 2].min():
                hidden |= (probes[:, 2] < solid.top) & (depth_within(own, probes[:, :2]) > 0)
        return np.asarray(hidden.reshape(-1, len(points)).any(axis=0))

    def lowest_tool(self, gripper: Gripper, T_base_tool: Array, opening: float, shifts: Array) -> Array:
        """For each shift of the hand, the least height of the tool frame at which it touches nothing."""
        lowest = np.zeros(len(shifts))
        for part, margin in hand_parts(gripper, T_base_tool, opening):
            drop = T_base_tool[2, 3] - part.bottom
            under = self.height_under(footprint(part), shifts, margin, above=0.006)
            lowest = np.maximum(lowest, under + drop + 0.003)
        return lowest


def hand_parts(gripper: Gripper, T_base_tool: Array, opening: float) -> list[tuple[Solid, float]]:
    """The fingers and the palm, each with the room that it should keep at its sides."""
    across, along = (opening + gripper.finger[1]) / 2, gripper.tip - gripper.finger[2] / 2
    parts = [(gripper.finger, (0, side * across, along), 0.002) for side in (-1, 1)]
    parts.append((gripper.palm, (0, 0, -gripper.throat - gripper.palm[2] / 2), 0.005))
    return [(Solid(Box(size), T_base_tool @ transform(centre)), margin) for size, centre, margin in parts]


def room_inside(container: Solid, outline: Array, shifts: Array, above: float = 0.0) -> Array:
    """For each shift, the gap between the outline and the container's wall at `above` over its floor."""
    corners = np.zeros((len(shifts), len(outline), 3))
    corners[..., :2] = outline + shifts[:, None]
    room: Array = (
        container.depth_inside(corners.reshape(-1, 3), WALL + above).reshape(len(shifts), -1).min(axis=1)
    )
    if isinstance(container, Drawer):
        exposed = container.exposed(corners.reshape(-1, 3)).reshape(len(shifts), -1).min(axis=1)
        room = np.minimum(room, exposed - _OFF_CABINET)
    return room
