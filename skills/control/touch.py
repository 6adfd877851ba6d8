"""Stopping a slow straight move at a touch, felt in the joints' efforts or in the hand's falling behind."""

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.spec import FRICTION_SPREAD
from caprig.robot.motion.trajectory import Trajectory
from caprig.skills.runtime.context import SkillContext

_SERVO_DELAY = 0.02
_SAMPLE = 0.01
_UNDER_WAY = 0.0005
"""After this much travel, the joints' friction opposes the move."""


class TouchGuard:
    """Says to stop once something holds the hand back with about `force` newtons."""

    def __init__(self, context: SkillContext, trajectory: Trajectory, force: float) -> None:
        self._gate, self._kinematics, self._force = context.gate, context.routes.kinematics, force
        self._model, self._lag = context.effort_model, context.cell.arm.servo.lag
        self._times = np.arange(0.0, trajectory.duration + _SAMPLE, _SAMPLE)
        plan = trajectory.at(self._times)
        points = self._kinematics.tool_positions(plan.positions)
        self._direction = (points[-1] - points[0]) / max(float(np.linalg.norm(points[-1] - points[0])), 1e-9)
        self._planned = points @ self._direction
        self._accelerations = np.gradient(plan.velocities, _SAMPLE, axis=0)
        self._last = first = context.gate.state()
        self._started, self.touched = first.time, False
        per_torque = self._per_torque(first)
        levers = self._direction @ self._model.jacobian(first.positions)[:3]
        self._lag_per_newton = float(levers**2 @ (1 / context.compliance.stiffness))
        # At rest, friction may act either way. Once the hand is under way, the least that it has felt counts.
        doubt = (1 + FRICTION_SPREAD) * np.abs(per_torque) @ self._model.stiction
        self._free = float(
            self._resistances(first, 0 * plan.velocities[0], 0 * plan.velocities[:1])[0] + doubt
        )

    def __call__(self) -> bool:
        state = self._gate.state()
        elapsed, rate = state.progress or (state.time - self._started - self._lag, 1.0)
        reached = self._kinematics.tool_pose(state.positions)[:3, 3] @ self._direction
        if state.efforts is None:
            due = np.interp(elapsed - _SERVO_DELAY, self._times, self._planned)
            self.touched = bool(due - reached > self._force * self._lag_per_newton)
        elif state.time > self._last.time:
            # The servo's efforts may run a little behind the plan, so the kindest reading counts.
            steps = np.rint((elapsed - np.array([0, _SERVO_DELAY])) / _SAMPLE).clip(0, len(self._times) - 1)
            measured = (state.velocities - self._last.velocities) / (state.time - self._last.time)
            accelerations = np.vstack([rate**2 * self._accelerations[steps.astype(int)], measured])
            felt = self._resistances(state, state.velocities, accelerations)
            self.touched, self._last = bool(felt.min() - self._free > self._force), state
            if reached - self._planned[0] > _UNDER_WAY:
                self._free = min(self._free, float(felt.max()))
        return self.touched

    def _resistances(self, state: State, velocities: Array, accelerations: Array) -> Array:
        """The force against the move that the efforts amount to, at each of these (n, joints)."""
        if state.efforts is None:
            return np.zeros(len(accelerations))
        own = np.array([self._model.efforts(state.positions, velocities, each) for each in accelerations])
        return np.asarray((state.efforts - own) @ self._per_torque(state))

    def _per_torque(self, state: State) -> Array:
        """The newtons against the move that each joint's newton metre amounts to."""
        inverse = np.linalg.pinv(self._model.jacobian(state.positions).T, rcond=1e-2)
        return np.asarray(self._direction @ inverse[:3])
