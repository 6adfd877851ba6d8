"""One gripper move. Whatever its driver reports, the fingers' own reading says how it ended."""

from caprig.robot.model.cell import Cell
from caprig.robot.ros.errands import Errand, GripperLink
from caprig.robot.ros.readings import JointReadings
from caprig.robot.safety.rules import Refusal

_THERE = 0.003
_STEADY, _STEADY_FOR = 0.0003, 0.12
_SPARE_TIME = 5.0
_HINT = "Look at the gripper driver's log, and run `caprig doctor`."


class Grip:
    def __init__(
        self, width: float, force: float, cell: Cell, link: GripperLink, start: float, now: float
    ) -> None:
        self._width, self._force, self._link = width, force, link
        self._tolerance = cell.live.gripper.grasp_tolerance
        self._closing, self._began = width < start, now
        self._allowed = 2 * abs(width - start) / cell.arm.gripper.speed + _SPARE_TIME
        self._errand: Errand | None = None
        self._repeated = False
        self._steady_at, self._steady_since = start, now
        self.is_done = self.holds = False

    def step(self, now: float, readings: JointReadings) -> Refusal | None:
        self._errand = errand = self._errand or self._link.send(self._width, self._force)
        width = readings.width
        if not errand.is_over or abs(width - self._steady_at) > _STEADY:
            self._steady_at, self._steady_since = width, now
        if errand.status == "rejected":
            return Refusal.because("gripper", "the gripper's driver rejected the goal", _HINT)
        if readings.width_stamp - self._steady_since < _STEADY_FOR:
            if (elapsed := now - self._began) > self._allowed:
                return Refusal(
                    "gripper", "the time of the gripper's move", elapsed, self._allowed, "s", _HINT
                )
            return None
        short = width - self._width
        if self._tolerance and self._closing and not self._repeated and errand.status == "aborted":
            # Such a driver keeps up its force only after a grasp that it counts as a success.
            again = width - self._tolerance / 2 if short > 0 else self._width
            self._errand, self._repeated = self._link.send(max(again, 0.0), self._force), True
            return None
        if errand.status != "succeeded":
            return Refusal.because("gripper", f"the gripper's goal was {errand.outcome}", _HINT)
        if short < -_THERE or (short > _THERE and not self._closing):
            return Refusal("gripper", "the fingers' distance from their goal", abs(short), _THERE, "m", _HINT)
        self.is_done, self.holds = True, short > _THERE
        return None

    def abandon(self) -> None:
        """A finished grasp is left alone: cancelling it would drop what it holds."""
        if self._errand and not self._errand.is_over:
            self._link.cancel()
