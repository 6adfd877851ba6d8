"""All the monitors that read one camera."""

from collections.abc import Iterator

import numpy as np

from caprig.monitors.temporal.moving import MovingSceneWatch, MovingSensorWatch, StateAt
from caprig.monitors.temporal.scene import SceneWatch
from caprig.monitors.temporal.sensors import SensorWatch
from caprig.monitors.temporal.signals import Reading
from caprig.monitors.tracking.belief import Belief
from caprig.monitors.tracking.views import View
from caprig.robot.geometry.camera import NO_PIXELS, Frame, Pixels
from caprig.robot.interface import Robot
from caprig.robot.model.cell import Cell

_STAMP_ERRORS = (0.04, 0.08, 0.12)


class CameraWatch:
    def __init__(
        self, robot: Robot, cell: Cell, belief: Belief, view: View, first: Frame, state_at: StateAt
    ) -> None:
        self._robot, self._cell, self._belief, self._view, self._state_at = (
            robot,
            cell,
            belief,
            view,
            state_at,
        )
        self._sensors = (
            MovingSensorWatch(cell, belief, view, first, state_at)
            if view.camera.on_wrist
            else SensorWatch(cell, belief.body, view, first, robot.state())
        )
        self._reference, self._since = first, robot.now()
        self._scene: SceneWatch | None = None

    def belief_changed(self, look: Frame | None) -> None:
        self._reference = look if look and not self._view.camera.on_wrist else self._reference
        self._scene, self._since = None, self._robot.now()

    def check(self, frame: Frame, now: float) -> Iterator[Reading]:
        """Of the camera itself."""
        return map(self._named, self._sensors.read(frame, now))

    def poll(self, now: float, latest_reading: float) -> Iterator[Reading]:
        """A frame shows the past, so it is compared with where the arm was at its own time."""
        blank = self._frame(NO_PIXELS)
        taken = blank.time
        if taken < self._since or latest_reading < taken:
            yield from self.check(self._frame(self._sensors.pixels), now)
            return
        self._scene, state = self._scene or self._scene_watch(), self._state_at(taken)
        frame = self._frame(np.concatenate([self._sensors.pixels, self._scene.pixels(state, blank)]))
        yield from self.check(frame, now)
        if frame.time == taken:
            before = (self._state_at(taken - lag) for lag in _STAMP_ERRORS)
            yield from map(self._named, self._scene.read(frame, state, before))

    def _frame(self, pixels: Pixels) -> Frame:
        return self._view.levelled(self._robot.frame(pixels, self._view.index))

    def _scene_watch(self) -> SceneWatch:
        if self._view.camera.on_wrist:
            return MovingSceneWatch(self._cell, self._belief, self._view, self._reference, self._state_at)
        return SceneWatch(self._cell, self._belief, self._view, self._reference)

    def _named(self, reading: Reading) -> Reading:
        if len(self._belief.views) == 1:
            return reading
        return reading._replace(evidence=f"{reading.evidence} (camera {self._view.camera.name!r})")
