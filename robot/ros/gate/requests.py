"""A client's goal, as the gate's decisions see it."""

from dataclasses import dataclass
from typing import Literal, Protocol

from caprig.robot.interface import State
from caprig.robot.ros.gate.admission import TrajectoryGoal
from caprig.robot.safety.rules import Refusal

Outcome = Literal["succeeded", "stalled", "blocked", "cancelled", "refused", "stopped"]


@dataclass(frozen=True)
class GripGoal:
    position: float
    """Of the driver's joint."""
    force: float
    """0 for the gripper's usual one."""


class Request(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def goal(self) -> TrajectoryGoal | GripGoal | Refusal:
        """A refusal, if the message cannot be read as a goal."""
        ...

    @property
    def is_cancelled(self) -> bool: ...

    def report(self, commanded: float, reached: float, state: State) -> None:
        """How far the controller and the arm had come at that state, in the goal's own time."""
        ...

    def finish(self, outcome: Outcome, refusal: Refusal | None) -> None: ...
