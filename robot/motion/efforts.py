"""The torques that an arm's own motion needs, and what its sensors read beyond them."""

import copy
import math

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.model.dynamics import IdentifiedDynamics
from caprig.robot.model.spec import PALM, TOOL, effort_limits, joint_friction
from caprig.robot.motion.kinematics import kinematic_model

SLIDING_SPEED = 0.01
"""In rad/s. Well above it, friction has its full size and opposes the motion."""
_SMOOTHING = 0.05
"""The residual's time constant, in seconds. Accelerations from readings are noisy."""
_SHORTEST_STEP = 0.008


def sliding(before: Array, after: Array) -> Array:
    """From 0 to 1: how surely each joint slid one way between two readings of its velocity."""
    return np.asarray(np.tanh(np.sqrt(np.maximum(before * after, 0.0)) / (2 * SLIDING_SPEED)))


class EffortModel:
    """As the URDF and the profile have the arm, or as `identified` corrects them."""

    def __init__(self, cell: Cell, identified: IdentifiedDynamics | None) -> None:
        model, count = kinematic_model(cell), len(cell.arm.joints)
        self.limits: Array = effort_limits(model)[:count]
        self.friction = self.stiction = joint_friction(cell.arm, model)
        self.rotor: Array = model.dof_armature[:count].copy()
        self._damping = self._offset = np.zeros(count)
        self.links = [*model.jnt_bodyid[: count - 1], model.body(PALM).id]
        """The bodies that `identified.loads` are for."""
        if identified:
            model, links, loads = copy.copy(model), self.links, np.array(identified.loads)
            model.body_mass[links] += loads[:, 0]
            model.body_ipos[links] += loads[:, 1:]
            model.body_sameframe[links] = 0
            self.friction, self.rotor = np.array(identified.friction), np.array(identified.rotor)
            self._damping, self._offset = np.array(identified.damping), np.array(identified.offset)
            self.stiction = np.maximum(self.stiction, self.friction)
        self.model, self._data, self._count = model, mujoco.MjData(model), count
        self._tool, self._torques = model.site(TOOL).id, np.zeros(model.nv)

    def efforts(self, positions: Array, velocities: Array, accelerations: Array) -> Array:
        """With gravity and friction, and nothing in the hand."""
        model, data, count = self.model, self._data, self._count
        self._pose(positions)
        data.qvel[:count], data.qacc[:count] = velocities, accelerations
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, self._torques)
        friction = self.friction * np.tanh(velocities / SLIDING_SPEED) + self._damping * velocities
        efforts: Array = self._torques[:count] + self.rotor * accelerations + friction + self._offset
        return efforts

    def at_rest(self, positions: Array) -> Array:
        return self.efforts(positions, 0 * positions, 0 * positions)

    def jacobian(self, positions: Array, point: Array | None = None) -> Array:
        """(6, joints) of the tool, or of a point in the base frame that moves with it. Linear rows first."""
        self._pose(positions)
        rows, body = np.zeros((6, self.model.nv)), self.model.site_bodyid[self._tool]
        at = self._data.site_xpos[self._tool] if point is None else point.copy()
        mujoco.mj_jac(self.model, self._data, rows[:3], rows[3:], at, body)
        return rows[:, : self._count]

    def inertia(self, positions: Array) -> Array:
        """The mass matrix (joints, joints)."""
        model, data, count = self.model, self._data, self._count
        self._pose(positions)
        mujoco.mj_makeM(model, data)
        matrix = np.zeros((model.nv, model.nv))
        mujoco.mj_fullM(model, data, matrix)
        return np.asarray(matrix[:count, :count] + np.diag(self.rotor - model.dof_armature[:count]))

    def between(self, earlier: State, later: State) -> Array:
        """The mean unexplained torque from one reading to another."""
        assert earlier.efforts is not None
        assert later.efforts is not None
        expected = self.efforts(
            (earlier.positions + later.positions) / 2,
            (earlier.velocities + later.velocities) / 2,
            (later.velocities - earlier.velocities) / (later.time - earlier.time),
        )
        return (earlier.efforts + later.efforts) / 2 - expected

    def _pose(self, positions: Array) -> None:
        self._data.qpos[: self._count] = positions
        mujoco.mj_kinematics(self.model, self._data)
        mujoco.mj_comPos(self.model, self._data)


class Residual:
    """The torques that something outside puts on the joints, from their readings alone.

    It asks for no plan, so that it holds for a soft servo, for a slowed move and for a log.
    """

    def __init__(self, model: EffortModel, first: State) -> None:
        self._model, self._last = model, first
        self._smoothed: Array = np.zeros(len(first.positions))
        self._doubt = model.stiction

    def restart(self, state: State) -> None:
        """What it felt before no longer counts."""
        self._last, self._smoothed, self._doubt = state, 0 * self._smoothed, self._model.stiction

    def update(self, state: State, tare: Array | float = 0.0) -> tuple[Array, Array]:
        """The torques, and how much of each the friction of a joint that hardly moves could be."""
        if (elapsed := state.time - self._last.time) >= _SHORTEST_STEP:
            gain, before = 1 - math.exp(-elapsed / _SMOOTHING), self._last.velocities
            torques = self._model.between(self._last, state) - tare
            self._smoothed = self._smoothed + gain * (torques - self._smoothed)
            stuck = 1 - sliding(before, state.velocities)
            self._doubt = self._doubt + gain * (self._model.stiction * stuck - self._doubt)
            self._last = state
        return self._smoothed, self._doubt
