"""Which measured points are the robot's own, or the cell's."""

import cv2
import mujoco
import numpy as np

from caprig.monitors.perception.regions import grown, shrunk
from caprig.robot.geometry.camera import Frame, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.interface import State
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
        self._geoms = geoms = np.flatnonzero(model.geom_bodyid)
        is_capsule = model.geom_type[geoms] == mujoco.mjtGeom.mjGEOM_CAPSULE
        self._radii = np.where(is_capsule, model.geom_size[geoms, 0], 0.0)
        self._centres, self._halves = (
            model.geom_aabb[geoms, :3],
            model.geom_aabb[geoms, 3:] - self._radii[:, None],
        )
        self._moves = model.body_weldid[model.geom_bodyid[geoms]] > 0

    def covers(self, points: Array, state: State, margin: float) -> Mask:
        """Which points (n, 3) lie within `margin` of the arm or the fixed geometry."""
        covered = np.asarray(self._on_geoms(points, state, margin).any(axis=0))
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
        is_foreign[~is_foreign] = self._on_geoms(points[~is_foreign], state, ARM_MARGIN).any(axis=0)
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
        on_links = self._on_geoms(points, state, _ON_SURFACE)[self._moves].any(axis=0)
        return np.asarray(self.covers(points, state, _ON_SURFACE) & ~on_links)

    def _on_geoms(self, points: Array, state: State, margin: float) -> Mask:
        """(geoms, n)."""
        self.kinematics.pose(state.positions, state.width)
        data = self.kinematics.data
        to_local = data.geom_xmat[self._geoms].reshape(-1, 3, 3).transpose(0, 2, 1)
        origins = (to_local @ data.geom_xpos[self._geoms, :, None])[..., 0] + self._centres
        beyond = np.abs(to_local.reshape(-1, 3) @ points.T - origins.reshape(-1, 1)) - self._halves.reshape(
            -1, 1
        )
        squares = (np.maximum(beyond, 0.0) ** 2).reshape(len(self._geoms), 3, -1).sum(axis=1)
        near: Mask = squares < (self._radii[:, None] + margin) ** 2
        return near
