"""Which measured points are the robot's own, or the cell's."""

import cv2
import mujoco
import numpy as np

from caprig.monitors.perception.regions import grown, shrunk
from caprig.robot.geometry.camera import Frame, Pixels, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.interface import State
from caprig.robot.kernels import kernel
from caprig.robot.model.cell import Cell
from caprig.robot.motion.kinematics import Kinematics

ARM_MARGIN = 0.011
"""Covers the noise of depth and the error of the camera's calibration."""
_ON_SURFACE = 0.012
_OFF_THE_TABLE = 0.018
_UNDER_THE_TABLE = 0.04
_SMEAR = 0.008
"""As an angle."""
_WIDEST_HOLE = 6
"""In pixels. A larger one is no shadow, but a place where the camera is blind."""


class Body:
    """The arm posed from its joint readings. Each geom counts as a box grown by a radius."""

    def __init__(self, cell: Cell) -> None:
        self.kinematics = Kinematics(cell)
        self._fixed, self._workspace = [box.solid for box in cell.fixed], cell.workspace
        model = self.kinematics.model
        geoms = np.flatnonzero(model.geom_bodyid)
        is_capsule = model.geom_type[geoms] == mujoco.mjtGeom.mjGEOM_CAPSULE
        radii = np.where(is_capsule, model.geom_size[geoms, 0], 0.0)[:, None]
        boxes = np.hstack([model.geom_aabb[geoms, :3], model.geom_aabb[geoms, 3:] - radii, radii])
        moves = model.body_weldid[model.geom_bodyid[geoms]] > 0
        self._shapes, self._moving = (geoms, boxes), (geoms[moves], boxes[moves])

    def covers(self, points: Array, state: State, margin: float) -> Mask:
        """Which points (n, 3) lie within `margin` of the arm or the fixed geometry."""
        covered = self._on_geoms(points, state, margin)
        for solid in self._fixed:
            covered |= solid.distance(points) < margin
        return covered

    def foreign_pixels(self, frame: Frame, state: State) -> Mask:
        """Those that show the arm or what is outside the workspace, and those where the camera is blind.

        `state` is the arm's at the frame's time.
        """
        depth, T_base_camera = np.ascontiguousarray(frame.depth), frame.pose
        heights = T_base_camera[2, 3] + depth * (
            pixel_rays(frame.intrinsics) @ T_base_camera[2, :3].astype(np.float32)
        )
        pixels = np.flatnonzero((depth > 0) & (np.abs(heights) > _OFF_THE_TABLE))
        points = frame.points_at(pixels)
        is_foreign = (self._workspace.room(points * (1, 1, 0) + (0, 0, self._workspace.z[1] / 2)) < 0) | (
            points[:, 2] < -_UNDER_THE_TABLE
        )
        is_foreign |= points[:, 2] > self._workspace.z[1]
        is_foreign[~is_foreign] = self._on_geoms(points[~is_foreign], state, ARM_MARGIN)
        foreign = np.zeros(depth.shape, bool)
        foreign.put(pixels[is_foreign], True)
        # Depth is smeared round it, and noisier than the margin here and there.
        window = np.ones((2 * max(round(_SMEAR * frame.intrinsics.fx), 1) + 1,) * 2, np.uint8)
        nearest = cv2.erode(np.where(foreign, depth, np.float32(np.inf)), window)
        is_smear = np.isfinite(nearest) & ((depth == 0) | (np.abs(depth - nearest) < _OFF_THE_TABLE))
        return np.asarray(
            grown(foreign, 1) | is_smear | grown(shrunk(depth == 0, _WIDEST_HOLE), _WIDEST_HOLE)
        )

    def is_fixture(self, points: Array, state: State) -> Mask:
        """Which points show the arm's base or the fixed geometry, and no link that moves."""
        on_links = self._on_geoms(points, state, _ON_SURFACE, only_moving=True)
        return np.asarray(self.covers(points, state, _ON_SURFACE) & ~on_links)

    def _on_geoms(self, points: Array, state: State, margin: float, only_moving: bool = False) -> Mask:
        self.kinematics.pose(state.positions, state.width)
        data, (geoms, boxes) = self.kinematics.data, self._moving if only_moving else self._shapes
        return _near_any(
            np.ascontiguousarray(points, float), data.geom_xpos, data.geom_xmat, geoms, boxes, margin
        )


@kernel
def _near_any(
    points: Array, positions: Array, rotations: Array, geoms: Pixels, boxes: Array, margin: float
) -> Mask:
    """Each geom's row in `boxes` holds a centre and half sizes in its own frame, and a radius."""
    near = np.zeros(len(points), np.bool_)
    for index in range(len(points)):
        for row in range(len(geoms)):
            geom, square = geoms[row], 0.0
            x, y = points[index, 0] - positions[geom, 0], points[index, 1] - positions[geom, 1]
            z = points[index, 2] - positions[geom, 2]
            for axis in range(3):
                local = (
                    rotations[geom, axis] * x + rotations[geom, 3 + axis] * y + rotations[geom, 6 + axis] * z
                )
                square += max(abs(local - boxes[row, axis]) - boxes[row, 3 + axis], 0.0) ** 2
            if square < (boxes[row, 6] + margin) ** 2:
                near[index] = True
                break
    return near
