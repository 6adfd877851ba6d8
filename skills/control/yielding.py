"""Watching what a part with a joint does to the hand that moves it: along its way, and across."""

from typing import Literal

import numpy as np

from caprig.robot.geometry.transforms import Array, rotation_vector
from caprig.robot.motion.efforts import Residual
from caprig.robot.motion.trajectory import Trajectory
from caprig.skills.runtime.context import SkillContext

Cause = Literal["resisted", "strained", "lost"]
_SHORTEST_LEVER = 0.05
"""A torque about the tool counts as a force this far from it."""
_FORCED = 0.008
_AHEAD = 0.05


class ResistanceGuard:
    """Says to stop at `most` newtons against the hand, at `aside` across it, or if its hold is lost."""

    def __init__(self, context: SkillContext, trajectory: Trajectory, most: float, aside: float) -> None:
        self._gate, self._model, self._trajectory = context.gate, context.effort_model, trajectory
        self._stiffness, self._lag = context.compliance.stiffness, context.cell.arm.servo.lag
        self._kinematics, self._most, self._aside = context.routes.kinematics, most, aside
        self._first = first = context.gate.state()
        self._residual = None if first.efforts is None else Residual(self._model, first)
        self.cause: Cause | None = None
        self.yielding: Array = np.zeros(3)
        """The direction in which it is pressed aside."""

    def __call__(self) -> bool:
        state, duration = self._gate.state(), self._trajectory.duration
        elapsed = state.progress.time if state.progress else state.time - self._first.time - self._lag
        times = np.clip([elapsed, elapsed - _AHEAD, elapsed + _AHEAD], 0.0, duration)
        due, behind, ahead = self._trajectory.at(times).positions
        if self._residual:
            torques, doubt = self._residual.update(state)
        else:
            torques, doubt = self._stiffness * (due - state.positions), self._model.stiction
        torques = np.sign(torques) * np.maximum(np.abs(torques) - doubt, 0.0)
        first, last = self._kinematics.tool_pose(behind), self._kinematics.tool_pose(ahead)
        shift = last[:3, 3] - first[:3, 3]
        turn = rotation_vector(last[:3, :3] @ first[:3, :3].T)
        way = max(float(np.linalg.norm(shift)), _SHORTEST_LEVER * float(np.linalg.norm(turn)), 1e-9)
        force = -np.linalg.lstsq(self._model.jacobian(state.positions).T, torques, rcond=1e-2)[0][:3]
        across = force - shift * (force @ shift) / way**2
        against = float(torques @ (ahead - behind)) / way
        if abs(state.width - self._first.width) > _FORCED:
            self.cause = "lost" if state.width < self._first.width else "resisted"
        elif against > self._most:
            self.cause = "resisted"
        elif (strain := float(np.linalg.norm(across))) > max(self._aside, against):
            self.cause, self.yielding = "strained", across / strain
        return self.cause is not None
