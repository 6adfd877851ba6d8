"""The room that the hand takes: its fingers, its palm, the wrist behind it and a camera on it."""

import math
from functools import cache

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array, apply, invert, rotation_z, transform
from caprig.robot.model.cell import Cell
from caprig.robot.model.profile import Gripper
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.objects.primitives import Box, Cylinder, Sphere
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.obstacles import UP, Obstacles, shifted

MARGIN = 0.003
"""The room that the hand keeps: about as much as perception may be off."""
_HALF_TURN = transform(rotation=rotation_z(np.pi))


class HandModel:
    """`poses` are the tool's (n, 4, 4), and `openings` are the widths (n,) between the fingers, or one."""

    def __init__(self, cell: Cell) -> None:
        self.gripper = gripper = cell.arm.gripper
        finger, _, palm = hand_parts(gripper, np.eye(4), -gripper.finger[1])
        rigid = [palm, _wrist(cell)]
        self.reach = max(gripper.palm) / 2
        """How far the palm, and a camera on it, stand out from the tool's axis."""
        self.is_lopsided = cell.wrist_camera is not None
        """It takes other room with its fingers swapped."""
        if cell.wrist_camera:
            housing = cell.wrist_camera.housing
            rigid.append(housing.at(transform((0, 0, -gripper.tool_offset)) @ housing.T_base_solid))
            self.reach = max(self.reach, float(np.hypot(*housing.position[:2])) + housing.radius)
        self._finger, *self._rigid = (apply(s.T_base_solid, outer_corners(s.model)) for s in (finger, *rigid))

    def gaps(self, obstacles: Obstacles, poses: Array, openings: Array | float, limit: float) -> Array:
        """As `Obstacles.gaps`, for the whole hand."""
        return np.asarray(np.min([obstacles.gaps(*part, limit) for part in self._parts(poses, openings)], 0))

    def palm_gaps(self, obstacles: Obstacles, poses: Array, limit: float) -> Array:
        """As `gaps`, without the fingers."""
        return np.asarray(np.min([obstacles.gaps(body, poses, limit) for body in self._rigid], 0))

    def distance(self, points_tool: Array, opening: float) -> Array:
        """From points (n, 3) in the tool frame to the fingers or the palm."""
        return np.asarray(
            np.min([s.distance(points_tool) for s in hand_parts(self.gripper, np.eye(4), opening)], 0)
        )

    def cast(
        self,
        obstacles: Obstacles,
        poses: Array,
        openings: Array | float,
        shifts: Array,
        margin: float,
        leaving: bool = False,
    ) -> Array:
        """As `Obstacles.cast`, for the whole hand."""
        parts = self._parts(poses, openings)
        return np.asarray(np.min([obstacles.cast(*part, shifts, margin, leaving)[0] for part in parts], 0))

    def can_come_down(self, obstacles: Obstacles, T_base_tool: Array, opening: float) -> bool:
        """Whether it has room at the pose, and straight above it for its own length."""
        return self.can_move(obstacles, T_base_tool, opening, self.gripper.tool_offset * UP)

    def can_move(self, obstacles: Obstacles, T_base_tool: Array, opening: float, shift: Array) -> bool:
        return bool(self.cast(obstacles, T_base_tool[None], opening, shift, MARGIN)[0] == 1)

    def room_round(self, point: Array) -> Solid:
        """What it may take up round a point, seen from above, whichever way it is turned."""
        return Solid(Cylinder((2 * self.reach, 2 * self.reach, self.gripper.tool_offset)), transform(point))

    def _parts(self, poses: Array, openings: Array | float) -> list[tuple[Array, Array]]:
        across = poses[:, :3, 1] * np.reshape((openings + self.gripper.finger[1]) / 2, (-1, 1))
        fingers = [(self._finger, shifted(poses, side * across)) for side in (1, -1)]
        return [*fingers, *((body, poses) for body in self._rigid)]


def _wrist(cell: Cell) -> Solid:
    """The largest ball on the tool's axis that the last two links fill, however the last joint is turned.

    It rules poses out before any is solved for. The planner checks the arm itself.
    """
    kinematics = Kinematics(cell)
    model, data, T_tool_base = (
        kinematics.model,
        kinematics.data,
        invert(kinematics.tool_pose(kinematics.home)),
    )
    links = model.jnt_bodyid[len(kinematics.home) - 2 : len(kinematics.home)]
    is_capsule = np.isin(model.geom_bodyid, links) & (model.geom_type == mujoco.mjtGeom.mjGEOM_CAPSULE)
    radius, depth = cell.arm.gripper.palm[0] / 2, -cell.arm.gripper.tool_offset - cell.arm.gripper.palm[0]
    for geom in np.flatnonzero(is_capsule & (model.geom_contype > 0)):
        along = np.linspace(-1, 1, 21)[:, None] * model.geom_size[geom, 1] * data.geom_xmat[geom, 2::3]
        for x, y, z in apply(T_tool_base, data.geom_xpos[geom] + along).tolist():
            radius, depth = max((radius, depth), (float(model.geom_size[geom, 0]) - math.hypot(x, y), z))
    return Solid(Sphere((2 * radius, 2 * radius, 2 * radius)), transform((0, 0, depth)))


@cache
def hand_of(cell: Cell) -> HandModel:
    return HandModel(cell)


def hand_parts(gripper: Gripper, T_base_tool: Array, opening: float) -> list[Solid]:
    """The two fingers and the palm."""
    across, along = (opening + gripper.finger[1]) / 2, gripper.tip - gripper.finger[2] / 2
    parts = [(gripper.finger, (0, side * across, along)) for side in (-1, 1)]
    parts.append((gripper.palm, (0, 0, -gripper.throat - gripper.palm[2] / 2)))
    return [Solid(Box(size), T_base_tool @ transform(centre)) for size, centre in parts]


def half_turned(T_base_tool: Array) -> Array:
    """The same pose, or poses, with the fingers swapped."""
    return T_base_tool @ _HALF_TURN
