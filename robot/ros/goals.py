"""A goal that was sent to a driver, and the two drivers as the gate's decisions see them."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from caprig.robot.geometry.transforms import Array
from caprig.robot.motion.trajectory import Trajectory

Status = Literal["sent", "rejected", "accepted", "succeeded", "aborted", "cancelled"]
_SETTLED, _FRESH = 0.02, 0.15


@dataclass(eq=False)
class GoalHandle:
    """Updated as the server answers."""

    status: Status = "sent"
    result: Any = None
    feedback: Any = None
    id: str = ""

    @property
    def is_over(self) -> bool:
        return self.status not in ("sent", "accepted")

    @property
    def outcome(self) -> str:
        detail = getattr(self.result, "error_string", "")
        return self.status + (f" ({detail:.200})" if detail else "")


class Link(Protocol):
    def is_ready(self) -> bool: ...

    def is_served(self) -> bool:
        """By one server or more."""
        ...

    def cancel(self) -> None:
        """Every goal that it has."""
        ...


class ArmLink(Link, Protocol):
    def send(self, trajectory: Trajectory, start: float) -> GoalHandle:
        """It replaces the goal before, and its time 0 is `start` on the ROS clock."""
        ...


class CommandLink:
    """An `ArmLink` that knows whether a goal is active, and where the controller is holding the arm."""

    def __init__(self, link: ArmLink) -> None:
        self._link = link
        self._latest: list[GoalHandle] = []
        self._sent_to: Array | None = None
        self._moves_until = -math.inf
        self._reported: tuple[float, Array] | None = None

    def is_ready(self) -> bool:
        return self._link.is_ready()

    @property
    def has_goal(self) -> bool:
        """A goal dies with its server."""
        self._latest = [handle for handle in self._latest if not handle.is_over]
        if self._latest and not self._link.is_served():
            self._latest = []
        return bool(self._latest)

    def send(self, trajectory: Trajectory, start: float) -> GoalHandle:
        self._sent_to, self._moves_until = trajectory.positions[-1], start + trajectory.moving_time
        handle = self._link.send(trajectory, start)
        self._latest = [*(earlier for earlier in self._latest if not earlier.is_over), handle]
        return handle

    def cancel(self, now: float) -> None:
        """Every goal, from whomever. The controller then holds the arm where it reads it."""
        if self.has_goal:
            self._sent_to, self._moves_until = None, now
        self._link.cancel()

    def hear(self, stamp: float, command: Array) -> None:
        self._reported = stamp, command

    def forget(self) -> None:
        """Between runs, anyone may have moved the arm."""
        self._sent_to = None

    def command(self, now: float) -> Array | None:
        """At rest: as the controller reports it, or else as it was last told in this run."""
        if self._reported and self._reported[0] > max(self._moves_until + _SETTLED, now - _FRESH):
            return self._reported[1]
        return self._sent_to


class GripperLink(Link, Protocol):
    def send(self, width: float, force: float) -> GoalHandle: ...
