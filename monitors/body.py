"""Which measured points are the robot's own, or the cell's."""

import mujoco
import numpy as np

from caprig.robot.cell import Cell
from caprig.robot.geometry import Array, Mask
from caprig.robot.interface import State
from caprig.robot.kinematics import Kinematics
from caprig.robot.shapes import box_distance


class Body:
    """The arm posed from its joint readings."""

    def __init__(self, cell: Cell) -> None:
        self.kinematics = Kinematics(cell)
        self._fixed = [box.solid for box in cell.fixed]
        model = self.kinematics.model
        self._geoms = np.flatnonzero(model.geom_bodyid)
        self._is_capsule = model.geom_type == mujoco.mjtGeom.mjGEOM_CAPSULE

    def covers(self, points: Array, state: State, margin: float) -> Mask:
        """Which points (n, 3) lie within `margin` of the arm or the fixed geometry."""
        self.kinematics.pose(state.positions, state.width)
        model, data = self.kinematics.model, self.kinematics.data
        covered = np.zeros(len(points), bool)
        centres = data.geom_xpos[self._geoms]
        squares = (
            (centres**2).sum(axis=1)[:, None] - 2 * centres @ points.T + np.einsum("ij,ij->i", points, points)
        )
        near = squares < (model.geom_rbound[self._geoms, None] + margin) ** 2
        for row in np.flatnonzero(near.any(axis=1)):
            geom, which = self._geoms[row], np.flatnonzero(near[row])
            local = (points[which] - data.geom_xpos[geom]) @ data.geom_xmat[geom].reshape(3, 3)
            if self._is_capsule[geom]:
                radius, half_length, _ = model.geom_size[geom]
                distance = box_distance(local, np.array([0.0, 0.0, half_length])) - radius
            else:
                distance = box_distance(local - model.geom_aabb[geom, :3], model.geom_aabb[geom, 3:])
            covered[which[distance < margin]] = True
        for solid in self._fixed:
            covered |= solid.distance(points) < margin
        return covered
