"""The arm's own readings against the plan: position, effort and the gap between the fingers."""

from collections.abc import Iterator

import mujoco
import numpy as np

from caprig.monitors.perception.resting import lowered
from caprig.monitors.temporal.signals import Reading
from caprig.monitors.tracking.belief import Belief
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import TOOL, effort_limits
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.solid import Solid

_STEP = 0.005
_GRAVITY = 10.0
_CONTACT_FORCE, _CONTACT_LEVER = 70.0, 0.02
"""What an expected contact may amount to, in newtons, and how far from the tool it may act."""
_SETTING_DOWN, _PUSHING = 0.006, 0.25
_NEGLIGIBLE = 0.02
_SIZE_ERROR = 0.004
_SETTLING = 0.35
"""The share of its width by which an irregular shape may give as it turns square to the pads."""


class JointWatch:
    def __init__(self, cell: Cell, belief: Belief, first: State) -> None:
        self._names, self._belief, self._kinematics = cell.arm.joints, belief, Kinematics(cell)
        model, count = self._kinematics.model, len(cell.arm.joints)
        self._joints, self._limits, self._tool = (
            slice(count),
            effort_limits(model)[:count],
            model.site(TOOL).id,
        )
        self._torques, self._jacobian = np.zeros(model.nv), np.zeros((3, model.nv))
        self._heaviest = _GRAVITY * cell.payload.mass
        at_rest = self._expected_efforts(first.positions, 0.0, 0.0)
        self._tare = 0.0 if first.efforts is None else first.efforts - at_rest
        self._positions: Array
        self._velocities: Array
        self._accelerations: Array
        self.expect(first, None)
        self.expected_width: float | None = None
        """Of what the fingers hold, or of what they are closing on."""
        self.closing = False

    def expect(self, start: State, trajectory: Trajectory | None) -> None:
        """A motion begins. Without a trajectory the arm should stay still."""
        self._started = start.time
        if trajectory is None:
            self._positions, self._velocities = start.positions[None], np.zeros((1, len(start.positions)))
            self._accelerations = self._velocities
        else:
            plan = trajectory.at(np.arange(0.0, trajectory.duration + 3 * _STEP, _STEP))
            self._positions, self._velocities = plan.positions, plan.velocities
            self._accelerations = np.gradient(plan.velocities, _STEP, axis=0)

    def read(self, state: State) -> Iterator[Reading]:
        elapsed, rate = state.progress or (state.time - self._started, 1.0)
        step = min(round(elapsed / _STEP), len(self._positions) - 1)
        errors = np.abs(state.positions - self._positions[step])
        joint = errors.argmax()
        yield Reading(
            "tracking", errors[joint], f"{self._names[joint]} is {errors[joint]:.3f} rad off its plan"
        )
        if state.efforts is not None:
            planned = rate * self._velocities[step], rate**2 * self._accelerations[step]
            expected = self._expected_efforts(state.positions, *planned)
            surplus = self._unexplained(state.efforts - expected - self._tare)
            joint = surplus.argmax()
            torque = surplus[joint] * self._limits[joint]
            evidence = f"{self._names[joint]} bears {torque:.1f} Nm that the plan does not explain"
            yield Reading("effort", surplus[joint], evidence)
        if self.expected_width is not None:
            short = self.expected_width - state.width
            off = short - _SIZE_ERROR if self.closing else abs(short)
            if (
                (held := self._belief.held)
                and not held.solid.model.ends_alike
                and not held.solid.model.is_symmetric
            ):
                off -= _SETTLING * self.expected_width
            evidence = (
                f"the fingers are {state.width * 1000:.0f} mm apart, not {self.expected_width * 1000:.0f} mm"
            )
            yield Reading("gripper", off, evidence, self._belief.held.name if self._belief.held else None)

    def _expected_efforts(
        self, positions: Array, velocities: Array | float, accelerations: Array | float
    ) -> Array:
        model, data = self._kinematics.model, self._kinematics.data
        self._kinematics.pose(positions)
        data.qvel[self._joints], data.qacc[self._joints] = velocities, accelerations
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 1, self._torques)
        efforts: Array = self._torques[self._joints] + model.dof_armature[self._joints] * accelerations
        return efforts

    def _unexplained(self, torques: Array) -> Array:
        """As shares of each limit, less a held object's weight and a contact that the belief expects."""
        surplus: Array = np.abs(torques) / self._limits
        if surplus.max() < _NEGLIGIBLE:
            return surplus
        model, data = self._kinematics.model, self._kinematics.data
        T_base_tool = transform(data.site_xpos[self._tool], data.site_xmat[self._tool].reshape(3, 3))
        payload, point = self._belief.payload, T_base_tool[:3, 3].copy()
        held = payload.at(T_base_tool @ payload.T_base_solid) if payload else None
        mujoco.mj_jac(
            model,
            data,
            self._jacobian,
            None,
            held.position.copy() if held else point,
            model.site_bodyid[self._tool],
        )
        per_newton = self._jacobian[:, self._joints] / self._limits
        if held:
            weight = (torques / self._limits) @ per_newton[2] / (per_newton[2] @ per_newton[2])
            surplus = np.abs(torques / self._limits - per_newton[2] * np.clip(weight, 0.0, self._heaviest))
        if self._expects_contact(point, held):
            surplus -= _CONTACT_FORCE * (np.linalg.norm(per_newton, axis=0) + _CONTACT_LEVER / self._limits)
        return np.maximum(surplus, 0.0)

    def _expects_contact(self, tool: Array, held: Solid | None) -> bool:
        """While an object is being set down, or the program is pushing one."""
        standing = self._belief.standing
        if held and held.bottom - lowered(held, (track.solid for track in standing)).bottom < _SETTING_DOWN:
            return True
        return any(track.touched and track.solid.distance(tool[None])[0] < _PUSHING for track in standing)
