"""The safety gate: a `Robot` that passes a motion on only if it breaks no rule."""

from collections.abc import Callable
from dataclasses import dataclass

from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.interface import Robot, State, Watcher, unwatched
from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.solid import Solid
from caprig.robot.safety.rules import Refusal, Rules


@dataclass(frozen=True)
class GateDecision:
    time: float
    motion: str
    refusal: Refusal | None


class GateError(Exception):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(str(refusal))
        self.refusal = refusal


class Gate:
    def __init__(
        self, robot: Robot, cell: Cell, log: Callable[[GateDecision], None] = lambda _: None
    ) -> None:
        self._robot, self._rules, self._log = robot, Rules(cell), log

    def now(self) -> float:
        return self._robot.now()

    def state(self) -> State:
        return self._robot.state()

    def frame(self, pixels: Pixels | None = None, camera: int = 0) -> Frame:
        return self._robot.frame(pixels, camera)

    def wait(self, seconds: float, watcher: Watcher = unwatched) -> None:
        self._robot.wait(seconds, watcher)

    def carry(self, payload: Solid | None) -> None:
        """Declare the envelope of what the gripper holds, posed in the tool frame."""
        self._rules.carry(payload)

    def allows(self, trajectory: Trajectory) -> bool:
        return self._rules.against_trajectory(trajectory, self.state()) is None

    def follow(self, trajectory: Trajectory, watcher: Watcher = unwatched) -> None:
        self._decide("arm", self._rules.against_trajectory(trajectory, self.state()))
        self._robot.follow(trajectory, watcher)

    def move_gripper(self, width: float, force: float, watcher: Watcher = unwatched) -> None:
        self._decide("gripper", self._rules.against_gripper(width, force, self.state()))
        self._robot.move_gripper(width, force, watcher)

    def enforce(self, refusal: Refusal | None) -> None:
        """Stop on a refusal of a request that is not yet a motion."""
        if refusal:
            self._decide("request", refusal)

    def _decide(self, motion: str, refusal: Refusal | None) -> None:
        self._log(GateDecision(self.now(), motion, refusal))
        if refusal:
            raise GateError(refusal)
