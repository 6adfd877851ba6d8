"""One gripper move. Whatever its driver reports, the fingers' own reading says how it ended."""

from caprig.robot.model.cell import Cell
from caprig.robot.ros.goals import GoalHandle, GripperLink
from caprig.robot.ros.readings import JointReadings
from caprig.robot.safety.rules import Refusal

_THERE = 0.003
_STEADY, _STEADY_FOR = 0.0003, 0.12
_STARTING = 0.5
"""A driver may report a stall before the fingers have begun to move."""
_SPARE_TIME, _MOST_REGRASPS = 5.0, 6
_STOPPING = 0.25
"""Fingers that still move this long after a stop have not obeyed it."""
_HINT = "Look at the gripper driver's log, and run `caprig doctor`."
_HOMING = "A Franka Hand opens no wider than it was homed: send a goal to /franka_gripper/homing."


class Grip:
    def __init__(
        self, width: float, force: float, cell: Cell, link: GripperLink, start: float, now: float, held: bool
    ) -> None:
        self._width, self._force, self._link = width, force, link
        self._tolerance = cell.live.gripper.grasp_tolerance
        self._closing, self._began = width < start, now
        self._allowed = 2 * abs(width - start) / cell.arm.gripper.speed + _SPARE_TIME
        self._handle: GoalHandle | None = None
        self._regrasps: list[float] = []
        self._steady_at, self._steady_since = start, now
        self._start, self._tightens = start, held and self._closing
        self._stop: tuple[float, float] | None = None
        """The time of a stop, and the width then."""
        self._is_pinned = False
        self.is_done = self.holds = self.ignored_stop = False
        self.overrun = 0.0
        """How far the fingers have moved since the stop."""

    def step(self, now: float, readings: JointReadings) -> Refusal | None:
        self._handle = handle = self._handle or self._link.send(self._width, self._force)
        width = readings.width
        is_steady = self._is_steady(now, readings)
        if handle.status == "rejected":
            return Refusal.because("gripper", "the gripper's driver rejected the goal", _HINT)
        if not is_steady:
            if (elapsed := now - self._began) > self._allowed:
                return Refusal(
                    "gripper", "the time of the gripper's move", elapsed, self._allowed, "s", _HINT
                )
            return None
        short = width - self._width
        if (again := self._regrasp(handle, width)) is not None:
            self._handle = self._link.send(again, self._force)
            self._regrasps.append(again)
            return None
        if handle.status != "succeeded":
            hint = _HOMING if self._tolerance and not self._closing else _HINT
            return Refusal.because("gripper", f"the gripper's goal was {handle.outcome}", hint)
        if short < -_THERE or (short > _THERE and not self._closing):
            return Refusal("gripper", "the fingers' distance from their goal", abs(short), _THERE, "m", _HINT)
        self.is_done, self.holds = True, short > _THERE
        return None

    def stop(self, now: float, readings: JointReadings) -> None:
        """Fingers that only tighten on what they hold are left alone: a cancel could drop it."""
        self._stop = now, readings.width
        if self._handle and not self._handle.is_over and not self._tightens:
            self._link.cancel()
        self.has_stopped(now, readings)

    def has_stopped(self, now: float, readings: JointReadings) -> bool:
        """After `stop`: whether they are at rest, with no goal that could move them again."""
        assert self._stop
        if (handle := self._handle) is None or not self._link.is_served():
            return True
        if getattr(handle.result, "stalled", False) and not (self._is_pinned or self._tightens):
            # A Robotiq's goal has "stalled" while its fingers travel, and only another one stops them.
            self._handle, self._is_pinned = self._link.send(readings.width, self._force), True
        before, is_steady = self._steady_at, self._is_steady(now, readings)
        self.overrun = max(self.overrun, abs(readings.width - self._stop[1]))
        is_late = readings.width_stamp > self._stop[0] + _STOPPING
        self.ignored_stop |= is_late and abs(self._steady_at - before) > _STEADY and self.overrun > _THERE
        return is_steady

    def may_go_on(self, now: float) -> bool:
        """Whether fingers that cannot be stopped are still within the time that their move may take."""
        return self.ignored_stop and now - self._began < self._allowed

    def _regrasp(self, handle: GoalHandle, width: float) -> float | None:
        """For a driver that keeps up its force only after a grasp that ends near its goal: the next goal."""
        if not (self._tolerance and self._closing) or len(self._regrasps) >= _MOST_REGRASPS:
            return None
        if not self._regrasps:
            is_needed = handle.status == "aborted"
        else:
            # The object may have pushed the limp fingers apart. At their goal they then press on nothing.
            is_free = width < self._regrasps[-1] + self._tolerance / 4
            is_needed = handle.status == "succeeded" and is_free and self._regrasps[-1] > self._width
        return max(width - self._tolerance / 2, self._width, 0.0) if is_needed else None

    def _is_steady(self, now: float, readings: JointReadings) -> bool:
        assert self._handle
        if not self._handle.is_over or abs(readings.width - self._steady_at) > _STEADY:
            self._steady_at, self._steady_since = readings.width, now
        is_unstarted = abs(readings.width - self._start) <= _STEADY < abs(self._width - self._start) - _THERE
        is_early = is_unstarted and not self._tightens and readings.width_stamp < self._began + _STARTING
        return readings.width_stamp - self._steady_since >= _STEADY_FOR and not is_early
