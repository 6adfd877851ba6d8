"""Bringing the arm to rest, and confirming from the joint readings that it is."""

import numpy as np

from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.errands import ArmLink
from caprig.robot.ros.gate.move import LEAD, Move
from caprig.robot.ros.readings import JointReadings

_PATIENCE = 0.2
"""An arm that still moves this long after its braking has its goals cancelled."""
_GIVE_UP = 1.0
_PRESSING = 0.004
_YIELDING = 0.2


class Halt:
    def __init__(self, move: Move | None, on_path: bool, link: ArmLink, now: float) -> None:
        """An arm that is `on_path` brakes along it. Any other is held where it is, which is abrupt."""
        self._link, self._began, self._due = link, now, now
        self._cancelled = not (move and on_path and move.deviation <= move.near)
        self._braking = None
        if self._cancelled:
            link.cancel()
        elif move:
            self._braking = move.brake(now)
            self._due += self._braking.duration if self._braking else LEAD
        self.seconds: float | None = None
        """How long it took, once it is confirmed."""

    def step(self, now: float, readings: JointReadings) -> None:
        if self.seconds is not None:
            return
        if not readings.against(now) and readings.state().time > self._due and readings.is_still():
            if not self._yield(now, readings):
                self.seconds = now - self._began
        elif now > self._due + _PATIENCE and not self._cancelled:
            self._link.cancel()
            self._cancelled = True

    def is_overdue(self, now: float) -> bool:
        return self.seconds is None and now > self._due + _GIVE_UP

    def _yield(self, now: float, readings: JointReadings) -> bool:
        """An arm that met something while braking is told to stay where it is, so that it stops pressing."""
        braking, self._braking, here = self._braking, None, readings.state().positions
        if braking is None or self._cancelled or np.abs(here - braking.positions[-1]).max() < _PRESSING:
            return False
        ends = np.array([braking.positions[-1], here])
        self._link.send(Trajectory(np.array([0.0, _YIELDING]), ends, np.zeros_like(ends)), now)
        self._due = now + _YIELDING
        return True
