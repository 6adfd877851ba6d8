"""Where episodes are played: caprig's own simulator, or another's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from caprig.robot.interface import Robot
from caprig.robot.model.cell import Cell
from caprig.robot.objects.parts import Part
from caprig.robot.objects.world_state import WorldState
from caprig.sim.faults.names import Fault
from caprig.sim.faults.stage import Stage
from caprig.sim.grading.mishaps import Intent, Mishap, find_mishaps
from caprig.sim.scene.layout import Layout
from caprig.sim.world import MujocoWorld, World

RobotT = TypeVar("RobotT", bound=Robot, covariant=True)


@dataclass(frozen=True, eq=False)
class Rollout(Generic[RobotT]):
    """One episode's world. Programs, skills and monitors get its two fields and nothing else.

    The rest only grades, and an environment overrides as much of it as it has.
    """

    robot: RobotT
    catalogue: Sequence[Part]

    def truth(self) -> WorldState | None:
        """The objects as they are now, by name."""
        return None

    def success(self) -> bool | None:
        """The environment's own check, which outranks a goal. It is read once, after the program."""
        return None

    def mishaps(self, intent: Intent) -> list[Mishap]:
        return []

    @property
    def time_limit(self) -> float | None:
        """How long a program may take from now, if the environment has a limit of its own."""
        return None

    @property
    def layout(self) -> Layout | None:
        return None

    @property
    def fault(self) -> Fault | None:
        """An injected one, once it has struck."""
        return None

    @property
    def can_snapshot(self) -> bool:
        """A deep copy of it goes on by itself from the same state."""
        return False


class Environment(Protocol[RobotT]):
    @property
    def cell(self) -> Cell: ...

    def reset(self, seed: int) -> Rollout[RobotT]:
        """The same seed gives the same start. An earlier rollout may be of no more use."""
        ...


@dataclass(frozen=True, eq=False)
class SimulatedRollout(Rollout[World]):
    injected: tuple[str, Stage] | None = None
    """A fault's name, and its hold on the world."""

    def truth(self) -> WorldState:
        return self.robot.truth()

    def mishaps(self, intent: Intent) -> list[Mishap]:
        return find_mishaps(self.robot, intent)

    @property
    def layout(self) -> Layout:
        return self.robot.layout

    @property
    def fault(self) -> Fault | None:
        if self.injected is None:
            return None
        name, stage = self.injected
        return None if stage.onset is None else Fault(name, stage.onset)

    @property
    def can_snapshot(self) -> bool:
        # PyBullet's state cannot be copied, nor a fault's generator.
        return isinstance(self.robot, MujocoWorld) and self.injected is None
