"""What goes into the recording of a run."""

import math
from collections.abc import Callable, Iterable

from caprig.cap.deploy.bag import ERROR, INFO, WARNING, Bag
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.trace import Snapshot, Step
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import rotation_from_quaternion, transform
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.kinematics import Kinematics

_FRAME_PERIOD = 0.19


class Sampler:
    """Each new joint reading, and five frames a second."""

    def __init__(self, bag: Bag, cell: Cell) -> None:
        self._bag, self._kinematics = bag, Kinematics(cell)
        self._state_time = self._frame_time = -math.inf

    def sample(self, state: State, latest_frame: Callable[[], Frame]) -> None:
        if state.time > self._state_time:
            self._state_time = state.time
            self._bag.state(state)
            self._bag.poses(state.time, {"tool": self._kinematics.tool_pose(state.positions)})
        if (
            state.time - self._frame_time > _FRAME_PERIOD
            and (frame := latest_frame()).time > self._frame_time
        ):
            self._frame_time = frame.time
            self._bag.frame(frame)


def record_trace(bag: Bag, episode: Episode, start: float, end: float) -> None:
    """The steps, checks and alarms as a log, and the believed objects as frames."""
    if episode.trace:
        _record_belief(bag, start, episode.trace.seen_first)
        _record_steps(bag, episode.trace.steps)
    if failure := episode.failure:
        bag.log(end, ERROR, failure.kind, failure.message, failure.line)
    bag.log(end, INFO, "verdict", episode.verdict)


def _record_steps(bag: Bag, steps: Iterable[Step]) -> None:
    for step in steps:
        bag.log(step.start, INFO, "step", f"{step.skill}({', '.join(step.arguments.values())})", step.line)
        for check in step.checks:
            finding = "holds" if check.holds else check.reason
            bag.log(
                check.time,
                INFO if check.holds else WARNING,
                "check",
                f"{check.condition}: {finding}",
                step.line,
            )
        for alarm in step.alarms:
            bag.log(alarm.time, WARNING, "alarm", str(alarm), step.line)
        for said in step.said:
            bag.log(said.time, INFO, "say", said.text, step.line)
        _record_steps(bag, step.steps)
        _record_belief(bag, step.end, step.after)


def _record_belief(bag: Bag, time: float, believed: Snapshot) -> None:
    if believed:
        poses = {
            name: transform(b.position, rotation_from_quaternion(b.quaternion))
            for name, b in believed.items()
        }
        bag.poses(time, poses)
