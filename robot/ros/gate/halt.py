"""Bringing the arm and the fingers to a rest from which nothing can move them, and confirming it."""

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.motion.compliance import Compliance
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.gate.grip import Grip
from caprig.robot.ros.gate.stretches import BACKDATING, JOINING
from caprig.robot.ros.goals import CommandLink
from caprig.robot.ros.readings import REST_WINDOW, JointReadings

_PATIENCE = 0.25
"""A goal that is still active this long after its end is cancelled."""
_GIVE_UP, _SETTLING = 1.0, 3.0
"""The second is for an arm that has no goal and all but rests: a loaded soft servo settles slowly."""
_SHORTEST_RELIEF, _MOST_RELIEFS = 0.12, 5
_FELT = 0.5
"""In newtons."""
_SAME_PLACE = 2e-5


class Relief:
    """Goals that take the command back to where the arm is. A cancel does nothing once a goal has ended."""

    def __init__(self, compliance: Compliance, max_acceleration: Array, holding: bool) -> None:
        self._compliance, self._max_acceleration, self._holding = compliance, max_acceleration, holding
        self._count = 0
        self._sides: Array | None = None
        """Towards which it last pressed, until a relief has followed that found no more push."""

    def next(self, positions: Array, command: Array | None) -> Trajectory | None:
        """None once the arm presses on nothing. The first also undoes what friction could hide."""
        if command is None or self._count == _MOST_RELIEFS:
            return None
        compliance, gap, sides = self._compliance, command - positions, None
        if compliance.push(positions, gap, self._holding) >= _FELT:
            self._sides = None if compliance.is_soft else compliance.pressing(gap)
        elif self._count:
            # Behind a stiff servo, twice its friction can still be pressing unseen.
            sides, self._sides = self._sides, None
            if sides is None:
                return None
        target = compliance.relieved(positions, command, self._holding, sides)
        if (change := np.abs(target - command)).max() < _SAME_PLACE:
            return None
        self._count += 1
        length = max(_SHORTEST_RELIEF, float(np.sqrt(8 * change / self._max_acceleration).max()))
        times = np.cumsum([0.0, BACKDATING + JOINING, length])
        return Trajectory(times, np.array([command, command, target]), np.zeros((3, len(command))))


class Halt:
    """The arm has been told to brake, and its command will be at rest by `due`."""

    def __init__(
        self, link: CommandLink, relief: Relief, grip: Grip | None, now: float, due: float, is_blocked: bool
    ) -> None:
        self._link, self._relief, self.grip, self._began = link, relief, grip, now
        self._due, self._is_blocked, self._cancelled = due, is_blocked, False
        self._is_settling = False
        self.seconds: float | None = None
        """How long it took, once it is confirmed."""

    def step(self, now: float, readings: JointReadings, is_paused: bool) -> None:
        has_fingers_stopped = self.grip is None or self.grip.has_stopped(now, readings)
        if self._has_arm_stopped(now, readings, is_paused) and has_fingers_stopped and self.seconds is None:
            self.seconds = now - self._began

    def is_overdue(self, now: float) -> bool:
        return (
            self.seconds is None
            and now > self._due + (_SETTLING if self._is_settling else _GIVE_UP)
            and not (self.grip and self.grip.may_go_on(now))
        )

    def _has_arm_stopped(self, now: float, readings: JointReadings, is_paused: bool) -> bool:
        link, can_read = self._link, not readings.against(now)
        is_idle = can_read and not link.has_goal
        self._is_settling = is_idle and readings.is_still() and not readings.is_at_rest()
        if self._is_blocked and can_read and now >= self._due:
            # It may be pressing hard, so it is relieved without waiting for rest.
            self._is_blocked = False
            self._relieve(now, readings)
        if link.has_goal:
            # A paused robot's goal is frozen, not finished, and would go on when it is resumed.
            is_frozen = is_paused and can_read and readings.is_at_rest()
            if not self._cancelled and (is_frozen or now > self._due + _PATIENCE):
                link.cancel(now)
                self._due, self._cancelled = now, True
            return False
        if not can_read or readings.state().time < self._due + REST_WINDOW or not readings.is_at_rest():
            return False
        return not self._relieve(now, readings)

    def _relieve(self, now: float, readings: JointReadings) -> bool:
        if relief := self._relief.next(readings.state().positions, self._link.command(now)):
            self._link.send(relief, now - BACKDATING)
            self._due, self._cancelled = now - BACKDATING + relief.duration, False
        return relief is not None
