"""What each vendor's gripper driver does with a goal."""

from dataclasses import dataclass

from caprig.robot.ros.goals import GoalHandle, Status
from caprig.sim.drivers.quirks import Conditions, Quirks
from caprig.sim.world import TICK, World

_THERE, _STOPPED, _SQUEEZED = 0.0005, 0.00005, 0.007
_DEAD_TICKS, _PATIENCE, _STALL_TICKS = 2, 5, 5
_LIMP = 0.01


@dataclass(frozen=True)
class GripResult:
    width: float
    reached_goal: bool
    stalled: bool


class Fingers:
    def __init__(self, world: World, quirks: Quirks, conditions: Conditions) -> None:
        self._world, self._quirks, self._conditions = world, quirks, conditions
        self._gripper, self._tolerance = world.cell.arm.gripper, world.cell.live.gripper.grasp_tolerance
        self._active: GoalHandle | None = None
        self._aim = self._last = world.state().width
        self._target: float | None = None
        self._force, self._still, self._ticks = self._gripper.force, 0, 0

    def submit(self, width: float, force: float) -> GoalHandle:
        if self._conditions.fault in ("reject", "mute-gripper"):
            return GoalHandle("rejected" if self._conditions.fault == "reject" else "sent")
        self._end("aborted")
        self._active = handle = GoalHandle("accepted")
        if self._quirks.homed_width and width > self._quirks.homed_width * self._conditions.gripper_homed:
            self._end("aborted")
            return handle
        self._aim, self._target = self._world.state().width, min(width, self._gripper.max_width)
        self._force, self._still, self._ticks = force or self._gripper.force, 0, 0
        if not self._quirks.sets_force:
            self._force = self._gripper.max_force
        return handle

    def cancel(self) -> None:
        if self._active and self._quirks.obeys_cancel:
            self._halt("cancelled")

    def tick(self) -> None:
        if (target := self._target) is None:
            return
        if self._conditions.fault == "error":
            self._halt("cancelled" if self._quirks.errors_as_cancelled else "aborted")
            return
        width, stride, self._ticks = self._world.state().width, self._gripper.speed * TICK, self._ticks + 1
        if self._ticks <= _DEAD_TICKS:
            return
        if self._quirks.stalls_at_once and self._ticks == _STALL_TICKS:
            self._end("succeeded", reached=abs(width - target) <= _THERE)
        self._still, self._last = (self._still + 1) * (abs(width - self._last) < _STOPPED), width
        self._aim += min(max(target - self._aim, -stride), stride)
        self._world.aim_fingers(self._aim, self._force)
        if self._still >= _PATIENCE and (self._aim == target or abs(self._aim - width) >= _SQUEEZED):
            self._arrive(width, target)

    def _arrive(self, width: float, target: float) -> None:
        off, self._target = abs(width - target), None
        if self._tolerance and off > self._tolerance:
            # The worst that a failed grasp can mean: the fingers stop pressing.
            self._world.aim_fingers(width, _LIMP)
            self._end("aborted")
        else:
            # Fingers that have stalled on something keep up their force.
            self._world.aim_fingers(0.0 if width > target + _THERE else target, self._force)
            self._end("succeeded", reached=off <= (self._tolerance or _THERE))

    def _halt(self, status: Status) -> None:
        self._world.aim_fingers(self._world.state().width, self._force)
        self._target = None
        self._end(status)

    def _end(self, status: Status, reached: bool = False) -> None:
        if self._active:
            stalled = status == "succeeded" and not reached and self._quirks.reports_stall
            self._active.result = GripResult(self._world.state().width, reached, stalled)
            self._active.status = status
        self._active = None
