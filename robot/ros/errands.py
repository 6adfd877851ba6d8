"""A goal that was sent to a driver, and the two drivers as the gate's decisions see them."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from caprig.robot.geometry.transforms import Array
from caprig.robot.motion.trajectory import Trajectory

Status = Literal["sent", "rejected", "accepted", "succeeded", "aborted", "cancelled"]


@dataclass(eq=False)
class Errand:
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

    def cancel(self) -> None:
        """Every goal that it has."""
        ...


class ArmLink(Link, Protocol):
    def send(self, trajectory: Trajectory, start: float) -> Errand:
        """It replaces the goal before, and its time 0 is `start` on the ROS clock."""
        ...


class MindfulLink:
    """An `ArmLink` that knows where it left the controller."""

    def __init__(self, link: ArmLink) -> None:
        self._link = link
        self.held: Array | None = None

    def is_ready(self) -> bool:
        return self._link.is_ready()

    def send(self, trajectory: Trajectory, start: float) -> Errand:
        self.held = trajectory.positions[-1]
        return self._link.send(trajectory, start)

    def cancel(self) -> None:
        self.held = None
        self._link.cancel()


class GripperLink(Link, Protocol):
    def send(self, width: float, force: float) -> Errand: ...
