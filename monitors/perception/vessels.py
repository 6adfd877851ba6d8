"""Bowls of any profile, known by a level round rim with air inside it, even if it is half hidden."""

import math
from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.fit import thinned
from caprig.monitors.perception.guesses import circles_through, round_fit
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.objects.containers import Bowl
from caprig.robot.objects.solid import Solid

_MOST_POINTS, _TRIES, _SECTORS = 600, 200, 24
_RADII = (0.025, 0.16)
_ON_RIM, _OFF_RIM = 0.006, 0.012
_LEAST_ARC, _MOST_ASTRAY = 0.45, 0.15
_LEAST_INSIDE, _MOST_LID = 0.06, 0.04
_LOWEST, _NARROWEST = 0.015, 0.07


@dataclass(frozen=True, eq=False)
class _Rim:
    centre: Array
    """Seen from above."""
    radius: float
    height: float


def bowl_of(points: Array, eye: Array, bottom: float) -> Solid | None:
    """`points` (n, 3) may include a few of its contents. A cup, which is about as high as wide, is none."""
    points = thinned(points, _MOST_POINTS)
    if (rim := _best_circle(points)) is None or rim.height - bottom < _LOWEST:
        return None
    offsets, under = points[:, :2] - rim.centre, rim.height - points[:, 2]
    out = np.linalg.norm(offsets, axis=1)
    towards = (eye[:2] - rim.centre) / max(math.dist(eye[:2], rim.centre), 1e-9)
    # Beyond the middle and below the rim, only an inner wall can face the camera.
    is_far, is_low = offsets @ towards < 0.1 * rim.radius, under > max(_OFF_RIM, (rim.height - bottom) / 5)
    lid = (out < 0.6 * rim.radius) & (np.abs(under) < _ON_RIM)
    if (is_far & is_low & (out < rim.radius)).mean() < _LEAST_INSIDE or lid.mean() > _MOST_LID:
        return None
    own = (out < rim.radius + _OFF_RIM) & (under > -_OFF_RIM)
    width, top = 2 * float(np.percentile(out[own], 98)), float(np.percentile(points[own, 2], 97))
    if width < max(1.4 * (top - bottom), _NARROWEST):
        return None
    return Solid(Bowl((width, width, top - bottom)), transform((*rim.centre, (top + bottom) / 2)))


def _best_circle(points: Array) -> _Rim | None:
    """Of the level circles through three high points, the fullest one with least beyond or above it."""
    high = points[points[:, 2] > np.median(points[:, 2])]
    if len(high) < 15:
        return None
    middle = high[:, :2].mean(axis=0)
    triples = high[np.random.default_rng(0).integers(len(high), size=(_TRIES, 3))]
    circles, radii = circles_through(triples[..., :2] - middle)
    centres, heights = middle + circles[:, :2], triples[..., 2].mean(axis=1)
    offsets = points[:, :2] - centres[:, None]
    beyond, above = np.linalg.norm(offsets, axis=2) - radii[:, None], points[:, 2] - heights[:, None]
    on_rim = (np.abs(beyond) < _ON_RIM) & (np.abs(above) < _ON_RIM)
    sectors = (np.arctan2(offsets[..., 1], offsets[..., 0]) / math.tau % 1 * _SECTORS).astype(int) % _SECTORS
    filled = np.zeros((_TRIES, _SECTORS), bool)
    filled[np.nonzero(on_rim)[0], sectors[on_rim]] = True
    arcs, astray = filled.mean(axis=1), ((beyond > _OFF_RIM) | (above > _OFF_RIM)).mean(axis=1)
    fits = (radii > _RADII[0]) & (radii < _RADII[1]) & (arcs >= _LEAST_ARC) & (astray < _MOST_ASTRAY)
    if not fits.any():
        return None
    best = int(np.argmax(np.where(fits, arcs - 2 * astray, -np.inf)))
    # Three points place it only roughly.
    near = (np.abs(beyond[best]) < 2 * _OFF_RIM) & (np.abs(above[best]) < _OFF_RIM)
    return _Rim(*round_fit(points[near, :2]), float(heights[best]))
