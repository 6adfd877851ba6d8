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
    return Trajectory(times, positions, velocities)


class TouchGuard:
    """Says to stop once something holds the hand back with about `force` newtons."""

    def __init__(self, context: SkillContext, trajectory: Trajectory, force: float) -> None:
        self._gate, self._kinematics, self._force = context.gate, context.routes.kinematics, force
        self._times = np.arange(0.0, trajectory.duration + _SAMPLE, _SAMPLE)
        points = self._kinematics.tool_positions(trajectory.at(self._times).positions)
        self._direction = (points[-1] - points[0]) / max(float(np.linalg.norm(points[-1] - points[0])), 1e-9)
        self._planned = points @ self._direction
        first = context.gate.state()
        self._started, self._tare = first.time, self._resistance(first)
        self.touched = False

    def __call__(self) -> bool:
        state = self._gate.state()
        if state.efforts is None:
            elapsed = state.progress.time if state.progress else state.time - self._started
            due = np.interp(elapsed - _SERVO_DELAY, self._times, self._planned)
            reached = self._kinematics.tool_pose(state.positions)[:3, 3] @ self._direction
            self.touched = bool(due - reached > self._force * _LAG_PER_NEWTON)
        else:
            self.touched = self._resistance(state) - self._tare > self._force
        return self.touched

    def _resistance(self, state: State) -> float:
        """The force along the move that the efforts amount to, less the arm's own weight."""
        if state.efforts is None:
            return 0.0
        model, data, count = self._kinematics.model, self._kinematics.data, len(state.positions)
        self._kinematics.pose(state.positions)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        weight, jacobian = np.zeros(model.nv), np.zeros((6, model.nv))
        mujoco.mj_rne(model, data, 0, weight)
        mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], model.site(TOOL).id)
        wrench = np.linalg.lstsq(jacobian[:, :count].T, state.efforts - weight[:count], rcond=1e-2)[0]
        return float(wrench[:3] @ self._direction)
