"""The monitors' signals, their thresholds, and the alarm that one raises."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import Field, PositiveFloat, field_validator

from caprig.robot.io.documents import Record, Version, read_yaml

Monitor = Literal[
    "stale", "camera", "intruder", "effort", "tracking", "gripper", "payload", "scene", "shift", "progress"
]
MONITORS: tuple[Monitor, ...] = get_args(Monitor)
"""When several fire at once, the first here names the alarm."""

FLOORS: dict[Monitor, float] = {
    "stale": 0.15,
    "camera": 0.004,
    "intruder": 4.0,
    "effort": 0.06,
    "tracking": 0.01,
    "gripper": 0.005,
    "payload": 0.3,
    "scene": 0.15,
    "shift": 0.012,
    "progress": 8.0,
}
"""No threshold goes under these, however quiet the calibration episodes were."""


UNITS: dict[Monitor, str] = {
    "stale": "s",
    "camera": "m",
    "intruder": "points",
    "effort": "share of the limit",
    "tracking": "rad",
    "gripper": "m",
    "payload": "share of points",
    "scene": "share of points",
    "shift": "m",
    "progress": "repeats",
}


class Reading(NamedTuple):
    monitor: Monitor
    score: float
    evidence: str
    """What the score measures, in words."""
    subject: str | None = None


@dataclass(frozen=True)
class Alarm:
    monitor: Monitor
    time: float
    score: float
    threshold: float
    evidence: str
    subject: str | None = None
    """The object that it is about."""
    line: int | None = None

    def __str__(self) -> str:
        return f"The {self.monitor} monitor fired at {self.time:.2f} s: {self.evidence}."


class Thresholds(Record):
    version: Version = 1
    limits: dict[Monitor, PositiveFloat]
    false_alarm_rate: Annotated[float, Field(gt=0, lt=1)]
    """The chance of any alarm in a successful episode like those of the calibration."""
    episodes: int
    longest_seconds: float
    """The mean length of the longest kind of episode in the calibration."""

    @field_validator("limits")
    @classmethod
    def _complete(cls, limits: dict[Monitor, float]) -> dict[Monitor, float]:
        if missing := [monitor for monitor in MONITORS if monitor not in limits]:
            raise ValueError(f"there is none for {', '.join(missing)}")
        return limits


@dataclass(frozen=True)
class Monitoring:
    """With "record", the monitors note their peaks and never fire. With "off", nothing is retried either."""

    mode: Literal["on", "record", "off"] = "on"
    own_thresholds: Thresholds | None = None

    @property
    def thresholds(self) -> Thresholds:
        return self.own_thresholds or default_thresholds()


def load_thresholds(path: Path) -> Thresholds:
    return read_yaml(path, Thresholds)


@cache
def default_thresholds() -> Thresholds:
    return load_thresholds(Path(__file__).with_name("thresholds.yaml"))
