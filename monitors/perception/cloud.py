"""The points of a frame that stand on the table and are not the robot's."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.monitors.perception.self_filter import Body
from caprig.monitors.tracking.visibility import camera_pose, points_at
from caprig.robot.geometry.camera import Frame, Pixels, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.objects.solid import Solid

RAISED = 0.006
ARM_MARGIN = 0.009
"""Covers depth noise and the error of the camera's calibration."""


@dataclass(frozen=True, eq=False)
class Cloud:
    frame: Frame
    pixels: Pixels
    points: Array
    colors: NDArray[np.uint8]
    foreign: Pixels
    """Raised pixels that show the arm, the fixed geometry or something outside the workspace."""

    @property
    def eye(self) -> Array:
        return camera_pose(self.frame)[:3, 3]

    def near(self, solid: Solid, reach: float) -> tuple[Pixels, Array]:
        """The indices of the points within `reach` of the solid, and their distances from it."""
        x, y, _ = solid.position
        limit = solid.radius + reach
        which = np.flatnonzero(
            (np.abs(self.points[:, 0] - x) < limit) & (np.abs(self.points[:, 1] - y) < limit)
        )
        distances = solid.distance(self.points[which])
        return which[distances < reach], distances[distances < reach]

    def image(self, pixels: Pixels) -> Mask:
        mask = np.zeros(self.frame.depth.shape, bool)
        mask.put(pixels, True)
        return mask


def cloud_of(frame: Frame, cell: Cell, body: Body, state: State) -> Cloud:
    """`state` is the arm's at the frame's time."""
    T_base_camera = camera_pose(frame)
    rise = pixel_rays(frame.intrinsics).reshape(-1, 3) @ T_base_camera[2, :3].astype(np.float32)
    depth = frame.depth.ravel()
    pixels = np.flatnonzero((depth > 0) & (rise * depth > RAISED - T_base_camera[2, 3]))
    points = points_at(frame, pixels)
    own = cell.workspace.room(points) > 0
    own[own] = ~body.covers(points[own], state, ARM_MARGIN)
    return Cloud(frame, pixels[own], points[own], frame.color.reshape(-1, 3)[pixels[own]], pixels[~own])


def without_specks(mask: Mask) -> Mask:
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    return opened.astype(bool)
