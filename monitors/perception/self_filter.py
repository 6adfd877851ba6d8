"""Which measured points are the robot's own, or the cell's."""

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.kinematics import Kinematics

_ON_SURFACE = 0.01


class Body:
    """The arm posed from its joint readings. Each geom counts as a box grown by a radius."""

    def __init__(self, cell: Cell) -> None:
        self.kinematics = Kinematics(cell)
        self._fixed = [box.solid for box in cell.fixed]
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
