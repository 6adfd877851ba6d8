"""What skills report as they work, and the ways in which they stop a program."""

from collections.abc import Callable
from dataclasses import dataclass

from caprig.monitors.temporal.signals import Alarm
from caprig.robot.safety.gate import GateDecision


@dataclass(frozen=True)
class Began:
    """A step within the current one."""

    time: float
    skill: str
    arguments: dict[str, str]


@dataclass(frozen=True)
class Ended:
    time: float
    error: str | None


@dataclass(frozen=True)
class Checked:
    time: float
    condition: str
    holds: bool | None
    reason: str


@dataclass(frozen=True)
class Said:
    time: float
    text: str


Event = Began | Ended | Checked | Said | GateDecision | Alarm
Emit = Callable[[Event], None]


class AlarmError(Exception):
    """A monitor has stopped the arm. Recovery decides what follows."""

    def __init__(self, alarm: Alarm) -> None:
        super().__init__(str(alarm))
        self.alarm = alarm


class HaltError(Exception):
    """Ends the program, which cannot catch it. `unknown` says that the cause is not seeing, not a fault."""

    def __init__(self, message: str, unknown: bool = False) -> None:
        super().__init__(message)
        self.unknown = unknown


class SkillError(HaltError):
    pass


class CheckpointError(HaltError):
    pass


class RefusedError(HaltError):
    pass


class OutOfTimeError(HaltError):
    pass


class MonitorError(HaltError):
    pass
