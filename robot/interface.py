"""What everything above needs from a robot, simulated or real."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.geometry.transforms import Array
from caprig.robot.motion.trajectory import Trajectory


class Progress(NamedTuple):
    """How far a trajectory has come in its own time, and how fast that time passes."""

    time: float
    rate: float


@dataclass(frozen=True, eq=False)
class State:
    """What the arm's own sensors read at `time`."""

    time: float
    positions: Array
    velocities: Array
    efforts: Array | None
    """None where the drivers report no torques."""
    width: float
    """Between the fingers."""
    progress: Progress | None = None
    """None where a trajectory starts at once and runs at its own pace."""


Watcher = Callable[[], bool]
"""Called about every 20 ms of a motion. True stops the motion."""


def unwatched() -> bool:
    return False


class Robot(Protocol):
    """Each motion blocks until it is over. A stopped one brakes smoothly and keeps its grip."""

    def now(self) -> float: ...

    def state(self) -> State: ...

    def frame(self, pixels: Pixels | None = None, camera: int = 0) -> Frame:
        """The latest of one of `Cell.all_cameras`. Where only some `pixels` are wanted, others may be 0."""
        ...

    def follow(self, trajectory: Trajectory, watcher: Watcher = unwatched) -> None: ...

    def move_gripper(self, width: float, force: float, watcher: Watcher = unwatched) -> None:
        """Move the fingers until they reach `width` or press with `force`, which they then keep up."""
        ...

    def wait(self, seconds: float, watcher: Watcher = unwatched) -> None: ...
