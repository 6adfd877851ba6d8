"""Slow straight moves that stop at a touch, felt in the joints' efforts or in the hand's falling behind."""

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.spec import TOOL
from caprig.robot.motion.trajectory import Trajectory
from caprig.skills.runtime.context import SkillContext

_LAG_PER_NEWTON = 0.00006
"""How far a stiff servo falls behind its command."""
_SERVO_DELAY = 0.02
_SAMPLE = 0.01
_MOST_ACCELERATION = 0.7
"""As a share of the arm's limit."""
_RAMP = 0.15
"""Seconds to come up to speed, so that the arm's own inertia does not feel like a touch."""


def at_steady_speed(context: SkillContext, T_base_tool: Array, speed: float) -> Trajectory:
    line = context.routes.unchecked_line(context.positions, T_base_tool, speed)
    path = line.at(np.linspace(0.0, line.duration, 60)).positions
    steps = np.linalg.norm(np.diff(context.routes.kinematics.tool_positions(path), axis=0), axis=1)
    along = np.append(0.0, np.cumsum(steps))
    duration = max(along[-1] / speed, _RAMP, line.duration - _RAMP) + _RAMP
    times = np.linspace(0.0, duration, round(duration / (4 * _SAMPLE)) + 1)
    ramp = np.minimum(np.minimum(times, duration - times) / _RAMP, 1.0)
    covered = np.append(0.0, np.cumsum(ramp[1:] + ramp[:-1]))
    positions = np.column_stack([np.interp(covered * along[-1] / covered[-1], along, q) for q in path.T])
    velocities = np.gradient(positions, times, axis=0)
    velocities[[0, -1]] = 0.0
    trajectory = Trajectory(times, positions, velocities)
    # Near a singularity, a slow hand still asks much of the joints.
    fine = np.linspace(0.0, duration, 8 * len(times))
    peaks = np.abs(np.gradient(trajectory.at(fine).velocities, fine, axis=0)).max(axis=0)
    stretch = max(float((peaks / context.cell.arm.max_acceleration).max() / _MOST_ACCELERATION) ** 0.5, 1.0)
    return Trajectory(times * stretch, positions, velocities / stretch)


class TouchGuard:
    """Says to stop once something holds the hand back with about `force` newtons."""

    def __init__(self, context: SkillContext, trajectory: Trajectory, force: float) -> None:
        self._gate, self._kinematics, self._force = context.gate, context.routes.kinematics, force
        self._times = np.arange(0.0, trajectory.duration + _SAMPLE, _SAMPLE)
        points = self._kinematics.tool_positions(trajectory.at(self._times).positions)
        self._direction = (points[-1] - points[0]) / max(float(np.linalg.norm(points[-1] - points[0])), 1e-9)
        self._planned = points @ self._direction
        self._accelerations = np.gradient(trajectory.at(self._times).velocities, _SAMPLE, axis=0)
        first = context.gate.state()
        self._started, self._tare = first.time, self._resistance(first, self._accelerations[:1] * 0)
        self.touched = False

    def __call__(self) -> bool:
        state = self._gate.state()
        elapsed, rate = state.progress or (state.time - self._started, 1.0)
        if state.efforts is None:
            due = np.interp(elapsed - _SERVO_DELAY, self._times, self._planned)
            reached = self._kinematics.tool_pose(state.positions)[:3, 3] @ self._direction
            self.touched = bool(due - reached > self._force * _LAG_PER_NEWTON)
        else:
            # The servo's own efforts may run a little behind the plan, so the kinder of the two counts.
            steps = np.clip(
                np.rint((elapsed - np.array([0, 2 * _SERVO_DELAY])) / _SAMPLE), 0, len(self._times) - 1
            )
            planned = rate**2 * self._accelerations[steps.astype(int)]
            self.touched = self._resistance(state, planned) - self._tare > self._force
        return self.touched

    def _resistance(self, state: State, accelerations: Array) -> float:
        """The least force along the move that the efforts amount to, at any of these (n, joints)."""
        if state.efforts is None:
            return 0.0
        model, data, count = self._kinematics.model, self._kinematics.data, len(state.positions)
        self._kinematics.pose(state.positions)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        own, jacobian = np.zeros((len(accelerations), model.nv)), np.zeros((6, model.nv))
        for torques, acceleration in zip(own, accelerations, strict=True):
            data.qacc[:count] = acceleration
            mujoco.mj_rne(model, data, 1, torques)
        surplus = state.efforts - own[:, :count] - model.dof_armature[:count] * accelerations
        mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], model.site(TOOL).id)
        wrenches = np.linalg.lstsq(jacobian[:, :count].T, surplus.T, rcond=1e-2)[0]
        return float((self._direction @ wrenches[:3]).min())
