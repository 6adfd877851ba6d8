"""Aiming a wrist camera: the part of its image that the hand leaves clear, and the hand's pose for a view."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import product

import numpy as np

from caprig.monitors.perception.panorama import Window
from caprig.robot.geometry.transforms import (
    Array,
    apply,
    invert,
    pointing_down,
    transform,
    turn_between,
)
from caprig.robot.model.cell import Cell
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.hand_model import hand_parts

_LATTICE = np.array(list(product(np.linspace(-0.5, 0.5, 7), repeat=3)))
_WATCHING_HEIGHTS = np.arange(0.1, 0.21, 0.01)
_BESIDE_HAND = 0.03
_SMALLEST = 0.3
"""Of the image's area. A load that leaves less than this clear is looked past as well as may be."""


class Viewfinder:
    """`load` is what the hand carries, posed in the tool frame."""

    def __init__(self, cell: Cell, load: Iterable[Solid] = ()) -> None:
        assert cell.wrist_camera
        gripper, k = cell.arm.gripper, cell.wrist_camera.intrinsics
        self.T_tool_camera = transform((0, 0, -gripper.tool_offset)) @ cell.wrist_camera.T_mount_camera
        half = np.array([(k.cx - 1) / k.fx, (k.cy - 1) / k.fy])
        hand = [part for w in (0.0, gripper.max_width) for part in hand_parts(gripper, np.eye(4), w)]
        whole = Window(-half, half)
        self.window = self._clear_of(self._clear_of(whole, hand, whole), list(load), whole)
        self.R_camera_sight = turn_between(np.array([0.0, 0.0, 1.0]), self.window.axis)
        """The sight frame has its z through the middle of the window."""

    def level_direction(self, yaw: float) -> Array:
        """Where it looks when the hand points straight down."""
        return np.asarray(pointing_down(yaw) @ self.T_tool_camera[:3, :3] @ self.window.axis)

    def sight(self, direction: Array, yaw: float) -> Array:
        """The sight frame's rotation that looks along `direction`, with the hand tilted least from `yaw`."""
        R_base_tool = turn_between(self.level_direction(yaw), direction) @ pointing_down(yaw)
        return np.asarray(R_base_tool @ self.T_tool_camera[:3, :3] @ self.R_camera_sight)

    def tool_pose(self, eye: Array, R_base_sight: Array) -> Array:
        return np.asarray(transform(eye, R_base_sight @ self.R_camera_sight.T) @ invert(self.T_tool_camera))

    def offsets(self, eye: Array, R_base_sight: Array, points: Array) -> Array:
        """Under 1 for the points (n, 3) that are in the window."""
        return self.window.offset((points - eye) @ R_base_sight @ self.R_camera_sight.T)

    def _clear_of(self, window: Window, solids: list[Solid], whole: Window) -> Window:
        """The most that is left of the window once one side is moved in past these solids."""
        T_camera_tool = invert(self.T_tool_camera)
        clouds = [apply(T_camera_tool @ solid.T_base_solid, _LATTICE * solid.size) for solid in solids]
        points = np.concatenate([np.empty((0, 3)), *clouds])
        points = points[window.offset(points) < 1.15]
        if not len(points):
            return window
        flat, options = points[:, :2] / points[:, 2:], []
        for axis in np.eye(2, dtype=bool):
            before, after = flat.min(axis=0) - _BESIDE_HAND, flat.max(axis=0) + _BESIDE_HAND
            options.append(Window(window.low, np.where(axis, np.minimum(before, window.high), window.high)))
            options.append(Window(np.where(axis, np.maximum(after, window.low), window.low), window.high))
        best = max(options, key=_area)
        return best if _area(best) > _SMALLEST * _area(whole) else window


@cache
def watching_height(cell: Cell) -> float:
    """How far above a small object the tool must be for a wrist camera to see it; 0 if no height serves."""
    if not cell.camera.on_wrist:
        return 0.0
    finder = Viewfinder(cell)
    for height in _WATCHING_HEIGHTS.tolist():
        top = _LATTICE * (0.04, 0.04, 0) + (0, 0, height)
        if finder.window.offset(apply(invert(finder.T_tool_camera), top)).max() < 1:
            return float(height)
    return 0.0


def looking_down(heading: float, elevation: float) -> Array:
    """The unit vector along `heading` that falls at the angle `elevation`."""
    level = math.cos(elevation)
    return np.array([level * math.cos(heading), level * math.sin(heading), -math.sin(elevation)])


def tilt_of(T_base_tool: Array) -> float:
    """How far the hand is from pointing straight down."""
    return math.acos(float(np.clip(-T_base_tool[2, 2], -1.0, 1.0)))


def _area(window: Window) -> float:
    return float(np.maximum(window.high - window.low, 0.0).prod())
