"""How far an arm's servo yields: to friction, to a load, to its own inertia, and to what it presses on."""

from dataclasses import replace

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import FRICTION_SPREAD, servo_gains
from caprig.robot.motion.efforts import EffortModel
from caprig.robot.motion.trajectory import Trajectory

GRAVITY = 9.81
_OVERSHOOT = 1.6
_MOST_SWAY = 0.002
"""Less than the room that plans leave under the fingertips."""
_SAME_PLACE = 1e-6
_LEFT_AT_REST = 0.7
"""The share of its friction that a joint ends up short by. Its momentum carries it the rest."""
_LEAST_LEVER = 0.1
"""Metres for each radian, for a deflection that hardly moves the tool."""


class Compliance:
    """A joint that is `gap` radians short of its command bears stiffness times gap, besides gravity."""

    def __init__(self, cell: Cell) -> None:
        self._model, self._servo = EffortModel(cell, None), cell.arm.servo
        self.stiffness, self._damping = servo_gains(cell.arm, self._model.model)
        self.heaviest = GRAVITY * cell.payload.mass
        """The weight of the most that the cell says the hand will hold."""
        self._slack = self._model.friction / self.stiffness
        self.is_soft = self._servo.control == "effort"

    def play(self, positions: Array, force: float, trajectory: Trajectory | None = None) -> Array:
        """How far off its command each joint may be, with up to `force` newtons on the tool."""
        levers = np.linalg.norm(self._model.jacobian(positions)[:3], axis=0) + _LEAST_LEVER / 2
        play: Array = (1 + FRICTION_SPREAD) * self._slack + force * levers / self.stiffness
        if trajectory is None:
            return play
        accelerations = trajectory.accelerations()[0]
        middle = trajectory.positions[len(trajectory.positions) // 2]
        torques = np.abs(accelerations @ self._model.inertia(middle)).max(axis=0)
        lag = self._servo.lag
        trailing = lag * (self._damping + lag * self.stiffness / 2) * np.abs(accelerations).max(axis=0)
        return np.asarray(play + (_OVERSHOOT * torques + trailing) / self.stiffness)

    def weight(self, positions: Array, torques: Array) -> float:
        """Of what the hand holds, from the torques that the joints bear besides gravity."""
        wrench = np.linalg.lstsq(self._model.jacobian(positions).T, torques, rcond=1e-2)[0]
        return float(np.clip(wrench[2], 0.0, self.heaviest))

    def sag(self, positions: Array, weight: float) -> Array:
        """The gap that bears that weight."""
        return np.asarray(weight * self._model.jacobian(positions)[2] / self.stiffness)

    def push(self, positions: Array, gap: Array, holding: bool) -> float:
        """The newtons with which an arm at rest presses on something, at the least. It may be negative."""
        shift = self._model.jacobian(positions)[:3] @ gap
        work = gap @ (self.stiffness * gap) - (1 + FRICTION_SPREAD) * self._model.friction @ np.abs(gap)
        work -= holding * self.heaviest * max(shift[2], 0.0)
        return float(work / max(np.linalg.norm(shift), _LEAST_LEVER * np.linalg.norm(gap), 1e-9))

    def relieved(self, positions: Array, command: Array, holding: bool, sides: Array | None = None) -> Array:
        """The command under which an arm at rest stays where it is, bears its load and presses on nothing.

        `sides` are those of `pressing`, where an earlier look showed them better.
        """
        gap = command - positions
        sag = self.sag(positions, holding * self.weight(positions, self.stiffness * gap))
        # Friction would keep up part of a push, so the servo leans the other way.
        sides = self.pressing(gap - sag) if sides is None else sides
        return np.asarray(positions + sag - (1 + FRICTION_SPREAD) * self._slack * sides)

    def pressing(self, gap: Array) -> Array:
        """For each joint: 1 or -1 where it is further off its command than friction explains, or else 0."""
        return np.asarray(np.sign(gap) * (np.abs(gap) > (1 + FRICTION_SPREAD) * self._slack))

    def friction_after(self, trajectory: Trajectory) -> Array:
        """The torques with which friction holds the joints short of its end."""
        approach = trajectory.positions[-1] - trajectory.at(np.array([trajectory.duration / 2])).positions[0]
        return np.asarray(_LEFT_AT_REST * self._model.friction * np.tanh(approach / self._slack))

    def steadied(self, trajectory: Trajectory) -> Trajectory:
        """So slow that the arm's inertia does not carry a soft servo's tool far off the path."""
        if not self.is_soft:
            return trajectory
        end = trajectory.positions[-1]
        gaps = trajectory.accelerations()[0] @ self._model.inertia(end) / self.stiffness
        sway = np.linalg.norm(gaps @ self._model.jacobian(end)[:3].T, axis=1).max()
        return trajectory.slowed(float(np.sqrt(_MOST_SWAY / max(sway, _MOST_SWAY))))

    def corrected(self, trajectory: Trajectory, weight: float) -> Trajectory:
        """Aimed past its end by as much as friction and the load will hold a soft servo back."""
        held_back = self.friction_after(trajectory) / self.stiffness
        return _shifted(trajectory, 0.0, self.sag(trajectory.positions[-1], weight) + held_back)


def joined(trajectory: Trajectory, command: Array) -> Trajectory:
    """Starting from the controller's present command, which a loaded arm is always a little off."""
    gap = command - trajectory.positions[0]
    return trajectory if np.abs(gap).max() <= _SAME_PLACE else _shifted(trajectory, gap, 0.0)


def _shifted(trajectory: Trajectory, start: Array | float, end: Array | float) -> Trajectory:
    """With its ends moved by these offsets, and a smooth blend between them."""
    u, change = (trajectory.times / trajectory.duration)[:, None], np.subtract(end, start)
    return replace(
        trajectory,
        positions=trajectory.positions + start + change * (3 * u**2 - 2 * u**3),
        velocities=trajectory.velocities + change * (6 * u - 6 * u**2) / trajectory.duration,
    )
