"""Forward and inverse kinematics, on a MuJoCo model that is never shared with the simulator."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import mujoco
import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, rotation_vector, transform, wrap
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import ARM, TABLE, TOOL, cell_spec, compile_spec
from caprig.robot.motion.trajectory import Trajectory

LIMIT_MARGIN = 0.02
"""Solutions stay this far inside the joint limits."""
_TOLERANCE = 5e-5
_DAMPING = 1e-4 * np.eye(6)
_LONGEST_STEP = 0.4
_RESTARTS = 6
_CREEP = 0.01
"""In rad/s: as good as still, for a joint that is at its limit."""


@cache
def kinematic_model(cell: Cell) -> Any:
    model = compile_spec(cell_spec(cell))
    _check_home(model, cell.arm.home, cell.base_height < 0)
    return model


def _check_home(model: Any, home: tuple[float, ...], is_below_the_table: bool) -> None:
    """The arm must not start in itself or in the table."""
    data = mujoco.MjData(model)
    data.qpos[: len(home)] = home
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    for geoms in data.contact.geom.tolist():
        first, second = (model.geom(geom).name or model.body(model.geom_bodyid[geom]).name for geom in geoms)
        passes_by = is_below_the_table and TABLE in (first, second) and ARM in model.geom_contype[geoms]
        if "world" not in (first, second) and not passes_by:
            raise InputError(f"At the profile's home, the {second} is in the {first}. Choose another home.")


class Kinematics:
    def __init__(self, cell: Cell) -> None:
        self.model = kinematic_model(cell)
        self.data = mujoco.MjData(self.model)
        self.home = np.array(cell.arm.home)
        self._count = len(self.home)
        limited = self.model.jnt_limited[: self._count, None].astype(bool)
        limits = np.where(limited, self.model.jnt_range[: self._count], (-2 * math.pi, 2 * math.pi))
        self.lower: Array = limits[:, 0]
        self.upper: Array = limits[:, 1]
        self.wrist_middle = (self.lower[-1] + self.upper[-1]) / 2
        """Of the last joint's range."""
        self._max_velocity, self._near_limits = np.array(cell.arm.max_velocity), cell.arm.speed_near_limits
        self._tool = self.model.site(TOOL).id
        self._position, self._rotation = self.data.site_xpos[self._tool], self.data.site_xmat[self._tool]
        self._joints, self._fingers = self.data.qpos[: self._count], self.data.qpos[self._count :]
        self._T_tool_gripper = transform((0, 0, -cell.arm.gripper.tool_offset))
        self._jacobian = np.zeros((6, self.model.nv))

    def __deepcopy__(self, memo: dict[int, object]) -> "Kinematics":
        """Its data is scratch space, posed before each use, and a copy would cut its views of that data."""
        return self

    def pose(self, positions: Array, width: float = 0.0) -> None:
        """Leave `data` posed."""
        self._joints[:], self._fingers[:] = positions, width / 2
        mujoco.mj_kinematics(self.model, self.data)

    def tool_pose(self, positions: Array) -> Array:
        self.pose(positions)
        return transform(self._position, self._rotation.reshape(3, 3))

    def gripper_pose(self, positions: Array) -> Array:
        """Of the frame that the gripper and a wrist camera are mounted in."""
        return self.tool_pose(positions) @ self._T_tool_gripper

    def tool_positions(self, path: Array) -> Array:
        """(n, 3) for a path (n, joints)."""
        points = np.empty((len(path), 3))
        for index, positions in enumerate(path):
            self._joints[:] = positions
            mujoco.mj_kinematics(self.model, self.data)
            points[index] = self._position
        return points

    def speed_limits(self, trajectory: Trajectory) -> Array:
        """(n - 1, joints): the least in each piece, for the way that each joint moves there."""
        limits = np.broadcast_to(self._max_velocity, (len(trajectory.times) - 1, self._count))
        if self._near_limits is None:
            return limits
        hull = trajectory.position_hull()
        rooms = np.where(hull[-1] > hull[0], self.upper - hull.max(axis=0), hull.min(axis=0) - self.lower)
        speeds = np.sqrt(2 * np.multiply(self._near_limits.deceleration, np.maximum(rooms, 0.0)))
        return np.asarray(np.minimum(limits, np.maximum(speeds - self._near_limits.offset, _CREEP)))

    def solve(self, T_base_tool: Array, guess: Array) -> Array | None:
        """The joint positions near `guess` that reach the pose, by damped least squares, or None."""
        lower, upper = self.lower + LIMIT_MARGIN, self.upper - LIMIT_MARGIN
        positions, error = np.clip(guess, lower, upper), np.empty(6)
        for _ in range(40):
            self.pose(positions)
            error[:3] = T_base_tool[:3, 3] - self._position
            error[3:] = rotation_vector(T_base_tool[:3, :3] @ self._rotation.reshape(3, 3).T)
            if error @ error < _TOLERANCE**2:
                return positions
            mujoco.mj_comPos(self.model, self.data)
            mujoco.mj_jacSite(self.model, self.data, self._jacobian[:3], self._jacobian[3:], self._tool)
            jacobian = self._jacobian[:, : self._count]
            step = _least_squares(jacobian, error)
            # A joint that presses on its limit is left out, so that the others take over its share.
            if (stuck := ((positions <= lower) & (step < 0)) | ((positions >= upper) & (step > 0))).any():
                step = _least_squares(jacobian * ~stuck, error)
            step *= _LONGEST_STEP / max(_LONGEST_STEP, float(np.abs(step).max()))
            positions = np.minimum(np.maximum(positions + step, lower), upper)
        return None

    def solutions(self, T_base_tool: Array, near: Array) -> Iterator[Array]:
        """Ways to reach the pose, natural postures first. The same arguments give the same sequence."""
        for guess in self._guesses(T_base_tool, near):
            if (positions := self.solve(T_base_tool, guess)) is not None:
                yield positions

    def natural_guess(self, T_base_tool: Array, near: Array) -> Array:
        """The home posture, with the first joint turned to face the pose and the last to match its yaw."""
        guess = self.home.copy()
        x, y, _ = self.tool_pose(guess)[:3, 3]
        heading = wrap(math.atan2(T_base_tool[1, 3], T_base_tool[0, 3]) - math.atan2(y, x))
        guess[0] += heading * self.data.xaxis[0, 2]
        R_now_goal = self.tool_pose(guess)[:3, :3].T @ T_base_tool[:3, :3]
        twist = math.atan2(R_now_goal[1, 0] - R_now_goal[0, 1], R_now_goal[0, 0] + R_now_goal[1, 1])
        guess[-1] += twist * (self.data.xaxis[self._count - 1] @ self._rotation[2::3])
        turns = guess[-1] + 2 * math.pi * np.array([-1, 0, 1])
        beyond = np.maximum(np.maximum(self.lower[-1] - turns, turns - self.upper[-1]), 0.0)
        guess[-1] = turns[np.argmin(100 * beyond + np.abs(turns - near[-1]))]
        return guess

    def wrist_angles(self, poses: Array) -> Array:
        """The last joint of `natural_guess` for each of many poses (n, 4, 4), nearest to its middle."""
        T_home = self.tool_pose(self.home)
        sense = self.data.xaxis[self._count - 1] @ T_home[:3, 2]
        headings = np.arctan2(poses[:, 1, 3], poses[:, 0, 3]) - math.atan2(T_home[1, 3], T_home[0, 3])
        c, s = np.cos(headings)[:, None], np.sin(headings)[:, None]
        x, y, z = poses[:, 0, :2], poses[:, 1, :2], poses[:, 2, :2]
        R = T_home[:3, :2].T @ np.stack([c * x + s * y, c * y - s * x, z], axis=1)
        angles = self.home[-1] + sense * np.arctan2(R[:, 1, 0] - R[:, 0, 1], R[:, 0, 0] + R[:, 1, 1])
        return np.asarray(
            (angles - self.wrist_middle + math.pi) % (2 * math.pi) - math.pi + self.wrist_middle
        )

    def _guesses(self, T_base_tool: Array, near: Array) -> Iterator[Array]:
        natural = self.natural_guess(T_base_tool, near)
        yield natural
        yield near
        rng = np.random.default_rng(0)
        for _ in range(_RESTARTS):
            yield natural + rng.normal(0.0, 0.7, self._count)


def _least_squares(jacobian: Array, error: Array) -> Array:
    step: Array = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING, error)
    return step
