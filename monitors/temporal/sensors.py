"""Whether the sensors themselves can be trusted: fresh, changing, and the camera where it was."""

from collections.abc import Iterator

import cv2
import numpy as np

from caprig.monitors.perception.noise import depth_noise
from caprig.monitors.perception.self_filter import Body
from caprig.monitors.temporal.scene import RAISED, grid_pixels
from caprig.monitors.temporal.signals import Reading
from caprig.monitors.tracking.views import View
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell

_LANDMARKS, _FEWEST_LANDMARKS = 250, 50
_HIDDEN = 0.05
"""A landmark that seems this much nearer has something in front of it."""
_MOSTLY_MISSING, _AT_FIRST = 0.3, 0.65
_RIPPLES = 1.4
"""Landmarks lie close together, so the ripple moves them as one, by up to this many deviations."""


class Freshness:
    """Unless the camera is `noiseless`, a frame that is the same as the last is not new."""

    def __init__(self, sample: Array, time: float, noiseless: bool) -> None:
        self._last, self._changed_at, self._noiseless = sample, time, noiseless

    def read(self, sample: Array | None, time: float, now: float) -> Reading:
        """`sample` is of the frame of that `time`, or None if it has almost no depth."""
        if sample is not None and (self._noiseless or not np.array_equal(sample, self._last)):
            self._last, self._changed_at = sample, time
        age = now - self._changed_at
        fault = "has had almost no depth" if sample is None else "has shown nothing new"
        return Reading("stale", age, f"the camera {fault} for {age:.2f} s")


def _middle(values: Array) -> float:
    """The median, or the upper of the two middle values, at a fifth of the cost of `np.median`."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def table_reading(heights: Array, allowance: float = 0.0) -> Iterator[Reading]:
    """From the heights of points that should be on the table."""
    if len(heights := heights[np.abs(heights) < _HIDDEN]):
        height = abs(_middle(heights))
        evidence = f"the table seems {height * 1000:.0f} mm off its height, so the camera has moved"
        yield Reading("camera", height - allowance, evidence)


class SensorWatch:
    """Compares each frame with the `first`, in which the belief was made."""

    def __init__(self, cell: Cell, body: Body, view: View, first: Frame, state: State) -> None:
        self._body, grid = body, grid_pixels(first.intrinsics)
        valid = grid[first.depth.take(grid) > 0]
        self._table = valid[np.abs(first.points_at(valid)[:, 2]) < RAISED / 2][::2]
        self._readings = np.count_nonzero(first.depth.take(self._table))
        # Sliding along the table changes no depth of the table, only of fixed things that stand on it.
        smooth = cv2.medianBlur(first.depth, 5)
        pixels = np.flatnonzero((first.depth > 0) & (np.abs(first.depth - smooth) < RAISED / 2))[::3]
        points = first.points_at(pixels)
        fixed = (points[:, 2] > 2 * RAISED) & (np.linalg.norm(points, axis=1) < 1.5)
        fixed[fixed] = body.is_fixture(points[fixed], state) | (
            (cell.workspace.room(points[fixed]) < 0) & ~body.covers(points[fixed], state, _HIDDEN)
        )
        self._landmarks = pixels[fixed][:: max(1, int(fixed.sum()) // _LANDMARKS)]
        self._landmark_depths = smooth.take(self._landmarks)
        self._ripple = (
            depth_noise(first) * float(np.median(self._landmark_depths)) ** 2 if fixed.any() else 0.0
        )
        self._change = 0.0
        self.pixels = np.concatenate([self._table, self._landmarks])
        self._freshness = Freshness(first.depth.take(self._table), first.time, view.camera.noiseless)

    def read(self, frame: Frame, now: float) -> Iterator[Reading]:
        depths = frame.depth.take(self._table)
        missing = np.count_nonzero(depths) < _MOSTLY_MISSING * self._readings
        yield self._freshness.read(None if missing else depths, frame.time, now)
        if missing:
            return
        yield from table_reading(frame.points_at(self._table[depths > 0])[:, 2])
        changes = frame.depth.take(self._landmarks) - self._landmark_depths
        changes = changes[np.abs(changes) < _HIDDEN]
        # Where the arm hides most of them, the rest lie in the smear at its edge.
        if len(changes) >= max(_FEWEST_LANDMARKS, len(self._landmarks) / 2):
            # A ripple passes with its frame and a bump stays, so a first reading counts for less.
            before, self._change = self._change, _middle(np.abs(changes)) - _RIPPLES * self._ripple
            change = max(min(before, self._change), _AT_FIRST * self._change)
            yield Reading(
                "camera", change, f"fixed things seem {change * 1000:.0f} mm off, so the camera has moved"
            )
