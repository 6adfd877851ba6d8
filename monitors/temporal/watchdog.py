"""Runs every monitor during a motion, and says when to stop."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from caprig.monitors.temporal.cameras import CameraWatch
from caprig.monitors.temporal.joints import JointWatch
from caprig.monitors.temporal.probes import warm_up
from caprig.monitors.temporal.signals import MONITORS, Alarm, Monitor, Reading, Thresholds
from caprig.monitors.tracking.belief import Belief
from caprig.robot.geometry.camera import Frame
from caprig.robot.interface import Robot, State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory

FRAME_PERIOD = 0.1
_STATES_KEPT = 100


class Watchdog:
    """Without `thresholds` it only records its peaks, which is how thresholds are calibrated."""

    def __init__(
        self, robot: Robot, cell: Cell, belief: Belief, first: Sequence[Frame], thresholds: Thresholds | None
    ) -> None:
        self._robot, self._cell, self._belief, self._thresholds = robot, cell, belief, thresholds
        state = robot.state()
        self._states = deque([state], _STATES_KEPT)
        self._joints = JointWatch(cell, belief, state)
        views = zip(belief.views, first, strict=True)
        state_at = partial(_state_at, self._states)
        self._cameras = [CameraWatch(robot, cell, belief, view, own, state_at) for view, own in views]
        self._polled_at = robot.now()
        self._muted: tuple[Monitor, ...] = ()
        self.peaks: dict[Monitor, float] = dict.fromkeys(MONITORS, 0.0)
        self.alarm: Alarm | None = None
        warm_up(first[0])

    def begin(
        self,
        trajectory: Trajectory | None = None,
        closing_on: float | None = None,
        muted: tuple[Monitor, ...] = (),
    ) -> None:
        """A motion or a wait starts. `closing_on` is the width that closing fingers should meet."""
        self._muted = muted
        self._states.append(state := self._robot.state())
        self._joints.expect(state, trajectory)
        self._joints.closing = closing_on is not None
        self._joints.expected_width = state.width if self._belief.held else closing_on
        if self._belief.coupling and trajectory:
            self._joints.expected_width = state.width

    def belief_changed(self, looks: Sequence[Frame] = ()) -> None:
        """After a grasp or a release, or after a look, with each camera's frame."""
        for camera, look in zip_longest(self._cameras, looks):
            camera.belief_changed(look)

    def __call__(self) -> bool:
        self._states.append(state := self._robot.state())
        now = self._robot.now()
        readings = [_joint_age(state, now)]
        if state.time > self._states[-2].time:
            readings += self._joints.read(state)
        if now - self._polled_at > FRAME_PERIOD - 1e-6:
            self._polled_at = now
            for camera in self._cameras:
                readings += camera.poll(now, state.time)
        return self.judge(reading for reading in readings if reading.monitor not in self._muted)

    def take_alarm(self) -> Alarm | None:
        alarm, self.alarm = self.alarm, None
        return alarm

    def check_frame(self, frame: Frame, camera: int) -> bool:
        """Whether a frame that the belief is about to take in is at fault."""
        now = self._robot.now()
        return self.judge([_joint_age(self._robot.state(), now), *self._cameras[camera].check(frame, now)])

    def judge(self, readings: Iterable[Reading]) -> bool:
        """Records them. True if one is over its threshold."""
        over = []
        for reading in readings:
            if reading.monitor == "stale":
                reading = reading._replace(score=reading.score - self._cell.sensor_delay)
            self.peaks[reading.monitor] = max(self.peaks[reading.monitor], float(reading.score))
            if self._thresholds and not reading.score <= self._thresholds.limits[reading.monitor]:
                over.append(reading)
        if over and self._thresholds:
            monitor, score, evidence, subject = min(over, key=lambda r: (MONITORS.index(r.monitor), -r.score))
            limit = self._thresholds.limits[monitor]
            self.alarm = Alarm(monitor, round(self._robot.now(), 3), float(score), limit, evidence, subject)
        return bool(over)


def _state_at(states: deque[State], time: float) -> State:
    later = states[-1]
    for earlier in reversed(states):
        if earlier.time <= time:
            share = (time - earlier.time) / max(later.time - earlier.time, 1e-9)
            positions = earlier.positions + share * (later.positions - earlier.positions)
            return replace(earlier, time=min(time, later.time), positions=positions)
        later = earlier
    return later


def _joint_age(state: State, now: float) -> Reading:
    return Reading("stale", now - state.time, f"the joint readings are {now - state.time:.2f} s old")
