"""The pixels that should show an object, and what a frame has to say about them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.background import TableLook, table_cost
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.noise import MODEL_ERROR
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.camera import NO_PIXELS, Frame, Pixels
from caprig.robot.geometry.mesh import Colors
from caprig.robot.geometry.transforms import Array, Mask, invert, transform
from caprig.robot.kernels import kernel
from caprig.robot.objects.parts import Part
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

_MOST_PROBES, _PIXELS_ACROSS = 70, 45
_BAND = 0.012
"""Probes lie this near the outline, where a move shows first."""
_SMEAR = 0.003


@dataclass(frozen=True, eq=False)
class Probes:
    pixels: Pixels
    nearest: Array
    furthest: Array
    """The depths between which the object's surface may show there."""
    colors: s.Floats
    """(n, 4): the surface's colour there, and its slack."""


NO_PROBES = Probes(NO_PIXELS, np.empty(0), np.empty(0), np.empty((0, 4), np.float32))


def probes_of(hypothesis: Hypothesis, frame: Frame, error: float) -> Probes:
    """Those that would still show it if it were `error` off. Only the frame's camera matters."""
    k, surface, body = frame.intrinsics, hypothesis.surface, hypothesis.solid
    pitch = float(np.linalg.norm(body.position - frame.pose[:3, 3])) / k.fx
    stride = max(round(sorted(body.size)[1] / pitch / _PIXELS_ACROSS), 1)
    blank = np.empty((0, 0, s.CHANNELS), np.float32), np.empty((k.height, k.width), np.int32)
    image = s.Image(*blank, invert(frame.pose), k.optics)
    top, left, nearness, shown = s.draw(image, surface, hypothesis.state, stride)
    if not nearness.size:
        return NO_PROBES
    covered = np.pad(nearness > 0, 1).view(np.uint8)
    inset = cv2.distanceTransform(covered, cv2.DIST_L2, 3)[1:-1, 1:-1] * (pitch * stride)
    rows, columns = np.nonzero((inset > error + pitch / 2) & (inset < error + pitch + _BAND))
    rows, columns = (axis[:: len(axis) // _MOST_PROBES + 1] for axis in (rows, columns))
    window = np.ones((2 * round((error + _SMEAR) / pitch / stride) + 1,) * 2, np.uint8)
    nearest = 1 / cv2.dilate(nearness, window)[rows, columns]
    furthest = 1 / cv2.erode(np.where(nearness > 0, nearness, np.float32(np.inf)), window)[rows, columns]
    colors = surface.colors[shown[rows, columns] * (len(surface.colors) > 1)]
    pixels = (top + rows * stride) * k.width + left + columns * stride
    slack = np.full((len(pixels), 1), surface.tone_slack, np.float32)
    return Probes(
        pixels, nearest.astype(float) - error, furthest.astype(float) + error / 2, np.hstack([colors, slack])
    )


def without_gaps(probes: Probes, look: Frame, noise_at_1m: float, table: TableLook) -> Probes:
    """Without those that the look sees through: a coarse model closes gaps, and fills out its foot."""
    tolerances = s.OFF * np.hypot(noise_at_1m * probes.furthest**2, MODEL_ERROR)
    kept = look.depth.take(probes.pixels) <= probes.furthest + tolerances / 2
    is_own, is_table = _looks(look.color.reshape(-1, 3)[probes.pixels], probes.colors, table)
    kept &= is_own | ~is_table
    return Probes(probes.pixels[kept], probes.nearest[kept], probes.furthest[kept], probes.colors[kept])


class Tally:
    """Counts for many objects at once."""

    def __init__(self, probes: Mapping[Track, Probes], noise_at_1m: float, table: TableLook) -> None:
        self._tracks, everyone = list(probes), [NO_PROBES, *probes.values()]
        self.pixels: Pixels = np.concatenate([own.pixels for own in everyone])
        self._nearest = np.concatenate([own.nearest for own in everyone])
        self._furthest = np.concatenate([own.furthest for own in everyone])
        self._colors = np.concatenate([own.colors for own in everyone])
        self._owners = np.repeat(np.arange(len(probes)), [len(own.pixels) for own in probes.values()])
        self._tolerances = s.OFF * np.hypot(noise_at_1m * self._furthest**2, MODEL_ERROR)
        self._table = table

    def count(self, frame: Frame, is_robot: Callable[[Array], Mask]) -> dict[Track, tuple[int, int]]:
        """How many probes find each object's surface, and how many see through it."""
        depths, colors = frame.depth.take(self.pixels), frame.color.reshape(-1, 3)[self.pixels]
        is_own, is_table = _looks(colors, self._colors, self._table)
        # The ripple moves neighbouring pixels together, so with the right colour it takes twice the depth.
        through = depths > self._furthest + self._tolerances * (1 + (is_own & ~is_table))
        found = (depths > self._nearest - self._tolerances) & ~through
        # Only its colour tells a thin object from the table that it lay on.
        bare = found & is_table & ~is_own
        if np.count_nonzero(bare) > 2:
            points = frame.points_at(self.pixels[bare])
            found[bare] = False
            through[bare] = ~is_robot(points) & (points[:, 2] < self._tolerances[bare])
        counts = (
            np.bincount(self._owners[kind], minlength=len(self._tracks)).tolist() for kind in (found, through)
        )
        return dict(zip(self._tracks, zip(*counts, strict=True), strict=True))


def warm_up(frame: Frame) -> None:
    """Loads or compiles the kernels that the monitors use, which must not hold up the watch on a motion."""
    solid = Solid(Box((0.1, 0.1, 0.1)), frame.pose @ transform((0, 0, 1)))
    guess = Hypothesis(Part("", "", solid.shape, solid.size, solid.size, ()), solid, (1.0, 1.0, 1.0))
    probes = probes_of(guess, frame, 0.0)
    colors = frame.color.reshape(-1, 3)[probes.pixels]
    _looks(colors, probes.colors, TableLook())
    s.could_show(colors, guess.surface)


@kernel
def _looks(seen: Colors, own: s.Floats, table: TableLook) -> tuple[Mask, Mask]:
    """Whether each pixel may show its object's colour, and whether the table's."""
    is_own, is_table = np.zeros(len(seen), np.bool_), np.zeros(len(seen), np.bool_)
    for index in range(len(seen)):
        r, g, b = float(seen[index, 0]), float(seen[index, 1]), float(seen[index, 2])
        red, green, blue, slack = own[index]
        is_own[index] = (
            slack == 0 or s.tone_cost(r, g, b, red, green, blue, slack, s.DARKEST, s.BRIGHTEST) < 0.8
        )
        is_table[index] = table_cost(r, g, b, table) < 0.5
    return is_own, is_table
