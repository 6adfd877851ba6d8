"""Runs every monitor during a motion, and says when to stop."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from caprig.monitors.temporal.joints import JointWatch
from caprig.monitors.temporal.moving import MovingSceneWatch, MovingSensorWatch
from caprig.monitors.temporal.probes import warm_up
from caprig.monitors.temporal.scene import SceneWatch
from caprig.monitors.temporal.sensors import SensorWatch
from caprig.monitors.temporal.signals import MONITORS, Alarm, Monitor, Reading, Thresholds
from caprig.monitors.tracking.belief import Belief
from caprig.robot.geometry.camera import NO_PIXELS, Frame
from caprig.robot.interface import Robot, State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory

FRAME_PERIOD = 0.1
_STAMP_ERRORS = (0.04, 0.08, 0.12)
_STATES_KEPT = 100


class Watchdog:
    """Without `thresholds` it only records its peaks, which is how thresholds are calibrated."""

    def __init__(
        self, robot: Robot, cell: Cell, belief: Belief, first: Frame, thresholds: Thresholds | None
    ) -> None:
        self._robot, self._cell, self._belief, self._thresholds = robot, cell, belief, thresholds
        state = robot.state()
        self._states = deque([state], _STATES_KEPT)
        self._joints = JointWatch(cell, belief, state)
        self._sensors = (
            MovingSensorWatch(cell, belief, first, self._state_at)
            if cell.camera.on_wrist
            else SensorWatch(cell, belief.body, first, state)
        )
        self._reference, self._polled_at = first, robot.now()
        self._scene: SceneWatch | None = None
        self._since = robot.now()
        self._muted: tuple[Monitor, ...] = ()
        self.peaks: dict[Monitor, float] = dict.fromkeys(MONITORS, 0.0)
        self.alarm: Alarm | None = None
        warm_up(first)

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

    def belief_changed(self, look: Frame | None = None) -> None:
        """After a look, a grasp or a release."""
        self._reference = look or self._reference
        self._scene, self._since = None, self._robot.now()

    def __call__(self) -> bool:
        self._states.append(state := self._robot.state())
        now = self._robot.now()
        readings = [_joint_age(state, now)]
        if state.time > self._states[-2].time:
            readings += self._joints.read(state)
        if now - self._polled_at > FRAME_PERIOD - 1e-6:
            self._polled_at = now
            readings += self._poll_camera(now)
        return self.judge(reading for reading in readings if reading.monitor not in self._muted)

    def take_alarm(self) -> Alarm | None:
        alarm, self.alarm = self.alarm, None
        return alarm

    def check_frame(self, frame: Frame) -> bool:
        """Whether a frame that the belief is about to take in is at fault."""
        now = self._robot.now()
        return self.judge([_joint_age(self._robot.state(), now), *self._sensors.read(frame, now)])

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

    def _poll_camera(self, now: float) -> Iterator[Reading]:
        """A frame shows the past, so it is compared with where the arm was at its own time."""
        blank = self._belief.levelled(self._robot.frame(NO_PIXELS))
        taken = blank.time
        if taken < self._since or self._states[-1].time < taken:
            yield from self._sensors.read(self._belief.levelled(self._robot.frame(self._sensors.pixels)), now)
            return
        self._scene, state = self._scene or self._scene_watch(), self._state_at(taken)
        pixels = np.concatenate([self._sensors.pixels, self._scene.pixels(state, blank)])
        frame = self._belief.levelled(self._robot.frame(pixels))
        yield from self._sensors.read(frame, now)
        if frame.time == taken:
            yield from self._scene.read(frame, state, (self._state_at(taken - lag) for lag in _STAMP_ERRORS))

    def _scene_watch(self) -> SceneWatch:
        if self._cell.camera.on_wrist:
            return MovingSceneWatch(self._cell, self._belief, self._reference, self._state_at)
        return SceneWatch(self._cell, self._belief, self._reference)

    def _state_at(self, time: float) -> State:
        later = self._states[-1]
        for earlier in reversed(self._states):
            if earlier.time <= time:
                share = (time - earlier.time) / max(later.time - earlier.time, 1e-9)
                positions = earlier.positions + share * (later.positions - earlier.positions)
                return replace(earlier, time=min(time, later.time), positions=positions)
            later = earlier
        return later


def _joint_age(state: State, now: float) -> Reading:
    return Reading("stale", now - state.time, f"the joint readings are {now - state.time:.2f} s old")
