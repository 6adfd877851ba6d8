"""An object of no simple shape, known by the points that the camera saw of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from caprig.robot.geometry.transforms import Array, apply, rotation_z, transform, vec3
from caprig.robot.objects.footprint import footprint
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

FEWEST_POINTS = 20
_PER_METRE_OFF_CENTRE = 25.0
_GRAIN = 0.0025
"""One point is kept for each cube of this size."""


@dataclass(frozen=True, eq=False)
class Scan(Solid):
    """A `mesh` whose points move with its box."""

    local_points: Array

    @property
    def points(self) -> Array:
        """(n, 3), in the base frame."""
        return apply(self.T_base_solid, self.local_points)


def scanned(box: Solid, points: Array) -> Solid:
    """The box with these points (n, 3) on it, if they are enough to tell a shape by."""
    if len(points) < FEWEST_POINTS:
        return box
    kept = np.unique(np.floor(points / _GRAIN), axis=0, return_index=True)[1]
    return Scan(SHAPES["mesh"](box.size), box.T_base_solid, box.to_local(points[kept]))


def box_round(solids: Sequence[Solid]) -> Solid:
    """A small upright `mesh` that holds them."""
    corners = [np.insert(footprint(solid), 2, solid.top, axis=1) for solid in solids]
    return box_of(np.vstack(corners), min(solid.bottom for solid in solids))


def box_of(points: Array, bottom: float) -> Solid:
    """A small upright `mesh` that starts at this height and holds the points (n, 3).

    A tee has three boxes of one area, with centres far apart, so one that halves the outline is preferred.
    """
    hull = np.asarray(cv2.convexHull(points[:, :2].astype(np.float32)), float)[:, 0]
    edges = np.roll(hull, -1, axis=0) - hull
    rotations = np.array([rotation_z(math.atan2(y, x)) for x, y in edges])
    local = hull @ rotations[:, :2, :2]
    extents, centres = np.maximum(np.ptp(local, axis=1), _GRAIN), (local.min(axis=1) + local.max(axis=1)) / 2
    lengths = np.hypot(*edges.T) + 1e-9
    middle = np.average(hull + edges / 2, axis=0, weights=lengths)
    areas, lopsided = extents.prod(axis=1), np.abs(middle @ rotations[:, :2, :2] - centres).min(axis=1)
    best = np.argmin(areas / areas.min() + _PER_METRE_OFF_CENTRE * lopsided)
    height = max(float(points[:, 2].max()) - bottom, _GRAIN)
    centre = rotations[best] @ (*centres[best], bottom + height / 2)
    return Solid(SHAPES["mesh"](vec3((*extents[best], height))), transform(centre, rotations[best]))
