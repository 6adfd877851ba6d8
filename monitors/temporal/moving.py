"""The camera's monitors for one that rides on the wrist, where no two frames show the same thing."""

from collections.abc import Callable, Iterator

import numpy as np

from caprig.monitors.temporal.probes import NO_PROBES, Probes, probes_of
from caprig.monitors.temporal.scene import RAISED, SceneWatch, grid_pixels
from caprig.monitors.temporal.sensors import Freshness, table_reading
from caprig.monitors.temporal.signals import Reading
from caprig.monitors.tracking.belief import Belief
from caprig.monitors.tracking.track import Track
from caprig.monitors.tracking.views import View
from caprig.robot.geometry.camera import Frame, Pixels, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask, apply, invert
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.objects.solid import Solid

_STAMP_ERROR = 0.008
"""How many seconds off a frame's stamp may be."""
StateAt = Callable[[float], State]
"""The arm at a recent time, or at the latest that is known."""

_SMEAR_SPAN = 0.04
_NEAR_LENS = np.arange(0.01, 0.2, 0.01)
_VIEW_ERROR = 0.007
"""How far two views from different sides may disagree, since the calibration's error turns with the hand."""
_PREDICTED_ERROR = 0.009
_SEEN_PAST = 0.02
_IN_RANGE = (0.3, 1.5)
"""Between these distances any depth camera reads a table."""
_FEWEST_POINTS = 30
_MOSTLY_MISSING = 0.1
_BESIDE_OBJECTS = 0.03


class MovingSensorWatch:
    """The frames must keep changing, and show the table at its height wherever it is known to be bare."""

    def __init__(self, cell: Cell, belief: Belief, view: View, first: Frame, state_at: StateAt) -> None:
        self._area, self._belief, self._state_at = cell.work_area, belief, state_at
        self.pixels = grid_pixels(first.intrinsics)[::3]
        self._freshness = Freshness(self._sample(first), first.time, view.camera.noiseless)

    def read(self, frame: Frame, now: float) -> Iterator[Reading]:
        yield self._freshness.read(None if self._is_blind(frame) else self._sample(frame), frame.time, now)
        if not self._belief.overview:
            return
        points = frame.points_at(self.pixels[frame.depth.take(self.pixels) > 0])
        bare = (np.abs(points[:, :2] - self._area.centre) < self._area.half + 0.1).all(axis=1)
        for solid in (track.solid for track in self._belief.tracks.values()):
            bare &= np.hypot(*(points[:, :2] - solid.position[:2]).T) > solid.radius + _BESIDE_OBJECTS
        # What has strayed may lie anywhere, and fill a close view.
        if any(track.disturbed or track.status == "lost" for track in self._belief.tracks.values()):
            bare &= frame.pose[2, 3] > _IN_RANGE[0]
        if np.count_nonzero(bare) >= 3 * _FEWEST_POINTS:
            blur = np.abs(
                apply(_smear(self._belief, self._state_at, frame.time), points[bare]) - points[bare]
            )[:, 2]
            yield from table_reading(points[bare, 2], float(np.median(blur)))

    def _sample(self, frame: Frame) -> Array:
        """Up close, depth is missing or has no noise, and only the colours show that frames still come."""
        depths = frame.depth.take(self.pixels)
        if np.count_nonzero(depths > _IN_RANGE[0]) >= 3 * _FEWEST_POINTS:
            return depths
        return frame.color.reshape(-1, 3)[self.pixels].astype(np.float32)

    def _is_blind(self, frame: Frame) -> bool:
        """Whether it reads nothing of a table that is in range, with nothing known in front of the lens."""
        T_base_camera = frame.pose
        rays = pixel_rays(frame.intrinsics).reshape(-1, 3)[self.pixels] @ T_base_camera[:3, :3].T
        ranges = T_base_camera[2, 3] / np.maximum(-rays[:, 2], 1e-6)
        due, depths = (ranges > _IN_RANGE[0]) & (ranges < _IN_RANGE[1]), frame.depth.take(self.pixels)
        if np.count_nonzero(depths[due]) >= _MOSTLY_MISSING * due.sum():
            return False
        state, belief = self._state_at(frame.time), self._belief
        T_base_tool = belief.body.kinematics.tool_pose(state.positions)
        solids = [solid.at(T_base_tool @ solid.T_base_solid) for solid in belief.carried.values()]
        points = (T_base_camera[:3, 3] + rays * _NEAR_LENS[:, None, None]).reshape(-1, 3)
        blocked = belief.body.covers(points, state, _VIEW_ERROR)
        for solid in (*solids, *(track.solid for track in belief.standing)):
            blocked |= solid.distance(points) < _VIEW_ERROR
        due &= ~blocked.reshape(len(_NEAR_LENS), -1).any(axis=0)
        return bool(
            due.sum() >= _FEWEST_POINTS and np.count_nonzero(depths[due]) < _MOSTLY_MISSING * due.sum()
        )


class MovingSceneWatch(SceneWatch):
    """Its probes are laid anew for each frame, and keep further from edges the faster the camera moves."""

    def __init__(self, cell: Cell, belief: Belief, view: View, look: Frame, state_at: StateAt) -> None:
        self._state_at, self._clear_height = state_at, view.camera.clear_height
        self._T_smear: Array = np.eye(4)
        self._errors = {track: _VIEW_ERROR for track in belief.standing if track.is_watchable}
        self._errors |= {track: _PREDICTED_ERROR for track in belief.standing if track.set_down_gently}
        super().__init__(cell, belief, view, look)

    def pixels(self, state: State, blank: Frame) -> Pixels:
        self._look, self._T_smear = blank, _smear(self._belief, self._state_at, blank.time)
        self._standing = self._tally({t: self._probes(t, error) for t, error in self._errors.items()})
        return super().pixels(state, blank)

    def _standing_probes(self) -> dict[Track, Probes]:
        return {}

    def _probes(self, track: Track, error: float) -> Probes:
        solid = track.solid
        error = round(max(error, _VIEW_ERROR - 0.002 + float(self._blur(solid.position[None])[0])), 3)
        too_coarse = error > max(_PREDICTED_ERROR, min(solid.size) / 3)
        if too_coarse or not solid.model.is_exact or not _may_show(solid, self._look):
            return NO_PROBES
        return probes_of(track.hypothesis, self._look, error + self._view.error / 2)

    def _arrivals(self, frame: Frame) -> Pixels:
        """Pixels that show something where the survey saw empty space, or where nothing may stand."""
        pixels = self._grid[frame.depth.take(self._grid) > 0]
        points = frame.points_at(pixels)
        raised = points[:, 2] > RAISED + self._slack(points)
        pixels, points = pixels[raised], points[raised]
        new = points[:, 2] > self._clear_height
        if overview := self._belief.overview:
            new |= _seen_past(overview, points, self._slack(points))
        return pixels[new]

    def _may_have_strayed(self, track: Track, points: Array) -> Mask:
        """While the camera was turned away, it may have been slid anywhere on the table."""
        return super()._may_have_strayed(track, points) | (points[:, 2] < max(track.solid.size) + _VIEW_ERROR)

    def _slack(self, points: Array) -> Array:
        return self._blur(points) + _VIEW_ERROR / 2 + super()._slack(points)

    def _blur(self, points: Array) -> Array:
        return np.asarray(np.linalg.norm(apply(self._T_smear, points) - points, axis=1))


def _smear(belief: Belief, state_at: StateAt, time: float) -> Array:
    """How the hand moved about then, within the error of a stamp, as a transform of the base frame."""
    after = state_at(time + _SMEAR_SPAN / 2)
    step = (after.positions - state_at(after.time - _SMEAR_SPAN).positions) * _STAMP_ERROR / _SMEAR_SPAN
    pose = belief.body.kinematics.tool_pose
    return np.asarray(pose(after.positions + step) @ invert(pose(after.positions)))


def _may_show(solid: Solid, frame: Frame) -> bool:
    k, T_base_camera = frame.intrinsics, frame.pose
    x, y, z = (solid.position - T_base_camera[:3, 3]) @ T_base_camera[:3, :3]
    reach = max(solid.size)
    return bool(
        z > 0 and abs(x) < z * k.width / k.fx / 2 + reach and abs(y) < z * k.height / k.fy / 2 + reach
    )


def _seen_past(overview: Frame, points: Array, slack: Array) -> Mask:
    """Which points the overview saw through, and on each side of them too."""
    T_base_view = overview.pose
    sides = np.vstack([np.zeros(3), T_base_view[:3, :2].T, -T_base_view[:3, :2].T])
    around = points + sides[:, None] * (slack + _VIEW_ERROR / 2)[:, None]
    pixels, depths, inside = overview.pixels_of(around.reshape(-1, 3))
    past = inside & (overview.depth.take(pixels) > depths + _SEEN_PAST + np.tile(slack, len(sides)))
    return np.asarray(past.reshape(len(sides), -1).all(axis=0))
